"""The teacher's side panel, in which a worksheet is written beside the live app."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QToolButton

from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, tr
from lmstudio.classroom.assignment import ENDING, is_plain, open_assignment
from lmstudio.classroom.keys import find_keys
from lmstudio.gui import dialogs
from lmstudio.gui.lessons.question_form import QuestionForm
from lmstudio.gui.lessons.stage import Stage
from lmstudio.gui.lessons.words import Writing, show_page, side_width
from lmstudio.gui.shell.frame import TABS
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import (
    Choice,
    add_action,
    button,
    column,
    label,
    named,
    quiet_text,
    row,
    scrolling,
    tool,
)
from lmstudio.lessons import editing
from lmstudio.lessons.course import course
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import OWN, Question, Screen, Step


class Editor(QFrame):
    """It keeps nothing of its own: whatever is typed goes straight into the project's draft."""

    close_wanted = Signal()
    preview_wanted = Signal()
    save_wanted = Signal()

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage = stage
        self.forms: list[QuestionForm] = []
        self.title = named(QLineEdit(placeholderText=tr("The worksheet's title")), tr("Title"))
        self.steps = Choice(tr("Step"), tr("The step that you are writing."))
        self.add_step = tool("add", self._add_step, tr("Add a step after this one"))
        self.step_menu = self._order_menu(self._step_place, self._move_step)
        self.scroller, self.error = scrolling(column()), label(role="error", wrap=True)
        help = tr("Go through it as a student would.")
        self.preview = button(
            tr("Preview"), partial(self._finish, self.preview_wanted), help, "play"
        )
        help = tr("See what will be sent, and write the file to hand out.")
        self.save = button(tr("Hand out…"), partial(self._finish, self.save_wanted), help, "export")
        self._arrange()
        self.title.textEdited.connect(lambda title: self._change_sheet(title=title))
        self.steps.activated.connect(lambda: self.go_to(self.steps.value))
        stage.changed.connect(self._show_state)
        stage.failed.connect(self._explain)

    def _arrange(self) -> None:
        self.setObjectName("lessons")
        self.setFixedWidth(side_width(self))
        self.start_menu = tool(
            "folder", None, tr("Start a new worksheet, copy a lesson or open one")
        )
        self.start_menu.setMenu(menu := QMenu(self))
        add_action(menu, tr("New worksheet"), lambda: self.start_from(editing.new_draft()))
        menu.addMenu(lessons := QMenu(tr("Copy a lesson"), menu))
        for number, lesson in enumerate(course(), 1):
            copy = partial(lambda like: self.start_from(editing.new_draft(like)), lesson)
            add_action(lessons, f"{number}. {lesson.title}", copy)
        add_action(menu, tr("Open one that was handed out…"), self._open)
        close = tool("close", self.close_wanted.emit, tr("Close this panel"))
        top = row(self.start_menu, self.title, close, gap=4)
        steps = row(self.steps, self.add_step, self.step_menu, gap=4, stretch=self.steps)
        foot = column(self.error, row(self.preview, self.save), margin=8, gap=6)
        self.setLayout(column(column(top, steps, margin=8, gap=6), self.scroller, foot, gap=0))

    @property
    def draft(self) -> Material:
        assert self.stage.project.draft
        return self.stage.project.draft

    @property
    def step(self) -> Step:
        steps, wanted = self.draft.sheet.steps, self.stage.project.editing
        return next((step for step in steps if step.id == wanted), steps[0])

    def go_to(self, step_id: str = "") -> None:
        self.stage.change(draft=self.stage.project.draft or editing.new_draft(), editing=step_id)
        self.stage.change(editing=self.step.id)
        self.title.setText(self.draft.sheet.title)
        self.title.setCursorPosition(0)
        self._lay_out()

    def put_away(self) -> None:
        draft = self.stage.project.draft
        self.stage.change(
            editing="", draft=None if draft and editing.is_blank(draft.sheet) else draft
        )

    def start_from(self, draft: Material) -> None:
        question = tr("The worksheet that you are writing will be replaced.")
        if editing.is_blank(self.draft.sheet) or dialogs.confirm(self, question, tr("Replace it")):
            self.stage.change(draft=draft)
            self.go_to()
            if draft.experiment:  # its text is what goes out with it
                self.stage.workspace.change_wanted.emit(
                    lambda p: p.with_experiment(draft.experiment)
                )

    def _open(self) -> None:
        def adopt(found: tuple[Material, bool]) -> None:
            self.start_from(found[0])
            if not found[1]:
                cause = tr(
                    "The answer keys of this worksheet are not on this computer, so it has come "
                    "without them."
                )
                self._explain(StudioError(cause))

        for path in dialogs.choose_files(self, tr("Open files"), (ENDING,))[:1]:
            read = partial(_with_keys, Path(path))
            self.stage.workspace.jobs.call(self, read, adopt, self._explain)

    def _lay_out(self, stay: bool = False) -> None:
        step, scrolled = self.step, self.scroller.verticalScrollBar().value()
        heading = QLineEdit(step.title, placeholderText=tr("The step's title"))
        self.heading = named(heading, tr("The step's title"))
        self.text = Writing(tr("What the student reads first"), step.text, 3)
        self.look_for = Writing(tr("What to look for (optional)"), step.look_for, 1)
        self.heading.textEdited.connect(lambda title: self._change_step(title=title))
        self.text.textChanged.connect(lambda: self._change_step(text=self.text.text()))
        self.look_for.textChanged.connect(lambda: self._change_step(look_for=self.look_for.text()))
        models = self.draft.names(step.screen) if step.screen else {}
        self.forms = [self._form(place, each, models) for place, each in enumerate(step.questions)]
        help = tr("Add a question to this step.")
        self.add_question = button(tr("Add a question"), self._add_question, help, "add")
        screen = self._screen_part(step.screen, models)
        parts = (self.heading, self.text, screen, self.look_for, *self.forms, self.add_question)
        show_page(self.scroller, column(*parts, None))
        self.look_for.setVisible(bool(step.screen or step.look_for))
        QTimer.singleShot(
            0, self, partial(self.scroller.verticalScrollBar().setValue, scrolled * stay)
        )
        self._list_steps()
        self._show_state()

    def _screen_part(self, screen: Screen | None, models: dict[str, str]) -> QFrame:
        help = tr("Set the app up as the student should see it, then click here.")
        self.use = button(tr("Use this screen"), self._use_screen, help, primary=True)
        self.show_screen = tool("play", self._play, tr("Show this step's screen"))
        remove = tool("close", partial(self._change_screen, None), tr("Leave the screen out"))
        whose = {False: listed(models.values()) or tr("No model")} if [*models] != [OWN] else {}
        whose |= {True: tr("The student's own run")}
        self.whose = Choice(tr("Models"), tr("The models that the student sees here."), whose)
        self.whose.activated.connect(self._choose_models)
        self.state = quiet_text()
        card = QFrame()
        card.setObjectName("card")
        buttons = row(self.use, self.show_screen, remove, gap=4, stretch=self.use)
        card.setLayout(column(buttons, self.state, self.whose, margin=8, gap=6))
        self.show_screen.setVisible(bool(screen))
        remove.setVisible(bool(screen))
        self.whose.setVisible(bool(screen and screen.tab in list(TABS)[2:]))
        return card

    def _form(self, place: int, question: Question, models: dict[str, str]) -> QuestionForm:
        menu = self._order_menu(
            lambda: (place, len(self.forms)), partial(self._move_question, place)
        )
        form = QuestionForm(question, models, menu)
        form.changed.connect(lambda: self._change_step(questions=self._questions()))
        return form

    def _questions(self) -> tuple[Question, ...]:
        return tuple(form.question for form in self.forms)

    def _order_menu(
        self, where: Callable[[], tuple[int, int]], move: Callable[[int], object]
    ) -> QToolButton:
        made = tool("more", None, tr("Move or remove"))
        made.setMenu(menu := QMenu(made))
        titles = {-1: tr("Move up"), 1: tr("Move down"), 0: tr("Remove")}
        actions = {by: add_action(menu, title, partial(move, by)) for by, title in titles.items()}

        def offer() -> None:
            place, count = where()
            for by, action in actions.items():
                action.setEnabled(0 <= place + by < count)

        menu.aboutToShow.connect(offer)
        return made

    def _list_steps(self) -> None:
        steps = enumerate(self.draft.sheet.steps, 1)
        self.steps.offer(
            {
                s.id: f"{n}. {s.title}" if s.title else tr("Step {number}", number=n)
                for n, s in steps
            }
        )
        self.steps.choose(self.step.id)
        self.error.hide()

    def _show_state(self) -> None:
        if not (self.stage.project.draft and self.steps.count()):
            return
        screen, said = (
            self.step.screen,
            tr("Without a screen, the app stays as the student has it."),
        )
        if screen:
            text = self.draft.source(screen.source).name if screen.source else ""
            typed = screen.typed[:30].replace("\n", " ") + "…" * (len(screen.typed) > 30)
            parts = (
                tr(TABS[screen.tab]) if screen.tab in TABS else tr("Lesson"),
                text,
                typed,
            )
            said = "  ·  ".join(filter(None, parts))
        self.state.setText(self.stage.doing or said)
        self.use.setEnabled(not self.stage.busy)

    def _explain(self, error: StudioError) -> None:
        self.error.setText(worded(error))
        self.error.show()

    def _change_sheet(self, **changes: Any) -> None:
        draft = self.draft
        self.stage.change(draft=Material(draft.sheet.but(**changes), draft.experiment, draft.model))
        self._list_steps()

    def _change_step(self, **changes: Any) -> None:
        self._change_sheet(
            steps=editing.with_step(self.draft, self.step.but(**changes)).sheet.steps
        )

    def _step_place(self) -> tuple[int, int]:
        return self.steps.currentIndex(), self.steps.count()

    def _add_step(self) -> None:
        steps, place, new = (
            self.draft.sheet.steps,
            self.steps.currentIndex() + 1,
            Step(editing.new_id()),
        )
        self._change_sheet(steps=(*steps[:place], new, *steps[place:]))
        self.go_to(new.id)
        self.heading.setFocus()

    def _move_step(self, by: int) -> None:
        step, place = self.step, self.steps.currentIndex()
        if by or self._may_remove(step):
            steps = editing.moved(self.draft.sheet.steps, place, by) or (Step(editing.new_id()),)
            self.stage.change(draft=editing.tidied(editing.with_steps(self.draft, steps)))
            self.go_to(step.id if by else steps[max(place - 1, 0)].id)

    def _add_question(self) -> None:
        self._change_questions([*self.step.questions, Question(editing.new_id(), "choice")])
        self.forms[-1].prompt.setFocus()
        QTimer.singleShot(0, self, lambda: self.scroller.ensureWidgetVisible(self.add_question))

    def _move_question(self, place: int, by: int) -> None:
        if by or self._may_remove(self.step.questions[place]):
            self._change_questions(editing.moved(self.step.questions, place, by))

    def _change_questions(self, questions: Sequence[Question]) -> None:
        self._change_step(questions=tuple(questions))
        self._lay_out(stay=True)

    def _may_remove(self, thing: Step | Question) -> bool:
        question = tr("What you have written in it will be lost.")
        return editing.is_blank(thing) or dialogs.confirm(self, question, tr("Remove"))

    def _use_screen(self) -> None:
        try:
            self.stage.change(draft=self.stage.capture(self.draft, self.step))
        except StudioError as error:
            self._explain(error)
        else:
            self._lay_out(stay=True)

    def _choose_models(self) -> None:
        if self.whose.value and self.step.screen:
            self._change_screen(self.step.screen.but(models=(OWN,), checkpoint=None))

    def _change_screen(self, screen: Screen | None) -> None:
        changed = editing.with_step(self.draft, self.step.but(screen=screen))
        self.stage.change(draft=editing.tidied(changed))
        self._lay_out(stay=True)

    def _play(self) -> None:
        if self.stage.busy:
            self.stage.stop()
        elif self.step.screen:
            self.stage.play(self.draft, self.step.screen)

    def _finish(self, signal: Any) -> None:
        try:
            editing.require_finished(self.draft.sheet)
        except StudioError as error:
            self._explain(error)
        else:
            signal.emit()


def _with_keys(path: Path) -> tuple[Material, bool]:
    """And whether they were found."""
    opened = open_assignment(path)
    if is_plain(opened.sheet):  # it becomes a worksheet like any other
        return replace(opened, sheet=opened.sheet.but(id=editing.new_id())), True
    found = find_keys(opened.sheet, None)
    return found or opened, bool(found)
