"""The reader's questions, one below the other. Each leads to its own views."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar

from lmstudio.base.language import mark, tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import LEFT, elided

QUESTIONS = {
    "counts": mark("Which words are commonest?"),
    "cloud": mark("What is it about?"),
    "trends": mark("Where is a word used, and how?"),
    "names": mark("Who appears, and with whom?"),
    "groups": mark("How do the groups differ?"),
    "likeness": mark("Which texts are alike?"),
    "authors": mark("Who wrote this?"),
    "surprise": mark("What is unusual?"),
}


class Questions(QTabBar):
    def __init__(self) -> None:
        super().__init__(shape=QTabBar.Shape.RoundedWest, drawBase=False, usesScrollButtons=False)
        self.setAccessibleName(tr("Question"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        for question in QUESTIONS.values():
            self.addTab(tr(question))

    def stored(self) -> str:
        return list(QUESTIONS)[self.currentIndex()]

    def restore(self, key: str) -> None:
        self.setCurrentIndex(list(QUESTIONS).index(key))

    def tabSizeHint(self, index: int) -> QSize:
        return QSize(self.width(), max(self.fontMetrics().height() + 3, round(25 * theme().zoom)))

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would turn the words on their side."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in range(self.count()):
                box = QRectF(self.tabRect(index)).adjusted(0.5, 0.5, -0.5, -0.5)
                if chosen := index == self.currentIndex():
                    painter.setPen(theme().colour("accent" if self.hasFocus() else "wash"))
                    painter.setBrush(theme().colour("wash"))
                    painter.drawRoundedRect(box, 6, 6)
                painter.setPen(theme().colour("link" if chosen else "text"))
                text = elided(self.fontMetrics(), self.tabText(index), box.width() - 10)
                painter.drawText(box.adjusted(8, 0, 0, 0), LEFT, text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.setCurrentIndex(self.currentIndex() + step)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it scrolls the sidebar
