"""How the groups differ: a table of their measures, and their curves overlaid."""

from functools import partial

from lmstudio.base.arrays import Ints
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import ONE_GROUP, PlotView, StatsView
from lmstudio.gui.widgets.plot import Series
from lmstudio.gui.widgets.table import ArrayRows, Column, Table, number
from lmstudio.stats.groups import curves_of, groups_of
from lmstudio.stats.richness import richness
from lmstudio.text.corpus import Corpus

_MOST_CURVES = 8  # one for each colour


class GroupTable(StatsView):
    caption = mark(
        "Richness is the share of distinct words in 500 running ones, so length does not sway "
        "it. Choose a group to see its keywords."
    )

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        mattr = tr("MATTR; blank for fewer than 500 words.")
        length = tr("The mean number of words in a sentence.")
        self.table = Table(
            tr("Groups"),
            Column(tr("Group")),
            number(tr("Documents"), width=6),
            number(tr("Tokens"), width=8),
            number(tr("Distinct"), width=6),
            number(tr("Richness"), "{:.3f}".format, 5, mattr),
            number(tr("Sentence length"), "{:,.1f}".format, 5, length),
        )
        self.arrange(self.table, self.table.export_button())
        self.table.chosen.connect(self._choose)

    def follow(self, changed: set[str]) -> None:
        super().follow(changed)
        if changed == {"group"}:
            self.table.select(self.state.group)

    def show_corpus(self, corpus: Corpus) -> None:
        def measured() -> Task[ArrayRows]:
            return ArrayRows(*(yield from richness(corpus)).columns())

        self.table.setColumnHidden(1, len(corpus.library.documents) == len(groups_of(corpus)))
        self.work(measured(), lambda rows: self.table.show_rows(rows, self.state.group))

    def _choose(self, group: int) -> None:
        if self.table.rows[group][2]:
            self.state.set(group=group, keywords=None)


class GroupCurves(PlotView):
    """Zipf's or Heaps' curve of the largest groups, and of the chosen one."""

    depends = ("group",)

    def __init__(self, state: QueryState, growth: bool) -> None:
        super().__init__(state, tr("Growth by group") if growth else tr("Zipf's law by group"))
        self._growth = growth
        zipf = mark("Counts are per 10,000 tokens, so that groups of any length lie side by side.")
        heaps = mark(
            "After the same number of tokens, the higher curve has used more different words."
        )
        self.caption = heaps if growth else zipf

    def show_corpus(self, corpus: Corpus) -> None:
        groups = groups_of(corpus)
        if len(groups) == 1:
            self.show_message(tr(ONE_GROUP))
            return
        scores = groups.tokens.copy()
        if self.state.group is not None:
            scores[self.state.group] = scores.max() + 1
        shown = groups.leading(scores, _MOST_CURVES)
        self.work(self._curves(corpus, shown), partial(self._draw, corpus))

    def _curves(self, corpus: Corpus, shown: Ints) -> Task[list[Series]]:
        groups, series = groups_of(corpus), list[Series]()
        for group in shown.tolist():
            yield Progress(tr("Counting each group"), len(series) / len(shown))
            (ranks, counts), growth = curves_of(corpus, group)
            rates = 10_000 * counts / groups.tokens[group]
            x, y = (growth.tokens, growth.distinct) if self._growth else (ranks, rates)
            series.append(Series(groups.names[group], x, y, len(series)))
        return series

    def _draw(self, corpus: Corpus, series: list[Series]) -> None:
        total = len(groups_of(corpus))
        note = tr("{count} of {total:,} groups", count=len(series), total=total)
        self.plot.note = note if len(series) < total else ""
        self.title_figure(corpus)
        if self._growth:
            self.plot.set_axes(tr("Tokens read"), tr("Distinct tokens"))
        else:
            self.plot.set_axes(tr("Rank"), tr("Count per 10,000 tokens"), log_x=True, log_y=True)
        self.plot.draw(series)
