"""The concordance: every hit of the selection, with the text around it."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lmstudio.base.display import visible
from lmstudio.base.language import tr, tr_count
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import Task
from lmstudio.gui.tabs.vocabulary.query_state import Found, HitFilter, QueryState
from lmstudio.gui.tabs.vocabulary.reader import passage_at
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView, quoted
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.panels import debounced
from lmstudio.gui.widgets.table import MOST_ROWS, Column, Index, Table
from lmstudio.stats.concordance import Excerpt, by_context, concordance
from lmstudio.stats.groups import groups_of
from lmstudio.stats.query import Hits
from lmstudio.text.corpus import Corpus

_DOCUMENT, _BEFORE, _MATCH, _AFTER, _GROUP = range(5)
_CONTEXT = 110  # characters on each side, which fill a wide screen
_PAGE = 40  # lines that are gathered at a time, beyond those on show
_REMEMBERED = 5000
_BLANKS = re.compile(r"\s+")


class _Lines(Sequence[Any]):
    """Finding a line in the original text is slow, so it is done in a job, for the rows on show."""

    def __init__(self, hits: Hits) -> None:
        self.hits = hits
        self.known: dict[int, Excerpt] = {}
        library = hits.corpus.library
        self.has_citations = len(library.whole.documents) > 1 or bool(library.files[0].outline)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, row: Any) -> Any:
        return self.cells(self.known[row]) if row in self.known else ("",) * 5

    def cells(self, line: Excerpt) -> tuple[str, ...]:
        before, after = (_BLANKS.sub(" ", side).strip() for side in (line.before, line.after))
        match = _BLANKS.sub(" ", line.match) if line.match.strip() else line.match
        documents = self.hits.corpus.library.documents
        cited = line.cited(self.hits.corpus)
        return cited, before, match, after, documents.group(line.document)

    def gather(self, rows: list[int]) -> Task[dict[int, Excerpt]]:
        lines = yield from concordance(self.hits.take(np.array(rows, int)), _CONTEXT)
        return dict(zip(rows, lines, strict=True))


class _InContext(QStyledItemDelegate):
    """Context runs outwards from the match, and the collocate that a line stands for is marked."""

    def __init__(self, table: "_Table") -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = option.text if index.column() in (_DOCUMENT, _GROUP) else ""
        option.textElideMode = Qt.TextElideMode.ElideMiddle

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        lines, place = self._table.lines, index.column()
        if place in (_DOCUMENT, _GROUP) or not lines or not (line := lines.known.get(index.row())):
            return
        text, box, font = str(index.data()), option.rect.adjusted(4, 0, -4, 0), option.font
        font.setBold(place == _MATCH)
        metrics, cut = QFontMetrics(font), Qt.TextElideMode
        text = visible(text) if text.isspace() else text
        text = metrics.elidedText(
            text, cut.ElideLeft if place == _BEFORE else cut.ElideRight, box.width()
        )
        spare = box.width() - metrics.horizontalAdvance(text)
        box.setLeft(box.left() + {_BEFORE: spare, _MATCH: spare // 2, _AFTER: 0}[place])
        painter.save()
        if marked := _marked(line, place, len(text)):
            left, right = (metrics.horizontalAdvance(text[:end]) for end in marked)
            wash = QRect(box.left() + left - 1, box.top() + 2, right - left + 2, box.height() - 4)
            painter.fillRect(wash, theme().colour(4, 0.35))
        painter.setFont(font)
        painter.setPen(theme().colour("link" if place == _MATCH else "text"))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)
        painter.restore()


def _marked(line: Excerpt, place: int, shown: int) -> tuple[int, int] | None:
    """Where a line's collocate stands among the `shown` characters of a cell, if it is there."""
    if not line.near or place != (_BEFORE if line.near[0] < 0 else _AFTER):
        return None
    if place == _BEFORE:
        start, stop = (
            shown - len(_BLANKS.sub(" ", line.before[max(len(line.before) + end, 0) :]).rstrip())
            for end in line.near
        )
    else:
        start, stop = (
            len(_BLANKS.sub(" ", line.after[: end - len(line.match)]).lstrip()) for end in line.near
        )
    return (start, stop) if 0 <= start < stop <= shown else None


class _Table(Table):
    painted = Signal()

    def __init__(self) -> None:
        left = tr("Sort by the nearest word to the left, then the next.")
        super().__init__(
            tr("Concordance"),
            Column(tr("Document"), width=24, help=tr("Sort in the order of the text.")),
            Column(tr("Before"), right=True, help=left),
            Column(tr("Match"), width=8),
            Column(tr("After"), help=tr("Sort by the nearest word to the right, then the next.")),
            Column(tr("Group"), width=10),
            sorts_itself=False,
        )
        self.lines: _Lines | None = None
        self.setItemDelegate(_InContext(self))

    def write(self, path: Path) -> Task[None]:
        lines, header = self.lines, [column.title for column in self.columns]

        def every_hit() -> Task[None]:
            rows = map(lines.cells, (yield from concordance(lines.hits, _CONTEXT))) if lines else ()
            yield from write_csv(path, header, rows)

        return every_hit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.painted.emit()


