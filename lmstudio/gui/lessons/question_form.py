"""One question in the teacher's editor."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QSpinBox, QWidget

from lmstudio.base.language import mark, tr, translated
from lmstudio.gui.lessons.words import Writing
from lmstudio.gui.widgets.layout import Choice, column, fields, label, named, row, set_style
from lmstudio.lessons.answers import readings
from lmstudio.lessons.measures.general import GENERAL
from lmstudio.lessons.worksheet import OWN, Question

KINDS = {
    "choice": mark("A choice"),
    "number": mark("A number to work out"),
    "text": mark("A few sentences"),
    "run": mark("A run"),
    "cell": mark("A typed cell"),
    "figure": mark("A figure"),
}
_ROLES = {
    "prediction": mark("As a prediction"),
    "": mark("With the screen"),
    "explanation": mark("As an explanation"),
}
_FIXED = "="  # in place of a measure's name


class QuestionForm(QFrame):
    changed = Signal()

    def __init__(self, question: Question, models: Mapping[str, str], menu: QWidget) -> None:
        """`models` names those on the step's screen, by their keys."""
        super().__init__()
        self.question = self._first = question
        self.kind = self._choice(
            tr("Kind of answer"), tr("What the student gives."), KINDS, question.kind
        )
        help = tr("A prediction must be made before the screen is set up, and then stays.")
        self.role = self._choice(tr("Asked"), help, _ROLES, question.role)
        self.marks = self._spin(tr("Worth"), tr("What a right answer is worth."), question.marks)
        self.prompt = Writing(tr("The question"), question.prompt, 1)
        self.choices = Writing(tr("The choices, one to a line"), "\n".join(question.choices))
        self.right = Choice(tr("Correct"), tr("Students do not get this with the worksheet."))
        self._build_number(question, models)
        self.answer = Writing(tr("A model answer (optional)"), question.answer, 1)
        key, self._rows = (self.right, self.against, self.value, self.model), fields()
        for control in (*key, self.tolerance, self.role, self.marks):
            self._rows.addRow(name := label(control.accessibleName()), control)
            name.setMinimumWidth(self.fontMetrics().horizontalAdvance(tr("Asked")))
        head = row(self.kind, menu, stretch=self.kind)
        parts = (head, self.prompt, self.choices, self._rows, self.answer)
        self.setObjectName("card")
        self.setLayout(column(*parts, margin=8, gap=6))
        self._offer_choices()
        self.right.choose(question.right or 0)
        self._show_what_applies()
        self._connect()

    def _build_number(self, question: Question, models: Mapping[str, str]) -> None:
        own = {question.measure: mark("The lesson's own measure")} if question.measure else {}
        against = {"": mark("Marked by hand"), _FIXED: mark("A fixed number")} | own | GENERAL
        chosen = question.measure or _FIXED * (question.value is not None)
        help = tr("Where the right number comes from. Students do not get it with the worksheet.")
        self.against = self._choice(tr("Correct"), help, against, chosen)
        typed = "" if question.value is None else f"{question.value:.12g}"
        self.value = named(QLineEdit(typed), tr("Number"), tr("The right number."))
        whose = {OWN: tr("The student's own run")} | dict(models)
        self.model = Choice(tr("Of"), tr("The model that is measured."), whose)
        self.model.choose(question.model or [OWN, *models][-1 if own else 0])
        help = tr("How far from the right number an answer may be.")
        self.tolerance = self._spin(tr("Within"), help, 100 * question.tolerance)
        self.tolerance.setSuffix("%")

    def _connect(self) -> None:
        def on(signal: Any, **read: Callable[[], Any]) -> None:
            signal.connect(lambda *_: self._change(**{name: get() for name, get in read.items()}))

        on(self.kind.activated, kind=lambda: self.kind.value)
        on(self.role.activated, role=lambda: self.role.value)
        on(self.marks.valueChanged, marks=lambda: float(self.marks.value()))
        on(self.prompt.textChanged, prompt=self.prompt.text)
        on(self.answer.textChanged, answer=self.answer.text)
        on(self.choices.textChanged, choices=self._offer_choices, right=self._right)
        on(self.right.activated, right=self._right)
        on(self.tolerance.valueChanged, tolerance=lambda: self.tolerance.value() / 100)
        for signal in (self.against.activated, self.value.textChanged, self.model.activated):
            signal.connect(self._change_number)

    @staticmethod
    def _choice(name: str, help: str, labels: Mapping[str, str], chosen: str) -> Choice:
        made = Choice(name, help, translated(labels))
        made.choose(chosen)
        return made

    @staticmethod
    def _spin(name: str, help: str, value: float) -> QSpinBox:
        made = QSpinBox(maximum=100, value=round(value))
        made.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        made.wheelEvent = lambda event: event.ignore()  # type: ignore[method-assign]
        return named(made, name, help)

    def _offer_choices(self) -> tuple[str, ...]:
        """The right one stays right when lines are added above it."""
        lines = tuple(filter(None, map(str.strip, self.choices.text().split("\n"))))
        was = self.right.currentText() if self.right.value else None
        self.right.offer({0: tr("Marked by hand")} | dict(enumerate(lines, 1)))
        if was in lines and self.right.currentText() != was:
            self.right.choose(lines.index(was) + 1)
        return lines

    def _right(self) -> int | None:
        return self.right.value or None

    def _change_number(self) -> None:
        against, typed, first = self.against.value, self.value.text(), self._first
        numbers = [number for number in readings(typed) if math.isfinite(number)]
        in_thousands = re.fullmatch(r"[1-9]\d{0,2}([,，]\d{3})+", typed.strip())
        value = numbers[0 if in_thousands else -1] if numbers and against == _FIXED else None
        set_style(self.value, "invalid", bool(typed) and not numbers)
        key: dict[str, Any] = {"measure": "", "args": {}, "fact": "", "model": ""}
        if against in GENERAL:
            key |= {"measure": against, "model": self.model.value}
        elif against and against == first.measure:
            key = {name: getattr(first, name) for name in key}
        self._change(value=value, **key)

    def _change(self, **changes: Any) -> None:
        self.question = self.question.but(**changes)
        self._show_what_applies()
        self.changed.emit()

    def _show_what_applies(self) -> None:
        kind = self.question.kind
        against = self.against.value if kind == "number" else None
        self.choices.setVisible(kind == "choice")
        for control, applies in (
            (self.right, kind == "choice"),
            (self.against, kind == "number"),
            (self.value, against == _FIXED),
            (self.model, against in GENERAL),
            (self.tolerance, bool(against)),
        ):
            self._rows.setRowVisible(control, applies)
