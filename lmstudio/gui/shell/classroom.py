"""Handing an assignment out, opening it, and handing it in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr, tr_count
from lmstudio.base.tasks import Task, as_task
from lmstudio.classroom import assignment, work
from lmstudio.gui import dialogs
from lmstudio.gui.shell.frame import Frame
from lmstudio.gui.shell.handing_in import HandingIn
from lmstudio.gui.state.keeper import Keeper
from lmstudio.gui.widgets.layout import add_action, label, named, raw_text, tick
from lmstudio.lessons.answers import Answer, Attempt
from lmstudio.lessons.editing import is_blank, require_finished
from lmstudio.lessons.runs import Material
from lmstudio.project.project import Project
from lmstudio.runs.saved import SavedModel, open_model
from lmstudio.runs.sharing import Disclosure, disclose_model, shown_name


class Classroom(QObject):
    answered = Signal()  # in the dialog that hands in

    def __init__(self, window: Frame) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace

    def fill_menu(self, menu: QMenu) -> None:
        add_action(menu, tr("Hand &out an assignment…"), self.hand_out)
        add_action(menu, tr("O&pen an assignment…"), partial(self._choose, assignment.ENDING))
        add_action(menu, tr("Hand &in…"), self.hand_in)
        add_action(menu, tr("&Mark handed-in work…"), partial(self._choose, work.ENDING, ".zip"))

    def open(self, path: Path) -> None:
        self._workspace.jobs.call(self, partial(assignment.open_assignment, path), self._adopt)

    def hand_out(self) -> None:
        """The worksheet that is being written, or without one a title and instructions."""
        draft = self._keeper.current().draft
        draft = None if draft and is_blank(draft.sheet) else draft
        try:
            if draft:
                require_finished(draft.sheet)
            experiment = (draft and draft.experiment) or self._window.train.setup.experiment()
        except StudioError as error:
            self._window.notice.show_error(error)
            return
        made = replace(draft or Material(assignment.plain_sheet("")), experiment=experiment)
        offered = Path(made.model) if made.model else self._workspace.registry.chosen

        def look() -> Task[tuple[str, str]]:
            lines = [(yield from assignment.describe_assignment(experiment))]
            if experiment.start:
                name = shown_name(open_model(Path(experiment.start)))
                lines.append(tr("The model to start from: {name}", name=name))
            return "\n".join(filter(None, lines)), shown_name(open_model(offered))

        self._workspace.jobs.start(
            "hand out", look(), lambda found: self._ask_teacher(made, offered, *found)
        )

    def _ask_teacher(self, made: Material, offered: Path, holds: str, name: str) -> None:
        sheet, is_plain = made.sheet, assignment.is_plain(made.sheet)
        title, instructions = named(QLineEdit(), tr("Title")), _editor(tr("Instructions"), "")
        about: list[QWidget] = [label(tr("Title")), title, label(tr("Instructions")), instructions]
        if is_plain:
            dialogs.keep_unsent(self._window, "title", title)
            dialogs.keep_unsent(self._window, "instructions", instructions)
        else:
            words = tr_count(
                "The worksheet has {count} question. Its answer keys stay on this computer.",
                "The worksheet has {count} questions. Its answer keys stay on this computer.",
                len(sheet.questions),
            )
            about = [label(sheet.title, "heading", True), label(words, wrap=True)]
        contents = _editor(tr("What the file will hold"), holds)
        contents.setReadOnly(True)
        with_model = tick(tr("Include the chosen model"), name, bool(made.model))
        with_model.setDisabled(bool(made.model))  # a step shows it
        agreed = dialogs.ask(
            self._window,
            tr("Hand out an assignment"),
            tr("One file will hold all that stands here, and nothing else of your files."),
            *about,
            *(label(tr("Texts and settings")), contents, with_model, label(name, "quiet", True)),
        )
        if agreed and made.experiment:
            if is_plain:
                sheet = assignment.plain_sheet(title.text().strip(), raw_text(instructions))
            model, start = str(offered) if with_model.isChecked() else None, made.experiment.start
            made = replace(made, sheet=sheet, model=model)
            write = partial(assignment.write_assignment, assignment=made)
            models = [partial(open_model, Path(each)) for each in (start, model) if each]
            self._save(models, sheet.title, assignment.ENDING, write)

    def hand_in(self) -> None:
        """The open assignment, or without one a model and a few sentences."""
        keeper, registry = self._keeper, self._workspace.registry
        project = keeper.current()
        plain = assignment.as_handed_out(assignment.plain_sheet(""))
        sheet = project.assignment.sheet if project.assignment else plain
        first = {sheet.id: Attempt(answers={"model": Answer(run=str(registry.chosen))})}
        attempts = project.attempts if project.assignment else first | project.attempts
        keeper.project = replace(project, student=project.student.seeded(), attempts=attempts)
        form = HandingIn(keeper, sheet, registry.entries)
        prompt = tr("One file will hold all that stands here, and nothing else of your files.")
        agreed = dialogs.ask(self._window, tr("Hand in"), prompt, form)
        student, answers, chosen = keeper.project.student, form.attempt.answers, form.chosen()
        self.answered.emit()
        # The models that are measured are the ones that are saved.
        loads = {id: cache(entry.load) for id, entry in chosen.items()}

        def write(path: Path) -> None:
            work.write_work(path, student, sheet, answers, {id: f() for id, f in loads.items()})

        if agreed:
            name = f"{student.number} {student.name} {sheet.title}"
            self._save([*loads.values()], name, work.ENDING, lambda p: as_task(partial(write, p)))

    @property
    def _keeper(self) -> Keeper:
        keeper = self._window.findChild(Keeper)
        assert keeper
        return keeper

    def _save(
        self,
        models: Sequence[Callable[[], SavedModel]],
        name: str,
        ending: str,
        write: Callable[[Path], Task[None]],
    ) -> None:
        kind = tr("Handed-in work") if ending == work.ENDING else tr("Assignment")

        def look() -> Task[Disclosure]:
            said = Disclosure()
            for load in models:
                said += yield from disclose_model(load())
            return said

        def save(said: Disclosure) -> None:
            if dialogs.consent(self._window, said):
                dialogs.save_as(self._window, name, {ending: kind}, write)

        self._workspace.jobs.start(ending, look(), save)

    def _choose(self, *endings: str) -> None:
        self._window.open_wanted.emit(dialogs.choose_files(self._window, tr("Open files"), endings))

    def _adopt(self, opened: Material) -> None:
        """Each student has a seed of their own, so no two get the same weights by chance."""
        student, asked = self._keeper.current().student.seeded(), opened.experiment
        assert asked
        asked = replace(asked, settings=replace(asked.settings, seed=student.seed))
        sheet = opened.sheet.but(title=opened.sheet.title or tr("Assignment"))
        theirs = Material(sheet, asked, opened.model, student.seed)

        def begin(project: Project) -> Project:
            begun = replace(project, student=student, assignment=theirs)
            return replace(begun, lesson=sheet.id, in_lessons=True)

        self._workspace.change_wanted.emit(begin)
        if opened.model:
            self._workspace.registry.open(Path(opened.model))
        self._window.show_tab("train")
        self._window.train.adopt(asked)


def _editor(name: str, text: str) -> QPlainTextEdit:
    return named(QPlainTextEdit(text, tabChangesFocus=True), name)
