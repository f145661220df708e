"""The first minute, counted in clicks."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio.gui.shell.welcome import GOALS
from lmstudio.project.file import work_digest
from tests.gui.driving import click, drop, settle, switch_language, wait_until

TEXT = "the cat sat on the mat. the dog lay on the rug. " * 60


def test_two_clicks_give_a_model_that_writes_and_a_later_start_returns_to_it(open_window):
    window = open_window(welcome=True)
    assert window.welcome.isVisible()
    assert window.tabs.count() == 6
    small = replace(window.keeper.current().training, steps=5, hidden=16, device="cpu")
    window.keeper.change(training=small)  # only so that the test is quick
    click(window.welcome.goals["learn"])
    click(window.train.start_button)
    settle(window)
    run = window.train.runs.focus
    assert run.manifest.status == "finished"
    assert run.manifest.corpus.source.paths == ("sample:stories",)
    assert window.train.progress.isVisible()
    window.close()
    assert open_window(welcome=True).train.isVisible()


def test_a_dropped_file_gives_its_picture_and_no_goal_loses_it(open_window, tmp_path):
    window = open_window(welcome=True)
    (file := tmp_path / "mine.txt").write_text(TEXT)
    drop(window, file)
    assert window.vocabulary.questions.isVisible()
    assert "rug" in window.vocabulary.state.corpus.types.tokens
    window.generate.writer.editor.replace("typed by me")
    work = work_digest(window.keeper.current())
    for goal, page in (("learn", "train"), ("talk", "generate"), ("explore", "vocabulary")):
        click(window.home)
        assert not window.pages[window.tab].isVisible()
        click(window.welcome.goals[goal])
        settle(window)
        assert window.pages[page].isVisible()
        assert work_digest(window.keeper.current()) == work


def test_keyboard_and_screen_reader_reach_every_goal(open_window):
    window = open_window(welcome=True)
    for title, about in GOALS.values():
        last = QApplication.focusWidget()
        spoken = QAccessible.queryAccessibleInterface(last)
        assert spoken.role() == QAccessible.Role.Button
        assert spoken.text(QAccessible.Text.Name) == title
        assert spoken.text(QAccessible.Text.Description) == about
        QTest.keyClick(last, Qt.Key.Key_Tab)
    QTest.keyClick(last, Qt.Key.Key_Return)
    assert window.lessons.boxes[0].field.isAncestorOf(QApplication.focusWidget())
    assert not window.welcome.isVisible()


def test_choosing_chinese_on_the_page_gives_the_chinese_sample(open_window, any_font):
    made = switch_language(open_window(welcome=True), "zh")
    wait_until(lambda: made)
    settle(made[0])
    assert made[0].welcome.isVisible()
    assert made[0].workspace.source.paths == ("sample:chinese-stories",)
