"""The names of the text and the choice among them, and the two views that picture them."""

import threading
from functools import partial

from PySide6.QtCore import QObject

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.vocabulary.names import drawing
from lmstudio.gui.tabs.vocabulary.names.drawing import Chosen, Row, pair_name
from lmstudio.gui.tabs.vocabulary.query_state import HitFilter, QueryState
from lmstudio.gui.tabs.vocabulary.stats_view import StatsView, quoted
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.stats.names import Link, Names, find_names, in_ring
from lmstudio.stats.parts import Parts, parts_of
from lmstudio.stats.query import literal
from lmstudio.text.corpus import Corpus
from lmstudio.text.dictionary import entries, tidied

_IN_PICTURES, _MOST_LINKS = 24, 60


class Cast(QObject):
    """What the views of names share. It announces `names` and `chosen` through the state."""

    def __init__(self, state: QueryState, workspace: Workspace) -> None:
        super().__init__(state)
        self._state, self._workspace = state, workspace
        self._found: tuple[object, Names] | None = None  # with what was asked
        self._finding = threading.Lock()  # two views ask at once, and one search serves both
        self.spelt: list[str] = []  # the chosen names, which outlive their numbers

    def names(self, corpus: Corpus) -> Task[Names]:
        asked = corpus, self._state.options.stop_words
        with self._finding:
            if not (found := self._found) or found[0] != asked:
                found = self._found = asked, (yield from find_names(*asked))
        if not found[1].names:
            raise StudioError(
                tr("No names were found. They are told by capitals, or in Chinese and Japanese."),
                tr("In another script, right-click a name in a list and count it as itself."),
            )
        return found[1]

    def chosen(self, names: Names) -> Chosen:
        return tuple(names.names.index(name) for name in self.spelt if name in names.names)

    def restore(self, spelt: list[str]) -> None:
        self.spelt = list(map(str, spelt[:2]))
        self._state.changed.emit({"chosen"})

    def choose(self, names: Names, chosen: Chosen) -> None:
        self.restore([names.names[n] for n in chosen])
        self.show_lines(names, chosen)

    def show_lines(self, names: Names, of: Chosen, part: int | None = None) -> None:
        hits, titles = names.hits(of), [tr("As a name")]
        if len(of) == 2:
            titles = [tr("With {name}", name=quoted(names.names[of[1]]))]
        if part is not None:
            parts = parts_of(names.corpus)
            hits, titles = (
                parts.hits_in(hits, part),
                [*titles, f"{parts.kind} {parts.labels[part]}"],
            )
        only = HitFilter.at_once("  ·  ".join(titles), lambda _: hits)
        self._state.select(literal(names.names[of[0]]), only)

    def merge(self, name: str, into: str) -> None:
        """Through the dictionary, so that every view agrees."""
        self._workspace.change_words(tidied(self._workspace.options.words, f"{into} = {name}"))
        self.spelt = [into]
        said = tr("{name} now counts as {other}.", name=quoted(name), other=quoted(into))
        dialogs.announce(self._state.parent(), said)  # type: ignore[arg-type]

    def part(self, name: str | None) -> None:
        kept = (each for each in entries(self._workspace.options.words) if each.counted_as != name)
        self._workspace.change_words(tidied(*map(str, kept)))


class _Picture(StatsView):
    depends = ("chosen", "stop_words")

    def __init__(self, state: QueryState, cast: Cast, name: str) -> None:
        super().__init__(state)
        self._cast, self.diagram = cast, Diagram(name)
        self._names: Names | None = None
        self.arrange(self.diagram, *self.diagram.controls)

    def leading(self, names: Names) -> list[int]:
        """The chosen ones are among them, however rare."""
        first = dict.fromkeys([*self._cast.chosen(names), *range(len(names.names))])
        return list(first)[:_IN_PICTURES]


class Network(_Picture):
    caption = mark(
        "A link joins two names that stand within a sentence or two. Click it for its passages. "
        "Drag one name onto another to count them as one."
    )

    def __init__(self, state: QueryState, cast: Cast) -> None:
        super().__init__(state, cast, tr("Network of names"))
        self.diagram.picked.connect(self._pick)
        self.diagram.dragged.connect(self._merge)

    def show_corpus(self, corpus: Corpus) -> None:
        def linked() -> Task[tuple[Names, list[int], list[Link]]]:
            names = yield from self._cast.names(corpus)
            among = sorted(self.leading(names))
            links = names.links(among)
            return names, in_ring(among, links), links

        self.work(linked(), lambda found: self._draw(*found))

    def _draw(self, names: Names, ring: list[int], links: list[Link]) -> None:
        self._names, chosen = names, self._cast.chosen(names)
        own = (link for link in links[_MOST_LINKS:] if chosen and set(chosen) <= set(link[:2]))
        shown = [*links[:_MOST_LINKS], *own]
        rows = [(names.names[a], names.names[b], together) for a, b, together in links]
        self.diagram.show_picture(
            tr("Who appears with whom: {name}", name=names.corpus.name),
            partial(drawing.draw_network, names, ring, shown, chosen),
            lambda: ((tr("Name"), tr("With"), tr("Together")), rows),
        )

    def _pick(self, of: Chosen) -> None:
        if self._names:
            self._cast.choose(self._names, of)

    def _merge(self, first: Chosen, second: Chosen) -> None:
        if self._names and len(first) == len(second) == 1:
            self._cast.merge(self._names.names[first[0]], self._names.names[second[0]])


class Appearances(_Picture):
    caption = mark(
        "Each bar counts a name in one part of the text; click it for its lines. Choose a pair to "
        "see where the two appear together."
    )

    def __init__(self, state: QueryState, cast: Cast) -> None:
        super().__init__(state, cast, tr("Who appears where"))
        self.diagram.picked.connect(self._pick)

    def _pick(self, key: tuple[Chosen, int | None]) -> None:
        if self._names:
            self._cast.show_lines(self._names, *key)

    def show_corpus(self, corpus: Corpus) -> None:
        def counted() -> Task[tuple[Names, Parts, list[Row]]]:
            names = yield from self._cast.names(corpus)
            parts, chosen = parts_of(names.corpus), self._cast.chosen(names)
            is_pair = len(chosen) == 2
            rows = [
                Row(names.names[n], (n,), parts.count(names.hits((n,))), chosen == (n,))
                for n in (chosen if is_pair else self.leading(names))
            ]
            if is_pair:
                rows.append(Row(tr("Together"), chosen, parts.count(names.hits(chosen)), True))
            return names, parts, rows

        self.work(counted(), lambda found: self._draw(*found))

    def _draw(self, names: Names, parts: Parts, rows: list[Row]) -> None:
        self._names, last, note = names, rows[-1], ""
        heading = tr("Who appears where: {name}", name=names.corpus.name)
        if len(last.of) == 2:
            heading = pair_name(names, last.of)
            note = tr(
                "Together in {count:,} of {total:,}: {parts}",
                count=int((last.counts > 0).sum()),
                total=len(parts.labels),
                parts=parts.listed(last.counts > 0),
            )
        columns = [parts.labels, *(row.counts.tolist() for row in rows)]
        self.diagram.show_picture(
            heading,
            partial(drawing.draw_rows, rows, parts.labels, parts.kind, note),
            lambda: ([parts.kind, *(row.name for row in rows)], zip(*columns, strict=True)),
        )
