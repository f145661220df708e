"""One question in the student's panel: its words, its field, and what is said of the answer."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, sentences, tr
from lmstudio.gui.lessons.fields import RunField, field_for
from lmstudio.gui.lessons.stage import Stage
from lmstudio.gui.lessons.words import paragraph
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import allow, button, column, label, row, set_style
from lmstudio.lessons.answers import Answer, Verdict, check, readings
from lmstudio.lessons.evidence import Facts
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import OWN, Question

ROLES = {"prediction": mark("Predict"), "": mark("Question"), "explanation": mark("Explain")}


class QuestionBox(QWidget):
    answered = Signal()
    spoke = Signal()

    def __init__(self, stage: Stage, material: Material, question: Question, marks: bool) -> None:
        super().__init__()
        self._stage, self._material, self.question = stage, material, question
        self._sheet = sheet = material.sheet
        self._revealed = False
        self.facts: Facts = {}
        self.field = field_for(question, self.answer, stage, sheet.markup)
        fields = [self.field]
        if question.model == OWN and sheet.run_question(question).kind != "run":
            fields.insert(0, RunField(self.answer, stage))
        for field in fields:
            field.edited.connect(self._edit)
        self.check = button(tr("Check"), partial(self._judge, False), tr("Check your answer."))
        self.reveal = button(tr("Show"), partial(self._judge, True), tr("Show the answer."))
        self.field.entered.connect(self.check.click)
        self.verdict = label(wrap=True)
        title = f"{sheet.questions.index(question) + 1}. " * marks + tr(ROLES[question.role])
        worth = tr("Marks: {marks:g}", marks=question.marks)
        head = row(label(title, "heading"), None, label(worth * marks, "quiet"))
        foot = row(self.field if question.kind == "number" else None, self.check, self.reveal)
        body = [field for field in fields if field is not self.field or question.kind != "number"]
        prompt = paragraph(question.prompt, sheet.markup)
        self.setLayout(column(column(head, prompt, gap=2), *body, foot, self.verdict, gap=6))
        has_buttons = question.has_key and question.role != "prediction"
        checkable = question.right or question.value is not None or question.kind == "number"
        self.check.setVisible(bool(has_buttons and checkable))
        self.reveal.setVisible(has_buttons)
        self.verdict.hide()

    @property
    def answer(self) -> Answer:
        return self._stage.attempt(self._sheet).to(self.question)

    def show_state(self) -> None:
        """A key that was shown before is shown again, as soon as its figures can be had."""
        question, answer = self.question, self.answer
        screen = self._sheet.step_of(question).screen
        about_screen = question.measure or question.role == "prediction"  # the result comes first
        waits = about_screen and screen and not self._stage.shows(screen)
        why_not = tr("Set this step up first.") if waits else ""
        unwritten = question.role == "explanation" and not answer.answers(question)
        allow(self.check, why_not)
        allow(self.reveal, tr("Write your own answer first.") if unwritten else why_not)
        if question.role == "prediction":
            allow(self.field, tr("A prediction stays as it was made.") if answer.final else "")
        if answer.final and question.has_key and not (waits or self._revealed):
            self._judge(True, quietly=True)

    def _edit(self, changes: dict[str, Any]) -> None:
        self._stage.answer(self._sheet, self.question, **changes)
        self.answered.emit()

    def _judge(self, reveal: bool, quietly: bool = False) -> None:
        question, answer = self.question, self.answer
        if not reveal and question.kind == "number" and not readings(answer.text):
            self._refuse(
                StudioError(tr("The answer is a number."), tr("Type it in digits, such as 4.2."))
            )
            return

        def say(verdict: Verdict) -> None:
            self.facts = verdict.facts
            if reveal or verdict.right:
                self._revealed = True
                self._edit({"final": True})
                self._say(self._worded(verdict))
            else:
                self._say(tr("Not quite. Look again, or click Show."))
            if not quietly:
                self.spoke.emit()

        self._revealed |= reveal
        self._say(tr("Looking…"))
        seen, jobs = self._stage.evidence(self._material, question), self._stage.workspace.jobs
        job = jobs.call(self, partial(check, question, answer, seen), say, self._refuse)
        self.destroyed.connect(lambda: job.cancel())

    def _worded(self, verdict: Verdict) -> str:
        told = verdict.explanation
        if verdict.expected and (not told or (self.question.right and not verdict.right)):
            told = "\n".join(filter(None, (tr("Answer: {it}", it=verdict.expected), told)))
        if verdict.right is False and self.question.role == "prediction":
            return sentences(tr("It turned out otherwise."), told)
        return f"✓ {told}" if verdict.right else told

    def _refuse(self, error: StudioError) -> None:
        self._say(worded(error), "error")
        self.spoke.emit()

    def _say(self, text: str, role: str = "answer") -> None:
        set_style(self.verdict, "role", role)
        self.verdict.setText(text)
        self.verdict.setVisible(bool(text))
