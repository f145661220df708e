"""The words that set a part of a corpus apart from the rest, another part or a second corpus."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lmstudio.base.display import visible
from lmstudio.base.language import mark, tr, translated
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.collocates import look_up_token
from lmstudio.gui.tabs.vocabulary.query_state import STOP_OPTIONS, QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView, quoted
from lmstudio.gui.widgets.condition import ask_condition
from lmstudio.gui.widgets.layout import Choice, fields, panel, quiet_text, row, section, tool
from lmstudio.gui.widgets.table import ArrayRows, Column, Table, number
from lmstudio.stats.divisions import field_of, fields_of
from lmstudio.stats.groups import groups_of
from lmstudio.stats.keyness import compared, load_reference
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.sides import HALVES, half_in, title_of
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.sources import Source

_OTHERS = {"files": mark("Other files…"), "folder": mark("Another folder…")}
_MOST_GROUPS = 500  # in a list to choose from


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

    def show_corpus(self, corpus: Corpus) -> None:
        state, side = self.state, self._side(corpus)
        self._offer(corpus)
        if not side and not state.reference:
            self.show_message(
                tr("Keywords compare one text with another, and this corpus is one text."),
                (tr("Compare its two halves"), partial(self._list_for, "first half")),
            )
            return
        here = quoted(title_of(side or corpus.name))
        about = tr("{here} against the rest", here=here)
        if other := state.reference.name if state.reference else state.other_side:
            about = tr("{here} against {name}", here=here, name=quoted(title_of(other)))
        options = replace(state.options, keywords=side, against=state.other_side)
        task = self._compare(corpus, state.reference, options, self.direction.value)
        self.table.setColumnHidden(5, len(corpus.library.documents) == len(groups_of(corpus)))
        self.work(task, partial(self._show, about))

    def _side(self, corpus: Corpus) -> str | None:
        """Only a part has a rest, so until one is chosen it is the first group."""
        groups = groups_of(corpus)
        if self.state.side or self.state.reference or len(groups) == 1:
            return self.state.side
        return groups.names[int(groups.tokens.astype(bool).argmax())]

    def _compare(
        self, corpus: Corpus, source: Source | None, options: StatsOptions, overused: bool
    ) -> Task[tuple[Corpus | None, ArrayRows]]:
        reference = (yield from load_reference(source, corpus, self.loaded)) if source else None
        keyness = yield from compared(corpus, options, reference)
        assert keyness
        return reference, ArrayRows(*keyness.columns(overused))

    def _show(self, about: str, found: tuple[Corpus | None, ArrayRows]) -> None:
        self.loaded, rows = found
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
