"""The network unrolled over the last few tokens, with its equations and shared matrices."""

import math
from functools import partial
from html import escape
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QTextBrowser

from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.step_drawing import (
    GATE,
    arrow,
    fit_font,
    paint_vector,
    state_colour,
)
from lmstudio.gui.tabs.inspect.view import InspectView, Subject, describe_value
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Diagram, Spot
from lmstudio.gui.widgets.layout import LEFT, RIGHT, UNCLIPPED, beside, elided, subscripted
from lmstudio.inference.inspection import Inspection, prediction_after
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import CellLayer, Part, Unrolls

_GUTTER, _COLUMN = 6.2, 7.0  # in heights of a line
_GUESSES, _MOST_LAYERS, _MOST_STATES = 3, 3, 4


class UnrolledView(InspectView):
    needs = Unrolls

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.diagram, self.equations = Diagram(tr("The unrolled network")), Equations()
        self.diagram.setMinimumSize(330, 230)
        self.arrange(beside((self.diagram, 7), (self.equations, 3)), *self.diagram.controls)
        self.diagram.picked.connect(self._pick)

    def follow(self, subject: Subject) -> None:
        self.equations.describe(subject.inspection.model)
        states = subject.inspection.trace[-1]["hidden"][: subject.position + 1]
        header = ["", *map(str, range(states.shape[1]))]
        rows = zip(subject.inspection.spans, states, strict=False)
        numbers = [(span.token, state) for span, state in rows]
        self.diagram.show_picture(
            self.diagram.accessibleName(),
            partial(_draw, subject),
            lambda: (header, ([token, *state.tolist()] for token, state in numbers)),
        )

    def _pick(self, key: tuple[int, Part | None]) -> None:
        position, part = key
        if part and self.subject and position == self.subject.position:
            self.part_picked.emit(part)
        else:
            self.token_picked.emit(position)


def _draw(subject: Subject, painter: QPainter, area: QRectF) -> list[Spot]:
    fit_font(painter, area.height(), 19)
    inspection, line = subject.inspection, painter.fontMetrics().height()
    core, depth = inspection.model.core, len(inspection.trace)
    assert isinstance(core, Unrolls)
    assert subject.part
    lowest = max(min(subject.part.layer, depth - _MOST_LAYERS), 0)
    layers = {n: core.cell_layer(n) for n in range(lowest, min(lowest + _MOST_LAYERS, depth))}
    inside = _rows(layers[lowest])
    shares = np.array([0.9, 0.7, *[0.8 + 1.1 * len(inside)] * len(layers), 0.7])
    room = (area.height() - 14 - _GUESSES * line) / (shares.sum() + 0.6 * len(shares))
    heights = [*(shares * room), _GUESSES * line + 6]
    tops = area.height() - 4 - np.cumsum(heights) - np.arange(len(heights)) * 0.6 * room
    rows = [QRectF(0, top, _GUTTER * line, own) for top, own in zip(tops, heights, strict=True)]

    named = [(rows[0], tr("Token"), 0), (rows[1], tr("Input x"), len(core.input_of(0)))]
    named += [(rows[-2], tr("Output"), len(inspection.model.vocabulary)), (rows[-1], "Softmax", 0)]
    for (n, layer), box in zip(layers.items(), rows[2:], strict=False):
        for state, own in zip(inside, _stacked(box, len(inside)), strict=True):
            name = tr("State {name}", name=state) if state else tr("Gates")
            named.append((own, name + f" ({n + 1})" * (depth > 1), layer.cell.shapes["h"][0]))
    painter.setPen(theme().colour("quiet"))
    for box, name, width in named:  # the shape is left out where rows are low
        fits = width and (box.height() if box not in rows else 1.9 * room) >= 2 * line
        words = elided(painter.fontMetrics(), name, box.width()) + f"\n1 × {width:,}" * bool(fits)
        painter.drawText(box.adjusted(0, -line, 0, line), LEFT, words)

    count = min(max(int((area.width() / line - _GUTTER) / _COLUMN), 1), 9)
    step, spots = (area.width() - _GUTTER * line) / count, []
    first = max(subject.position - count + 1, 0)
    for position in range(first, subject.position + 1):
        column = QRectF(_GUTTER * line + (position - first) * step, 0, step, area.height())
        if position == subject.position:
            painter.fillRect(column.adjusted(5, 0, -3, 0), theme().colour("wash"))
        boxes = [QRectF(column.left() + 13, row.top(), step - 24, row.height()) for row in rows]
        _paint_ends(painter, inspection, position, boxes)
        spots.append(Spot(column, (position, None), ""))
        for (n, layer), box in zip(layers.items(), boxes[2:], strict=False):
            spots += _paint_cell(painter, subject, position, n, layer, box)
    return spots


def _rows(layer: CellLayer) -> list[str]:
    """What a cell shows, from the top: its states, and under no name its gates."""
    return [*layer.cell.states[:_MOST_STATES], *[""] * bool(layer.cell.gates)]


def _stacked(box: QRectF, count: int) -> list[QRectF]:
    step = (box.height() - 3) / count
    return [
        QRectF(box.left() + 3, box.top() + 3 + n * step, box.width() - 6, step - 3)
        for n in range(count)
    ]


