"""What network.py computes, in numpy. The runner calls it, and the graph is traced from it."""

from typing import NamedTuple

import numpy as np

from lmstudio.models.neural.blocks import Held, holding
from lmstudio.models.neural.graph import Array, Arrays, embed, layer_norm, softmax
from lmstudio.models.protocol import HEAD
from lmstudio.models.transformer.config import TransformerConfig

_MATRICES = ("query_key_value", "merge", "widen", "narrow")


class Layer(NamedTuple):
    cache: Array  # keys and values: [2, heads, all tokens, head size]
    attention: Array  # [heads, new tokens, all tokens]
    input: Array  # [new tokens, hidden]
    attended: Array  # the same, once attention has added to it
    output: Array


def forward(
    depth: int,
    weights: Arrays,
    window: Array,
    bias: Array,
    cache: tuple[Array, ...] = (),
    held: Held | None = None,
) -> list[Layer]:
    """Works out the tokens that the cache lacks. `bias` is shaped like their attention."""
    (heads, new, _), blend = bias.shape, weights["embedding.blend"]
    padded = embed(weights, np.concatenate([[-1] * (len(blend) - 1), window])[len(window) - new :])
    first, *others = (blend[n] * padded[n : n + new] for n in range(len(blend)))
    x, layers, held = sum(others, first), [], held or {}
    for n in range(depth):
        query_key_value, merge, widen, narrow = (
            weights[f"layers.{n}.{name}.weight"].T for name in _MATRICES
        )
        parts = (layer_norm(x) @ query_key_value).reshape(new, 3, heads, -1).transpose(1, 2, 0, 3)
        both = np.concatenate([cache[n], parts[1:]], axis=2) if cache else parts[1:]
        query, key, value = parts[0], both[0], both[1]  # [heads, tokens, head size]
        attention = softmax(query @ key.transpose(0, 2, 1) * key.shape[-1] ** -0.5 + bias)
        found = (attention @ value).transpose(1, 0, 2).reshape(new, -1)
        attended = x + holding(found, held.get((n, HEAD))) @ merge
        output = attended + np.maximum(layer_norm(attended) @ widen, 0.0) @ narrow
        layers.append(Layer(both, attention, x, attended, holding(output, held.get((n, "hidden")))))
        x = layers[-1].output
    return layers


def step(model: TransformerConfig, weights: Arrays, token: Array, state: Array) -> list[Array]:
    """The state is the window's ids, after a -1 for each empty place. Nothing is cached."""
    moved = np.concatenate([state[1:], token.reshape(1)])
    emptied = np.where(state[0] < 0, 0, model.stride - 1)  # a full window slides by a stride
    window = np.where(np.arange(len(state)) < emptied, -1, moved)
    bias = model.position_bias() + np.where(window < 0, -1e9, 0.0)
    return [layer_norm(forward(model.layers, weights, window, bias)[-1].output[-1]), window]
