"""The two choices of the Corpus tab that a question can depend on, where it is asked."""

from PySide6.QtWidgets import QWidget

from lmstudio.base.language import tr
from lmstudio.base.settings import describe
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.vocabulary.query_state import QueryState
from lmstudio.gui.widgets.layout import Choice, column, holding, labelled, tick
from lmstudio.stats.divisions import has_chapters
from lmstudio.text.options import TextOptions

_BY_CHAPTER = ("trends", "names", "groups", "likeness", "authors")
_BY_GROUP = ("groups", "authors")


class DocumentOptions(QWidget):
    def __init__(self, state: QueryState, workspace: Workspace) -> None:
        super().__init__()
        self._state, self._jobs, self._question = state, workspace.jobs, ""
        chapters, group = (describe(TextOptions)[name] for name in ("chapters", "group"))
        self.chapters, self.group = (
            tick(chapters.label, chapters.help),
            Choice(group.label, group.help),
        )
        self._group_row = holding(labelled(self.group))
        self.setLayout(column(self.chapters, self._group_row, gap=6))
        self.chapters.hide()
        self.chapters.clicked.connect(lambda wanted: workspace.change_options(chapters=wanted))
        self.group.activated.connect(lambda: workspace.change_options(group=self.group.value))
        state.changed.connect(self._follow)

    def _follow(self, changed: set[str]) -> None:
        if "corpus" in changed:
            self.offer(self._question)

    def offer(self, question: str) -> None:
        self._question, corpus = question, self._state.corpus
        self.setVisible(bool(corpus) and question in _BY_CHAPTER)
        if corpus and question in _BY_CHAPTER:
            documents = corpus.library.documents
            self.chapters.setChecked(corpus.options.chapters)
            # Looking for headings takes seconds in a large text.
            self._jobs.call(
                self,
                lambda: corpus.options.chapters or has_chapters(corpus),
                self.chapters.setVisible,
            )
            self.group.offer({None: tr("auto")} | {name: name for name in documents.telling_fields})
            self.group.choose(documents.grouped_by)
            self._group_row.setVisible(question in _BY_GROUP)