def _paint_cell(
    painter: QPainter, subject: Subject, position: int, depth: int, layer: CellLayer, box: QRectF
) -> list[Spot]:
    assert subject.part
    unit, gates, rows, spots = subject.part.unit, layer.cell.gates, _rows(layer), []
    painter.setPen(theme().colour("disabled"))
    painter.setBrush(theme().colour("window"))
    painter.drawRoundedRect(box, 4, 4)
    areas = dict(zip(rows, _stacked(box, len(rows)), strict=True))
    places = list(areas.items())[: len(rows) - bool(gates)]
    for n, name in enumerate(gates):
        width = (areas[""].width() + 2) / len(gates)
        places.append((name, areas[""].adjusted(n * width, 0, (n + 1 - len(gates)) * width, 0)))
    for n, (name, area) in enumerate(places):
        part = Part(depth, layer.quantities[name], unit)
        values = subject.inspection.trace[depth][part.quantity][position]
        value = float(values.mean() if unit is None else values[unit])
        if n < len(places) - len(gates):
            paint_vector(painter, area, values)
            side = QPointF(box.left(), area.center().y())
            arrow(painter, [side - QPointF(24, 0), side], theme().colour(state_colour(n)), 2)
        else:  # a gate fills up as it opens
            level = area.adjusted(0, area.height() * (1 - min(max(value, 0), 1)), 0, 0)
            painter.fillRect(area, theme().colour("surface"))
            painter.fillRect(level, theme().colour(GATE, 0.55))
            painter.setPen(theme().colour("text"))
            painter.drawText(area, UNCLIPPED, elided(painter.fontMetrics(), name, area.width()))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if subject.is_held(part):
            painter.setPen(QPen(theme().colour("error"), 2, Qt.PenStyle.DashLine))
            painter.drawRect(area)
        elif part == subject.part and position == subject.position:
            painter.setPen(QPen(theme().colour("text"), 1.5))
            painter.drawRect(area)
        about = describe_value(subject.inspection, part, position, value)
        spots.append(Spot(area, (position, part), about))
    return spots


def _paint_ends(
    painter: QPainter, inspection: Inspection, position: int, boxes: list[QRectF]
) -> None:
    """The token and its input below the cells, and the prediction above them."""
    model, token = inspection.model, int(inspection.ids[position])
    log_probs = prediction_after(inspection, position)
    assert isinstance(model.core, Unrolls)
    paint_vector(painter, boxes[1], model.core.input_of(token))
    paint_vector(painter, boxes[-2], log_probs - log_probs.mean())
    painter.drawRoundedRect(boxes[0], 4, 4)
    for lower, upper in pairwise(boxes):
        ends = [QPointF(lower.center().x(), y) for y in (lower.top(), upper.bottom())]
        arrow(painter, ends, theme().colour("disabled"), 1.5)
    painter.setPen(theme().colour("text"))

    def name_of(token: int, width: float) -> str:
        return elided(painter.fontMetrics(), visible(model.vocabulary.tokens[token]), width)

    painter.drawText(boxes[0], UNCLIPPED, name_of(token, boxes[0].width()))
    actual, softmax = inspection.ids[position + 1 : position + 2], boxes[-1]
    for rank, guess in enumerate(np.argsort(-log_probs)[:_GUESSES].tolist()):
        chance, height = math.exp(log_probs[guess]), softmax.height() / _GUESSES
        box = QRectF(softmax.left(), softmax.top() + rank * height, softmax.width(), height - 1)
        bar = QRectF(box.left(), box.top(), box.width() * chance, box.height())
        painter.fillRect(bar, theme().colour(2 if guess in actual else 0, 0.35))
        painter.drawText(box.adjusted(2, 0, 0, 0), LEFT, name_of(guess, box.width() - 34))
        painter.drawText(box, RIGHT, f"{chance:.0%}")


class FittedText(QTextBrowser):
    """Its letters are as large as lets a gate's equation, that many `letters` wide, fit a line."""

    def __init__(self, name: str, letters: int) -> None:
        self._letters = letters
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setMinimumWidth(12 * letters)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange, QEvent.Type.StyleChange):
            font, largest = self.font(), round(1.3 * self.fontInfo().pixelSize())
            font.setPixelSize(max(min(self.width() // self._letters, largest), 12))
            self.document().setDefaultFont(font)
        return handled


class Equations(FittedText):
    def __init__(self) -> None:
        super().__init__(tr("Equations and shared matrices"), letters=21)
        self._shown: object = None

    def describe(self, model: TextModel) -> None:
        architecture = model.architecture
        if architecture == self._shown or not isinstance(model.core, Unrolls):
            return
        self._shown, (lines, note, matrices) = architecture, model.core.equations()
        alike: dict[tuple[str, str, tuple[int, ...]], list[str]] = {}  # they share a row
        for symbol, shape in matrices:
            name, _, layer = symbol.partition(" ")
            alike.setdefault((name[:3] if shape[1:] else "b", layer, shape), []).append(name)
        rows = [
            (
                subscripted(f"{', '.join(names)} {layer}"),
                "&nbsp;×&nbsp;".join(f"{n:,}" for n in shape),
                f"{len(names) * math.prod(shape):,}",
            )
            for (_, layer, shape), names in alike.items()
        ]
        rows.append((f"<b>{tr('All')}</b>", "", f"<b>{architecture.parameters:,}</b>"))
        table = "".join(
            f"<tr><td>{a}</td><td>{b}</td><td align='right'>{c}</td></tr>" for a, b, c in rows
        )
        self.setHtml(
            f"<b>{escape(architecture.summary)}</b><br>{'<br>'.join(map(subscripted, lines))}"
            f"<p>{tr('Every step shares these weights.')} {subscripted(note)}</p>"
            f"<table width='100%'>{table}</table>"
        )
