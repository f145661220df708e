"""Starting, watching and comparing runs."""

import dataclasses
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QMenu

from lmstudio.base.display import byte_size, counted
from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.shelf import Entry
from lmstudio.gui.suggestions import suggest_options
from lmstudio.gui.tabs.train.batches import Batches
from lmstudio.gui.tabs.train.curves import Curves
from lmstudio.gui.tabs.train.progress import ProgressPanel
from lmstudio.gui.tabs.train.resuming import Resumer
from lmstudio.gui.tabs.train.run_list import RunList
from lmstudio.gui.tabs.train.setup import Setup
from lmstudio.gui.widgets.layout import (
    Choice,
    above,
    add_action,
    allow,
    beside,
    button,
    label,
    named,
    row,
)
from lmstudio.gui.widgets.panels import Card, Page, Switch
from lmstudio.gui.workspace import Workspace
from lmstudio.runs import experiment as experiments
from lmstudio.runs.comparisons import LESSONS, Lesson, sweep
from lmstudio.runs.experiment import Experiment, run_experiment
from lmstudio.runs.manifest import resolved_settings
from lmstudio.runs.saved import load_dataset
from lmstudio.runs.train import plan_run
from lmstudio.text.corpus import Corpus
from lmstudio.training.batches import steps_per_epoch
from lmstudio.training.plan import Hardware, Plan
from lmstudio.training.presets import TEXT_OPTIONS
from lmstudio.training.settings import TrainSettings, unused_by


class TrainTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._trainer = workspace, workspace.trainer
        self.plan: Plan | None = None  # what the present settings come to
        self._suggested = ""
        self._resumer = Resumer(self, self._trainer)
        self.setup = Setup(workspace)
        self.estimate = label(role="quiet", wrap=True)
        self.start_button = button(
            "Train",
            self.start,
            "Train a new model on the open text (Ctrl+T).",
            "play",
            primary=True,
        )
        self.pause_button = button(
            "Pause", self._trainer.toggle_pause, "Pause or continue. The clock stops too.", "pause"
        )
        self.stop_button = button(
            "Stop",
            self._trainer.stop,
            "Stop and save. The run can be resumed from the list.",
            "stop",
        )
        self.compare_button = button(
            "Compare", None, "Train several runs that differ in one thing.", "compare"
        )
        menu = QMenu(self.compare_button)
        for lesson in LESSONS:
            add_action(menu, lesson.title, partial(self.teach, lesson), help=lesson.look_for)
        menu.addSeparator()
        add_action(menu, "Sweep one setting…", self._ask_sweep)
        self.compare_button.setMenu(menu)
        self.curves, self.runs = Curves(("Train", self.start)), RunList(workspace)
        self.pictures = Switch({"Curves": self.curves, "Batches": Batches(workspace)})
        self.progress = ProgressPanel(workspace)
        self.arrange(
            [self.setup],
            [
                self.estimate,
                self.start_button,
                row(self.pause_button, self.stop_button),
                self.compare_button,
            ],
            above(
                (self.pictures, 3),
                (beside((self.progress, 9), (Card("Runs", self.runs, *self.runs.controls), 11)), 2),
            ),
        )
        self.setup.changed.connect(self.invalidate)
        workspace.corpus_changed.connect(self._meet_corpus)
        workspace.shelf.run_changed.connect(self._show_runs)
        workspace.shelf.listed.connect(self._mention_unreadable)
        self.runs.changed.connect(self._show_runs)
        self.runs.resume_wanted.connect(self._resumer.ask)
        self.runs.duplicate_wanted.connect(self.adopt)
        self._trainer.changed.connect(self._show_state)
        self._trainer.failed.connect(self._resumer.explain)
        self._show_state()
        self._show_runs()

    def experiment(self) -> Experiment:
        """Raises StudioError if a setting is not allowed."""
        workspace, settings = self._workspace, self.setup.settings()
        corpus = None if workspace.loading else workspace.corpus
        source, options = (
            (corpus.library.source, corpus.options)
            if corpus
            else (workspace.source, workspace.options)
        )
        implied = TEXT_OPTIONS.get(settings.preset, {})
        return Experiment(source, dataclasses.replace(options, **implied), settings)

    def start(self) -> None:
        try:
            self._queue([self.experiment()], self._start_from())
        except StudioError as error:
            self.notice.show_error(error)

    def teach(self, lesson: Lesson) -> None:
        self._queue(lesson.experiments())
        self.curves.axis.choose("step")
        self.notice.show_hint(f"{lesson.title}. {lesson.look_for}")

    def adopt(self, experiment: Experiment) -> None:
        self.setup.set_settings(experiment.settings)
        self._workspace.load(experiment.source, experiment.options)
        self.notice.show_hint(
            f"The text and settings are loaded: {experiment.name or experiment.source.name}.",
            ("Train", self.start),
        )

    def open_experiment(self, path: Path) -> None:
        self._workspace.jobs.call(
            "experiment", partial(experiments.read_experiment, path), self.adopt
        )

    def save_experiment(self) -> None:
        experiment = self.experiment()
        if path := dialogs.choose_target(self, "experiment", {experiments.ENDING: "Experiment"}):
            experiments.write_experiment(path, experiment)
            dialogs.announce(self, f"Saved {path}")

    def refresh(self) -> None:
        """Work out what the settings come to, before anything is started."""
        workspace, self.plan = self._workspace, None
        try:
            experiment = self.experiment()
        except StudioError as error:
            self._show_refusal(error)
            return
        workspace.preferences.set("train", experiment.settings)
        if workspace.corpus and (self._trainer.devices or experiment.settings.model == "ngram"):
            task = _plan(experiment, workspace.corpus, self._start_from(), self._trainer.devices)
            workspace.jobs.start("plan", task, self._show_plan, failed=self._show_refusal)

    def _meet_corpus(self) -> None:
        if self.notice.isHidden() or self.notice.words.text() == self._suggested:
            self.notice.hide()
            self._suggested = suggest_options(self.notice, self._workspace)
        self.invalidate()

    def _start_from(self) -> Entry | None:
        counting = self.setup.basic.fields["model"].value == "ngram"
        return None if counting else self._workspace.shelf.entries.get(self.setup.start_from.value)

    def _queue(self, planned: list[Experiment], start: Entry | None = None) -> None:
        self.notice.hide()
        self.pictures.reveal(self.curves)
        run = partial(
            run_experiment, start=start.path if start else None, loaded=self._workspace.corpus
        )
        self._trainer.add(*(partial(run, experiment) for experiment in planned))

    def _show_plan(self, found: tuple[Plan, int]) -> None:
        plan, tokens = found
        self.plan = plan
        model, budget = plan.architecture, plan.budget
        amount = {budget.unit: round(budget.end)}
        if budget.unit == "steps":
            amount["epochs"] = round(budget.end / steps_per_epoch(tokens, plan.batch, plan.bptt))
        self.setup.suggest(resolved_settings(plan) | amount)
        size = f"{counted(model.parameters, 'parameter')}, " * model.neural
        self.estimate.setText(
            f"{model.summary}: {size}about {byte_size(plan.memory(tokens))} of memory."
        )

    def _show_refusal(self, error: StudioError) -> None:
        self._workspace.jobs.cancel("plan")
        self.estimate.setText(str(error))

    def _show_state(self) -> None:
        trainer = self._trainer
        waiting = f" ({len(trainer.queue)} waiting)" if trainer.queue else ""
        self.start_button.setText(f"Add to the queue{waiting}" if trainer.job else "Train")
        self.pause_button.setText("Continue" if trainer.paused else "Pause")
        for control in (self.pause_button, self.stop_button):
            allow(
                control, "" if trainer.job and not trainer.job.cancelled else "Nothing is training."
            )
        if trainer.job and not trainer.path and not self.runs.shown():
            self.curves.show_message("Preparing the model…")
        else:
            self._show_runs()

    def _show_runs(self) -> None:
        shown, focus = self.runs.shown(), self.runs.focus
        self.curves.show_runs(
            [(run, self.runs.ticked.get(run.folder.path, 0)) for run in shown],
            focus if focus in shown else next(iter(shown), None),
        )
        mixed = len({run.manifest.corpus.fingerprint for run in shown}) > 1
        self.pictures.title.setText("  Different texts or units: not comparable" * mixed)
        self.progress.show_run(focus)

    def _mention_unreadable(self) -> None:
        if problems := self._workspace.shelf.unreadable:
            self.notice.show_error(
                problems[0]
                + f" ({len(problems) - 1} more runs cannot be opened.)" * (len(problems) > 1)
            )
            problems.clear()

    def _ask_sweep(self) -> None:
        if not (plan := self.plan):
            self.notice.show_error(
                self.estimate.text()
                or "The settings are still being worked out. Try again in a moment."
            )
            return
        skipped = {
            "preset",
            "device",
            *unused_by(plan.architecture.kind, plan.architecture.smoothing),
        }
        which = Choice(
            "Setting",
            "The setting to vary.",
            {n: s.label for n, s in describe(TrainSettings).items() if n not in skipped},
        )
        which.choose("hidden")
        values = named(QLineEdit(placeholderText="64 128 256"), "Values")
        if dialogs.ask(
            self,
            "Sweep one setting",
            "One run for each value, with all else held equal. Put spaces between the values.",
            which,
            values,
        ):
            self._queue(
                sweep(self.experiment(), plan, which.value, values.text()), self._start_from()
            )


def _plan(
    experiment: Experiment, loaded: Corpus, start: Entry | None, devices: list[Hardware]
) -> Task[tuple[Plan, int]]:
    saved = start.load() if start else None
    settings = experiment.settings
    dataset = yield from load_dataset(
        experiment.source,
        experiment.options,
        settings.seed,
        None,
        saved.model if saved else None,
        loaded,
    )
    return plan_run(dataset, settings, saved, devices), len(dataset.train)
