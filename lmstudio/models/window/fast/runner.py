"""A trained window network, run in numpy."""

from functools import partial

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights
from lmstudio.models.neural.fast.decoder import Decoder
from lmstudio.models.neural.fast.runner import NetworkModel
from lmstudio.models.protocol import Trace
from lmstudio.models.window.config import WindowConfig
from lmstudio.models.window.graph import forward


class WindowModel(NetworkModel):
    """Its state is the last few ids, with -1 for the places before the text began."""

    def __init__(self, model: WindowConfig, weights: Weights) -> None:
        self._window, self._weights = model.window, weights
        self._outputs = partial(forward, model.layers, weights)
        self._decoder, self.score_chunk = Decoder(weights), model.score_chunk

    def start(self) -> Ints:
        return np.full(self._window, -1)

    def advance(self, state: Ints, ids: Ints) -> Ints:
        return np.concatenate([state, ids[-len(state) :]])[-len(state) :]

    def hidden(self, state: Ints) -> Floats:
        return np.asarray(self._outputs(state[None])[-1][0])

    def read(self, state: Ints, ids: Ints) -> tuple[Floats, Ints]:
        windows = _windows(state, ids)
        return self._outputs(windows[:-1])[-1], windows[-1].copy()

    def embeddings(self) -> Floats:
        return self._weights["embedding.weight"]

    def trace(self, state: Ints, ids: Ints) -> Trace:
        return [{"hidden": x} for x in self._outputs(_windows(state, ids)[1:])]

    def gradient_by_distance(self, state: Ints, ids: Ints, target: int | None = None) -> Floats:
        """At each token's embedding. Beyond the window there is none."""
        outputs = self._outputs(self.advance(state, ids)[None])
        gradient = self._decoder.gradient(outputs[-1][0], target)
        for n, x in reversed(list(enumerate(outputs))):  # backpropagation; tanh' is 1 - tanh²
            gradient = (gradient * (1 - x[0] ** 2)) @ self._weights[f"layers.{n}.weight"]
        norms = np.linalg.norm(gradient.reshape(self._window, -1), axis=1)
        return np.asarray(norms[::-1][: len(ids)])


def _windows(state: Ints, ids: Ints) -> Ints:
    """The state before each token, and the one after the last."""
    return np.lib.stride_tricks.sliding_window_view(np.concatenate([state, ids]), len(state))
