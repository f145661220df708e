"""A model together with its way of reading text, which is all it needs on any machine."""

import dataclasses
import functools
import heapq
from dataclasses import dataclass

import msgspec
import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights
from lmstudio.models.architecture import Architecture
from lmstudio.models.protocol import LanguageModel, State
from lmstudio.text.spelling import match_quotes
from lmstudio.text.tokenizers.protocol import Span, Tokenizer
from lmstudio.text.vocabulary import Vocabulary

_TRIAL_TOKENS, _TRIAL_ENDS = 200, 8


@dataclass(frozen=True, eq=False)
class TextModel:
    architecture: Architecture
    weights: Weights = dataclasses.field(repr=False)
    tokenizer: Tokenizer = dataclasses.field(repr=False)
    vocabulary: Vocabulary = dataclasses.field(repr=False)

    @functools.cached_property
    def core(self) -> LanguageModel:
        return self.architecture.build(self.weights)

    @functools.cached_property
    def alphabet(self) -> frozenset[str]:
        """As the text had them: a word's token has a straight apostrophe for any kind."""
        decode, tokens = self.tokenizer.decode, self.vocabulary.tokens
        return frozenset("".join(decode([token]) if "'" in token else token for token in tokens))

    @functools.cached_property
    def reader(self) -> Tokenizer:
        """A model writes the end of a row as a line end, and must read one so. Unless its rows
        had many line ends of their own, which it has learnt."""
        own = self.tokenizer
        learnt = "\n" in self.vocabulary.index and not own.one_line_rows
        if own.rows and not learnt and self.vocabulary.unknown is not None:
            return msgspec.structs.replace(own, lines=True)
        return own

    @property
    def size(self) -> int:
        """Parameters, or for a count model the n-grams that it keeps."""
        grams = (len(array) for name, array in self.weights.items() if name.endswith(".keys"))
        return self.architecture.parameters or sum(grams)

    @property
    def opening(self) -> Ints:
        """What is read before every text: an <eos> if lines or rows end in one, else nothing."""
        eos = self.architecture.eos
        return np.array([] if eos is None else [eos], int)

    def start(self) -> State:
        return self.core.advance(self.core.start(), self.opening)

    @functools.cached_property
    def row_opening(self) -> Floats | None:
        """The log probability of a row's first token, for a model of rows or lines.

        In training a row follows another, so from the empty state a network takes itself to be
        in the middle of one. So it writes a little in private, and this is its mean prediction
        after an <eos> at the places where that was likeliest.
        """
        if (eos := self.architecture.eos) is None or self.architecture.pretrained:
            return None
        core, state, noise = self.core, self.start(), np.random.RandomState(0)
        places = []
        for _ in range(_TRIAL_TOKENS):
            log_probs = core.predict(state)
            places.append((max(float(log_probs[eos]), -99.0), state))
            drawn = log_probs + 0.5 * noise.gumbel(size=len(log_probs))  # a temperature of 0.5
            state = core.advance(state, np.array([drawn.argmax()]))
        ends = heapq.nlargest(_TRIAL_ENDS, places, key=lambda place: place[0])
        after = [weight + core.predict(core.advance(at, self.opening)) for weight, at in ends]
        total = np.logaddexp.reduce(after)
        return np.asarray(total - np.logaddexp.reduce(total))

    def respell(self, typed: str) -> str:
        """With the kind of quotation marks that the model knows."""
        if self.vocabulary.unknown is None:
            return typed
        return match_quotes(typed, self.alphabet)

    def encode(self, text: str, closed: bool = True) -> Ints:
        reader = self.reader
        return reader.encode(
            self.respell(text), self.vocabulary, closed and reader is self.tokenizer
        )

    def read(self, text: str, closed: bool = True) -> tuple[list[Span], Ints]:
        """Tokens with their places in the text as typed, and their ids."""
        reader = self.reader
        spans = reader.spans_as_typed(self.respell(text), closed and reader is self.tokenizer)
        return spans, self.vocabulary.encode(span.token for span in spans)
