"""The frequency table and the keyword table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from lmstudio.base.arrays import Ints
from lmstudio.base.display import percent, visible
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.tabs.vocabulary.charts import shown_gram
from lmstudio.gui.widgets.layout import Choice, column, holding, label
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import MOST_ROWS, Column, Table, number
from lmstudio.stats.keyness import Keyword, keywords
from lmstudio.stats.ngrams import NgramTable
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.search import alphabetically, select_rows
from lmstudio.text.corpus import Corpus

_MOST_FILES = 2000  # in the list to choose from


class _Rows(Sequence[Any]):
    """Rank, text, count and share, made only for the rows that are looked at."""

    def __init__(self, table: NgramTable, rows: Ints) -> None:
        self.table, self.rows = table, rows
        self._total = int(table.counts.sum())

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: Any) -> Any:
        row = int(self.rows[place])
        count = int(self.table.counts[row])
        return row + 1, _Gram(self.table, row), count, count / self._total


class _Gram(str):
    """The n-gram's own text, for export, that also knows how it is shown."""

    shown: str

    def __new__(cls, table: NgramTable, row: int) -> "_Gram":
        gram = super().__new__(cls, table.text(row))
        gram.shown = shown_gram(table, row)
        return gram


def _choose_rows(
    table: NgramTable, options: StatsOptions, sorting: tuple[int, bool] | None
) -> _Rows:
    rows = select_rows(table, options)
    place, descending = sorting or (0, False)
    if place == 1:
        rows = alphabetically(table, rows)
    return _Rows(
        table, rows[::-1] if descending != (place >= 2) else rows
    )  # count falls as rank rises


class Frequencies(View):
    chosen = Signal(object, int)  # the n-gram table on show, which may lag, and a row of it

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._wanted: tuple[NgramTable, StatsOptions] | None = None
        self._rows: _Rows | None = None
        self._selected: int | None = None
        columns = [
            number("Rank", width=7),
            Column("Token", lambda gram: gram.shown),
            number("Count", width=8),
            number("Share", percent, 6),
        ]
        self.table = Table("Frequencies", columns, sorts_itself=False)
        self.count = label(role="quiet")
        self.arrange(holding(column(self.table, self.count, gap=2)), self.table.export_button())
        self.table.sort_wanted.connect(self.invalidate)
        self.table.chosen.connect(self._announce)

    def show_table(self, table: NgramTable, options: StatsOptions) -> None:
        self._wanted = (table, options)
        self.invalidate()

    def select(self, row: int | None) -> None:
        self._selected = row
        places = np.flatnonzero(self._rows.rows == row) if self._rows else np.zeros(0)
        self.table.select(int(places[0]) if len(places) else None)

    def refresh(self) -> None:
        if wanted := self._wanted:
            sorting = self.table.sorting
            self._jobs.call(self, lambda: _choose_rows(*wanted, sorting), self._show)

    def _show(self, rows: _Rows) -> None:
        self._rows = rows
        self.table.show_rows(rows)
        self.select(self._selected)
        listed = f"; the first {MOST_ROWS:,} are listed" if len(rows) > MOST_ROWS else ""
        self.count.setText(
            f"{len(rows):,} of {len(rows.table):,} distinct {rows.table.order}-grams{listed}"
        )
        if len(rows):
            self.show_content()
        else:
            self.show_message(
                "Nothing matches. Change the search or the stop words."
                if len(rows.table)
                else "The text is too short for n-grams of this order."
            )

    def _announce(self, place: int) -> None:
        if self._rows:
            self.chosen.emit(self._rows.table, int(self._rows.rows[place]))


class Keywords(View):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._corpus: Corpus | None = None
        self.file = Choice("File", "The file to compare with all the others.")
        g2 = number(
            "G²",
            "{:,.1f}".format,
            7,
            "Log-likelihood: above 3.84, the difference is unlikely to be chance.",
        )
        self.table = Table(
            "Keywords",
            [Column("Token", visible), number("Here", width=6), number("Elsewhere", width=7), g2],
        )
        self.arrange(holding(column(self.file, self.table, gap=4)), self.table.export_button())
        self.file.currentIndexChanged.connect(self.invalidate)

    def set_corpus(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.invalidate()

    def refresh(self) -> None:
        if corpus := self._corpus:
            filled = np.flatnonzero(np.diff(corpus.starts))[:_MOST_FILES].tolist()
            self.file.offer({n: corpus.library.documents[n].name for n in filled})
            document = self.file.value
            self._jobs.call(self, lambda: keywords(corpus, document), self._show, self.show_message)

    def _show(self, found: list[Keyword]) -> None:
        self.table.show_rows(found)
        self.show_content()
