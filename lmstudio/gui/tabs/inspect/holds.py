"""The parts that are held: the buttons that hold one, and the strip that lists them all."""

from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.settings import describe
from lmstudio.gui.tabs.inspect.view import identity
from lmstudio.gui.theme import icon
from lmstudio.gui.widgets.form import Entry
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import allow, button, label, named, panel, row
from lmstudio.inference.holding import HoldSettings, why_not_held
from lmstudio.inference.inspection import part_name
from lmstudio.models.protocol import Hold, Part
from lmstudio.runs.saved import SavedModel


def hold_name(hold: Hold, with_layer: bool) -> str:
    return f"{part_name(hold.part, with_layer)} = {hold.value:.3g}"


class Holds(QWidget):
    """They belong to one model: they wait while another is chosen, and last while it trains on."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.active: tuple[Hold, ...] = ()  # those of the model in use
        self._holds: tuple[Hold, ...] = ()
        self._owner: str | None = None  # with none, they are for any model that has those parts
        self._saved: SavedModel | None = None
        self._part: Part | None = None
        self.chips = named(QListWidget(), tr("Held parts"), tr("Click one to release it."))
        self.chips.setObjectName("chips")
        self.chips.setFlow(QListWidget.Flow.LeftToRight)
        self.chips.setIconSize(QSize(13, 13))
        self.chips.setWrapping(True)
        self.chips.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.chips.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.chips.setCursor(Qt.CursorShape.PointingHandCursor)
        self.compare = button(tr("Before and after"), None, tr("See what holding these changes."))
        self.release = button(tr("Release all"), lambda: self._set(()), tr("Hold nothing."))
        parts = (label(tr("Held"), "heading"), self.chips, self.compare, self.release)
        self.setLayout(row(*parts, margin=5, stretch=self.chips))
        self.setContentsMargins(7, 0, 0, 0)
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.hide()
        about = tr("Hold the selected part at 0, in this tab only. The stored model never changes.")
        self.silence = button(tr("Silence"), self._silence, about, primary=True)
        self.value = Entry(describe(HoldSettings)["value"])
        self.hold_at = button(tr("Hold at"), self._hold_at_value, self.value.declared.help)
        self.actions_panel = panel(self.silence, row(self.hold_at, self.value))
        self.value.returnPressed.connect(self.hold_at.click)
        self.chips.clicked.connect(lambda index: self._drop(self.active[index.row()].part))
        self.chips.activated.connect(self._press)
        keep("inspect", value=self.value)
        Kept("inspect.holds", self.chips, self._stored, self._restore)

    def of(self, saved: SavedModel) -> tuple[Hold, ...]:
        """Those that apply to a model, which are then the ones on show."""
        own = self._holds if self._owner in (None, identity(saved)) else ()
        self._saved = saved
        self.active = tuple(hold for hold in own if not why_not_held(saved.model, hold))
        self.chips.clear()
        for hold in self.active:
            name = hold_name(hold, getattr(saved.model.architecture, "layers", 1) > 1)
            self.chips.addItem(QListWidgetItem(icon("close"), name))
        self.chips.setFixedHeight(self.chips.sizeHintForRow(0) * (1 + (len(own) > 3)) + 1)
        self.setVisible(bool(self.active))
        return self.active

    def select(self, part: Part | None) -> None:
        self._part = part
        able = part and self._saved and not why_not_held(self._saved.model, Hold(part))
        for control in (self.silence, self.hold_at):
            allow(control, "" if able else tr("This quantity can be seen, but not held."))
        self.silence.setText(tr("Release") if self._is_held else tr("Silence"))

    def hold(self, hold: Hold) -> None:
        """One on a whole quantity takes the place of those on its units."""
        same = slice(2 if hold.part.unit is None else 3)
        self._set((*(h for h in self.active if h.part[same] != hold.part[same]), hold))

    @property
    def _is_held(self) -> bool:
        return any(hold.part == self._part for hold in self.active)

    def _silence(self) -> None:
        if part := self._part:
            self._drop(part) if self._is_held else self.hold(Hold(part))

    def _hold_at_value(self) -> None:
        try:
            if self._part:
                self.hold(Hold(self._part, self.value.value))
        except StudioError as error:
            self.failed.emit(error.naming(""))

    def _press(self) -> None:
        """Enter releases one. After a click that has done so, the list has no current row."""
        if (place := self.chips.currentRow()) >= 0:
            self._drop(self.active[place].part)

    def _drop(self, part: Part) -> None:
        self._set(tuple(hold for hold in self.active if hold.part != part))

    def _set(self, holds: tuple[Hold, ...]) -> None:
        self._owner, self._holds = identity(self._saved) if self._saved else None, holds
        self.changed.emit()

    def _stored(self) -> Any:
        rows = [[*part, value] for part, value in self._holds]
        return {"model": self._owner, "holds": rows} if rows else None

    def _restore(self, stored: Any) -> None:
        stored = dict(stored or {})
        rows = stored.get("holds", ())
        self._holds = tuple(Hold(Part(*part), float(value)) for *part, value in rows)
        self._owner = stored.get("model")
        self.changed.emit()
