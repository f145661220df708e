"""One question across the class, or one student across the questions."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from lmstudio.base.language import tr
from lmstudio.classroom.papers import Papers
from lmstudio.gui.tabs.evaluate.comparing import marked_notes
from lmstudio.gui.tabs.evaluate.marking.book import Book
from lmstudio.gui.tabs.evaluate.marking.card import AnswerCard
from lmstudio.gui.widgets.layout import (
    beside,
    column,
    label,
    panel,
    quiet_text,
    replace_page,
    scrolling,
)
from lmstudio.gui.widgets.panels import Lazy
from lmstudio.gui.widgets.table import Column, Table, number


class Desk(Lazy):
    """A list on the left, and a card for each answer that belongs to its chosen row."""

    def __init__(self, book: Book, by_question: bool) -> None:
        super().__init__()
        self._book, self._by_question = book, by_question
        self.chosen = ""  # the id of a question or of a student
        self.cards: list[AnswerCard] = []
        name = tr("Question") if by_question else tr("Student")
        self.list = Table(name, Column(name), number(tr("To mark"), width=3))
        self._title, self._about = label(role="heading", wrap=True), quiet_text()
        self._scroller = scrolling(column())
        right = panel(self._title, self._about, self._scroller, gap=4, stretch=self._scroller)
        self.setLayout(column(beside((self.list, 1), (right, 3))))
        self.list.chosen.connect(lambda row: self.restore(self._ids()[row]))
        self.list.followed.connect(lambda: self._focus(0))
        book.replaced.connect(self.invalidate)
        book.typed.connect(lambda: self._count() if self.isVisible() else self.invalidate())

    def stored(self) -> str:
        return self.chosen

    def restore(self, id: str) -> None:
        self.chosen = id
        self.invalidate()

    def refresh(self) -> None:
        papers = self._book.papers
        self.cards = self._cards(papers, self._row()) if papers and self._ids() else []
        for place, card in enumerate(self.cards):
            card.move_wanted.connect(partial(self._move, place))
        replace_page(self._scroller, column(*self.cards, None, gap=6))
        self._count()

    def _ids(self) -> list[str]:
        if not (papers := self._book.papers):
            return []
        return [
            each.id for each in (papers.sheet.questions if self._by_question else papers.papers)
        ]

    def _row(self) -> int:
        return self._ids().index(self.chosen) if self.chosen in self._ids() else 0

    def _cards(self, papers: Papers, row: int) -> list[AnswerCard]:
        book, questions = self._book, papers.sheet.questions
        titles = [f"{n}. {papers.prompt(each)}" for n, each in enumerate(questions, 1)]
        if self._by_question:
            title, key = titles[row], questions[row].answer
            about = tr("Expected: {answer}", answer=key) if key else ""
            cards = [AnswerCard(book, each.title, each, questions[row]) for each in papers.papers]
        else:
            paper = papers.papers[row]
            title, about = paper.title, f"{paper.file}  {marked_notes(paper.notes)}"
            pairs = zip([*titles, tr("Overall comment")], [*questions, None], strict=True)
            cards = [AnswerCard(book, words, paper, question) for words, question in pairs]
        self._title.setText(title)
        self._about.setText(about)
        self._about.setVisible(bool(about))
        return cards

    def _count(self) -> None:
        papers, marks = self._book.papers, self._book.marks
        if not papers:
            return
        rows = [(paper.title, papers.unmarked(paper, marks)) for paper in papers.papers]
        if self._by_question:
            rows = [
                (f"{n}. {papers.prompt(q)}", sum(p.points(q, marks) is None for p in papers.papers))
                for n, q in enumerate(papers.sheet.questions, 1)
            ]
        self.list.show_rows([(name, left or None) for name, left in rows], self._row())

    def _move(self, place: int, by: int) -> None:
        """Past the last card comes the first of the next row."""
        order = list(self.list.order)
        if 0 <= place + by < len(self.cards):
            self._focus(place + by)
        elif 0 <= (row := order.index(self._row()) + by) < len(order):
            self.restore(self._ids()[order[row]])
            self._focus(0 if by > 0 else len(self.cards) - 1)
        else:
            QApplication.beep()

    def _focus(self, place: int) -> None:
        if self.cards:
            card = self.cards[place]
            card.first.setFocus()
            card.first.selectAll()
            for part in (card, card.first):  # of a tall card, at least the field
                QTimer.singleShot(0, card, partial(self._scroller.ensureWidgetVisible, part, 0, 8))
