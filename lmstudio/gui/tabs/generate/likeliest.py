"""The likeliest continuations, by beam search."""

import math

from PySide6.QtCore import QSignalBlocker

from lmstudio.base.display import counted, figure
from lmstudio.base.language import tr
from lmstudio.gui.tabs.generate.beam_tree import BeamTree
from lmstudio.gui.tabs.generate.prefix_view import PrefixView
from lmstudio.gui.tabs.generate.writer import Writer
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.layout import Choice, above, panel, row, slider
from lmstudio.gui.widgets.pictures import Sheet
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.beam import Level, beam_tree


class Likeliest(PrefixView):
    def __init__(self, writer: Writer) -> None:
        super().__init__(writer)
        self.levels: list[Level] = []
        self._searched = ""
        self.width_choice = Choice(
            tr("Beam width"),
            tr("How many paths are kept at each step; 1 is greedy."),
            {n: counted(n, "path") for n in (1, 2, 3, 4, 10, 30)},
        ).fitted()
        self.width_choice.choose(3)
        self.length = Choice(
            tr("Beam length"),
            tr("How far ahead to search."),
            {n: counted(n, "token") for n in (3, 6, 10, 30, 60)},
        ).fitted()
        self.length.choose(6)
        about = tr("Go back through the search, one step at a time.")
        self.step = slider(tr("Step of the search"), about, 1, self.length.value)
        self.step.setValue(self.length.value)
        self.step.setPageStep(1)
        self.tree = Diagram(tr("Beam search"))
        self.table = Table(
            tr("Likeliest continuations"),
            Column(tr("Continuation, by beam search")),
            Column(tr("Greedy"), width=4, help=tr("The path of a beam of one, kept or not.")),
            number(tr("Probability"), figure, 11),
        )
        choices = row(self.prefix, self.width_choice, self.length)
        picture = panel(self.tree, self.step, gap=2, stretch=self.tree)
        self.arrange(panel(choices, above((picture, 3), (self.table, 1))), *self.tree.controls)
        self.width_choice.currentIndexChanged.connect(self.invalidate)
        self.length.currentIndexChanged.connect(self._follow_length)
        self.step.valueChanged.connect(self._show_step)

    def refresh(self) -> None:
        if saved := self._registry.model:
            prefix = saved.model.tokenizer.trimmed(self.prefix.text())

            def show(levels: list[Level]) -> None:
                self.levels, self._searched = levels, prefix[-40:]
                self._show_step()

            task = beam_tree(saved.model, prefix, self.length.value, self.width_choice.value)
            self._jobs.start(self, task, show)

    def _follow_length(self) -> None:
        with QSignalBlocker(self.step):
            self.step.setMaximum(self.length.value)
            self.step.setValue(self.length.value)
        self.invalidate()

    def _show_step(self) -> None:
        if not (levels := self.levels[: self.step.value()]):  # no token can follow
            self.tree.show_picture("", lambda *_: [], self._numbers)
            self.table.show_rows([])
            return
        self.tree.show_picture(tr("Beam search"), BeamTree(self._searched, levels), self._numbers)
        kept, _, greedy = levels[-1]
        notes = {each.tokens: (each, "") for each in kept} | {greedy.tokens: (greedy, "✓")}
        self.table.show_rows(
            [
                ((self._searched + each.text).replace("\n", "↵"), note, math.exp(each.log_prob))
                for each, note in notes.values()
            ]
        )

    def _numbers(self) -> Sheet:
        header = [tr("Step"), tr("Continuation, by beam search"), tr("Probability"), ""]
        return header, [
            (step, self._searched + each.text, math.exp(each.log_prob), fate)
            for step, (kept, pruned, greedy) in enumerate(self.levels, 1)
            for fate, own in (("", kept), (tr("Pruned"), pruned), (tr("Greedy path"), [greedy]))
            for each in own
        ]
