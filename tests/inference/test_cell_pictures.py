"""The diagram of one step, and the gradient's way back."""

import random
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.backwards import EMBEDDING, flow_beside, gradient_flow
from lmstudio.inference.holding import with_holds
from lmstudio.inference.inspection import inspect_text
from lmstudio.inference.step.circuit import circuit, value_in, values_at, working
from lmstudio.inference.step.layout import diagram_of
from lmstudio.models.cells.evaluation import evaluate
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.cells.reading import read_cell
from lmstudio.models.protocol import Hold, Part
from lmstudio.models.recurrent.equations import EQUATIONS
from tests.support import random_network

TEXT = "a big cab hid a jig"


def random_cell(seed):
    """With up to three states, names that are assigned twice, and lines that nothing reads."""
    rng = random.Random(seed)
    names = [*rng.choices("acmh", k=rng.randint(0, 5)), "h"]

    def expression(depth):
        inner = lambda: expression(depth - 1)  # noqa: E731
        if depth <= 0:
            return rng.choice([*names, "h", "x @ W_x", f"{rng.choice(names)} @ W_h", "b"])
        return rng.choice(
            [
                lambda: f"{rng.choice(['sigmoid', 'tanh', 'relu', 'norm'])}({inner()})",
                lambda: f"({inner()} {rng.choice('+-*')} {inner()})",
                lambda: f"sigmoid(x @ W_x + ({inner()}) @ W_h + b)",
                lambda: f"({inner()} / (1 + exp(-{rng.choice(names)})))",
                lambda: f"(1 - {inner()})",
            ]
        )()

    return "\n".join(f"{name} = {expression(rng.randint(0, 2))}" for name in names)


def drawn(text):
    return finish(diagram_of(read_cell(text, 5, 7)))


def overlap(a, b):
    """Of the insides of two rectangles, either of which may be a mere line."""
    return all(a[n] < b[n] + b[n + 2] and b[n] < a[n] + a[n + 2] for n in (0, 1))


def pieces(wire):
    for (x, y), (to_x, to_y) in pairwise(wire.points):
        assert x == to_x or y == to_y
        yield min(x, to_x), min(y, to_y), abs(to_x - x), abs(to_y - y)


def test_no_box_covers_another_or_a_wire_and_every_wire_joins_its_two():
    for text in map(random_cell, range(40)):
        elements, (boxes, wires, width, height) = drawn(text)
        assert not any(overlap(*pair) for pair in combinations(boxes, 2)), text
        assert all(0 <= x <= width - w and 0 <= y <= height - h for x, y, w, h in boxes), text
        wanted = [(source, n) for n, each in enumerate(elements) for source in each.inputs]
        assert sorted(wire[:2] for wire in wires) == sorted(wanted)
        for wire in wires:
            assert not any(overlap(piece, box) for piece in pieces(wire) for box in boxes), text
            for n, (x, y) in ((wire.source, wire.points[0]), (wire.target, wire.points[-1])):
                assert overlap(boxes[n], (x - 1, y - 1, 2, 2)), text


@pytest.mark.parametrize("text", [*EQUATIONS.values(), *(each.text for each in EXAMPLES.values())])
def test_in_a_ready_cell_no_two_values_share_a_wire_and_all_flows_rightwards(text):
    _, (_, wires, *_) = drawn(text)
    for a, b in combinations(wires, 2):
        for x, y, w, h in pieces(a) if a.source != b.source else ():
            along = (x, y - 1, w, 2) if w else (x - 1, y, 2, h)
            assert not any(overlap(along, p) for p in pieces(b) if bool(p[2]) == bool(w))
    assert all(a[0] <= b[0] for wire in wires for a, b in pairwise(wire.points))


def test_the_lstm_is_drawn_as_in_the_book():
    elements, layout = drawn(EQUATIONS["lstm"])
    placed = sorted(
        (box.top + box.height / 2, box.left, each.symbol or each.name, each.name)
        for each, box in zip(elements, layout.boxes, strict=True)
    )
    rows = [[at[2] for at in placed if at[0] == y] for y in sorted({at[0] for at in placed})]
    gates = ["σ", "σ", "tanh", "σ"]
    assert rows == [["c", "×", "+", "c"], ["tanh"], ["×", "×"], gates, ["h", "h"], ["x"]]
    assert [at[3] for at in placed[7:11]] == ["f", "i", "g", "o"]


def test_a_large_cell_gets_a_box_to_a_line_and_a_huge_one_a_message():
    lines = [f"a{n} = tanh(norm(x @ W_x) + norm(h @ W_h) + b)" for n in range(5)]
    cell = read_cell("\n".join([*lines, "h = a0 * a1"]), 5, 7)
    assert [each.name for each in circuit(cell)[2:-2]] == [f"a{n}" for n in range(5)]
    with pytest.raises(StudioError, match="too many parts"):
        drawn("h = tanh(x @ W + h)\n" * 60)


@pytest.mark.parametrize("position", [0, 6])
def test_the_diagram_shows_the_values_that_the_held_model_had(position):
    model = with_holds(random_network("lstm", layers=2), [Hold(Part(1, "forget_gate", 3), 0.25)])
    inspection, layer = inspect_text(model, TEXT), model.core.cell_layer(1)
    values, own = values_at(inspection, 1, position), inspection.trace[1]
    now = {name: own[quantity][position] for name, quantity in layer.quantities.items()}
    old = {name: own[layer.quantities[name]][position - 1] * bool(position) for name in "hc"}
    wanted = [inspection.trace[0]["hidden"][position], old["h"], old["c"], *map(now.get, "ifgo")]
    wanted += [now["f"] * old["c"], now["i"] * now["g"], now["c"], np.tanh(now["c"])]
    wanted += [now["h"], now["h"], now["c"]]
    shown = [value_in(each, values) for each in circuit(layer.cell)]
    assert np.array(shown) == pytest.approx(np.array(wanted), abs=1e-6)
    assert now["f"][3] == 0.25


