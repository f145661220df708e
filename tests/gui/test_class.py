from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from lmstudio.gui import dialogs
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import click, drop, settle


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
    drop(window, text="another text altogether")
    window.train.setup.set_settings(TrainSettings())

    drop(window, tmp_path / "lab.lmtask")
    assert window.classroom.isVisible()
    assert window.classroom.instructions.text == "Count <b>pairs."
    click(window.train.start_button)
    settle(window)
    fill_in("Student 1", "It counts.", "one.lmwork")
    window.classroom.hand_in()

    drop(window, text="the mat sat on the cat.")
    (tmp_path / "two.lmwork").write_text("not a zip")
    drop(window, tmp_path / "one.lmwork", tmp_path / "two.lmwork")
    marking = window.evaluate.marking
    good, bad = marking.table.rows
    assert (marking.isVisible(), good[1], good[8]) == (True, "Student 1", "It counts.")
    assert ("two.lmwork" in bad[5], "two.lmwork" in marking.explanation.text()) == (True, True)
    assert marking.plot.series[0].x.tolist() == [good[3]]
