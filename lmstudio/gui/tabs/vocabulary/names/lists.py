"""The list of names, in which one is dragged onto another, and the list of pairs."""

from collections import defaultdict

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen

from lmstudio.base.language import listed, tr
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.names.pictures import Cast
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView, quoted
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import Choice, panel, quiet_text, row, text_tool
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.stats.names import Link, Names
from lmstudio.text.corpus import Corpus
from lmstudio.text.dictionary import entries

_PAIRED = 200  # names, whose pairs are listed
_OFFERED = 2000  # in the list that a name is counted as one of


class _Draggable(Table):
    dropped = Signal(int, int)  # one row onto another
    _start: QPoint | None = None
    _over = -1

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        at = event.position().toPoint()
        is_held = event.button() == Qt.MouseButton.LeftButton and self.rowAt(at.y()) >= 0
        self._start = at if is_held else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, bar = event.position().toPoint(), self.verticalScrollBar()
        # A click with an unsteady hand must not join two neighbours.
        if self._start and (self._over >= 0 or (at - self._start).manhattanLength() > 12):
            bar.setValue(bar.value() + (at.y() > self.viewport().height()) - (at.y() < 0))
            self._over = self.rowAt(at.y()) if self.viewport().rect().contains(at) else -1
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        over, self._over, self._start = self._over, -1, None
        self.viewport().unsetCursor()
        self.viewport().update()
        if over >= 0 and self.selected not in (None, self.order[over]):
            self.dropped.emit(self.selected, self.order[over])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._over >= 0:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(theme().colour("accent"), 2))
                top, height = self.rowViewportPosition(self._over), self.rowHeight(self._over)
                painter.drawRoundedRect(1, top, self.viewport().width() - 2, height, 4, 4)


class NameList(StatsView):
    depends = ("stop_words", "search")

    def __init__(self, state: QueryState, cast: Cast) -> None:
        super().__init__(state)
        self._cast = cast
        self._names: Names | None = None
        self._listed: list[int] = []
        also = tr("The other names that your dictionary counts as this one.")
        columns = Column(tr("Name")), Column(tr("Also"), help=also), number(tr("Count"), width=6)
        self.table = _Draggable(tr("Names"), *columns)
        hint = quiet_text(tr("Drag one onto another to count them as one, or press =."))
        self.everything = text_tool(tr("Show all"), lambda: state.set(search=None), tr("Show all"))
        foot = row(hint, self.everything, stretch=hint)
        self.arrange(panel(self.table, foot, gap=6), self.table.export_button())
        self.same = self.table.addAction(tr("Count as another name…"))
        self.same.setShortcut("=")
        self.same.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.same.triggered.connect(self._ask)
        self.apart = self.table.addAction(tr("Count its other names apart again"))
        self.apart.triggered.connect(lambda: cast.part(self.table.selected_cell(0)))
        self.table.chosen.connect(self._choose)
        self.table.dropped.connect(
            lambda *rows: cast.merge(*(self.table.rows[row][0] for row in rows))
        )

    def follow(self, changed: set[str]) -> None:
        super().follow(changed)
        if "chosen" in changed:
            self._mark()

    def show_corpus(self, corpus: Corpus) -> None:
        self.work(self._cast.names(corpus), self._show)

    def _show(self, names: Names) -> None:
        others, fold = defaultdict[str, list[str]](list), names.corpus.tokenizer.fold
        for entry in entries(names.corpus.options.words):
            others[entry.counted_as] += [entry.written] * (entry.written != entry.counted_as)
        typed = fold(self.state.options.search or "").strip("*")
        self._names = names
        self._listed = [n for n, name in enumerate(names.names) if typed in fold(name)]
        spelt = [names.names[n] for n in self._listed]
        also = [listed(others[name]) for name in spelt]
        self.table.setColumnHidden(1, not any(also))
        counts = names.counts[self._listed].tolist()
        self.table.show_rows(list(zip(spelt, also, counts, strict=True)))
        self._mark()
        self.everything.setVisible(bool(typed))
        if not spelt:
            everything = tr("Show all"), lambda: self.state.set(search=None)
            self.show_message(tr("No name matches what you typed."), everything)

    def _mark(self) -> None:
        chosen = self._cast.chosen(self._names) if self._names else ()
        is_listed = len(chosen) == 1 and chosen[0] in self._listed
        self.table.select(self._listed.index(chosen[0]) if is_listed else None)

    def _choose(self, row: int) -> None:
        if self._names:
            self._cast.choose(self._names, (self._listed[row],))

    def _ask(self) -> None:
        if self._names and (name := self.table.selected_cell(0)):
            others = {other: other for other in self._names.names[:_OFFERED] if other != name}
            prompt = tr("Count {word} as this word:", word=quoted(name))
            choice = Choice(tr("Name"), prompt, others)
            if others and dialogs.ask(self, tr("Count as another name"), prompt, choice):
                self._cast.merge(name, choice.value)


class PairList(StatsView):
    """The keyboard's way to a link, and to the pairs that the network leaves out."""

    depends = ("stop_words", "chosen")

    def __init__(self, state: QueryState, cast: Cast) -> None:
        super().__init__(state)
        self._cast = cast
        self._shown: tuple[Names, list[Link]] | None = None
        near = tr("How often the two are named within 40 tokens of each other.")
        columns = Column(tr("Name")), Column(tr("With")), number(tr("Together"), width=6, help=near)
        self.table = Table(tr("Pairs"), *columns)
        self.arrange(self.table, self.table.export_button())
        self.table.chosen.connect(self._choose)

    def show_corpus(self, corpus: Corpus) -> None:
        def linked() -> Task[tuple[Names, list[Link]]]:
            names = yield from self._cast.names(corpus)
            return names, names.links([*self._cast.chosen(names), *range(_PAIRED)])

        self.work(linked(), self._show)

    def _show(self, found: tuple[Names, list[Link]]) -> None:
        names, links = self._shown = found
        chosen = set(self._cast.chosen(names))
        row = next((n for n, link in enumerate(links) if chosen == {link.a, link.b}), None)
        self.table.show_rows([(names.names[a], names.names[b], n) for a, b, n in links], row)
        self.show_content_if(bool(links), tr("No two names stand near each other."))

    def _choose(self, row: int) -> None:
        if self._shown:
            self._cast.choose(self._shown[0], self._shown[1][row][:2])
