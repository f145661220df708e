"""The saved runs: ticked to overlay, selected to act on."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu

from lmstudio.base.display import duration, figure, percent, perplexity
from lmstudio.base.language import mark, tr
from lmstudio.gui import actions, dialogs, exporting
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import Action, add_action, allow, button
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.runs.comparisons import differences
from lmstudio.runs.experiment import Experiment, commands_of
from lmstudio.runs.mix import unmixable
from lmstudio.runs.saved import Run

_STATES = {
    "training": mark("interrupted"),  # its folder says "training", but no process holds it
    "finished": mark("finished"),
    "stopped": mark("stopped"),
    "diverged": mark("diverged"),
}


class RunList(View):
    changed = Signal()  # the ticks or the selection
    resume_wanted = Signal(object, bool)  # a run, and whether for a further budget
    mix_wanted = Signal(object)
    duplicate_wanted = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._registry = workspace, workspace.registry
        self.ticked: dict[Path, int] = {}  # with each one's colour
        self._focus: Path | None = None
        self._paths: list[Path] = []
        differing = tr("After the name of a ticked run come the settings that differ.")
        best = tr("The best checkpoint, once it has ended on all held-out text.")
        unknown = tr("The share of held-out tokens that the model does not know.")
        self.table = Table(
            tr("Runs"),
            Column(tr("Run"), help=differing),
            number(tr("Perplexity"), figure, 7, best),
            number("<unk>", percent, 5, unknown),
            number(tr("Time"), duration, 5),
            Column(tr("State"), width=8),
        )
        self.table.ticks = {}
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 50)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self.fill_menu)
        self.actions_button = button(
            tr("Actions") + "    ", None, tr("Resume, rename, export or delete the selected run.")
        )
        self.actions_button.setMenu(self.menu)
        self.arrange(self.table, self.actions_button, self.table.export_button())
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(
            lambda at: self.menu.popup(self.table.viewport().mapToGlobal(at))
        )
        self.table.chosen.connect(self._select)
        self.table.toggled.connect(self._toggle)
        self._registry.listed.connect(self._update)
        self._registry.model_changed.connect(self.invalidate)
        workspace.queue.changed.connect(self.invalidate)
        workspace.queue.started.connect(self.add_tick)

    @property
    def focus(self) -> Run | None:
        return self._registry.runs.get(self._focus) if self._focus else None

    def shown(self) -> list[Run]:
        """The ticked runs, or failing that the selected one."""
        ticked = [self._registry.runs[path] for path in self.ticked]
        return ticked or ([self.focus] if self.focus else [])

    def add_tick(self, path: Path, joins: bool) -> None:
        if not joins:
            self.ticked.clear()
        self.ticked = self._registry.colours([*self.ticked, path])
        self._focus = path
        self._update()

    def tick_only(self, paths: Sequence[Path]) -> None:
        listed = [path for path in paths if path in self._registry.runs]
        self.ticked = self._registry.colours(listed)
        self._focus = listed[-1] if listed else self._focus
        self._update()

    def refresh(self) -> None:
        runs, shown = self._registry.runs, self.shown()
        self._paths = list(runs)
        settings = differences([run.manifest for run in shown])
        differing = dict(zip(self.ticked, settings, strict=False))
        rows = []
        for path, run in runs.items():
            manifest, training = run.manifest, path == self._workspace.queue.path
            training = training or (manifest.status == "training" and run.folder.is_locked())
            state = tr("training") if training else tr(_STATES[manifest.status])
            seconds = (manifest.history[-1] if manifest.history else manifest.latest).seconds
            name = "  ·  ".join(filter(None, [run.name, differing.get(path)]))
            score = None if run.valid_loss is None else perplexity(run.valid_loss)
            unknown = manifest.corpus.unknown_rate if manifest.corpus.valid_tokens else None
            rows.append((name, score, unknown, seconds, state))
        self.table.ticks = {self._paths.index(path): colour for path, colour in self.ticked.items()}
        self.table.show_rows(rows, self._paths.index(self._focus) if self._focus in runs else None)
        self.table.fit_column(4, {row[4] for row in rows})
        allow(self.actions_button, "" if self.focus else tr("Select a run first."))
        self.show_content_if(bool(rows), tr("Every run is saved by itself and listed here."))

    def resizeEvent(self, event: QResizeEvent) -> None:
        narrow = self.width() < 1.2 * self.minimumWidth()
        self.table.setColumnHidden(3, narrow)  # the names need the room more than the time

    def fill_menu(self) -> None:
        self.menu.clear()
        if not (run := self.focus):
            return
        path, architecture = run.folder.path, run.manifest.plan.architecture
        busy = tr("Stop this run first.") if path == self._workspace.queue.path else ""
        stuck = busy or _why_not_longer(run)
        finished = tr("It has finished.") if run.manifest.status == "finished" else ""

        def add(title: str, action: Action, why_not: str = "") -> None:
            item = add_action(self.menu, title, action)
            if why_not:
                allow(item, why_not)

        add(tr("Generate from it"), partial(self._generate, path))
        add(tr("Resume"), partial(self.resume_wanted.emit, run, False), stuck or finished)
        add(tr("Train for longer…"), partial(self.resume_wanted.emit, run, True), stuck)
        add(
            tr("Mix with counts"),
            partial(self.mix_wanted.emit, run),
            busy or (refusal.cause if (refusal := unmixable(run, architecture)) else ""),
        )
        add(
            tr("Duplicate its settings"),
            partial(self.duplicate_wanted.emit, Experiment.of_run(run)),
        )
        self.menu.addSeparator()
        add(tr("Rename…"), partial(self._rename, run))
        add(tr("Notes…"), partial(self._annotate, run))
        add(tr("Copy the command"), partial(self._copy_command, run))
        add(tr("Show the folder"), lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
        add(tr("Export the model…"), partial(exporting.ask_and_export, self, path, run.name))
        add(tr("Report on the ticked runs…"), partial(actions.export_report, self, self.shown()))
        self.menu.addSeparator()
        add(tr("Move to the trash…"), partial(self._delete, run), busy)

    def _update(self) -> None:
        self.ticked = {
            path: colour for path, colour in self.ticked.items() if path in self._registry.runs
        }
        if not self.focus:
            self._focus = next(iter(self.ticked), None)
        self.invalidate()
        self.changed.emit()

    def _select(self, row: int) -> None:
        self._focus = self._paths[row]
        self._update()

    def _toggle(self, row: int) -> None:
        if self.ticked.pop(self._paths[row], None) is None:
            self.add_tick(self._paths[row], joins=True)
        else:
            self._update()

    def _generate(self, path: Path) -> None:
        self._registry.choose(path)
        self._workspace.tab_wanted.emit("generate")

    def _rename(self, run: Run) -> None:
        prompt = tr("What should this run be called?")
        if (name := dialogs.ask_line(self, tr("Rename"), prompt, run.name)) is not None:
            self._save_notes(run, name=name.strip())

    def _annotate(self, run: Run) -> None:
        prompt = tr("These are kept with the run and appear in its report.")
        text = dialogs.ask_text(self, tr("Notes"), prompt, run.folder.read_notes().text)
        if text is not None:
            self._save_notes(run, text=text)

    def _save_notes(self, run: Run, **changes: str) -> None:
        notes = run.folder.change_notes(**changes)
        latest = self._registry.runs.get(run.folder.path, run)
        self._registry.put(dataclasses.replace(latest, notes=notes))

    def _copy_command(self, run: Run) -> None:
        QApplication.clipboard().setText(commands_of(run))
        message = tr("Copied the command.")
        if run.manifest.corpus.source.pasted:
            message = tr("Copied the command. Save the pasted text as pasted.txt first.")
        dialogs.announce(self, message)

    def _delete(self, run: Run) -> None:
        question = tr("Move “{name}” to the trash?", name=run.name)
        if dialogs.confirm(self, question, tr("Move to the trash")):
            path, jobs = run.folder.path, self._workspace.jobs
            jobs.cancel(("baselines", path))
            jobs.call(
                ("delete", path), run.folder.move_to_trash, lambda _: self._registry.remove(path)
            )


def _why_not_longer(run: Run) -> str:
    if run.manifest.weighing:
        return tr("A mixture is complete.")
    if not run.manifest.plan.architecture.trainable:
        return tr("A count model is complete.")
    if run.manifest.status == "diverged":
        return tr("It diverged. Duplicate its settings and lower the learning rate.")
    return ""
