"""An editor of a cell's equations, which checks each line as it is typed."""

from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QRect, Signal
from PySide6.QtGui import (
    QFontDatabase,
    QHelpEvent,
    QPainter,
    QPaintEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QTextEdit, QWidget

from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.settings import describe
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets.layout import (
    RIGHT,
    add_action,
    button,
    column,
    elided,
    label,
    named,
    raw_text,
    set_style,
    show_tooltip,
)
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.cells.parsing import tokens_of
from lmstudio.models.cells.reading import LONGEST, examine
from lmstudio.models.cells.tree import FUNCTIONS, Line, Mistake, shape_text
from lmstudio.models.sizes import Sizes
from lmstudio.text.reading.sources import printable

INPUT, STATE, LEARNT = 0, 1, 2  # their colours


class CellEditor(QWidget):
    changed = Signal()  # the text, or what was found in it

    def __init__(self, text: str = "", scale: float = 1.0) -> None:
        super().__init__()
        self.edit, self.verdict = _Edit(scale), label(wrap=True)
        self.setLayout(column(self.edit, self.verdict, stretch=self.edit))
        self.setFocusProxy(self.edit)
        self.widths = 48, 256  # of x and of h
        self.edit.setPlainText(text)
        self._check()
        self.edit.textChanged.connect(self._check)
        self.edit.cursorPositionChanged.connect(self._explain)

    def examples_button(self) -> QWidget:
        help = tr("Start again from a ready cell. Undo brings yours back.")
        examples = button(tr("Examples"), None, help)
        menu = QMenu(examples)
        for title, equations in EXAMPLES.values():
            add_action(menu, tr(title), partial(self._take_example, equations))
        examples.setMenu(menu)
        examples.setMinimumWidth(examples.sizeHint().width() + 16)
        return examples

    @property
    def value(self) -> str:
        return printable(raw_text(self.edit))

    def choose(self, text: str) -> None:
        """As one edit, which can be undone."""
        if text != self.value:
            cursor = self.edit.textCursor()
            cursor.beginEditBlock()
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(text)
            cursor.endEditBlock()

    def set_widths(self, inputs: int, hidden: int) -> None:
        if (inputs, hidden) != self.widths:
            self.widths = inputs, hidden
            self._check()

    def _take_example(self, text: str) -> None:
        self.choose(text)
        self.edit.setFocus()

    def _check(self) -> None:
        self.cell, self.mistakes = examine(self.value, *self.widths)
        self.edit.mark(self.cell.text, self.cell.states, self.cell.lines, self.mistakes)
        self._explain()
        self.changed.emit()

    def _explain(self) -> None:
        """The mistake of the line that is being typed, or else the first."""
        row = self.edit.row_at(self.edit.textCursor().position())
        carried = listed(self.cell.states)
        words = tr("Every line fits. Carried to the next step: {names}.", names=carried)
        if mistake := min(self.mistakes, key=lambda each: each.row != row, default=None):
            problem = sentences(mistake.problem, mistake.remedy)
            words = tr("Line {line}: {problem}", line=mistake.row + 1, problem=problem)
        set_style(self.verdict, "role", "error" if mistake else "quiet")
        self.verdict.setText(words)
        self.edit.setAccessibleDescription(words)


class _Edit(QPlainTextEdit):
    """Numbers the lines, colours the names, and writes each line's shape or mistake beside it."""

    def __init__(self, scale: float) -> None:
        super().__init__(tabChangesFocus=True)
        declared = describe(Sizes)["cell"]
        named(self, declared.label, declared.help)
        self.setObjectName("boxed")
        self.document().setDocumentMargin(10)
        self._scale, self._numbers = scale, QWidget(self)
        self._rows: list[tuple[int, str]] = []  # where each begins, as Qt counts, and its text
        self._states: tuple[str, ...] = ()
        self._lines: tuple[Line, ...] = ()
        self._mistakes: list[Mistake] = []
        self._numbers.installEventFilter(self)
        self.updateRequest.connect(lambda *_: self._numbers.update())
        theme().changed.connect(self._restyle)
        self._restyle()

    def mark(
        self, text: str, states: tuple[str, ...], lines: tuple[Line, ...], mistakes: list[Mistake]
    ) -> None:
        self._rows, start = [], 0
        for row in text[:LONGEST].split("\n"):
            self._rows.append((start, row))
            start += _length(row) + 1
        self._states, self._lines, self._mistakes = states, lines, mistakes
        self._colour()

    def row_at(self, position: int) -> int:
        return sum(start <= position for start, _ in self._rows) - 1

    def _restyle(self) -> None:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(scaled_font(self._scale).pointSizeF())
        self.setFont(font)
        self.setViewportMargins(self.fontMetrics().horizontalAdvance("00") + 4, 0, 0, 0)
        self._colour()

    def _colour(self) -> None:
        selections = []

        def paint(row: int, start: int, stop: int) -> QTextCharFormat:
            selection: Any = QTextEdit.ExtraSelection()
            selection.cursor = self._cursor(row, start)
            selection.cursor.setPosition(
                self._cursor(row, stop).position(), QTextCursor.MoveMode.KeepAnchor
            )
            selections.append((selection, form := QTextCharFormat()))
            return form

        spans = {mistake.row: range(mistake.start, mistake.stop) for mistake in self._mistakes}
        for n, (_, row) in enumerate(self._rows):
            tokens, wrong = tokens_of(row), spans.get(n, ())
            for kind, name, start, stop in (token for token in tokens if token.start not in wrong):
                if kind == "name" and (colour := self._colour_of(name)) is not None:
                    paint(n, start, stop).setForeground(theme().colour(colour))
            if row[(end := tokens[-1].stop if tokens else 0) :]:  # a comment
                paint(n, end, len(row)).setForeground(theme().colour("quiet"))
        for mistake in self._mistakes:
            start = min(mistake.start, len(self._rows[mistake.row][1].rstrip()) - 1)
            form = paint(mistake.row, max(start, 0), mistake.stop)
            form.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            form.setUnderlineColor(theme().colour("error"))
            form.setForeground(theme().colour("error"))
        for selection, form in selections:
            selection.format = form
        self.setExtraSelections([selection for selection, _ in selections])
        self.viewport().update()

    def _colour_of(self, name: str) -> str | int | None:
        if name.lower() in (*FUNCTIONS, "σ"):
            return "quiet"
        if name[0] in "Wb":
            return LEARNT
        return INPUT if name == "x" else STATE if name in self._states else None

    def _cursor(self, row: int, column: int) -> QTextCursor:
        cursor, (start, text) = QTextCursor(self.document()), self._rows[row]
        cursor.setPosition(start + _length(text[:column]))
        return cursor

    def _box(self, row: int) -> QRect:
        """Of all its lines, if it wraps. It begins where the row's text ends."""
        first, last = (self.cursorRect(self._cursor(row, column)) for column in (0, LONGEST))
        right = self.viewport().width() - 10
        return QRect(last.right(), first.top(), right - last.right(), last.bottom() - first.top())

    def paintEvent(self, event: QPaintEvent) -> None:
        notes = {line.row: (shape_text(line.expression.shape), "quiet") for line in self._lines}
        notes |= {mistake.row: (mistake.problem, "error") for mistake in self._mistakes}
        with QPainter(self.viewport()) as painter:
            painter.setFont(scaled_font(1))
            for row, (words, colour) in notes.items():
                box = self._box(row)
                if colour == "error":
                    band = QRect(0, box.top(), self.viewport().width(), box.height() + 1)
                    painter.fillRect(band, theme().colour("error_wash"))
                box.setTop(box.bottom() - self.fontMetrics().height())
                if (room := box.width() - 16) > painter.fontMetrics().horizontalAdvance(words[:12]):
                    painter.setPen(theme().colour(colour))
                    painter.drawText(box, RIGHT, elided(painter.fontMetrics(), words, room))
        super().paintEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        port = self.viewport().geometry()
        self._numbers.setGeometry(0, port.top(), port.left(), port.height())

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and watched is self._numbers:
            wrong = {mistake.row for mistake in self._mistakes}
            with QPainter(watched) as painter:
                painter.setFont(scaled_font(1))
                for row in range(min(len(self._rows), 999)):
                    box = QRect(0, self._box(row).top(), watched.width(), 0)
                    box.setHeight(self.fontMetrics().height())
                    painter.setPen(theme().colour("error" if row in wrong else "disabled"))
                    painter.drawText(box, RIGHT, str(row + 1))
        return super().eventFilter(watched, event)

    def viewportEvent(self, event: QEvent) -> bool:
        """Pointing at a part of a line tells its shape."""
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        position = self.cursorForPosition(event.pos()).position()
        start, text = self._rows[row := self.row_at(position)]
        nodes = (n for line in self._lines if line.row == row for n in line.expression.walk())
        found = (n for n in nodes if _length(text[: n.start]) <= position - start <= n.stop)
        tips = [sentences(m.problem, m.remedy) for m in self._mistakes if m.row == row]
        tips += [f"{text[node.start : node.stop]}   {shape_text(node.shape)}" for node in found]
        if not tips:
            return super().viewportEvent(event)
        show_tooltip(self, event, tips[0])
        return True


def _length(text: str) -> int:
    """Qt counts a letter such as 𝑥 as two."""
    return len(text.encode("utf-16-le")) // 2
