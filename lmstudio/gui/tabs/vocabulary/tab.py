"""The word statistics of the open text."""

import dataclasses

import numpy as np
from PySide6.QtCore import QTimer

from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary import charts
from lmstudio.gui.tabs.vocabulary.tables import Frequencies, Keywords
from lmstudio.gui.tabs.vocabulary.usage import UsagePanel
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.layout import above, beside, button, label, row, tick
from lmstudio.gui.widgets.panels import Page, Switch
from lmstudio.gui.widgets.plot import Mark, Plot, Series
from lmstudio.gui.workspace import Workspace
from lmstudio.stats.growth import Sparsity, coverage_curve, sparsity, vocabulary_growth
from lmstudio.stats.ngrams import NgramTable, count_ngrams
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.survey import Survey, survey
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import read_library
from lmstudio.text.sources import Source

ORDERS = range(1, 6)
_CAPTIONS = {
    "Zipf": "Zipf's law: the count falls in step with the rank, which is a straight line when both "
    "axes are logarithmic.",
    "Growth": "Heaps' law: however much has been read, new words keep coming, only more slowly.",
    "Coverage": "Most distinct tokens are rare, so a minimum count drops many of them and little "
    "of the text.",
    "Sparsity": "Almost no possible n-gram is ever seen, which is why counting alone cannot "
    "predict from a long context.",
    "Dispersion": "Each stroke is a place where the selected token occurs. Grammar spreads evenly; "
    "names and topics come in bursts.",
}


class VocabularyTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._jobs = workspace, workspace.jobs
        self.corpus: Corpus | None = None  # the workspace's text, in this tab's unit
        self.surveys: dict[int, Survey] = {}
        self._selected: tuple[NgramTable, int] | None = None
        self.unit = Form(TextOptions, ["tokens"])
        self.unit.set_values({"tokens": "word"})
        self.order = Form(
            StatsOptions, ["ngram"], choices={"ngram": {n: f"{n}-grams" for n in ORDERS}}
        )
        self.filters = Form(StatsOptions, ["search", "stop_top", "stop_words"])
        self.overlays = {
            n: tick(str(n), f"Plot the runs of {n} tokens.", checked=n <= 3) for n in ORDERS
        }
        stop_list = button(
            "Load stop words…", self._load_stop_words, "Hide the words that are listed in a file."
        )
        self.plots = {
            name: Plot(name) for name in ("Zipf", "Growth", "Coverage", "Sparsity", "Dispersion")
        }
        self.pictures = Switch(self.plots)
        self.frequencies, self.keywords = Frequencies(self._jobs), Keywords(self._jobs)
        self.lists = Switch({"Frequencies": self.frequencies, "Keywords": self.keywords})
        self.usage = UsagePanel(self._jobs, self.plots["Dispersion"])
        self._caption = label(role="quiet", wrap=True)
        self.arrange(
            [
                label("Count", "heading"),
                self.unit,
                self.order,
                label("Orders on the Zipf plot", "heading"),
                row(*self.overlays.values()),
                label("Filter the table", "heading"),
                self.filters,
                stop_list,
            ],
            [self._caption],
            above((beside((self.pictures, 13), (self.lists, 7)), 13), (self.usage, 6)),
        )

        search = self.filters.fields["search"]
        typing = QTimer(self, singleShot=True, interval=150)
        typing.timeout.connect(search.commit)
        search.textEdited.connect(lambda: typing.start())
        workspace.corpus_changed.connect(self.invalidate)
        self.unit.changed.connect(self.invalidate)
        self.order.changed.connect(self._count)
        self.filters.changed.connect(self._filter)
        for overlay in self.overlays.values():
            overlay.toggled.connect(self._count)
        self.pictures.switched.connect(self._draw)
        self.plots["Zipf"].picked.connect(self._pick)
        self.frequencies.chosen.connect(self._pick_row)
        self.keywords.table.chosen.connect(self._pick_keyword)

    @property
    def _order(self) -> int:
        return int(self.order.values()["ngram"])

    @property
    def _plotted(self) -> list[int]:
        return [
            n for n, overlay in self.overlays.items() if overlay.isChecked() or n == self._order
        ]

    def refresh(self) -> None:
        if not (opened := self._workspace.corpus):
            return
        options = dataclasses.replace(opened.options, **self.unit.values())
        loaded = (
            self.corpus
            if self.corpus and self.corpus.library is opened.library and options != opened.options
            else opened
        )
        self._jobs.start(
            "vocabulary",
            load_corpus(opened.library.source, options, loaded=loaded),
            self._adopt,
            failed=self.notice.show_error,
        )

    def _adopt(self, corpus: Corpus) -> None:
        self.notice.hide()
        if corpus is not self.corpus:
            self.corpus, self.surveys, self._selected = corpus, {}, None
            self.frequencies.select(None)
            self.keywords.set_corpus(corpus)
            self.usage.clear()
            for plot in self.plots.values():
                plot.draw([])
                plot.reset_view()
        self._count()

    def _count(self) -> None:
        if self.corpus:
            missing = [
                n for n in dict.fromkeys([1, self._order, *self._plotted]) if n not in self.surveys
            ]
            self._jobs.start("survey", survey(self.corpus, missing), event=self._take)
            self._draw()
            self._filter(follow_phrase=False)

    def _take(self, found: Survey) -> None:
        self.surveys[found.table.order] = found
        self._draw()
        if found.table.order == self._order:
            self._filter(follow_phrase=False)
            if not self._selected and len(found.table):
                self._select(self._order, self._first_word(found.table))

    def _first_word(self, table: NgramTable) -> int:
        return next((row for row in range(min(len(table), 20)) if table.text(row)[0].isalpha()), 0)

    def _filter(self, follow_phrase: bool = True) -> None:
        try:
            options = StatsOptions.pick(self.filters.values())
        except StudioError:
            return  # the form is saying why
        words = len((options.search or "").split())
        if (
            follow_phrase
            and self._order < words <= ORDERS[-1]
            and self.unit.values()["tokens"] != "char"
        ):
            self.order.fields["ngram"].choose(words)  # a phrase can only be found among n-grams
        elif found := self.surveys.get(self._order):
            self.frequencies.show_table(found.table, options)
            self._show_selection()

    def _draw(self) -> None:
        name, unigrams = self.pictures.current.accessibleName(), self.surveys.get(1)
        plot = self.plots[name]
        self._caption.setText(_CAPTIONS[name])
        if not unigrams:
            return
        if name == "Zipf":
            charts.draw_zipf(
                plot,
                [self.surveys[n] for n in self._plotted if n in self.surveys],
                self.surveys.get(self._order),
            )
            self._show_selection()
        elif name == "Growth":
            self._jobs.call(
                "picture",
                lambda: vocabulary_growth(unigrams.table),
                lambda found: charts.draw_growth(plot, found),
            )
        elif name == "Coverage":
            self._jobs.call(
                "picture",
                lambda: coverage_curve(unigrams.table),
                lambda found: charts.draw_coverage(plot, found),
            )
        elif name == "Sparsity" and not plot.series:
            self._jobs.start(
                "picture",
                _sparsities(unigrams.table.corpus, dict(self.surveys)),
                lambda found: charts.draw_sparsity(plot, found),
            )

    def _pick(self, series: Series, mark: Mark) -> None:
        order = int(series.colour) + 1
        self.lists.reveal(self.frequencies)
        self.order.fields["ngram"].choose(order)
        self._select(order, int(mark.x) - 1)

    def _pick_row(self, table: NgramTable, row: int) -> None:
        if table.corpus is self.corpus:
            self._select(table.order, row)

    def _pick_keyword(self, row: int) -> None:
        token = self.keywords.table.rows[row][0]
        if self.corpus and token in self.corpus.types.index:
            self.usage.look_up(
                self.corpus, np.array([self.corpus.types.index[token]]), visible(token)
            )

    def _select(self, order: int, row: int) -> None:
        if found := self.surveys.get(order):
            self._selected = (found.table, row)
            self._show_selection()
            self.usage.look_up(
                found.table.corpus, found.table.ids(row), charts.shown_gram(found.table, row)
            )

    def _show_selection(self) -> None:
        if found := self.surveys.get(self._order):
            row = self._selected[1] if self._selected and self._selected[0] is found.table else None
            self.frequencies.select(row)
            charts.mark_zipf(self.plots["Zipf"], found.table, row)

    def _load_stop_words(self) -> None:
        if paths := dialogs.choose_files(self, "Open a list of stop words"):
            self._jobs.start(
                "stop words", _words_in(paths), self.filters.fields["stop_words"].choose
            )


def _sparsities(corpus: Corpus, known: dict[int, Survey]) -> Task[list[Sparsity]]:
    found = []
    for order in ORDERS:
        found.append(
            sparsity(
                known[order].table if order in known else (yield from count_ngrams(corpus, order))
            )
        )
    return found


def _words_in(paths: list[str]) -> Task[str]:
    library = yield from read_library(Source.of(*paths), TextOptions())
    return " ".join(
        word
        for document in library.documents
        for block in document.blocks
        for word in block.decode().split()
    )
