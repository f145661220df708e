import dataclasses
import itertools
import math
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from lmstudio.base.tasks import finish
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.inference.scoring import score_ids
from lmstudio.training import validation
from lmstudio.training.hardware.precision import with_loss_scaling
from lmstudio.training.loop import Trainer
from lmstudio.training.monitor import Monitor
from lmstudio.training.records import Diverged, Position, Stopwatch
from lmstudio.training.settings import OPTIMIZERS
from lmstudio.training.step import train_step
from lmstudio.training.stretches import LEAD_IN
from tests.support import dataset_of
from tests.training.support import (
    CELLS,
    SMALL,
    assert_same_weights,
    model_of,
    points_of,
    prose,
    reopened,
    trainer_for,
    valid_losses,
)


@pytest.fixture(scope="module")
def dataset():
    return dataset_of(prose())


@pytest.fixture(scope="module")
def many_words():
    words = [f"w{n}" for n in range(3000)]
    return dataset_of(" ".join(words + words[::-1]), tokens="whitespace", min_freq=1)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", [*CELLS, "window", "transformer"])
@pytest.mark.slow
def test_every_network_learns_with_every_optimizer(dataset, model, optimizer):
    trainer = trainer_for(dataset, model=model, optimizer=optimizer, steps=60, **SMALL)
    first, *_, last = valid_losses(points_of(trainer))
    assert last < 0.7 * first


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "lstm", "layers": 2, "tied": True},
        {"model": "lstm", "embedding": 0},
        {"model": "gru"},
        {"model": "rnn-tanh", "embedding": 0},
        {"model": "rnn-relu", "embedding": 4},
        {"model": "window"},
        {"model": "window", "window": 1},
    ],
    ids=str,
)
def test_the_live_loss_is_that_of_the_saved_model(settings):
    dataset = dataset_of(prose(300))
    trainer = trainer_for(dataset, steps=20, dropout=0.3, **SMALL, **settings)
    live = valid_losses(points_of(trainer))[-1]
    core = model_of(trainer).core
    state = core.advance(core.start(), dataset.train[-LEAD_IN - 1 :])
    assert trainer.validation_tokens == len(dataset.valid)
    assert live == pytest.approx(-core.score(state, dataset.valid)[0].mean(), rel=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "soap"},
        {"optimizer": "soap", "model": "gru", "precision": "bfloat16"},
        {"optimizer": "muon", "model": "window"},
        {"optimizer": "adam", "sampling": "random", "layers": 2},
        {"preset": "classic", "embedding": 8},
    ],
    ids=str,
)
def test_a_run_stopped_at_any_yield_goes_on_exactly(settings, monkeypatch):
    monkeypatch.setattr(validation, "_PIECE_PRODUCTS", 100_000)  # so that validations yield too
    dataset = dataset_of(prose(100))
    unbroken, broken = (
        trainer_for(dataset, steps=40, dropout=0.2, **SMALL, **settings) for _ in range(2)
    )
    points_of(unbroken)
    for yields in itertools.count(3):
        if len(list(itertools.islice(broken.run(Stopwatch()), yields))) < yields:
            break
        broken = reopened(broken)
    assert_same_weights(broken.weights(), unbroken.weights())
    assert broken.position.rate_scale == unbroken.position.rate_scale


def test_the_model_that_is_kept_is_a_mean_of_the_weights_along_the_way(dataset):
    trainer, seen = trainer_for(dataset, steps=30, **SMALL), {}
    for _ in trainer.run(Stopwatch()):
        seen[trainer.position.step] = trainer.state()["live.decoder.weight"]
    # With `average` at a tenth, the weights after step n count as n (n + 1) ... (n + 8).
    shares = [math.prod(range(step, step + 9)) for step in seen]
    expected = np.average(list(seen.values()), axis=0, weights=np.array(shares, float))
    np.testing.assert_allclose(trainer.weights()["decoder.weight"], expected, atol=1e-5)


def test_a_run_that_is_stopped_early_is_better_than_its_last_weights():
    dataset = dataset_of(prose(3000))
    trainer = trainer_for(dataset, steps=1000, **SMALL)
    next(_ for _ in trainer.run(Stopwatch()) if trainer.position.step == 200)
    kept, state = model_of(trainer), trainer.state()
    last = dataclasses.replace(kept, weights={n: state[f"live.{n}"] for n in kept.weights})
    assert finish(score_ids(kept, dataset.valid))[0] < finish(score_ids(last, dataset.valid))[0]


def test_a_network_learns_to_expect_new_characters_and_resumes_exactly():
    rare = (chr(0x4E00 + n) for n in itertools.count())
    dataset = dataset_of(re.sub("mat", lambda _: "mat" + next(rare), prose(1100)))
    unbroken, broken = (trainer_for(dataset, steps=150, **SMALL) for _ in range(2))
    assert unbroken.plan.unk_replacement and unbroken.plan.streams > 1
    points_of(unbroken)
    next(point for point in broken.run(Stopwatch()) if broken.position.step == 71)
    points_of(broken := reopened(broken))
    assert_same_weights(broken.weights(), unbroken.weights())
    model = model_of(unbroken)
    after_mat = model.core.predict(model.core.advance(model.start(), model.encode("on the mat")))
    assert 0.3 < math.exp(after_mat[0]) < 0.7


def test_training_leaves_the_global_generator_and_the_processor_alone(dataset):
    before, threads = torch.get_rng_state(), torch.get_num_threads()
    points_of(trainer_for(dataset, steps=3, dropout=0.5, **SMALL))
    assert torch.get_rng_state().equal(before)
    assert torch.get_num_threads() == threads
    assert np.float32(1e-38) / 16 > 0


