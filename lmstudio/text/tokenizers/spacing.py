"""Tokens back to text, with the spacing that a writer would use."""

import regex

from lmstudio.text.tokenizers.protocol import Tokenizer

_NO_SPACE_BEFORE = regex.compile(r"[\p{Pe}.,;:!?%…।॥،؛؟\-—/]")
_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}\p{Sc}¿¡#\-—/]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3000-\u303f\uff00-\uffef]")
_QUOTE_FAMILY = dict.fromkeys('"“”„«»', "double") | dict.fromkeys("'‘’‚‹›", "single")
_ENDS_A_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]")


class Spacing:
    """Gives the text for one token after another, going on from `before`."""

    def __init__(self, tokenizer: Tokenizer, before: str = "") -> None:
        self._tokenizer = tokenizer
        self._open_quotes: dict[str, str] = {}  # family -> the mark that opened it
        self._glued = True  # whether the next token follows without a space
        self._last = ""
        if before:
            paragraph = before[-2000:].rpartition("\n")[2]
            for token in type(tokenizer)().split(paragraph):
                self.add(token)
            self._glued |= before[-1].isspace()

    def add(self, token: str) -> str:
        if token == self._tokenizer.end and self._tokenizer.lines:
            self._open_quotes.clear()
            self._glued = True
            return "\n"
        glued_before, glued_after = (
            self._spacing(token) if self._tokenizer.unit == "word" else (False, False)
        )
        text = token if self._glued or glued_before else " " + token
        self._glued, self._last = glued_after, token[-1]
        return text

    def _spacing(self, token: str) -> tuple[bool, bool]:
        """Whether the token touches what comes before it, and what comes after."""
        unspaced_before = bool(_UNSPACED.match(self._last) or _UNSPACED.match(token))
        if family := _QUOTE_FAMILY.get(token):
            opener = self._open_quotes.pop(family, None)
            reopened = opener == token and token not in "\"'"  # a speech of several paragraphs
            possessive = token == "'" and self._last == "s"
            if (opener and not reopened) or token in "”’" or possessive:
                return True, False
            self._open_quotes[family] = token
            return unspaced_before, True
        if _ENDS_A_WORD.match(token):
            return unspaced_before, False
        return (
            unspaced_before or bool(_NO_SPACE_BEFORE.fullmatch(token)),
            bool(_NO_SPACE_AFTER.fullmatch(token)),
        )
