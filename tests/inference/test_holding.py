import numpy as np
import pytest
import torch

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, finish
from lmstudio.inference.holding import before_and_after, reading_of, with_holds
from lmstudio.inference.inspection import gradient_by_distance, inspect_text
from lmstudio.inference.next_token import reread
from lmstudio.inference.sampling import SampleSettings
from lmstudio.models import protocol
from lmstudio.models.protocol import Hold, Part
from tests.support import count_model, random_network

TEXT = "a big cab hid a jig"
UNIT = Hold(Part(0, "hidden", 2), 0.7)


def by_torch(model, ids, edit):
    """torch's own LSTM, a token at a time, with `edit` applied to the first layer's h."""
    network = model.architecture.network().load(model.weights).double()
    states = [torch.zeros(2, 2, 1, 7, dtype=torch.float64, requires_grad=True)]
    for token in ids.tolist():
        x, rows = network.embedding["weight"][token][None], []
        for n, layer in enumerate(network.layers):
            _, (h, c) = layer(x, tuple(states[-1][n]))
            x = h if n else edit(h)
            rows.append(torch.stack([x, c]))
        states.append(torch.stack(rows))
    return [network.logits(state[1, 0, 0]).log_softmax(0) for state in states], states


def test_a_held_unit_gives_what_torch_gives_by_every_way_of_reading(monkeypatch):
    monkeypatch.setattr("lmstudio.models.recurrent.fast.runner.LONG_TEXT", 4)
    model = random_network("lstm", layers=2)
    ids, core = model.encode(TEXT), with_holds(model, [UNIT]).core
    rows, states = by_torch(model, ids, lambda h: h.index_fill(1, torch.tensor([2]), 0.7))
    wanted = torch.stack(rows).detach().numpy()
    scores, _ = finish(core.score_long(core.start(), ids, lambda _: Progress("")))
    assert scores == pytest.approx(wanted[np.arange(len(ids)), ids], abs=1e-5)
    stream = core.stream(core.start())
    assert np.array([next(stream), *map(stream.send, ids)]) == pytest.approx(wanted, abs=1e-5)
    norms = [each.norm().item() for each in torch.autograd.grad(rows[-1].max(), states[:0:-1])]
    assert gradient_by_distance(with_holds(model, [UNIT]), TEXT) == pytest.approx(norms, rel=1e-3)


@pytest.mark.parametrize(("kind", "gate", "block"), [("lstm", "forget", 1), ("gru", "reset", 0)])
@pytest.mark.parametrize("embedding", [0, 5])
def test_a_gate_held_open_is_a_gate_with_a_huge_bias(kind, gate, block, embedding):
    model, biased = (random_network(kind, embedding=embedding, layers=1) for _ in range(2))
    biased.weights["layers.0.bias_ih_l0"][7 * block : 7 * block + 7] = 99
    biased.weights["layers.0.bias_ih_l0"][7 * block + 3] = -99
    holds = [Hold(Part(0, f"{gate}_gate", None), 1), Hold(Part(0, f"{gate}_gate", 3), 0)]
    [found], [wanted] = (inspect_text(m, TEXT).trace for m in (with_holds(model, holds), biased))
    assert found.keys() == wanted.keys()
    for name, values in wanted.items():
        assert found[name] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize("kind", ["cell", "rnn-tanh"])
def test_a_reading_from_the_trace_is_that_of_reading_again(kind):
    model = with_holds(random_network(kind, layers=2), [UNIT])
    found = finish(reading_of(inspection := inspect_text(model, TEXT * 4)))
    wanted = finish(reread(model, inspection.ids))
    assert found.log_probs == pytest.approx(wanted.log_probs, abs=1e-5)
    for place in (3, 64, 76):
        predictions = [model.core.predict(each.state_before(place)) for each in (found, wanted)]
        assert predictions[0] == pytest.approx(predictions[1], abs=1e-5)


def test_the_stored_model_does_not_change_and_the_held_one_can_do_all_that_it_can():
    model, fresh = random_network("lstm"), random_network("lstm")
    found = finish(before_and_after(model, TEXT, [UNIT], SampleSettings(length=30)))
    alone = finish(before_and_after(fresh, TEXT, [], SampleSettings(length=30)))
    assert found["before"] == alone["before"] == alone["after"]
    assert found["after"]["perplexity"] != found["before"]["perplexity"]
    assert all((model.weights[name] == array).all() for name, array in fresh.weights.items())
    able = [p for p in vars(protocol).values() if getattr(p, "_is_runtime_protocol", False)]
    held = with_holds(model, [UNIT]).core
    assert [isinstance(held, p) for p in able] == [isinstance(model.core, p) for p in able]


@pytest.mark.parametrize(
    ("hold", "words"),
    [
        (Hold(Part(5, "hidden", 0)), "The layers are 0"),
        (Hold(Part(0, "forget_gate", 0)), "reset_gate"),
        (Hold(Part(0, "hidden", -1)), "0 to 6"),
        (Hold(Part(0, "hidden", 0), float("nan")), "Hold at"),
    ],
)
def test_a_part_that_is_not_there_is_refused(hold, words):
    with pytest.raises(StudioError, match=words):
        with_holds(random_network("gru"), [hold])
    with pytest.raises(StudioError, match="no gates"):
        with_holds(count_model("abab", 2), [UNIT])
