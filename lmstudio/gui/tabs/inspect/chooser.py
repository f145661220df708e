"""The selected part of the network: its layer, its quantity and its unit or head."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from lmstudio.base.language import tr
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, labelled, named
from lmstudio.inference.inspection import quantity_name
from lmstudio.models.protocol import HEAD, Part, Parts


class PartChooser(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._parts: Parts = {}
        self.layer = Choice(tr("Layer"), tr("Which of the stacked layers to look at."))
        self.quantity = Choice(
            tr("Quantity"),
            tr(
                "The hidden state, or a gate, which lets between none (0) and all (1) of something "
                "through."
            ),
        )
        about = tr(
            "One number of the state, or one head. Arrow keys step through them, down to All."
        )
        self.unit = named(QSpinBox(minimum=-1), tr("Unit"), about)
        self.unit.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.unit.setSpecialValueText(tr("All"))
        self._rows = labelled(self.layer, self.quantity, self.unit)
        self.setLayout(self._rows)
        for source in (self.layer.activated, self.quantity.activated, self.unit.valueChanged):
            source.connect(self._change)
        keep("inspect", layer=self.layer, quantity=self.quantity, unit=self.unit)

    @property
    def part(self) -> Part | None:
        if not self._parts:
            return None
        unit = self.unit.value() - self._first
        return Part(self.layer.value, self.quantity.value, unit if unit >= 0 else None)

    @property
    def _first(self) -> int:
        """Heads are shown counted from one, as layers are."""
        return int(self.quantity.value == HEAD)

    def offer(self, parts: Parts) -> None:
        self._parts = parts
        if parts:
            self.layer.offer({n: str(n + 1) for n in parts})
            self._rows.setRowVisible(self.layer, len(parts) > 1)
            self._fit()

    def choose(self, part: Part) -> None:
        if part.quantity in self._parts.get(part.layer, ()):
            self.layer.choose(part.layer)
            self._fit()
            self.quantity.choose(part.quantity)
            self._fit()
            with QSignalBlocker(self.unit):
                self.unit.setValue(self._first + (-1 if part.unit is None else part.unit))
            self.changed.emit()

    def _change(self) -> None:
        if self._parts:
            self._fit()
            self.changed.emit()

    def _fit(self) -> None:
        sizes = self._parts[self.layer.value]
        self.quantity.offer({name: quantity_name(name) for name in sizes})
        with QSignalBlocker(self.unit):
            self.unit.setRange(self._first - 1, self._first + sizes[self.quantity.value] - 1)
