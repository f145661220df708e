"""What the exhibits share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QLineEdit, QWidget

from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import column, named, panel
from lmstudio.gui.widgets.panels import Card, view_of
from lmstudio.lessons.sine import Forecaster
from lmstudio.lessons.worksheet import Screen

T = TypeVar("T")


class Exhibit(QWidget):
    asked: Screen
    forecaster: Forecaster | None = None

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._paths: Mapping[str, Path] = {}
        self._typed: QLineEdit | None = None

    @property
    def text(self) -> str:
        return self._typed.text() if self._typed else ""

    @property
    def _path(self) -> Path:
        """Of the screen's first model."""
        return next(iter(self._paths.values()))

    def text_line(self) -> QLineEdit:
        self._typed = named(QLineEdit(maxLength=200), tr("Text"), tr("Type a text of your own."))
        self._typed.setFont(scaled_font(1.25))
        self._typed.textEdited.connect(self.refresh)
        keep(f"lessons.{type(self).__name__.lower()}", text=self._typed)
        return self._typed

    def arrange(self, title: str, top: QWidget, content: QWidget, *controls: QWidget) -> None:
        self._view = view_of(content)
        self.setLayout(column(Card(title, panel(top, self._view, stretch=self._view), *controls)))

    def present(self, screen: Screen, paths: Mapping[str, Path]) -> None:
        """What the student typed stays from step to step."""
        self.asked, self._paths = screen, paths
        if self._typed and not self.text.strip():
            self._typed.setText(screen.typed)
        self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def work(self, task: Task[T], show: Callable[[T], object]) -> None:
        def done(found: T) -> None:
            show(found)
            self._view.show_content()

        self._jobs.start(self, task, done, failed=self._view.show_message)