def test_a_line_is_worked_with_one_units_numbers():
    line = read_cell("h = z * h + (1 - z) * tanh(x @ W)\nz = h", 2, 2).lines[0]
    values = {"z": [9, 0.25], "h": [9, -2], "x": -np.array([1, 2]), "W": np.array([[9, 1], [9, 3]])}
    assert working(line, values, 1) == "0.25 × (−2.00) + (1 − 0.25) × tanh(−7.00)"


def norms_by_autograd(model, ids, step):
    """The loss of the last token, and its gradient's norm at each state, the nearest first."""
    network = model.architecture.network().load(model.weights).double()
    shape = (model.architecture.layers, len(model.core.cell_layer(0).cell.states), 1, 7)
    states = [torch.zeros(shape, dtype=torch.float64, requires_grad=True)]
    for token in ids[:-1].tolist():
        x, rows = network.embed(torch.tensor([token])).double(), []
        for n in range(shape[0]):
            rows.append(step(network, n, x, states[-1][n]))
            x = rows[-1][0]
        states.append(torch.stack(rows).requires_grad_())
    loss = -network.logits(states[-1][-1, 0, 0]).log_softmax(0)[ids[-1]]
    found = torch.stack(torch.autograd.grad(loss, states[:0:-1], materialize_grads=True))
    return loss.item(), found.square().sum(dim=(1, 3, 4)).sqrt().T.numpy()


def by_torchs_layer(network, n, x, state):
    if len(state) == 2:
        return torch.stack(network.layers[n](x, tuple(state))[1])
    return network.layers[n](x, state[0])[1][None]


@pytest.mark.parametrize("kind", EQUATIONS)
def test_a_tokens_gradient_is_autograds_through_torchs_own_layers(kind):
    model = random_network(kind, layers=2)
    inspection = inspect_text(model, TEXT)
    for position in (1, 5, 14):
        flow = gradient_flow(inspection, position, reach=9)
        loss, norms = norms_by_autograd(model, inspection.ids[: position + 1], by_torchs_layer)
        assert list(flow.norms) == ["hidden", "cell"][: 1 + (kind == "lstm")]
        assert flow.loss == pytest.approx(loss, rel=1e-4)
        assert np.array(list(flow.norms.values())) == pytest.approx(norms[:, :9], rel=1e-3)
        assert "".join(span.token for span in flow.earlier) == TEXT[:position][::-1][:9]
    assert gradient_flow(inspection, 0).norms == {}


@pytest.mark.parametrize("seed", range(25))
def test_the_gradient_through_any_typed_cell_is_autograds(seed):
    model = random_network("cell", cell=random_cell(seed), layers=2)
    inspection = inspect_text(model, TEXT[:5])

    def step(network, n, x, state):
        cell, weights, *_ = model.core.cell_layer(n)
        weights = {name: torch.tensor(own).double() for name, own in weights.items()}
        new = evaluate(cell, weights, x, dict(zip(cell.states, state, strict=True)))
        return torch.stack([new[name].expand(1, 7) for name in cell.states])

    found = np.array(list(gradient_flow(inspection, 4).norms.values()))
    _, norms = norms_by_autograd(model, inspection.ids, step)
    assert found == pytest.approx(norms, rel=5e-3, abs=1e-5)


def test_a_gradient_may_vanish_far_below_what_float32_holds():
    model = random_network("rnn-tanh", layers=1)
    model.weights["layers.0.weight_hh_l0"] *= 0.05
    inspection = inspect_text(model, TEXT * 4)
    _, (norms,) = norms_by_autograd(model, inspection.ids, by_torchs_layer)
    found = gradient_flow(inspection, len(norms), reach=100).norms["hidden"]
    assert norms[-1] < 1e-80
    assert np.log(found) == pytest.approx(np.log(norms), abs=1e-3)


@pytest.mark.parametrize("kind", ["window", "transformer"])
def test_without_a_state_the_gradient_is_at_the_embeddings_of_the_window(kind):
    model = random_network(kind, bptt=4)
    inspection = inspect_text(model, "abcdefgh")
    flow = gradient_flow(inspection, 7)

    def loss(unit, by):
        weights = {name: array.astype(float) for name, array in model.weights.items()}
        weights["embedding.weight"][inspection.ids[5], unit] += by
        core = model.architecture.build(weights)
        return -core.predict(core.advance(core.start(), inspection.ids[:7]))[inspection.ids[7]]

    units = range(model.weights["embedding.weight"].shape[1])
    slopes = [(loss(unit, 0.002) - loss(unit, -0.002)) / 0.004 for unit in units]
    assert flow.norms[EMBEDDING][1] == pytest.approx(np.linalg.norm(slopes), rel=0.01)
    assert flow.norms[EMBEDDING][4:].tolist() == [0, 0, 0]


def test_a_model_of_words_is_followed_from_the_word_that_has_the_character():
    inspection = inspect_text(random_network("gru", TEXT, options={"tokens": "word"}), TEXT)
    by_letters = inspect_text(random_network("gru"), TEXT)
    flow = flow_beside(gradient_flow(by_letters, 11, reach=8), inspection)
    assert [span.token for span in (flow.token, *flow.earlier)] == ["hid", "cab", "big"]