def test_a_sampled_softmax_reports_the_full_loss_and_resumes(many_words):
    trainer = trainer_for(many_words, steps=4, dropout=0, **SMALL)
    assert trainer.plan.sampled_softmax
    full = Trainer(replace(trainer.plan, sampled_softmax=False), many_words)
    assert train_step(trainer.learner, 0, 0.01)[0] == pytest.approx(
        train_step(full.learner, 0, 0.01)[0]
    )
    copy = reopened(trainer)
    for each in (trainer, copy):
        train_step(each.learner, 1, 0.01)
    assert_same_weights(copy.weights(), trainer.weights())


@pytest.mark.parametrize("model", ["lstm", "gru"])
def test_one_hot_input_copes_with_a_large_vocabulary(many_words, model):
    points = points_of(trainer_for(many_words, model=model, embedding=0, steps=2, **SMALL))
    assert math.isfinite(points[-1].valid_loss)


@pytest.mark.parametrize("distinct", [255, 256, 257, 70_000])
def test_every_id_reaches_the_network_unchanged(distinct):
    words = [f"w{n}" for n in range(distinct)]
    dataset = dataset_of(
        " ".join(words + words[distinct // 4 :: -1]), tokens="whitespace", min_freq=1
    )
    trainer = trainer_for(dataset, hidden=4, steps=1)
    assert np.array_equal(trainer.learner.text, dataset.train)
    assert dataset.train.max() == distinct
    assert math.isfinite(points_of(trainer)[-1].valid_loss)


@pytest.mark.parametrize("preset", ["auto", "classic", "textbook"])
@pytest.mark.parametrize("text", ["abc", "hello world"])
def test_presets_shrink_to_a_tiny_text(text, preset):
    points = points_of(trainer_for(dataset_of(text), preset=preset, steps=3))
    assert points[-1].step == 3


@pytest.mark.parametrize("model", ["lstm", "window"])
def test_nothing_leaks_from_the_future(model):
    dataset = dataset_of("".join(random.Random(0).choices("ab", k=20_000)))
    points = points_of(trainer_for(dataset, model=model, steps=100, **SMALL))
    assert math.exp(min(valid_losses(points))) == pytest.approx(2, abs=0.03)
    assert math.exp(points[-1].train_loss) == pytest.approx(2, abs=0.06)


def test_a_repeated_pattern_is_written_and_scored_alike():
    trainer = trainer_for(dataset_of("abc" * 300), steps=40, dropout=0.3)
    points_of(trainer)
    model = model_of(trainer)
    assert sample_text(model, "a", SampleSettings(temperature=0, length=8)) == "bcabcabc"
    assert finish(score_ids(model, trainer.dataset.valid))[0] < 5


def test_a_short_text_can_be_learned_by_heart():
    trainer = trainer_for(dataset_of(prose()[:300]), dropout=0, epochs=25)
    assert points_of(trainer)[-1].train_loss < 0.5


@pytest.mark.parametrize("model", ["rnn-relu", "rnn-tanh"])
def test_divergence_stops_training_with_finite_weights(dataset, model):
    trainer = trainer_for(dataset, model=model, optimizer="sgd", lr=1e4, clip=0, steps=99, **SMALL)
    with pytest.raises(Diverged):
        points_of(trainer)
    assert all(np.isfinite(weight).all() for weight in trainer.weights().values())


def test_a_spike_is_survived_but_a_lasting_absurd_loss_is_not():
    monitor, at = Monitor(vocabulary=30), Position()
    for loss in [3.0, 710.0, 3.0] * 20:
        monitor.add(torch.tensor([loss, 1.0]), at)
    with pytest.raises(Diverged):
        for _ in range(20):
            monitor.add(torch.tensor([710.0, 1.0]), at)


def test_clipping_bounds_the_update(dataset):
    trainer = trainer_for(dataset, optimizer="sgd", clip=0.01, **SMALL)
    before = trainer.weights()
    assert train_step(trainer.learner, 0, 1.0)[1] > 0.01
    moved = [(after - before[name]).ravel() for name, after in trainer.weights().items()]
    assert np.linalg.norm(np.concatenate(moved)) == pytest.approx(0.01, rel=0.01)


def test_loss_scaling_saves_a_gradient_that_float16_would_lose():
    def tiny(weight, _):
        return weight.half().float().sum() * 1e-8

    plain, scaled = (torch.ones(1, requires_grad=True) for _ in range(2))
    tiny(plain, None).backward()
    with_loss_scaling(tiny, [scaled])(scaled, None).backward()
    assert (plain.grad.item(), scaled.grad.item()) == (0, pytest.approx(1e-8, rel=0.02))


@pytest.mark.slow
def test_training_does_not_wait_for_torchs_compiler_to_load():
    code = "import sys, lmstudio; lmstudio.train('sample:names', steps=2, hidden=8); "
    code += "sys.exit('torch._dynamo' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_the_recipes_start_from_their_own_weights(dataset):
    textbook = trainer_for(dataset, preset="textbook").weights()
    assert textbook["layers.0.weight_hh_l0"].std() == pytest.approx(0.01, rel=0.02)
    assert not any(weight.any() for name, weight in textbook.items() if "bias" in name)
    classic = trainer_for(dataset, preset="classic").weights()
    for name in ("embedding.weight", "decoder.weight"):
        assert np.abs(classic[name]).max() == pytest.approx(0.1, rel=0.01)
    assert not classic["decoder.bias"].any()
