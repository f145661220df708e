"""Text to tokens, with the place of each token in the text as it was written."""

import functools
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from lmstudio.base.errors import StudioError
from lmstudio.text.cleaning import mask, surplus
from lmstudio.text.options import CLEANINGS, NOUNS, UNITS
from lmstudio.text.subwords import PIECE, Pair, apply_merges
from lmstudio.text.vocabulary import EOS

_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_WORD = regex.compile(
    rf"""(?V1x) <unk> | \d+(?:[.,:]\d+)+                   # 3.14, 1,000 and 10:30
    | {_LETTER}+ (?:['’_\u00ad\u200c\u200d]{_LETTER}+)*    # don't, café, हिन्दी
    | \p{{Han}}+ | \p{{Hiragana}}+ | [\p{{Katakana}}ー]+   # scripts written without spaces
    | (?=\S)\X | \n                                        # one punctuation mark or whole emoji
    """
)
_BETWEEN_SPACES = re.compile(r"\S+|\n")
_HAN = regex.compile(r"\p{Han}")
_SHORT_RUN = 24  # characters; shorter runs recur, so their words are worth remembering


class Span(NamedTuple):
    token: str
    start: int
    stop: int


def normalise(text: str) -> str:
    """One kind of line end, composed accents, and no byte-order marks."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Tokenizer:
    """Works on normalised text. A text that is not `closed` goes on, as a prefix does: its last
    space is kept and its last line gets no <eos>."""

    unit: str = "char"
    cleaning: str = "none"
    lines: bool = False
    merges: tuple[Pair, ...] = ()

    def __post_init__(self) -> None:
        if self.unit not in UNITS or self.cleaning not in CLEANINGS:
            raise StudioError(f"unknown unit or cleaning: {self.unit}, {self.cleaning}")

    @property
    def noun(self) -> str:
        return NOUNS[self.unit]

    @property
    def keeps_spaces(self) -> bool:
        return self.unit in ("char", "subword")

    def clean(self, text: str, closed: bool = True) -> str:
        return surplus(self.cleaning, self.lines, closed).sub("", self._mask(text, closed))

    def count_characters(self, text: str, closed: bool = True) -> int:
        """The length behind bits per character, which must not depend on the unit."""
        return len(Tokenizer("char", self.cleaning, self.lines).clean(text, closed))

    def split(self, text: str, closed: bool = True) -> list[str]:
        by_spaces = self.unit == "whitespace" or (self.unit, self.cleaning) == ("word", "textbook")
        if by_spaces and not self.lines:
            return mask(text, self.cleaning).split()  # the same tokens, several times sooner
        tokens = self._cut(self.clean(text, closed))
        return [EOS if token == "\n" else token for token in tokens] if self.lines else tokens

    def spans(self, text: str, closed: bool = True) -> list[Span]:
        """The tokens of `split`, each with its place in `text`."""
        masked = self._mask(text, closed)
        kept = np.ones(len(masked), bool)
        for gap in surplus(self.cleaning, self.lines, closed).finditer(masked):
            kept[gap.start() : gap.end()] = False
        origin = np.flatnonzero(kept).tolist()
        cleaned = self.clean(text, closed)
        spans, cursor = [], 0
        for token in self._cut(cleaned):
            start = cleaned.index(token, cursor)
            cursor = start + len(token)
            name = EOS if self.lines and token == "\n" else token
            spans.append(Span(name, origin[start], min(origin[cursor - 1] + 1, len(text))))
        return spans

    def spans_as_typed(self, typed: str, closed: bool = True) -> list[Span]:
        """`spans` for text that may not be normalised, with places in the text as typed."""
        text = normalise(typed)
        if text == typed:
            return self.spans(text, closed)
        starts, stops = [], []
        for cluster in regex.finditer(r"\X", typed):  # normalising never joins two clusters
            length = len(normalise(cluster[0]))
            starts += [cluster.start()] * length
            stops += [cluster.end()] * length
        starts.append(len(typed))
        return [
            Span(token, starts[start], stops[stop - 1])
            for token, start, stop in self.spans(text, closed)
        ]

    def _mask(self, text: str, closed: bool) -> str:
        masked = mask(text, self.cleaning)
        if self.lines:
            return masked + "\n" if closed else masked
        if self.cleaning == "none" or (self.unit, self.cleaning) == ("char", "textbook"):
            return masked
        return masked.replace("\n", " ")

    def _cut(self, cleaned: str) -> list[str]:
        if self.unit == "char":
            return list(cleaned)
        if self.unit == "subword":
            return [part for piece in PIECE.findall(cleaned) for part in self._subwords(piece)]
        runs = _BETWEEN_SPACES.findall(cleaned) if self.lines else cleaned.split()
        if self.unit == "whitespace":
            return runs
        return [
            word
            for run in runs
            for word in (_remembered_words(run) if len(run) < _SHORT_RUN else _words(run))
        ]

    @functools.cached_property
    def _subwords(self) -> Callable[[str], list[str]]:
        ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        return functools.lru_cache(200_000)(functools.partial(apply_merges, ranks=ranks))


def _words(run: str) -> list[str]:
    """The words and marks in what stands between two spaces."""
    words: list[str] = _WORD.findall(run)
    if not _HAN.search(run):
        return words
    import rjieba  # loading its dictionary would delay every start

    return [part for word in words for part in (rjieba.cut(word) if _HAN.match(word) else [word])]


_remembered_words = functools.lru_cache(100_000)(_words)
