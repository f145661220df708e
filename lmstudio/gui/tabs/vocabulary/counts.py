"""The n-gram tables of the corpus, and the two views of their rows: a table and a cloud."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject

from lmstudio.base.arrays import Ints
from lmstudio.base.display import percent
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import as_task
from lmstudio.gui.tabs.vocabulary.charts import shown_gram
from lmstudio.gui.tabs.vocabulary.query_state import ORDERS, STOP_OPTIONS, QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView
from lmstudio.gui.widgets.cloud import MOST_WORDS, Cloud
from lmstudio.gui.widgets.layout import label, panel, row, text_tool
from lmstudio.gui.widgets.table import MOST_ROWS, Column, Table, number
from lmstudio.stats.lexicon import is_word
from lmstudio.stats.ngrams import NgramTable
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.query import query_for
from lmstudio.stats.search import alphabetically, row_of, select_rows
from lmstudio.stats.survey import Survey, survey
from lmstudio.text.corpus import Corpus


class Listing:
    """The rows of a table that the search and the stop words leave, in order of rank."""

    def __init__(self, table: NgramTable, options: StatsOptions) -> None:
        self.table, self.rows = table, select_rows(table, options)
        top, words = self.rows[: 50 * MOST_WORDS], is_word(table.corpus)
        columns = [words[table.corpus.ids[table.first[top] + n]] for n in range(table.order)]
        self.words: list[int] = top[np.all(columns, axis=0)].tolist()  # without punctuation

    def query(self, row: int) -> str:
        return query_for(self.table.corpus, self.table.tokens(row))


class Counts(QObject):
    """Announces changes of `surveys`, `listing` and `row` through `QueryState.changed`."""

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        self._state = state
        self._plotted: list[int] = []
        self.surveys: dict[int, Survey] = {}
        self.listing: Listing | None = None
        self.row: int | None = None  # that of the selection, in the listing's table
        state.changed.connect(self._follow)

    @property
    def orders(self) -> list[int]:
        return sorted({self._state.options.ngram, *self._plotted})

    def plot(self, orders: Iterable[int]) -> None:
        self._plotted = list(orders)
        self._count()

    def _follow(self, changed: set[str]) -> None:
        state = self._state
        if "corpus" in changed:
            self.surveys, self.listing, self.row = {}, None, None
        if changed & {"corpus", "ngram"}:
            self._count()
        if changed & {"corpus", "ngram", "search", *STOP_OPTIONS}:
            self._list()
        if changed & {"found", "listing"}:
            found, listing = state.found, self.listing
            state.jobs.cancel((self, "row"))
            if found and listing:
                find_row = partial(row_of, listing.table, found.hits, found.query)
                state.jobs.call((self, "row"), find_row, self._mark)

    def _count(self) -> None:
        if corpus := self._state.corpus:
            wanted = dict.fromkeys([1, self._state.options.ngram, *self._plotted])
            missing = [order for order in wanted if order not in self.surveys]
            self._state.jobs.start((self, "count"), survey(corpus, missing), event=self._take)
            self._state.changed.emit({"surveys"})

    def _take(self, found: Survey) -> None:
        self.surveys[found.table.order] = found
        if found.table.order == self._state.options.ngram:
            self._list()
        self._state.changed.emit({"surveys"})

    def _list(self) -> None:
        jobs, options = self._state.jobs, self._state.options
        jobs.cancel((self, "list"))
        if found := self.surveys.get(options.ngram):
            jobs.call((self, "list"), lambda: Listing(found.table, options), self._adopt)

    def _adopt(self, listing: Listing) -> None:
        if not self.listing or listing.table is not self.listing.table:
            self.row = None
        self.listing = listing
        self._state.changed.emit({"listing"})
        if len(listing.rows):
            self._state.suggest(listing.query([*listing.words, int(listing.rows[0])][0]))

    def _mark(self, row: int | None) -> None:
        self.row = row
        self._state.changed.emit({"row"})


class _Rows(Sequence[Any]):
    """Rank, text, count and share, made only for the rows that are looked at."""

    def __init__(self, listing: Listing, sorting: tuple[int, bool] | None) -> None:
        place, descending = sorting or (0, False)
        rows = alphabetically(listing.table, listing.rows) if place == 1 else listing.rows
        self.listing, self._total = listing, int(listing.table.counts.sum())
        # Count and share fall as rank rises, so those columns sort the other way.
        self.rows: Ints = rows[::-1] if descending != (place >= 2) else rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: Any) -> Any:
        table, row = self.listing.table, int(self.rows[place])
        count = int(table.counts[row])
        return row + 1, _Gram(table, row), count, count / self._total


class _Gram(str):
    """The n-gram's own text, for export, that also knows how it is shown."""

    shown: str

    def __new__(cls, table: NgramTable, row: int) -> "_Gram":
        gram = super().__new__(cls, table.text(row))
        gram.shown = shown_gram(table, row)
        return gram


