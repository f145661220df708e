"""One table for every list, from five rows to millions. Rows are read only when they are shown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QToolButton

from lmstudio.base.language import tr
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs, keys
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import LEFT, RIGHT, tool, tooltip

Index = QModelIndex | QPersistentModelIndex
Rows = Sequence[Sequence[Any]]

MOST_ROWS = 2_000_000  # Qt keeps a record for each; search and export reach the rest
_ROLE = Qt.ItemDataRole
_DISPLAY, _TOOLTIP = _ROLE.DisplayRole.value, _ROLE.ToolTipRole.value
_ALIGNMENT = _ROLE.TextAlignmentRole.value
_CHECK, _DECORATION = _ROLE.CheckStateRole.value, _ROLE.DecorationRole.value
_WORDS_WIDTH = 10  # in digits: the least room for a text column before `spare` columns are hidden
whole = "{:,}".format


@dataclass(frozen=True)
class Column:
    title: str
    show: Callable[[Any], str] = str
    width: int = 0  # in digits; 0 shares the spare room
    right: bool = False
    help: str = ""


def number(
    title: str, show: Callable[[Any], str] = whole, width: int = 9, help: str = ""
) -> Column:
    return Column(title, show, width, right=True, help=help)


class ArrayRows(Sequence[Any]):
    """Rows that are kept as columns, so that a million of them sort at once. NaN shows as blank."""

    def __init__(self, *columns: Any) -> None:
        self.columns = [np.array(c, object) if isinstance(c, list | tuple) else c for c in columns]
        self._keys = [_alphabetical(c) if c.dtype == object else c for c in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, row: Any) -> Any:
        values = (column.item(row) for column in self.columns)
        return tuple(value if value == value else None for value in values)

    def order(self, place: int, descending: bool) -> list[int]:
        keys = self._keys[place]
        return list(np.argsort(-keys if descending else keys, kind="stable").tolist())


def _alphabetical(texts: Any) -> Any:
    keys = np.array([text.casefold().encode()[:40] for text in texts], "S40")
    return np.unique(keys, return_inverse=True)[1]


class _Model(QAbstractTableModel):
    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self.table = table

    def rowCount(self, parent: Index | None = None) -> int:
        return min(len(self.table.order), MOST_ROWS)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        table = self.table
        if role in (_DISPLAY, _TOOLTIP):
            value = table.rows[table.order[index.row()]][index.column()]
            text = "" if value is None else table.columns[index.column()].show(value)
            return text if role == _DISPLAY else tooltip(text[:600]) if len(text) > 12 else None
        if role == _ALIGNMENT:
            return RIGHT if table.columns[index.column()].right else LEFT
        if table.ticks is not None and role in (_CHECK, _DECORATION) and index.column() == 0:
            colour = table.ticks.get(table.order[index.row()])
            if role == _DECORATION:
                return theme().colour("border" if colour is None else colour)
            return Qt.CheckState.Unchecked if colour is None else Qt.CheckState.Checked
        return None

    def setData(self, index: Index, value: Any, role: int = _CHECK) -> bool:
        self.table.toggled.emit(self.table.order[index.row()])
        return True

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsUserCheckable if self.table.ticks is not None else flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP, _ALIGNMENT) or orientation != Qt.Orientation.Horizontal:
            return None
        column, sorting = self.table.columns[section], self.table.sorting
        # Qt's own arrow would cover the end of a title that is aligned to the right.
        arrow = " " + "▴▾"[sorting[1]] if sorting and sorting[0] == section else ""
        return {
            _DISPLAY: column.title + arrow,
            _TOOLTIP: tooltip(column.help),
            _ALIGNMENT: RIGHT if column.right else LEFT,
        }.get(role)


class Table(QTableView):
    """Row numbers in its signals and methods are places in `rows`, however it is sorted."""

    chosen = Signal(int)
    followed = Signal(int)  # by a double click or Enter
    toggled = Signal(int)
    sort_wanted = Signal()  # for an owner that sorts the rows, in place of the table

    def __init__(self, name: str, *columns: Column, sorts_itself: bool = True) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.columns = columns
        self.rows: Rows = []
        self.order: Sequence[int] = []
        self.ticks: dict[int, int] | None = None  # ticked rows, with their series colours
        self.sorting: tuple[int, bool] | None = None  # column, descending
        self.spare: Sequence[int] = ()  # the columns to hide, in this order, as the table narrows
        self._sorts_itself, self._quiet = sorts_itself, False
        self._model = _Model(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.sectionClicked.connect(self.sort_by)
        for place, column in enumerate(columns):
            if column.width:
                self.fit_column(place, ["0" * column.width])
            else:
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        self.activated.connect(lambda index: self.followed.emit(self.order[index.row()]))
        self.selectionModel().selectionChanged.connect(self._announce)

    @property
    def selected(self) -> int | None:
        ranges = self.selectionModel().selection()
        return self.order[ranges.first().top()] if ranges.count() else None

    def selected_cell(self, place: int) -> Any:
        return None if self.selected is None else self.rows[self.selected][place]

    def show_rows(self, rows: Rows, selected: int | None = None) -> None:
        order: Sequence[int] = range(len(rows))
        if self.sorting and isinstance(rows, ArrayRows):
            order = rows.order(*self.sorting)
        elif self.sorting and self._sorts_itself:
            place, descending = self.sorting
            order = sorted(order, key=lambda n: _sort_key(rows[n][place]), reverse=descending)
        if len(order) == len(self.order):  # keeps the scroll position and the keyboard's place
            self.rows, self.order = rows, order
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self.rows, self.order = rows, order
            self._model.endResetModel()
        self._widen_numbers()
        self.select(selected)

    def show_from_top(self, rows: Rows) -> None:
        self.show_rows(rows)
        self.scrollToTop()

    def _widen_numbers(self) -> None:
        """A number that is cut short would mislead. The first rows stand for the rest."""
        model, measure = self._model, self.fontMetrics().horizontalAdvance
        for place in (n for n, column in enumerate(self.columns) if column.right and column.width):
            if self.isColumnHidden(place):  # its width reads as 0, and its title would be cut
                continue
            cells = (model.index(row, place) for row in range(min(len(self.order), 40)))
            widest = max((measure(model.data(cell, _DISPLAY) or "") for cell in cells), default=0)
            self.setColumnWidth(place, max(self.columnWidth(place), 16 + widest))

    def fit_column(self, place: int, texts: Iterable[str]) -> None:
        texts = [*texts, self.columns[place].title + " ▾"]
        self.setColumnWidth(place, 16 + max(map(self.fontMetrics().horizontalAdvance, texts)))

    def fit_numbers(self) -> None:
        """Leave the columns of numbers just the room that they need, and the rest to the words."""
        if not isinstance(self.rows, ArrayRows) or not len(self.rows):
            return
        measure = self.fontMetrics().horizontalAdvance
        for place, (column, values) in enumerate(zip(self.columns, self.rows.columns, strict=True)):
            if column.right:
                texts = [column.show(end.item()) for end in (values.min(), values.max())]
                texts.append(self._model.headerData(place, Qt.Orientation.Horizontal))
                self.horizontalHeader().resizeSection(place, 16 + max(map(measure, texts)))

    def select(self, row: int | None) -> None:
        """Without emitting `chosen`."""
        if row != self.selected:
            self._quiet = True
            if row is None or row >= len(self.order) or self.order.index(row) >= MOST_ROWS:
                self.clearSelection()
            else:
                self.setCurrentIndex(self._model.index(self.order.index(row), 0))
            self._quiet = False

    def sort_by(self, place: int) -> None:
        descending = not self.sorting[1] if self.sorting and self.sorting[0] == place else False
        selected, self.sorting = self.selected, (place, descending)
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(self.columns) - 1)
        if self.columns[place].width:
            needed = self.horizontalHeader().sectionSizeHint(place)  # now with its arrow
            self.setColumnWidth(place, max(self.columnWidth(place), needed))
        if self._sorts_itself:
            self.show_rows(self.rows, selected)
        self.sort_wanted.emit()

    def export_button(self) -> QToolButton:
        return tool("export", self.export, tr("Save as CSV: {name}", name=self.accessibleName()))

    def export(self) -> None:
        dialogs.save_as(self, self.accessibleName(), {".csv": tr("CSV table")}, self.write)

    def write(self, path: Path) -> Task[None]:
        """Every row and column, also those that are not on show."""
        header, rows = [column.title for column in self.columns], self.rows
        return write_csv(path, header, map(rows.__getitem__, self.order))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        place = event.key() - Qt.Key.Key_1
        if event.matches(QKeySequence.StandardKey.Copy) and self.selected is not None:
            QApplication.clipboard().setText("\t".join(map(str, self.rows[self.selected])))
        elif not keys.modifiers(event) and 0 <= place < len(self.columns):
            self.sort_by(place)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Turned off: Qt's search as you type would read every one of millions of rows."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        for place in self.spare:
            self.showColumn(place)
        fixed = [n for n, column in enumerate(self.columns) if column.width]
        words = _WORDS_WIDTH * max(len(self.columns) - len(fixed), 1)
        room = self.viewport().width() - words * self.fontMetrics().horizontalAdvance("0")
        for place in self.spare:
            self.setColumnHidden(place, sum(map(self.columnWidth, fixed)) > room)
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering from Python takes the interpreter lock once, and not once for each cell.
        super().paintEvent(event)

    def _announce(self) -> None:
        if not self._quiet and self.selected is not None:
            self.chosen.emit(self.selected)


def _sort_key(value: Any) -> tuple[bool, Any]:
    return value is None, value.casefold() if isinstance(value, str) else value or 0
