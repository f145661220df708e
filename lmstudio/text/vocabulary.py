"""Tokens and their ids: <unk>, reserved tokens, then the rest by falling count."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Bools, Ints, chunks, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions

UNK, PAD, BOS, EOS = "<unk>", "<pad>", "<bos>", "<eos>"


def special_tokens(options: TextOptions) -> tuple[str, ...]:
    if options.reserved:
        return (UNK, PAD, BOS, EOS)
    return (UNK, EOS) if options.lines else (UNK,)


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[str, ...]
    specials: int = 1  # how many of the first tokens are special
    unknown: int | None = 0  # the id of what it lacks; None if it can spell anything

    def __len__(self) -> int:
        return len(self.tokens)

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.tokens)}

    def encode(self, tokens: Iterable[str]) -> Ints:
        index, unknown = self.index, self.unknown or 0
        return np.array([index.get(token, unknown) for token in tokens], id_type(len(self)))

    def are_unknown(self, ids: Ints) -> Bools:
        return np.zeros(len(ids), bool) if self.unknown is None else ids == self.unknown

    def why_unreadable(self, unknown: int, tokens: int, name: str) -> StudioError | None:
        """A perplexity of mostly <unk> would say nothing about the text."""
        # A vocabulary of a few words leaves most of any text unknown, and its model expects that.
        few_words = len(self) < 300 and any(
            len(token) > 1 for token in self.tokens[self.specials :]
        )
        if unknown <= (0.9 if few_words else 0.5) * tokens:
            return None
        cause = tr(
            "{share:.0%} of the tokens of {name} are unknown to the model, so it has no "
            "perplexity on that text.",
            share=unknown / tokens,
            name=name,
        )
        return StudioError(cause, tr("Use a model that has learnt the same language and script."))

    def require_readable(self, ids: Ints, name: str) -> None:
        if error := self.why_unreadable(int(self.are_unknown(ids).sum()), len(ids), name):
            raise error

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[number] for number in ids]

    def pruned(self, counts: Ints, min_freq: int | None, max_vocab: int | None) -> "Vocabulary":
        """Counts fall with the id, so pruning only cuts off the end."""
        size = self.specials + int((counts[self.specials :] >= (min_freq or 1)).sum())
        return Vocabulary(
            self.tokens[: max(min(size, max_vocab or size), self.specials)], self.specials
        )


def id_type(size: int) -> np.dtype[np.unsignedinteger]:
    """The narrowest integer that holds every id of a vocabulary."""
    return np.min_scalar_type(max(size - 1, 0))


def first_appearances(ids: Ints, size: int, distinct: int | None = None) -> Ints:
    """Where each id first occurs; `len(ids)` for those that never do. Once that many `distinct`
    ones have been met, the rest is not looked at."""
    first = np.full(size, len(ids), np.int64)
    for part in chunks(len(ids)):
        np.minimum.at(first, ids[part], np.arange(part.start, part.stop))
        if np.count_nonzero(first < len(ids)) == distinct:
            break
    return first


def rank(tokens: Sequence[str], specials: int, ids: Ints) -> tuple[Vocabulary, Ints, Ints]:
    """Number the tokens in `ids` by falling count, ties by first appearance.

    Gives the vocabulary, its counts, and the new id for each old one.
    """
    counts = tally(ids, len(tokens))
    present = specials + np.flatnonzero(counts[specials:])
    first = first_appearances(ids, len(tokens), int(np.count_nonzero(counts)))
    ranked = present[np.lexsort((first[present], -counts[present]))]
    order = np.concatenate([np.arange(specials), ranked])
    new_ids = np.zeros(len(tokens), id_type(len(order)))
    new_ids[order] = np.arange(len(order))
    return Vocabulary(tuple(tokens[old] for old in order), specials), counts[order], new_ids


def renumber(ids: Ints, new_ids: Ints) -> Ints:
    result = np.empty(len(ids), new_ids.dtype)
    are_bytes = ids.dtype == new_ids.dtype == np.uint8  # Python translates those faster
    table = new_ids[:256].tobytes().ljust(256)
    for part in chunks(len(ids)):
        if are_bytes:
            result[part] = np.frombuffer(ids[part].tobytes().translate(table), np.uint8)
        else:
            result[part] = new_ids.take(ids[part])
    return result
