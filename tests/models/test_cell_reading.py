"""The reader of equations, and the built-in cells' equations against torch's own layers."""

import random

import numpy as np
import pytest
import torch

from lmstudio.models.cells.evaluation import evaluate
from lmstudio.models.cells.reading import examine, read_cell
from lmstudio.models.cells.tree import Mistake, as_in_a_book, spell
from lmstudio.models.recurrent.equations import EQUATIONS
from tests.support import random_network

BOOK_GRU = """\
r = sigmoid(x @ W_xr + h @ W_hr + b_r)
z = sigmoid(x @ W_xz + h @ W_hz + b_z)
n = tanh(x @ W_xh + (r * h) @ W_hh + b_h)
h = z * h + (1 - z) * n"""


def plainly(cell):
    spelt = (spell(line.expression, lambda leaf: leaf.name, {}) for line in cell.lines)
    return "\n".join(f"{line.name} = {text}" for line, text in zip(cell.lines, spelt, strict=True))


def random_values(cell, seed=0):
    rng = np.random.default_rng(seed)
    shapes = cell.parameters | {name: cell.shapes[name] for name in ("x", *cell.states)}
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


@pytest.mark.parametrize("kind", EQUATIONS)
@pytest.mark.parametrize("embedding", [0, 5])
def test_a_built_in_cell_computes_its_shown_equations(kind, embedding):
    model = random_network(kind, layers=2, embedding=embedding)
    ids, core = model.encode("a big cab hid"), model.core
    trace = core.trace(model.start(), ids)
    x = torch.tensor(np.array([core.input_of(token) for token in ids])).float()
    for n, layer in enumerate(model.architecture.network().load(model.weights).layers):
        cell, weights, quantities, _ = core.cell_layer(n)
        assert set(quantities.values()) == set(trace[n])
        wanted = layer(x)[0].detach()
        values = dict.fromkeys(cell.states, np.zeros(model.architecture.hidden))
        for t in range(len(ids)):
            values = evaluate(cell, weights, x[t].numpy(), values)
            assert values["h"] == pytest.approx(wanted[t].numpy(), abs=1e-4)
            for name, quantity in quantities.items():
                assert values[name] == pytest.approx(trace[n][quantity][t], abs=1e-4)
        x = wanted


def test_what_the_names_stand_for():
    cell = read_cell(EQUATIONS["lstm"] + "\nk = 2\nd = norm(x)", 3, 5)
    assert (cell.states, cell.gates) == (("h", "c"), ("i", "f", "o"))
    assert cell.units == ("h", "c", "i", "f", "g", "o")
    assert list(cell.parameters.items())[:3] == [("W_xi", (3, 5)), ("W_hi", (5, 5)), ("b_i", (5,))]
    assert (cell.shapes["k"], cell.shapes["d"]) == ((), (3,))
    assert as_in_a_book(cell.lines[4]) == "c_t = f_t ⊙ c_t−1 + i_t ⊙ g_t"
    kinds = [node.kind for node in cell.lines[5].expression.walk()]
    assert kinds == ["value", "value", "tanh", "*"]


def test_pasted_signs_read_as_the_plain_ones():
    pasted = """\ufeff# 门控循环单元\r
\r
r ＝ σ（x · W_xr ＋ h × W_hr ＋ b_r），\r
  z = Sigmoid[x ＠ W_xz + ℎ @ W_hz + b_z];  # the update gate
n = tanh(𝑥 @ W_xh + (r ⊙ h) @ W_hh\u00a0+ b_h)
h = z · h + (１ − z) × n。"""
    cell = read_cell(pasted, 3, 5)
    assert plainly(cell) == BOOK_GRU
    assert [line.row for line in cell.lines] == [2, 3, 4, 5]


def test_arrays_and_tensors_give_the_arithmetic_that_is_written():
    cell = read_cell("k = exp(0) / 4\nh = -norm(x @ W) - relu(h) - b / exp(h) * k", 3, 5)
    v = random_values(cell)
    product = v["x"] @ v["W"]
    wanted = (product.mean() - product) / np.sqrt(product.var() + 1e-5) - v["h"].clip(0)
    wanted -= v["b"] / np.exp(v["h"]) / 4
    for values in (v, {name: torch.tensor(array) for name, array in v.items()}):
        assert np.allclose(evaluate(cell, values, values["x"], values)["h"], wanted)


