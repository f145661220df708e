"""One answer, with the fields for its mark and comment."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from lmstudio.base.language import tr
from lmstudio.classroom.papers import Paper, shown_points
from lmstudio.gui.tabs.evaluate.comparing import marked_notes
from lmstudio.gui.tabs.evaluate.marking.book import Book
from lmstudio.gui.widgets.answer import answer_label
from lmstudio.gui.widgets.layout import column, label, named, quiet_text, row, set_style
from lmstudio.lessons.worksheet import Question

_MOVES = {Qt.Key.Key_Return: 1, Qt.Key.Key_Enter: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}


class AnswerCard(QFrame):
    """With no question, it takes the comment on a student's work as a whole."""

    move_wanted = Signal(int)

    def __init__(self, book: Book, title: str, paper: Paper, question: Question | None) -> None:
        super().__init__()
        self.setObjectName("card")
        self._book, self._paper, self._question = book, paper, question
        mark, keys = paper.mark(question, book.marks), tr("Enter or ↓ goes on, and ↑ goes back.")
        self.points = named(QLineEdit(mark.points, maxLength=8), tr("Mark"), keys)
        self.points.setFixedWidth(7 * self.fontMetrics().horizontalAdvance("0"))
        self.comment = named(QLineEdit(mark.comment), tr("Comment"), keys)
        self.comment.setPlaceholderText(tr("Comment"))
        self.comment.setCursorPosition(0)
        self._notes, heading = quiet_text(), label(title, "heading", True)
        parts, fields = [heading], row(self.points, self.comment)
        if question:
            answer = paper.answers[question.id]
            words = answer.words or answer.about_model() or "–" * answer.given
            parts += [answer_label(question.kind, words, answer.figure), self._notes]
            self.points.setPlaceholderText(shown_points(paper.automatic(question)))
            fields.insertWidget(1, label(f"/ {question.marks:g}", "quiet"))
        self.setLayout(column(*parts, fields, margin=10, gap=4))
        self.points.setVisible(bool(question))
        self.first = self.points if question else self.comment
        for field in (self.points, self.comment):
            field.textEdited.connect(self._record)
            field.installEventFilter(self)
        self._show_state()

    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        is_press = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if is_press and (by := _MOVES.get(Qt.Key(event.key()))):  # type: ignore[attr-defined]
            self.move_wanted.emit(by)
            return True
        return False

    def _record(self) -> None:
        book, typed = self._book, (self.points.text(), self.comment.text())
        book.marks = self._paper.marked(self._question, book.marks, *typed)
        book.typed.emit()
        self._show_state()

    def _show_state(self) -> None:
        paper, question, marks = self._paper, self._question, self._book.marks
        if not question:
            return
        answer, lines = paper.answers[question.id], []
        if answer.right is not None:
            wrong = tr("✗ Expected: {answer}", answer=answer.expected)
            lines.append(tr("✓ Right") if answer.right else wrong)
        elif answer.expected:
            lines.append(tr("Expected: {answer}", answer=answer.expected))
        if rank := answer.model.get("rank"):
            lines.append(tr("Rank {rank}", rank=rank))
        settings = self._book.papers.settings(paper, question) if self._book.papers else ""
        lines += [marked_notes(paper.notes_on(question, marks)), settings]
        is_invalid = bool(self.points.text().strip()) and paper.points(question, marks) is None
        if is_invalid:
            lines.append(
                tr("Give a number from {low} to {high}.", low=0, high=f"{question.marks:g}")
            )
        if bool(self.points.property("invalid")) != is_invalid:
            set_style(self.points, "invalid", is_invalid)
        self._notes.setText("  ·  ".join(filter(None, lines)))
        self._notes.setVisible(any(lines))
