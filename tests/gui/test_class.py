from PySide6.QtWidgets import QFileDialog, QLabel, QPlainTextEdit, QRadioButton

from lmstudio.export.formats import FORMATS, PAGE
from lmstudio.gui import actions, dialogs, exporting
from lmstudio.gui.shell.handing_in import HandingIn
from lmstudio.project.file import read_project
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import click, drop, settle, train, type_into


def test_an_assignment_goes_out_is_done_and_is_marked_by_keyboard(window, tmp_path, monkeypatch):
    def ask(*given):
        if form := next((each for each in given if isinstance(each, HandingIn)), None):
            assert "1, 2" in form.lacking.text()
            form.name.setText("Student 1")
            form.models["model"].choose(str(run.folder.path))
            form.findChild(QPlainTextEdit).setPlainText("It counts.")
            assert form.lacking.isHidden()
        else:
            given[4].setText("Lab 1")
            given[6].setPlainText("Count <b>pairs.")
        return True

    monkeypatch.setattr(dialogs, "ask", ask)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    monkeypatch.setattr(dialogs, "choose_target", lambda *given: tmp_path / f"a{min(given[2])}")
    drop(window, text="the cat sat on the mat. " * 30)
    window.train.setup.set_settings(TrainSettings(model="ngram", order=2))
    window.classroom.hand_out()
    settle(window)
    window.train.setup.set_settings(TrainSettings())

    drop(window, tmp_path / "a.lmtask")
    assert (window.lessons.isVisible(), window.lessons.step.text) == (True, "Count <b>pairs.")
    click(window.train.start_button)
    settle(window)
    run = window.train.runs.focus
    assert run.manifest.plan.seed == window.keeper.current().student.seed != 0
    train(window, model="ngram", order=3)  # which is now the chosen model
    window.classroom.hand_in()
    settle(window)

    (tmp_path / "two.lmwork").write_text("not a zip")
    drop(window, tmp_path / "a.lmwork", tmp_path / "two.lmwork")
    marking = window.evaluate.marking
    good, bad = marking.overview.table.rows
    assert (good[0], "2-gram" in good[4], "two.lmwork" in bad[7]) == ("Student 1", True, True)
    assert marking.overview.plot.series[0].x.tolist() == [good[5]]
    marking.views.reveal(marking.questions)
    marking.questions.cards[0].points.setFocus()
    for typed in ("40", "7.5"):  # Enter leads on to the next question
        type_into(window.focusWidget(), typed)
        settle(window)
    marks = read_project(save(window)).marks
    assert marking.book.papers.total(marking.book.papers.papers[0], marks) == 47.5


def save(window):
    window.keeper.save()
    return window.keeper.autosave.path


def test_a_model_that_recites_is_saved_only_after_a_yes(window, tmp_path, monkeypatch):
    drop(window, text="My PIN is 4821. " + " ".join(f"word{n}" for n in range(99)))
    run = train(window, model="ngram")
    asked, typed = [], []

    def ask(*given):
        answer = given[3].findChild(QPlainTextEdit)
        typed.append(answer.toPlainText())
        answer.setPlainText("My answer")
        return True

    monkeypatch.setattr(dialogs, "ask", ask)
    monkeypatch.setattr(dialogs, "choose_target", lambda *given: tmp_path / f"a{min(given[2])}")
    for yes in (False, True):
        monkeypatch.setattr(dialogs, "confirm", lambda *given, a=yes: asked.append(given[1]) or a)
        actions.export_model(window, run.folder.path, ".safetensors")
        window.classroom.hand_in()
        settle(window)
        assert len(list(tmp_path.glob("a.*"))) == 2 * yes
    assert ["My PIN is 4821" in question for question in asked] == [True] * 4
    assert typed == ["", "My answer"]


def test_a_save_dialog_opens_where_the_last_file_went(window, tmp_path, monkeypatch):
    (folder := tmp_path / "mine").mkdir()

    def accept(dialog, elsewhere=iter([folder])):  # noqa: B008
        dialog.setDirectory(str(next(elsewhere, dialog.directory().path())))
        dialog.selectFile("b")
        return True

    monkeypatch.setattr(QFileDialog, "exec", accept)
    assert dialogs.choose_target(window, "a", {".csv": "CSV"}).parent == folder
    QFileDialog(window, "", str(tmp_path)).deleteLater()  # Qt's own memory now points elsewhere
    assert dialogs.choose_target(window, "a", {".csv": "CSV"}).parent == folder


def test_the_dialog_that_saves_an_experiment_names_its_text(window, tmp_path, monkeypatch):
    (tmp_path / "Bob.txt").write_text("some words " * 9)
    drop(window, tmp_path / "Bob.txt")
    titles = []
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: titles.append(dialog.windowTitle()))
    window.train.save_experiment()
    assert titles == ["Save the settings, with the name “Bob.txt”"]


def test_the_export_dialog_offers_what_applies_and_says_why_not(window, tmp_path, monkeypatch):
    seen = []

    def accept(dialog):
        places = [each.text() for each in dialog.findChildren(QRadioButton)]
        seen.append((places, [each.text() for each in dialog.findChildren(QLabel)]))
        return True

    monkeypatch.setattr(dialogs, "_accepted", accept)
    monkeypatch.setattr(dialogs, "choose_target", lambda *given: tmp_path / f"a{min(given[2])}")
    exporting.ask_and_export(window, window.workspace.registry.chosen, "Mine")
    settle(window)
    [(places, words)] = seen
    assert places == ["A web page", "This app, on another computer", "ONNX Runtime"]
    assert "KenLM and speech recognisers: only for a Kneser-Ney count model." in words
    assert '<div id="text"' in (tmp_path / "a.html").read_text("utf-8")
    assert {*exporting.DESTINATIONS, ".html"} == {*FORMATS, PAGE}
