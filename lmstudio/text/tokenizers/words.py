"""Text as words: whatever stands between spaces, or the words and marks within that."""

import functools
import re
from collections.abc import Callable

import regex

from lmstudio.text.cleaning import mask
from lmstudio.text.tokenizers.characters import Characters
from lmstudio.text.tokenizers.spacing import Spacing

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


class Whitespace(Characters, frozen=True, tag="whitespace"):
    unit = "whitespace"
    keeps_spaces = False

    def split(self, text: str, closed: bool = True) -> list[str]:
        if not self.lines and (self.unit == "whitespace" or self.cleaning == "textbook"):
            return mask(text, self.cleaning).split()  # the same tokens, several times sooner
        return super().split(text, closed)

    def decoder(self, before: str = "") -> Callable[[str], str]:
        return Spacing(self, before).add

    def _cut(self, cleaned: str) -> list[str]:
        return _BETWEEN_SPACES.findall(cleaned) if self.lines else cleaned.split()


class Words(Whitespace, frozen=True, tag="word"):
    unit = "word"

    def _cut(self, cleaned: str) -> list[str]:
        return [
            word
            for run in super()._cut(cleaned)
            for word in (_remembered_words(run) if len(run) < _SHORT_RUN else _words(run))
        ]


def _words(run: str) -> list[str]:
    """The words and marks in what stands between two spaces."""
    words: list[str] = _WORD.findall(run)
    if not _HAN.search(run):
        return words
    import rjieba  # loading its dictionary would delay every start

    return [part for word in words for part in (rjieba.cut(word) if _HAN.match(word) else [word])]


_remembered_words = functools.lru_cache(100_000)(_words)
