"""Every dialog. They are only for decisions; errors appear in place."""

import os
import re
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from lmstudio.base.language import listed, tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.state.preferences import Preferences
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import column, label, named, raw_text
from lmstudio.runs.sharing import Disclosure
from lmstudio.text.reading.formats import ENDINGS
from lmstudio.text.reading.sources import Source


def choose_files(parent: QWidget, title: str, endings: tuple[str, ...] = ENDINGS) -> list[str]:
    patterns = " ".join("*" + ending for ending in endings)
    filters = f"{tr('Files to open')} ({patterns});;{tr('All files')} (*)"
    dialog = _file_dialog(parent, title, "", filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return dialog.selectedFiles() if _accepted(dialog) else []


def choose_folder(parent: QWidget, title: str) -> list[str]:
    dialog = _file_dialog(parent, title, "", "")
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return dialog.selectedFiles() if _accepted(dialog) else []


def _file_dialog(parent: QWidget, title: str, folder: str, filters: str) -> QFileDialog:
    """Qt's own Chinese lacks two of the labels."""
    dialog = QFileDialog(parent, title, folder, filters)
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of type:"))
    return dialog


def find_source(parent: QWidget, lost: Source) -> Source | None:
    """Its name does not always tell a folder from a file, so then both are offered in turn."""
    title, is_file = tr("Find {name}", name=lost.name), lost.name.lower().endswith(ENDINGS)
    paths = [] if is_file or len(lost.paths) > 1 else choose_folder(parent, title)
    paths = paths or choose_files(parent, title)
    return Source.of(*paths) if paths else None


def choose_target(
    parent: QWidget, name: str, kinds: Mapping[str, str], title: str = ""
) -> Path | None:
    """`kinds` maps endings to their names. The user's own text only suggests a file name."""
    filters = {f"{kind} (*{ending})": ending for ending, kind in kinds.items()}
    dialog = _file_dialog(parent, title or tr("Save as"), _last_folder(), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(re.sub(r"\W+", "-", name).strip("-")[:60] or tr("untitled"))
    if not _accepted(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    Preferences().set("save_folder", str(path.parent))
    return path


def _last_folder() -> str:
    folder = Preferences().get("save_folder", "")
    return folder if os.path.isdir(folder) else ""  # noqa: PTH112 (Path.is_dir raises if denied)


def save_as(
    parent: QWidget,
    name: str,
    kinds: Mapping[str, str],
    write: Callable[[Path], Task[object]],
    written: Callable[[Path], list[Path]] = lambda path: [path],
    title: str = "",
) -> None:
    """Ask where, then write in the background."""
    if path := choose_target(parent, name, kinds, title):
        saved = tr("Saved {path}", path=listed(map(str, written(path))))
        Jobs.of(parent).start(path, write(path), lambda _: announce(parent, saved))


def announce(widget: QWidget, message: str) -> None:
    """A passing word in the status bar."""
    widget.window().statusBar().showMessage(message, 5000)  # type: ignore[attr-defined]


def confirm(parent: QWidget, question: str, action: str) -> bool:
    cancel = QMessageBox.StandardButton.Cancel
    box = QMessageBox(QMessageBox.Icon.Question, action, "", cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    agree = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(cancel)  # so that a stray Enter does not confirm
    _accepted(box)
    return box.clickedButton() is agree


def consent(parent: QWidget, said: Disclosure) -> bool:
    """Whether a file may be written. The user is asked if it gives something away."""
    return not said.needs_a_yes or confirm(parent, str(said), tr("Save it anyway"))


def ask(parent: QWidget, title: str, prompt: str, *fields: QWidget) -> bool:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(480)
    buttons = QDialogButtonBox(
        QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel, dialog
    )
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(label(prompt, wrap=True), *fields, buttons, margin=16))
    return _accepted(dialog)


def ask_line(parent: QWidget, title: str, prompt: str, text: str = "") -> str | None:
    field = named(QLineEdit(text), title)
    field.selectAll()
    return field.text() if ask(parent, title, prompt, field) else None


def ask_text(parent: QWidget, title: str, prompt: str, text: str = "") -> str | None:
    """What was typed before a Cancel is there the next time that the same is asked."""
    field = named(QPlainTextEdit(text, tabChangesFocus=True), title)
    field.setMinimumSize(600, 300)
    name = f"{zlib.crc32((prompt + text).encode(errors='replace')):08x}"
    unsent = keep_unsent(parent, name, field)
    if not ask(parent, title, prompt, field):
        return None
    unsent.pop(name, None)
    return raw_text(field)


def ask_report_notes(parent: QWidget, disclosure: str) -> str | None:
    prompt = tr("Your own words, to stand at the top of the report. You can leave this empty.")
    return ask_text(parent, tr("Notes for the report"), f"{disclosure}\n\n{prompt}")


def keep_unsent(parent: QWidget, name: str, field: QLineEdit | QPlainTextEdit) -> dict[str, str]:
    """What is typed in a dialog's field goes into the project at once, so that it outlives
    Cancel and a crash. Gives all such texts by name."""
    workspace = parent.window().findChild(Workspace)
    assert workspace
    read = field.text if isinstance(field, QLineEdit) else partial(raw_text, field)
    write = field.setText if isinstance(field, QLineEdit) else field.setPlainText
    write(workspace.unsent.get(name, read()))
    field.textChanged.connect(lambda *_: workspace.unsent.update({name: read()}))
    return workspace.unsent


def _accepted(dialog: QDialog) -> bool:
    result = dialog.exec()
    dialog.deleteLater()
    return result == QDialog.DialogCode.Accepted
