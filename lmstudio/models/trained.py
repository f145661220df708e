"""Trained networks, run in numpy.

For one token at a time numpy is many times faster than torch. It also needs no device, draws no
random numbers, and lets a model write before torch has loaded.
"""

from collections.abc import Generator
from functools import cached_property

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks
from lmstudio.models.architecture import Architecture
from lmstudio.models.cells import CELLS, Values
from lmstudio.models.kernels.stepping import SteppedLSTM
from lmstudio.models.protocol import Trace, stream_by_steps

_TABLE_LIMIT = 2_000_000  # numbers; past this, the first product is made token by token
_PIECE = 256  # tokens at a time, which bounds the memory of a long prefix

_quiet = np.errstate(over="ignore", invalid="ignore")  # a ReLU state may overflow; callers check


class _Decoder:
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self._projection = weights.get("decoder.projection")
        self._weight = weights["embedding.weight" if architecture.tied else "decoder.weight"]
        self.bias = weights["decoder.bias"]

    @property
    def matrices(self) -> list[Floats]:
        return [self._weight] if self._projection is None else [self._projection, self._weight]

    def __call__(self, features: Floats) -> Floats:  # [..., hidden] -> [..., vocabulary]
        if self._projection is not None:
            features = features @ self._projection.T
        logits: Floats = features @ self._weight.T + self.bias
        logits -= logits.max(axis=-1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
        return logits

    def pick(self, features: Floats, ids: Ints) -> Floats:
        """The log probability of `ids[t]` given `features[t]`."""
        return np.concatenate(
            [
                self(features[part])[np.arange(part.stop - part.start), ids[part]]
                for part in chunks(len(ids), max(1, 4_000_000 // len(self.bias)))
            ]
        )


class RecurrentModel:
    """Its state is a list with each layer's quantities by name."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture = architecture
        self.weights = weights
        self._cell = CELLS[architecture.kind]
        self._decoder = _Decoder(architecture, weights)
        self._layers = [
            [
                weights[f"layers.{n}.{name}_l0"]
                for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
            ]
            for n in range(architecture.layers)
        ]
        self._table: Floats | None = None

    def start(self) -> list[Values]:
        zeros = np.zeros(self.architecture.hidden, np.float32)
        return [dict.fromkeys(self._cell.carried, zeros) for _ in self._layers]

    def advance(self, state: list[Values], ids: Ints) -> list[Values]:
        for part in chunks(len(ids), _PIECE):
            state = [steps[-1] for steps in self._run(state, ids[part])]
        return state

    @_quiet
    def predict(self, state: list[Values]) -> Floats:
        return self._decoder(state[-1]["hidden"])

    @_quiet
    def score(self, state: list[Values], ids: Ints) -> tuple[Floats, list[Values]]:
        log_probs = np.empty(len(ids))
        for part in chunks(len(ids), _PIECE):
            layers = self._run(state, ids[part])
            before_each = [state[-1], *layers[-1][:-1]]
            features = np.array([values["hidden"] for values in before_each])
            log_probs[part] = self._decoder.pick(features, ids[part])
            state = [steps[-1] for steps in layers]
        return log_probs, state

    def stream(self, state: list[Values]) -> Generator[Floats, int, None]:
        if self.architecture.kind != "lstm" or len(state) > 1:
            return stream_by_steps(self, state)
        hidden, cell = state[0]["hidden"], state[0]["cell"]
        return self._stepped.stream(hidden, cell, lambda t: self._first_products(np.array([t]))[0])

    @cached_property
    def _stepped(self) -> SteppedLSTM:
        _, _, w_h, b_h = self._layers[0]
        return SteppedLSTM(w_h, b_h, self._decoder.matrices, self._decoder.bias)

    def trace(self, state: list[Values], ids: Ints) -> Trace:
        return [
            {name: np.array([values[name] for values in steps]) for name in steps[0]}
            for steps in self._run(state, ids)
        ]

    def gradient_by_distance(self, state: list[Values], ids: Ints) -> Floats:
        from lmstudio.models.gradients import gradient_by_distance  # the one use of torch here

        return gradient_by_distance(self.architecture, self.weights, state, ids)

    def embeddings(self) -> Floats:
        return self.weights.get("embedding.weight", self._layers[0][0].T)

    @_quiet
    def _run(self, state: list[Values], ids: Ints) -> list[list[Values]]:
        """Every layer's quantities after every token."""
        layers: list[list[Values]] = []
        for values, (w_x, b_x, w_h, b_h) in zip(state, self._layers, strict=True):
            if layers:
                products = np.array([below["hidden"] for below in layers[-1]]) @ w_x.T + b_x
            else:
                products = self._first_products(ids)
            steps = []
            for x in products:  # only the product with the state has to wait for the last step
                values = self._cell.step(x, w_h @ values["hidden"] + b_h, values, np.tanh)
                steps.append(values)
            layers.append(steps)
        return layers

    def _first_products(self, ids: Ints) -> Floats:
        w_x, b_x = self._layers[0][:2]
        embedding = self.weights.get("embedding.weight")
        if embedding is None:
            return np.asarray(w_x.T[ids] + b_x)  # a one-hot vector only picks a column
        if len(embedding) * len(b_x) > _TABLE_LIMIT:
            return np.asarray(embedding[ids] @ w_x.T + b_x)
        if self._table is None:
            self._table = embedding @ w_x.T + b_x
        return self._table[ids]


class WindowModel:
    """Its state is the last few ids, with -1 for the places before the text began."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture = architecture
        self.weights = weights
        self._decoder = _Decoder(architecture, weights)

    def start(self) -> Ints:
        return np.full(self.architecture.window, -1)

    def advance(self, state: Ints, ids: Ints) -> Ints:
        return np.concatenate([state, ids[-len(state) :]])[-len(state) :]

    def predict(self, state: Ints) -> Floats:
        return np.asarray(self._decoder(self._features(state[None]))[0])

    def score(self, state: Ints, ids: Ints) -> tuple[Floats, Ints]:
        windows = np.lib.stride_tricks.sliding_window_view(np.concatenate([state, ids]), len(state))
        log_probs = np.empty(len(ids))
        for part in chunks(len(ids), _PIECE):
            log_probs[part] = self._decoder.pick(self._features(windows[part]), ids[part])
        return log_probs, windows[-1].copy()

    def _features(self, windows: Ints) -> Floats:  # [n, window] -> [n, hidden]
        x = self.weights["embedding.weight"][windows] * (windows >= 0)[..., None]
        x = x.reshape(len(windows), -1)
        for n in range(self.architecture.layers):
            x = np.tanh(x @ self.weights[f"layers.{n}.weight"].T + self.weights[f"layers.{n}.bias"])
        return np.asarray(x)
