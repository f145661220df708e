"""Tokens back to text."""

from collections.abc import Iterable

from lmstudio.text.tokenizers.protocol import Tokenizer


class Joiner:
    def __init__(self, tokenizer: Tokenizer, before: str = "") -> None:
        self.add = tokenizer.decoder(before)


def join(tokens: Iterable[str], tokenizer: Tokenizer, before: str = "") -> str:
    return "".join(map(tokenizer.decoder(before), tokens))
