"""Handing an assignment out, showing its instructions, and handing it in."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task, as_task
from lmstudio.classroom import assignment, work
from lmstudio.classroom.assignment import Assignment
from lmstudio.gui import dialogs
from lmstudio.gui.shell.frame import Frame
from lmstudio.gui.state.keeper import Keeper
from lmstudio.gui.widgets.layout import add_action, label, named, raw_text, tick
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import Step, Worksheet
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import open_model
from lmstudio.runs.sharing import Disclosure, disclose_model, shown_name


class Classroom:
    def __init__(self, window: Frame) -> None:
        self._window, self._workspace = window, window.workspace

    def fill_menu(self, menu: QMenu) -> None:
        add_action(menu, tr("Hand &out an assignment…"), self.hand_out)
        add_action(menu, tr("O&pen an assignment…"), partial(self._choose, assignment.ENDING))
        add_action(menu, tr("Hand &in the chosen model…"), self.hand_in)
        add_action(menu, tr("&Score handed-in work…"), partial(self._choose, work.ENDING, ".zip"))

    def open(self, path: Path) -> None:
        self._workspace.jobs.call(self, partial(assignment.open_assignment, path), self._adopt)

    def hand_out(self) -> None:
        try:
            experiment = self._window.train.setup.experiment()
        except StudioError as error:
            self._window.notice.show_error(error)
            return
        chosen = self._workspace.registry.chosen

        def look() -> Task[tuple[str, str]]:
            lines = [(yield from assignment.describe_assignment(experiment))]
            if experiment.start:
                name = shown_name(open_model(Path(experiment.start)))
                lines.append(tr("The model to start from: {name}", name=name))
            return "\n".join(filter(None, lines)), shown_name(open_model(chosen))

        self._workspace.jobs.start(
            "hand out", look(), lambda found: self._ask_teacher(experiment, chosen, *found)
        )

    def _ask_teacher(self, experiment: Experiment, chosen: Path, holds: str, name: str) -> None:
        title = named(QLineEdit(), tr("Title"))
        instructions = self._editor(tr("Instructions"), "")
        dialogs.keep_unsent(self._window, "title", title)
        dialogs.keep_unsent(self._window, "instructions", instructions)
        contents = self._editor(tr("What the file will hold"), holds)
        contents.setReadOnly(True)
        with_model = tick(tr("Include the chosen model"), name)
        agreed = dialogs.ask(
            self._window,
            tr("Hand out an assignment"),
            tr("One file will hold all that stands here, and nothing else of your files."),
            *(label(tr("Title")), title, label(tr("Instructions")), instructions),
            *(label(tr("Texts and settings")), contents, with_model, label(name, "quiet", True)),
        )
        if agreed:
            model = str(chosen) if with_model.isChecked() else None
            made = Assignment(title.text().strip(), raw_text(instructions), experiment, model)
            write = partial(assignment.write_assignment, assignment=made)
            self._save(_disclose(experiment.start, model), made.title, assignment.ENDING, write)

    def hand_in(self) -> None:
        registry, preferences = self._workspace.registry, self._workspace.preferences
        entry, checkpoint = registry.entries[registry.chosen], registry.checkpoint
        keeper = self._window.findChild(Keeper)
        task = keeper and keeper.project.assignment
        title = task.sheet.title if task else ""
        student = named(QLineEdit(preferences.get("student", "")), tr("Your name"))
        answer = self._editor(tr("Your answer"), "")
        prompt = tr(
            "One file will hold the model “{name}”, its settings and your answer.", name=entry.name
        )
        parts = (label(tr("Your name")), student, label(tr("Your answer")), answer)
        student.textChanged.connect(partial(preferences.set, "student"))
        dialogs.keep_unsent(self._window, f"answer to {title}", answer)
        if not dialogs.ask(self._window, tr("Hand in"), prompt, *parts):
            return
        cover = work.Cover(student.text(), raw_text(answer), title)
        load = cache(partial(entry.load, checkpoint))  # the model that is measured is the one saved

        def look() -> Task[Disclosure]:
            return (yield from disclose_model(load()))

        def write(path: Path) -> Task[None]:
            return as_task(lambda: work.write_work(path, load(), cover))

        self._save(look(), cover.student, work.ENDING, write)

    def _save(
        self, look: Task[Disclosure], name: str, ending: str, write: Callable[[Path], Task[None]]
    ) -> None:
        kind = tr("Handed-in work") if ending == work.ENDING else tr("Assignment")

        def save(said: Disclosure) -> None:
            if dialogs.consent(self._window, said):
                dialogs.save_as(self._window, name, {ending: kind}, write)

        self._workspace.jobs.start(ending, look, save)

    @staticmethod
    def _editor(name: str, text: str) -> QPlainTextEdit:
        return named(QPlainTextEdit(text, tabChangesFocus=True), name)

    def _choose(self, *endings: str) -> None:
        self._window.open_wanted.emit(dialogs.choose_files(self._window, tr("Open files"), endings))

    def _adopt(self, opened: Assignment) -> None:
        step = Step("task", text=opened.instructions)
        sheet = Worksheet("assignment", opened.title or tr("Assignment"), (step,))
        shown = Material(sheet, opened.experiment, opened.model)
        change = partial(replace, assignment=shown, lesson=sheet.id, in_lessons=True)
        self._workspace.change_wanted.emit(change)
        if opened.model:
            self._workspace.registry.open(Path(opened.model))
        self._window.show_tab("train")
        self._window.train.adopt(opened.experiment)


def _disclose(*addresses: str | None) -> Task[Disclosure]:
    said = Disclosure()
    for address in filter(None, addresses):
        said += yield from disclose_model(open_model(Path(address)))
    return said
