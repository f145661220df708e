"""The open text, cut into tokens the tab's own way, so that exploring never changes a training."""

import dataclasses
from typing import Any

from PySide6.QtCore import QObject, Signal

from lmstudio.base.errors import StudioError
from lmstudio.gui.state.jobs import Job
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.form import Form
from lmstudio.project.project import COUNTING, Project
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.options import TextOptions

_FOR_WORDS = ("words_only", "lemmas")
_TICKS = ("fold_case", *_FOR_WORDS)


class Counting(QObject):
    outdated = Signal()  # `count` must be called again, once the tab is visible
    counted = Signal(object)  # the corpus
    failed = Signal(object)
    cancelled = Signal()

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._corpus: Corpus | None = None
        self._job: Job | None = None
        self._ticks = _values(workspace.options, _TICKS)  # as the Corpus tab last had them
        self.form = Form(TextOptions, COUNTING)
        self.form.set_values(self._ticks | {"tokens": "word"})
        self.form.changed.connect(self.outdated)
        workspace.corpus_changed.connect(self._follow_workspace)

    def show_project(self, project: Project) -> None:
        self._ticks = _values(project.text, _TICKS)
        if _values(project.counting, COUNTING) != _values(self.options(), COUNTING):
            self.form.set_values(vars(project.counting))
            self.outdated.emit()

    def options(self) -> TextOptions:
        return TextOptions(**{name: field.value for name, field in self.form.fields.items()})

    def count(self) -> None:
        def ended() -> None:
            if job.cancelled and job is self._job:
                self.cancelled.emit()

        if opened := self._workspace.corpus:
            by_words = self.form.fields["tokens"].value in ("word", "whitespace")
            self.form.hide_only(() if by_words else _FOR_WORDS)
            values: dict[str, Any] = dict.fromkeys(_FOR_WORDS, False) | self.form.values()
            options, own = dataclasses.replace(opened.options, **values), self._corpus
            is_same = own and own.library.as_read is opened.library.as_read
            reusable = is_same and options != opened.options
            known = own if reusable else opened
            task = load_corpus(opened.library.source, options, loaded=known, keep_whole=True)
            job = self._job = self._workspace.jobs.start(
                self, task, self._adopt, failed=self._refuse, ended=ended
            )

    def _follow_workspace(self) -> None:
        """A tick that is changed in the Corpus tab changes here too."""
        workspace = self._workspace
        before, self._ticks = self._ticks, _values(workspace.options, _TICKS)
        self.form.set_values(dict(self._ticks.items() - before.items()))
        self._job = None
        workspace.jobs.cancel(self)
        self.outdated.emit()

    def _adopt(self, corpus: Corpus) -> None:
        if corpus is not self._corpus:
            self._corpus = corpus
            self.counted.emit(corpus)

    def _refuse(self, error: StudioError) -> None:
        """The form goes back to a way of counting that is known to work on this text."""
        opened, own = self._workspace.corpus, self._corpus
        if opened and (known := own if own and own.library == opened.library else opened):
            self.form.set_values(vars(known.options))
            self.form.hide_only(_FOR_WORDS if known.tokenizer.keeps_spaces else ())
            self._adopt(known)
        self.failed.emit(error)


def _values(options: TextOptions, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}
