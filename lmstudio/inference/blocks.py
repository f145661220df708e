"""Inside a transformer: what its blocks do at a token, and what each would predict if it were the
last, which is known as the logit lens."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.inspection import Inspection
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import Block, HasAttention

PAGE = 16  # tokens that the pictures show together
GUESSES = 8
_STRETCH = 3 * PAGE  # tokens that are read at once; all of a long text would take too much memory


class Guesses(NamedTuple):
    """After one token, by the embedding alone and then by each block."""

    ids: Ints  # [layers + 1, GUESSES], the likeliest first
    chances: Floats
    actual: Floats | None  # [layers + 1], the chance of the token that does come next


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some tokens of a text. All positions are counted in the whole text."""

    positions: range
    blocks: list[Block]
    guesses: dict[int, Guesses] = field(default_factory=dict)  # by position, as they are asked for

    def attention(self, layer: int, rows: range) -> Floats | None:
        """[heads, rows, tokens up to the stretch's last]"""
        shares, first = self.blocks[layer].attention, self.positions.start
        return None if shares is None else shares[:, rows.start - first : rows.stop - first]

    def stream(self, position: int) -> Floats:
        """Before the first block, and after each: [layers + 1, hidden]."""
        row = position - self.positions.start
        return np.stack([self.blocks[0].before[row], *(block.after[row] for block in self.blocks)])

    def additions(self, position: int) -> Floats:
        """The length of what attention and feed-forward add, as a share of the length that the
        stream then has: [layers, 2]."""
        row, sizes = position - self.positions.start, []
        for _, before, between, after in self.blocks:
            if between is None:
                raise StudioError(
                    tr(
                        "The blocks of this model do not add attention and then feed-forward to "
                        "the stream in the usual way, so this picture could be wrong."
                    ),
                    tr("Its heads and the logit lens can still be seen."),
                )
            stages = np.stack([before[row], between[row], after[row]])
            added, lengths = (np.linalg.norm(x, axis=1) for x in (np.diff(stages, axis=0), stages))
            sizes.append(added / np.maximum(lengths[1:], 1e-12))
        return np.array(sizes)


_stretches: WeakKeyDictionary[Inspection, Stretch] = WeakKeyDictionary()  # the last of each
_turn = threading.Lock()


def transformer_of(model: TextModel) -> HasAttention:
    if not isinstance(model.core, HasAttention):
        raise StudioError(tr("This model has no attention."), tr("Choose a transformer."))
    return model.core


def page_of(position: int, length: int, size: int = PAGE) -> range:
    """The tokens that are shown with this one. They change only when it leaves them."""
    stop = min((position // size + 1) * size, length)
    return range(max(stop - size, 0), stop)


def read_stretch(inspection: Inspection, position: int, guessed: range = range(0)) -> Task[Stretch]:
    """The tokens around one, with the guesses after some of those."""
    working = Progress(tr("Following the text through the blocks"))
    while not _turn.acquire(timeout=0.02):  # quick clicks wait for one reading, and share it
        yield working
    try:
        yield working
        model, stretch = inspection.model, _stretches.get(inspection)
        start = position // _STRETCH * _STRETCH
        positions = range(max(start - PAGE, 0), min(start + _STRETCH, len(inspection.ids)))
        if not stretch or stretch.positions != positions:
            lead = len(model.opening)
            ids = np.concatenate([model.opening, inspection.ids[: positions.stop]])
            blocks = [
                b if b.attention is None else b._replace(attention=b.attention[..., lead:])
                for b in transformer_of(model).blocks(ids, lead + positions.start)
            ]
            if not np.isfinite(blocks[-1].after).all():
                cause = tr("This network's state overflows on this text.")
                raise StudioError(cause, tr("Try a shorter one."))
            stretch = _stretches[inspection] = Stretch(positions, blocks)
        wanted = [n for n in guessed if n not in stretch.guesses]
        for part in chunks(len(wanted), 4):
            yield working
            _guess(inspection, stretch, wanted[part])
        return stretch
    finally:
        _turn.release()


def lens_after(model: TextModel, text: str) -> list[list[tuple[str, float]]]:
    """The likeliest tokens to follow a text, by the embedding alone and then by each block."""
    core, ids = transformer_of(model), np.append(model.opening, model.encode(text, closed=False))
    if len(ids) == len(model.opening):
        raise StudioError(tr("Type some text to see what the network does with it."))
    last = Stretch(range(1), core.blocks(ids, len(ids) - 1))
    return [
        [(model.vocabulary.tokens[n], float(chances[n])) for n in np.argsort(-chances)[:GUESSES]]
        for chances in np.exp(core.lens(last.stream(0)))
    ]


def _guess(inspection: Inspection, stretch: Stretch, positions: list[int]) -> None:
    streams = np.concatenate([stretch.stream(n) for n in positions])
    found = np.split(transformer_of(inspection.model).lens(streams), len(positions))
    for position, log_probs in zip(positions, found, strict=True):
        most = min(GUESSES, log_probs.shape[1])
        ids = np.argpartition(log_probs, -most)[:, -most:]
        ids = np.take_along_axis(ids, np.argsort(-np.take_along_axis(log_probs, ids, 1)), 1)
        following = inspection.ids[position + 1 : position + 2]
        actual = np.exp(log_probs[:, following[0]]) if len(following) else None
        chances = np.exp(np.take_along_axis(log_probs, ids, 1))
        stretch.guesses[position] = Guesses(ids, chances, actual)
