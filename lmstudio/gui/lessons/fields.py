"""The field in which each kind of question is answered."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton, QWidget

from lmstudio.base.display import figure, perplexity
from lmstudio.base.language import tr
from lmstudio.gui.lessons.stage import Stage
from lmstudio.gui.lessons.words import Writing, paragraph
from lmstudio.gui.widgets.cell_editor import CellEditor
from lmstudio.gui.widgets.layout import Choice, button, column, label, named, row
from lmstudio.lessons.answers import Answer
from lmstudio.lessons.worksheet import Question
from lmstudio.models.families import TYPED
from lmstudio.project.project import Project
from lmstudio.runs.saved import Run

_THUMBNAIL = 230  # pixels across


class Field(QWidget):
    """It starts with an answer, and says which parts of that the student changes."""

    edited = Signal(object)  # a dict of fields of Answer
    entered = Signal()

    def tell(self, **changes: Any) -> None:
        self.edited.emit(changes)


class ChoiceField(Field):
    def __init__(self, question: Question, answer: Answer, markup: bool) -> None:
        super().__init__()
        self.group, rows = QButtonGroup(self), []
        for number, words in enumerate(question.choices, 1):
            # A button's own text could not wrap.
            dot, text = named(QRadioButton(), words), paragraph(words, markup)
            text.mousePressEvent = lambda _, dot=dot: dot.click()  # type: ignore[method-assign,misc]
            self.group.addButton(dot, number)
            dot.setChecked(number == answer.choice)
            rows.append(row(dot, text, gap=0, stretch=text))
        self.group.idClicked.connect(lambda number: self.tell(choice=number))
        self.setLayout(column(*rows, gap=6))


class NumberField(Field):
    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self.edit = named(QLineEdit(answer.text, placeholderText=tr("A number")), tr("Your answer"))
        self.edit.textChanged.connect(lambda text: self.tell(text=text))
        self.edit.returnPressed.connect(self.entered)
        self.setLayout(row(self.edit))


class TextField(Field):
    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self.edit = Writing(tr("In your own words"), answer.text, 3)
        self.edit.textChanged.connect(lambda: self.tell(text=self.edit.text()))
        self.setLayout(row(self.edit))


class CellField(Field):
    """The panel is narrow, so the cell can go to the Train tab's editor and come back."""

    def __init__(self, answer: Answer, stage: Stage) -> None:
        super().__init__()
        self._stage, self.editor = stage, CellEditor(answer.text, scale=0.95)
        self.edit = self.editor.edit
        self.edit.setFixedHeight(7 * self.fontMetrics().lineSpacing())
        self.edit.textChanged.connect(self._tell)
        help = tr("Puts this cell in the Train tab, where you can train it.")
        self.send = button(tr("To Train"), self._send, help)
        help = tr("Takes the cell that is typed in the Train tab as your answer.")
        self.take = button(tr("From Train"), self._take, help)
        self.setLayout(column(self.editor, row(self.send, self.take), gap=4))
        self.editor.verdict.setVisible(bool(answer.text.strip()))

    def _tell(self) -> None:
        self.editor.verdict.setVisible(bool(self.editor.value.strip()))
        self.tell(text=self.editor.value)

    def _send(self) -> None:
        cell = self.editor.value.strip() or self._stage.typed_cell()
        views = {"tab.view": "train", "train.view": "cell"}

        def with_cell(now: Project) -> Project:
            training = replace(now.training, model=TYPED, cell=cell)
            return replace(now, training=training, views=now.views | views, drafts={})

        self._stage.workspace.change_wanted.emit(with_cell)

    def _take(self) -> None:
        self.editor.choose(self._stage.typed_cell())


class RunField(Field):
    def __init__(self, answer: Answer, stage: Stage) -> None:
        super().__init__()
        self._stage, self._run = stage, answer.run
        self.runs = Choice(tr("Your run"), tr("One of the runs that you have trained yourself."))
        self.runs.activated.connect(self._choose)
        stage.workspace.registry.listed.connect(self._offer)
        self._offer()
        self.setLayout(row(self.runs))

    def _offer(self) -> None:
        runs = {str(path): _described(run) for path, run in self._stage.own_runs().items()}
        if self._run and self._run not in runs:
            runs[self._run] = tr("{name} (no longer there)", name=Path(self._run).name)
        first = tr("Choose a run…") if runs else tr("Train a model first")
        self.runs.offer({"": first} | runs)
        self.runs.choose(self._run)

    def _choose(self) -> None:
        self._run = self.runs.value
        self.tell(run=self._run)


class FigureField(Field):
    def __init__(self, answer: Answer, stage: Stage) -> None:
        super().__init__()
        self._stage, self.picture = stage, named(label(), tr("Your figure"))
        help = tr("Takes a picture of the plot that is now on show, as your answer.")
        self.take = button(tr("Use the plot on show"), self._take, help, "keep")
        self.setLayout(column(self.picture, self.take, gap=4))
        self._show(answer.figure)

    def _take(self) -> None:
        self._stage.picture().grab().save(png := QBuffer(), "PNG")
        self._show(taken := bytes(png.data().data()))
        self.tell(figure=taken)

    def _show(self, png: bytes) -> None:
        picture, ratio = QPixmap(), self.devicePixelRatioF()
        if png and picture.loadFromData(png):
            smooth = Qt.TransformationMode.SmoothTransformation
            picture = picture.scaledToWidth(int(_THUMBNAIL * ratio), smooth)
            picture.setDevicePixelRatio(ratio)
        self.picture.setPixmap(picture)
        self.picture.setHidden(picture.isNull())


def _described(run: Run) -> str:
    """Runs often share a name, and its end may be cut off."""
    return (
        run.name
        if run.valid_loss is None
        else f"{figure(perplexity(run.valid_loss))}  ·  {run.name}"
    )


def field_for(question: Question, answer: Answer, stage: Stage, markup: bool) -> Field:
    match question.kind:
        case "choice":
            return ChoiceField(question, answer, markup)
        case "number":
            return NumberField(answer)
        case "run":
            return RunField(answer, stage)
        case "figure":
            return FigureField(answer, stage)
        case "cell":
            return CellField(answer, stage)
        case "text":
            return TextField(answer)