class Frequencies(StatsView):
    depends = ("listing",)

    def __init__(self, state: QueryState, counts: Counts) -> None:
        super().__init__(state)
        self._counts = counts
        self._rows: _Rows | None = None
        columns = [
            number(tr("Rank"), width=7),
            Column(tr("Token"), lambda gram: gram.shown),
            number(tr("Count"), width=8),
            number(tr("Share"), percent, 6),
        ]
        self.table = Table(tr("Frequencies"), *columns, sorts_itself=False)
        self.count = label(role="quiet")
        self.everything = text_tool(tr("Show all"), self._show_all, tr("Show all"))
        foot = row(self.count, None, self.everything)
        self.arrange(panel(self.table, foot, gap=6), self.table.export_button())
        orders = {n: tr("{order}-grams", order=n) for n in ORDERS}
        self.settings = self.form = state.form(["ngram"], {"ngram": orders})
        self._raised: tuple[int, int] | None = None  # the order before and after, by a phrase
        self.table.sort_wanted.connect(self.invalidate)
        self.table.chosen.connect(self._choose)

    def follow(self, changed: set[str]) -> None:
        super().follow(changed)
        corpus, options = self.state.corpus, self.state.options
        if "row" in changed:
            self._mark()
        if "search" in changed and corpus and corpus.tokenizer.unit != "char":
            words = len((options.search or "").split())
            raised = self._raised and self._raised[1] == options.ngram
            before = self._raised[0] if self._raised and raised else options.ngram
            # A phrase can only be found among n-grams.
            self._raised = before, words if before < words <= ORDERS[-1] else before
            self.state.set(ngram=self._raised[1])

    def _show_all(self) -> None:
        self.state.set(search=None)

    def show_corpus(self, corpus: Corpus) -> None:
        if listing := self._counts.listing:
            sorting = self.table.sorting
            self.work(as_task(lambda: _Rows(listing, sorting)), self._show)

    def _show(self, rows: _Rows) -> None:
        self._rows, table = rows, rows.listing.table
        self.table.show_from_top(rows)
        self._mark()
        listed, count, n = min(len(rows), MOST_ROWS), len(table), table.order
        self.count.setText(
            tr(
                "{listed:,} of {count:,} distinct {order}-grams",
                listed=listed,
                count=count,
                order=n,
            )
        )
        self.everything.setVisible(bool(self.state.options.search))
        if not len(table):
            self.show_message(tr("The text is too short for n-grams of this order."))
        elif not len(rows):
            offer = (tr("Show all"), self._show_all) if self.state.options.search else None
            self.show_message(tr("Nothing matches. Change the search or the stop words."), offer)

    def _mark(self) -> None:
        if self._rows is not None and self._rows.listing is self._counts.listing:
            places = np.flatnonzero(self._rows.rows == self._counts.row)
            self.table.select(int(places[0]) if len(places) else None)

    def _choose(self, place: int) -> None:
        if self._rows:  # these are the rows on show, even when the options have moved on
            self.state.select(self._rows.listing.query(int(self._rows.rows[place])))


class WordCloud(StatsView):
    depends = ("listing", "row")
    caption = mark(
        "The commonest words, sized by their counts. Hide the stop words to see what the text is "
        "about, and click a word to look it up."
    )

    def __init__(self, state: QueryState, counts: Counts) -> None:
        super().__init__(state)
        self._counts = counts
        self._queries: list[str] = []
        self.cloud = Cloud(tr("Word cloud"))
        self.arrange(self.cloud, *self.cloud.controls)
        self.cloud.picked.connect(lambda n: state.select(self._queries[n]))

    def show_corpus(self, corpus: Corpus) -> None:
        if listing := self._counts.listing:
            table, rows, row = listing.table, listing.words[:MOST_WORDS], self._counts.row
            self._queries = list(map(listing.query, rows))
            self.cloud.heading = tr("The commonest words: {name}", name=corpus.name)
            words = [(shown_gram(table, n)[:40], int(table.counts[n])) for n in rows]
            self.cloud.show_words(words, rows.index(row) if row in rows else None)
            self.show_content_if(bool(rows), tr("No words are left to draw."))
