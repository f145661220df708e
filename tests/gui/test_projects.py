"""Saving, opening and undoing in the window."""

import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QMenu, QPlainTextEdit

from lmstudio.base.tasks import finish
from lmstudio.classroom.assignment import plain_sheet, write_assignment
from lmstudio.gui import dialogs
from lmstudio.gui.state.preferences import Preferences
from lmstudio.gui.state.registry import BUNDLED
from lmstudio.gui.widgets.kept import Kept
from lmstudio.lessons.runs import Material
from lmstudio.project.file import read_project
from lmstudio.project.requests import requested
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import click, drop, go_to, kill, settle, train, type_into, wait_until

TEXT = "the river ran past the mill and the wheel turned. " * 30


@pytest.fixture
def book(tmp_path):
    (tmp_path / "books").mkdir()
    (path := tmp_path / "books" / "mill.txt").write_text(TEXT)
    return path


def replaced(window, action):
    made = []
    window.replaced.connect(made.append)
    action()
    wait_until(lambda: made)
    settle(made[0])
    return made[0]


def save_as(window, path, monkeypatch, carrying=False):
    def ask(parent, title, prompt, tick):
        assert isinstance(tick, QCheckBox) and "mill.txt" in prompt
        tick.setChecked(carrying)
        return True

    monkeypatch.setattr(dialogs, "ask", ask)
    monkeypatch.setattr(dialogs, "choose_target", lambda *_: path)
    window.files.save_as()
    settle(window)


def step(window, change):
    change()
    settle(window)
    window.keeper.look()
    window.keeper.save()


def test_undo_and_redo_walk_through_settings_lists_and_queries(window, book):
    vocabulary, setup, workspace = window.vocabulary, window.train.setup, window.workspace

    def now():
        settle(window)
        window.keeper.look()
        state = vocabulary.state
        asked = state.kept, vocabulary.look_up.field.text(), state.options.stop_list
        text = workspace.corpus.name, window.corpus.form.fields["tokens"].value
        return *text, *asked, setup.settings().hidden, window.train.curves.axis.value

    states = [now()]
    for change in (
        lambda: drop(window, book),
        lambda: window.corpus.form.fields["tokens"].choose("word"),
        lambda: type_into(vocabulary.look_up.field, "river"),
        lambda: click(vocabulary.look_up.keep),
        lambda: click(vocabulary.stop_words.tick),
        lambda: setup.set_settings(TrainSettings(hidden=17)),
        lambda: window.train.curves.axis.choose("epoch"),
    ):
        change()
        states.append(now())
    assert len(set(states)) == 8
    window.generate.writer.editor.replace("typed")
    for by, expected in ((-1, states[-2::-1]), (1, states[1:])):
        for state in [*expected, expected[-1]]:
            window.keeper.undo(by)
            assert now() == state
    assert window.generate.writer.editor.text == "typed"


@pytest.mark.slow
def test_two_windows_keep_a_project_each(open_window):
    first = open_window()
    first.train.setup.set_settings(TrainSettings(hidden=11))
    first.keeper.look()
    second = open_window()
    assert second.train.setup.settings().hidden is None
    second.train.setup.set_settings(TrainSettings(hidden=22))
    second.close()
    first.close()
    assert {open_window().train.setup.settings().hidden for _ in range(2)} == {11, 22}


def test_a_saved_project_opens_and_unsaved_work_waits_under_recent(window, book, monkeypatch):
    drop(window, book)
    window.vocabulary.state.set(kept=("mill",))
    save_as(window, path := book.with_name("mine.lmproject"), monkeypatch)
    assert str(book.parent) not in path.read_text()
    window.keeper.save()
    assert window.windowTitle().startswith("mine –")
    step(window, lambda: window.vocabulary.state.set(kept=("wheel",)))
    assert window.windowTitle().startswith("mine* –")

    window = replaced(window, window.files.new)
    assert (window.workspace.corpus.name, window.vocabulary.state.kept) == ("stories", ())
    window = replaced(window, lambda: window.open([str(path)]))
    assert (window.workspace.corpus.name, window.vocabulary.state.kept) == ("mill.txt", ("mill",))
    window.files.fill_recent(menu := QMenu(window))
    (unsaved,) = (each for each in menu.actions() if each.text().startswith("Unsaved"))
    assert "mine.lmproject" in [each.text() for each in menu.actions()]
    assert replaced(window, unsaved.trigger).vocabulary.state.kept == ("wheel",)


