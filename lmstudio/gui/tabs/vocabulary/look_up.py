"""The one search box: typing narrows the list, and Enter looks the query up."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeySequence, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.gui.tabs.vocabulary.query_state import MOST_KEPT, QueryState
from lmstudio.gui.theme import icon, theme
from lmstudio.gui.widgets.layout import allow, column, elided, named, row, tool, tooltip
from lmstudio.gui.widgets.panels import debounced
from lmstudio.stats.query import LONGEST

_HELP = mark(
    "A word or phrase, in any case. * stands for any letters, ? for one, and | parts "
    "alternatives: whale*|sperm whale. [?] is a real question mark."
)


class LookUp(QWidget):
    asked = Signal()
    narrows = False  # whether a list is on show that typing narrows

    def __init__(self, state: QueryState) -> None:
        super().__init__()
        self._state = state
        self.field = named(QLineEdit(maxLength=LONGEST), tr("Query"), tr(_HELP))
        self.field.setPlaceholderText(tr("Look up a word"))
        self.back = tool("left", state.back, tr("Back to the last selection"))
        self.back.setShortcut(QKeySequence(QKeySequence.StandardKey.Back))
        self.keep = tool(
            "keep", self._keep, tr("Keep this query for trends and reports, or drop it")
        )
        self.kept = named(QListWidget(), tr("Kept queries"))
        self.kept.setFlow(QListWidget.Flow.LeftToRight)
        self.kept.setWrapping(True)
        self.kept.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.kept.setIconSize(QSize(10, 10))
        self.kept.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(row(self.back, self.field, self.keep, gap=2), self.kept, gap=6))
        self._typing = debounced(self, 200, self._narrow)
        self.field.textEdited.connect(self._note_typing)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.field.returnPressed.connect(self._look_up)
        for chosen in (self.kept.itemClicked, self.kept.itemActivated):
            chosen.connect(lambda item: state.select(state.kept[self.kept.row(item)]))
        state.changed.connect(self._follow)
        theme().changed.connect(self._list)
        self._follow({"selection", "kept"})

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._list()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._list()

    def _note_typing(self) -> None:
        if self.narrows and self.field.isModified():  # and not merely put back
            self._typing.start()

    def _narrow(self) -> None:
        typed = self.field.text().strip()
        self._state.set(search=typed if typed and "|" not in typed else None)

    def _look_up(self) -> None:
        typed = self.field.text().strip()
        self._typing.stop()
        self._state.set(search=None)
        if typed:
            self._state.select(typed)
            self.asked.emit()

    def _keep(self) -> None:
        self._look_up()  # what was typed counts, with or without Enter
        kept, query = self._state.kept, self._state.selection.query
        if not query:
            return
        if query in kept:
            self._state.set(kept=tuple(each for each in kept if each != query))
        elif len(kept) < MOST_KEPT:
            self._state.set(kept=(*kept, query))
        else:
            cause = tr(
                "Up to {count} queries can be kept, so that each has a colour of its own.",
                count=MOST_KEPT,
            )
            remedy = tr("Choose one of them and click the bookmark to drop it.")
            self._state.failed.emit(StudioError(cause, remedy))

    def _follow(self, changed: set[str]) -> None:
        state, selection = self._state, self._state.selection
        if "selection" in changed and not (selection.suggested and self.field.isModified()):
            self.field.setText("" if selection.suggested else selection.query)
        if "kept" in changed:
            self._list()
        if changed & {"selection", "kept"}:
            is_kept = selection.query in state.kept
            allow(self.back, "" if state.history else tr("Nothing was selected before this."))
            self.keep.setIcon(icon("kept", theme().colours.accent) if is_kept else icon("keep"))
            self.kept.setCurrentRow(state.kept.index(selection.query) if is_kept else -1)

    def _list(self) -> None:
        metrics, lines, used = self.fontMetrics(), 1, 0
        self.kept.clear()
        for colour, query in enumerate(self._state.kept):
            short = elided(metrics, query, 90)
            item = QListWidgetItem(_dot(colour), short)
            item.setToolTip(tooltip(query))
            item.setSizeHint(QSize(metrics.horizontalAdvance(short) + 30, metrics.height() + 6))
            self.kept.addItem(item)
            used += item.sizeHint().width()
            if used > self.width() - 12:
                lines, used = lines + 1, item.sizeHint().width()
        self.kept.setFixedHeight(lines * (metrics.height() + 6) + 2)
        self.kept.setVisible(bool(self._state.kept))


def _dot(colour: int) -> QIcon:
    picture = QPixmap(40, 40)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().colour(colour))
        painter.drawEllipse(2, 2, 36, 36)
    made = QIcon(picture)
    made.addPixmap(picture, QIcon.Mode.Selected)  # which Qt would otherwise tint
    return made
