"""Sets the app up for a step: downloads, text, runs, model and tab, each after the last."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import home
from lmstudio.gui.lessons.exhibits import Exhibits
from lmstudio.gui.shell.frame import TABS, WELCOME, Frame
from lmstudio.gui.state.jobs import Job
from lmstudio.gui.state.keeper import Keeper
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.panels import Card
from lmstudio.gui.widgets.plot import Plot
from lmstudio.lessons.answers import Attempt
from lmstudio.lessons.downloads import fetch_for, needs_downloads
from lmstudio.lessons.editing import with_step
from lmstudio.lessons.evidence import Evidence
from lmstudio.lessons.runs import Material, ended, ready_made
from lmstudio.lessons.worksheet import OWN, Question, Screen, Step, Worksheet
from lmstudio.project.capturing import captured
from lmstudio.project.history import History
from lmstudio.project.project import Project
from lmstudio.project.screens import given_back, staged, with_text_of
from lmstudio.runs.saved import Run
from lmstudio.runs.train import run_experiment
from lmstudio.text.corpus import Corpus

Waits = Iterator[Callable[[], object]]  # each is asked again and again, until it is true
EXHIBIT = "lesson"  # the tab that is there only while a step needs it
_CURVES = Screen("train", "curves", controls={"train.axis": "step"})


class Stage(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, window: Frame, keeper: Keeper) -> None:
        super().__init__(window)
        self._window, self.workspace = window, window.workspace
        self.screen: Screen | None = None  # the one that is set up
        self.doing = ""
        self.exhibits = Exhibits(self.workspace.jobs, window)
        self.folder = Path(tempfile.mkdtemp(prefix="lmstudio-lessons-"))
        self._kept_runs = home() / "assignments" / "runs"  # they outlast a restart
        self._paths: dict[str, Path] = {}  # of the screen's models
        self._keeper, keeper.own_work = keeper, self._own_work
        self._own: Project | None = None  # put aside while a lesson is on
        self._own_corpus: Corpus | None = None
        self._lent = Project()  # the window, when it last had the lesson's text
        self._own_history = keeper.history
        self._job: Job | None = None
        self._waits: Waits = iter(())
        self._timer = QTimer(self, singleShot=True, interval=40)
        self._timer.timeout.connect(self._go_on)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    @property
    def project(self) -> Project:
        return self._keeper.project

    def shows(self, screen: Screen) -> bool:
        return self.screen == screen

    def play(self, material: Material, screen: Screen, lent: bool = False) -> None:
        """A lesson borrows the window and gives it back. An assignment is the student's work."""
        self._begin(self._set_up(material, screen, lent))

    def stop(self) -> None:
        self._begin(iter(()))

    def leave(self) -> None:
        self._window.remove_page(EXHIBIT)
        self._begin(self._clear())

    def close(self) -> None:
        """Once no job is left that writes there."""
        self._timer.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def attempt(self, sheet: Worksheet) -> Attempt:
        return self.project.attempts.get(sheet.id, Attempt())

    def change(self, **fields: Any) -> None:
        """Those of the project that no control shows."""
        self._keeper.project = replace(self.project, **fields)

    def record(self, sheet: Worksheet, attempt: Attempt, opened: bool = False) -> None:
        lesson = sheet.id if opened else self.project.lesson
        self.change(lesson=lesson, attempts=self.project.attempts | {sheet.id: attempt})

    def answer(self, sheet: Worksheet, question: Question, **changes: Any) -> None:
        attempt = self.attempt(sheet)
        changed = {question.id: attempt.to(question).but(**changes)}
        self.record(sheet, attempt.but(answers=attempt.answers | changed))

    def own_runs(self) -> dict[Path, Run]:
        runs = self.workspace.registry.runs.items()
        return {path: run for path, run in runs if not self._is_ours(path)}

    def untrained(self, material: Material, screen: Screen, lent: bool) -> bool:
        return bool(material.untrained(screen, self.folder if lent else self._kept_runs))

    def evidence(self, material: Material, question: Question) -> Evidence:
        window, corpus, sheet = self._window, self.workspace.corpus, material.sheet
        screen = sheet.step_of(question).screen or Screen(window.tab)
        models, text = dict(self._paths if self.shows(screen) else {}), screen.typed
        if question.model == OWN:
            run = self.attempt(sheet).to(sheet.run_question(question)).run
            models = {key: path for key, path in models.items() if key != OWN}
            models |= {OWN: Path(run)} if run else {}
        if self.shows(screen) and screen.tab not in TABS:
            shown = self.exhibits.current
            return Evidence(models, screen, shown.text, corpus, shown.forecaster)
        if screen.tab == "vocabulary":
            corpus = window.vocabulary.state.corpus or corpus
        elif screen.tab == "generate":
            text = window.generate.writer.editor.text
        return Evidence(models, screen, text, corpus)

    def capture(self, draft: Material, step: Step) -> Material:
        """With what is on show as the step's screen."""
        window, keys = self._window, {path: key for key, path in self._paths.items()}
        if window.place == WELCOME:
            raise StudioError(tr("The start page is no screen."), tr("Go to one of the tabs."))
        if window.tab == EXHIBIT:
            shown = self.exhibits.current
            return with_step(draft, step.but(screen=shown.asked.but(typed=shown.text)))
        page, now = window.pages[window.tab], self._keeper.current()
        sidebar = getattr(page, "sidebar", page)  # it counts even while it has given way
        visible = {
            kept.name
            for kept in page.findChildren(Kept)
            if kept.control.isVisibleTo(sidebar if sidebar.isAncestorOf(kept.control) else page)
        }
        views, model = now.views | {"tab.view": window.tab}, str(self.workspace.registry.chosen)
        return captured(draft, step, replace(now, views=views, model=model), visible, keys)

    def typed_cell(self) -> str:
        return self._window.train.setup.cell.editor.value

    def picture(self) -> QWidget:
        """The largest plot on show, or else whatever stands in its place."""
        page = self._window.pages[self._window.tab]
        for kind in (Plot, Card):
            if shown := [
                w for w in page.findChildren(QWidget) if isinstance(w, kind) and w.isVisible()
            ]:
                return max(shown, key=lambda each: each.width() * each.height())
        return page

    def _begin(self, waits: Waits) -> None:
        if self._job:
            self._job.cancel()
        self.screen, self._waits, self._until = None, waits, self._job_ended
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
        return not self._job or self._job is not self.workspace.queue.job

    def _own_work(self, now: Project) -> Project:
        """The student's, which is what is saved. So even a crash in a lesson loses none of it."""
        if not self._own:
            return now
        if (now.source, now.assignment) == (self._lent.source, self._lent.assignment):
            self._lent = now  # what is changed there is part of the exercise
        own = given_back(self._own, self._lent, now)
        is_theirs = now.model and not self._is_ours(Path(now.model))
        chooser = (
            now if is_theirs and Path(now.model or "") not in ready_made().values() else self._own
        )
        return replace(own, model=chooser.model, checkpoint=chooser.checkpoint)

    def _borrow(self) -> None:
        keeper, now = self._keeper, self._keeper.current()
        if not self._own:  # so that Undo never leads from their work into a lesson
            self._own_history, keeper.history = keeper.history, History(now)
        if not self._own or now.source != self._lent.source:
            self._own_corpus = self.workspace.corpus
        self._own, self._lent = self._own_work(now), now

    def _set_up(self, material: Material, screen: Screen, lent: bool) -> Waits:
        window, workspace = self._window, self.workspace
        if screen.tab not in (*TABS, *self.exhibits.kinds):
            raise StudioError(
                tr("This version of the app has no screen “{name}”.", name=screen.tab)
            )
        if lent:
            self._borrow()
        else:
            yield from self._clear()
        runs, answers = self.own_runs(), self.attempt(material.sheet).answers
        own = [Path(each.run) for each in reversed(answers.values()) if Path(each.run) in runs]
        folder = self.folder if lent else self._kept_runs
        paths = self._paths = material.paths(screen, folder, next(iter([*own, *runs]), None))
        yield from self._download(screen)
        yield from self._open_text(material, screen)
        for key in [key for key in paths if key in material.sheet.runs]:
            yield from self._train(material, screen, key)
        self.doing = tr("Setting up…")
        if screen.tab in TABS:
            self._unlist(keeping=list(paths.values()))
            if paths:
                last = str([*paths.values()][-1])
                self._keeper.change(model=last, checkpoint=screen.checkpoint)
                yield lambda: not workspace.jobs.busy("model")
            window.generate.writer.stop()
            self._show(screen)
            if screen.tab == "generate" and screen.typed:
                window.generate.write()
                yield lambda: not window.generate.writer.writing
            window.remove_page(EXHIBIT)
        else:
            exhibit = self.exhibits.present(screen, paths)
            window.add_page(EXHIBIT, tr("Lesson"), "book", self.exhibits)
            window.show_tab(EXHIBIT)
            yield lambda: not workspace.jobs.busy(exhibit)
        self.screen = screen

    def _show(self, screen: Screen) -> None:
        self._keeper.show(staged(self._keeper.current(), screen, [*map(str, self._paths.values())]))

    def _download(self, screen: Screen) -> Waits:
        if not needs_downloads(screen):
            return
        self.doing, outcome = tr("Downloading…"), list[StudioError | None]()
        jobs = self.workspace.jobs
        self._job = jobs.start(self, fetch_for(screen), outcome.append, failed=outcome.append)
        yield lambda: not jobs.busy(self)
        if outcome != [None]:
            raise next(filter(None, outcome), _stopped())

    def _open_text(self, material: Material, screen: Screen) -> Waits:
        workspace, now = self.workspace, self._keeper.current()
        project = with_text_of(now, screen, material)
        if project != now:
            self.doing, self._lent = tr("Reading the text…"), project
            self._keeper.show(project)
        yield lambda: not workspace.loading
        if project != now and not (workspace.corpus and workspace.corpus.options == project.text):
            raise _stopped()

    def _train(self, material: Material, screen: Screen, key: str) -> Waits:
        queue, out, request = self.workspace.queue, self._paths[key], material.request(key)
        if not ended(out):
            self.doing = tr("Waiting for the run that is training…")
            yield lambda: not queue.job
            self.doing = tr("Training {name}…", name=request.name)
            self.workspace.registry.remove(out)
            shutil.rmtree(out, ignore_errors=True)  # of a run that was stopped
            queue.add(partial(run_experiment, request, out, self.workspace.corpus))
            self._job = queue.job
            if request.settings.kind.trainable:
                yield lambda: queue.path or self._job_ended()
                self._show(screen if screen.tab == "train" else _CURVES)
            yield self._job_ended
        if not (run := ended(out)):
            raise _stopped()
        self.workspace.registry.put(run)

    def _clear(self) -> Waits:
        if self._own:
            own = self._own_work(self._keeper.current())
            self.workspace.spare, self._own, self._own_corpus = self._own_corpus, None, None
            self._keeper.history = self._own_history
            self._keeper.show(own)
            self._unlist(keeping=[])
            yield lambda: not self.workspace.loading

    def _unlist(self, keeping: list[Path]) -> None:
        models, rivals = self.workspace.registry, self._keeper.current().rivals
        # A run that stayed ticked in another tab would be listed again.
        own = {t: tuple(p for p in ps if not self._is_ours(Path(p))) for t, ps in rivals.items()}
        if own != rivals:
            self._keeper.change(rivals=own)
        for path in [path for path in models.runs if self._is_ours(path) and path not in keeping]:
            models.remove(path)

    def _is_ours(self, run: Path) -> bool:
        return run.parent in (self.folder, self._kept_runs)


def _stopped() -> StudioError:
    return StudioError(
        tr("Setting up was stopped."), tr("Click the button again, or go on to Next.")
    )
