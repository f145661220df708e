from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QPlainTextEdit, QRadioButton

from lmstudio.export.formats import FORMATS, PAGE
from lmstudio.gui import actions, dialogs, exporting
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import click, drop, settle, train


def test_an_assignment_goes_out_is_done_and_comes_back_to_one_table(window, tmp_path, monkeypatch):
    def fill_in(line, text, target):
        def ask(*given):
            next(each for each in given if isinstance(each, QLineEdit)).setText(line)
            next(each for each in given if isinstance(each, QPlainTextEdit)).setPlainText(text)
            return True

        monkeypatch.setattr(dialogs, "ask", ask)
        monkeypatch.setattr(dialogs, "choose_target", lambda *_: tmp_path / target)

    drop(window, text="the cat sat on the mat. " * 30)
    window.train.setup.set_settings(TrainSettings(model="ngram", order=2))
    fill_in("Lab 1", "Count <b>pairs.", "lab.lmtask")
    window.classroom.hand_out()
    settle(window)
    drop(window, text="another text altogether")
    window.train.setup.set_settings(TrainSettings())

    drop(window, tmp_path / "lab.lmtask")
    assert window.lessons.isVisible()
    assert window.lessons.step.text == "Count <b>pairs."
    click(window.train.start_button)
    settle(window)
    fill_in("Student 1", "It counts.", "one.lmwork")
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    window.classroom.hand_in()
    settle(window)

    drop(window, text="the mat sat on the cat.")
    (tmp_path / "two.lmwork").write_text("not a zip")
    drop(window, tmp_path / "one.lmwork", tmp_path / "two.lmwork")
    marking = window.evaluate.marking
    good, bad = marking.table.rows
    assert (marking.isVisible(), good[1], good[8]) == (True, "Student 1", "It counts.")
    assert ("two.lmwork" in bad[5], "two.lmwork" in marking.explanation.text()) == (True, True)
    assert marking.plot.series[0].x.tolist() == [good[3]]


def test_a_model_that_recites_is_saved_only_after_a_yes(window, tmp_path, monkeypatch):
    drop(window, text="My PIN is 4821. " + " ".join(f"word{n}" for n in range(99)))
    run = train(window, model="ngram")
    asked, typed = [], []

    def ask(*given):
        answer = next(each for each in given if isinstance(each, QPlainTextEdit))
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
