import numpy as np
import pytest
import torch
from torch import nn

from lmstudio.inference.inspection import gradient_by_distance
from tests.support import random_network

CELLS = ["lstm", "gru", "rnn-tanh", "rnn-relu"]
TEXT = "a big cab hid a jig"


@pytest.mark.parametrize("kind", CELLS)
@pytest.mark.parametrize("embedding", [0, 5])
def test_numpy_matches_torchs_own_stacked_layers(kind, embedding):
    model = random_network(kind, embedding=embedding, layers=2)
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    extra = {"nonlinearity": kind[4:]} if kind.startswith("rnn") else {}
    layer = {"lstm": nn.LSTM, "gru": nn.GRU}.get(kind, nn.RNN)(
        model.architecture.inputs, 7, 2, **extra
    )
    layer.load_state_dict(
        {name: weights[f"layers.{name[-1]}.{name[:-1]}0"] for name in layer.state_dict()}
    )
    ids = model.encode(TEXT)
    table = weights.get("embedding.weight", torch.eye(len(model.vocabulary)))
    states = layer(table[ids.tolist()])[0].detach()
    expected = (states @ weights["decoder.weight"].T + weights["decoder.bias"]).log_softmax(1)
    assert model.core.trace(model.start(), ids)[1]["hidden"] == pytest.approx(
        states.numpy(), abs=1e-4
    )
    scores, _ = model.core.score(model.start(), ids)
    assert scores[1:] == pytest.approx(
        expected[range(len(ids) - 1), ids[1:].tolist()].numpy(), abs=1e-4
    )


def before(values):
    return np.vstack([np.zeros_like(values[:1]), values[:-1]])


def test_the_inspected_gates_reproduce_the_hidden_states():
    lstm, gru = (random_network(kind) for kind in ("lstm", "gru"))
    (t,) = lstm.core.trace(lstm.start(), lstm.encode(TEXT))
    cell = t["forget_gate"] * before(t["cell"]) + t["input_gate"] * t["candidate"]
    assert t["output_gate"] * np.tanh(cell) == pytest.approx(t["hidden"], abs=1e-6)
    (t,) = gru.core.trace(gru.start(), gru.encode(TEXT))
    hidden = t["update_gate"] * before(t["hidden"]) + (1 - t["update_gate"]) * t["candidate"]
    assert hidden == pytest.approx(t["hidden"], abs=1e-6)


@pytest.mark.parametrize("kind", CELLS)
def test_gradient_by_distance_matches_finite_differences(kind):
    model = random_network(kind, layers=2, tied=True)
    model.weights.update({name: array.astype(float) for name, array in model.weights.items()})
    core, ids = model.core, model.encode("cabbage")
    best = core.predict(core.advance(core.start(), ids)).argmax()

    def slope(read, layer, name, unit):
        ends = []
        for nudge in (1e-6, -1e-6):
            state = [dict(values) for values in core.advance(core.start(), ids[:read])]
            state[layer][name] = state[layer][name] + nudge * (np.arange(7) == unit)
            ends.append(core.predict(core.advance(state, ids[read:]))[best])
        return (ends[0] - ends[1]) / 2e-6

    places = [
        (layer, name, unit) for layer in (0, 1) for name in core.start()[0] for unit in range(7)
    ]
    expected = [
        np.linalg.norm([slope(read, *place) for place in places]) for read in range(7, 0, -1)
    ]
    assert gradient_by_distance(model, "cabbage") == pytest.approx(expected, rel=1e-4, abs=1e-8)
