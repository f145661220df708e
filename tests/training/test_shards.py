import itertools
import random
import time

import pytest
import torch

from lmstudio.models.sizes import TextShape
from lmstudio.training import step
from lmstudio.training.hardware import shards, threads
from lmstudio.training.planning.presets import make_plan
from lmstudio.training.records import Stopwatch
from lmstudio.training.settings import TrainSettings
from tests.support import dataset_of
from tests.training.support import (
    CPU,
    assert_same_weights,
    points_of,
    prose,
    reopened,
    trainer_for,
)

SIZES = {"hidden": 24, "batch": 26, "bptt": 8, "dropout": 0.2}  # three shards differ in size


@pytest.fixture
def on_cores(monkeypatch):
    def trainer(cores, dataset, **settings):
        monkeypatch.setattr(threads, "cpu_cores", lambda: cores)
        made = trainer_for(dataset, **SIZES | settings)
        assert len(made.learner.shards) == cores
        return made

    monkeypatch.setattr(threads, "_SHARD_PRODUCTS", 1)
    return trainer


@pytest.mark.parametrize("model", ["lstm", "gru", "window", "transformer", "words"])
def test_any_number_of_cores_trains_the_same_model_up_to_rounding(on_cores, model):
    dataset = dataset_of(prose())
    if model == "words":  # tied, with a sampled softmax
        words = " ".join(f"w{n}" for n in random.Random(0).choices(range(3000), k=15_000))
        model, dataset = "lstm", dataset_of(words, tokens="whitespace")
    one, three = (on_cores(n, dataset, model=model, optimizer="sgd", steps=6) for n in (1, 3))
    assert points_of(one)[-1].valid_loss == pytest.approx(points_of(three)[-1].valid_loss, 1e-5)
    assert_same_weights(one.weights(), three.weights(), 1e-5)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_neither_a_delayed_thread_nor_a_stop_changes_a_bit(on_cores, monkeypatch, precision):
    def delayed(forward, parts):
        return shards.in_parallel(lambda s: time.sleep(delays.random() / 200) or forward(s), parts)

    dataset, delays = dataset_of(prose()), random.Random(0)
    alone, disturbed = (on_cores(3, dataset, steps=12, precision=precision) for _ in range(2))
    points_of(alone)
    monkeypatch.setattr(step, "in_parallel", delayed)
    list(itertools.islice(disturbed.run(Stopwatch()), 6))
    points_of(disturbed := reopened(disturbed))
    assert_same_weights(disturbed.weights(), alone.weights())


def test_a_product_by_several_cores_is_the_product():
    left, right = (
        torch.randn(n, 300, generator=torch.Generator().manual_seed(n)) for n in (301, 300)
    )
    with threads.cpu_threads(1):
        torch.testing.assert_close(shards.product(left, right, 3), left @ right)


def test_only_a_step_that_is_large_enough_is_shared_out(monkeypatch):
    def counts(**sizes):
        plan = make_plan(TrainSettings(**sizes), TextShape(10**6, 70), CPU)
        return threads.shard_count(plan, plan.batch), threads.thread_count(plan)

    monkeypatch.setattr(threads, "cpu_cores", lambda: 4)
    assert counts() == (4, 1)
    assert counts(hidden=16, batch=32) == (1, 1)
    assert counts(hidden=2048, batch=8) == (1, 4)
