"""The documents by Cosine Delta: a map, a tree, and the words that part two of them."""

from functools import partial

from PySide6.QtCore import QObject

from lmstudio.base.display import percent, visible
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Task
from lmstudio.gui.tabs.vocabulary.likeness.drawing import Coloured, draw_map, draw_tree
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import (
    Choice,
    column,
    holding,
    labelled,
    panel,
    quiet_text,
    scrolling,
)
from lmstudio.gui.widgets.pictures import Sheet
from lmstudio.gui.widgets.table import ArrayRows, Column, Table, number
from lmstudio.stats.likeness import Likeness, likeness
from lmstudio.text.corpus import Corpus


class Comparison(QObject):
    """What the three views share. It announces a change of `compared` through the state."""

    def __init__(self, state: QueryState) -> None:
        super().__init__(state)
        self._found: Likeness | None = None
        self._state, self._clicked = state, False
        self.colour = Choice(tr("Colour by"), tr("The field whose values get the colours."))
        self.first = Choice(tr("Compare"), tr("A document. A click in the picture chooses it too."))
        self.second = Choice(tr("With"), tr("The document that it is compared with."))
        self.settings = holding(labelled(self.colour, self.first, self.second))
        keep("vocabulary.likeness", colour=self.colour, first=self.first, second=self.second)
        for choice in (self.colour, self.first, self.second):
            choice.activated.connect(lambda: state.changed.emit({"compared"}))

    def measured(self, corpus: Corpus) -> Task[Likeness]:
        if not (found := self._found) or found.corpus is not corpus:
            found = self._found = yield from likeness(corpus)
        return found

    def coloured(self, found: Likeness) -> Coloured:
        fields = found.corpus.library.documents.fields
        self.colour.offer({None: tr("Group")} | {name: name for name in fields})
        rows = {row: found.label(row) for row in range(len(found.documents))}
        self.first.offer(rows)
        self.second.offer({None: tr("The most alike")} | rows)
        first, second = self.first.value, self.second.value
        pair = first, found.nearest(first) if second in (None, first) else second
        return Coloured(found, *found.colouring(self.colour.value), pair)

    def pick(self, row: int) -> None:
        """One click chooses a document, and the next the one to compare it with."""
        self._clicked = not self._clicked or row == self.first.value
        self.first.choose(row if self._clicked else self.first.value)
        self.second.choose(None if self._clicked else row)
        self._state.changed.emit({"compared"})


class _Compared(StatsView):
    depends = ("compared",)

    def __init__(self, state: QueryState, comparison: Comparison) -> None:
        super().__init__(state)
        self._comparison = comparison

    def show_corpus(self, corpus: Corpus) -> None:
        comparison = self._comparison
        self.work(comparison.measured(corpus), lambda found: self.draw(comparison.coloured(found)))

    def draw(self, shown: Coloured) -> None:
        raise NotImplementedError


class Map(_Compared):
    caption = mark(
        "Documents lie near each other if they use the 1,000 commonest words alike. Click two to "
        "see the words that part them."
    )

    def __init__(self, state: QueryState, comparison: Comparison) -> None:
        super().__init__(state, comparison)
        self.diagram, self.settings = Diagram(tr("Map of the documents")), comparison.settings
        self.arrange(self.diagram, *self.diagram.controls)
        self.diagram.picked.connect(comparison.pick)

    def draw(self, shown: Coloured) -> None:
        found = shown.found

        def numbers() -> Sheet:
            rows = enumerate(found.places.tolist())
            places = ((found.name(n), shown.values[shown.of[n]], *place) for n, place in rows)
            return (tr("Document"), self._comparison.colour.currentText(), "x", "y"), places

        heading = tr("Likeness by Cosine Delta: {name}", name=found.corpus.name)
        self.diagram.show_picture(heading, partial(draw_map, shown), numbers)


class Tree(_Compared):
    caption = mark(
        "The most alike are joined first. The further left two branches meet, the more they "
        "differ. The CSV has the Delta of every pair."
    )

    def __init__(self, state: QueryState, comparison: Comparison) -> None:
        super().__init__(state, comparison)
        self.diagram, self.settings = Diagram(tr("Tree of the documents")), comparison.settings
        self.arrange(scrolling(column(self.diagram), takes_focus=True), *self.diagram.controls)
        self.diagram.picked.connect(comparison.pick)

    def draw(self, shown: Coloured) -> None:
        found = shown.found
        names = list(map(found.name, range(len(found.documents))))

        def numbers() -> Sheet:
            rows = zip(names, found.distances.tolist(), strict=True)
            return [tr("Document"), *names], ([name, *own] for name, own in rows)

        self.diagram.setMinimumHeight((len(names) + 7) * self.fontMetrics().height())
        heading = tr("Likeness by Cosine Delta: {name}", name=found.corpus.name)
        self.diagram.show_picture(heading, partial(draw_tree, shown), numbers)


class Parting(_Compared):
    def __init__(self, state: QueryState, comparison: Comparison) -> None:
        super().__init__(state, comparison)
        rate = tr("Per 10,000 words.")
        self.table = Table(
            tr("Words that part them"),
            Column(tr("Word"), visible),
            *(number(title, "{:,.1f}".format, 6, rate) for title in "AB"),
            number(tr("Share"), percent, 6, tr("How much of their Delta is due to this word.")),
        )
        self.about = quiet_text()
        self.arrange(panel(self.about, self.table, gap=6), self.table.export_button())

    def draw(self, shown: Coloured) -> None:
        found, (a, b) = shown.found, shown.pair
        delta = tr("Cosine Delta") + f" {found.distances[a, b]:.3f}"
        self.about.setText(f"A  {found.name(a)}\nB  {found.name(b)}\n{delta}")
        self.table.show_from_top(ArrayRows(*found.parting(a, b)))
