"""The form that shows a student exactly what will be sent, and chooses its models."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from lmstudio.base.display import figure, perplexity
from lmstudio.base.language import listed, tr
from lmstudio.classroom.assignment import is_plain
from lmstudio.classroom.work import takes_a_run
from lmstudio.gui.state.keeper import Keeper
from lmstudio.gui.state.registry import Entry
from lmstudio.gui.widgets.answer import answer_label
from lmstudio.gui.widgets.layout import (
    Choice,
    column,
    label,
    named,
    panel,
    quiet_text,
    raw_text,
    row,
    scrolling,
)
from lmstudio.lessons.answers import Answer, Attempt
from lmstudio.lessons.worksheet import Question, Worksheet


class HandingIn(QWidget):
    """Whatever is typed or chosen here goes into the project at once."""

    def __init__(self, keeper: Keeper, sheet: Worksheet, entries: Mapping[Path, Entry]) -> None:
        super().__init__()
        self._keeper, self._sheet, self._entries = keeper, sheet, entries
        student = keeper.project.student
        self.name = named(QLineEdit(student.name, maxLength=100), tr("Your name"))
        help = tr("If you have one. It tells you from others of your name.")
        self.number = named(QLineEdit(student.number, maxLength=40), tr("Student number"), help)
        self.name.textChanged.connect(lambda text: self._identify(name=text))
        self.number.textChanged.connect(lambda text: self._identify(number=text))
        self.lacking, self.models = label(role="error", wrap=True), dict[str, Choice]()
        parts = [self._part(*each) for each in enumerate(sheet.questions, 1)]
        answers = scrolling(column(*parts, None, margin=12, gap=14), takes_focus=True)
        answers.setObjectName("card")
        answers.setMinimumSize(600, 340)
        who = row(label(tr("Your name")), self.name, label(tr("Student number")), self.number)
        also = tr("With a model go its settings and curves, and no text that it learnt from.")
        notes = [quiet_text(also)] * bool(self.models)
        self.setLayout(column(who, self.lacking, answers, *notes, stretch=answers))
        self._point_out()

    @property
    def attempt(self) -> Attempt:
        return self._keeper.project.attempts.get(self._sheet.id, Attempt())

    def chosen(self) -> dict[str, Entry]:
        models = self.models.items()
        return {id: self._entries[Path(choice.value)] for id, choice in models if choice.value}

    def _part(self, number: int, question: Question) -> QWidget:
        answer, parts = self.attempt.to(question), list[QWidget]()
        change = partial(self._answer, question)
        if question.kind == "text" and is_plain(self._sheet):  # it may have no panel to type in
            editor = named(QPlainTextEdit(answer.text, tabChangesFocus=True), question.prompt)
            editor.textChanged.connect(lambda: change(text=raw_text(editor)))
            parts.append(editor)
        elif question.kind != "run":
            words = dict(enumerate(question.choices, 1)).get(
                answer.choice or 0, answer.text.strip()
            )
            parts.append(answer_label(question.kind, words, answer.figure))
        if takes_a_run(self._sheet, question):
            parts.append(self._chooser(question, answer, change))
        return panel(label(f"{number}. {question.prompt}", "heading", True), *parts, gap=4)

    def _chooser(self, question: Question, answer: Answer, change: Callable[..., None]) -> Choice:
        names = {str(path): _described(entry) for path, entry in self._entries.items()}
        help = tr("The model that goes to your teacher.")
        choice = self.models[question.id] = Choice(tr("Model"), help, {"": tr("No model")} | names)
        choice.choose(answer.run)
        choice.currentIndexChanged.connect(lambda: change(run=choice.value))
        return choice

    def _identify(self, **changes: Any) -> None:
        project = self._keeper.project
        self._keeper.project = replace(project, student=replace(project.student, **changes))

    def _answer(self, question: Question, **changes: Any) -> None:
        project, attempt = self._keeper.project, self.attempt
        answers = attempt.answers | {question.id: attempt.to(question).but(**changes)}
        attempts = project.attempts | {self._sheet.id: attempt.but(answers=answers)}
        self._keeper.project = replace(project, attempts=attempts)
        self._point_out()

    def _point_out(self) -> None:
        unchosen = self.models.keys() - self.chosen().keys()
        numbers = [
            str(number)
            for number, question in enumerate(self._sheet.questions, 1)
            if question.id in unchosen or not self.attempt.to(question).answers(question)
        ]
        self.lacking.setText(
            tr("⚠ Questions not yet answered: {numbers}.", numbers=listed(numbers))
        )
        self.lacking.setVisible(bool(numbers))


def _described(entry: Entry) -> str:
    """Runs often share a name."""
    if not entry.run or (loss := entry.run.valid_loss) is None:
        return entry.name
    return f"{entry.name}  ·  {tr('Perplexity')} {figure(perplexity(loss))}"
