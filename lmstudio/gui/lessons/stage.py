"""Sets the app up for a step: downloads, text, runs, model and tab, each after the last."""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui import shelf
from lmstudio.gui.jobs import Job
from lmstudio.gui.lessons.exhibits import Exhibits
from lmstudio.gui.lessons.own_work import OwnWork, Waits
from lmstudio.gui.lessons.places import Places
from lmstudio.lessons.downloads import book_of, fetch_for, pretrained_path
from lmstudio.lessons.runs import RUNS, STORIES, lesson_run
from lmstudio.lessons.steps import BUNDLED, PRETRAINED, Evidence, Scene
from lmstudio.runs.saved import Run, open_run
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source

if TYPE_CHECKING:
    from lmstudio.gui.window import MainWindow

EXHIBIT = "lesson"  # the tab that is there only while a step needs it


class Stage(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.scene: Scene | None = None  # the one that is set up
        self.doing = ""
        self.exhibits = Exhibits(self._workspace.jobs, window)
        self.folder = Path(tempfile.mkdtemp(prefix="lmstudio-lessons-"))
        self._own: OwnWork | None = None
        self._job: Job | None = None
        self._waits: Waits = iter(())
        self._timer = QTimer(self, singleShot=True, interval=40)
        self._timer.timeout.connect(self._go_on)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def play(self, scene: Scene) -> None:
        self._begin(self._set_up(scene))

    def stop(self) -> None:
        self._begin(iter(()))

    def leave(self) -> None:
        self._begin(self._clear())

    def close(self) -> None:
        """Once no job is left that writes there."""
        self._timer.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def untrained(self, scene: Scene) -> list[str]:
        return [key for key in scene.models if key in RUNS and not self._ended(key)]

    def evidence(self) -> Evidence:
        scene, window, corpus = self.scene, self._window, self._workspace.corpus
        assert scene and corpus
        if scene.place in self.exhibits.kinds:
            shown = self.exhibits.current
            return Evidence(self._paths(scene), corpus, shown.text, shown.forecaster)
        counted = window.vocabulary.inquiry.corpus if scene.place == "vocabulary" else None
        return Evidence(self._paths(scene), counted or corpus, window.generate.writer.editor.text)

    def _begin(self, waits: Waits) -> None:
        if self._job:
            self._job.cancel()
        self.scene, self._waits, self._until = None, waits, self._job_ended
        self._go_on()

    def _go_on(self) -> None:
        try:
            while self._until():
                self._until = next(self._waits)
            self._timer.start()
        except (StopIteration, StudioError) as end:
            self._timer.stop()
            self.doing = ""
            if isinstance(end, StudioError):
                self.failed.emit(end)
        self.changed.emit()

    def _job_ended(self) -> object:
        return not self._job or self._job is not self._workspace.trainer.job

    def _set_up(self, scene: Scene) -> Waits:
        window = self._window
        own = self._own = self._own or OwnWork(window)
        places, paths = Places(window, own), self._paths(scene)
        yield from self._download(scene)
        yield from self._open_text(scene, own)
        for key in [key for key in scene.models if key in RUNS]:
            yield from self._train(key, scene, places)
        self.doing = tr("Setting up…")
        if scene.place in places.by_tab:
            if paths:
                self._workspace.shelf.choose(paths[scene.models[-1]], scene.checkpoint)
                yield lambda: not self._workspace.jobs.busy("model")
            self._unlist(keeping=list(paths.values()))
            yield from places.by_tab[scene.place](scene, list(paths.values())) or ()
            window.remove_page(EXHIBIT)
        else:
            exhibit = self.exhibits.present(scene, paths)
            window.add_page(EXHIBIT, tr("Lesson"), "book", self.exhibits)
            window.show_tab(EXHIBIT)
            yield lambda: not self._workspace.jobs.busy(exhibit)
        self.scene = scene

    def _download(self, scene: Scene) -> Waits:
        if not (scene.book or PRETRAINED in scene.models):
            return
        self.doing, outcome = tr("Downloading…"), list[StudioError | None]()
        jobs = self._workspace.jobs
        self._job = jobs.start(self, fetch_for(scene), outcome.append, failed=outcome.append)
        yield lambda: not jobs.busy(self)
        if outcome != [None]:
            raise next(filter(None, outcome), _stopped())

    def _open_text(self, scene: Scene, own: OwnWork) -> Waits:
        """In the Train tab, the text and settings are the last run's, for the student to vary."""
        workspace, book = self._workspace, book_of(scene)
        last = RUNS[scene.models[-1]] if scene.place == "train" and scene.models else None
        if last:
            text = (last.source, last.options)
        elif scene.options is not None:
            text = (Source.of(book.path) if book else STORIES, TextOptions(**scene.options))
        else:
            return
        self.doing = tr("Reading the text…")
        own.open(*text)
        yield lambda: not workspace.loading
        if self._window.train.setup.open_text() != text:
            raise _stopped()
        if last:
            self._window.train.setup.adopt(last)

    def _train(self, key: str, scene: Scene, places: Places) -> Waits:
        trainer, out = self._workspace.trainer, self.folder / key
        if not self._ended(key):
            self.doing = tr("Waiting for the run that is training…")
            yield lambda: not trainer.job
            self.doing = tr("Training {name}…", name=lesson_run(key).name)
            self._workspace.shelf.remove(out)
            shutil.rmtree(out, ignore_errors=True)  # of a run that was stopped
            trainer.add(partial(run_experiment, lesson_run(key), out, self._workspace.corpus))
            self._job = trainer.job
            if RUNS[key].settings.kind.trainable:
                yield lambda: trainer.path or self._job_ended()
                places.train(scene, list(self._paths(scene).values()))
            yield self._job_ended
        if not (run := self._ended(key)):
            raise _stopped()
        self._workspace.shelf.put(run)

    def _clear(self) -> Waits:
        if own := self._own:
            window, models = self._window, self._workspace.shelf
            lessons_own = models.chosen.parent == self.folder or models.chosen == shelf.BUNDLED
            if lessons_own and own.model[0] in models.entries:
                models.choose(*own.model)
            self._unlist(keeping=[])
            yield from own.give_back()
            window.show_tab(own.tab)
            window.remove_page(EXHIBIT)
            self._own = None

    def _unlist(self, keeping: list[Path]) -> None:
        models = self._workspace.shelf
        for path in [p for p in models.runs if p.parent == self.folder and p not in keeping]:
            models.remove(path)

    def _paths(self, scene: Scene) -> dict[str, Path]:
        ready_made = {BUNDLED: shelf.BUNDLED, PRETRAINED: pretrained_path()}
        return {key: ready_made.get(key, self.folder / key) for key in scene.models}

    def _ended(self, key: str) -> Run | None:
        try:
            run = open_run(self.folder / key)
        except StudioError:
            return None
        return run if run.manifest.result and run.baselines else None


def _stopped() -> StudioError:
    return StudioError(
        tr("Setting up was stopped."), tr("Click the button again, or go on to Next.")
    )
