import dataclasses
import re

import pytest
import torch
from msgspec.structs import replace

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.models.sizes import TextShape
from lmstudio.runs.experiment import Experiment, prepare
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.hardware.devices import choose_device, list_devices
from lmstudio.training.plan import Budget, Hardware
from lmstudio.training.planning import costs
from lmstudio.training.planning.costs import layer_seconds
from lmstudio.training.planning.presets import make_plan
from lmstudio.training.settings import TrainSettings

CPU = Hardware("cpu", "CPU", memory=8 << 30)
GPU = Hardware("cuda", "GPU", memory=16 << 30, bfloat16=True, cores=80)


def plan_for(tokens, vocabulary=60, hardware=CPU, start=None, **settings):
    text = TextShape(tokens, vocabulary)
    return make_plan(TrainSettings(**settings), text, hardware, start)


@pytest.mark.parametrize("hardware", [CPU, GPU], ids=["cpu", "cuda"])
@pytest.mark.parametrize("model", ["lstm", "gru", "rnn-tanh", "window", "transformer"])
@pytest.mark.parametrize("tokens", [2, 180, 20_000, 1_000_000, 100_000_000])
def test_auto_fits_any_text(tokens, model, hardware):
    for vocabulary in (3, min(tokens, 4000), min(tokens, 30_000)):
        plan = plan_for(tokens, vocabulary, hardware, model=model)
        assert plan.batch * plan.bptt < tokens
        assert 0 <= plan.dropout <= 0.6 and 0 <= plan.lr * plan.weight_decay < 0.1


def test_more_time_buys_a_larger_and_more_regularised_model():
    short, long = (plan_for(1_000_000, seconds=seconds) for seconds in (5, 600))
    assert short.architecture.hidden < long.architecture.hidden
    assert short.dropout == 0 < long.dropout


def test_a_tiny_text_ends_early_unless_a_budget_is_given():
    tiny = plan_for(2000)
    assert tiny.budget.end * tiny.batch * tiny.bptt <= 26 * 2000
    assert plan_for(180, seconds=30).budget == Budget("seconds", 30)


@pytest.mark.parametrize("model", ["lstm", "gru", "window", "transformer"])
@pytest.mark.parametrize("shape", [(3000, 40), (122_000, 70), (600_000, 4000), (10**8, 90)])
def test_the_default_follows_the_text_alone(shape, model):
    machines = [GPU, dataclasses.replace(CPU, cores=1, slowness=9)]
    machines += [dataclasses.replace(CPU, cores=32, slowness=0.2, bfloat16=True)]
    usual = plan_for(*shape, model=model)
    assert usual.budget.unit == "steps"
    for machine in machines:
        plan = plan_for(*shape, machine, model=model)
        assert replace(plan, device="cpu", precision="float32") == usual


def test_a_longer_text_gets_more_work_up_to_a_limit():
    def work(tokens):
        plan = plan_for(tokens)
        return plan.budget.end * costs.plan_step_seconds(plan, CPU)

    assert work(20_000) < work(150_000) < work(10**6) < work(10**7)
    assert work(10**8) == pytest.approx(work(10**7), rel=0.1)


def test_a_slow_machine_gets_a_smaller_model_for_the_same_seconds():
    slow = dataclasses.replace(CPU, slowness=4)
    sizes = [plan_for(10**6, hardware=each, seconds=40).architecture.hidden for each in (slow, CPU)]
    assert sizes[0] < sizes[1]


@pytest.mark.parametrize("budget", [{}, {"seconds": 9}, {"steps": 900}, {"epochs": 3}])
def test_only_a_plan_for_seconds_heeds_the_measured_speed(budget, monkeypatch):
    experiment = Experiment(
        Source.of("sample:stories"), TextOptions(), TrainSettings(device="cpu", **budget)
    )
    plans, estimates = [], []
    for seconds in (0.01, 0.1):
        monkeypatch.setattr(costs, "layer_seconds", lambda *_, seconds=seconds: seconds)
        prepared = finish(prepare(experiment, devices=[CPU]))
        plans.append(prepared.plan)
        estimates.append(prepared.expected_seconds())
    counted = "seconds" not in budget
    assert (plans[0] == plans[1]) == counted
    assert estimates[1] == pytest.approx(estimates[0] * (10 if counted else 1))


def test_timing_the_processor_draws_no_random_numbers():
    before = torch.get_rng_state()
    assert layer_seconds("float32") > 0
    assert torch.equal(before, torch.get_rng_state())


def test_the_processor_is_timed_again_after_a_while(monkeypatch):
    timings = iter([0.04, 0.01])
    monkeypatch.setattr(costs, "_timings", {})
    monkeypatch.setattr(costs, "_time_layer", lambda *_: next(timings))
    assert [layer_seconds("float32") for _ in range(2)] == [0.04, 0.04]
    monkeypatch.setattr(costs, "_FRESH", -1)
    assert layer_seconds("float32") == 0.01


def test_the_terminal_says_first_when_the_default_is_long(cli, monkeypatch, tmp_path):
    (text := tmp_path / "text.txt").write_text("the cat sat on the mat while rain fell. " * 9)
    said = []
    monkeypatch.setattr("lmstudio.cli.commands.note", lambda *words: said.extend(words))
    for seconds in (0.015, 1000):
        assert not said
        monkeypatch.setattr(costs, "layer_seconds", lambda *_, seconds=seconds: seconds)
        cli("train", text, "--hidden", 4, "--batch", 16, "--bptt", 16)
        said[:] = [words for words in said if "will take about" in words]
    assert "--seconds 120" in said[0]


def test_a_large_vocabulary_is_tied_and_sampled_only_by_auto():
    auto, classic = (plan_for(1_000_000, 10_000, preset=name) for name in ("auto", "classic"))
    assert auto.architecture.tied and auto.sampled_softmax
    assert not classic.architecture.tied and not classic.sampled_softmax


def test_bfloat16_is_used_where_the_processor_has_it():
    able = dataclasses.replace(CPU, bfloat16=True)
    assert plan_for(10**6, hardware=able).precision == "bfloat16"
    assert plan_for(10**6).precision == "float32"
    assert plan_for(10**6, hardware=able, precision="float32").precision == "float32"
    assert plan_for(10**6, hardware=able, preset="classic").precision == "float32"


def test_a_saved_model_is_changed_gently():
    fresh = plan_for(20_000)
    further = plan_for(20_000, start=fresh.architecture)
    assert further.lr < fresh.lr and further.weight_decay < fresh.weight_decay


def test_a_batch_that_cannot_fit_is_refused_with_one_that_does():
    with pytest.raises(StudioError, match=r"needs 1,121 .* has 9\.") as refusal:
        plan_for(9, batch=32, bptt=35)
    batch, bptt = map(int, re.search(r"--batch (\d+), --bptt (\d+)", str(refusal.value)).groups())
    assert plan_for(9, batch=batch, bptt=bptt).batch == batch
    assert plan_for(18_000, batch=50, bptt=50).bptt == 50


def test_a_model_too_large_for_the_memory_is_refused_with_the_estimate():
    with pytest.raises(StudioError, match=r"need about [\d.,]+ [GT]B"):
        plan_for(1_000_000, hidden=100_000)


def test_every_device_is_usable_or_says_why_not():
    devices = list_devices()
    assert [device.device for device in devices] == ["cpu", "cuda", "mps"]
    for device in devices:
        if device.missing:
            with pytest.raises(StudioError, match=re.escape(device.missing)):
                choose_device(device.device)
        else:
            assert device.memory > 0
