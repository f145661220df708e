"""What the tab's views have in common."""

import re
from collections.abc import Collection

from PySide6.QtWidgets import QWidget

from lmstudio.base.display import visible
from lmstudio.base.language import mark, tr
from lmstudio.gui.tabs.vocabulary.query_state import Found, QueryState
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.gui.widgets.layout import Choice, panel, quiet_text
from lmstudio.gui.widgets.plot import Plot
from lmstudio.stats.groups import groups_of
from lmstudio.text.corpus import Corpus

NOTHING_SELECTED = mark("Look up a word, or choose one in the table.")
ONE_GROUP = mark(
    "This corpus is one group. Open two or more files, or group its chapters or rows by a field, "
    "to compare them."
)
_MOST_GROUPS = 500  # in a list to choose from; the table of groups reaches the rest


def quoted(query: str) -> str:
    query = re.sub('^"(.+)"$', r"\1", query)
    short = query if len(query) <= 40 else query[:39] + "…"
    return "“" + " ".join(map(visible, short.split(" "))) + "”"


class StatsView(JobView):
    """A view that is worked out again, while it can be seen, when what it depends on changes."""

    depends: Collection[str] = ()  # besides the corpus
    caption = ""  # marked, and translated when it is shown
    settings: QWidget | None = None  # shown in the sidebar while the view is

    def __init__(self, state: QueryState) -> None:
        super().__init__(state.jobs)
        self.state = state
        state.changed.connect(self.follow)

    def follow(self, changed: set[str]) -> None:
        if "corpus" in changed:
            self.show_message("")  # nothing of the last corpus may be left to click on
        if changed & {"corpus", *self.depends}:
            self.start_again()

    def refresh(self) -> None:
        if corpus := self.state.corpus:
            self.show_corpus(corpus)

    def show_corpus(self, corpus: Corpus) -> None:
        raise NotImplementedError

    def with_hits(self) -> Found | None:
        """What the selection found, or else a message in place of the view."""
        found = self.state.found
        if found and len(found.hits):
            return found
        waiting = "" if self.state.queries else tr(NOTHING_SELECTED)
        self.show_message(found.remark if found else waiting)
        return None


class PlotView(StatsView):
    def __init__(self, state: QueryState, name: str) -> None:
        super().__init__(state)
        self.plot = Plot(name)
        self.remark = quiet_text()
        self.remark.hide()
        self.arrange(panel(self.plot, self.remark, gap=4, stretch=self.plot), *self.plot.controls)

    def title_figure(self, corpus: Corpus) -> None:
        name = self.plot.accessibleName()
        self.plot.heading = tr("{name}: {value}", name=name, value=corpus.name)

    def follow(self, changed: set[str]) -> None:
        if "corpus" in changed:
            self.plot.draw([])
            self.plot.reset_view()
        super().follow(changed)


class GroupChoice(Choice):
    """The whole corpus or one group. Every view that has one shows the same choice."""

    def __init__(self, state: QueryState, name: str, help: str) -> None:
        super().__init__(name, help)
        self._state = state
        self.activated.connect(lambda: state.set(group=self.value))
        state.changed.connect(self._follow)

    def show_group(self, corpus: Corpus, group: int | None) -> None:
        groups = groups_of(corpus)
        listed = groups.leading(groups.tokens, _MOST_GROUPS).tolist() * (len(groups) > 1)
        listed += [] if group is None else [group]
        first: dict[int | None, str] = {None: tr("The whole corpus")}
        self.offer(first | {n: groups.names[n] for n in listed})
        self.choose(group)

    def _follow(self, changed: set[str]) -> None:
        if (corpus := self._state.corpus) and "group" in changed:
            self.show_group(corpus, self._state.group)