class Concordance(StatsView):
    depends = ("found", "selection")
    counted = Signal(int)  # how many lines the selection has

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        self.table = _Table()
        self.arrange(self.table, self.table.export_button())
        scrolled = debounced(self, 30, self._gather)
        self.table.painted.connect(lambda: self._missing() and scrolled.start())
        self.table.sort_wanted.connect(self.invalidate)
        self.table.chosen.connect(self._read)
        self.table.clicked.connect(lambda index: self._read(index.row()))

    def show_corpus(self, corpus: Corpus) -> None:
        found, selection = self.with_hits(), self.state.selection
        if found and found.query == selection.query:
            documents = corpus.library.documents
            senders = any(file.rows and file.rows.roles.group for file in documents.own.files)
            is_cited = documents.grouped_by in ("file", "chapter")
            self.table.setColumnHidden(_GROUP, is_cited or not (documents.grouped_by or senders))
            self.work(_arranged(found.hits, selection.hit_filter, self.table.sorting), self._show)

    def _show(self, lines: _Lines) -> None:
        self.table.lines = lines
        self.table.show_from_top(lines)
        self.table.setColumnHidden(_DOCUMENT, not lines.has_citations)
        matches = (line.match[:30] for line in lines.known.values())
        widest = max(map(self.fontMetrics().horizontalAdvance, matches), default=0)
        self.table.setColumnWidth(_MATCH, max(int(1.15 * widest) + 12, 62))
        self.counted.emit(len(lines))
        if not len(lines):
            self.show_message(tr("The query has no hits here."))

    def _missing(self) -> list[int]:
        if not (lines := self.table.lines):
            return []
        first = max(self.table.rowAt(0), 0)
        last = first + self.table.viewport().height() // max(self.table.rowHeight(first), 1) + 1
        return [row for row in range(first, min(last, len(lines))) if row not in lines.known]

    def _gather(self) -> None:
        def take(lines: _Lines, found: dict[int, Excerpt]) -> None:
            lines.known = (lines.known if len(lines.known) < _REMEMBERED else {}) | found
            self.table.viewport().update()

        if (lines := self.table.lines) and (rows := self._missing()):
            rows = _with_cheap_rows(lines.hits, rows)
            self.state.jobs.start(self.table, lines.gather(rows), partial(take, lines))

    def _read(self, row: int) -> None:
        if lines := self.table.lines:
            self.state.passage_wanted.emit(lines.hits.corpus, passage_at(lines.hits, row))


def _with_cheap_rows(hits: Hits, rows: list[int]) -> list[int]:
    """And those around them that lie in the same blocks, which have to be cut up anyway."""
    around = np.arange(max(rows[0] - _PAGE, 0), min(rows[-1] + _PAGE, len(hits)))
    blocks = hits.corpus.block_starts.searchsorted(hits.starts[around], "right")
    return list(around[np.isin(blocks, blocks[np.array(rows) - around[0]])].tolist())


def _arranged(
    hits: Hits, hit_filter: HitFilter | None, sorting: tuple[int, bool] | None
) -> Task[_Lines]:
    if hit_filter:
        hits = yield from hit_filter.apply(hits)
    place, descending = sorting or (_DOCUMENT, False)
    if place == _GROUP:
        hits = hits.take(groups_of(hits.corpus).of[hits.documents].argsort(kind="stable"))
    elif place != _DOCUMENT:
        hits = hits.take((yield from by_context(hits, place - _MATCH)))
    lines = _Lines(hits.take(slice(None, None, -1)) if descending else hits)
    if len(hits):
        first = _with_cheap_rows(lines.hits, list(range(min(len(hits), 5))))
        lines.known = yield from lines.gather(first)
    return lines


def heading(found: Found, hit_filter: HitFilter | None, lines: int | None) -> str:
    """What is selected and how often it was found. `lines` are those of a filter."""
    hits, parts = len(found.hits), [quoted(found.query)]
    if hit_filter:
        parts.append(hit_filter.title)
        if lines is not None:
            parts.append(tr_count("{count:,} line", "{count:,} lines", lines))
        return "  ·  ".join(parts)
    parts.append(tr_count("{count:,} hit", "{count:,} hits", hits))
    if hits and found.remark:
        parts.append(found.remark)
    elif len(found.forms) > 1:
        listed = ", ".join(f"{visible(token[:20])} {count:,}" for token, count in found.forms[:3])
        parts.append(listed + ", …" * (len(found.forms) > 3))
    if hits > MOST_ROWS:
        parts.append(tr("The first {count:,} are listed; the CSV has all.", count=MOST_ROWS))
    return "  ·  ".join(parts)
