"""The words that set a part of a corpus apart from the rest, another part or a second corpus."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lmstudio.base.display import visible
from lmstudio.base.language import mark, tr, translated
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.collocates import look_up_token
from lmstudio.gui.tabs.vocabulary.query_state import STOP_OPTIONS, QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import PlotView, StatsView, quoted
from lmstudio.gui.widgets.condition import ask_condition
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import Choice, fields, panel, quiet_text, row, section, tool
from lmstudio.gui.widgets.plot import Mark, Series
from lmstudio.gui.widgets.table import ArrayRows, Column, Table, number
from lmstudio.stats.divisions import field_of, fields_of
from lmstudio.stats.groups import groups_of
from lmstudio.stats.keyness import Keyness, Keyword, compared, load_reference
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.query import query_for
from lmstudio.stats.sides import HALVES, half_in, title_of
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.sources import Source

_OTHERS = {"files": mark("Other files…"), "folder": mark("Another folder…")}
_MOST_BARS = 30  # of each side, on a tall screen
_MOST_GROUPS = 500  # in a list to choose from


class _Comparison(NamedTuple):
    title: str
    sides: tuple[str, str]
    task: Task[Keyness]


class Keywords(StatsView):
    depends = ("group", "reference", "keywords", "against", *STOP_OPTIONS)

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        self.loaded: Corpus | None = None  # the second corpus, as it was last read
        self.of = Choice(tr("Keywords of"), tr("The text whose words are listed."))
        self.against = Choice(tr("Against"), tr("What it is compared with."))
        self.direction = Choice(
            tr("Words used"),
            tr("The words that it uses more than the other text does, or less."),
            {True: tr("More here"), False: tr("Less here")},
        )
        sure = tr("Log-likelihood: above 3.84, the difference is unlikely to be chance.")
        large = tr("How large the difference is: 1 is twice as common here, and 3 eight times.")
        columns = [
            Column(tr("Token"), visible),
            number(tr("Here"), width=5),
            number(tr("There"), width=5),
            number("G²", "{:,.1f}".format, 6, sure),
            number(tr("Log ratio"), "{:.2f}".format, 5, large),
            number(tr("Texts"), width=3, help=tr("How many documents here use it.")),
        ]
        self.table, self.about = Table(tr("Keywords"), *columns), quiet_text()
        self.arrange(panel(self.table, self.about, gap=6), self.table.export_button())
        by_field = tr("Choose by a field, such as a range of years or of chapters.")
        self.choose_of = tool("more", partial(self._ask, self._list_for), by_field)
        self.choose_against = tool("more", partial(self._ask, self._compare_with), by_field)
        choices = fields(
            (tr("Keywords of"), row(self.of, self.choose_of, gap=0, stretch=self.of)),
            (tr("Against"), row(self.against, self.choose_against, gap=0, stretch=self.against)),
            (tr("Words used"), self.direction),
        )
        self.settings = section(tr("Keywords"), choices)
        self.of.activated.connect(lambda: self._list_for(self.of.value))
        self.against.activated.connect(lambda: self._compare_with(self.against.value))
        self.direction.currentIndexChanged.connect(self.invalidate)
        self.table.chosen.connect(partial(look_up_token, state, self.table))
        Kept("vocabulary.group", self.of, self._other_group, self._choose_group)

    def _other_group(self) -> str | None:
        """The project names the chosen group as the side, unless the side is something else."""
        return None if self.state.side == self.state.group_name else self.state.group_name

    def _choose_group(self, name: str | None) -> None:
        if (corpus := self.state.corpus) and name in groups_of(corpus).names:
            self.state.set(group=groups_of(corpus).names.index(name))

    def show_corpus(self, corpus: Corpus) -> None:
        def listed(task: Task[Keyness], overused: bool) -> Task[ArrayRows]:
            return ArrayRows(*(yield from task).columns(overused))

        if asked := self.comparison(corpus, self):
            self.table.setColumnHidden(5, len(corpus.library.documents) == len(groups_of(corpus)))
            self.work(listed(asked.task, self.direction.value), partial(self._show, asked.title))

    def comparison(self, corpus: Corpus, view: StatsView) -> _Comparison | None:
        """What the controls ask for, or else a message in that view."""
        state, side = self.state, self._side(corpus)
        self._offer(corpus)
        if not side and not state.reference:
            view.show_message(
                tr("Keywords compare one text with another, and this corpus is one text."),
                (tr("Compare its two halves"), partial(self._list_for, "first half")),
            )
            return None
        here, there = title_of(side or corpus.name), tr("The rest")
        title = tr("{here} against the rest", here=quoted(here))
        if other := state.reference.name if state.reference else state.other_side:
            there = title_of(other)
            title = tr("{here} against {name}", here=quoted(here), name=quoted(there))
        options = replace(state.options, keywords=side, against=state.other_side)
        return _Comparison(title, (here, there), self._compare(corpus, state.reference, options))

    def _side(self, corpus: Corpus) -> str | None:
        """Only a part has a rest, so until one is chosen it is the first group."""
        groups = groups_of(corpus)
        if self.state.side or self.state.reference or len(groups) == 1:
            return self.state.side
        return groups.names[int(groups.tokens.astype(bool).argmax())]

    def _compare(
        self, corpus: Corpus, source: Source | None, options: StatsOptions
    ) -> Task[Keyness]:
        reference = (yield from load_reference(source, corpus, self.loaded)) if source else None
        keyness, self.loaded = (yield from compared(corpus, options, reference)), reference
        assert keyness
        return keyness

    def _show(self, about: str, rows: ArrayRows) -> None:
        self.about.setText(about)
        self.table.show_from_top(rows)
        self.table.fit_numbers()
        if not len(rows):
            self.show_message(tr("No word differs in this direction."))

    def _offer(self, corpus: Corpus) -> None:
        state, groups, side = self.state, groups_of(corpus), self._side(corpus)
        listed = groups.leading(groups.tokens, _MOST_GROUPS).tolist() * (len(groups) > 1)
        sides = {groups.names[n]: groups.names[n] for n in listed} | translated(HALVES)
        own = [f"{state.group_name}: {half}" for half in HALVES if state.group_name]
        sides |= {name: title_of(name) for name in (*own, side, state.other_side) if name}
        self.of.offer(
            ({None: tr("The whole corpus")} if state.reference or not side else {}) | sides
        )
        self.of.choose(side)
        second = {"second": state.reference.name} if state.reference else {}
        others = {name: title for name, title in sides.items() if name != side}
        self.against.offer({"rest": tr("The rest")} | second | others | translated(_OTHERS))
        self.against.choose("second" if second else state.other_side or "rest")

    def _ask(self, take: Callable[[str], None]) -> None:
        if corpus := self.state.corpus:
            names, read = fields_of(corpus), partial(field_of, corpus)
            last = (self.state.side or "").partition("=")[0]
            if condition := ask_condition(self, tr("Choose documents"), names, read, last):
                take(condition)

    def _list_for(self, side: str | None) -> None:
        state = self.state
        against = state.options.against
        if side and (half := half_in(side)):
            against = side.removesuffix(half) + next(each for each in HALVES if each != half)
        elif against == side or half_in(against or ""):
            against = None
        names = groups_of(state.corpus).names if state.corpus else ()
        if side is None or side in names:
            state.set(group=side and names.index(side), keywords=None, against=against)
        else:
            state.set(keywords=side, against=against)

    def _compare_with(self, what: str) -> None:
        state, corpus = self.state, self.state.corpus
        if what in _OTHERS:
            choose = dialogs.choose_files if what == "files" else dialogs.choose_folder
            if paths := choose(self, tr("Open a second corpus")):
                state.set(reference=Source.of(*paths), against=None)
        elif corpus and what != "second":
            state.set(reference=None, against=None)
            if what != "rest":
                self._list_for(self._side(corpus) or next(h for h in HALVES if h != what))
                state.set(against=what)
        if corpus:
            self._offer(corpus)


class KeywordBars(PlotView):
    depends = Keywords.depends
    caption = mark("The words that most surely part the two sides. Click a bar for its lines.")

    def __init__(self, keywords: Keywords) -> None:
        super().__init__(keywords.state, tr("Keywords"))
        self._keywords, self.settings = keywords, keywords.settings
        self._words: list[list[Keyword]] = []
        self.plot.resized.connect(self.invalidate)
        self.plot.picked.connect(self._pick)

    def show_corpus(self, corpus: Corpus) -> None:
        def both(task: Task[Keyness]) -> Task[list[list[Keyword]]]:
            keyness = yield from task
            return [keyness.keywords(overused, _MOST_BARS) for overused in (True, False)]

        if asked := self._keywords.comparison(corpus, self):
            self.work(both(asked.task), partial(self._draw, asked))

    def _draw(self, asked: _Comparison, words: list[list[Keyword]]) -> None:
        words = [own[: self.plot.room_for_rows() // 2] for own in words]
        self._words, every, series = words, [*words[0], *words[1]], []
        for side, own in enumerate(words):
            rows = [side * len(words[0]) + n for n in range(len(own))]
            lengths = [word.log_likelihood for word in own]
            series.append(Series(asked.sides[side], lengths, rows, side, "bars"))
        self.plot.heading = asked.title
        self.plot.set_axes(tr("G²: how sure it is that this side uses the word more"), "")
        longest = max((word.log_likelihood for word in every), default=1)
        rows_range = self.plot.name_rows([visible(word.token) for word in every])
        self.plot.draw(series, x_range=(0, longest), y_range=rows_range)
        if not every:
            self.show_message(tr("No word differs in this direction."))

    def _pick(self, series: Series, picked: Mark) -> None:
        if corpus := self.state.corpus:
            word = self._words[int(series.colour)][series.number_of(picked)]
            self.state.select(query_for(corpus, [word.token]))
