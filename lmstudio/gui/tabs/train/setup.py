"""The settings of the next run, and what they will come to."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.hub import is_pretrained
from lmstudio.base.language import mark, tr
from lmstudio.base.settings import describe
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.train.cell import USUAL, CellView
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import Choice, column, label, quiet_text, tooltip
from lmstudio.gui.widgets.panels import Fold, debounced
from lmstudio.models.families import FINE_TUNED, TYPED
from lmstudio.models.sizes import TextShape
from lmstudio.models.typed.config import TypedConfig
from lmstudio.project.project import Project
from lmstudio.project.requests import experiment_of
from lmstudio.runs.experiment import Experiment, Prepared
from lmstudio.text.reading.sources import Source
from lmstudio.training.planning.presets import PRESET_NOTES
from lmstudio.training.settings import BUDGETS, TrainSettings

_BASIC = ("model", "order", "smoothing", *BUDGETS, "device")
_GET = "get"  # among the models to start from; the others are absolute paths or begin with hf:
_FINE_TUNING = mark(
    "Fine-tunes a pretrained model: it stays as it is, and small adapters learn your text."
)


class Setup(QWidget):
    changed = Signal()
    cell_chosen = Signal()  # by the user, in the list of models

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._adopted = Project()  # as it was last shown
        self.preset = Form(TrainSettings, ["preset"])
        self.basic = Form(TrainSettings, _BASIC)
        self.advanced = Form(
            TrainSettings,
            [n for n in describe(TrainSettings) if n not in ("preset", "cell", *_BASIC)],
        )
        self._forms = (self.preset, self.basic, self.advanced)
        self.cell = CellView()  # it needs more room than there is here, so the tab shows it
        self._planned = 256, TextShape(0, 80)  # the last plan's hidden units, and its text
        self.start_from = Choice(
            tr("Start from"),
            tr(
                "Go on from a saved model's weights, or fine-tune a pretrained one. Either "
                "keeps its own unit and vocabulary."
            ),
        )
        self.valid = Choice(
            tr("Held-out text"), tr("The text that the model is tested on, and never reads.")
        )
        self.budget = Choice(
            tr("Budget in"),
            tr("Whether training is measured in time, passes over the text, or updates."),
            {unit: describe(TrainSettings)[unit].label for unit in BUDGETS},
        )
        self.basic.insert_before("seconds", "budget", self.budget)
        self.basic.insert_before("order", "from", self.start_from)
        self.advanced.insert_before("embedding", "valid", self.valid)
        self._note = quiet_text()
        self.fold = Fold("train.advanced", tr("Advanced"), self.advanced)
        title = label(tr("Next run"), "heading")
        self.setLayout(column(title, self.preset, self._note, self.basic, self.fold, gap=6))
        self.preset.changed.connect(self._follow_preset)
        self.basic.changed.connect(self._update)
        self.advanced.changed.connect(self._update)
        for choice in self.findChildren(Choice):  # also when a draft is put back, which is quiet
            choice.currentIndexChanged.connect(self._update)
        self.fold.toggle.toggled.connect(self._update)
        self.start_from.activated.connect(self._choose_start)
        self.basic.fields["model"].activated.connect(self._match_start)
        self.basic.fields["model"].activated.connect(self._offer_cell)
        self.cell.editor.changed.connect(debounced(self, 200, self.changed.emit).start)
        self.valid.activated.connect(self._choose_valid)
        workspace.registry.listed.connect(self._list_models)
        workspace.queue.devices_found.connect(self._list_devices)
        self._list_models()
        self.hold_out(None)
        self.set_settings(TrainSettings())
        for form in self._forms:
            form.keep("train", "training")
        Kept("train.budget", self.budget, lambda: self.budget.value, usual=_budget_of)
        editor = self.cell.editor
        Kept("train.cell", editor.edit, lambda: editor.value, editor.choose, _cell_of)

    @property
    def has_cell(self) -> bool:
        return bool(self.basic.fields["model"].value == TYPED)

    @property
    def mistake(self) -> StudioError | None:
        """The first in the equations, if they are to be trained."""
        return next(iter(self.cell.editor.mistakes), None) if self.has_cell else None

    def experiment(self) -> Experiment:
        """Raises StudioError for a value that is not allowed."""
        if self._workspace.lacking:
            raise self._workspace.lacking
        if self.mistake:
            raise self.mistake
        project = replace(Project(), **self._workspace.project_fields(Project()))
        fields: dict[str, Any] = self.project_fields(project) | {"training": self.settings()}
        return experiment_of(replace(project, **fields))

    def project_fields(self, project: Project) -> dict[str, Any]:
        """While a typed value is invalid, the project keeps its last valid settings."""
        settings, adopted = project.training, self._adopted
        with suppress(StudioError):
            settings = self.settings()
        same_text = project.source == adopted.source and project.text == adopted.text
        unchanged = same_text and settings == adopted.training
        valid = self.valid.value if isinstance(self.valid.value, Source) else None
        name = adopted.name if unchanged else ""
        return {"training": settings, "valid": valid, "start": self.start_from.value, "name": name}

    def show_project(self, project: Project) -> None:
        self._adopted = project
        self._list_models()
        self.start_from.choose(project.start)
        self.hold_out(project.valid)
        self.set_settings(project.training)
        if self._starts_pretrained():
            self._choose_start()

    def _starts_pretrained(self) -> bool:
        if not (start := self.start_from.value):
            return False
        entry = self._workspace.registry.entries.get(Path(start))
        return entry.pretrained if entry else is_pretrained(Path(start))

    def _choose_start(self) -> None:
        """The kind of model follows, so that only the settings that apply are shown."""
        model = self.basic.fields["model"]
        if self.start_from.value == _GET:
            self.start_from.choose(None)
            model.choose(FINE_TUNED)
            Catalogue.show_for(self, self._workspace.registry)
        elif self._starts_pretrained():
            model.choose(FINE_TUNED)
        elif model.value == FINE_TUNED or (self.has_cell and self.start_from.value):
            model.choose(None)
        self._match_start()

    def _offer_cell(self) -> None:
        if self.has_cell:
            self.cell_chosen.emit()

    def _match_start(self) -> None:
        """The reverse of `_choose_start`: pick starting weights that suit the kind of model."""
        wanted = self.basic.fields["model"].value == FINE_TUNED
        if wanted != self._starts_pretrained():
            latest = self._workspace.registry.pretrained[-1:] if wanted else []
            self.start_from.choose(next(map(str, latest), None))
        self._update()

    def hold_out(self, valid: Source | None) -> None:
        own = {valid: valid.name} if valid else {}
        self.valid.offer({None: tr("A part of the text"), **own, "other": tr("Other files…")})
        self.valid.choose(valid)

    def _choose_valid(self) -> None:
        if self.valid.value == "other":
            paths = dialogs.choose_files(self, tr("Held-out text"))
            self.hold_out(Source.of(*paths) if paths else None)
        self._update()

    def settings(self) -> TrainSettings:
        """Raises StudioError for a value that is not allowed."""
        values: dict[str, Any] = {"cell": self.cell.editor.value} if self.has_cell else {}
        for form in self._forms:
            values |= form.values()
        return TrainSettings.pick(values)

    def set_settings(self, settings: TrainSettings) -> None:
        for form in self._forms:
            form.set_values(vars(settings))
        if settings.cell is not None:
            self.cell.editor.choose(settings.cell)
        self.budget.choose(_budget_of(Project(training=settings)))
        self._update()

    def suggest(self, values: dict[str, Any]) -> None:
        self.basic.suggest(values)
        self.advanced.suggest(values)

    def size_cell(self, prepared: Prepared | None = None) -> None:
        """The editor's shapes follow the plan. Wrong equations have none, so the last one stays."""
        model = prepared.plan.architecture if prepared else None
        if isinstance(model, TypedConfig):
            self._planned = model.hidden, TextShape(0, model.vocabulary)
            self.cell.editor.set_widths(model.inputs, model.hidden)
        elif self.mistake:
            with suppress(StudioError):
                (hidden, text), given = self._planned, self.settings()
                sizes = TypedConfig.usual_sizes(given.over(TrainSettings(hidden=hidden)), text)
                self.cell.editor.set_widths(sizes["embedding"] or text.vocabulary, sizes["hidden"])

    def _follow_preset(self) -> None:
        """What the user has typed stays, and overrides the preset."""
        if not self.basic.fields[self.budget.value].text():
            self.budget.choose("steps" if self.preset.values()["preset"] == "auto" else "epochs")
        self._update()

    def _update(self) -> None:
        fields = self.basic.fields
        wanted = TrainSettings(model=fields["model"].value, smoothing=fields["smoothing"].value)
        hidden = wanted.unused() | (set(BUDGETS) - {self.budget.value})
        if not wanted.kind.trainable:
            hidden |= {"budget", "from"}
        if not (wanted.kind.pretrained or self.start_from.value or self.fold.toggle.isChecked()):
            hidden.add("from")
        for form in self._forms:
            form.hide_only(hidden)
        if wanted.kind.pretrained:  # it has no presets, so their row is hidden
            self._note.setText(tr(_FINE_TUNING))
        else:
            self._note.setText(tr(PRESET_NOTES[self.preset.values()["preset"]]))
        self.size_cell()
        self.changed.emit()

    def _list_models(self) -> None:
        entries = self._workspace.registry.entries.items()
        networks = {
            str(path): e.name
            for path, e in entries
            if not e.run or e.run.manifest.plan.architecture.trainable
        }
        if start := self._adopted.start:
            networks.setdefault(start, Path(start).name)
        self.start_from.offer(
            {None: tr("Random weights"), **networks, _GET: tr("Get a pretrained model…")}
        )
        if self.basic.fields["model"].value == FINE_TUNED and not self.start_from.value:
            self._match_start()

    def _list_devices(self) -> None:
        choice, devices = self.basic.fields["device"], self._workspace.queue.devices
        names = {
            d.device: tr("{device} (none)", device=d.name) if d.missing else d.name for d in devices
        }
        choice.offer({"auto": tr("Best available")} | names)
        items = choice.model()
        assert isinstance(items, QStandardItemModel)
        tips = [describe(TrainSettings)["device"].help]
        for number, device in enumerate(devices, 1):
            items.item(number).setEnabled(not device.missing)
            items.item(number).setToolTip(tooltip(device.missing or device.name))
            if device.missing:
                tips.append(tr("No {name}: {missing}", name=device.name, missing=device.missing))
        choice.setToolTip(tooltip("\n".join(tips)))
        self.changed.emit()


def _budget_of(project: Project) -> str:
    usual = "steps" if project.training.preset == "auto" else "epochs"
    return next((unit for unit in BUDGETS if getattr(project.training, unit)), usual)


def _cell_of(project: Project) -> str:
    return USUAL if project.training.cell is None else project.training.cell
