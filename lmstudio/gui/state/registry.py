"""The runs and models that there are to choose from, and the one that is chosen."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from lmstudio.base.errors import StudioError
from lmstudio.base.hub import BaseMissing, Published, is_pretrained, locate
from lmstudio.base.language import tr
from lmstudio.base.places import bundled
from lmstudio.base.tasks import Progress, Task, as_task
from lmstudio.gui.state.jobs import Job, Jobs, freeze_once
from lmstudio.gui.state.preferences import Preferences
from lmstudio.models.pretrained import download
from lmstudio.project.project import Project
from lmstudio.runs.saved import (
    Run,
    SavedModel,
    fetch_named,
    list_runs,
    open_model,
    open_run,
    run_paths,
)
from lmstudio.runs.store.folder import RunFolder
from lmstudio.runs.store.model_file import Origin
from lmstudio.runs.texts import training_text
from lmstudio.runs.train import Update
from lmstudio.text.dataset import Dataset
from lmstudio.text.reading.samples import first_sample

BUNDLED = bundled("data/stories.safetensors")


@dataclass(frozen=True, eq=False)
class Entry:
    """A model that any thread can load."""

    path: Path
    name: str
    run: Run | None = None
    live: SavedModel | None = None  # a copy of the model that is still training
    published: bool = False  # a pretrained model as it came, not one of our runs or files

    @property
    def pretrained(self) -> bool:
        return self.run.manifest.plan.architecture.pretrained if self.run else self.published

    def load(self, checkpoint: str | None = None) -> SavedModel:
        return self.live or _open(
            self.path, checkpoint, self.name, self.run and self.run.manifest.latest
        )


def _pretrained(path: Path) -> Entry:
    return Entry(path, Published.at(path).title, published=True)


@functools.lru_cache(6)
def _open(path: Path, checkpoint: str | None, name: str, version: object) -> SavedModel:
    saved = open_model(path, checkpoint)
    if (
        model := saved.model
    ).architecture.pretrained:  # its base loads on first use, so use it here
        model.core.predict(model.start())
    return dataclasses.replace(saved, origin=dataclasses.replace(saved.origin, name=name))


def _loading(entry: Entry, checkpoint: str | None) -> Task[SavedModel]:
    yield Progress(tr("Loading {name}", name=entry.name))
    return entry.load(checkpoint)


class ModelRegistry(QObject):
    listed = Signal()  # runs or models came, went or were renamed
    run_changed = Signal()  # the run in progress has moved on
    choosing = Signal()  # a model has begun to load
    model_changed = Signal()

    def __init__(self, parent: QObject, jobs: Jobs, preferences: Preferences) -> None:
        super().__init__(parent)
        self._jobs, self._preferences = jobs, preferences
        self.runs: dict[Path, Run] = {}  # newest first
        self.unreadable: list[str] = []
        self.chosen = self._ready = bundled(f"data/{first_sample()}.safetensors")
        self.checkpoint: str | None = None
        self._awaited = False  # the project's model is away, perhaps on a drive that is unplugged
        self.model: SavedModel | None = None
        self._files = {BUNDLED: tr("Bundled stories model")}
        if self._ready != BUNDLED:
            self._files = {self._ready: tr("Bundled Chinese model")} | self._files
        self._elsewhere = tuple(map(Path, preferences.get("runs", list[str]())))
        self.pretrained = list(map(Path, preferences.get("pretrained", list[str]())))
        self._retry: Callable[[], object] | None = None  # what failed for lack of a base model
        self._live: tuple[Path, SavedModel] | None = None
        self._text: tuple[object, Dataset] | None = None
        self._stamps: dict[Path, object] = {}
        self._reported: set[str] = set()
        self._colours: dict[Path, int] = {}
        # A file watcher would keep Windows from moving the folders that it watches.
        watch = QTimer(self, interval=2000)
        watch.timeout.connect(self._notice_changes)
        watch.start()
        self.rescan()
        self.choose(self._ready)

    @property
    def entries(self) -> dict[Path, Entry]:
        live = dict([self._live] if self._live else [])
        runs = {path: Entry(path, run.name, run, live.get(path)) for path, run in self.runs.items()}
        files = {path: Entry(path, name) for path, name in self._files.items()}
        return runs | files | {path: _pretrained(path) for path in self.pretrained}

    def colours(self, paths: Sequence[Path]) -> dict[Path, int]:
        """Of models that are shown together. Each keeps its own, unless one before it has that."""
        given: dict[Path, int] = {}
        for path in paths:
            if path in self._colours and self._colours[path] not in given.values():
                given[path] = self._colours[path]
        for path in paths:
            given.setdefault(path, next(n for n in itertools.count() if n not in given.values()))
        self._colours |= given
        return {path: given[path] for path in paths}

    def rescan(self) -> None:
        self._stamps = self._stamps_now()
        self._jobs.call("runs", functools.partial(list_runs, self._elsewhere), self._adopt_runs)

    def choose(self, path: Path, checkpoint: str | None = None) -> None:
        entry = self.entries[path]
        self.chosen, self.checkpoint, self._awaited = path, checkpoint, False
        task = _loading(entry, checkpoint)

        def ended() -> None:
            cancelled_by_user = job.cancelled and not self._jobs.busy("model")
            if cancelled_by_user and self.chosen == path != self._ready and not self._live:
                self.choose(self._ready)

        job = self._jobs.start(
            "model", task, self._adopt_model, failed=self._fall_back, ended=ended
        )
        self.choosing.emit()

    def open(
        self,
        path: Path,
        done: Callable[[], object] | None = None,
        failed: Callable[[StudioError], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """Add a run or model from anywhere, and choose it. hf:OWNER/NAME is downloaded first."""

        def task() -> Task[SavedModel | None]:
            yield from fetch_named(path)
            _open.cache_clear()  # the file may have been replaced
            if not is_pretrained(path):
                return open_model(path)
            yield from _loading(_pretrained(path), None)
            return None

        def adopt(saved: SavedModel | None) -> None:
            if not saved:
                self._list_pretrained([*self.pretrained, path])
            elif saved.run:
                self._add_run(saved.run)
            else:
                self._files.setdefault(path, path.name)
                self.listed.emit()
            self.choose(saved.run.folder.path if saved and saved.run else path)
            if done:
                done()

        def refuse(error: StudioError) -> None:
            if isinstance(error, BaseMissing):
                self._retry = functools.partial(self.open, path, done)
            (failed or self._jobs.failed.emit)(error)

        return self._jobs.start(("open", path), task(), adopt, failed=refuse, ended=ended)

    def fetch(self, base: Published, done: Callable[[Path], object]) -> Job:
        """Download a pretrained model if need be, and list it without choosing it."""

        def listed(_: None) -> None:
            self._list_pretrained([*self.pretrained, Path(base.address)])
            done(Path(base.address))

        return self._jobs.start(("fetch", base), download.fetch(base), listed)

    def supply_base(self, base: Published, folder: Path | None = None) -> None:
        """Download what a model lacked, or find it in a folder, and try that model again."""

        def done(_: None) -> None:
            retry, self._retry = self._retry, None
            if retry:
                retry()

        task = as_task(functools.partial(locate, folder)) if folder else download.fetch(base)
        self._jobs.start(("fetch", base), task, done)

    def discard(
        self, base: Published, failed: Callable[[StudioError], object], ended: Callable[[], object]
    ) -> Job:
        """Take a pretrained model out of the registry, and delete its download."""
        kept = [path for path in self.pretrained if Published.at(path).name != base.name]
        if self.entries[self.chosen].pretrained:
            self.choose(self._ready)
        self._list_pretrained(kept)
        _open.cache_clear()

        def task() -> Task[None]:
            yield Progress(tr("Deleting {title}", title=base.title))
            download.delete(base)

        return self._jobs.start(("discard", base), task(), failed=failed, ended=ended)

    def _list_pretrained(self, paths: list[Path]) -> None:
        self.pretrained = list(dict.fromkeys(paths))
        self._preferences.set("pretrained", list(map(str, self.pretrained)))
        self.listed.emit()

    def project_fields(self, project: Project) -> dict[str, Any]:
        opened = (path for path in self._files if path not in (BUNDLED, self._ready))
        away = (path for path in project.model_files if Path(path) not in self._files)
        files = {"model_files": (*map(str, opened), *away)}
        model = None if self.chosen == self._ready else str(self.chosen)
        return files | ({} if self._awaited else {"model": model, "checkpoint": self.checkpoint})

    def show_project(self, project: Project) -> None:
        """Its models are listed at once, so that the tabs can tick them."""
        for path in (path for path in map(Path, project.models()) if path not in self.entries):
            with suppress(StudioError):  # the one in use is missed below
                if is_pretrained(path):
                    self._list_pretrained([*self.pretrained, path])
                elif path.is_file():
                    self._files[path] = path.name
                    self.listed.emit()
                else:
                    self._add_run(open_run(path))
        chosen = Path(project.model) if project.model else self._ready
        self._awaited = chosen not in self.entries
        if self._awaited:
            self._jobs.failed.emit(tr("The model {path} is no longer there.", path=chosen))
        elif (chosen, project.checkpoint) != (self.chosen, self.checkpoint):
            self.choose(chosen, project.checkpoint)

    def _add_run(self, run: Run) -> None:
        """From outside the data directory. It is listed at later starts too."""
        self._elsewhere = tuple(dict.fromkeys([run.folder.path, *self._elsewhere]))
        self._preferences.set("runs", list(map(str, self._elsewhere)))
        self.put(run)

    def put(self, run: Run) -> None:
        path = run.folder.path
        self.runs = (self.runs if path in self.runs else {path: run} | self.runs) | {path: run}
        self.listed.emit()

    def remove(self, path: Path) -> None:
        self.runs.pop(path, None)
        if self.chosen == path:
            self.choose(next(iter(self.entries)))
        self.listed.emit()

    def follow(self, update: Update, first: bool) -> None:
        """Take in news of the run in progress."""
        path = update.folder.path
        run = dataclasses.replace(
            self.runs.get(path) or Run(update.folder, update.manifest), manifest=update.manifest
        )
        self._text = (update.manifest.corpus.fingerprint, update.dataset)
        if update.model:
            point = update.manifest.history[-1] if update.manifest.history else update.manifest.best
            origin = Origin(
                run.name, step=point.step, seconds=point.seconds, valid_loss=point.valid_loss
            )
            self._live = (path, SavedModel(update.model, origin, run))
        if first:
            self.put(run)
            self.choose(path)
        else:
            self.runs[path] = run
            if update.model and self._live and self.chosen == path:
                self._jobs.cancel("model")
                self._adopt_model(self._live[1])
        self.run_changed.emit()

    def settle(self, path: Path, run: Run | None) -> None:
        """A run has ended, so its model now comes from the disk."""
        if self._live and self._live[0] == path:
            self._live = None
        if run is None:
            self.remove(path)
        elif path in self.runs:
            self.put(run)
            if self.chosen == path:
                self.choose(path)

    def training_text(self, saved: SavedModel) -> Task[Dataset | None]:
        """For a job. The last text is kept, since the marks on copied spans ask again and again."""
        record, kept = saved.run.manifest.corpus if saved.run else saved.origin.text, self._text
        if record and kept and kept[0] == record.fingerprint:
            return kept[1]
        dataset = yield from training_text(saved)
        if record and dataset:
            self._text = (record.fingerprint, dataset)
        return dataset

    def _stamps_now(self) -> dict[Path, object]:
        live = self._live and self._live[0]
        return {p: RunFolder(p).stamp() for p in run_paths(self._elsewhere) if p != live}

    def _notice_changes(self) -> None:
        """A terminal or another window may have trained, renamed or gone on with a run."""
        if self._stamps_now().items() - self._stamps.items():
            self.rescan()

    def _adopt_runs(self, found: tuple[list[Run], list[str]]) -> None:
        runs, failures = found
        self.unreadable = [failure for failure in failures if failure not in self._reported]
        self._reported.update(failures)
        live, before = self._live and self._live[0], self.runs
        stored = {run.folder.path: run for run in runs if run.folder.path.exists()}
        current = {p: run for p, run in stored.items() if self._stamps.get(p) == run.folder.stamp()}
        self.runs = stored | before | {path: run for path, run in current.items() if path != live}
        if self.runs != before or self.unreadable:
            self.listed.emit()
        if (
            self.chosen in before
            and self.runs[self.chosen].manifest != before[self.chosen].manifest
        ):
            self.choose(self.chosen, self.checkpoint)

    def _adopt_model(self, saved: SavedModel) -> None:
        self.model = saved
        if saved.model.architecture.pretrained:
            freeze_once("transformers")
        if saved.notice:
            self._jobs.failed.emit(saved.notice)
        self.model_changed.emit()

    def _fall_back(self, error: StudioError) -> None:
        if isinstance(error, BaseMissing):
            path, checkpoint = self.chosen, self.checkpoint
            self._retry = lambda: self.choose(path, checkpoint) if path in self.entries else None
        self._jobs.failed.emit(error)
        if self.chosen != self._ready:
            self.choose(self._ready)
