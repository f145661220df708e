"""What users stored with format 1 opens in every later version. Never remake these files."""

import json
import shutil
from pathlib import Path

import pytest

from lmstudio.runs.request import read_experiment
from lmstudio.runs.saved import open_run

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_scores_and_writes_as_it_did(cli, name):
    loss = cli.json("score", FIXTURES / name, "--text", "She sat by the river.")["loss"]
    text = cli("generate", FIXTURES / name, "--prefix", "The", "--temperature", 0, "--length", 6)
    assert (loss, text) == (pytest.approx(EXPECTED[name]["loss"], rel=1e-4), EXPECTED[name]["text"])


def test_a_stored_run_opens_whole_and_resumes(cli, tmp_path):
    path = shutil.copytree(FIXTURES / "stopped-run", tmp_path / "run")
    run = open_run(path)
    assert (run.name, run.notes.text, run.manifest.status) == ("Kept", "A note", "stopped")
    assert run.baselines[0].name == "uniform"
    assert all(file.exists() for _, file in run.stages())
    result = cli.json("train", "--resume", path)
    assert (result["steps"], result["valid_loss"] < run.manifest.best.valid_loss) == (60, True)
    assert open_run(path).manifest.history[: len(run.manifest.history)] == run.manifest.history


def test_a_stored_experiment_opens():
    experiment = read_experiment(FIXTURES / "lab.lmexp")
    assert (
        experiment.command()
        == "lmstudio train sample:names --lines --shuffle --model gru --steps 50"
    )
