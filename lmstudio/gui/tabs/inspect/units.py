"""Every unit of one quantity, over the text."""

import numpy as np
from PySide6.QtWidgets import QScrollArea

from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import InspectView, Subject, describe_value
from lmstudio.gui.widgets.heat_map import HeatMap
from lmstudio.inference.inspection import values_of
from lmstudio.models.protocol import HasUnits, Part


class UnitsView(InspectView):
    needs = HasUnits

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.map = HeatMap(tr("Units over the text"))
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setWidget(self.map)
        self.arrange(self._scroller, *self.map.controls)
        self.map.picked.connect(self._pick)

    def follow(self, subject: Subject) -> None:
        inspection, part = subject.inspection, self._part(subject)
        values = inspection.trace[part.layer][part.quantity]  # [tokens, units]
        is_gate = values.min() >= 0 and values.max() <= 1
        scale = 1.0 if is_gate else float(np.quantile(np.abs(values[:200]), 0.98)) or 1.0

        def describe(unit: int, token: int) -> str:
            return describe_value(inspection, part._replace(unit=unit), token, values[token, unit])

        units = list(map(str, range(values.shape[1])))
        self.map.chosen = (-1 if part.unit is None else part.unit, subject.position)
        self.map.show_values(values.T, scale, units, [s.token for s in inspection.spans], describe)
        self._scroller.ensureVisible(self.map.column_centre(subject.position), 0)

    def _part(self, subject: Subject) -> Part:
        """The selected part, or if that has no units to show, its layer's output."""
        part = subject.part or Part(0, "hidden", None)
        shown = values_of(subject.inspection, part) is not None
        return part if shown else Part(part.layer, "hidden", None)

    def _pick(self, unit: int, position: int) -> None:
        if subject := self.subject:
            self.part_picked.emit(self._part(subject)._replace(unit=unit))
            self.token_picked.emit(position)
