"""What the tab and its views know of each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import ClassVar, NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.state.registry import Entry
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.inference.inspection import Inspection, part_name, values_of
from lmstudio.models.protocol import Hold, Part
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import TextOf, training_text


@dataclass(frozen=True, eq=False)
class Subject:
    saved: SavedModel  # as it is stored
    inspection: Inspection  # by that model with `holds` applied
    holds: tuple[Hold, ...]
    rivals: list[Entry]  # the models that are ticked for comparison
    position: int
    part: Part | None  # the selected one; None if the model has no parts
    text_of: TextOf = training_text
    colours: Sequence[int] = range(100)  # of the model, and then of its rivals

    def is_held(self, part: Part) -> bool:
        """That unit, or for a whole quantity any of its units."""
        return any(
            held[:2] == part[:2] and (part.unit is None or held.unit in (None, part.unit))
            for held, _ in self.holds
        )


def identity(saved: SavedModel) -> str:
    """The same for all the checkpoints of a run."""
    return saved.run.folder.path.name if saved.run else saved.origin.name


class Colouring(NamedTuple):
    """Of the text above the picture. Each function takes a token's position."""

    key: str
    wash: Callable[[int], tuple[int | str, float]]  # colour and strength
    describe: Callable[[int], str]
    underline: Callable[[int], int | str | None] | None = None  # usually the unknown tokens


class InspectView(JobView):
    """One picture. It is made with the window's `Jobs`, and calls `arrange` and `keep` itself.

    It writes `read`, `follow` or both, which are called only while it can be seen, and only for
    a model that has what it `needs`.
    """

    needs: ClassVar[type | UnionType]  # from models/protocol.py
    shows_part: ClassVar[bool] = True  # whether the sidebar has the selected part
    shows_rivals: ClassVar[bool] = False  # and the models to compare

    token_picked = Signal(int)
    part_picked = Signal(object)
    view_wanted = Signal(str)  # another one, by its id
    hold_wanted = Signal(object)
    recoloured = Signal()

    subject: Subject | None = None

    def read(self, subject: Subject) -> None:
        """The model, its holds, the text or the rivals are new, or `invalidate` was called.
        Slow work starts here, through `work`, and ends with `redraw`."""

    def follow(self, subject: Subject) -> None:
        """Show the position and the part, at once. Called after `read` too."""

    def colouring(self, subject: Subject) -> Colouring | None:
        return colour_by_part(subject)

    def present(self, subject: Subject | None) -> None:
        old, self.subject = self.subject, subject
        if not subject:
            self.start_again()
        elif not old or old.inspection is not subject.inspection or self._has_new_rivals(old):
            self.invalidate()
        elif self.isVisible():
            self.follow(subject)

    def redraw(self) -> None:
        if self.subject and self.isVisible():
            self.follow(self.subject)
            self.recoloured.emit()

    def refresh(self) -> None:
        if self.subject:
            self.read(self.subject)
            self.redraw()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            super().showEvent(event)
        else:
            self.redraw()

    def _has_new_rivals(self, old: Subject) -> bool:
        return self.shows_rivals and bool(self.subject and self.subject.rivals is not old.rivals)


def colour_by_part(subject: Subject) -> Colouring | None:
    """A whole quantity is shown by the mean of its units."""
    part, inspection = subject.part, subject.inspection
    if not part or (values := values_of(inspection, part)) is None:
        return None
    own = values.mean(axis=1) if part.unit is None else values[:, part.unit]
    if values.min() >= 0 and values.max() <= 1:  # as a gate is
        reach, key = 1.0, tr("clear 0, orange 1")
    else:
        reach = float(np.abs(own).max()) or 1.0
        key = tr("blue {low:.2g}, orange +{high:.2g}", low=-reach, high=reach)
    return Colouring(
        key,
        lambda n: (int(own[n] > 0), 0.65 * abs(float(own[n])) / reach),
        lambda n: describe_value(inspection, part, n, own[n]),
    )


def describe_value(inspection: Inspection, part: Part, position: int, value: float) -> str:
    return tr(
        "After {token}, {part} is {value:+.3f}",
        token=visible(inspection.spans[position].token),
        part=part_name(part, len(inspection.trace) > 1),
        value=value,
    )
