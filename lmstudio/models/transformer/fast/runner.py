"""A trained transformer, run in numpy. It caches keys and values between tokens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights
from lmstudio.models.neural.blocks import held_values, hold_in_torch, read_blocks
from lmstudio.models.neural.fast.decoder import Decoder
from lmstudio.models.neural.fast.runner import NetworkModel
from lmstudio.models.neural.graph import layer_norm
from lmstudio.models.protocol import HEAD, Block, Hold, Parts, Trace
from lmstudio.models.transformer.config import TransformerConfig
from lmstudio.models.transformer.graph import Layer, forward


class State(NamedTuple):
    """Scoring leaves the cache out, since callers keep many of its states."""

    ids: Ints  # of the window
    cache: tuple[Floats, ...]  # each layer's keys and values: [2, heads, tokens, head size]
    features: Floats  # at the last token


class TransformerModel(NetworkModel):
    def __init__(
        self, architecture: TransformerConfig, weights: Weights, holds: Sequence[Hold] = ()
    ) -> None:
        self._model, self._weights, self._holds = architecture, weights, holds
        self.score_chunk = architecture.score_chunk
        self._held = held_values(holds, self.holdable())
        self._bias, self._decoder = architecture.position_bias(), Decoder(weights)

    def start(self) -> State:
        return State(np.zeros(0, int), (), np.zeros(self._model.hidden, np.float32))

    def advance(self, state: State, ids: Ints) -> State:
        if not len(ids):
            return state
        text = np.concatenate([state.ids, ids])
        window = text[self._model.window_start(len(text)) :]
        # Cached keys of upper layers remember tokens that have left, so a slide starts afresh.
        layers = self._forward(window, state.cache if len(window) == len(text) else ())
        cache = tuple(layer.cache for layer in layers)
        return State(window.copy(), cache, layer_norm(layers[-1].output[-1]))

    def hidden(self, state: State) -> Floats:
        return state.features

    def read(self, state: State, ids: Ints) -> tuple[Floats, State]:
        text = np.concatenate([state.ids, ids])
        features = [state.features[None]]
        features += [layer_norm(outputs[-1]) for outputs in self._outputs(state, ids)]
        before = np.concatenate(features)
        window = text[self._model.window_start(len(text)) :].copy()
        return before[:-1], State(window, (), before[-1].copy())

    def embeddings(self) -> Floats:
        return self._weights["embedding.weight"]

    def trace(self, state: State, ids: Ints) -> Trace:
        return [{"hidden": np.concatenate(x)} for x in zip(*self._outputs(state, ids), strict=True)]

    def blocks(self, ids: Ints, known: int) -> list[Block]:
        def read(window: Ints, old: int) -> list[Block]:
            layers = self._forward(window)
            return [Block(*(x[..., old:, :] for x in layer[1:])) for layer in layers]

        return read_blocks(self._model, ids, known, read)

    def lens(self, stream: Floats) -> Floats:
        return self.decode(layer_norm(stream))

    def holdable(self) -> Parts:
        model = self._model
        return {n: {"hidden": model.hidden, HEAD: model.heads} for n in range(model.layers)}

    def holding(self, holds: Sequence[Hold]) -> "TransformerModel":
        return TransformerModel(self._model, self._weights, (*self._holds, *holds))

    def gradient_by_distance(self, state: State, ids: Ints, target: int | None = None) -> Floats:
        """At each token's embedding. Beyond the window there is none."""
        import torch

        network, window = self._model.network().load(self._weights), self.advance(state, ids).ids
        hold_in_torch(self._held, network.layers, [block.merge for block in network.layers])
        embedded = torch.tensor(self.embeddings()[window, None], requires_grad=True)
        with torch.enable_grad():
            log_probs = network.logits(network.transform(embedded)[-1, 0]).log_softmax(0)
            chosen = log_probs.max() if target is None else log_probs[target]
        (gradient,) = torch.autograd.grad(chosen, embedded)
        return np.asarray(gradient.norm(dim=(1, 2)).flip(0)[: len(ids)].numpy())

    def _outputs(self, state: State, ids: Ints) -> Iterator[list[Floats]]:
        """Window by window, each layer's output at the new tokens."""
        text = np.concatenate([state.ids, ids])
        for window, known in self._model.windows(len(state.ids), len(text)):
            yield [layer.output[known:] for layer in self._forward(text[window])]

    def _forward(self, window: Ints, cache: tuple[Floats, ...] = ()) -> list[Layer]:
        bias = self._bias[:, cache[0].shape[2] if cache else 0 : len(window), : len(window)]
        return forward(self._model.layers, self._weights, window, bias, cache, self._held)
