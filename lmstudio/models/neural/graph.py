"""One step of a network as plain data: a list of operations on named arrays.

Each family writes its step once, as numpy code, in its own graph.py. Given arrays, that code
computes. Given `Symbol`s, it leaves a record of what it would compute, which is the `Graph`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Weights
from lmstudio.models.neural.fast.decoder import Decoder

Array = Any  # of numpy, or a Symbol
Arrays = dict[str, Array]
Step = Callable[[Arrays, Array, Array], list[Array]]


class Node(NamedTuple):
    operation: str  # one of OPERATIONS
    inputs: list[str]
    output: str
    shape: tuple[int, ...]  # of the output


class Graph(NamedTuple):
    """From a scalar `token` and a `state`, the nodes work out `logits` and `next_state`."""

    initial_state: Array
    arrays: Weights  # the weights under their stored names, and constants
    nodes: list[Node]


def trace(step: Step, weights: Weights, initial_state: Array) -> Graph:
    """`step(weights, token, state)` gives the features that the decoder reads, and a new state."""
    graph = Graph(initial_state, dict(weights), [])
    symbols: Arrays = {name: Symbol(graph, name, w) for name, w in weights.items()}
    token, state = Symbol(graph, "token", np.array(0)), Symbol(graph, "state", initial_state)
    x, state = step(symbols, token, state)
    decoder = Decoder(symbols)
    for matrix in decoder.matrices:
        x = matrix @ x
    state.record("reshape", state, state.shape, name="next_state")
    x.record("add", x, decoder.bias, name="logits")
    return graph


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands for an array, and adds a node for whatever is done to it. `example` has its shape."""

    def __init__(self, graph: Graph, name: str, example: Array) -> None:
        self.graph, self.name, self.example, self.shape = graph, name, example, example.shape

    def record(self, operation: str, *inputs: Array, name: str = "") -> "Symbol":
        symbols = [x if isinstance(x, Symbol) else self._constant(x) for x in inputs]
        example = OPERATIONS[operation](*(x.example for x in symbols))
        name = name or f"{operation}{len(self.graph.nodes)}"
        self.graph.nodes.append(Node(operation, [x.name for x in symbols], name, example.shape))
        return Symbol(self.graph, name, example)

    def _constant(self, value: Array) -> "Symbol":
        name, array = f"constant{len(self.graph.arrays)}", np.asarray(value)
        self.graph.arrays[name] = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        return Symbol(self.graph, name, self.graph.arrays[name])

    # numpy calls these two in place of its own operators and functions.
    def __array_ufunc__(self, function: Any, _: str, *inputs: Array) -> "Symbol":
        return self.record(function.__name__, *inputs)

    def __array_function__(self, function: Any, _: Any, inputs: Any, __: Any) -> "Symbol":
        return self.record(function.__name__, *inputs[0] if function is np.concatenate else inputs)

    def __len__(self) -> int:
        return len(self.example)

    def __getitem__(self, rows: Array) -> "Symbol":
        rows = np.arange(len(self))[rows] if isinstance(rows, slice) else rows
        return self.record("take", self, rows)

    def reshape(self, *shape: int) -> "Symbol":
        return self.record("reshape", self, shape)

    def transpose(self, *axes: int) -> "Symbol":
        return self.record("transpose", self, axes)

    def clip(self, min: float) -> "Symbol":
        return self.record("maximum", self, float(min))

    T = property(lambda matrix: matrix.transpose(1, 0))


def embed(weights: Arrays, ids: Array) -> Array:
    """An id of -1 is a place before the text began, and gets zeros."""
    return np.where((ids < 0).reshape(*ids.shape, 1), 0.0, weights["embedding.weight"][ids])


def softmax(x: Array) -> Array:
    if isinstance(x, Symbol):
        return x.record("softmax", x)
    x = x - x.max(axis=-1, keepdims=True)
    x = np.exp(np.where(x < -60, -np.inf, x))  # on denormal numbers a processor crawls
    return x / x.sum(axis=-1, keepdims=True)


def layer_norm(x: Array) -> Array:
    if isinstance(x, Symbol):
        return x.record("layer_norm", x)
    x = x - x.sum(axis=-1, keepdims=True) / x.shape[-1]
    return x / np.sqrt(np.square(x).sum(axis=-1, keepdims=True) / x.shape[-1] + 1e-5)


# All that a reader of a graph has to implement.
OPERATIONS: dict[str, Callable[..., Array]] = {
    "take": lambda table, rows: table[rows],
    "concatenate": lambda *parts: np.concatenate(parts),
    **{f.__name__: f for f in (np.add, np.subtract, np.multiply, np.matmul, np.maximum, np.tanh)},
    **{f.__name__: f for f in (np.divide, np.exp)},
    **{f.__name__: f for f in (np.less, np.where, np.reshape, np.transpose, softmax, layer_norm)},
}
