"""Text as words: whatever stands between spaces, or the words and marks within that."""

import re
from collections.abc import Callable

from lmstudio.text.lemmas import lemma
from lmstudio.text.spelling import INVISIBLE, WRAPPED, lower, one_apostrophe
from lmstudio.text.tokenizers.boundaries import cut_run, cut_run_as_version_1
from lmstudio.text.tokenizers.cleaned import Cleaned, Step
from lmstudio.text.tokenizers.spacing import Spacing

_BETWEEN_SPACES = re.compile(r"\S+|\n")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]+")  # and halves of surrogate pairs


class Whitespace(Cleaned, frozen=True, tag="whitespace"):
    unit = "whitespace"
    keeps_spaces = False

    def split(self, text: str, closed: bool = True) -> list[str]:
        runs = self._runs(self.clean(text, closed))
        tokens = {run: self.tokens_in(run) for run in set(runs)}
        return [token for run in runs for token in tokens[run]]

    def decoder(self, before: str = "") -> Callable[[str], str]:
        return Spacing(self, before).add

    def spaced(self, text: str, closed: bool = True) -> bytes:
        """The cleaned text, in which a space and nothing else is sure to part two runs."""
        return self.clean(text, closed).encode().replace(b"\n", b" \n " if self.lines else b" ")

    def tokens_in(self, run: str) -> list[str]:
        """The run may hold rarer kinds of white space."""
        pieces = (piece for part in _BETWEEN_SPACES.findall(run) for piece in self._cut_run(part))
        return list(filter(None, map(self._name, pieces)))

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
