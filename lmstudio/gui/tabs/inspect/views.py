"""Gradient by distance, the nearest tokens, and finding units."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr, translated
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.state.registry import Entry
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import Choice, button, column, label, named, panel, quiet_text, row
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
from lmstudio.models.protocol import HasEmbeddings
from lmstudio.runs.saved import SavedModel


class Gradients(View):
    def __init__(self, jobs: Jobs, others: ModelTicks) -> None:
        super().__init__()
        self._jobs, self._others = jobs, others
        self._subject: tuple[SavedModel, str] | None = None
        self.plot = Plot(tr("Gradient by distance"))
        self.plot.across.whole = True
        self.plot.set_axes(
            tr("Tokens back from the end of the text"), tr("Gradient norm"), log_y=True
        )
        about = tr(
            "How strongly the last prediction depends on each earlier state or, in a network that "
            "has none, on each earlier token's embedding. A falling line is a vanishing gradient, "
            "a rising one an exploding gradient."
        )
        self.arrange(panel(quiet_text(about), self.plot), *self.plot.controls)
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
        yield Progress(tr("Following the gradient back"))
        norms = gradient_by_distance(each.model, text)
        name = each.origin.name
        found.append((name if len(norms) else tr("{name} (has no gradient)", name=name), norms))
    return found


class Neighbours(View):
    def __init__(self) -> None:
        super().__init__()
        self._subject: tuple[Inspection, int] | None = None
        self.query = named(
            QLineEdit(placeholderText=tr("Click a token above, or type one here")), tr("Token")
        )
        cosine = tr("1 is the same direction, 0 unrelated.")
        columns = [Column(tr("Token"), visible), number(tr("Cosine"), "{:.3f}".format, help=cosine)]
        self.table = Table(tr("Nearest tokens"), *columns)
        self.title = quiet_text()
        self.table.setMaximumWidth(420)
        self.arrange(panel(self.query, self.title, self.table), self.table.export_button())
        self.query.textEdited.connect(self.invalidate)

    def show_token(self, inspection: Inspection, position: int) -> None:
        self._subject = (inspection, position)
        self.invalidate()

    def refresh(self) -> None:
        if self._subject and isinstance(self._subject[0].model.core, HasEmbeddings):
            inspection, position = self._subject
            model = inspection.model
            typed = model.encode(self.query.text(), closed=False)
            token = int(typed[-1] if len(typed) else inspection.ids[position])
            self.title.setText(
                tr(
                    "Nearest to “{token}” by embedding. Tokens that are used alike end up "
                    "close together.",
                    token=visible(model.vocabulary.tokens[token]),
                )
            )
            self.table.show_rows(nearest_tokens(model, token))


def _unit_name(match: UnitMatch, with_layer: bool) -> str:
    unit = f"{tr(QUANTITIES[match.quantity]).lower()} {match.unit}"
    return tr("layer {layer}, {unit}", layer=match.layer + 1, unit=unit) if with_layer else unit


class Finder(QWidget):
    found = Signal(object)  # a unit to show

    def __init__(self, jobs: Jobs, editor: TokenText) -> None:
        super().__init__()
        self._jobs, self._editor = jobs, editor
        self._inspection: Inspection | None = None
        self._matches: list[UnitMatch] = []
        self.feature = Choice(
            tr("Track"), tr("What a unit should rise and fall with."), translated(FEATURES)
        )
        self.button = button(
            tr("Find"),
            self.search,
            tr("Rank every unit by how well it tracks this in the text."),
            "inspect",
        )
        correlation = number("r", "{:+.2f}".format, 5, tr("Correlation: ±1 tracks it perfectly."))
        self.table = Table(tr("Units found"), Column(tr("Unit")), correlation)
        self.table.setMinimumHeight(150)
        self.problem = label(role="error", wrap=True)
        title = label(tr("Find units that track"), "heading")
        choice = row(self.feature, self.button, stretch=self.feature)
        self.setLayout(column(title, choice, self.problem, self.table, gap=6))
        self.table.chosen.connect(lambda row: self.found.emit(self._matches[row]))
        self.forget()

    def set_inspection(self, inspection: Inspection | None) -> None:
        old = self._inspection
        if not (inspection and old and inspection.model.architecture == old.model.architecture):
            self.forget()
        self._inspection = inspection

    def forget(self) -> None:
        self._jobs.cancel(self)
        self.table.hide()
        self.problem.hide()

    def search(self) -> None:
        if inspection := self._inspection:
            cursor, feature = self._editor.textCursor(), self.feature.value
            ends = (cursor.selectionStart(), cursor.selectionEnd())
            start, stop = (len(text_before(inspection.text, at)) for at in ends)

            def find() -> list[UnitMatch]:
                return find_units(inspection, feature_values(inspection, feature, (start, stop)))

            self._jobs.call(self, find, self._show, self._refuse)

    def _show(self, matches: list[UnitMatch]) -> None:
        self._matches, deep = matches, any(match.layer for match in matches)
        self.table.show_rows([(_unit_name(match, deep), match.correlation) for match in matches], 0)
        self.table.show()
        self.problem.hide()
        self.found.emit(matches[0])

    def _refuse(self, error: StudioError) -> None:
        self.forget()
        self.problem.setText(worded(error))
        self.problem.show()
