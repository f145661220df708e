"""A screen that a teacher captures, and what it gives a student."""

import json
from dataclasses import replace

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.editing import moved, new_draft, tidied, with_step, with_steps
from lmstudio.lessons.reading import as_data, read_worksheet
from lmstudio.lessons.runs import Material, ended, ready_made
from lmstudio.lessons.worksheet import ASSIGNED, BUNDLED, Screen, Step
from lmstudio.project.capturing import captured
from lmstudio.project.project import Project
from lmstudio.project.screens import staged, with_text_of
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings

DIARY = Source(pasted="dear diary, dear diary. " * 9)


def capture(project, tab, visible=(), draft=None):
    """As a further step."""
    draft = draft or new_draft()
    step = Step(f"s{len(draft.sheet.steps)}")
    project = replace(project, views=project.views | {"tab.view": tab})
    draft = captured(with_steps(draft, [*draft.sheet.steps, step]), step, project, {*visible}, {})
    assert read_worksheet(json.loads(json.dumps(as_data(draft.sheet)))) == draft.sheet
    return draft, draft.sheet.steps[-1].screen


@pytest.fixture
def run(tmp_path):
    settings = TrainSettings(model="ngram", order=2)
    finish(run_experiment(Experiment(DIARY, TextOptions(), settings, name="Pairs"), tmp_path / "r"))
    return str(tmp_path / "r")


def test_a_screen_holds_what_is_on_show_and_gives_it_to_a_student():
    teachers = Project(
        DIARY,
        model=str(ready_made()[BUNDLED]),
        queries=("secret",),
        sampling=SampleSettings(temperature=0.5),
        controls={"generate.pace": 5, "generate.beam_width": 3, "inspect.layer": 1},
        views={"generate.text": ["Once", " more"], "generate.chat.system": "secret"},
    )
    draft, screen = capture(teachers, "generate", ["generate.pace", "inspect.layer"])
    shown = {"sampling": {"temperature": 0.5}, "controls": {"generate.pace": 5}}
    assert screen == Screen("generate", typed="Once", models=(BUNDLED,), **shown)
    assert (draft.experiment, draft.model) == (None, None)
    theirs = staged(
        Project(controls={"generate.coloured": False, "inspect.unit": 2}), screen, ["m"]
    )
    assert (theirs.sampling, theirs.controls) == (teachers.sampling, {"inspect.unit": 2})
    assert theirs.views == {"tab.view": "generate", "generate.text": ["Once"], "generate.pace": 5}


def test_a_table_is_read_on_each_computer_in_its_own_way_and_with_the_students_seed(tmp_path):
    options = TextOptions("word", column="secret")
    form = TrainSettings(hidden=9, seed=1, device="cpu")
    teachers = Project(Source.of(tmp_path / "secret.csv"), text=options, training=form)
    draft, screen = capture(teachers, "train")
    assert "secret" not in str(as_data(draft.sheet))
    assert with_text_of(Project(), screen, draft).text == options
    sent = Material(draft.sheet, Experiment(DIARY, TextOptions(), TrainSettings()), seed=77)
    theirs = with_text_of(Project(), screen, sent)
    assert (theirs.source, theirs.text) == (DIARY, TextOptions("word"))
    assert theirs.training == TrainSettings(hidden=9, seed=77)
    with pytest.raises(StudioError, match="one text"):
        capture(Project(DIARY), "corpus", draft=draft)


def test_a_run_on_the_worksheets_text_is_trained_again_by_each_student(run, tmp_path):
    draft, screen = capture(Project(DIARY, ticked=(run,)), "train")
    finish(draft.prepare(screen, tmp_path / "theirs"))
    (again,) = draft.paths(screen, tmp_path / "theirs").values()
    assert (ended(again).name, draft.model) == ("Pairs", None)
    assert ended(again).valid_loss == ended(tmp_path / "r").valid_loss
    emptied = tidied(with_step(draft, Step("s1")))
    assert (emptied.sheet.runs, emptied.experiment) == ({}, None)


def test_a_text_that_is_not_on_show_never_goes_along_for_the_sake_of_its_model(run):
    draft, screen = capture(Project(DIARY, model=run), "inspect")
    assert (screen.models, draft.model, draft.experiment) == ((ASSIGNED,), run, None)
    assert Project(draft=draft).models() == [run]  # so a saved project can carry it
    with pytest.raises(StudioError, match="Pairs"):
        capture(Project(ticked=(run,)), "train")


def test_steps_move_and_go():
    assert ["".join(moved("abc", 1, by)) for by in (-1, 1, 0)] == ["bac", "acb", "ac"]
