"""Declaring which controls belong to the project. state/keeper.py stores and restores them."""

import itertools
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSpinBox, QWidget

from lmstudio.project.project import Project

_ORDER = itertools.count()


class Kept(QObject):
    """A value of `control`, stored under `name` where it differs from the usual one.

    With `usual`, that follows from the project's settings, and only a draft differs from it.
    A control of our own says what to store of it as plain JSON, with `stored` and `restore`.
    """

    def __init__(
        self,
        name: str,
        control: QWidget,
        read: Callable[[], Any] | None = None,
        write: Callable[[Any], object] | None = None,
        usual: Callable[[Project], Any] | None = None,
    ) -> None:
        super().__init__(control)
        self.name, self.control, self.order = name, control, next(_ORDER)
        self.read, self.write = read or self._read, write or self._write
        first = self.read()
        self.usual = usual or (lambda _: first)
        is_setting = isinstance(control, QComboBox | QCheckBox | QSpinBox)
        undoable = is_setting and not name.endswith(".view")
        self.field = "drafts" if usual else "controls" if undoable else "views"  # of the project
        if usual and isinstance(control, QLineEdit):
            control.editingFinished.connect(lambda: control.setModified(False))
            control.installEventFilter(self)

    def eventFilter(self, edit: Any, event: Any) -> bool:
        """Once a setting or query has been entered, the keys for undo are the project's."""
        if event.type() != QEvent.Type.ShortcutOverride or edit.isModified():
            return False
        return any(
            map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo))
        )

    def _read(self) -> Any:
        control = self.control
        if hasattr(control, "stored"):
            return control.stored()
        return control.metaObject().userProperty().read(control)  # a text, a tick or a number

    def _write(self, value: Any) -> None:
        control = self.control
        if hasattr(control, "restore"):
            control.restore(value)
            return
        control.metaObject().userProperty().write(control, value)
        if isinstance(control, QLineEdit):
            control.textEdited.emit(control.text())


def keep(prefix: str, /, **controls: QWidget) -> None:
    """What a control holds now is its default. The names are stored in projects, so they must not
    change. The name `view` is for what is merely on show: changing that is no work to save."""
    for name, control in controls.items():
        Kept(f"{prefix}.{name}", control)
