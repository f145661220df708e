"""Text as characters. The larger units clean it in the same way, and then cut it otherwise."""

from collections.abc import Callable

import numpy as np

from lmstudio.text.cleaning import mask, surplus
from lmstudio.text.tokenizers.protocol import Span, Tokenizer


class Characters(Tokenizer, frozen=True, tag="char"):
    unit = "char"

    def clean(self, text: str, closed: bool = True) -> str:
        return surplus(self.cleaning, self.lines, closed).sub("", self._mask(text, closed))

    def count_characters(self, text: str, closed: bool = True) -> int:
        return len(Characters(self.cleaning, self.lines).clean(text, closed))

    def split(self, text: str, closed: bool = True) -> list[str]:
        tokens = self._cut(self.clean(text, closed))
        return [self.end if token == "\n" else token for token in tokens] if self.lines else tokens

    def spans(self, text: str, closed: bool = True) -> list[Span]:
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
            name = self.end if self.lines and token == "\n" else token
            spans.append(Span(name, origin[start], min(origin[cursor - 1] + 1, len(text))))
        return spans

    def decoder(self, before: str = "") -> Callable[[str], str]:
        return lambda token: "\n" if self.lines and token == self.end else token

    def _mask(self, text: str, closed: bool) -> str:
        masked = mask(text, self.cleaning)
        if self.lines:
            return masked + "\n" if closed else masked
        if self.cleaning == "none" or (self.unit, self.cleaning) == ("char", "textbook"):
            return masked
        return masked.replace("\n", " ")

    def _cut(self, cleaned: str) -> list[str]:
        return list(cleaned)
