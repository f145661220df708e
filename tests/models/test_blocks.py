"""Our transformer opened up, against hooks on the torch network that is trained."""

import numpy as np
import pytest
import torch

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.blocks import read_stretch
from lmstudio.inference.heads import measure_heads
from lmstudio.inference.inspection import inspect_text
from lmstudio.models.protocol import HEAD, Block, Hold, Part
from lmstudio.models.transformer.network import norm
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from tests.support import random_network

TEXT = "a big cab hid a jig"


def run(network, ids):
    features, _ = network(torch.tensor(ids.tolist())[:, None], network.empty_state(1))
    return network.logits(features)[:, 0].log_softmax(-1).detach().numpy()


def test_the_stream_and_the_lens_are_those_of_the_network_cut_short():
    model = random_network("transformer", bptt=32, layers=3)
    inspection = inspect_text(model, TEXT)
    stretch = finish(read_stretch(inspection, 9, range(9, 10)))
    network, seen = model.architecture.network().load(model.weights).eval(), []
    for block in network.layers:
        for part in (block.merge, block.narrow, block):
            part.register_forward_hook(lambda _, __, x: seen.append(x[0, 9].detach()))
    run(network, inspection.ids)
    attended, fed, after = torch.stack(seen).reshape(3, 3, -1).unbind(1)
    assert stretch.stream(9)[1:] == pytest.approx(after.numpy(), abs=1e-4)
    sizes = attended.norm(dim=1) / (after - fed).norm(dim=1), fed.norm(dim=1) / after.norm(dim=1)
    assert stretch.additions(9) == pytest.approx(torch.stack(sizes, 1).numpy(), abs=1e-4)
    ids, chances, actual = stretch.guesses[9]
    first = network.logits(norm(after[0] - fed[0] - attended[0])).softmax(0).detach().numpy()
    assert chances[0] == pytest.approx(np.sort(first)[::-1][:8], abs=1e-4)
    for depth in (3, 2, 1):
        network.layers = network.layers[:depth]
        expected = np.exp(run(network, inspection.ids)[9])
        assert ids[depth].tolist() == np.argsort(-expected)[:8].tolist()
        assert actual[depth] == pytest.approx(expected[inspection.ids[10]], abs=1e-4)


def test_a_stretch_far_into_a_text_of_lines_ends_in_what_the_model_predicts_there():
    model = random_network("transformer", bptt=12, options={"lines": True})
    inspection = inspect_text(model, TEXT * 8)
    for position in (0, 47, 48, 100, len(inspection.ids) - 1):
        stretch = finish(read_stretch(inspection, position, range(position, position + 1)))
        state = model.core.advance(model.start(), inspection.ids[: position + 1])
        best = np.exp(model.core.predict(state).max())
        assert stretch.guesses[position].chances[-1, 0] == pytest.approx(best, abs=1e-4)
        shares = stretch.attention(1, range(position, position + 1))[:, 0]
        assert np.flatnonzero(shares.sum(axis=0))[-1] == position


def test_held_parts_give_what_hooks_give_and_the_model_stays_as_it_was():
    model = random_network("transformer", bptt=32, hidden=8)
    ids, network = model.encode(TEXT), model.architecture.network().load(model.weights).eval()
    plain = run(network, ids)
    network.layers[0].merge.register_forward_pre_hook(
        lambda _, x: x[0].index_fill(-1, torch.arange(4, 8), 0.5)
    )
    network.layers[1].register_forward_hook(lambda _, __, x: x.index_fill(-1, torch.tensor(3), -2))
    expected = run(network, ids)
    held = model.core.holding([Hold(Part(0, HEAD, 1), 9), Hold(Part(0, HEAD, 1), 0.5)])
    held = held.holding([Hold(Part(1, "hidden", 3), -2)])
    assert np.abs(expected - plain).max() > 0.1
    for core, rows in ((held, expected), (model.core, plain)):
        assert np.array([*core.predictions(core.start(), ids)])[1:] == pytest.approx(
            rows[:-1], abs=2e-4
        )
        scores = core.score(core.start(), ids)[0][1:]
        assert scores == pytest.approx(rows[np.arange(len(ids) - 1), ids[1:]], abs=2e-4)
        assert core.lens(core.blocks(ids, 0)[-1].after) == pytest.approx(rows, abs=2e-4)


def test_with_every_head_silenced_no_gradient_goes_beyond_the_blended_tokens():
    model = random_network("transformer", bptt=32)
    deaf = model.core.holding([Hold(Part(layer, HEAD, None)) for layer in range(2)])
    norms = deaf.gradient_by_distance(deaf.start(), model.encode(TEXT))
    assert np.flatnonzero(norms).tolist() == [0, 1, 2, 3]


def test_heads_are_named_by_what_they_do(monkeypatch):
    def blocks(ids, known):
        rows = range(len(ids))
        after_last = [min(ids.tolist().index(ids[n]) + 1, n) for n in rows]
        looks = [list(rows), [max(n - 1, 0) for n in rows], after_last, [0] * len(ids)]
        return [Block(np.eye(len(ids))[np.array(looks)], None, None, None)]

    model = random_network("transformer", bptt=16)
    monkeypatch.setattr(model.core, "blocks", blocks)
    heads = measure_heads(model)
    assert [head.role for head in heads] == [None, "previous", "repeat", None]
    assert (heads[1].previous, heads[2].repeat) == (1, 1)


@pytest.mark.parametrize(("text", "context"), [("aaa", 16), ("abc", 1)])
def test_heads_are_measured_however_little_room_there_is(text, context):
    heads = measure_heads(random_network("transformer", text, bptt=context))
    assert np.isfinite(heads).all()


def test_python_gives_the_lens_the_heads_and_the_nearest_tokens(tmp_path):
    model, other = (
        api.Model(SavedModel(random_network(kind), Origin()), tmp_path)
        for kind in ("transformer", "gru")
    )
    *earlier, last = model.logit_lens(TEXT)
    assert (len(earlier), dict(last[:3])) == (
        2,
        pytest.approx(dict(model.next_tokens(TEXT, 3)), abs=1e-4),
    )
    assert [(each["layer"], each["head"]) for each in model.heads()] == [
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
    ]
    assert {token for token, _ in model.nearest_tokens("a")} == {*model.vocabulary} - {"a"}
    for mistake in (other.heads, lambda: model.logit_lens(""), lambda: model.nearest_tokens("")):
        with pytest.raises(StudioError):
            mistake()
