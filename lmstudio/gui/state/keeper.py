"""Between the window and its project: reading it off, showing it, saving it and undoing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.kept import Kept
from lmstudio.project.autosave import Autosave, set_aside
from lmstudio.project.history import History
from lmstudio.project.project import Project

_LOOK_EVERY = 400  # milliseconds
_SAVE_SHARE = 0.05  # the most that saving may take of the time, as with a huge pasted text
_FIELDS = ("controls", "views", "drafts")


class Part(Protocol):
    """A part of the window that has some of the project's fields."""

    def project_fields(self, project: Project) -> dict[str, Any]: ...
    def show_project(self, project: Project) -> None: ...


class Keeper(QObject):
    """It looks for changes and is not told of them, so no control can forget to tell."""

    changed = Signal()

    def __init__(
        self, window: QWidget, workspace: Workspace, parts: Sequence[Part], autosave: Autosave
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._parts = window, workspace, parts
        self.autosave, self.project = autosave, Project()
        self.history = History(self.project)
        self.own_work: Callable[[Project], Project] = lambda project: project  # see lessons/stage
        self._waiting: dict[str, tuple[str, Any]] = {}  # for a control that cannot take it yet
        self._amending = False  # until what was undone has come to rest
        self._own, self._is_saved = self.project, False  # as last seen by `save`
        self._next_save, self._refused = 0.0, False
        self._timer = QTimer(self, interval=_LOOK_EVERY)
        self._timer.timeout.connect(self.look)
        self._timer.start()
        workspace.change_wanted.connect(lambda change: self.show(change(self.current())))

    def current(self) -> Project:
        """The project as the window has it now."""
        project = self.project
        for part in self._parts:
            project = replace(project, **part.project_fields(project))
        values: dict[str, Any] = {field: {} for field in _FIELDS}
        for kept in self._controls():
            if (value := kept.read()) != kept.usual(project):
                values[kept.field][kept.name] = value
        if self._workspace.loading:  # the forms have not yet heard of the new text
            values["drafts"] = dict(project.drafts)
        for name, (field, value) in self._waiting.items():
            values[field][name] = value
        self.project = replace(project, **values)
        return self.project

    def show(self, project: Project) -> None:
        self.project = project
        for part in self._parts:
            part.show_project(project)
        self._waiting = {
            name: (field, value)
            for field in _FIELDS
            for name, value in getattr(project, field).items()
        }
        for kept in self._controls():
            if kept.name not in self._waiting:
                _put(kept, kept.usual(project))
        self._hand_out()

    def begin(self, project: Project, history: History | None = None) -> None:
        self.show(project)
        self.history, self._own = history or History(project), project

    def change(self, **fields: Any) -> None:
        self.show(replace(self.current(), **fields))

    def undo(self, steps: int = -1) -> None:
        """With 1, redo."""
        self.history.record(self.current(), self._amending)
        if self.history.can_go(steps):
            self.show(self.history.go(steps))
            self._amending = True
            self.changed.emit()

    def save(self) -> None:
        project, began = self.own_work(self.current()), time.monotonic()
        if project != self._own or not self._is_saved:
            self.changed.emit()
            if self._own.source.pasted not in ("", project.source.pasted):
                set_aside(self._own)
            self.autosave.save(project)
            self._own, self._is_saved, self._refused = project, True, False
            self._next_save = began + (time.monotonic() - began) / _SAVE_SHARE

    def close(self) -> None:
        """Save for the last time."""
        if self._timer.isActive():
            self.save()
            self.stop()
            self.autosave.release()

    def stop(self) -> None:
        self._timer.stop()

    def look(self) -> None:
        self._hand_out()
        project = self.current()
        if not self._workspace.loading:
            self.history.record(project, self._amending)
            self._amending = False
        try:
            if time.monotonic() >= self._next_save:
                self.save()
        except StudioError as error:
            if not self._refused:  # said once, and tried again all the same
                self._workspace.jobs.failed.emit(error)
            self._refused = True

    def _hand_out(self) -> None:
        """A list may get its entries only once it is on show, and a new text resets the forms."""
        idle = all(job.patient for job in self._workspace.jobs.active)
        for kept in self._controls() if self._waiting else ():
            if kept.name in self._waiting:
                taken = _put(kept, self._waiting[kept.name][1])
                safe = kept.field != "drafts" or not self._workspace.loading
                if (taken and safe) or (idle and kept.control.isVisible()):
                    del self._waiting[kept.name]

    def _controls(self) -> list[Kept]:
        return sorted(self._window.findChildren(Kept), key=lambda kept: kept.order)


def _put(kept: Kept, value: Any) -> bool:
    if kept.read() != value:
        try:
            kept.write(value)
        except (TypeError, ValueError, OverflowError):  # the file was edited by hand
            return True
    return bool(kept.read() == value)
