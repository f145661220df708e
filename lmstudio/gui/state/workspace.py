"""The state that the tabs share: the corpus, the saved models, and the run in progress."""

import dataclasses
import os
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Job, Jobs
from lmstudio.gui.state.preferences import Preferences
from lmstudio.gui.state.registry import ModelRegistry
from lmstudio.gui.state.run_queue import RunQueue
from lmstudio.project.project import Project
from lmstudio.project.requests import changed_text
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.options import PAIRING, SELECTING, TextOptions
from lmstudio.text.reading import samples
from lmstudio.text.reading.downloads import Download, fetch
from lmstudio.text.reading.fields.about import ENDINGS, read_about, table_about
from lmstudio.text.reading.selection import changed
from lmstudio.text.reading.sources import Source

# These describe one particular text, so the next text does not inherit them.
_READING = ("encoding", "language", "column", "plain", "strip_boilerplate", *SELECTING, *PAIRING)
_PARTICULAR = {name: getattr(TextOptions(), name) for name in (*_READING, "lines", "shuffle")}
_RESCUING = ("encoding", "clean", "column", "plain")  # a text that failed to open


class Workspace(QObject):
    corpus_changed = Signal()
    corpus_failed = Signal(object)  # the error; the corpus that was open stays open
    text_lacking = Signal(object, bool)  # a project's: the error, and whether it has only changed
    change_wanted = Signal(object)  # a function from the project to the one to show
    tab_wanted = Signal(str)
    training_wanted = Signal()
    described = Signal()  # a table has been taken for the fields of the documents
    chat_wanted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.preferences = Preferences()
        self.registry = ModelRegistry(self, self.jobs, self.preferences)
        self.queue = RunQueue(self, self.jobs, self.registry)
        self.corpus: Corpus | None = None
        self._latest: Job | None = None
        self._fresh: Source | None = None  # opened by the user, and not yet shown
        # These two are what was last asked for, which may have failed.
        self.source, self.options = Project().source, TextOptions()
        self.insisted: set[str] = set()  # see `Project.insisted`
        self.unsent: dict[str, str] = {}  # typed into dialogs
        self.spare: Corpus | None = None  # it need not be read again if the next project has it
        self.lacking: StudioError | None = None  # why a project's text is not open
        self._checksum = ""
        self._awaited = False  # a project's text is not here yet, and no other may take its place

    def open_text(self) -> tuple[Source, TextOptions]:
        if self.corpus and not self.loading and not self._awaited:
            return self.corpus.library.source, self.corpus.options
        return self.source, self.options

    def project_fields(self, project: Project) -> dict[str, Any]:
        source, text = self.open_text()
        insisted = tuple(sorted(self.insisted - text.changed().keys()))
        checksum = self._checksum if self._awaited or not self.loading else ""
        fields = {"source": source, "text": text, "checksum": checksum, "insisted": insisted}
        return fields | {"unsent": dict(self.unsent)}

    def show_project(self, project: Project) -> None:
        self.insisted, self.unsent = set(project.insisted), dict(project.unsent)
        wanted, spare, self.spare = (project.source, project.text), self.spare, None
        if wanted != self.open_text() or not (self.corpus or self.loading or self._awaited):
            if project.source == self.source and self.corpus:  # as after an undo
                self._remember_words(project.text.words)
            self.load(*wanted, spare or self.corpus)
            self._checksum, self._awaited = project.checksum, True

    @property
    def loading(self) -> bool:
        return self.jobs.busy("corpus")

    def open(self, source: Source, suggested: dict[str, Any] | None = None) -> None:
        if suggested is None and len(source.paths) == 1:
            sample = samples.SAMPLES.get(source.paths[0].removeprefix(samples.PREFIX))
            suggested = sample.suggested if sample else None
        self._awaited = False
        values = vars(self.options) | self._particular(source) | (suggested or {})
        self.load(source, TextOptions.pick(values))
        self._fresh = source

    def download(self, entry: Download) -> None:
        self._latest = self.jobs.start(
            "corpus",
            fetch(entry),
            lambda path: self.open(Source.of(path), {"clean": "none"} | entry.suggested),
            failed=self.corpus_failed.emit,
        )

    def change_options(self, **changes: Any) -> None:
        if changes.get("column") or changes.get("plain"):  # either makes it running text
            changes |= dict.fromkeys(PAIRING)
        options = dataclasses.replace(self.options, **changes)
        if self.corpus and self.corpus.library.source == self.source:
            options = changed(self.corpus.library, self.options, changes)
        rescue = any(getattr(options, name) != getattr(self.options, name) for name in _RESCUING)
        settled = self.corpus and not (self.loading or self._awaited or rescue)
        source = self.corpus.library.source if self.corpus and settled else self.source
        self.load(source, options, self.corpus)

    def describe_with(self, table: Path) -> None:
        """Its columns become fields."""
        read = partial(read_about, table, self.source)
        self.jobs.call(
            "about", read, partial(self._take_about, self.source), self.corpus_failed.emit
        )

    def open_dropped(self, source: Source) -> None:
        """A table about the files that are open gives them fields, and anything else is opened."""
        corpus, paths = self.corpus, source.paths
        if not corpus or len(paths) != 1 or not paths[0].lower().endswith(ENDINGS):
            return self.open(source)

        def take(content: str | None) -> None:
            if content:
                self.source = corpus.library.source  # and not a text that failed to open since
                self._take_about(self.source, content)
            else:
                self.open(source)

        find = partial(table_about, source, corpus.library.as_read.files)
        self.jobs.call("about", find, take, self.corpus_failed.emit)
        return None

    def _take_about(self, source: Source, content: str | None) -> None:
        if content and source == self.source:
            self.change_options(about=content)
            self.described.emit()

    def change_words(self, words: str | None) -> None:
        self.change_options(words=words)
        self._remember_words(self.options.words)

    def _remember_words(self, words: str | None) -> None:
        """The dictionary is remembered for this text, since “the old man” is Ahab in no other."""
        if key := "\n".join(self.source.paths):
            known = self.preferences.get("words", dict[str, Any]())
            self.preferences.set("words", known | {key: words})

    def _particular(self, source: Source) -> dict[str, Any]:
        known = self.preferences.get("words", dict[str, Any]())
        key, edits = "\n".join(source.paths), self.preferences.get("edits", dict[str, Any]())
        return _PARTICULAR | {"max_tokens": None, "words": known.get(key), "edits": edits.get(key)}

    def reload(self) -> None:
        """As it is on the disk now."""
        text, self._checksum = self.open_text(), ""
        self.load(*text)

    def load(self, source: Source, options: TextOptions, loaded: Corpus | None = None) -> None:
        def ended() -> None:
            if job.cancelled and job is self._latest and self.corpus and not self._awaited:
                # back to what is still open
                self.source, self.options = self.corpus.library.source, self.corpus.options
                self.corpus_changed.emit()

        self._awaited, self.lacking = self._awaited and source == self.source, None
        self.source, self.options = source, options
        task = load_corpus(source, options, loaded=loaded, keep_whole=True)
        job = self._latest = self.jobs.start(
            "corpus", task, self._adopt, failed=self._fail, ended=ended
        )

    def recent(self) -> list[Source]:
        return [Source(tuple(paths)) for paths in self.preferences.get("recent", list[list[str]]())]

    def remember(self, source: Source) -> None:
        recent = dict.fromkeys([source.paths, *(earlier.paths for earlier in self.recent())])
        self.preferences.set("recent", list(recent)[:8])

    def _fail(self, error: StudioError) -> None:
        own = [path for path in self.source.paths if not path.startswith(samples.PREFIX)]
        if self._awaited and not all(map(os.path.lexists, own)):
            cause = tr(
                "This project's text, {name}, is no longer where it was.", name=self.source.name
            )
            self.lacking = StudioError(cause)
            self.text_lacking.emit(self.lacking, False)
        else:
            is_open = self.corpus and self.corpus.library.source == self.source
            if self.corpus and is_open and error.settings.keys() & {*SELECTING, *PAIRING}:
                self.options = self.corpus.options  # or every later change would fail too
            self.corpus_failed.emit(error)

    def _adopt(self, corpus: Corpus) -> None:
        source = corpus.library.source
        is_own = bool(source.paths) and not source.paths[0].startswith(samples.PREFIX)
        checksum = corpus.library.checksum() if is_own else ""
        if self._awaited and self._checksum not in ("", checksum):
            self.lacking = StudioError(changed_text(source))
            self.text_lacking.emit(self.lacking, True)
            return
        self.corpus, self._checksum, self._awaited = corpus, checksum, False
        if is_own:
            self.remember(source)
        edits, key = self.preferences.get("edits", dict[str, Any]()), "\n".join(source.paths)
        if key and edits.get(key) != corpus.options.edits:  # to be there when it is opened again
            self.preferences.set("edits", edits | {key: corpus.options.edits})
        self.corpus_changed.emit()
        files = corpus.library.files
        if source == self._fresh and len(files) > 2 and any(file.preview for file in files):
            find = partial(table_about, source, files)
            self.jobs.call("about", find, partial(self._take_about, source))
        if source == self._fresh and (corpus.library.notes() or corpus.is_taught):
            self.tab_wanted.emit("corpus")  # how it was read must be seen
        self._fresh = None
