"""The conversation as people read it: messages on the right, and replies under them."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSizeF, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QSizePolicy, QTextEdit, QWidget

from lmstudio.base.language import tr
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets.layout import (
    column,
    holding,
    label,
    named,
    quiet_text,
    row,
    text_tool,
    tool,
)
from lmstudio.project.exchanges import Answer, Exchange

SCALE = 1.15
_WIDEST = 760  # pixels before zoom; longer lines are hard to read


class Bubble(QTextEdit):
    """As tall as its text. Unlike a label, it breaks a word that is longer than a line."""

    def __init__(self, name: str, kind: str) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        named(self, name).setObjectName(kind)
        self.setFont(scaled_font(SCALE))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(9)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.text = ""

    def show_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setPlainText(text)

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(math.ceil(size.height()) + 2 * self.frameWidth())


class AnswerView(QWidget):
    def __init__(self, owner: "Bubbles", place: int, side: int) -> None:
        super().__init__()
        self.text, self.remark, self.name = Bubble(tr("Reply"), "reply"), quiet_text(), label()
        self.name.setProperty("role", "quiet")
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.retry = tool("again", partial(owner.retried.emit, side), tr("Reply again (Ctrl+R)"))
        self.copy = tool("copy", self._copy, tr("Copy this reply"))
        self.correct = text_tool(
            tr("Correct it…"),
            partial(owner.corrected.emit, place, side),
            tr("Write the reply that you wanted, and add it to the examples to teach."),
        )
        foot = row(self.name, self.retry, self.copy, self.correct, gap=2, stretch=self.name)
        foot.setContentsMargins(10, 0, 0, 0)
        self.remark.setContentsMargins(10, 0, 0, 0)
        self.setLayout(column(self.text, foot, self.remark, None, gap=2))

    def show_answer(self, answer: Answer, is_last: bool, writing: bool) -> None:
        self.text.show_text(answer.reply.text)
        self.text.setPlaceholderText("…" if writing and is_last else tr("No reply."))
        self.name.setText(tr("Corrected by you") if answer.corrected else answer.model)
        self.remark.setText(answer.reply.remark)
        self.remark.setVisible(bool(self.remark.text()))
        self.retry.setVisible(is_last)
        for control in (self.retry, self.correct):
            control.setEnabled(not writing)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text.text)


class ExchangeView(QWidget):
    def __init__(self, owner: "Bubbles", place: int, sides: int) -> None:
        super().__init__()
        self.message = Bubble(tr("Your message"), "message")
        self.edit = tool("edit", partial(owner.edited.emit, place), tr("Change this message"))
        self.answers = [AnswerView(owner, place, side) for side in range(sides)]
        replies = row(gap=14)
        for answer in self.answers:
            replies.addWidget(answer, stretch=1)
        self.setLayout(column(row(None, self.edit, self.message), replies, gap=10))

    def show_exchange(self, exchange: Exchange, is_last: bool, writing: bool) -> None:
        self.message.show_text(exchange.message)
        self._fit()
        for view, answer in zip(self.answers, exchange.answers, strict=True):
            view.show_answer(answer, is_last, writing)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """A message is as wide as its text, within reason."""
        measure, lines = self.message.fontMetrics().horizontalAdvance, self.message.text.split("\n")
        wanted = max(measure(line[:300]) for line in lines) + 28
        self.message.setFixedWidth(min(wanted, self.width() * 3 // 4))


class Bubbles(QScrollArea):
    edited = Signal(int)  # the place of an exchange
    corrected = Signal(int, int)  # that, and the side of an answer
    retried = Signal(int)  # a side

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        named(self, tr("Conversation"))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows: list[ExchangeView] = []
        self._list = column(gap=10)
        page = holding(column(self._list, None))
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(page)
        self._end = 0
        self.verticalScrollBar().rangeChanged.connect(self._follow)

    def show_exchanges(self, exchanges: Sequence[Exchange], writing: bool) -> None:
        sides = [len(each.answers) for each in exchanges]
        while [len(each.answers) for each in self.rows] != sides[: len(self.rows)]:
            self.rows[-1].hide()
            self.rows.pop().deleteLater()
        for place in range(len(self.rows), len(sides)):
            self.rows.append(ExchangeView(self, place, sides[place]))
            self._list.addWidget(self.rows[-1])
            self.verticalScrollBar().setValue(self._end)
        for view, exchange in zip(self.rows, exchanges, strict=True):
            view.show_exchange(exchange, view is self.rows[-1], writing)
        self._centre()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._centre()

    def _centre(self) -> None:
        sides = max((len(each.answers) for each in self.rows), default=1)
        margin = max(round(self.width() - sides * _WIDEST * theme().zoom) // 2, 6)
        self._list.setContentsMargins(margin, 10, margin, 0)

    def _follow(self, _: int, end: int) -> None:
        """It stays at the end as a reply grows, unless the user has scrolled back."""
        bar, before, self._end = self.verticalScrollBar(), self._end, end
        if bar.value() >= before:
            bar.setValue(end)
