"""What every language model can do, and one small protocol for each thing that some can show."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.tasks import Progress, Task
from lmstudio.models.cells.tree import Cell

State = Any  # whatever a model keeps of the text so far; never changed in place
Trace = list[dict[str, Floats]]  # for each layer, each named quantity as [tokens, hidden]
Report = Callable[[float], Progress]  # turns the share of the work that is done into words
Scoring = Task[tuple[Floats, State]]


class LanguageModel(Protocol):
    """A model writes the first four methods. It overrides the others only to be faster."""

    score_chunk: int = 1 << 16  # tokens that it scores in a moment, between chances to cancel

    def start(self) -> State:
        """The state before any token."""

    def advance(self, state: State, ids: Ints) -> State:
        """The state after reading more tokens."""

    def predict(self, state: State) -> Floats:
        """The log probability of every possible next token: [vocabulary]."""

    def score(self, state: State, ids: Ints) -> tuple[Floats, State]:
        """The log probability of each token given those before it, and the state after all."""

    def score_long(self, state: State, ids: Ints, report: Report) -> Scoring:
        """`score`, as a task that reports its progress."""
        log_probs = np.empty(len(ids))
        for part in chunks(len(ids), self.score_chunk):
            log_probs[part], state = self.score(state, ids[part])
            yield report(part.stop / len(ids))
        return log_probs, state

    def predictions(self, state: State, ids: Ints) -> Iterator[Floats]:
        """The prediction before each token."""
        for position in range(len(ids)):
            yield self.predict(state)
            state = self.advance(state, ids[position : position + 1])

    def stream(self, state: State) -> Generator[Floats, int, None]:
        """Yields each prediction, and is sent the token that was chosen from it."""
        while True:
            token = yield self.predict(state)
            state = self.advance(state, np.array([token]))


@runtime_checkable
class Approximates(Protocol):
    def quick_stream(self, state: State) -> Generator[Floats, int, None]:
        """As `stream`, but quicker and only nearly exact, which is enough to draw at random."""


@runtime_checkable
class HasHidden(LanguageModel, Protocol):
    """Predicts from one vector, which is alike at places that it finds alike."""

    def hidden(self, state: State) -> Floats: ...

    def decode(self, hidden: Floats) -> Floats:
        """From [..., hidden], log probabilities [..., vocabulary]."""

    def read(self, state: State, ids: Ints) -> tuple[Floats, State]:
        """The vector before each of one or more tokens, and the state after all."""

    def read_long(self, state: State, ids: Ints, report: Report) -> Scoring:
        """`read`, as a task that reports its progress."""


@runtime_checkable
class HasEmbeddings(Protocol):
    def embeddings(self) -> Floats:
        """What the first layer sees of each token: [vocabulary, width]."""


@runtime_checkable
class HasUnits(Protocol):
    def trace(self, state: State, ids: Ints) -> Trace:
        """After each token, the layers' outputs under the name `hidden`, and any gates."""


@runtime_checkable
class HasGradients(Protocol):
    def gradient_by_distance(self, state: State, ids: Ints, target: int | None = None) -> Floats:
        """How strongly the last prediction, of `target` or else of the likeliest token, depends on
        the step 0, 1, 2, … tokens earlier."""


class Block(NamedTuple):
    """What one block of a transformer did at some tokens."""

    attention: Floats | None  # [heads, these tokens, all tokens]; None if it does not attend
    before: Floats  # the residual stream, [these tokens, hidden]
    between: Floats | None  # once attention has added to it; None if the design has no such point
    after: Floats


@runtime_checkable
class HasAttention(Protocol):
    def blocks(self, ids: Ints, known: int) -> list[Block]:
        """Reading from the empty state, at the tokens from `known` on."""

    def lens(self, stream: Floats) -> Floats:
        """The log probabilities if each vector came from the last block: [rows, vocabulary]."""


HEAD = "head"  # the quantity whose units are a layer's attention heads
Parts = dict[int, dict[str, int]]  # for each layer, how many units each of its quantities has


class Part(NamedTuple):
    layer: int
    quantity: str  # a name in the trace, or HEAD
    unit: int | None = None  # None is all of them


class Hold(NamedTuple):
    """At every step the part is given this value in place of its own. For a head that is each
    number of its output, before the heads are merged. So 0 silences any part."""

    part: Part
    value: float = 0.0


@runtime_checkable
class CanHold(Protocol):
    def holdable(self) -> Parts: ...

    def holding(self, holds: Sequence[Hold]) -> LanguageModel:
        """A new model that shares these weights and has the same protocols, all of which obey
        the holds. They apply in order, so a later one prevails. This model does not change."""


class Equations(NamedTuple):
    """In all of these an underscore starts a subscript."""

    lines: list[str]
    note: str
    matrices: list[tuple[str, tuple[int, ...]]]  # symbol and shape


class CellLayer(NamedTuple):
    """What `cells.evaluation.evaluate` needs to take a layer's step."""

    cell: Cell
    weights: dict[str, Floats]  # under the equations' names, and shaped as in x @ W
    quantities: dict[str, str]  # for each of `cell.units`, its name in a trace or a state
    hook: Callable[[str, Any], Any] | None = None  # applies the holds


@runtime_checkable
class Unrolls(HasUnits, Protocol):
    """Hands a state from step to step. A row of its trace is such a state."""

    def input_of(self, token: int) -> Floats: ...

    def loss_gradient(self, hidden: Floats, target: int | None) -> Floats:
        """Of −log P(target), or of the likeliest token, at the top layer's h."""

    def cell_layer(self, layer: int) -> CellLayer:
        """Counted from 0. The first one's x is `input_of` a token; another's is the h below."""

    def equations(self) -> Equations: ...


@runtime_checkable
class HasCounts(Protocol):
    """Its state is the tuple of ids that the next token depends on."""

    order: int
    unigram: Floats
    constant: float | None  # Laplace's, or None under a smoothing that has none to adjust

    def followers(self, context: State) -> tuple[Ints, Ints]:
        """The tokens seen after a context, and how often."""

    def working(self, context: State, token: int) -> list[tuple[State, str]]:
        """The arithmetic behind a probability, for each context from the shortest up."""

    def after_steps(self, token: int, steps: int) -> Floats:
        """A bigram model's exact distribution `steps` tokens on."""

    def arpa(self, tokens: Sequence[str]) -> Iterator[str]:
        """The model in the ARPA format, piece by piece."""


@runtime_checkable
class Mixes(Protocol):
    def parts(self) -> tuple[LanguageModel, ...]:
        """Its network and its counts, each a model by itself. Its state begins with theirs."""


@runtime_checkable
class Recalls(Protocol):
    def recall(self, ids: Ints) -> tuple[Floats, Floats]:
        """Reading from the empty state, after each token: the share of the votes that each token
        gets to come again, [tokens, tokens], and the weights of network, counts and memory."""

    def unechoed_stream(self, state: State) -> Generator[Floats, int, None]:
        """`stream`, but it recalls only what it had read before, and none of what it is sent."""
