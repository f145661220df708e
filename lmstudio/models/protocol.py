"""What every language model can do, and what a recurrent one can show besides."""

from collections.abc import Generator
from typing import Any, Protocol, runtime_checkable

import numpy as np

from lmstudio.base.arrays import Floats, Ints

State = Any  # whatever a model keeps of the text so far; never changed in place
Trace = list[dict[str, Floats]]  # for each layer, each named quantity as [tokens, hidden]


class LanguageModel(Protocol):
    def start(self) -> State:
        """The state before any token."""

    def advance(self, state: State, ids: Ints) -> State:
        """The state after reading more tokens."""

    def predict(self, state: State) -> Floats:
        """The log probability of every possible next token: [vocabulary]."""

    def score(self, state: State, ids: Ints) -> tuple[Floats, State]:
        """The log probability of each token given those before it, and the state after all."""


@runtime_checkable
class Inspectable(Protocol):
    def trace(self, state: State, ids: Ints) -> Trace:
        """The hidden state and the gates after each token."""

    def gradient_by_distance(self, state: State, ids: Ints) -> Floats:
        """The gradient norm of the last prediction at the state 0, 1, 2, … tokens earlier."""

    def embeddings(self) -> Floats:
        """What the first layer sees of each token: [vocabulary, width]."""


def stream_by_steps(model: LanguageModel, state: State) -> Generator[Floats, int, None]:
    """Yields each prediction, and is sent the token that was chosen from it."""
    while True:
        token = yield model.predict(state)
        state = model.advance(state, np.array([token]))


def stream(model: LanguageModel, state: State) -> Generator[Floats, int, None]:
    """`stream_by_steps`, unless the model has a faster `stream` of its own."""
    own = getattr(model, "stream", None)
    return own(state) if own else stream_by_steps(model, state)
