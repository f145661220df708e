"""The panel leads through every step, and gives the student's own work back."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from lmstudio.base.hub import Published
from lmstudio.base.language import languages
from lmstudio.base.tasks import as_task
from lmstudio.gui.lessons import stage
from lmstudio.gui.widgets.kept import Kept
from lmstudio.lessons import downloads
from lmstudio.lessons.course import course
from lmstudio.lessons.runs import Material
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import click, drop, go_to, settle, train, type_into, wait_until, write
from tests.gui.reading import english_in
from tests.gui.studying import (
    answer,
    clipped,
    close_lessons,
    facts,
    fill_in,
    make_lessons_tiny,
    open_lessons,
    set_up,
)
from tests.pretrained import tiny


@pytest.fixture(autouse=True)
def tiny_lessons(monkeypatch):
    make_lessons_tiny(monkeypatch)


@pytest.fixture
def downloaded(monkeypatch, tmp_path):
    """Stand-ins for the book and the pretrained model."""

    def fetch(screen):
        if book := downloads.book_called(screen.source):
            book.path.parent.mkdir(exist_ok=True)
            book.path.write_text("The Time Traveller!")

    monkeypatch.setattr(stage, "fetch_for", lambda screen: as_task(lambda: fetch(screen)))
    monkeypatch.setattr(downloads, "BASE", Published(str(tiny.make(tmp_path / "tiny", "gpt2"))))


@pytest.mark.slow
@pytest.mark.parametrize("code", languages())
def test_every_step_sets_up_fits_the_screen_and_accepts_its_answer(
    code, downloaded, any_font, open_window, monkeypatch
):
    monkeypatch.setenv("LMSTUDIO_LANGUAGE", code)
    window = open_window()
    assert window.lessons is None
    panel = open_lessons(window)
    for step in (step for lesson in course() for step in lesson.steps):
        assert panel.step is step
        set_up(window)
        if step.screen:
            tab = step.screen.tab
            assert window.tab == (tab if tab in window.pages else "lesson")
            kept = {each.name for each in window.findChildren(Kept)}
            assert kept >= step.screen.controls.keys(), step.id
        for box in (box for box in panel.boxes if box.question.has_key):
            said = answer(window, box=box)
            assert said and box.verdict.property("role") != "error", (step.id, said)
            assert not re.search(r"\{\w+\}", said), step.id
        assert (clipped(window), window.width(), window.height()) == ([], 1280, 720), step.id
        assert code == "en" or english_in(window) == [], step.id
        click(panel.next)
    assert panel.contents.isVisible()


def test_the_answer_follows_what_the_student_has_changed(window):
    panel = open_lessons(window, "sine.one_step")
    assert not any(box.check.isEnabled() for box in panel.boxes if box.question.measure)
    set_up(window)
    assert "number" in answer(window, "small")
    assert answer(window, "0.9").startswith("Not quite")
    assert answer(window, f"{facts(window)['error']:.3f}".replace(".", ",")).startswith("✓")
    type_into(panel.stage.exhibits.current.forms["noise"].fields["noise"], "1")
    settle(window)
    answer(window)
    assert 0.9 < facts(window)["error"] < 1.3


def test_a_run_keeps_its_colour_from_train_to_inspect(window):
    panel = open_lessons(window, "vanishing.cells")
    set_up(window)
    runs = window.workspace.registry.runs
    ticked = {runs[path].name: colour for path, colour in window.train.runs.ticked.items()}
    click(panel.next)
    set_up(window)
    drawn = {each.name: each.colour for each in window.inspect.view["gradients"].plot.series}
    assert drawn == ticked == {"tanh RNN": 0, "ReLU RNN": 1, "GRU": 2, "LSTM": 3}


def test_the_students_work_comes_back_when_the_panel_closes(window, home):
    drop(window, text="my own text, my own. " * 20)
    window.workspace.change_options(tokens="word")
    run = train(window, model="gru", hidden=4, steps=1)
    written = write(window, "my ", length=5, temperature=0.3)
    go_to(window, "evaluate").sentences.editor.setPlainText("my sentence")
    go_to(window, "vocabulary").state.set(kept=("own",))
    workspace, corpus = window.workspace, window.workspace.corpus

    panel = open_lessons(window)
    for step in ("zipf.law", "state.train", "smoothing.none", "by_heart.recite", "product.one"):
        panel.go_to(step)
        set_up(window)
    assert workspace.corpus is not corpus
    close_lessons(window)

    assert workspace.corpus is corpus
    assert list(workspace.registry.runs) == list(window.train.runs.ticked) == [run.folder.path]
    assert list((home / "runs").iterdir()) == [run.folder.path] == [workspace.registry.chosen]
    assert window.train.setup.settings() == run.manifest.settings
    assert (window.generate.writer.editor.text, window.generate.sampling.settings.length) == (
        written,
        5,
    )
    assert window.generate.writer.editor.generated_tail() == 3
    assert window.evaluate.sentences.editor.text == "my sentence"
    assert window.vocabulary.isVisible() and window.vocabulary.sidebar.isVisible()
    assert window.vocabulary.study().queries == ("own",)
    assert window.tabs.count() == 6


def test_quitting_in_a_lesson_keeps_the_students_settings_and_the_place(open_window):
    window = open_window()
    go_to(window, "train").setup.set_settings(TrainSettings(hidden=17))
    folder = open_lessons(window, "by_heart.train").stage.folder
    set_up(window)
    window.close()
    again = open_window()
    assert (again.train.setup.settings().hidden, again.workspace.options.clean) == (17, "none")
    assert again.lessons.isVisible() and again.lessons.step.id == "by_heart.train"
    assert not folder.exists()


def test_a_text_that_is_opened_during_a_lesson_stays_open(window):
    open_lessons(window, "tokens.words")
    set_up(window)
    drop(window, text="opened meanwhile")
    close_lessons(window)
    assert window.workspace.corpus.library.source.pasted == "opened meanwhile"


def test_a_download_is_offered_and_can_fail_or_be_skipped(window):
    panel = open_lessons(window, "tokens.book")
    for box in panel.boxes:
        fill_in(box)
    assert panel.set_up.text() == "Download 179.0 KB and set up"
    click(panel.set_up)
    settle(window)
    assert "offline" in panel.state.text()
    click(panel.next)
    set_up(window)
    assert panel.step.id == "zipf.law"


def test_a_run_that_was_stopped_is_trained_anew(window, monkeypatch):
    short = Material.request

    def endless(material, key):
        run = short(material, key)
        return replace(run, settings=replace(run.settings, steps=10**6))

    monkeypatch.setattr(Material, "request", endless)
    panel = open_lessons(window, "state.train")
    for box in panel.boxes:
        fill_in(box)
    click(panel.set_up)
    wait_until(lambda: window.train.isVisible())
    click(window.train.stop_button)
    settle(window)
    assert "stopped" in panel.state.text()
    monkeypatch.setattr(Material, "request", short)
    set_up(window)
    assert window.train.runs.focus.manifest.result.steps == 2


def test_work_on_a_text_of_their_own_stays_and_undo_never_leads_into_a_lesson(window):
    drop(window, text="before the lesson")
    window.keeper.look()
    open_lessons(window, "tokens.words")
    set_up(window)
    window.keeper.look()
    window.open([str(Path(__file__).parents[1] / "fixtures" / "format-2" / "lab.lmtask")])
    settle(window)
    window.generate.writer.editor.replace("mine")
    close_lessons(window)
    settings = window.train.setup.settings()
    assert (settings.model, settings.steps, window.generate.writer.editor.text) == (
        "gru",
        5,
        "mine",
    )
    window.keeper.undo()
    settle(window)
    assert window.workspace.corpus.library.source.pasted == "before the lesson"
    assert not window.keeper.project.assignment
