"""A look inside a network as it reads. A view is offered if the model has what it shows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QScrollArea, QSpinBox, QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import percent, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.inspect.attention import AttentionView, describe_share
from lmstudio.gui.tabs.inspect.recall import RecallView
from lmstudio.gui.tabs.inspect.unrolled import Diagram, Equations
from lmstudio.gui.tabs.inspect.views import Finder, Gradients, Neighbours
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.heat_map import HeatMap
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import (
    Choice,
    Part,
    above,
    allow,
    beside,
    label,
    labelled,
    named,
    section,
    tool,
)
from lmstudio.gui.widgets.model_picker import ModelPicker, ModelTicks
from lmstudio.gui.widgets.panels import Card, Page, Switch, debounced, view_of
from lmstudio.gui.widgets.token_text import Marks, TokenText, span_places
from lmstudio.inference.inspection import (
    GATES,
    QUANTITIES,
    TOKEN_LIMIT,
    Inspection,
    UnitMatch,
    inspect_text,
)
from lmstudio.models.protocol import (
    HasAttention,
    HasEmbeddings,
    HasGradients,
    HasUnits,
    Recalls,
    Unrolls,
)
from lmstudio.runs.saved import SavedModel


class InspectTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._registry, self._jobs = workspace, workspace.registry, workspace.jobs
        self.inspection: Inspection | None = None
        self.position = 10
        self.editor = TokenText(tr("Text to inspect"), 1.3)
        self.layer = Choice(tr("Layer"), tr("Which of the stacked layers to look at."))
        self.quantity = Choice(
            tr("Quantity"),
            tr(
                "The hidden state, or a gate, which lets between none (0) and all (1) of something "
                "through."
            ),
        )
        self.unit = named(
            QSpinBox(), tr("Unit"), tr("One number of the state. Arrow keys step through them.")
        )
        self.unit.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.finder = Finder(self._jobs, self.editor)
        self.others = ModelTicks(self._registry, "inspect")
        self._rivals = section(tr("Compare with"), self.others, gap=4)
        form = labelled(self.layer, self.quantity, self.unit)
        self._inside = section(tr("Colour the text by"), form, self.finder)
        self.diagram, self.equations = Diagram(), Equations()
        self.heat_map = HeatMap(tr("Units over the text"))
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setWidget(self.heat_map)
        self.gradients, self.neighbours = Gradients(self._jobs, self.others), Neighbours()
        self.attention, self.recall = AttentionView(self._jobs), RecallView()
        offered: dict[str, tuple[str, QWidget, type]] = {
            "unrolled": (tr("Unrolled"), beside((self.diagram, 7), (self.equations, 4)), Unrolls),
            "attention": (tr("Attention"), self.attention, HasAttention),
            "units": (tr("Heat map"), view_of(self._scroller, *self.heat_map.controls), HasUnits),
            "gradients": (tr("Gradient by distance"), self.gradients, HasGradients),
            "neighbours": (tr("Nearest tokens"), self.neighbours, HasEmbeddings),
            "recall": (tr("Recall"), self.recall, Recalls),
        }
        self._needs = [protocol for *_, protocol in offered.values()]
        self.views = Switch({key: (title, view) for key, (title, view, _) in offered.items()})
        self.body = view_of(self.views)
        self.back = tool("left", partial(self.step, -1), tr("One token back (Alt+Left)"))
        self.forward = tool("right", partial(self.step, 1), tr("One token on (Alt+Right)"))
        self._key = label(role="quiet")
        self._text_card = Card(tr("Text"), self.editor, self._key, self.back, self.forward)
        settings: list[Part] = [ModelPicker(self._registry), self._inside, self._rivals]
        self.arrange(settings, [], above((self._text_card, 1), (self.body, 3)))
        self.editor.textChanged.connect(debounced(self, 120, self.invalidate).start)
        self._registry.model_changed.connect(self.invalidate)
        for source in (self.layer.activated, self.quantity.activated, self.unit.valueChanged):
            source.connect(self._paint)
        for source in (self.editor.token_clicked, self.diagram.picked, self.attention.picked):
            source.connect(self.go_to)
        self.heat_map.picked.connect(self._pick_cell)
        self.finder.found.connect(self._show_unit)
        self.attention.changed.connect(self._paint)
        self.views.switched.connect(self._paint)
        self._rivals.hide()
        keep("inspect", view=self.views, text=self.editor, token=self.neighbours.query)
        keep("inspect", layer=self.layer, quantity=self.quantity, unit=self.unit)
        keep("inspect", track=self.finder.feature)
        keep("inspect.attention", layer=self.attention.layer, head=self.attention.head)
        Kept("inspect.position.view", self.editor, lambda: self.position, self._start_at)
        QShortcut(QKeySequence("Alt+Left"), self, partial(self.step, -1))
        QShortcut(QKeySequence("Alt+Right"), self, partial(self.step, 1))

    def refresh(self) -> None:
        if saved := self._registry.model:
            self.editor.offer_example(saved.examples.passage)
            inspect = partial(inspect_text, saved.model, self.editor.text)
            self._jobs.call(self, inspect, partial(self._adopt, saved), self._refuse)

    def _start_at(self, position: int) -> None:
        self.position = int(position)
        self.invalidate()

    def step(self, by: int) -> None:
        self.go_to(self.position + by)

    def go_to(self, position: int) -> None:
        if inspection := self.inspection:
            self.position = min(max(position, 0), len(inspection.ids) - 1)
            self.editor.outline(self.position)
            self.diagram.show_step(inspection, self.position)
            self.neighbours.show_token(inspection, self.position)
            self.attention.show_token(self.position)
            if self.views.current is self.attention:
                self._colour_by_attention(inspection)
            if inspection.recall:
                self.recall.show_token(inspection, self.position)
                self._colour_by_vote(inspection, inspection.recall.votes[self.position])
            self.heat_map.chosen = (self.unit.value(), self.position)
            self.heat_map.update()
            self._scroller.ensureVisible(self.heat_map.column_centre(self.position), 0)

    def _refuse(self, error: StudioError) -> None:
        self.inspection = None
        self.finder.set_inspection(None)
        self.editor.set_marks(None)
        self._key.clear()
        self.body.show_message(error)
        self._inside.hide()
        for control in (self.back, self.forward):
            allow(control, worded(error))

    def _adopt(self, saved: SavedModel, inspection: Inspection) -> None:
        self.inspection, trace = inspection, inspection.trace
        self.body.show_content()
        for control in (self.back, self.forward):
            allow(control)
        shortened = tr("Text: the first {count:,} tokens", count=TOKEN_LIMIT)
        self._text_card.title.setText(shortened if inspection.cut else tr("Text"))
        if trace:
            self.layer.offer({n: str(n + 1) for n in range(len(trace))})
            self.quantity.offer({name: tr(QUANTITIES[name]) for name in trace[0]})
            self.unit.setMaximum(trace[0]["hidden"].shape[1] - 1)
        self.finder.set_inspection(inspection)
        self.equations.describe(inspection.model)
        self.gradients.show_text(saved, inspection.text)
        self.attention.show_text(inspection)
        self._offer_views([isinstance(inspection.model.core, need) for need in self._needs])
        self._paint()

    def _offer_views(self, able: list[bool]) -> None:
        bar = self.views.bar
        chosen = bar.currentIndex()
        for view, offered in zip(self.views.views.values(), able, strict=True):
            self.views.offer(view, offered)
        bar.setCurrentIndex(chosen if able[chosen] else able.index(True))

    def _paint(self) -> None:
        inspection, view = self.inspection, self.views.current
        self._rivals.setVisible(view is self.gradients)
        self.editor.set_marks(None)
        self._key.clear()
        if inspection:
            by_unit = bool(inspection.trace) and view is not self.attention
            self._inside.setVisible(by_unit)
            if by_unit:
                self._colour_by_unit(inspection)
            self.go_to(self.position)

    def _colour_by_attention(self, inspection: Inspection) -> None:
        if self.attention.attention:
            shares, spans = self.attention.shares_from(self.position), inspection.spans
            token, most = spans[self.position].token, float(shares.max()) or 1.0
            self._key.setText(tr("orange: what “{token}” attends to", token=visible(token)))
            self._mark(
                inspection,
                lambda n: (1, 0.7 * float(shares[n]) / most),
                lambda n: describe_share(token, spans[n].token, shares[n]),
            )

    def _colour_by_vote(self, inspection: Inspection, votes: Floats) -> None:
        """A place is the token before the one that it votes for."""
        spans, places, most = inspection.spans, np.append(votes[1:], 0), float(votes.max()) or 1.0

        def describe(n: int) -> str:
            if not places[n]:
                return ""
            token = visible(spans[n + 1].token)
            return tr("{share} of the votes, for “{token}”", share=percent(places[n]), token=token)

        self._key.setText(tr("orange: recalled; underlined: what followed"))
        self.editor.set_marks(
            Marks(
                *span_places(inspection.text, spans),
                lambda n: (1, 0.7 * float(places[n]) / most),
                describe,
                lambda n: 0 if votes[n] > most / 4 else None,
            )
        )

    def _colour_by_unit(self, inspection: Inspection) -> None:
        name, unit = self.quantity.value, self.unit.value()
        values = inspection.trace[self.layer.value][name]  # [tokens, units]
        tokens, own = [span.token for span in inspection.spans], values[:, unit]
        if name in GATES:  # always between 0 and 1
            reach = scale = 1.0
            self._key.setText(tr("clear 0, orange 1"))
        else:
            reach = float(np.abs(own).max()) or 1.0
            scale = float(np.quantile(np.abs(values[:200]), 0.98)) or 1.0
            self._key.setText(tr("blue {low:.2g}, orange +{high:.2g}", low=-reach, high=reach))

        def describe(row: int, token: int) -> str:
            return tr(
                "After {token}, {quantity} {unit} is {value:+.3f}",
                token=visible(tokens[token]),
                quantity=tr(QUANTITIES[name]).lower(),
                unit=row,
                value=values[token, row],
            )

        self._mark(
            inspection,
            lambda n: (int(own[n] > 0), 0.65 * abs(float(own[n])) / reach),
            partial(describe, unit),
        )
        units = list(map(str, range(values.shape[1])))
        self.heat_map.show_values(values.T, scale, units, tokens, describe)

    def _mark(
        self,
        inspection: Inspection,
        wash: Callable[[int], tuple[int, float]],
        describe: Callable[[int], str],
    ) -> None:
        places = span_places(inspection.text, inspection.spans)
        unknown = inspection.model.vocabulary.are_unknown(inspection.ids)
        self.editor.set_marks(
            Marks(*places, wash, describe, lambda n: "error" if unknown[n] else None)
        )

    def _pick_cell(self, unit: int, position: int) -> None:
        self.position = position
        self.unit.setValue(unit)
        self.go_to(position)

    def _show_unit(self, match: UnitMatch) -> None:
        self.layer.choose(match.layer)
        self.quantity.choose(match.quantity)
        self.unit.setValue(match.unit)
        self._paint()
