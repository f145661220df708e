"""What every language model can do, and what a recurrent one can show besides."""

from typing import Any, Protocol, runtime_checkable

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
