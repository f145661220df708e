"""Starting, watching and comparing runs."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QMenu

from lmstudio.base.display import byte_size, duration
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr, tr_count
from lmstudio.base.settings import describe
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.suggestions import keep_the_text, suggest_options
from lmstudio.gui.tabs.train.answers import Answers
from lmstudio.gui.tabs.train.batches import Batches
from lmstudio.gui.tabs.train.curves import Curves
from lmstudio.gui.tabs.train.examples import Examples
from lmstudio.gui.tabs.train.long_run import LongRun, run_unless_long
from lmstudio.gui.tabs.train.mixing import Mixing
from lmstudio.gui.tabs.train.offer import MixtureOffer
from lmstudio.gui.tabs.train.progress import ProgressPanel
from lmstudio.gui.tabs.train.resuming import Resumer
from lmstudio.gui.tabs.train.run_list import RunList
from lmstudio.gui.tabs.train.setup import Setup
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import (
    Choice,
    above,
    add_action,
    allow,
    beside,
    button,
    named,
    quiet_text,
    row,
)
from lmstudio.gui.widgets.panels import Card, Page, Switch
from lmstudio.project.file import EXPERIMENT, write_experiment
from lmstudio.project.project import Project
from lmstudio.runs.comparisons import CONTRASTS, Contrast, sweep
from lmstudio.runs.experiment import Experiment, Prepared, prepare
from lmstudio.runs.saved import Run
from lmstudio.text.fitting import Erased
from lmstudio.text.reading.portable import disclosed
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings


class TrainTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._queue = workspace, workspace.queue
        self.prepared: Prepared | None = None  # what the present settings come to
        self._source = workspace.source  # the text that the held-out text was chosen for
        self._taught: Source | None = None  # the text whose examples have been shown
        self._suggested = self._refused = ""
        self._resumer = Resumer(self, self._queue)
        self.setup = Setup(workspace)
        self.estimate = quiet_text()
        self.start_button = button(
            tr("Train"),
            self.start,
            tr("Train a new model on the open text (Ctrl+T)."),
            "play",
            primary=True,
        )
        self.pause_button = button(
            tr("Pause"),
            self._queue.toggle_pause,
            tr("Pause or continue. The clock stops too."),
            "pause",
        )
        self.stop_button = button(
            tr("Stop"),
            self._queue.stop,
            tr("Stop and save. The run can be resumed from the list."),
            "stop",
        )
        self.compare_button = button(
            tr("Compare"), None, tr("Train several runs that differ in one thing."), "compare"
        )
        menu = QMenu(self.compare_button)
        for contrast in CONTRASTS.values():
            compare = partial(self.compare, contrast)
            add_action(menu, tr(contrast.title), compare, help=tr(contrast.look_for))
        menu.addSeparator()
        add_action(menu, tr("Sweep one setting…"), self._ask_sweep)
        self.compare_button.setMenu(menu)
        self.offer = MixtureOffer(workspace)
        self.curves, self.runs = Curves((tr("Train"), self.start), self.offer), RunList(workspace)
        self.batches, self.mixing = Batches(workspace), Mixing(workspace, self.mix)
        self.examples, self.answers = Examples(workspace), Answers(workspace)
        self.pictures = Switch(
            {
                "curves": (tr("Curves"), self.curves),
                "cell": (tr("My own cell"), self.setup.cell),
                "examples": (tr("Examples"), self.examples),
                "answers": (tr("Answers"), self.answers),
                "batches": (tr("Batches"), self.batches),
                "mixture": (tr("Mixture"), self.mixing),
            }
        )
        self.pictures.offer(self.examples, False)
        self.progress = ProgressPanel(workspace)
        runs = self._runs_card = Card(tr("Runs"), self.runs, *self.runs.controls)
        while_training = row(self.pause_button, self.stop_button)
        self.arrange(
            [self.setup],
            [self.estimate, self.start_button, while_training, self.compare_button],
            above((self.pictures, 3), (beside((self.progress, 9), (runs, 11)), 2)),
        )
        keep("train", view=self.pictures, quantity=self.curves.quantity, axis=self.curves.axis)
        keep("train", mixed_text=self.mixing.editor)
        self.setup.changed.connect(self.invalidate)
        self.setup.changed.connect(self._follow_cell)
        self.setup.cell.editor.changed.connect(self._follow_cell)
        self.setup.cell_chosen.connect(partial(self.pictures.reveal, self.setup.cell))
        workspace.corpus_changed.connect(self._follow_corpus)
        workspace.text_lacking.connect(self.notice.hide)
        workspace.registry.run_changed.connect(self._show_runs)
        workspace.registry.listed.connect(self._mention_unreadable)
        self.runs.changed.connect(self._show_runs)
        self.runs.resume_wanted.connect(self._resumer.ask)
        self.runs.mix_wanted.connect(self.mix)
        self.offer.kept.connect(partial(self.pictures.reveal, self.mixing))
        self.progress.mix_wanted.connect(self.mix)
        self.progress.longer_wanted.connect(self._resumer.train_longer)
        self.runs.duplicate_wanted.connect(self.adopt)
        self._queue.changed.connect(self._show_state)
        self._queue.started.connect(self._reveal_answers)
        self._queue.remarked.connect(self.notice.show_hint)
        self._queue.failed.connect(self._explain)
        self._show_state()
        self._show_runs()
        self._follow_cell()

    def start(self) -> None:
        try:
            self._enqueue([self.setup.experiment()])
        except StudioError as error:
            self.notice.show_error(error)

    def compare(self, contrast: Contrast) -> None:
        self._enqueue(contrast.experiments(*self._workspace.open_text()))
        self.curves.axis.choose("seconds" if contrast.shared.seconds else "step")
        self.notice.show_hint(
            tr("{title}. {words}", title=tr(contrast.title), words=tr(contrast.look_for))
        )

    def present(self, alone: bool) -> None:
        """On a projector the sample takes the list's room, until the settings are called for."""
        self._runs_card.setVisible(not alone)
        self.progress.sample.setFont(scaled_font(1.4 if alone else 1.1))

    def mix(self, run: Run) -> None:
        self.pictures.reveal(self.mixing)
        self._resumer.mix(run)

    def project_fields(self, project: Project) -> dict[str, Any]:
        return self.setup.project_fields(project) | {"ticked": tuple(map(str, self.runs.ticked))}

    def show_project(self, project: Project) -> None:
        self._source = project.source
        if project.views.get("train.view") and not self._workspace.corpus:  # as it was left
            self._taught = project.source
        self.setup.show_project(project)
        if project.ticked != tuple(map(str, self.runs.ticked)):
            self.runs.tick_only(list(map(Path, project.ticked)))

    def adopt(self, experiment: Experiment) -> None:
        self._workspace.change_wanted.emit(lambda project: project.with_experiment(experiment))
        name = experiment.name or experiment.source.name
        loaded = tr("The text and settings are loaded: {name}.", name=name)
        self.notice.show_hint(loaded, (tr("Train"), self.start))

    def save_experiment(self) -> None:
        experiment = self.setup.experiment()
        start = Source.of(experiment.start) if experiment.start else None
        title = disclosed(experiment.source, experiment.valid, start)
        kind = tr("Experiment")
        if path := dialogs.choose_target(self, kind.lower(), {EXPERIMENT: kind}, title):
            write_experiment(path, experiment)
            dialogs.announce(self, tr("Saved {path}", path=path))

    def refresh(self) -> None:
        """Work out what the settings come to, before anything is started."""
        workspace, self.prepared = self._workspace, None
        try:
            experiment = self.setup.experiment()
        except StudioError as error:
            self._show_refusal(error)
            return
        if workspace.corpus and (self._queue.devices or not experiment.settings.kind.trainable):
            task = _estimate(prepare(experiment, workspace.corpus, self._queue.devices))
            workspace.jobs.start(
                "plan", task, lambda found: self._show_plan(*found), failed=self._show_refusal
            )

    def _follow_corpus(self) -> None:
        if self._workspace.source != self._source:
            self._source = self._workspace.source
            self.setup.hold_out(None)
        corpus, teaching = self._workspace.corpus, bool(self.setup.start_from.value)
        assert corpus
        self.pictures.offer(self.examples, self.examples.show_library(corpus.library))
        self.pictures.offer(self.batches, not corpus.is_taught)  # it shows running text
        if self.notice.isHidden() or self.notice.words.text() == self._suggested:
            self.notice.hide()
            self._suggested = suggest_options(self.notice, self._workspace, teaching)
        self.invalidate()

    def _follow_cell(self) -> None:
        if not self.setup.has_cell and self.pictures.current is self.setup.cell:
            self.pictures.reveal(self.curves)
        self.pictures.offer(self.setup.cell, self.setup.has_cell)
        allow(self.start_button, worded(self.setup.mistake or ""))

    def _enqueue(self, planned: list[Experiment]) -> None:
        self.notice.hide()
        self.pictures.reveal(self.curves)
        loaded = self._workspace.corpus
        self._queue.add(*(partial(run_unless_long, each, loaded) for each in planned))

    def _show_plan(self, prepared: Prepared, seconds: float | None) -> None:
        self.prepared, plan, tokens = prepared, prepared.plan, len(prepared.dataset.train)
        if self.notice.words.text() == self._refused:
            self.notice.hide()
        self.examples.show_prepared(prepared)
        self._reveal_examples()
        model, budget, valid = plan.architecture, plan.budget, prepared.experiment.valid
        amount = {budget.unit: round(budget.end)}
        if budget.unit == "steps":
            amount["epochs"] = round(budget.end / plan.epoch_steps(tokens))
        self.setup.size_cell(prepared)
        self.setup.suggest(plan.used_settings() | amount)
        size = {"summary": model.summary, "memory": byte_size(plan.memory(tokens))}
        sentences = [tr("{summary}: about {memory} of memory.", **size)]
        if model.trainable:
            sentences[0] = tr(
                "{summary}: {parameters:,} parameters, about {memory} of memory.",
                parameters=model.parameters,
                **size,
            )
        if seconds:
            time = duration(float(f"{seconds:.2g}"))
            sentences.append(tr("It will take about {time}.", time=time))
        if prepared.dataset.corpus.options.shuffle:
            sentences.append(tr("It is learnt as a list: one item to a line, in mixed order."))
        if valid:
            sentences.append(tr("Tested on {name}.", name=valid.name))
        self.estimate.setText(" ".join(sentences))

    def _show_refusal(self, error: StudioError) -> None:
        self._workspace.jobs.cancel("plan")
        self.estimate.setText(worded(error))
        self.examples.show_refusal(error)
        self._reveal_examples()
        if offer := keep_the_text(error, self._workspace):  # a preset's own cleaning
            self.notice.show_error(error, offer)
            self._refused = self.notice.words.text()

    def _reveal_examples(self) -> None:
        """Once for a text that is to be taught, unless a run is being watched."""
        corpus, source = self._workspace.corpus, self._workspace.source
        if corpus and corpus.is_taught and source != self._taught and not self._queue.job:
            self._taught = source
            self.pictures.reveal(self.examples)
        is_set_up = corpus and corpus.is_taught and self.setup.start_from.value
        if is_set_up and self.notice.button.text() == tr("Teach a model"):
            self.notice.hide()

    def _reveal_answers(self, path: Path, joins: bool) -> None:
        if not joins and self.answers.show_run(self._workspace.registry.runs[path]):
            self.pictures.offer(self.answers, True)
            self.pictures.reveal(self.answers)

    def _explain(self, error: StudioError) -> None:
        if isinstance(error, Erased):
            self._show_refusal(error)
        elif isinstance(error, LongRun):
            error.ask(self.notice, self._queue.add)
        else:
            self._resumer.explain(error)

    def _show_state(self) -> None:
        queue = self._queue
        title = tr("Add to the queue") if queue.job else tr("Train")
        if queue.job and queue.waiting:
            title = tr("Add to the queue ({count} waiting)", count=len(queue.waiting))
        self.start_button.setText(title)
        self.pause_button.setText(tr("Continue") if queue.paused else tr("Pause"))
        for control in (self.pause_button, self.stop_button):
            allow(
                control, "" if queue.job and not queue.job.cancelled else tr("Nothing is training.")
            )
        if queue.job and not queue.path and not self.runs.shown():
            self.curves.show_message(tr("Preparing the model…"))
            self.offer.show_run(None)
        else:
            self._show_runs()

    def _show_runs(self) -> None:
        shown, focus = self.runs.shown(), self.runs.focus
        self.curves.show_runs(
            [(run, self.runs.ticked.get(run.folder.path, 0)) for run in shown],
            focus if focus in shown else next(iter(shown), None),
        )
        mixed = len({run.manifest.corpus.fingerprint for run in shown}) > 1
        self.pictures.title.setText(
            "  " + tr("Different texts or units: not comparable") if mixed else ""
        )
        self.progress.show_run(focus)
        self.mixing.show_run(focus)
        self.pictures.offer(self.mixing, not (focus and focus.manifest.plan.examples))
        self.pictures.offer(self.answers, self.answers.show_run(focus))
        self.offer.show_run(focus if focus in shown else None)

    def _mention_unreadable(self) -> None:
        if problems := self._workspace.registry.unreadable:
            words, more = problems[0], len(problems) - 1
            if more:
                words += " " + tr_count(
                    "({count} more run cannot be opened.)",
                    "({count} more runs cannot be opened.)",
                    more,
                )
            self.notice.show_error(words)
            problems.clear()

    def _ask_sweep(self) -> None:
        if not (prepared := self.prepared):
            not_yet = tr("The settings are still being worked out. Try again in a moment.")
            self.notice.show_error(self.estimate.text() or not_yet)
            return
        skipped = {"preset", "device", "cell", *prepared.plan.settings().unused()}
        labels = {n: s.label for n, s in describe(TrainSettings).items() if n not in skipped}
        which = Choice(tr("Setting"), tr("The setting to vary."), labels)
        which.choose("hidden")
        values = named(QLineEdit(placeholderText="64 128 256"), tr("Values"))
        prompt = tr(
            "One run for each value, with all else held equal. Put spaces between the values."
        )
        if dialogs.ask(self, tr("Sweep one setting"), prompt, which, values):
            experiments, note = sweep(prepared, which.value, values.text())
            self._enqueue(experiments)
            self.curves.axis.choose("setting")
            self.notice.show_hint(note)


def _estimate(preparing: Task[Prepared]) -> Task[tuple[Prepared, float | None]]:
    prepared = yield from preparing
    return prepared, prepared.expected_seconds()
