"""Searching for the units that follow a property of the text."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr, translated
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, button, column, label, row
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import TokenText, text_before
from lmstudio.inference.inspection import (
    FEATURES,
    Inspection,
    UnitMatch,
    feature_values,
    find_units,
    part_name,
)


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
        self.table.chosen.connect(lambda row: self.found.emit(self._matches[row].part))
        keep("inspect", track=self.feature)
        self.forget()

    def set_inspection(self, inspection: Inspection | None) -> None:
        old = self._inspection
        if not (inspection and old and inspection.model.architecture == old.model.architecture):
            self.forget()
        self._inspection = inspection
        self.setVisible(bool(inspection and inspection.trace))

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
        self.table.show_rows([(part_name(m.part, deep), m.correlation) for m in matches], 0)
        self.table.show()
        self.problem.hide()
        self.found.emit(matches[0].part)

    def _refuse(self, error: StudioError) -> None:
        self.forget()
        self.problem.setText(worded(error))
        self.problem.show()
