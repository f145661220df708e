"""Handing an assignment out, showing its instructions, and handing it in."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom import assignment, work
from lmstudio.classroom.assignment import Assignment
from lmstudio.gui import dialogs
from lmstudio.gui.widgets.layout import add_action, button, label, named, raw_text, tick, tool
from lmstudio.gui.widgets.panels import Card
from lmstudio.gui.widgets.token_text import TokenText

if TYPE_CHECKING:
    from lmstudio.gui.window import MainWindow


class Classroom(Card):
    """The instructions stay in sight on every tab until they are closed."""

    def __init__(self, window: "MainWindow") -> None:
        self.instructions = TokenText(tr("Instructions"), read_only=True)
        hand_in = button(
            tr("Hand in…"), self.hand_in, tr("Save the chosen model for your teacher.")
        )
        super().__init__("", self.instructions, hand_in, tool("close", self.close, tr("Close")))
        self._window, self._workspace = window, window.workspace
        self.assignment: Assignment | None = None
        self.hide()

    def fill_menu(self, menu: QMenu) -> None:
        add_action(menu, tr("Hand &out an assignment…"), self.hand_out)
        add_action(menu, tr("O&pen an assignment…"), partial(self._choose, assignment.ENDING))
        add_action(menu, tr("Hand &in the chosen model…"), self.hand_in)
        add_action(menu, tr("&Score handed-in work…"), partial(self._choose, work.ENDING, ".zip"))

    def open(self, path: Path) -> None:
        self._workspace.jobs.call(self, partial(assignment.open_assignment, path), self._adopt)

    def hand_out(self) -> None:
        shelf = self._workspace.shelf
        try:
            experiment = self._window.train.setup.experiment()
        except StudioError as error:
            self._window.notice.show_error(error)
            return
        title = named(QLineEdit(), tr("Title"))
        instructions = named(QPlainTextEdit(tabChangesFocus=True), tr("Instructions"))
        with_model = tick(tr("Include the chosen model"), shelf.entries[shelf.chosen].name)
        prompt = tr(
            "One file will hold {name} and the settings of the Train tab.",
            name=experiment.source.name,
        )
        parts = (label(tr("Title")), title, label(tr("Instructions")), instructions, with_model)
        if dialogs.ask(self._window, tr("Hand out an assignment"), prompt, *parts):
            model = str(shelf.chosen) if with_model.isChecked() else None
            made = Assignment(title.text().strip(), raw_text(instructions), experiment, model)
            write = partial(assignment.write_assignment, assignment=made)
            dialogs.save_as(self._window, made.title, {assignment.ENDING: tr("Assignment")}, write)

    def hand_in(self) -> None:
        shelf, preferences = self._workspace.shelf, self._workspace.preferences
        entry, checkpoint = shelf.entries[shelf.chosen], shelf.checkpoint
        student = named(QLineEdit(preferences.get("student", "")), tr("Your name"))
        answer = named(QPlainTextEdit(tabChangesFocus=True), tr("Your answer"))
        prompt = tr(
            "One file will hold the model “{name}”, its settings and your answer.", name=entry.name
        )
        parts = (label(tr("Your name")), student, label(tr("Your answer")), answer)
        if not dialogs.ask(self._window, tr("Hand in"), prompt, *parts):
            return
        preferences.set("student", student.text())
        cover = work.Cover(student.text(), raw_text(answer), self.title.text())

        def write(path: Path) -> Task[None]:
            yield Progress(tr("Writing {name}", name=path.name))
            work.write_work(path, entry.load(checkpoint), cover)

        dialogs.save_as(self._window, cover.student, {work.ENDING: tr("Handed-in work")}, write)

    def _choose(self, *endings: str) -> None:
        self._window.open(dialogs.choose_files(self._window, tr("Open files"), endings))

    def show_assignment(self, opened: Assignment) -> None:
        self.assignment = opened
        self.title.setText(opened.title or tr("Assignment"))
        self.instructions.setPlainText(opened.instructions)
        lines = min(1 + opened.instructions.count("\n") + len(opened.instructions) // 150, 4)
        self.instructions.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 12)
        self.show()

    def _adopt(self, opened: Assignment) -> None:
        self.show_assignment(opened)
        if opened.model:
            self._workspace.shelf.open(Path(opened.model))
        self._window.show_tab("train")
        self._window.train.adopt(opened.experiment)
