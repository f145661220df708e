"""Each family's graph and runner, against the network that is trained."""

import json

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from lmstudio.models.neural.graph import OPERATIONS
from tests.support import random_network

KINDS = ["lstm", "gru", "rnn-tanh", "rnn-relu", "cell", "window", "transformer"]
CASES = [(kind, sizes) for kind in KINDS for sizes in ({}, {"layers": 2, "tied": True})]
CASES += [("lstm", {"embedding": 0, "layers": 2}), ("window", {"window": 1})]
EVERY_SIGN = (
    "c = relu(norm(x) @ W + c * b) / (2 + exp(-h))\nh = norm(tanh(c) - sigmoid(h @ W_h)) * b_g"
)
CASES += [("cell", {"cell": EVERY_SIGN, "embedding": embedding}) for embedding in (0, 5)]
TEXT = "a big cab hid a jig"  # longer than any window


def by_the_network(model):
    network, ids = model.architecture.network().load(model.weights).eval(), model.encode(TEXT)
    features, _ = network.read(torch.tensor(ids).long()[:, None], network.empty_state(1))
    return network.logits(features)[:, 0].log_softmax(-1).detach().numpy()


@pytest.mark.parametrize(("kind", "sizes"), CASES, ids=str)
def test_the_graph_is_plain_data_that_computes_the_network(kind, sizes):
    model = random_network(kind, **sizes)
    graph = model.architecture.graph(model.weights)
    nodes, values = json.loads(json.dumps(graph.nodes)), {"next_state": graph.initial_state}
    for token, wanted in zip(model.encode(TEXT), by_the_network(model), strict=True):
        values = graph.arrays | {"token": np.array(token), "state": values["next_state"]}
        for operation, inputs, output, shape in nodes:
            values[output] = OPERATIONS[operation](*(values[name] for name in inputs))
            assert list(values[output].shape) == shape
        assert log_softmax(values["logits"]) == pytest.approx(wanted, abs=2e-4)


@pytest.mark.parametrize(("kind", "sizes"), CASES, ids=str)
def test_the_runner_computes_the_network(kind, sizes):
    model = random_network(kind, **sizes)
    state = model.start()
    for token, wanted in zip(model.encode(TEXT), by_the_network(model), strict=True):
        state = model.core.advance(state, np.array([token]))
        assert model.core.predict(state) == pytest.approx(wanted, abs=2e-4)


def test_the_parameters_keep_the_order_that_seeded_runs_depend_on():
    network = random_network("window").architecture.network()
    names = "embedding.weight decoder.bias decoder.weight layers.0.weight layers.0.bias"
    assert [name for name, _ in network.named_parameters()] == names.split()
