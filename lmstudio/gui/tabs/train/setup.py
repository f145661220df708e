"""The settings of the next run, and what they will come to."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.layout import Choice, column, label, tooltip
from lmstudio.gui.widgets.panels import Fold
from lmstudio.gui.workspace import Workspace
from lmstudio.training.settings import BUDGETS, PRESET_NOTES, TrainSettings, unused_by

_BASIC = ("model", "order", "smoothing", *BUDGETS, "device")


class Setup(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.preset = Form(TrainSettings, ["preset"])
        self.basic = Form(TrainSettings, _BASIC)
        self.advanced = Form(
            TrainSettings, [n for n in describe(TrainSettings) if n not in ("preset", *_BASIC)]
        )
        self._forms = (self.preset, self.basic, self.advanced)
        self.start_from = Choice(
            "Start from", "Go on from a saved model's weights, with its own unit and vocabulary."
        )
        self.budget = Choice(
            "Budget in",
            "Whether training is measured in time, passes over the text, or updates.",
            {unit: unit.capitalize() for unit in BUDGETS},
        )
        self.basic.insert_before("seconds", "Budget in", self.budget)
        self.advanced.insert_before("embedding", "Start from", self.start_from)
        self._note = label(role="quiet", wrap=True)
        self.fold = Fold("Advanced", self.advanced)
        self.setLayout(
            column(
                label("Next run", "heading"), self.preset, self._note, self.basic, self.fold, gap=6
            )
        )
        self.preset.changed.connect(self._follow_preset)
        for source in (
            self.basic.changed,
            self.advanced.changed,
            self.budget.activated,
            self.start_from.activated,
        ):
            source.connect(self._update)
        workspace.shelf.listed.connect(self._list_models)
        workspace.trainer.devices_found.connect(self._list_devices)
        self._list_models()
        self.set_settings(workspace.preferences.get_settings("train", TrainSettings))

    def settings(self) -> TrainSettings:
        """Raises StudioError for a value that is not allowed."""
        values: dict[str, Any] = {}
        for form in self._forms:
            values |= form.values()
        if (
            values["preset"] != "auto"
            or self.budget.value == "seconds"
            or values.get(self.budget.value)
            or values["model"] == "ngram"
        ):
            return TrainSettings.pick(values)
        raise StudioError(
            f"Type how many {self.budget.value} to train for, or set the budget in seconds."
        )

    def set_settings(self, settings: TrainSettings) -> None:
        for form in self._forms:
            form.set_values(vars(settings))
        usual = "seconds" if settings.preset == "auto" else "epochs"
        self.budget.choose(next((unit for unit in BUDGETS if getattr(settings, unit)), usual))
        self._update()

    def suggest(self, values: dict[str, Any]) -> None:
        self.basic.suggest(values)
        self.advanced.suggest(values)

    def _follow_preset(self) -> None:
        """A recipe means all of its settings, so what was typed for the last one goes."""
        self.set_settings(
            TrainSettings(**self.preset.values(), device=self.basic.fields["device"].value)
        )

    def _update(self) -> None:
        kind = self.basic.fields["model"].value
        hidden = unused_by(kind, self.basic.fields["smoothing"].value)
        hidden = hidden | (set(BUDGETS) - {self.budget.value})
        if kind == "ngram":
            hidden |= {"Budget in", "Start from"}
        for form in self._forms:
            form.hide_only(hidden)
        self._note.setText(PRESET_NOTES[self.preset.values()["preset"]])
        self.changed.emit()

    def _list_models(self) -> None:
        entries = self._workspace.shelf.entries.items()
        networks = {
            path: e.name
            for path, e in entries
            if not e.run or e.run.manifest.plan.architecture.neural
        }
        self.start_from.offer({None: "Random weights"} | networks)

    def _list_devices(self) -> None:
        choice, devices = self.basic.fields["device"], self._workspace.trainer.devices
        choice.offer(
            {"auto": "Best available"}
            | {d.device: d.name + " (none)" * bool(d.missing) for d in devices}
        )
        items = choice.model()
        assert isinstance(items, QStandardItemModel)
        for number, device in enumerate(devices, 1):
            items.item(number).setEnabled(not device.missing)
            items.item(number).setToolTip(tooltip(device.missing or device.name))
        reasons = [f"No {device.name}: {device.missing}" for device in devices if device.missing]
        choice.setToolTip(tooltip("\n".join([describe(TrainSettings)["device"].help, *reasons])))
        self.changed.emit()