def test_a_file_that_was_changed_elsewhere_is_not_replaced_unasked(window, book, monkeypatch):
    drop(window, book)
    save_as(window, path := book.with_name("mine.lmproject"), monkeypatch)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: False)
    window.vocabulary.state.set(kept=("mill",))
    step(window, window.files.save)
    assert json.loads(path.read_text())["queries"] == ["mill"]
    path.write_text("another window's")
    os.utime(path, (1, 1))
    step(window, window.files.save)
    assert path.read_text() == "another window's"


def test_a_project_that_carries_its_text_and_runs_opens_elsewhere(
    open_window, book, tmp_path, monkeypatch, home
):
    window = open_window()
    drop(window, book)
    run = train(window, model="gru", hidden=4, steps=2)
    save_as(window, path := tmp_path / "all.lmproject", monkeypatch, carrying=True)
    window.close()
    with zipfile.ZipFile(path) as archive:
        assert not any(os.fsencode(tmp_path) in archive.read(n) for n in archive.namelist())
    shutil.rmtree(book.parent)
    monkeypatch.setenv("LMSTUDIO_HOME", str(tmp_path / "another computer"))
    shutil.rmtree(home / "runs")

    window = open_window()
    window = replaced(window, lambda: window.open([str(path)]))
    registry = window.workspace.registry
    assert window.workspace.corpus.library.files[0].blocks == (TEXT.encode(),)
    assert registry.model.run.valid_loss == run.valid_loss
    assert list(window.train.runs.ticked) == [registry.chosen]
    assert (
        finish(registry.training_text(registry.model)).fingerprint()
        == run.manifest.corpus.fingerprint
    )


@pytest.mark.parametrize("fate", ["moved", "changed"])
@pytest.mark.slow
def test_a_text_that_has_moved_or_changed_is_asked_for(open_window, book, monkeypatch, fate):
    window = open_window()
    drop(window, book)
    window.vocabulary.state.set(kept=("mill",))
    window.close()
    moved = Path(shutil.copy(book, book.with_name("moved.txt")))
    book.unlink() if fate == "moved" else book.write_text("something else")
    for _ in range(2):  # and closing unanswered forgets nothing
        window = open_window()
        assert window.workspace.corpus is None
        assert ("has changed" if fate == "changed" else "no longer") in window.notice.words.text()
        assert window.notice.other_button.isVisible() == (fate == "changed")
        window.start_training()
        assert not window.workspace.queue.job
        window.close()
    window = open_window()
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: [str(moved)])
    step(window, window.notice.button.click)
    assert (window.workspace.corpus.name, window.vocabulary.state.kept) == (
        "moved.txt",
        ("mill",),
    )
    window.close()
    moved.write_text("a new edition")
    step(window := open_window(), window.notice.other_button.click)
    assert len(window.workspace.corpus.ids) == 13


def test_an_assignment_its_text_and_a_typed_answer_outlive_a_crash(open_window, book, monkeypatch):
    experiment = requested(Source.of(book), {"hidden": 9})
    task = book.with_name("week.lmtask")
    finish(write_assignment(task, Material(plain_sheet("Week 1", "Train it."), experiment)))
    answers = []

    def type_and_cancel(parent, title, prompt, *fields):
        (answer,) = fields[0].findChildren(QPlainTextEdit)
        answers.append(answer.toPlainText())
        answer.insertPlainText("It fell.")
        return False

    monkeypatch.setattr(dialogs, "ask", type_and_cancel)
    window = open_window(task)
    window.classroom.hand_in()
    window.keeper.look()
    kill(window)
    window = open_window()
    window.classroom.hand_in()
    assert answers == ["", "It fell."]
    assert (window.lessons.isVisible(), window.lessons.step.text) == (True, "Train it.")
    assert (window.workspace.corpus.name, window.train.setup.settings().hidden) == ("mill.txt", 9)


