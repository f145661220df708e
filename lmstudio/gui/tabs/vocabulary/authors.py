"""Who wrote this: the verdict as it rolls through the text, the ranking, and the passages."""

from functools import partial

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from lmstudio.authorship.case import attribute, without_author
from lmstudio.authorship.rolling import Rolling, roll
from lmstudio.authorship.verdict import Attribution, Verdict
from lmstudio.base.language import mark, sentences, tr
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.tabs.vocabulary.reader import passage_at
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView, quoted
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import Choice, Offer, label, panel, quiet_text
from lmstudio.gui.widgets.panels import Card, view_of
from lmstudio.gui.widgets.plot import Mark, Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.stats.delta import Text
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.field import BLANK
from lmstudio.text.reading.sources import Source

_FILES, _DROPPED = 0, 1  # entries of the list of unknown texts; the others are names
_MOST_OFFERED = 1000
_INVITATION = mark("Drop a text of unknown author here, or choose one under Unknown text.")


class Authors(StatsView):
    depends = ("method", "disputed", "unknown")
    caption = mark(
        "Each group is a candidate. The line that is above zero is nearest to that stretch of the "
        "text. Click it to read there."
    )

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        self.setAcceptDrops(True)
        self._found: Attribution | None = None
        self._rolling: Rolling | None = None
        self._row = 0  # among the unknown texts
        self.verdict, self.record = label(role="figure", wrap=True), quiet_text()
        self.plot = Plot(tr("The verdict through the text"))
        self.plot.across.suffix = "%"
        content = panel(self.verdict, self.record, self.plot, gap=2, stretch=self.plot)
        self.arrange(content, *self.plot.controls)
        self.unknown = Choice(
            tr("Unknown text"),
            tr("Another file, or a part of this corpus, which is then held back."),
        )
        self.settings = self.form = state.form(["method"])
        self.form.insert_before("method", "unknown", self.unknown)
        self._make_tables()
        self.unknown.activated.connect(lambda: self._ask_about(self.unknown.value))
        self.plot.picked.connect(self._pick)
        Kept("vocabulary.authors.text.view", self.texts, lambda: self._row, self._turn_to)

    def _make_tables(self) -> None:
        self.texts = Table(tr("Unknown texts"), Column(tr("Text")), Column(tr("Verdict")))
        self.ranking = Table(
            tr("Candidates"),
            Column(tr("Author")),
            number(tr("Distance"), "{:.3f}".format, 6, tr("Cosine Delta, or bits per character.")),
            number(tr("Right"), str, 6, tr("Of their known documents, each left out in turn.")),
        )
        self.passages = Table(
            tr("Passages"),
            Column(tr("Speaks for"), width=16),
            number(tr("Lead"), "{:.2f}".format, 5, tr("How much nearer it is than to the next.")),
            number(tr("Place"), "{:.0%}".format, 5, tr("How far into the text it stands.")),
            Column(tr("Passage")),
        )
        self._texts_card = Card(tr("Unknown texts"), self.texts, self.texts.export_button())
        self._beside = view_of(self.ranking), view_of(self.passages)
        ranking = Card(tr("Candidates"), self._beside[0], self.ranking.export_button())
        self.side = panel(self._texts_card, ranking, gap=10)
        title = tr("The passages that speak most for each")
        self.below = Card(title, self._beside[1], self.passages.export_button())
        self.texts.chosen.connect(self._turn_to)
        self.passages.chosen.connect(self._read_passage)

    def show_message(self, text: object, offer: Offer | None = None) -> None:
        super().show_message(text, offer)
        self._found = self._rolling = None
        self.state.jobs.cancel(self.plot)
        self._texts_card.hide()
        for view in self._beside:
            view.show_message("")

    def show_corpus(self, corpus: Corpus) -> None:
        self._offer(corpus)
        self.show_message(tr("The candidates are being compared."))
        self.work(attribute(corpus, self.state.options, self.state.unknown), self._show)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        paths = [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
        if paths or data.text().strip():
            source = Source.of(*paths) if paths else Source(pasted=data.text())
            self.state.set(unknown=source, disputed=None)

    def _offer(self, corpus: Corpus) -> None:
        documents, source = corpus.library.documents, self.state.unknown
        blank = tr("Those without a group") if without_author(corpus).any() else tr("None yet")
        choices: dict[object, str] = {None: blank, _FILES: tr("Other files…")}
        choices |= {_DROPPED: source.name} if source else {}
        own = map(documents.name, range(min(len(documents), _MOST_OFFERED)))
        disputed = self.state.options.disputed
        names = (*documents.group_names[:_MOST_OFFERED], *own, disputed)
        self.unknown.offer(choices | {name: name for name in names if name and name != BLANK})
        self.unknown.choose(_DROPPED if source else disputed)

    def _ask_about(self, what: str | int | None) -> None:
        if what == _FILES:
            if paths := dialogs.choose_files(self, tr("Open a text of unknown author")):
                self.state.set(unknown=Source.of(*paths), disputed=None)
        elif what != _DROPPED:
            self.state.set(unknown=None, disputed=what)
        if self.state.corpus:
            self._offer(self.state.corpus)

    def _show(self, found: Attribution) -> None:
        if not found.verdicts:
            invitation = f"{tr(_INVITATION)}\n\n{found.record()}"
            self.show_message(invitation, (tr("Open a text…"), partial(self._ask_about, _FILES)))
            self._rank(found, None)
            return
        self._found = found
        self.texts.show_rows([(each.name, found.author_of(each)) for each in found.verdicts])
        self._texts_card.setVisible(len(found.verdicts) > 1)
        self._turn_to(self._row)

    def _turn_to(self, row: int) -> None:
        self._row = int(row)
        if found := self._found:
            self._row = self._row if 0 <= self._row < len(found.verdicts) else 0
            verdict = found.verdicts[self._row]
            self.texts.select(self._row)
            self.verdict.setText(found.author_of(verdict))
            self.record.setText(sentences(found.reason(verdict), found.record(verdict)))
            self._rank(found, verdict)
            self._rolling = None
            self.plot.draw([])
            self.passages.show_rows([])
            self.state.jobs.start(
                self.plot, roll(found, verdict), partial(self._draw, found, verdict)
            )

    def _rank(self, found: Attribution, verdict: Verdict | None) -> None:
        self.ranking.setColumnHidden(1, not verdict)
        self.ranking.show_from_top(found.standings(verdict))
        self._beside[0].show_content()

    def _draw(self, found: Attribution, verdict: Verdict, rolling: Rolling) -> None:
        self._rolling, names = rolling, found.known.candidates
        series = [
            Series(names[author], 100 * rolling.through, leads, n)
            for n, (author, leads) in enumerate(zip(rolling.authors, rolling.leads.T, strict=True))
        ]
        zero = Series("", [0, 100], [0, 0], "quiet", "dashed", hoverable=False)
        self.plot.heading = tr("Who wrote {name}?", name=quoted(verdict.name))
        self.plot.set_axes(tr("Place in the text"), tr("Lead over the next"))
        self.plot.draw([*series, zero], x_range=(0, 100))
        self.plot.reset_view()
        rows = [(names[e.author], e.lead, e.through, e.written) for e in rolling.passages]
        self.passages.show_from_top(rows)
        self._beside[1].show_content()

    def _pick(self, series: Series, mark: Mark) -> None:
        if self._rolling:
            self._read(self._rolling.windows[series.number_of(mark)])

    def _read_passage(self, row: int) -> None:
        if self._rolling:
            self._read(self._rolling.passages[row].text)

    def _read(self, text: Text) -> None:
        self.state.passage_wanted.emit(text.corpus, passage_at(text.as_hit(), 0))
