"""Gradient by distance, the nearest tokens, and finding units."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.shelf import Entry
from lmstudio.gui.widgets.layout import Choice, button, column, holding, label, named, row
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import TokenText, text_before
from lmstudio.inference.inspection import (
    FEATURES,
    QUANTITIES,
    Inspection,
    UnitMatch,
    feature_values,
    find_units,
    gradient_by_distance,
    nearest_tokens,
)
from lmstudio.runs.saved import SavedModel


class Gradients(View):
    def __init__(self, jobs: Jobs, others: ModelTicks) -> None:
        super().__init__()
        self._jobs, self._others = jobs, others
        self._subject: tuple[SavedModel, str] | None = None
        self.plot = Plot("Gradient by distance")
        self.plot.across.whole = True
        self.plot.set_axes("Tokens back from the end of the text", "Gradient norm", log_y=True)
        about = (
            "How strongly the last prediction depends on each earlier state or, in a network that "
            "has none, on each earlier token's embedding. A falling line is a vanishing gradient, "
            "a rising one an exploding gradient."
        )
        self.arrange(
            holding(column(label(about, "quiet", wrap=True), self.plot)), *self.plot.controls
        )
        others.changed.connect(self.invalidate)

    def show_text(self, saved: SavedModel, text: str) -> None:
        self._subject = (saved, text)
        self.invalidate()

    def refresh(self) -> None:
        if self._subject:
            self._jobs.start(self, _gradients(*self._subject, self._others.entries), self._show)

    def _show(self, found: list[tuple[str, Floats]]) -> None:
        self.plot.draw(
            [Series(name, np.arange(len(norms)), norms, n) for n, (name, norms) in enumerate(found)]
        )


def _gradients(saved: SavedModel, text: str, others: list[Entry]) -> Task[list[tuple[str, Floats]]]:
    found = []
    for each in [saved, *(entry.load() for entry in others)]:
        yield Progress("Following the gradient back")
        norms = gradient_by_distance(each.model, text)
        found.append((each.origin.name + " (has no gradient)" * (not len(norms)), norms))
    return found


class Neighbours(View):
    def __init__(self) -> None:
        super().__init__()
        self._subject: tuple[Inspection, int] | None = None
        self.query = named(
            QLineEdit(placeholderText="Click a token above, or type one here"), "Token"
        )
        self.table = Table(
            "Nearest tokens",
            [
                Column("Token", visible),
                number("Cosine", "{:.3f}".format, help="1 is the same direction, 0 unrelated."),
            ],
        )
        self.title = label(role="quiet", wrap=True)
        self.table.setMaximumWidth(420)
        self.arrange(
            holding(column(self.query, self.title, self.table)), self.table.export_button()
        )
        self.query.textEdited.connect(self.invalidate)

    def show_token(self, inspection: Inspection, position: int) -> None:
        self._subject = (inspection, position)
        self.invalidate()

    def refresh(self) -> None:
        if self._subject:
            inspection, position = self._subject
            model, typed = (
                inspection.model,
                inspection.model.encode(self.query.text(), closed=False),
            )
            token = int(typed[-1] if len(typed) else inspection.ids[position])
            self.title.setText(
                f"Nearest to “{visible(model.vocabulary.tokens[token])}” by embedding. Tokens "
                "that are used alike end up close together."
            )
            self.table.show_rows(nearest_tokens(model, token))


class Finder(QWidget):
    found = Signal(object)  # a unit to show

    def __init__(self, jobs: Jobs, editor: TokenText) -> None:
        super().__init__()
        self._jobs, self._editor = jobs, editor
        self._inspection: Inspection | None = None
        self._matches: list[UnitMatch] = []
        self.feature = Choice("Track", "What a unit should rise and fall with.", FEATURES)
        self.button = button(
            "Find",
            self.search,
            "Rank every unit by how well it tracks this in the text.",
            "inspect",
        )
        self.table = Table(
            "Units found",
            [
                Column("Unit"),
                number("r", "{:+.2f}".format, 5, "Correlation: ±1 tracks it perfectly."),
            ],
        )
        self.table.setMinimumHeight(150)
        self.problem = label(role="error", wrap=True)
        layout = row(self.feature, self.button)
        layout.setStretch(0, 1)
        self.setLayout(
            column(
                label("Find units that track", "heading"), layout, self.problem, self.table, gap=6
            )
        )
        self.table.chosen.connect(lambda row: self.found.emit(self._matches[row]))
        self.forget()

    def set_inspection(self, inspection: Inspection | None) -> None:
        if not (
            inspection
            and self._inspection
            and inspection.model.architecture == self._inspection.model.architecture
        ):
            self.forget()
        self._inspection = inspection

    def forget(self) -> None:
        self._jobs.cancel(self)
        self.table.hide()
        self.problem.hide()

    def search(self) -> None:
        if inspection := self._inspection:
            cursor, feature = self._editor.textCursor(), self.feature.value
            start, stop = (
                len(text_before(inspection.text, at))
                for at in (cursor.selectionStart(), cursor.selectionEnd())
            )
            self._jobs.call(
                self,
                lambda: find_units(inspection, feature_values(inspection, feature, (start, stop))),
                self._show,
                self._refuse,
            )

    def _show(self, matches: list[UnitMatch]) -> None:
        self._matches, deep = matches, any(match.layer for match in matches)
        self.table.show_rows(
            [
                (
                    f"layer {m.layer + 1}, " * deep + f"{QUANTITIES[m.quantity].lower()} {m.unit}",
                    m.correlation,
                )
                for m in matches
            ],
            0,
        )
        self.table.show()
        self.problem.hide()
        self.found.emit(matches[0])

    def _refuse(self, error: StudioError) -> None:
        self.forget()
        self.problem.setText(str(error))
        self.problem.show()
