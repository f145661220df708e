"""A passage in its document."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QTextCursor

from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.widgets.layout import tool, tooltip
from lmstudio.gui.widgets.panels import Card, debounced
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places, span_places
from lmstudio.stats.concordance import Excerpt, concordance
from lmstudio.stats.query import Hits, literal
from lmstudio.text.corpus import Corpus
from lmstudio.text.tokenizers.protocol import Tokenizer

AROUND = 20_000  # characters on each side: many pages, and still laid out in a blink

_WRAPPED_LINE = re.compile(r"^(.{45,100})\n(?=\S)", re.MULTILINE)


def passage_at(hits: Hits, row: int) -> Task[Excerpt]:
    return next((yield from concordance(hits.take(slice(row, row + 1)), AROUND)))


class _Text(TokenText):
    word_chosen = Signal(str)
    tokenizer: Tokenizer | None = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A right click is about the selection under it, or else the word."""
        super().mousePressEvent(event)
        chosen, here = self.textCursor(), self.cursorForPosition(event.position().toPoint())
        inside = chosen.selectionStart() <= here.position() < chosen.selectionEnd()
        if event.button() == Qt.MouseButton.RightButton and not inside:
            self._select_word(here)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(event)
        self._select_word(self.cursorForPosition(event.position().toPoint()))
        if word := self.textCursor().selectedText().strip():
            self.word_chosen.emit(word)

    def _select_word(self, cursor: QTextCursor) -> None:
        """By our tokenizer, since to Qt a whole paragraph of Japanese is one word."""
        if not self.tokenizer or self.tokenizer.keeps_spaces:
            return
        text, first, here = cursor.block().text(), cursor.block().position(), cursor.position()
        places = span_places(text, self.tokenizer.spans(text, False))
        for start, stop in zip(*places, strict=True):
            if first + start <= here < first + stop:
                cursor.setPosition(first + start)
                cursor.setPosition(first + stop, QTextCursor.MoveMode.KeepAnchor)
                self.setTextCursor(cursor)


class Reader(Card):
    opened = Signal()
    closed = Signal()

    def __init__(self, state: QueryState) -> None:
        text = _Text(tr("Passage"), read_only=True)
        close = tool("close", lambda: self.closed.emit(), tr("Close the passage"))
        super().__init__("", text, close)
        self.text, self._state = text, state
        self._centring = debounced(self, 0, self._centre)
        text.addAction(tr("Copy")).triggered.connect(text.copy)
        text.word_chosen.connect(lambda word: state.select(literal(word)))
        state.passage_wanted.connect(self._read)
        state.changed.connect(self._follow)

    def _follow(self, changed: set[str]) -> None:
        if changed & {"corpus", "selection"}:
            self._state.jobs.cancel(self)
            self.closed.emit()

    def _read(self, corpus: Corpus, task: Task[Excerpt]) -> None:
        self._state.jobs.start(self, task, lambda found: self._show(corpus, found))

    def _show(self, corpus: Corpus, found: Excerpt) -> None:
        text, start = found.before + found.match + found.after, len(found.before)
        if max(map(len, text.split("\n"))) < 200:  # lines broken for a wider page than this
            text = _WRAPPED_LINE.sub(r"\1 ", text)
        starts, stops = editor_places(text, [(start, start + len(found.match))])
        name = found.cited(corpus)
        self.title.setText(name)
        self.title.setToolTip(tooltip(name))
        self.opened.emit()
        self.text.tokenizer = corpus.tokenizer
        self.text.setPlainText(text)
        self.text.set_marks(Marks(starts, stops, lambda _: (4, 0.25), lambda _: ""))
        self._centring.start()

    def _centre(self) -> None:
        """Once the card has its size. Qt can scroll only as far as it has laid the text out."""
        block = self.text.document().begin()
        while block.isValid():
            self.text.blockBoundingRect(block)
            block = block.next()
        self.text.scroll_to_token(0)
        self.text.centerCursor()
