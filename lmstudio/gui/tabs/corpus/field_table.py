"""The documents with their fields, as a spreadsheet. It only says what the user wants changed."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QApplication, QTableView

from lmstudio.base.arrays import Ints
from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import LEFT, RIGHT, named, tooltip
from lmstudio.gui.widgets.table import MOST_ROWS, Index
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.edits import Edit
from lmstudio.text.reading.fields.field import BLANK
from lmstudio.text.reading.fields.own import OF_CHAPTERS

_ROLE = Qt.ItemDataRole
_SHOWN = {_ROLE.DisplayRole.value, _ROLE.EditRole.value}
_WIDEST = 300  # pixels


class _Model(QAbstractTableModel):
    def __init__(self, table: "FieldTable") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index | None = None) -> int:
        return min(len(self._table.order), MOST_ROWS)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._table.titles)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        table, place = self._table, index.column()
        if role in _SHOWN or role == _ROLE.ToolTipRole:
            value = table.cell(int(table.order[index.row()]), place)
            text = value if isinstance(value, str) else f"{value:,}"
            return text if role in _SHOWN else tooltip(text[:600]) if len(text) > 20 else None
        if role == _ROLE.TextAlignmentRole:
            return RIGHT if place == 1 else LEFT
        return theme().colour("quiet") if role == _ROLE.ForegroundRole and place == 1 else None

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        is_one = len(self._table.selected_rows(index.column())) < 2
        if not is_one or value != self.data(index):
            self._table.fill(str(value), index)
        return True

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsEditable if self._table.field_at(index.column()) else flags

    def headerData(self, place: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        table = self._table
        if role == _ROLE.TextAlignmentRole:
            return RIGHT if place == 1 else LEFT
        if role != _ROLE.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        is_sorted = table.sorting and table.sorting[0] == table.titles[place]
        arrow = " " + "▴▾"[table.sorting[1]] if table.sorting and is_sorted else ""
        return table.titles[place][:60] + arrow


class FieldTable(QTableView):
    """The first two columns are a document's name and length, and the rest its fields."""

    edited = Signal(object)  # a list of edits
    sort_wanted = Signal()

    def __init__(self) -> None:
        super().__init__(wordWrap=False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        named(self, tr("Documents"))
        self.corpus: Corpus | None = None
        self.titles: list[str] = []
        self.order: Ints = np.zeros(0, int)  # the document in each row
        self.sorting: tuple[str, bool] | None = None  # a column's title, and whether descending
        self._model = _Model(self)
        self.setModel(self._model)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.sectionPressed.disconnect()  # a click sorts, and does not select a million cells
        header.sectionClicked.connect(self._sort_by)

    def show_documents(self, corpus: Corpus, fields: list[str], order: Ints) -> None:
        titles = [tr("Document"), tr("Tokens"), *fields]
        is_new = titles != self.titles or len(order) != len(self.order)
        if is_new:
            self._model.beginResetModel()
        elif not np.array_equal(order, self.order):
            self.clearSelection()
        self.corpus, self.titles, self.order = corpus, titles, order
        if is_new:
            self._model.endResetModel()
        measure = self.fontMetrics().horizontalAdvance
        for place, title in enumerate(titles[:40]):
            cells = (str(self.cell(n, place))[:60] for n in order[:30].tolist())
            needed = min(24 + max(map(measure, [title[:60] + " ▾", "0" * 8, *cells])), _WIDEST)
            self.setColumnWidth(place, needed if is_new else max(needed, self.columnWidth(place)))
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(titles) - 1)
        self.viewport().update()

    def cell(self, document: int, place: int) -> str | int:
        assert self.corpus
        documents, starts = self.corpus.library.documents, self.corpus.starts
        if place < 2:
            return (
                int(starts[document + 1] - starts[document]) if place else documents.name(document)
            )
        value = documents.value(self.titles[place], document)
        if self.titles[place] in OF_CHAPTERS:  # the first column names the book
            value = value.removeprefix(
                self.corpus.library.files[documents.files[document]].name + ": "
            )
        return "" if value == BLANK else value

    def rows(self) -> Iterator[list[str | int]]:
        places = range(len(self.titles))
        return ([self.cell(n, place) for place in places] for n in self.order.tolist())

    def field_at(self, place: int) -> str | None:
        return self.titles[place] if 2 <= place < len(self.titles) else None

    def selected_rows(self, place: int | None = None) -> Ints:
        """Those with a selected cell in that column, or in any."""
        wanted = np.zeros(len(self.order), bool)
        selection = self.selectionModel().selection()
        for block in map(selection.at, range(selection.count())):
            if place is None or block.left() <= place <= block.right():
                wanted[block.top() : block.bottom() + 1] = True
        return np.flatnonzero(wanted)

    def edit_of(self, field: str, rows: Ints, value: str) -> Edit:
        assert self.corpus
        return field, self.corpus.library.documents.kept[self.order[rows]], value

    def fill(self, value: str, index: Index) -> None:
        """Every selected cell of one column, or else that one cell."""
        rows = self.selected_rows(index.column())
        rows = rows if index.row() in rows else np.array([index.row()])
        if field := self.field_at(index.column()):
            self.edited.emit([self.edit_of(field, rows, value)])

    def paste(self) -> None:
        """One value fills the selection. Several go down and across from its top left cell."""
        text = io.StringIO(QApplication.clipboard().text(), newline=None)
        block, selection = list(csv.reader(text, delimiter="\t")), self.selectionModel().selection()
        if len(block) == 1 == len(block[0]):
            self.fill(block[0][0], self.currentIndex())
        elif block and selection.count():
            top, left = selection.first().top(), selection.first().left()
            rows: dict[tuple[str, str], list[int]] = {}
            for row, cells in enumerate(block[: len(self.order) - top], top):
                for place, value in enumerate(cells or [""], left):
                    if field := self.field_at(place):
                        rows.setdefault((field, value), []).append(row)
            self.edited.emit([self.edit_of(f, np.array(own), v) for (f, v), own in rows.items()])

    def copy(self) -> None:
        places = [n for n in range(len(self.titles)) if len(self.selected_rows(n))]
        documents = self.order[self.selected_rows()[:100_000]].tolist()
        lines = ("\t".join(str(self.cell(n, place)) for place in places) for n in documents)
        QApplication.clipboard().setText("\n".join(lines))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.fill("", self.currentIndex())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Turned off: Qt's search as you type would read every one of millions of rows."""

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering from Python takes the interpreter lock once, and not once for each cell.
        super().paintEvent(event)

    def _sort_by(self, place: int) -> None:
        self.sorting = self.titles[place], self.sorting == (self.titles[place], False)
        self.sort_wanted.emit()
