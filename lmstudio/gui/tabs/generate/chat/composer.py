"""The box in which a message is typed."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from lmstudio.base.language import tr
from lmstudio.gui.tabs.generate.chat.bubbles import SCALE
from lmstudio.gui.widgets.token_text import TokenText


class Composer(TokenText):
    entered = Signal()

    def __init__(self) -> None:
        super().__init__(tr("Message"), SCALE)
        self.setObjectName("boxed")
        self.setPlaceholderText(tr("Type a message. Enter sends, and Shift+Enter starts a line."))
        self.document().setDocumentMargin(8)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not is_enter or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().keyPressEvent(event)
        elif not self.textCursor().block().layout().preeditAreaText():  # else it picks a candidate
            self.entered.emit()

    def _fit(self) -> None:
        lines = min(max(self.document().lineCount(), 1), 6)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 24)
