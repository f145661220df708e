"""What every view of the tab shares: the corpus, the options, and the one selection."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Task, as_task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.form import Form
from lmstudio.project.project import Project
from lmstudio.stats.groups import groups_of
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.query import Hits, find, forms, plain_answer
from lmstudio.stats.sides import is_no_group
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.sources import Source

ORDERS = range(1, 6)
MOST_KEPT = 7  # with the selected query, one for each colour
STOP_OPTIONS = ("stop_list", "stop_words", "stop_top")  # the options that hide tokens

_MOST_HISTORY = 200


@dataclass(frozen=True)
class HitFilter:
    """Keeps the hits that were counted in a clicked figure, such as one segment's."""

    title: str
    apply: Callable[[Hits], Task[Hits]] = dataclasses.field(compare=False)

    @classmethod
    def at_once(cls, title: str, apply: Callable[[Hits], Hits]) -> "HitFilter":
        return cls(title, lambda hits: as_task(lambda: apply(hits)))


@dataclass(frozen=True)
class Selection:
    query: str = ""
    hit_filter: HitFilter | None = None
    suggested: bool = False  # by the tab itself, so that it never opens empty


@dataclass(frozen=True, eq=False)
class Found:
    query: str
    hits: Hits
    remark: str
    forms: list[tuple[str, int]]


class QueryState(QObject):
    changed = Signal(object)  # the names of the attributes and options that have changed
    passage_wanted = Signal(object, object)  # a corpus, and a task that gives an excerpt of it
    failed = Signal(object)

    def __init__(self, parent: QObject, jobs: Jobs) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.corpus: Corpus | None = None
        self.options = Project().stats
        self.selection = Selection()
        self.found: Found | None = None  # always of this corpus, but it may lag the selection
        self.history: list[Selection] = []
        self.kept: tuple[str, ...] = ()
        self.group: int | None = None  # None is the whole corpus
        self.awaited_group: str | None = None  # named by a project whose text is not yet counted
        self.reference: Source | None = None
        self.unknown: Source | None = None  # the texts whose author is asked for

    @property
    def queries(self) -> tuple[str, ...]:
        """The kept ones and the selected one. A query's place among them is its colour."""
        selected = () if self.selection.suggested and self.kept else (self.selection.query,)
        return tuple(filter(None, dict.fromkeys((*self.kept, *selected))))

    @property
    def group_name(self) -> str | None:
        if self.awaited_group or not self.corpus or self.group is None:
            return self.awaited_group
        return self.corpus.library.documents.group_names[self.group]

    @property
    def side(self) -> str | None:
        """Whose keywords are listed: the group's, unless something else has been chosen."""
        named = self.options.keywords
        return named if named and is_no_group(named) else self.group_name

    @property
    def other_side(self) -> str | None:
        return self.options.against if self.side and not self.reference else None

    def adopt(self, corpus: Corpus) -> None:
        """The user's queries are asked of the new corpus. A filter held only for the old."""
        self.group = _group_named(corpus, self.group_name)
        self.corpus, self.found, self.awaited_group = corpus, None, None
        typed = (each.query for each in self.history if not each.suggested)
        self.history = [Selection(query) for query in dict.fromkeys(typed)]
        self.selection = Selection("" if self.selection.suggested else self.selection.query)
        self.changed.emit({"corpus", "selection", "found", "group"})
        self._find()

    def project_fields(self) -> dict[str, Any]:
        return {
            "stats": dataclasses.replace(self.options, keywords=self.side, against=self.other_side),
            "queries": self.kept,
            "query": "" if self.selection.suggested else self.selection.query,
            "reference": self.reference,
            "unknown": self.unknown,
        }

    def show_project(self, project: Project) -> None:
        same_text = self.corpus and self.corpus.library.source == project.source
        name = project.stats.keywords
        group = _group_named(self.corpus, name) if self.corpus and same_text else None
        self.awaited_group = None if same_text else name
        values = vars(project.stats) | {"ngram": min(project.stats.ngram, ORDERS[-1])}
        others = {"reference": project.reference, "unknown": project.unknown}
        self.set(**values, **others, kept=project.queries, group=group)
        if project.query != self.project_fields()["query"]:
            self.select(project.query)

    def set(self, **values: Any) -> None:
        """Options, or `kept`, `group`, `reference` and `unknown`."""
        before = vars(self.options) | vars(self)
        if different := {name: value for name, value in values.items() if value != before[name]}:
            self.options = StatsOptions.pick(vars(self.options) | different)
            for name in different.keys() - vars(self.options).keys():
                setattr(self, name, different[name])
            self.changed.emit(set(different))

    def select(self, query: str, hit_filter: HitFilter | None = None) -> None:
        self._move_to(Selection(query, hit_filter))

    def suggest(self, query: str) -> None:
        if not self.selection.query or self.selection.suggested:
            self._move_to(Selection(query, suggested=True), remember=False)

    def forget_selection(self) -> None:
        """For another text, in which the last word may not occur. Back still leads to it."""
        self._move_to(Selection())
        self.set(keywords=None, against=None, along=None, by=None, disputed=None)

    def back(self) -> None:
        if self.history:
            self._move_to(self.history.pop(), remember=False)

    def form(
        self, names: Sequence[str], choices: Mapping[str, Mapping[Any, str]] | None = None
    ) -> Form:
        """Controls that set some of the options, and follow them."""
        form = Form(StatsOptions, names, choices).keep("vocabulary", "stats")

        def follow(changed: set[str]) -> None:
            form.set_values({name: getattr(self.options, name) for name in changed & set(names)})

        follow(set(names))
        form.changed.connect(lambda: self.set(**form.values()))
        self.changed.connect(follow)
        return form

    def _move_to(self, selection: Selection, remember: bool = True) -> None:
        if selection != self.selection:
            if remember and self.selection.query:
                self.history = [*self.history[-_MOST_HISTORY:], self.selection]
            self.selection = selection
            self._find()
            self.changed.emit({"selection"})

    def _find(self) -> None:
        query = self.selection.query
        self.jobs.cancel(self)
        if self.corpus and query and not (self.found and self.found.query == query):
            self.jobs.start(self, _found(self.corpus, query), self._take, failed=self._refuse)

    def _take(self, found: Found) -> None:
        self.found = found
        self.changed.emit({"found"})

    def _refuse(self, error: StudioError) -> None:
        self.back()
        self.failed.emit(error)


def _found(corpus: Corpus, query: str) -> Task[Found]:
    hits = yield from find(corpus, query)
    return Found(query, hits, plain_answer(query, hits), forms(hits, 4))


def _group_named(corpus: Corpus, name: str | None) -> int | None:
    groups = groups_of(corpus)
    group = groups.names.index(name) if name in groups.names else None
    return group if group is not None and groups.tokens[group] else None
