"""Cells to start from, as the book has them, and some changes that are worth trying."""

import functools
from collections.abc import Collection
from typing import NamedTuple

from lmstudio.base.language import mark, tr
from lmstudio.models.cells.parsing import tokens_of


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
        mark("LSTM with tied input and forget gates"),
        f"{_I}f = 1 - i\n{_OG}c = f * c + i * g\n{_H}",
    ),
}


def title_of(text: str) -> str:
    """If its equations are an example's, whatever their spacing and comments."""
    alike = (title for title, own in EXAMPLES.values() if [*_lines(own)] == [*_lines(text)])
    return tr(next(alike, ""))


def told_apart(texts: Collection[str]) -> dict[str, str]:
    """A few words for each cell: an example's title, or else the lines that another one lacks."""
    lines = {text: _lines(text) for text in texts}
    words = {}
    for text, own in lines.items():
        apart = [line for key, line in own.items() if not all(key in o for o in lines.values())]
        words[text] = title_of(text) or "; ".join(apart or [*own.values()][-1:])
    return words


@functools.lru_cache(64)
def _lines(text: str) -> dict[tuple[str, ...], str]:
    """Under its tokens, each equation without its comment."""
    rows = ((row, tokens_of(row)) for row in text.split("\n"))
    return {tuple(t.text for t in own): row[: own[-1].stop].strip() for row, own in rows if own}
