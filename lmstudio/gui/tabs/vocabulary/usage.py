"""The selected token in context: its concordance and its neighbours."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lmstudio.base.arrays import Ints
from lmstudio.base.display import counted, visible
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.tabs.vocabulary.charts import draw_dispersion
from lmstudio.gui.widgets.layout import holding, row
from lmstudio.gui.widgets.panels import Switch, view_of
from lmstudio.gui.widgets.plot import Plot
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.stats.concordance import Usage, usage_of
from lmstudio.text.corpus import Corpus


class _InContext(QStyledItemDelegate):
    """The match is bold, and the text before it loses its far end when there is no room."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if index.column() == 1:
            option.textElideMode = Qt.TextElideMode.ElideLeft
        elif index.column() == 2:
            option.font.setBold(True)


class UsagePanel(Switch):
    def __init__(self, jobs: Jobs, dispersion: Plot) -> None:
        lines = Table(
            "Concordance",
            [
                Column("File", width=20),
                Column("Before", right=True),
                Column("Match", width=8),
                Column("After"),
            ],
        )
        before, after = (
            Table(side, [Column(side, visible), number("Count")])
            for side in ("Comes before", "Comes after")
        )
        views = {
            "Concordance": view_of(lines, lines.export_button()),
            "Neighbours": view_of(
                holding(row(before, after, gap=16)), before.export_button(), after.export_button()
            ),
        }
        super().__init__(views)
        self._jobs, self._parts = jobs, views
        self.lines, self.dispersion, self.before, self.after = lines, dispersion, before, after
        lines.setItemDelegate(_InContext(lines))
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.clear()

    def clear(self) -> None:
        self._jobs.cancel(self)
        self.title.clear()
        for view in self._parts.values():
            view.show_message("Select a row of the table, or click a curve, to see it in context.")

    def look_up(self, corpus: Corpus, phrase: Ints, name: str) -> None:
        self._jobs.start(
            self, usage_of(corpus, phrase), lambda usage: self._show(corpus, usage, name)
        )

    def _show(self, corpus: Corpus, usage: Usage, name: str) -> None:
        part = (
            f"; the first {len(usage.lines):,} are listed" if len(usage.lines) < usage.total else ""
        )
        self.title.setText(f"{name[:60]}  ·  {counted(usage.total, 'time')}{part}")
        self.lines.show_rows(usage.lines)
        self.lines.scrollToTop()
        widest = max(
            self.fontMetrics().horizontalAdvance(line.match[:40]) for line in usage.lines[:50]
        )
        self.lines.setColumnWidth(2, max(int(1.2 * widest) + 14, 56))
        self.before.show_rows(usage.before)
        self.after.show_rows(usage.after)
        draw_dispersion(self.dispersion, corpus, usage, name)
        for view in self._parts.values():
            view.show_content()
