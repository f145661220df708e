"""What the student's panel and the teacher's editor share."""

import re
from html import escape

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QLayout, QPlainTextEdit, QScrollArea, QWidget

from lmstudio.gui.widgets.layout import label, named, raw_text, replace_page, subscripted

_MOST_LINES = 14


class Writing(QPlainTextEdit):
    """A field for a few sentences, which grows with them."""

    def __init__(self, name: str, text: str, lines: int = 2) -> None:
        super().__init__(text, tabChangesFocus=True, placeholderText=name)
        named(self, name).setObjectName("boxed")
        self._least = lines
        self.textChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        return raw_text(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        def height(text: str) -> int:
            room = QRect(0, 0, self.width() - 22, 0)
            return self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()

        wanted, line = height((self.text() or self.placeholderText())[:2000] + " "), height("A字")
        self.setFixedHeight(min(max(wanted, self._least * line), _MOST_LINES * line) + 14)


def side_width(panel: QWidget) -> int:
    return max(panel.fontMetrics().horizontalAdvance("0") * 24 + 80, 272)


def show_page(scroller: QScrollArea, page: QLayout) -> None:
    page.setContentsMargins(10, 2, 10, 4)
    replace_page(scroller, page)


def paragraph(words: str, markup: bool) -> QLabel:
    """Whatever they hold, they are never read as HTML. See `Worksheet.markup` for the marks."""
    made = label(words, wrap=True)
    if markup:
        made.setTextFormat(Qt.TextFormat.RichText)
        made.setText(_rich(words))
    return made


def _rich(words: str) -> str:
    pieces = [
        f"<code>{escape(piece)}</code>" if quoted % 2 else subscripted(piece)
        for quoted, piece in enumerate(words.split("`"))
    ]
    marked = re.sub(r"\^(\w)", r"<sup>\1</sup>", "".join(pieces))
    return re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", marked).replace("\n", "<br>")
