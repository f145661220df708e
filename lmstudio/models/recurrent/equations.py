"""The built-in cells' equations, as torch computes them, and where torch keeps each weight."""

from collections.abc import Mapping
from typing import Any

from lmstudio.models.cells.evaluation import Values
from lmstudio.models.cells.tree import Cell

EQUATIONS = {
    "rnn-tanh": "h = tanh(x @ W_xh + h @ W_hh + b_h)",
    "rnn-relu": "h = relu(x @ W_xh + h @ W_hh + b_h)",
    # The book's GRU applies r before the product with the state, and torch's after it.
    "gru": """\
r = sigmoid(x @ W_xr + h @ W_hr + b_r)
z = sigmoid(x @ W_xz + h @ W_hz + b_z)
n = tanh(x @ W_xn + b_xn + r * (h @ W_hn + b_hn))
h = z * h + (1 - z) * n""",
    "lstm": """\
i = sigmoid(x @ W_xi + h @ W_hi + b_i)
f = sigmoid(x @ W_xf + h @ W_hf + b_f)
g = tanh(x @ W_xg + h @ W_hg + b_g)
o = sigmoid(x @ W_xo + h @ W_ho + b_o)
c = f * c + i * g
h = o * tanh(c)""",
}
# What a trace calls each name
QUANTITIES = {"h": "hidden", "c": "cell", "g": "candidate", "n": "candidate"}
QUANTITIES |= {"i": "input_gate", "f": "forget_gate", "o": "output_gate"}
QUANTITIES |= {"r": "reset_gate", "z": "update_gate"}


def from_torch(cell: Cell, weights: Mapping[str, Any], layer: int) -> Values:
    """torch stacks the gates' matrices, turned over, and has two biases where one would do."""
    w_x, b_x, w_h, b_h = (
        weights[f"layers.{layer}.{name}_l0"]
        for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
    )
    hidden = cell.shapes["h"][0]
    named: Values = {}
    for n, gate in enumerate(name[3:] for name in cell.parameters if name.startswith("W_x")):
        rows = slice(n * hidden, (n + 1) * hidden)
        named |= {f"W_x{gate}": w_x[rows].T, f"W_h{gate}": w_h[rows].T}
        named |= {f"b_x{gate}": b_x[rows], f"b_h{gate}": b_h[rows]}
        named[f"b_{gate}"] = b_x[rows] + b_h[rows]
    return {name: named[name] for name in cell.parameters}
