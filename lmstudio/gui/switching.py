"""Changing the language: a new window is built in it, and takes over the old one's work."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from lmstudio.base.language import language, tr
from lmstudio.gui.locales import lacking_font
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.panels import Switch
from lmstudio.gui.widgets.token_text import TokenText

if TYPE_CHECKING:
    from lmstudio.gui.window import MainWindow


class LanguageSwitch(QObject):
    """It waits for whatever is running, since a job reports to the window that started it."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.wanted = language()
        self._in_lessons = False
        self._waiting = QTimer(self, interval=200)
        self._waiting.timeout.connect(self._try)

    def choose(self, code: str) -> None:
        window = self._window
        window.notice.hide()
        if problem := lacking_font(code):
            window.notice.show_error(problem)
            return
        window.workspace.preferences.set("language", code)
        self.wanted = code
        self._waiting.start()
        if code != language() and not window.workspace.jobs.idle:
            window.notice.show_hint(
                tr("The language will change when the work in progress, such as training, ends.")
            )

    def _try(self) -> None:
        window, lessons = self._window, self._window.lessons
        if self.wanted == language() or window.isHidden():
            self._waiting.stop()
            return
        in_use = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        if in_use or not window.workspace.jobs.idle or (lessons and lessons.stage.busy):
            return
        if lessons and lessons.isVisible():
            self._in_lessons = True
            window.toggle_lessons()  # which gives the student's own work back
            return
        self._waiting.stop()
        self._replace(window)

    def _replace(self, old: "MainWindow") -> None:
        old.remember()
        theme().set_zoom(1.0)  # a window is built at the usual size, and then zooms itself
        new = type(old)(language=self.wanted)
        _hand_over(old, new)
        new.show()  # first, or the application would end with its last window
        new.show_tab(list(old.pages)[old.tabs.currentIndex()])
        if self._in_lessons:
            new.toggle_lessons()
        old.replaced.emit(new)
        old.close()
        old.deleteLater()


def _hand_over(old: "MainWindow", new: "MainWindow") -> None:
    workspace = new.workspace
    workspace.shelf.take_over(old.workspace.shelf)
    workspace.load(*old.train.setup.open_text(), old.workspace.corpus)
    # Once the text is there, since a new text clears the held-out one.
    adopt_setup = old.train.setup.keeper(new.train.setup)
    workspace.corpus_changed.connect(adopt_setup, Qt.ConnectionType.SingleShotConnection)
    new.vocabulary.counting.expect(old.vocabulary.study())
    new.train.runs.tick_only(list(old.train.runs.ticked))
    for sample in reversed(old.generate.history.samples):
        new.generate.history.add(sample)
    if work := old.evaluate.marking.paths:
        new.evaluate.mark_work(list(work))
    if old.classroom.assignment and old.classroom.isVisible():
        new.classroom.show_assignment(old.classroom.assignment)
    for typed, editor in zip(_editors(old), _editors(new), strict=True):
        editor.take_over(typed)
    for used, switch in zip(_switches(old), _switches(new), strict=True):
        switch.reveal(switch.views[used.key])


def _editors(window: "MainWindow") -> list[TokenText]:
    views = (window.generate.writer, window.evaluate.sentences, window.inspect, window.train.mixing)
    return [view.editor for view in views]


def _switches(window: "MainWindow") -> list[Switch]:
    pictures = [window.vocabulary.pictures, window.vocabulary.lists, window.train.pictures]
    return [*pictures, window.generate.views, window.evaluate.views, window.inspect.views]
