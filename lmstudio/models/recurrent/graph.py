"""What network.py computes in one time step, with each cell's equations written out.

A cell gets the two products, `x = X W_xh + b_xh` and `h = H W_hh + b_hh`, and the old state. It
gives its gates and the new state by name. The gates are in torch's order. `tanh` is passed in, so
that the same lines serve the runner, the graph and torch's autograd.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Values = dict[str, Any]
Tanh = Callable[[Any], Any]


def _sigmoid(x: Any, tanh: Tanh) -> Any:
    return 0.5 * tanh(0.5 * x) + 0.5  # this form cannot overflow


def _rnn_tanh(x: Any, h: Any, old: Values, tanh: Tanh) -> Values:
    return {"hidden": tanh(x + h)}


def _rnn_relu(x: Any, h: Any, old: Values, tanh: Tanh) -> Values:
    return {"hidden": (x + h).clip(min=0)}


def _gru(x: Any, h: Any, old: Values, tanh: Tanh) -> Values:
    n = len(x) // 3
    gates = _sigmoid(x[: 2 * n] + h[: 2 * n], tanh)
    reset, update = gates[:n], gates[n:]
    candidate = tanh(x[2 * n :] + reset * h[2 * n :])
    hidden = candidate + update * (old["hidden"] - candidate)
    return {"hidden": hidden, "reset_gate": reset, "update_gate": update, "candidate": candidate}


def _lstm(x: Any, h: Any, old: Values, tanh: Tanh) -> Values:
    n = len(x) // 4
    both = x + h
    gates = _sigmoid(both, tanh)
    input_gate, forget_gate, output_gate = gates[:n], gates[n : 2 * n], gates[3 * n :]
    candidate = tanh(both[2 * n : 3 * n])
    cell = forget_gate * old["cell"] + input_gate * candidate
    return {
        "hidden": output_gate * tanh(cell),
        "cell": cell,
        "input_gate": input_gate,
        "forget_gate": forget_gate,
        "output_gate": output_gate,
        "candidate": candidate,
    }


class Cell(NamedTuple):
    step: Callable[[Any, Any, Values, Tanh], Values]
    carried: tuple[str, ...]  # the quantities that the next step reads


CELLS = {
    "rnn-tanh": Cell(_rnn_tanh, ("hidden",)),
    "rnn-relu": Cell(_rnn_relu, ("hidden",)),
    "gru": Cell(_gru, ("hidden",)),
    "lstm": Cell(_lstm, ("hidden", "cell")),
}

LAYER = {"weight_ih_l0": "W_xh", "bias_ih_l0": "b_xh", "weight_hh_l0": "W_hh", "bias_hh_l0": "b_hh"}


def layer_weights(weights: Values, layer: int) -> list[Any]:
    return [weights[f"layers.{layer}.{name}"] for name in LAYER]


def forward(cell: Cell, weights: Values, token: Any, state: Any, tanh: Tanh) -> list[Any]:
    """The rows of the next state: each layer's H, and after it an LSTM's C."""
    rows: list[Any] = []
    x = weights["embedding.weight"][token] if "embedding.weight" in weights else None
    for n in range(len(state) // len(cell.carried)):
        w_x, b_x, w_h, b_h = layer_weights(weights, n)
        old = {name: state[row] for row, name in enumerate(cell.carried, len(rows))}
        product = w_x.T[token] if x is None else w_x @ x  # a one-hot vector only picks a column
        new = cell.step(product + b_x, w_h @ old["hidden"] + b_h, old, tanh)
        rows, x = rows + [new[name] for name in cell.carried], new["hidden"]
    return rows


def step(cell: Cell, weights: Values, token: Any, state: Any) -> list[Any]:
    rows = forward(cell, weights, token, state, np.tanh)
    return [rows[-len(cell.carried)], np.concatenate(rows).reshape(*state.shape)]
