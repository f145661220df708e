"""One step of each recurrent cell, written out. They match torch's layers, gate order included.

A cell gets the two products, `x = X W_xh + b_xh` and `h = H W_hh + b_hh`, and the old state. It
gives all by name. `tanh` is passed in, so the same lines run on numpy and on torch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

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
    admit, forget, emit = gates[:n], gates[n : 2 * n], gates[3 * n :]
    candidate = tanh(both[2 * n : 3 * n])
    cell = forget * old["cell"] + admit * candidate
    return {
        "hidden": emit * tanh(cell),
        "cell": cell,
        "input_gate": admit,
        "forget_gate": forget,
        "output_gate": emit,
        "candidate": candidate,
    }


class Cell(NamedTuple):
    step: Callable[[Any, Any, Values, Tanh], Values]
    carried: tuple[str, ...]  # the quantities that the next step reads
    equations: tuple[str, ...]  # an underscore starts a subscript


CELLS = {
    "rnn-tanh": Cell(_rnn_tanh, ("hidden",), ("H_t = tanh(X_t W_xh + H_t−1 W_hh + b_h)",)),
    "rnn-relu": Cell(_rnn_relu, ("hidden",), ("H_t = max(0, X_t W_xh + H_t−1 W_hh + b_h)",)),
    "gru": Cell(
        _gru,
        ("hidden",),
        (
            "R_t = σ(X_t W_xr + H_t−1 W_hr + b_r)",
            "Z_t = σ(X_t W_xz + H_t−1 W_hz + b_z)",
            "N_t = tanh(X_t W_xn + b_xn + R_t ⊙ (H_t−1 W_hn + b_hn))",
            "H_t = Z_t ⊙ H_t−1 + (1 − Z_t) ⊙ N_t",
        ),
    ),
    "lstm": Cell(
        _lstm,
        ("hidden", "cell"),
        (
            "I_t = σ(X_t W_xi + H_t−1 W_hi + b_i)",
            "F_t = σ(X_t W_xf + H_t−1 W_hf + b_f)",
            "G_t = tanh(X_t W_xg + H_t−1 W_hg + b_g)",
            "O_t = σ(X_t W_xo + H_t−1 W_ho + b_o)",
            "C_t = F_t ⊙ C_t−1 + I_t ⊙ G_t",
            "H_t = O_t ⊙ tanh(C_t)",
        ),
    ),
}
