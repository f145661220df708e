"""The gradient going back through time: from the chosen token, and from the end of the text."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QVariantAnimation

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.gradient_drawing import (
    Lane,
    band_name,
    draw_flow,
    lines_needed,
    strength,
)
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject
from lmstudio.gui.widgets import pictures
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.layout import (
    beside,
    button,
    column,
    label,
    panel,
    quiet_text,
    row,
    scrolling,
)
from lmstudio.gui.widgets.panels import view_of
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.inference.backpropagation import whole
from lmstudio.inference.backwards import flow_beside, gradient_flow, position_at
from lmstudio.inference.inspection import Inspection, gradient_by_distance, inspect_text
from lmstudio.models.protocol import HasGradients, Unrolls

Readers = list[tuple[str, Inspection | None]]  # each model's name, and its reading of the text
_PLAY = 1400  # milliseconds


class GradientsView(InspectView):
    needs, shows_part, shows_rivals = HasGradients | Unrolls, False, True

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.lanes: list[Lane] = []
        self._readers: Readers = []
        self._colours: Sequence[int] = ()
        self._followed: int | None = None  # the position that the lanes are for, or soon will be
        self.diagram, self.plot = (
            Diagram(tr("The gradient going back")),
            Plot(tr("Gradient by distance")),
        )
        self.plot.across.whole = True
        self.plot.set_axes(tr("Tokens from the end"), tr("Gradient norm"), log_y=True)
        self.animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_PLAY)
        self.animation.valueChanged.connect(self._paint)
        self.replay = button(tr("Replay"), self._play, tr("Send the gradient back again."), "again")
        about = quiet_text(
            tr("Width is the gradient's norm, on a log scale. If it narrows, it is vanishing.")
        )
        bands = scrolling(column(self.diagram))
        self._flow = view_of(panel(bands, row(about, self.replay, stretch=about), stretch=bands))
        title = label(tr("Gradient by distance"), "heading")
        curves = panel(row(title, None, *self.plot.controls), self.plot, gap=0, stretch=self.plot)
        self.arrange(beside((self._flow, 7), (curves, 3)), *self.diagram.controls)
        self.diagram.picked.connect(self._pick)

    def read(self, subject: Subject) -> None:
        self._readers, self._followed, self.lanes, self._colours = [], None, [], subject.colours
        for key in (self.diagram, self.plot):
            self._jobs.cancel(key)
        self.work(_read_by_all(subject), self._adopt)

    def _adopt(self, readers: Readers) -> None:
        self._readers = readers
        self.redraw()
        curves = _curves(readers, self._colours)
        self._jobs.start(self.plot, curves, self.plot.draw, failed=self.show_message)

    def follow(self, subject: Subject) -> None:
        if self._readers and subject.position != self._followed:
            self._followed, task = subject.position, _lanes(self._readers, subject)
            self._jobs.start(self.diagram, task, self._show, failed=self._flow.show_message)

    def colouring(self, subject: Subject) -> Colouring | None:
        if not (self.lanes and (flow := self.lanes[0][1]) and flow.norms):
            return None
        position, norms = position_at(subject.inspection, flow.token.start), whole(flow.norms)
        found = {position - back: float(norm) for back, norm in enumerate(norms, 1)}
        high = float(np.log10(np.nan_to_num(norms).max() or 1))
        washes = dict(zip(found, 0.6 * strength(norms, high - 4, high), strict=True))
        return Colouring(
            tr("blue: the gradient of “{token}”", token=visible(flow.token.token)),
            lambda n: (0, float(washes.get(n, 0.0))),
            lambda n: f"{tr('Gradient norm')} {found[n]:.3g}" if n in found else "",
        )

    def _show(self, lanes: list[Lane]) -> None:
        self.lanes, own = lanes, lanes[0][1]
        self._flow.show_content_if(
            bool(own and own.earlier), tr("Nothing comes before this token. Click a later one.")
        )
        self.diagram.setMinimumHeight(round(12 * lines_needed(lanes)))
        self.recoloured.emit()
        self._play()

    def _play(self) -> None:
        self.animation.stop()
        self.animation.start()
        self._paint(0.0)

    def _paint(self, time: float) -> None:
        if self.lanes:
            draw = partial(draw_flow, self.lanes, self._colours, 0.1 + 0.9 * time)
            self.diagram.show_picture(
                self.diagram.accessibleName(), draw, partial(_numbers, self.lanes)
            )

    def _pick(self, place: int) -> None:
        if self.subject:
            self.token_picked.emit(position_at(self.subject.inspection, place))


def _read_by_all(subject: Subject) -> Task[Readers]:
    readers: Readers = [(subject.saved.origin.name, subject.inspection)]
    for entry in subject.rivals:
        yield Progress(tr("Following the gradient back"))
        model = (saved := entry.load()).model
        able = isinstance(model.core, GradientsView.needs)
        readers.append(
            (saved.origin.name, inspect_text(model, subject.inspection.text) if able else None)
        )
    return readers


def _lanes(readers: Readers, subject: Subject) -> Task[list[Lane]]:
    yield Progress(tr("Following the gradient back"))
    own = gradient_flow(subject.inspection, subject.position)
    lanes: list[Lane] = [(readers[0][0], own)]
    for name, other in readers[1:]:
        yield Progress(tr("Following the gradient back"))
        lanes.append((name, flow_beside(own, other) if other else None))
    return lanes


def _curves(readers: Readers, colours: Sequence[int]) -> Task[list[Series]]:
    series = []
    for colour, (name, own) in zip(colours, readers, strict=False):
        yield Progress(tr("Following the gradient back"))
        norms: Floats = gradient_by_distance(own.model, own.text) if own else np.zeros(0)
        title = name if own else tr("{name} (has no gradient)", name=name)
        series.append(Series(title, np.arange(len(norms)), norms, colour))
    return series


def _numbers(lanes: list[Lane]) -> pictures.Sheet:
    rows = [
        (name, band_name(quantity), back, span.token, float(norm))
        for name, flow in lanes
        if flow
        for quantity, norms in flow.norms.items()
        for back, (span, norm) in enumerate(zip(flow.earlier, norms, strict=True), 1)
    ]
    return [tr("Model"), tr("Quantity"), tr("Tokens back"), tr("Token"), tr("Gradient norm")], rows
