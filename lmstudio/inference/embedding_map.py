"""A flat map of the embeddings, and the tokens that are nearest to one.

The map shows each token's direction along the two lines in which the directions differ most: their
principal components. Earlier stages of training are seen along the same two lines.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import regex

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import HasEmbeddings

AROUND = 80  # tokens on the map of one token's surroundings
_TOKENS, _NUMBERS = 600, 100_000  # the most on a map, and in a snapshot of it
_KINDS = {
    mark("Vowels"): regex.compile("[aeiouàáâäèéêëìíîïòóôöùúûüаеёиоуыэюяαεηιουω]"),
    mark("Capitals"): regex.compile(r" ?\p{Lu}.*"),
    mark("Numbers"): regex.compile(r" ?\p{N}+"),
    mark("Kana"): regex.compile(r"[\p{Hiragana}\p{Katakana}ー]+"),
    mark("Punctuation and spaces"): regex.compile(r"[^\p{L}\p{N}]+"),
}
KINDS = [mark("Others"), *_KINDS]
_WORD = regex.compile(r" \p{L}{2,}")


@dataclass(frozen=True, eq=False)
class EmbeddingMap:
    ids: Ints
    tokens: list[str]
    kinds: list[int]  # places in KINDS
    steps: list[int]  # of training, for each frame but the last, which is the model itself
    frames: Floats  # [frames, tokens, 2]; NaN where a token was not recorded
    explained: float  # the share of the variance that the two dimensions show

    def at(self, stage: float) -> Floats:
        """Between two frames, on the straight way from one to the other."""
        whole, part = divmod(min(stage, len(self.steps)), 1)
        first = self.frames[int(whole)]
        return np.asarray(first + part * (self.frames[int(whole) + 1] - first) if part else first)


def mapped_count(embeddings: Floats) -> int:
    return min(len(embeddings), _TOKENS, max(_NUMBERS // embeddings.shape[1], 100))


def embeddings_of(model: TextModel) -> Floats:
    if not isinstance(model.core, HasEmbeddings):
        raise StudioError(tr("This model has no embeddings."), tr("Choose a network."))
    return model.core.embeddings()


def commonest(model: TextModel) -> Ints:
    """Ids fall with the count. A pretrained model's begin with bytes and parts of words."""
    count = mapped_count(embeddings_of(model))
    if model.architecture.pretrained:
        words = [n for n, t in enumerate(model.vocabulary.tokens[:5000]) if _WORD.fullmatch(t)]
        if len(words) >= 100:
            return np.array(words[:_TOKENS])
    return np.arange(count)


def find_token(model: TextModel, typed: str) -> int:
    """The token that is spelt so, or else the last one of what was typed."""
    index = model.vocabulary.index
    for spelling in (" " + typed, typed):  # a word of a pretrained model begins with its space
        if typed and spelling in index:
            return index[spelling]
    ids = model.encode(typed, closed=False)[-1:]
    if not len(ids) or model.vocabulary.are_unknown(ids)[0]:
        raise StudioError(
            tr("This model has no token “{token}”.", token=visible(typed)), tr("Try another.")
        )
    return int(ids[0])


def nearest(model: TextModel, token: int, most: int = 20) -> tuple[Ints, Floats]:
    """The ids of the other tokens whose embeddings are nearest, and the cosines."""
    vectors = embeddings_of(model)
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)
    cosines = vectors @ vectors[token] / (lengths * lengths[token])
    order = np.argsort(-cosines)[: most + 1]
    ids = order[order != token][:most]
    return ids, cosines[ids]


def embedding_map(
    model: TextModel, ids: Ints, guests: Ints, snapshots: Mapping[int, Ints]
) -> EmbeddingMap:
    """The map is fitted to `ids`, so `guests` do not turn it."""
    vectors = embeddings_of(model)
    fitted = _directions(vectors[ids])
    centred = fitted - fitted.mean(axis=0)
    axes = _principal_axes(centred)
    shown = np.array(list(dict.fromkeys([*ids.tolist(), *guests.tolist()])))
    stages = {s: each for s, each in snapshots.items() if each.shape[1:] == vectors.shape[1:]}
    frames = np.full((len(stages) + 1, len(shown), 2), np.nan, np.float32)
    for frame, stage in zip(frames, [*stages.values(), vectors], strict=True):
        if (known := shown < len(stage))[: len(ids)].any():
            places = _directions(stage[shown[known]]) @ axes
            frame[known] = places - places[: known[: len(ids)].sum()].mean(axis=0)
    tokens = model.vocabulary.decode(shown.tolist())
    explained = np.square(centred @ axes).sum() / max(np.square(centred).sum(), 1e-12)
    return EmbeddingMap(shown, tokens, _kinds(tokens), [*stages], frames, float(explained))


def _directions(vectors: Floats | Ints) -> Floats:
    rows = np.nan_to_num(vectors.astype(np.float32))
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def _principal_axes(centred: Floats) -> Floats:
    """[width, 2], by power iteration: a full decomposition takes too long for a click."""
    guess = np.random.RandomState(0).normal(size=(centred.shape[1], 12)).astype(np.float32)
    for _ in range(12):
        guess = np.linalg.qr(centred.T @ (centred @ guess))[0]
    axes = guess @ np.linalg.svd(centred @ guess, full_matrices=False)[2][:2].T
    # The sign is arbitrary. Fixing it keeps the map from flipping while a run goes on.
    axes *= np.where(np.sum((centred @ axes) ** 3, axis=0) < 0, -1, 1)
    return np.asarray(np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))))


def _kinds(tokens: list[str]) -> list[int]:
    """The word “a” is no reason to mark vowels on a map of words."""
    kinds = [
        next((n + 1 for n, kind in enumerate(_KINDS.values()) if kind.fullmatch(token)), 0)
        for token in tokens
    ]
    return [kind if kinds.count(kind) > 2 else 0 for kind in kinds]
