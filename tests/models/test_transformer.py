import msgspec
import numpy as np
import pytest
import torch
from torch.nn import functional as F

from lmstudio.runs.saved import open_run
from tests.support import random_network

TEXT = "a big cab hid a jig, a hag dug a fig"


def network_of(model):
    return model.architecture.network().load(model.weights).eval()


def full_pass(model, ids):
    """The trained network's log probabilities after each token of one window."""
    network = network_of(model)
    features, _ = network(torch.tensor(np.array(ids, int))[:, None], network.empty_state(1))
    return network.logits(features)[:, 0].log_softmax(-1).detach().numpy()


@pytest.mark.parametrize("position", [1, 7, 15])
def test_it_cannot_see_the_future(position):
    model = random_network("transformer", bptt=16)
    ids = model.encode(TEXT)[:16]
    changed = np.where(np.arange(16) >= position, ids % 9 + 1, ids)
    before, after = full_pass(model, ids), full_pass(model, changed)
    assert (before[:position] == after[:position]).all()
    assert np.abs(before[position] - after[position]).max() > 0.01


@pytest.mark.parametrize(("context", "heads", "tied"), [(8, 2, False), (5, 3, True), (1, 1, False)])
def test_cached_generation_equals_a_full_pass_over_the_window(context, heads, tied):
    model = random_network("transformer", bptt=context, heads=heads, tied=tied)
    ids, state, window = model.encode(TEXT), model.start(), []
    for token in ids:
        window = [*window[max(context // 2, 1) * (len(window) == context) :], token]
        state = model.core.advance(state, np.array([token]))
        assert model.core.predict(state) == pytest.approx(full_pass(model, window)[-1], abs=2e-4)


def test_a_step_within_the_window_works_from_the_cache():
    model = random_network("transformer", bptt=16)
    state, more = model.core.advance(model.start(), model.encode("a big")), model.encode("c")
    spoilt = state._replace(cache=tuple(2 * each for each in state.cache))
    honest, misled = (model.core.predict(model.core.advance(s, more)) for s in (state, spoilt))
    assert np.abs(honest - misled).max() > 0.01


@pytest.mark.parametrize("context", [1, 2, 7, 8])
def test_after_the_first_window_every_token_has_half_a_window_before_it(context):
    architecture = random_network("transformer", bptt=context).architecture
    seen = [
        position + 1 - window.start
        for window, known in architecture.windows(0, 40)
        for position in range(window.start + known, window.stop)
    ]
    assert (len(seen), seen[:context]) == (40, list(range(1, context + 1)))
    assert context / 2 <= min(seen[context:]) <= max(seen) == context


def test_the_curve_reads_a_long_text_as_scoring_does():
    model = random_network("transformer", bptt=6)
    ids, network = model.encode(TEXT), network_of(model)
    state, pieces = network.empty_state(1), []
    for piece in torch.tensor(ids[:-1]).long()[:, None].split(11):
        features, state = network.read(piece, state)
        pieces.append(network.logits(features)[:, 0].log_softmax(-1).detach())
    theirs = torch.cat(pieces).numpy()[np.arange(len(ids) - 1), ids[1:]]
    assert model.core.score(model.start(), ids)[0][1:] == pytest.approx(theirs, abs=2e-4)


def test_the_attention_shown_is_the_attention_used(monkeypatch):
    model, used = random_network("transformer", bptt=8, layers=2), []
    ids, attend = model.encode(TEXT)[:12], F.scaled_dot_product_attention

    def spy(query, key, value, bias):  # attending to one-hot values gives the shares themselves
        one_hot = torch.eye(8).expand(1, 2, 8, 8)
        used.append(attend(query, key, one_hot, bias)[0].detach().numpy())
        return attend(query, key, value, bias)

    monkeypatch.setattr(F, "scaled_dot_product_attention", spy)
    for window in (ids[:8], ids[4:]):
        full_pass(model, window)
    for layer in range(2):
        expected = np.zeros((2, 12, 12))
        expected[:, :8, :8], expected[:, 8:, 4:] = used[layer], used[2 + layer][:, 4:]
        assert model.core.blocks(ids, 0)[layer].attention == pytest.approx(expected, abs=1e-5)


def test_the_gradient_reaches_as_far_as_the_window_and_matches_finite_differences():
    model = random_network("transformer", bptt=6)
    ids = model.encode("abcdefgh")  # the window holds the last five
    norms = model.core.gradient_by_distance(model.start(), ids)
    best = model.core.predict(model.core.advance(model.start(), ids)).argmax()

    def nudged(unit, by):
        weights = {name: array.astype(float) for name, array in model.weights.items()}
        weights["embedding.weight"][ids[-3], unit] += by
        core = model.architecture.build(weights)
        return core.predict(core.advance(core.start(), ids))[best]

    slopes = [(nudged(unit, 0.002) - nudged(unit, -0.002)) / 0.004 for unit in range(7)]
    assert (len(norms), norms[2]) == (5, pytest.approx(np.linalg.norm(slopes), rel=0.02))


def test_heads_ask_for_a_transformer_which_learns_and_says_its_stride(cli, tmp_path):
    flags = ("--heads", 3, "--hidden", 16, "--bptt", 12, "--steps", 40, "--out", tmp_path / "run")
    result = cli.json("train", "sample:names", *flags)
    sizes = msgspec.to_builtins(open_run(tmp_path / "run").manifest.plan.architecture)
    assert (sizes["kind"], sizes["heads"], sizes["context"]) == ("transformer", 3, 12)
    assert result["valid_perplexity"] < 0.9 * result["baselines"]["unigram"]
    scored = cli.json("score", tmp_path / "run", "--text", TEXT)
    assert (result["stride"], scored["stride"], scored["tokens"]) == (6, 6, len(TEXT) + 1)  # <eos>


def test_a_context_beyond_the_limit_is_refused_with_its_flag(cli):
    flags = ("--model", "transformer", "--bptt", 5000)
    assert "2,048 time steps (--bptt)" in cli.error("train", "sample:stories", *flags)
