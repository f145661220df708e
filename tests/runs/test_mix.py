"""Counts and a network as one model."""

import math
import shlex

import numpy as np
import pytest

import lmstudio
from lmstudio.models.mixture.weighing import best_weight, weigh
from lmstudio.runs.experiment import commands_of
from lmstudio.runs.saved import open_model, open_run
from lmstudio.training.settings import TrainSettings
from tests.models.test_protocol import check
from tests.training.support import SMALL, prose


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mix")
    (folder / "story.txt").write_text(prose())
    (folder / "held.txt").write_text(prose(700)[-400:])
    story, held = folder / "story.txt", folder / "held.txt"
    network = lmstudio.train(story, out=folder / "net", valid=held, steps=40, device="cpu", **SMALL)
    mixed = lmstudio.mix(network, out=folder / "mixed")
    order = open_model(mixed.path).model.architecture.counts.order
    counts = lmstudio.train(story, out=folder / "counts", valid=held, order=order)
    return network, counts, mixed


def test_the_best_weight_is_the_hand_worked_one():
    # Where each part is sure of its own tokens and all but rules out the others, it is their share.
    network, counts = np.log([[1, 1, 1, 1e-9], [1e-9, 1e-9, 1e-9, 1]])
    assert best_weight(network, counts) == pytest.approx(0.75)
    assert best_weight(counts, counts) == 0.5


def test_each_half_is_scored_with_the_weight_of_the_other():
    network = np.log([1, 1, 1, 1e-9, 1, 1e-9, 1e-9, 1e-9])
    weighing = weigh(network, np.log(1e-9) - network)
    assert (weighing.halves, weighing.weight) == ((0.75, 0.25), 0.5)
    assert weighing.loss == pytest.approx(-(3 * math.log(0.25) + math.log(0.75)) / 4)
    assert min(weighing.curve) == pytest.approx(math.log(2))


def test_a_mixture_sums_to_one_and_gives_each_token_the_share_of_each_part(runs):
    model, size = open_model(runs[2].path).model, len(runs[0].vocabulary)
    network, counts, mixed = (dict(each.next_tokens("the ca", size)) for each in runs)
    votes, weights = (each[-1] for each in model.core.recall(model.encode("the ca")))
    recalled = {t: sum(v for v, c in zip(votes, "the ca", strict=True) if c == t) for t in mixed}
    assert mixed == pytest.approx(
        {token: weights @ [network[token], counts[token], recalled[token]] for token in mixed}, 1e-4
    )
    check(model, "the cat sat on a zebra", 5)


def test_its_figures_are_those_of_its_parts_and_of_scoring(runs):
    network, counts, mixed = (each.result for each in runs)
    assert mixed.keys() >= {*network, "weight"}
    assert mixed["network_perplexity"] == pytest.approx(network["valid_perplexity"])
    assert mixed["counts_perplexity"] == pytest.approx(counts["valid_perplexity"])
    assert mixed["counts_perplexity"] == pytest.approx(min(network["baselines"].values()))
    scored = runs[2].score(runs[2].path.parent / "held.txt")["loss"]
    assert scored == pytest.approx(mixed["valid_loss"], abs=0.05)
    assert scored <= min(network["valid_loss"], counts["valid_loss"]) + 1e-3


def test_it_exports_as_one_file_that_writes_the_same(runs, cli, tmp_path):
    cli("export", runs[2].path, "--out", tmp_path / "both.safetensors")
    cli("export", runs[2].path, runs[0].path, "--out", tmp_path / "report.html")
    exported = lmstudio.load(tmp_path / "both.safetensors")
    assert exported.generate("the ", seed=3) == runs[2].generate("the ", seed=3)
    likeliest = exported.next_tokens("the cat s", 1)[0][0]
    assert exported.generate("the cat s", temperature=0, length=1)[-1] == likeliest


def test_its_commands_make_it_again(runs, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = commands_of(open_run(runs[2].path)).splitlines()
    results = [cli.json(*shlex.split(line)[1:]) for line in lines]
    assert results[-1]["valid_loss"] == runs[2].result["valid_loss"]


def test_what_cannot_be_mixed_or_trained_on_says_why(runs, cli, tmp_path):
    network, counts, mixed = (each.path for each in runs)
    assert "already counts" in cli.error("mix", counts)
    assert "already counts" in cli.error("mix", mixed)
    assert "folder of its run" in cli.error("mix", network / "best.safetensors")
    assert "already exists" in cli.error("mix", network, "--out", counts)
    assert "mixture is complete" in cli.error("train", "--resume", mixed, "--steps", 2)
    assert "mixture cannot" in cli.error("train", "sample:stories", "--from", mixed)
    assert ".safetensors" in cli.error("export", mixed, "--out", tmp_path / "mixed.onnx")
    with pytest.raises(lmstudio.StudioError):
        TrainSettings(model="mixture")


def test_a_run_above_the_counting_line_says_why_and_how_to_go_on(runs, cli):
    story = runs[0].path.parent / "story.txt"
    _, output, errors = cli.run("train", story, "--steps", 5, "--hidden", 8, "--device", "cpu")
    assert "training ended while the network was still learning" in output
    command = errors.partition("Train longer: lmstudio ")[2]
    assert cli.json(*shlex.split(command))["steps"] == 10
