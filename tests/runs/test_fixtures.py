"""What users stored with each format opens in every later version. Never remake these files."""

import json
import math
import shutil
from pathlib import Path

import pytest

from lmstudio.classroom.assignment import open_assignment
from lmstudio.runs.saved import open_model, open_run
from tests.classroom.support import marked
from tests.support import corpus_at, corpus_of, read_experiment

FIRST, SECOND = (Path(__file__).resolve().parents[1] / "fixtures" / f"format-{n}" for n in (1, 2))
SENTENCE = "She sat by the river."
EXPECTED = {
    folder / name: expected
    for folder in (FIRST, SECOND)
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items()
}


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_model_scores_and_writes_as_it_did(cli, path):
    loss = cli.json("score", path, "--text", SENTENCE)["loss"]
    text = cli("generate", path, "--prefix", "The", "--temperature", 0, "--length", 6)
    assert (loss, text) == (pytest.approx(EXPECTED[path]["loss"], rel=1e-4), EXPECTED[path]["text"])


def test_a_stored_run_opens_whole_and_resumes(cli, tmp_path):
    path = shutil.copytree(FIRST / "stopped-run", tmp_path / "run")
    run = open_run(path)
    assert (run.name, run.notes.text, run.manifest.status) == ("Kept", "A note", "stopped")
    assert run.baselines[0].name == "uniform"
    assert all(file.exists() for _, file in run.stages())
    result = cli.json("train", "--resume", path)
    assert (result["steps"], result["valid_loss"] < run.manifest.best.valid_loss) == (60, True)
    assert open_run(path).manifest.history[: len(run.manifest.history)] == run.manifest.history


def test_a_run_of_format_2_resumes_to_the_loss_that_it_would_have_reached(cli, tmp_path):
    result = cli.json("train", "--resume", shutil.copytree(SECOND / "stopped-run", tmp_path / "r"))
    # Other processors round differently. It was stopped at 2.7.
    assert (result["steps"], result["valid_loss"]) == (60, pytest.approx(2.5618, abs=0.03))


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        (FIRST, "--lines --shuffle --no-strip-boilerplate --model gru --steps 50"),
        (
            SECOND,
            "--lines --no-shuffle --no-strip-boilerplate --model transformer --steps 50 --heads 2",
        ),
    ],
)
def test_a_stored_experiment_opens(folder, flags):
    assert read_experiment(folder / "lab.lmexp").command() == f"lmstudio train sample:names {flags}"


def test_a_saved_corpus_opens_with_its_query(cli):
    (query,) = cli.json("stats", SECOND / "river.lmcorpus")["queries"]
    assert (query["query"], query["hits"]) == ("river*|the water", 30)


def test_a_stored_assignment_and_the_work_on_it_open():
    task = open_assignment(SECOND / "lab.lmtask")
    assert (task.sheet.title, task.sheet.steps[0].text) == ("第一课", "Beat the trigram.")
    assert len(corpus_at(*task.experiment.source.paths).blocks[0].text) == 1500
    assert open_model(Path(task.model)).model.architecture.kind == "transformer"
    (work,) = marked(SECOND / "lab.lmwork", corpus_of(SENTENCE).library)["students"]
    assert (work["name"], work["answers"], bool(work["settings"])) == (
        "Student 1",
        ["It fell."],
        True,
    )
    assert math.log(work["perplexity"]) == pytest.approx(2.55378, rel=1e-4)
