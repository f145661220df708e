"""What the marking views share."""

from PySide6.QtCore import QObject, Signal

from lmstudio.classroom.papers import Papers
from lmstudio.classroom.records import Marks


class Book(QObject):
    replaced = Signal()  # the papers, or the marks from elsewhere than a card
    typed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.papers: Papers | None = None
        self.marks: Marks = {}

    def take(self, marks: Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.replaced.emit()
