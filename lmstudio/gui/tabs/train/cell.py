"""The view in which a cell of one's own is typed, beside what it will learn."""

import math
from collections import defaultdict
from html import escape
from typing import Any

from PySide6.QtWidgets import QTextBrowser, QWidget

from lmstudio.base.language import listed, tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.cell_editor import INPUT, LEARNT, STATE, CellEditor
from lmstudio.gui.widgets.layout import named, row
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.cells.tree import FUNCTIONS, shape_text

USUAL = EXAMPLES["gru"].text


class CellView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editor = CellEditor(USUAL, scale=1.5)
        self.legend = named(QTextBrowser(), tr("The names in the cell"))
        self.controls = [self.editor.examples_button()]
        layout = row(gap=10)
        layout.addWidget(self.editor, 5)
        layout.addWidget(self.legend, 2)
        self.setLayout(layout)
        self.editor.changed.connect(self._describe)
        theme().changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        cell, (inputs, hidden), alike = self.editor.cell, self.editor.widths, defaultdict(list)
        for name, shape in cell.parameters.items():
            alike[shape].append(name)
        count = sum(map(math.prod, cell.parameters.values()))
        learnt = [(alike[shape], shape) for shape in sorted(alike, key=len, reverse=True)]
        groups: list[tuple[str, int, Any]] = [
            (tr("Input"), INPUT, [(["x"], (inputs,))]),
            (tr("State"), STATE, [(cell.states, (hidden,))]),
            (tr("Learnt: {count:,} numbers", count=count), LEARNT, learnt),
        ]
        quiet, rows = theme().colours.quiet, []
        for title, colour, entries in groups:
            rows.append(f"<tr><td colspan=2 style='padding-top:3px'><b>{title}</b></td></tr>")
            for names, shape in entries:
                left = f"<td style='color:{theme().colour(colour).name()}'>{escape(listed(names))}"
                right = f"<td align=right style='color:{quiet}; white-space:pre'>"
                rows.append(f"<tr>{left}</td>{right}{shape_text(shape)}</td></tr>")
        rules = tr(
            "h is the output. A name that is read before it is assigned is state, and starts at "
            "zero. W… is a matrix, and b… a vector. Use + - * / @ and {functions}.",
            functions=listed(FUNCTIONS),
        )
        table = f"<table width='100%'>{''.join(rows)}</table>"
        self.legend.setHtml(f"{table}<p style='color:{quiet}'>{escape(rules)}</p>")
