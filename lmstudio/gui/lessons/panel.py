"""The student's side panel: one step at a time of a lesson or of their assignment."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui import dialogs
from lmstudio.gui.lessons.contents import Contents
from lmstudio.gui.lessons.question import ROLES, QuestionBox
from lmstudio.gui.lessons.stage import Stage
from lmstudio.gui.lessons.words import paragraph, show_page, side_width
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import (
    allow,
    button,
    column,
    label,
    panel,
    quiet_text,
    row,
    scrolling,
    set_style,
    tool,
)
from lmstudio.lessons.answers import Attempt
from lmstudio.lessons.course import course
from lmstudio.lessons.downloads import bytes_lacking
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import Step, Worksheet

_PREVIEW = "preview"


class LessonPanel(QFrame):
    """It keeps nothing of its own: the place and the answers go straight into the project."""

    close_wanted = Signal()
    hand_in_wanted = Signal()
    material: Material
    step: Step

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage = stage
        self.preview: Material | None = None  # a teacher's draft, in place of all else
        self.boxes: list[QuestionBox] = []
        self._shown: object = None
        self._failure = ""
        self._title, self._count = label(role="quiet", wrap=True), label(role="quiet")
        help = tr("Opens what this step needs.")
        self.set_up, self.state = button("", self._set_up, help, primary=True), quiet_text()
        self.back = button(tr("Back"), partial(self._move, -1), tr("The step before."), "left")
        self.next = button(tr("Next"), partial(self._move, 1), tr("The next step."), "right")
        help = tr("See what will be sent, and save it for your teacher.")
        self.hand_in = button(tr("Hand in…"), self.hand_in_wanted.emit, help, "export")
        self.contents = Contents()
        self.contents_button = tool("contents", self._toggle_contents, tr("Contents"))
        help = tr("Clears your answers to the lesson that is open.")
        self.again = button(tr("Start this lesson again"), self._start_again, help, "again")
        self._arrange()
        self.contents.chosen.connect(self.go_to)
        stage.changed.connect(self._show_state)
        stage.failed.connect(self._explain)
        self.go_to(stage.project.lesson)

    def _arrange(self) -> None:
        self.setObjectName("lessons")
        self.setFixedWidth(side_width(self))
        close = tool("close", self.close_wanted.emit, tr("Close this panel"))
        top = row(self.contents_button, self._title, close, margin=6, stretch=self._title)
        self.scroller = scrolling(column())
        self._setting_up = panel(self.set_up, self.state, gap=4)
        moves = row(self.back, None, self._count, None, self.next)
        self._moves = panel(moves)
        foot = column(self.hand_in, self.again, self._moves, margin=8, gap=6)
        self.setLayout(column(top, self.scroller, self.contents, foot, gap=0))

    @property
    def sheet(self) -> Worksheet:
        return self.material.sheet

    def take_focus(self) -> None:
        """At what is to be done first, which may be a prediction."""
        asked = [box.field for box in self.boxes if box.question.role == "prediction"]
        parts = [part for field in asked for part in field.findChildren(QWidget)]
        typed = (part for part in parts if part.focusPolicy() & Qt.FocusPolicy.TabFocus)
        next(filter(QWidget.isEnabled, [*typed, self.set_up, self.next]), self).setFocus()

    def materials(self) -> list[Material]:
        assigned = filter(None, [self.stage.project.assignment])
        return [self.preview] if self.preview else [*assigned, *map(Material, course())]

    def try_out(self, draft: Material | None, step_id: str = "") -> None:
        """With None, the preview ends. Its answers are never kept."""
        attempts = self.stage.project.attempts
        self.stage.change(attempts={id: attempts[id] for id in attempts if id != _PREVIEW})
        self.preview = draft and replace(draft, sheet=draft.sheet.without_keys().but(id=_PREVIEW))
        self.go_to(_PREVIEW if draft else self.stage.project.lesson, step_id)

    def follow_project(self) -> None:
        """An assignment may have been opened, or that undone."""
        lesson = self.stage.project.lesson
        if self.material not in self.materials() or not (self.preview or lesson == self.sheet.id):
            self.go_to(lesson)

    def go_to(self, id: str, step_id: str = "") -> None:
        """A worksheet's id leads to where the student left it. A step's own id will do too."""
        materials = self.materials()
        found = [each for each in materials if each.sheet.id == id]
        with_step = [each for each in materials if any(s.id == id for s in each.sheet.steps)]
        self.material = [*found, *with_step, *materials][0]
        sheet, attempt = self.sheet, self.stage.attempt(self.sheet)
        wanted = (step_id or attempt.step) if found else id
        self.step = next((step for step in sheet.steps if step.id == wanted), sheet.steps[0])
        if self.stage.busy:
            self.stage.stop()
        self.stage.record(sheet, attempt.but(step=self.step.id), opened=not self.preview)
        self._failure = ""
        self._lay_out()
        self._list(False)

    def _lay_out(self) -> None:
        sheet, step, is_lesson = self.sheet, self.step, self.sheet in course()
        place = sheet.steps.index(step)
        self._title.setText(self._title_of(sheet))
        self._count.setText(tr("{step} of {count}", step=place + 1, count=len(sheet.steps)))
        self.hand_in.setVisible(self.material == self.stage.project.assignment)
        allow(self.back, "" if self._neighbour(-1) else tr("This is the first step."))
        self.next.setText(tr("Next") if self._neighbour(1) else tr("Finish"))
        questions = sorted(step.questions, key=lambda each: list(ROLES).index(each.role))
        self.boxes = [QuestionBox(self.stage, self.material, q, not is_lesson) for q in questions]
        for box in self.boxes:
            box.answered.connect(self._show_state)
            box.spoke.connect(partial(self._scroll_to, box.verdict))
        words = [label(step.title, "heading", True)] if step.title else []
        words += [paragraph(step.text, sheet.markup)] if step.text else []
        look = [label(tr("Look for"), "heading"), paragraph(step.look_for, sheet.markup)]
        before, after = self.boxes[: len(step.predictions)], self.boxes[len(step.predictions) :]
        self._result = panel(*[panel(*look, gap=2)] * bool(step.look_for), *after, gap=14)
        show_page(
            self.scroller, column(*words, *before, self._setting_up, self._result, None, gap=12)
        )
        self._shown = None
        self._show_state()

    def _title_of(self, sheet: Worksheet) -> str:
        if sheet in course():
            return f"{course().index(sheet) + 1}. {sheet.title}"
        return tr("Preview: {title}", title=sheet.title) if self.preview else sheet.title

    def _neighbour(self, by: int) -> tuple[str, str] | None:
        """One lesson leads on to the next."""
        sheets = course() if self.sheet in course() else [self.sheet]
        places = [(sheet.id, step.id) for sheet in sheets for step in sheet.steps]
        place = places.index((self.sheet.id, self.step.id)) + by
        return places[place] if 0 <= place < len(places) else None

    def _move(self, by: int) -> None:
        if neighbour := self._neighbour(by):
            self.go_to(*neighbour)
        else:  # which shows what is still unanswered
            self._toggle_contents()

    def _toggle_contents(self) -> None:
        listing = self.contents.isHidden()
        if listing:
            sheets = [(self._title_of(each.sheet), each.sheet) for each in self.materials()]
            self.contents.fill(sheets, self.stage.project.attempts, self.sheet.id)
        self._list(listing)
        (self.contents if listing else self.next).setFocus()

    def _list(self, listing: bool) -> None:
        for part in (self.scroller, self._moves):
            part.setHidden(listing)
        self.contents.setVisible(listing)
        self.again.setVisible(listing and self.sheet in course())

    def _start_again(self) -> None:
        question = tr("Your answers to “{title}” will be cleared.", title=self.sheet.title)
        if dialogs.confirm(self, question, tr("Start again")):
            self.stage.record(self.sheet, Attempt())
            self.go_to(self.sheet.id)

    def _set_up(self) -> None:
        self._failure, self._shown = "", None
        for question in self.step.predictions:
            self.stage.answer(self.sheet, question, final=True)
        if self.stage.busy:
            self.stage.stop()
        elif self.step.screen:
            self.stage.play(self.material, self.step.screen, lent=self.sheet in course())
        self._show_state()

    def _show_state(self) -> None:
        stage, screen, attempt = self.stage, self.step.screen, self.stage.attempt(self.sheet)
        if self._shown == (
            state := (stage.screen, stage.busy, stage.doing, attempt, self._failure)
        ):
            return
        self._shown, note = state, stage.doing
        pending = [each for each in self.step.predictions if not attempt.to(each).final]
        if stage.busy:
            title = tr("Stop")
        elif not screen:
            title = tr("Go on")
        elif lacking := bytes_lacking(screen):
            title = tr("Download {size} and set up", size=byte_size(lacking))
            note = tr("This step needs the internet. Next skips it.")
        elif stage.untrained(self.material, screen, lent=self.sheet in course()):
            title = tr("Set up and train")
        else:
            title = tr("Set up again") if stage.shows(screen) and not pending else tr("Set up")
        unmade = not all(attempt.to(each).answers(each) for each in pending)
        allow(self.set_up, why_not := tr("Make your prediction first.") if unmade else "")
        note = why_not or note
        self.set_up.setText(title)
        self.state.setText(self._failure or note)
        set_style(self.state, "role", "error" if self._failure else "quiet")
        self.state.setVisible(bool(self._failure or note))
        self._setting_up.setVisible(bool(screen or pending))
        self._result.setHidden(bool(pending))
        for box in self.boxes:
            box.show_state()

    def _explain(self, error: StudioError) -> None:
        self._failure = worded(error) * self.isVisible()

    def _scroll_to(self, part: QWidget) -> None:
        # A longer text reaches the page's height only after a round of events for each layout.
        QTimer.singleShot(80, part, partial(self.scroller.ensureWidgetVisible, part))
