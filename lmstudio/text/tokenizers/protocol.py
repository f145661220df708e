"""What every tokenizer does. Its fields are what a model file stores of it."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

import msgspec
import regex

from lmstudio.base.arrays import Ints
from lmstudio.text.cleaning import normalise
from lmstudio.text.options import NOUNS
from lmstudio.text.spelling import fold
from lmstudio.text.vocabulary import EOS, Vocabulary

VERSION = 3  # of new tokenizers; docs/words.md has the rules of each


class Span(NamedTuple):
    token: str
    start: int
    stop: int


class Form(msgspec.Struct, frozen=True):
    """What stands before and after a turn, for a model that has no chat template. An end that is
    EOS stands for the model's own end mark."""

    user: str
    user_end: str
    assistant: str
    assistant_end: str


class Tokenizer(msgspec.Struct, frozen=True, dict=True, tag_field="unit"):
    """Works on normalised text. A token is a name, which need not be a piece of the text. A text
    that is not `closed` goes on, as a prefix does: it keeps its last space and gets no last end."""

    unit: ClassVar[str]
    keeps_spaces: ClassVar[bool] = True
    held_out_limit: ClassVar[int] = 200_000  # tokens, unless a share is given
    end: ClassVar[str] = EOS
    pretrained: ClassVar[bool] = False

    cleaning: str = "none"
    lines: bool = False
    version: int = 1  # of the rules, since a model must go on cutting text as it learnt it
    language: str | None = None
    fold_case: bool = False
    words_only: bool = False
    lemmas: bool = False
    merges: tuple[tuple[str, str], ...] = ()
    rows: bool = False  # whether the model reads `end` after each row or message
    one_line_rows: bool = False  # whether most rows were one line, so that a line end ends one
    words: str | None = None  # the user's dictionary
    form: Form | None = None  # of the conversations that its model learnt

    @property
    def has_end(self) -> bool:
        """Whether the model learns where a line or a row ends."""
        return self.lines or self.rows

    @property
    def noun(self) -> str:
        return NOUNS.get(self.unit, "token")

    @property
    def last_tokens(self) -> tuple[str, ...]:
        """Those after which its model has nothing more to write."""
        return ()

    @property
    def marks(self) -> frozenset[str]:
        """The tokens that are no text."""
        return frozenset([self.end] * self.has_end)

    @property
    def end_mark(self) -> str:
        """The one that ends a reply where no template says which."""
        return self.end

    @property
    def opening(self) -> tuple[str, ...]:
        """What a pretrained model reads before every text."""
        return ()

    @property
    def chat_template(self) -> str:
        """The Jinja template that came with its model, if one did."""
        return ""

    def fill_template(self, messages: list[dict[str, Any]], ask: bool) -> str:
        """With `ask` the text ends with the opening of a reply."""
        raise NotImplementedError

    def letters(self, text: str) -> list[str]:
        """The tokens of one character after another, in which no mark is seen."""
        return [token for letter in text for token in self.split(letter, closed=False)]

    def options(self) -> dict[str, Any]:
        """The text options that this tokenizer settles."""
        same = ("lines", "language", "fold_case", "words_only", "lemmas", "words")
        return {"tokens": self.unit, "clean": self.cleaning} | {n: getattr(self, n) for n in same}

    def fold(self, text: str) -> str:
        """Equal for two spellings that a search should not tell apart."""
        return fold(normalise(text), self.language)

    def spans(self, text: str, closed: bool = True) -> list[Span]:
        """Each token with its place in `text`."""
        raise NotImplementedError

    def decoder(self, before: str = "") -> Callable[[str], str]:
        """Gives the text that each further token adds to `before`."""
        raise NotImplementedError

    def spelling(self, token: str) -> bytes:
        """A token's own bytes, without any space that decoding would add."""
        return token.encode(errors="ignore")

    def trimmed(self, typed: str) -> str:
        """A prefix as its model can best go on from it."""
        return typed

    def split(self, text: str, closed: bool = True) -> list[str]:
        return [span.token for span in self.spans(text, closed)]

    def encode(self, typed: str, vocabulary: Vocabulary, closed: bool = True) -> Ints:
        return vocabulary.encode(self.split(normalise(typed), closed))

    def decode(self, tokens: Iterable[str], before: str = "") -> str:
        return "".join(map(self.decoder(before), tokens))

    def count_characters(self, text: str, closed: bool = True) -> int:
        """The length behind bits per character, which must not depend on the unit."""
        return len(text)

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
