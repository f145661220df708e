"""Cells to start from, as the book has them, and some changes that are worth trying."""

from typing import NamedTuple

from lmstudio.base.language import mark


class Example(NamedTuple):
    title: str
    text: str


_I = "i = sigmoid(x @ W_xi + h @ W_hi + b_i)\n"
_F = "f = sigmoid(x @ W_xf + h @ W_hf + b_f)\n"
_OG = "o = sigmoid(x @ W_xo + h @ W_ho + b_o)\ng = tanh(x @ W_xc + h @ W_hc + b_c)\n"
_H = "h = o * tanh(c)"
_GRU = """\
r = sigmoid(x @ W_xr + h @ W_hr + b_r)
z = sigmoid(x @ W_xz + h @ W_hz + b_z)
n = tanh(x @ W_xh + (r * h) @ W_hh + b_h)
h = z * h + (1 - z) * n"""

EXAMPLES = {
    "rnn": Example(mark("RNN"), "h = tanh(x @ W_xh + h @ W_hh + b_h)"),
    "gru": Example(mark("GRU"), _GRU),
    "lstm": Example(mark("LSTM"), f"{_I}{_F}{_OG}c = f * c + i * g\n{_H}"),
    "no-forget": Example(mark("LSTM with no forget gate"), f"{_I}{_OG}c = c + i * g\n{_H}"),
    "tied-gates": Example(
        mark("LSTM with its forget gate tied to its input gate"),
        f"{_I}f = 1 - i\n{_OG}c = f * c + i * g\n{_H}",
    ),
}
