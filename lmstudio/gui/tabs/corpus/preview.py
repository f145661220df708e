"""The first rows of a table, in which a click chooses the text column."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import LEFT, label, named, tooltip
from lmstudio.gui.widgets.panels import Card
from lmstudio.text.reading.documents import File
from lmstudio.text.reading.formats.extracted import Preview

_MOST_COLUMNS = 300  # the list in the sidebar has the rest
_WIDEST, _WIDEST_TEXT = 200, 480  # pixels


class TablePreview(Card):
    column_chosen = Signal(str)

    def __init__(self) -> None:
        grid = QTableWidget()
        super().__init__("", grid, label(tr("Click a column to make it the text."), "quiet"))
        self.grid = named(grid, tr("First rows of the table"))
        self.shown: Preview | None = None
        grid.setShowGrid(False)
        grid.setWordWrap(False)
        grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        grid.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        grid.setTabKeyNavigation(False)
        grid.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        grid.verticalHeader().hide()
        grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = grid.horizontalHeader()
        header.setDefaultAlignment(LEFT)
        header.sectionClicked.connect(self._choose)
        for picked in (grid.cellClicked, grid.cellActivated):
            picked.connect(lambda _, place: self._choose(place))
        theme().changed.connect(self._fill)
        self.hide()

    def show_file(self, file: File | None) -> None:
        self.shown = file.preview if file else None
        self.setVisible(bool(self.shown))
        if file and self.shown:
            self.title.setText(tr("First rows of {name}", name=file.name))
            self._fill()

    def _fill(self) -> None:
        if not (table := self.shown):
            return
        grid, names = self.grid, table.names[:_MOST_COLUMNS]
        grid.setColumnCount(len(names))
        grid.setRowCount(len(table.rows))
        for place, name in enumerate(names):
            is_text = place == table.text or place in table.pair
            title = name[:60]
            if place in table.pair:
                asks, answers = (
                    tr("Questions: {title}", title=title),
                    tr("Answers: {title}", title=title),
                )
                title = asks if place == table.pair[0] else answers
            elif is_text:
                title = tr("Text: {title}", title=title)
            grid.setHorizontalHeaderItem(place, self._item(title, name, bold=is_text))
            for number, row in enumerate(table.rows):
                item = self._item(row[place].replace("\n", " ↵ "), row[place])
                if is_text:
                    item.setBackground(theme().colour("wash"))
                elif table.text is not None or table.pair:
                    item.setForeground(theme().colour("quiet"))
                grid.setItem(number, place, item)
            grid.resizeColumnToContents(place)
            widest = _WIDEST_TEXT if table.text in (place, None) else _WIDEST
            grid.setColumnWidth(place, min(grid.columnWidth(place) + 12, widest))
        if table.text is not None and (marked := grid.item(0, table.text)):
            grid.scrollToItem(marked)

    def _item(self, text: str, in_full: str, bold: bool = False) -> QTableWidgetItem:
        item, font = QTableWidgetItem(text), self.font()
        item.setToolTip(tooltip(in_full))
        font.setBold(bold)
        item.setFont(font)
        return item

    def _choose(self, place: int) -> None:
        if self.shown and place != self.shown.text:
            self.column_chosen.emit(self.shown.names[place])
