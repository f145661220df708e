"""A class's handed-in models, in one table and one plot."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from lmstudio.base.display import duration, figure, percent
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.classroom.work import Marked, Marks, mark_work
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.tabs.evaluate.comparing import Comparison, Gather
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import beside, column, holding, label, tool
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.runs.saved import SavedModel
from lmstudio.text.library import Library


class Marking(Comparison):
    cleared = Signal()

    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        self.paths: tuple[str, ...] = ()
        self._details: list[str] = []
        bits = tr("Bits per character on your text, with each unknown token spelled out.")
        self.table = Table(
            tr("The class"),
            [
                number("#", width=2),
                Column(tr("Student"), width=12),
                Column(tr("Model"), width=15),
                number(tr("Perplexity"), figure, 7),
                number(tr("Bits/char"), figure, 7, bits),
                Column(tr("Note"), width=18),
                number(tr("Unknown"), percent, 7),
                number(tr("Training"), duration, 6, tr("As the student's file gives it.")),
                Column(tr("Answer"), width=30),
                Column(tr("File"), width=16),
            ],
        )
        self.plot, self.explanation = Plot(tr("The class")), label(wrap=True)
        self.detail = TokenText(tr("The chosen student's work"), read_only=True)
        self.detail.setPlaceholderText(
            tr("Click a row to read that student's answer and settings.")
        )
        self.detail.setMaximumHeight(90)
        clear = tool("close", self.cleared.emit, tr("Put this class's work away"))
        both = beside((holding(column(self.table, self.detail)), 3), (self.plot, 2))
        self.arrange(
            holding(column(self.explanation, both)),
            self.table.export_button(),
            *self.plot.controls,
            clear,
        )
        self.table.chosen.connect(lambda row: self.detail.setPlainText(self._details[row]))

    def work(self, models: list[SavedModel], library: Library) -> Task[Any]:
        return library.source.name, (yield from mark_work(self.paths, library))

    def present(self, found: tuple[str, Marks]) -> None:
        text, marks = found
        remarks = [tr("Each model was scored anew on {text}.", text=text), marks.board.explanation]
        if marks.refused:
            names = ", ".join(name for name, _ in marks.refused[:5])
            remarks.append(
                tr(
                    "⚠ Files that could not be scored ({count}): {names}.",
                    count=len(marks.refused),
                    names=names,
                )
            )
        self.explanation.setText(sentences(*(remarks if marks.places else remarks[2:])))
        problems = [(name, worded(error)) for name, error in marks.refused]
        self._details = [_detail(each) for _, each in marks.places] + [why for _, why in problems]
        self.detail.clear()
        self.table.show_rows(
            [_row(place, each) for place, each in marks.places]
            + [
                (None, name, "", None, None, f"⚠ {why}", None, None, "", name)
                for name, why in problems
            ]
        )
        standings, by_perplexity = (
            [each.standing for _, each in marks.places],
            marks.board.by_perplexity,
        )
        values = np.array([s.score.perplexity if by_perplexity else s.fair_bits for s in standings])
        values[~np.isfinite(values)] = 0  # the table has the ∞
        self.plot.heading = tr("The class's models on {text}", text=text)
        self.plot.set_axes(tr("Perplexity") if by_perplexity else tr("Bits per character"), "")
        self.plot.draw(
            [Series("", values, np.arange(len(values)), style="bars")],
            x_range=(0, values.max(initial=1)),
            y_range=self.plot.name_rows([each.cover.student for _, each in marks.places]),
        )


def _row(place: int, marked: Marked) -> tuple[Any, ...]:
    standing, saved = marked.standing, marked.standing.saved
    notes = [
        standing.seen,
        tr("the same weights as {student}", student=marked.twins[0]) if marked.twins else "",
    ]
    return (
        place,
        marked.cover.student,
        saved.model.architecture.summary,
        standing.score.perplexity,
        standing.fair_bits,
        "; ".join(f"⚠ {note}" for note in notes if note),
        standing.score.unknown_rate,
        saved.origin.seconds,
        marked.cover.answer,
        marked.file,
    )


def _detail(marked: Marked) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in marked.cover.settings.items())
    return "\n".join(filter(None, [marked.cover.answer, settings]))