def test_the_window_and_the_terminal_make_the_same_request(window):
    window.train.setup.set_settings(TrainSettings(preset="textbook"))
    source, given = window.workspace.source, {"preset": "textbook"}
    assert window.train.setup.experiment() == requested(source, given)
    cleaning = go_to(window, "corpus").form.fields["clean"]
    cleaning.activated.emit(cleaning.currentIndex())
    assert window.train.setup.experiment() == requested(source, given | {"clean": "none"})
    assert window.train.setup.experiment().options.clean == "none"


def test_an_autosave_that_cannot_be_read_is_named_and_left(open_window):
    window = open_window()
    window.close()
    (path := window.keeper.autosave.path).write_text("{")
    window = open_window()
    assert path.name in window.notice.words.text()
    window.close()
    assert path.read_text() == "{"


def test_the_settings_that_an_earlier_release_remembered_start_the_first_project(open_window):
    earlier = {"text": {"tokens": "word"}, "train": {"hidden": 17}, "sampling": {"top_k": 4}}
    preferences = Preferences()
    for key, value in (earlier | {"pace": 30, "lesson": "zipf.law"}).items():
        preferences.set(key, value)
    project = open_window().keeper.current()
    settings = project.text.tokens, project.training.hidden, project.sampling.top_k
    assert settings == ("word", 17, 4)
    assert (project.controls, project.lesson) == ({"generate.pace": 30}, "zipf.law")


def test_a_stored_project_opens_whole(window):
    """It names every control that its release kept, so renaming one fails this."""
    path = Path(__file__).parents[1] / "fixtures" / "format-3" / "everything.lmproject"
    stored = read_project(path)
    window = replaced(window, lambda: window.open([str(path)]))
    names = {kept.name for kept in window.findChildren(Kept)}
    assert {*stored.controls, *stored.views, *stored.drafts} <= names
    assert len(stored.controls) + len(stored.views) > 45
    now = window.keeper.current()
    views = {name: now.views[name] for name in stored.views}  # a later release may keep more
    assert replace(now, saved=None, views=views) == stored


def test_a_pasted_text_outlives_a_start_with_a_file(open_window, book):
    window = open_window()
    drop(window, text="my only copy")
    window.close()
    window = open_window(book)
    step(window, lambda: None)
    window.files.fill_recent(menu := QMenu(window))
    assert any(each.text().startswith("Unsaved work on pasted") for each in menu.actions())
    step(window, window.keeper.undo)
    assert window.workspace.corpus.library.source.pasted == "my only copy"


def test_saving_asks_before_it_carries_more(window, book, monkeypatch):
    drop(window, book)
    save_as(window, path := book.with_name("mine.lmproject"), monkeypatch, carrying=True)
    (diary := book.with_name("diary.txt")).write_text("dear diary")
    window.evaluate.score_files([str(diary)])
    asked = []
    monkeypatch.setattr(dialogs, "ask", lambda _, __, prompt, *___: asked.append(prompt))
    step(window, window.files.save)
    assert "diary.txt" in asked[0]
    assert zipfile.ZipFile(path).namelist() == ["about.json", "1/mill.txt"]


def test_the_undo_key_works_in_the_field_of_a_query_once_it_is_entered(window):
    field = window.vocabulary.look_up.field
    window.search_words()
    for query in ("river", "mill"):
        step(window, lambda query=query: type_into(field, query))
    step(window, lambda: QTest.keySequence(field, QKeySequence.StandardKey.Undo))
    assert window.vocabulary.state.selection.query == field.text() == "river"


def test_a_model_that_is_away_for_one_start_is_not_forgotten(open_window, tmp_path):
    model = Path(shutil.copy(BUNDLED, tmp_path / "mine.safetensors"))
    open_window(model).close()
    away = model.rename(tmp_path / "away")
    window = open_window()
    assert "no longer there" in window.notice.words.text()
    window.close()
    away.rename(model)
    assert open_window().workspace.registry.chosen == model
