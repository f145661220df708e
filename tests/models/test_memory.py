"""The memory of a mixture, its gate, and how both are fitted."""

import math
from dataclasses import replace

import numpy as np
import pytest

import lmstudio
from lmstudio.base.tasks import Progress, finish
from lmstudio.inference.sampling import SampleSettings, draw
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.mixture import recalling
from lmstudio.models.mixture.architecture import Mixture, Recall, joined
from lmstudio.models.mixture.fitting import cross_fit
from lmstudio.models.mixture.gate import gate_shapes
from lmstudio.models.mixture.memory import Memory, ballot, remember, vote
from lmstudio.models.mixture.recalling import Parts, RecallingMixture
from lmstudio.models.recurrent.fast import runner, side_by_side
from lmstudio.runs.saved import open_model
from tests.models.test_protocol import check
from tests.support import random_network
from tests.training.support import SMALL

random = np.random.default_rng


def mixture(kind="lstm", span=2000, end=None, **sizes):
    """With a random gate, and counts of random text."""
    network = random_network(kind, **sizes)
    size = len(network.vocabulary)
    counts = Counts(vocabulary=size, order=3)
    counted = finish(counts.fit(random(0).integers(size, size=3000), np.zeros(1, int)))
    gate = {name: random(1).normal(0, 0.3, shape) for name, shape in gate_shapes(13).items()}
    recall = Recall((8.0, 0.6, 0.5, 0.5), span, end)
    both = Mixture(
        vocabulary=size, network=network.architecture, counts=counts, weight=0.5, recall=recall
    )
    return replace(network, architecture=both, weights=joined(network.weights, counted, gate))


def fit(ids):
    parts = Parts(*mixture().core.parts(), 2000, None)
    return parts, finish(cross_fit(parts, parts.start(), [ids]))


def test_the_votes_are_those_of_the_formula():
    ids, hidden = random(0).integers(2, size=60), random(1).normal(size=(60, 5))
    log_probs, usual = random(2).normal(size=(20, 2)).astype("f"), np.log([0.3, 0.7], dtype="f")
    memory = remember(Memory(), hidden[:40], ids[:40], 30, None)
    cast = ballot(memory, hidden[40:], ids[40:], log_probs, usual, 30, None)
    votes, _ = vote(cast, np.array([3, 0.5, 0.25, 2], "f"))
    unit = hidden / np.linalg.norm(hidden, axis=1, keepdims=True)
    for now in range(40, 60):
        wanted = np.zeros(60)
        for then in range(now - 30, now):
            match = next((n for n in range(8) if ids[now - 1 - n] != ids[then - 1 - n]), 8)
            lift = log_probs[now - 40, ids[then]] - usual[ids[then]]
            wanted[then] = math.exp(3 * unit[now] @ unit[then] + match / 2 + 2 * lift)
            wanted[then] /= (now - then) ** 0.25
        assert votes[now - 40] == pytest.approx(wanted[10:] / wanted.sum(), abs=1e-5)


@pytest.mark.parametrize("kind", ["lstm", "gru", "rnn-relu", "window", "transformer"])
@pytest.mark.parametrize(("span", "end"), [(2000, None), (7, None), (7, 2)])
def test_it_sums_to_one_and_scores_alike_both_ways(kind, span, end, monkeypatch):
    monkeypatch.setattr(recalling, "BLOCK", 5)
    check(mixture(kind, span, end, layers=2), "abcabc cab z cccccccccccab abcabc", 9)


def test_a_long_text_is_read_side_by_side_to_the_same_scores(monkeypatch):
    model, ids = mixture(span=50), random(0).integers(1, 4, size=450)
    wanted, _ = model.core.score(model.start(), ids)
    monkeypatch.setattr(runner, "LONG_TEXT", 200)
    monkeypatch.setattr(side_by_side, "SHORTEST_STRETCH", 100)
    found, _ = finish(model.core.score_long(model.start(), ids, lambda _: Progress("")))
    assert found == pytest.approx(wanted, abs=0.01)


def test_random_text_stays_at_its_alphabets_perplexity_and_a_repeated_one_falls():
    size = len(mixture().vocabulary)
    ids = random(5).integers(size, size=2400)
    assert math.exp(fit(ids)[1].weighing.loss) == pytest.approx(size, rel=0.03)
    assert math.exp(fit(np.tile(ids[:100], 12))[1].weighing.loss) < 1.5


def test_no_token_is_scored_with_what_was_fitted_on_it():
    ids = np.append(np.tile(random(0).integers(1, 4, size=30), 10), random(1).integers(4, size=300))
    parts, found = fit(ids)
    by_first, by_second = (
        RecallingMixture(parts, *half).score(parts.start(), ids)[0] for half in found.halves
    )
    crossed = np.append(by_second[:300], by_first[300:])
    assert found.weighing.loss == pytest.approx(-crossed.mean(), abs=1e-5)
    assert found.weighing.loss > 0.05 - np.append(by_first[:300], by_second[300:]).mean()

    other = fit(np.append(ids[:300], ids[:300]))[1].halves[0]
    assert other.strengths == pytest.approx(found.halves[0].strengths)
    assert other.gate["w2"] == pytest.approx(found.halves[0].gate["w2"], abs=1e-3)


@pytest.mark.parametrize("length", [1, 2, 5])
def test_the_shortest_held_out_text_can_be_weighed(length):
    weighing = fit(np.arange(length) % 3)[1].weighing
    assert math.isfinite(weighing.loss) and 0 < weighing.weight < 1


def test_states_that_branch_share_their_memory():
    model = mixture()
    trunk = model.core.advance(model.start(), random(0).integers(4, size=2100))
    branch = model.core.advance(trunk, np.array([1]))[2]
    own = [k for k in branch.keys if not any(np.shares_memory(k, old) for old in trunk[2].keys)]
    assert branch.size == 2000 and sum(map(len, own)) <= 64


def test_sharpened_writing_recalls_its_prefix_and_never_itself():
    model = mixture()
    state = model.core.advance(model.start(), model.encode("aaa"))

    def drawn_and_scored(**settings):
        tokens = draw(model, state, "aaa", SampleSettings(seed=0, **settings))
        ids, _, drawn = zip(*(next(tokens) for _ in range(30)), strict=True)
        return np.array(drawn), np.exp(model.core.score(state, np.array(ids))[0])

    for exact in ({"temperature": 1, "top_p": 1}, {"temperature": 0}):
        drawn, scored = drawn_and_scored(**exact)
        assert drawn == pytest.approx(scored, abs=1e-4)
    drawn, scored = drawn_and_scored()
    assert drawn[0] == pytest.approx(scored[0], abs=1e-4) and drawn[-10:].sum() < scored[-10:].sum()


def test_a_sorted_list_is_not_flattered_by_its_order(tmp_path):
    names = sorted({"".join(random(n).choice(list("abcdef"), 6)) for n in range(400)})
    (tmp_path / "names.txt").write_text("\n".join(names[::2]) + "\n")
    (tmp_path / "held.txt").write_text("\n".join(names[1::2]) + "\n")
    options = {"valid": tmp_path / "held.txt", "lines": True, "shuffle": True, "device": "cpu"}
    network = lmstudio.train(tmp_path / "names.txt", steps=10, **options, **SMALL)
    mixed = lmstudio.mix(network)
    model = open_model(mixed.path).model
    alone = [model.core.score(model.start(), model.encode(name))[0] for name in names[1::2]]
    assert mixed.result["valid_loss"] == pytest.approx(-np.concatenate(alone).mean(), abs=0.03)
