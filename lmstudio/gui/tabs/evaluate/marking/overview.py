"""The whole class in one table, and its models in one plot."""

import numpy as np
from PySide6.QtCore import Signal

from lmstudio.base.display import figure
from lmstudio.base.language import tr
from lmstudio.classroom.papers import shown_points
from lmstudio.gui.tabs.evaluate.comparing import marked_notes
from lmstudio.gui.tabs.evaluate.marking.book import Book
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import beside, column, label
from lmstudio.gui.widgets.panels import Lazy
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number

_OF_MODELS = range(3, 7)  # the columns


class Overview(Lazy):
    student_wanted = Signal(str)

    def __init__(self, book: Book) -> None:
        super().__init__()
        self._book, self._ids = book, list[str]()
        bits = tr("Bits per character on your text, with each unknown token spelled out.")
        self.table = Table(
            tr("The class"),
            Column(tr("Student"), width=15),
            number(tr("Total"), shown_points, 4),
            number(tr("To mark"), width=3),
            number(tr("Rank"), width=3),
            Column(tr("Model"), width=10),
            number(tr("Perplexity"), figure, 6),
            number(tr("Bits/char"), figure, 6, bits),
            Column(tr("Note"), width=8),
        )
        self.table.horizontalHeader().setStretchLastSection(True)
        self.plot, self.explanation = Plot(tr("The class")), label(wrap=True)
        self.controls = self.plot.controls
        both = beside((self.table, 5), (self.plot, 2))
        self.setLayout(column(self.explanation, both, stretch=both))
        self.table.followed.connect(self._open)
        book.replaced.connect(self.invalidate)
        book.typed.connect(self.invalidate)

    def refresh(self) -> None:
        if not (papers := self._book.papers):
            return
        students = papers.summary(self._book.marks)["students"]
        titles = {paper.id: paper.title for paper in papers.papers}
        self._ids = [each["id"] for each in students]
        figures = ("rank", "model", "perplexity", "bits_per_character")
        rows = [
            (titles[s["id"]], s["total"], s["unmarked"] or None, *(s[key] for key in figures))
            for s in students
        ]
        rows = [(*row, marked_notes(s["notes"])) for row, s in zip(rows, students, strict=True)]
        refused = [(name, *[None] * 6, f"⚠ {worded(why)}") for name, why in papers.refused]
        self.table.show_rows([*rows, *refused])
        placed = [each for each in students if each["rank"]]
        self.plot.setVisible(bool(placed))
        for place in _OF_MODELS:
            self.table.setColumnHidden(place, not placed)
        key = "perplexity" if papers.by_perplexity else "bits_per_character"
        values = np.array([each[key] for each in placed], float)
        values[~np.isfinite(values)] = 0  # the table has the ∞
        self.plot.set_axes(
            tr("Perplexity") if papers.by_perplexity else tr("Bits per character"), ""
        )
        top, bottom = self.plot.name_rows([each["name"] for each in placed])
        self.plot.draw(
            [Series("", values, np.arange(len(values)), style="bars")],
            x_range=(0, values.max(initial=1)),
            y_range=(top, max(bottom, 10)),  # or a few bars would be as thick as they are long
        )

    def _open(self, row: int) -> None:
        if row < len(self._ids):
            self.student_wanted.emit(self._ids[row])
