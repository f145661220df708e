"""Typed cells, against plain PyTorch loops of the same equations."""

import random

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from lmstudio.models.cells.evaluation import evaluate
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.neural.graph import OPERATIONS
from tests.support import random_network


def loss_and_gradients(model, ids, layer_by_loop=None):
    """In float64. With `layer_by_loop(n, weights, x, state)`, only the decoder is the product's."""
    sizes = model.architecture
    network = sizes.network().load(model.weights).double()
    stored = dict(network.named_parameters())
    state = torch.linspace(-1, 1, sizes.state_rows * ids.shape[1] * sizes.hidden).double()
    state = state.view(sizes.state_rows, -1, sizes.hidden)
    if layer_by_loop:
        x, rows = network.embed(ids[:-1]), []
        for n, own in enumerate(state.chunk(sizes.layers)):
            x, own = layer_by_loop(n, sizes.named_weights(stored, n), x, own)
            rows += own
        state = torch.stack(rows)
    else:
        x, state = network(ids[:-1], state)
    loss = F.cross_entropy(network.logits(x).flatten(0, 1), ids[1:].flatten())
    gradients = torch.autograd.grad(loss, [*stored.values()], materialize_grads=bool(layer_by_loop))
    return [loss, state, *gradients]


def assert_alike(model, ids, layer_by_loop):
    both = loss_and_gradients(model, ids), loss_and_gradients(model, ids, layer_by_loop)
    for found, wanted in zip(*both, strict=True):
        assert found.shape == wanted.shape
        assert torch.allclose(found, wanted), model.architecture


def some_ids(steps, batch):
    return torch.randint(11, (steps + 1, batch), generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("sizes", [{}, {"embedding": 0}, {"layers": 2, "tied": True}], ids=str)
@pytest.mark.parametrize("shape", [(1, 2), (9, 4)])  # the second looks its products up
def test_a_typed_gru_has_the_loss_and_gradients_of_a_plain_loop(sizes, shape):
    def gru(n, w, xs, state):
        (h,), outputs = state, []
        for x in xs:
            r = torch.sigmoid(x @ w["W_xr"] + h @ w["W_hr"] + w["b_r"])
            z = torch.sigmoid(x @ w["W_xz"] + h @ w["W_hz"] + w["b_z"])
            n = torch.tanh(x @ w["W_xh"] + (r * h) @ w["W_hh"] + w["b_h"])
            outputs.append(h := z * h + (1 - z) * n)
        return torch.stack(outputs), [h]

    assert_alike(random_network("cell", **sizes), some_ids(*shape), gru)


def random_cell(rng):
    def vector(depth):
        forms = ["h", "c", "k", f"b_{rng.randrange(2)}", f"x @ W_x{rng.randrange(3)}"]
        forms += ["norm(x) @ W_n"] * (rng.random() < 0.3)
        if depth:
            a, b, w = vector(depth - 1), vector(depth - 1), f"W_{rng.randrange(4)}"
            forms = [
                f"{a} + {b}",
                f"({a}) * ({b})",
                f"{a} - ({b})",
                f"({a}) / (2 + exp(tanh({b})))",
            ]
            forms += [f"({a}) @ {w}", f"h @ {w} + {a}", f"{a} + 0.5 + c @ {w} + {b}", f"-({a})", a]
            forms += [f"{function}({a})" for function in ("sigmoid", "tanh", "relu", "norm")]
        return rng.choice(forms)

    names = rng.sample(["h", "c", "k", rng.choice("hck")], 4)
    return "\n".join(f"{name} = tanh({vector(rng.randint(0, 3))})" for name in names)


ODD = ["h = h", "h = b", "h = x @ W", "two = 2\nh = c / two\nc = h @ W + b\nunused = x @ W_u"]
RANDOM = [random_cell(random.Random(seed)) for seed in range(30)]


@pytest.mark.parametrize("n", range(len(CELLS := [*ODD, *RANDOM, EXAMPLES["tied-gates"].text])))
def test_any_cell_is_trained_run_and_exported_as_its_equations_say(n):
    model = random_network("cell", cell=CELLS[n], layers=1 + n % 2, embedding=5 * bool(n % 3))
    sizes, ids = model.architecture, some_ids(5, 1 + n % 7)

    def loop(n, weights, xs, state):
        cell, outputs = sizes.cell_of(n), []
        values = dict(zip(cell.states, state, strict=True))
        for x in xs:
            values = evaluate(cell, weights, x, values)
            outputs.append(values["h"].expand_as(state[0]))
        return torch.stack(outputs), [values[name].expand_as(state[0]) for name in cell.states]

    assert_alike(model, ids, loop)
    network, graph = sizes.network().load(model.weights), sizes.graph(model.weights)
    wanted = network.logits(network(ids[:, :1], network.empty_state(1))[0])[-1, 0].detach()
    state = model.core.advance(model.start(), ids[:, 0].numpy())
    assert model.core.predict(state) == pytest.approx(wanted.log_softmax(0).numpy(), abs=2e-3)
    values = {"next_state": graph.initial_state}
    for token in ids[:, 0].numpy():
        values = graph.arrays | {"token": np.array(token), "state": values["next_state"]}
        for operation, inputs, output, _ in graph.nodes:
            values[output] = OPERATIONS[operation](*(values[name] for name in inputs))
    assert values["logits"] == pytest.approx(wanted.numpy(), abs=2e-3)
