"""Text as words: whatever stands between spaces, or the words and marks within that."""

import functools
import itertools
import re
from collections.abc import Callable

from lmstudio.text.lemmas import lemma
from lmstudio.text.spelling import INVISIBLE, WRAPPED, lower, one_apostrophe
from lmstudio.text.tokenizers.boundaries import cut_run, cut_run_as_version_1
from lmstudio.text.tokenizers.cleaned import Cleaned, Step
from lmstudio.text.tokenizers.spacing import Spacing

_BETWEEN_SPACES = re.compile(r"\S+|\n")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]+")  # and halves of surrogate pairs
_SHORT_RUN = 24  # characters; shorter runs recur, so their tokens are worth remembering
_MOST_RUNS = 150_000


class Whitespace(Cleaned, frozen=True, tag="whitespace"):
    unit = "whitespace"
    keeps_spaces = False

    def split(self, text: str, closed: bool = True) -> list[str]:
        runs = self._runs(self.clean(text, closed))
        as_written = self.unit == "whitespace" or self.cleaning == "textbook"
        if as_written and not (self.lines or self.fold_case or self.words_only or self.lemmas):
            return runs
        return list(itertools.chain.from_iterable(map(_memory(self).__getitem__, runs)))

    def decoder(self, before: str = "") -> Callable[[str], str]:
        return Spacing(self, before).add

    def tokens_in(self, run: str) -> tuple[str, ...]:
        return tuple(filter(None, map(self._name, self._cut_run(run))))

    def _runs(self, cleaned: str) -> list[str]:
        return _BETWEEN_SPACES.findall(cleaned) if self.lines else cleaned.split()

    def _cut(self, cleaned: str) -> list[str]:
        return [piece for run in self._runs(cleaned) for piece in self._cut_run(run)]

    def _cut_run(self, run: str) -> list[str]:
        return [run]

    def _name(self, piece: str) -> str:
        if piece == "\n":
            return self.end
        if self.words_only and not any(map(str.isalnum, piece)):
            return ""
        if self.lemmas and self.language:
            piece = lemma(piece, self.language)
        return lower(piece, self.language) if self.fold_case or self._lowered else piece

    @property
    def _lowered(self) -> bool:
        """A lemma may bring back a capital that the cleaning has taken."""
        return self.lemmas and self.cleaning != "none"


class Words(Whitespace, frozen=True, tag="word"):
    unit = "word"

    apostrophe: str = "'"  # tokens have the straight one; this is the one to write

    def decoder(self, before: str = "") -> Callable[[str], str]:
        add = super().decoder(before)
        return lambda token: add(token).replace("'", self.apostrophe if token != "'" else "'")

    def _name(self, piece: str) -> str:
        elided = self.version > 1 and len(piece) > 1 and piece.endswith("’")
        return super()._name(piece[:-1] + "'" if elided else piece)

    def _respelling(self, ascii_only: bool) -> list[Step]:
        if self.cleaning == "textbook":
            return []
        steps = super()._respelling(True) or [one_apostrophe]
        if ascii_only:
            return steps
        unwrapping: list[Step] = [] if self.lines else [WRAPPED]
        return [*unwrapping, INVISIBLE, lambda text: text.replace("\u200b", " "), *steps]

    def _cut_run(self, run: str) -> list[str]:
        if self.version == 1:
            return cut_run_as_version_1(run)
        if run.isprintable() or run == "\n":
            return cut_run(run, self.language)
        return [piece for part in _CONTROL.split(run) for piece in cut_run(part, self.language)]


class _Memory(dict[str, tuple[str, ...]]):
    """The tokens of each run. Looking one up runs no Python, which is what makes counting fast."""

    def __init__(self, tokenizer: Whitespace) -> None:
        self._tokens_in = tokenizer.tokens_in

    def __missing__(self, run: str) -> tuple[str, ...]:
        tokens = self._tokens_in(run)
        if len(self) >= _MOST_RUNS:
            self.clear()
        if len(run) < _SHORT_RUN:
            self[run] = tokens
        return tokens


_memory = functools.lru_cache(3)(_Memory)  # not one to a model, since many models stay open