def test_a_hook_holds_a_value_for_the_lines_below():
    cell = read_cell(BOOK_GRU, 3, 5)
    v = random_values(cell)
    held = evaluate(cell, v, v["x"], v, lambda name, value: value * 0 + 1 if name == "z" else value)
    assert (held["z"] == 1).all()
    assert held["h"] == pytest.approx(v["h"])


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("h = tanh(x + h)", 1, 9, "1 × 3 and 1 × 5"),
        ("\n# note\nh = x", 3, 5, "h is 1 × 3, but a state must be 1 × 5"),
        ("h = x @ W + h @ W", 1, 13, "W is already 3 × 5"),
        ("h = W @ h", 1, 5, "as in h @ W"),
        ("h = h @ h", 1, 5, "1 × 5 and 1 × 5"),
        ("h = tanh(x @ W", 1, 9, "not closed"),
        ("h = x @ W)", 1, 10, "closes nothing"),
        ("h = x W", 1, 7, "sign is missing"),
        ("h = h +", 1, 8, "value is missing"),
        ("h = h²", 1, 6, "no powers"),
        ("h = sin(h)", 1, 5, "no function “sin”"),
        ("h = h * q", 1, 9, "No line assigns q"),
        ("k = 0\nh = h / k", 2, 5, "divides by zero"),
        ("h = h * exp(1000)", 1, 9, "too large"),
        ("beta = h", 1, 1, "beta cannot be assigned"),
        ("y = x @ W", 1, 1, "No line assigns h"),
        ("", 1, 1, "No line assigns h"),
        ("import os", 1, 1, "must begin with a name"),
        ("h = __import__('os')", 1, 5, "no function"),
        ("h = h.T", 1, 6, "“.” means nothing"),
        ("h = " + "(" * 21 + "h" + ")" * 21, 1, 26, "more than 20 deep"),
        ("h = h" + " + h" * 300, 1, 1, "300 signs"),
        ("h = h #" + "." * 10_000, 1, 1, "10,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_has_its_place_and_its_shapes(text, line, column, words):
    with pytest.raises(Mistake, match=f"^Line {line} of the cell, column {column}: ") as caught:
        read_cell(text, 3, 5)
    assert words in str(caught.value)


def test_an_editor_gets_every_wrong_line_and_the_right_ones_between():
    cell, mistakes = examine("r = sigmoid(x +\nn = r * h\nh = n + x", 3, 5)
    assert [mistake.row for mistake in mistakes] == [0, 2]
    assert [(line.name, line.expression.shape) for line in cell.lines] == [("n", (5,))]


def test_random_and_hostile_text_gives_a_cell_or_a_clear_message():
    rng, cells = random.Random(0), 0
    pieces = [
        *"xhrWb()+-*/@=#.,'\n\r\0²σ×（٣\ud800\u202e{}[]\\",
        "exp(",
        "norm(",
        "1e999",
        "0",
        "0.5",
    ]
    pieces += ["lambda: ", "__class__", "W_hh", "(" * 400, "-" * 400, "+h" * 280, "9" * 400, "\nh="]
    for _ in range(1500):
        text = rng.choice([BOOK_GRU, *EQUATIONS.values(), ""])
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        cell, mistakes = examine(text, 3, 5)
        for mistake in mistakes:
            assert mistake.remedy and len(str(mistake)) < 300 and str(mistake).isprintable()
        if not mistakes:
            cells += 1
            assert plainly(read_cell(plainly(cell), 3, 5)) == plainly(cell)
            values = random_values(cell)
            with np.errstate(all="ignore"):
                new = evaluate(cell, values, values["x"], values)
            assert {name: np.shape(value) for name, value in new.items()} | {
                "x": (3,)
            } == cell.shapes
    assert cells > 50
