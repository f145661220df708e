"""The reader's questions about the open text. Each is answered by a picture, a list and lines."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.vocabulary import laws, saving
from lmstudio.gui.tabs.vocabulary.authors import Authors
from lmstudio.gui.tabs.vocabulary.collocates import Collocates, Neighbours
from lmstudio.gui.tabs.vocabulary.concordance import Concordance, heading
from lmstudio.gui.tabs.vocabulary.counting import Counting
from lmstudio.gui.tabs.vocabulary.counts import Counts, Frequencies, WordCloud
from lmstudio.gui.tabs.vocabulary.dictionary import Dictionary
from lmstudio.gui.tabs.vocabulary.document_options import DocumentOptions
from lmstudio.gui.tabs.vocabulary.groups import GroupCurves, GroupTable
from lmstudio.gui.tabs.vocabulary.keywords import KeywordBars, Keywords
from lmstudio.gui.tabs.vocabulary.likeness.views import Comparison, Map, Parting, Tree
from lmstudio.gui.tabs.vocabulary.look_up import LookUp
from lmstudio.gui.tabs.vocabulary.names.lists import NameList, PairList
from lmstudio.gui.tabs.vocabulary.names.pictures import Appearances, Cast, Network
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.tabs.vocabulary.questions import QUESTIONS, Questions
from lmstudio.gui.tabs.vocabulary.reader import Reader
from lmstudio.gui.tabs.vocabulary.stats_view import PlotView, StatsView
from lmstudio.gui.tabs.vocabulary.stop_words import StopWords
from lmstudio.gui.tabs.vocabulary.surprise import Surprises
from lmstudio.gui.tabs.vocabulary.trends import ByGroup, BySegment, Dispersion
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import above, beside, button, label, panel, quiet_text, row
from lmstudio.gui.widgets.panels import Card, Fold, Page, Switch
from lmstudio.project.project import Project
from lmstudio.stats.study import Study
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.sources import Source

# The list that a question opens with.
_LISTS = {
    "counts": "frequencies",
    "cloud": "frequencies",
    "trends": "collocates",
    "groups": "keywords",
}


class VocabularyTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._asked_of: Source | None = None  # the text that the selection was made in
        self._lines: int | None = None  # in the concordance, once they are known
        self.state = state = QueryState(self, workspace.jobs)
        self.counting, self.counts = Counting(self, workspace), Counts(state)
        self._make_views()
        self.look_up, self.stop_words = LookUp(state), StopWords(state, workspace.preferences)
        self.dictionary = Dictionary(state, workspace)
        self._caption = quiet_text()
        load = button(
            tr("Load stop words…"), self.stop_words.load, tr("Hide the words listed in a file.")
        )
        words = button(
            tr("Load a dictionary…"),
            self.dictionary.load,
            tr("Add a file's lines to your dictionary."),
        )
        self.stop_top = state.form(["stop_top"])
        self.save_button = button(
            tr("Save…"),
            self.save,
            tr("Save this corpus with its options and queries, to reopen later."),
        )
        self.report_button = button(
            tr("Report…"), self.report, tr("Write a web page about this corpus and your queries.")
        )
        self.documents = DocumentOptions(state, workspace)
        every = dict.fromkeys(view.settings for view in self.views.values() if view.settings)
        finer = [self.views["zipf"].settings, self.collocates.settings]
        self._settings = list(every)
        counting = self.counting.form, self.stop_top, self.dictionary
        advanced = panel(*finer, label(tr("Count"), "heading"), *counting, load, words)
        self.advanced = Fold("vocabulary.advanced", tr("Advanced"), advanced)
        self.arrange(
            [
                self.questions,
                self.look_up,
                self.stop_words,
                self.documents,
                *(settings for settings in every if settings not in finer),
                self.advanced,
            ],
            [self._caption, row(self.save_button, self.report_button)],
            above((beside((self._pictures, 14), (self._side, 9)), 13), (self._below, 7)),
        )
        self._connect()
        keep("vocabulary", view=self.questions, direction=self.keywords.direction)
        for question, switch in self.pictures.items():
            keep(f"vocabulary.{question}", view=switch)
        keep("vocabulary.list", view=self.lists)
        keep("vocabulary.names.list", view=self.name_lists)
        keep("vocabulary.usage", view=self.usage, end=self.surprise.passages.end)
        Kept("vocabulary.query", self.look_up.field, usual=lambda project: project.query)
        Kept("vocabulary.names.chosen.view", self.names, lambda: self.cast.spelt, self.cast.restore)
        self._ask()

    def _make_views(self) -> None:
        state, counts = self.state, self.counts
        self.frequencies, self.collocates = Frequencies(state, counts), Collocates(state)
        self.keywords, self.groups = Keywords(state), GroupTable(state)
        self.concordance, self.neighbours = Concordance(state), Neighbours(state)
        self.cloud, self.reader = WordCloud(state, counts), Reader(state)
        self.surprise = Surprises(state, self._workspace.registry)
        self.cast, comparison = Cast(state, self._workspace), Comparison(state)
        self.names, self.authors = NameList(state, self.cast), Authors(state)
        self.parting, self.questions = Parting(state, comparison), Questions()
        pictures: dict[str, dict[str, tuple[str, StatsView]]] = {
            "counts": {
                "zipf": (tr("Zipf"), laws.Zipf(state, counts)),
                "growth": (tr("Growth"), laws.Growth(state, counts)),
                "coverage": (tr("Coverage"), laws.Coverage(state, counts)),
                "sparsity": (tr("Sparsity"), laws.NgramSparsity(state, counts)),
            },
            "cloud": {"cloud": (tr("Cloud"), self.cloud)},
            "trends": {
                "by_segment": (tr("Trend"), BySegment(state)),
                "by_group": (tr("By group"), ByGroup(state)),
                "dispersion": (tr("Dispersion"), Dispersion(state)),
            },
            "names": {
                "network": (tr("With whom"), Network(state, self.cast)),
                "appearances": (tr("Where"), Appearances(state, self.cast)),
            },
            "groups": {
                "groups": (tr("Table"), self.groups),
                "keyword_bars": (tr("Keywords"), KeywordBars(self.keywords)),
                "group_zipf": (tr("Zipf"), GroupCurves(state, growth=False)),
                "group_growth": (tr("Growth"), GroupCurves(state, growth=True)),
            },
            "likeness": {
                "map": (tr("Map"), Map(state, comparison)),
                "tree": (tr("Tree"), Tree(state, comparison)),
            },
            "authors": {"authors": (tr("Verdict"), self.authors)},
            "surprise": {"surprise": (tr("Surprise"), self.surprise)},
        }
        self.pictures = {question: Switch(views) for question, views in pictures.items()}
        of_names = {
            "names": (tr("Names"), self.names),
            "pairs": (tr("Pairs"), PairList(state, self.cast)),
        }
        lists = {
            "frequencies": (tr("Frequencies"), self.frequencies),
            "collocates": (tr("Collocates"), self.collocates),
            "keywords": (tr("Keywords"), self.keywords),
        }
        self.lists, self.name_lists = Switch(lists), Switch(of_names)
        self.usage = Switch(
            {
                "concordance": (tr("Concordance"), self.concordance),
                "neighbours": (tr("Neighbours"), self.neighbours),
                "passages": (tr("Passages"), self.surprise.passages),
            }
        )
        parting = Card(tr("Words that part them"), self.parting, *self.parting.controls)
        self._sides = {"names": self.name_lists, "likeness": parting, "authors": self.authors.side}
        self._pictures = _stacked(*self.pictures.values())
        self._side = _stacked(self.lists, *self._sides.values(), self.reader)
        self._below = _stacked(self.usage, self.authors.below)
        every = (*pictures.values(), lists, of_names)
        self.views = {key: view for views in every for key, (_, view) in views.items()}
        self.plots = {key: v.plot for key, v in self.views.items() if isinstance(v, PlotView)}

    def _connect(self) -> None:
        self.counting.outdated.connect(self.invalidate)
        self.counting.counted.connect(self._adopt)
        self.counting.failed.connect(self.notice.show_error)
        self.counting.cancelled.connect(self._offer_to_count)
        self.state.changed.connect(self._follow)
        self.state.failed.connect(self.notice.show_error)
        self.concordance.counted.connect(self._note_lines)
        self.groups.table.chosen.connect(lambda: self.show_view("keywords"))
        self.reader.opened.connect(partial(self._side.setCurrentWidget, self.reader))
        self.reader.closed.connect(self._show_list)
        self._side.currentChanged.connect(self._switch)
        for view, word in self._words_in_views():
            self.stop_words.offer_on(view, word)
            self.dictionary.offer_on(view, word)
        self.stop_words.offer_on(self.names.table, partial(self.names.table.selected_cell, 0))
        self.questions.currentChanged.connect(self._ask)
        self.questions.tabBarClicked.connect(self._suggest_list)
        self.look_up.asked.connect(self._make_room_for_lines)
        self.usage.switched.connect(self._name_selection)
        for switch in (self.lists, self.name_lists, *self.pictures.values()):
            switch.switched.connect(self._switch)
        self.usage.offer(self.surprise.passages, False)
        self.surprise.plot.picked.connect(self._show_passages)
        self.usage.title.setIndent(16)

    def _words_in_views(self) -> list[tuple[QWidget, Callable[[], str | None]]]:
        """Each view that shows words, with the one that a right click there is about."""
        columns = {self.frequencies.table: 1, self.concordance.table: 2}
        lists = (self.collocates.table, self.keywords.table, *self.neighbours.tables.values())
        columns |= dict.fromkeys(lists, 0)
        return [
            *((table, partial(table.selected_cell, place)) for table, place in columns.items()),
            (self.cloud.cloud, lambda: self.cloud.cloud.pressed),
            (self.reader.text, lambda: self.reader.text.textCursor().selectedText()),
            (self.plots["zipf"], lambda: self.state.selection.query.strip('"')),
        ]

    def show_view(self, key: str) -> None:
        """With a question that it answers."""
        view = self.views[key]
        for question, switch in (*self.pictures.items(), ("names", self.name_lists)):
            if key in switch.views:
                self.questions.restore(question)
                switch.reveal(view)
        if view is self.surprise:
            self._show_passages()
        if key in self.lists.views:
            if self.questions.stored() in self._sides:
                self.questions.restore("counts")
            self.lists.reveal(view)
            self._show_list()

    def project_fields(self, project: Project) -> dict[str, Any]:
        return self.state.project_fields() | {"counting": self.counting.options()}

    def show_project(self, project: Project) -> None:
        self._asked_of = project.source
        self.counting.show_project(project)
        self.state.show_project(project)

    def study(self) -> Study | None:
        """All that is being asked, as it is saved and reported."""
        if not (corpus := self.state.corpus):
            return None
        asked = Project(corpus.library.source, **self.state.project_fields())
        return dataclasses.replace(asked.study(), text=corpus.options)

    def save(self) -> None:
        if study := self.study():
            saving.save(self, study)

    def report(self) -> None:
        if (study := self.study()) and self.state.corpus:
            whole = dataclasses.replace(study.options, names=True)
            study = dataclasses.replace(study, options=whole)
            saving.report(self, study, self.state.corpus, self.keywords.loaded)

    def refresh(self) -> None:
        self.counting.count()

    def _adopt(self, corpus: Corpus) -> None:
        state, before = self.state, self.state.corpus
        if not before or corpus.library is not before.library or self.notice.property("error"):
            self.notice.hide()
        is_new, self._asked_of = corpus.library.source != self._asked_of, corpus.library.source
        if is_new:
            state.forget_selection()
        state.adopt(corpus)
        restored = not is_new and not (before and before.library is corpus.library)
        if not restored and (not before or corpus.language != before.language):
            self.stop_words.apply()

    def _offer_to_count(self) -> None:
        self.notice.show_error(
            tr("Counting was cancelled, so these figures are from before your last change."),
            (tr("Count again"), self.invalidate),
        )

    def _follow(self, changed: set[str]) -> None:
        selection = self.state.selection
        chosen = changed == {"selection"} and selection.query and not selection.suggested
        if chosen and (selection.hit_filter or self.usage.current is self.surprise.passages):
            self.usage.reveal(self.concordance)
        if changed & {"found", "selection"}:
            self._note_lines(None)

    def _note_lines(self, lines: int | None) -> None:
        self._lines = lines
        self._name_selection()

    def _name_selection(self) -> None:
        found, selection = self.state.found, self.state.selection
        if not found or self.usage.current is self.surprise.passages:
            self.usage.title.clear()
        elif found.query == selection.query:
            hit_filter = selection.hit_filter if self.usage.current is self.concordance else None
            self.usage.title.setText(heading(found, hit_filter, self._lines))

    def _ask(self) -> None:
        question, passages = self.questions.stored(), self.surprise.passages
        self._pictures.setCurrentWidget(self.pictures[question])
        self._below.setCurrentWidget(self.authors.below if question == "authors" else self.usage)
        self._below.setVisible(question != "likeness")
        # The passages are offered only beside the plot that they belong to.
        if question != "surprise" and self.usage.current is passages:
            self.usage.reveal(self.concordance)
        self.usage.offer(passages, question == "surprise")
        self._show_list()
        self._switch()

    def _suggest_list(self, index: int) -> None:
        """Only for a click, so that a project which is put back keeps the list that it had."""
        question = list(QUESTIONS)[index] if index >= 0 else ""
        if key := _LISTS.get(question):
            self.lists.reveal(self.views[key])
        elif question == "surprise":
            self._show_passages()

    def _show_passages(self) -> None:
        self.usage.offer(self.surprise.passages, True)
        self.usage.reveal(self.surprise.passages)

    def _show_list(self) -> None:
        self._side.setCurrentWidget(self._sides.get(self.questions.stored(), self.lists))

    def _make_room_for_lines(self) -> None:
        if self.questions.stored() in ("likeness", "authors"):
            self.questions.restore("trends")

    def _switch(self) -> None:
        """The sidebar has the settings of the picture and the list on show, and no others."""
        question, side = self.questions.stored(), self._side.currentWidget()
        picture: Any = self.pictures[question].current
        listed: Any = side.current if isinstance(side, Switch) else picture
        self._caption.setText(tr(picture.caption))
        for settings in self._settings:
            settings.setVisible(settings in (picture.settings, listed.settings))
        self.stop_words.setVisible(question not in self._sides)
        self.documents.offer(question)
        self.look_up.narrows = listed in (self.frequencies, self.names)


def _stacked(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack
