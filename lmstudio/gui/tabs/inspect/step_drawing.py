"""Painting a cell's diagram, with the values of one step in it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen, QTransform

from lmstudio.base.arrays import Floats
from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.heat_map import heat_image
from lmstudio.gui.widgets.layout import LEFT, RIGHT, UNCLIPPED, elided
from lmstudio.inference.step.circuit import Element, short
from lmstudio.inference.step.layout import Layout

GATE = 2  # the series colour of all that a gate lets through
_STATES = (0, 3, 4, 6)
_MOST_CELLS = 1024


class Reading(NamedTuple):
    """What one element shows."""

    values: Floats
    number: float  # the chosen unit's, or the mean of all
    caption: str
    about: str
    is_gate: bool
    is_held: bool
    is_chosen: bool


class Scene(NamedTuple):
    elements: list[Element]
    layout: Layout
    readings: list[Reading]
    line: int  # the current one


def state_colour(number: int) -> int:
    """h is the first state. Every picture gives a state the same colour."""
    return _STATES[number % len(_STATES)]


def draw_step(scene: Scene, painter: QPainter, area: QRectF) -> list[Spot]:
    layout = scene.layout
    scale = min((area.width() - 8) / layout.width, area.height() / layout.height, 1.7)
    corner = area.center() - QPointF(layout.width, layout.height) * scale / 2
    to_area = QTransform(scale, 0, 0, scale, corner.x(), corner.y())
    boxes = [QRectF(*box) for box in layout.boxes]
    painter.save()
    painter.setTransform(to_area, combine=True)
    _wires(painter, scene)
    for element, box, reading in zip(scene.elements, boxes, scene.readings, strict=True):
        paint = _round if element.kind == "round" else _box
        paint(painter, element, box, reading, element.line == scene.line)
    painter.restore()
    return [Spot(to_area.mapRect(box), n, scene.readings[n].about) for n, box in enumerate(boxes)]


def _wires(painter: QPainter, scene: Scene) -> None:
    elements, wires = scene.elements, scene.layout.wires
    states = [element.name for element in elements if element.kind == "new"]
    levels = {
        box.top + box.height / 2: e.name
        for e, box in zip(elements, scene.layout.boxes, strict=True)
        if e.kind == "new"
    }
    lines = [[QPointF(*point) for point in wire.points] for wire in wires]
    for wire, points in zip(wires, lines, strict=True):
        if elements[wire.target].line == scene.line:
            painter.setPen(_pen(theme().colour("selection"), 9))
            painter.drawPolyline(points)
    for wire, points in zip(wires, lines, strict=True):
        source, box, reading = (
            elements[wire.source],
            scene.layout.boxes[wire.source],
            scene.readings[wire.source],
        )
        on_line = levels.get(box.top + box.height / 2) if source.kind == "round" else None
        colour, width = theme().colour("quiet"), 1.6
        if reading.is_gate:  # a gate's wire is as thick as the gate is open
            colour, width = theme().colour(GATE), 1 + 4 * reading.number
        elif (state := source.name if source.name in states else on_line) is not None:
            colour, width = theme().colour(state_colour(states.index(state))), 2.8
        arrow(painter, points, colour, width)
        others = [w.points for w in wires if w.source == wire.source and w is not wire]
        for corner in (
            c for c in wire.points[1:-1] if any(_parts_at(c, wire.points, o) for o in others)
        ):
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(*corner), 2.5, 2.5)


def _parts_at(
    corner: tuple[float, float], own: list[tuple[float, float]], other: list[tuple[float, float]]
) -> bool:
    """Whether a wire leaves another of the same value here."""
    x, y = corner
    return corner not in other and any(
        min(a[0], b[0]) <= x <= max(a[0], b[0]) and min(a[1], b[1]) <= y <= max(a[1], b[1])
        for a, b in pairwise(other)
    )


def _box(painter: QPainter, element: Element, box: QRectF, reading: Reading, now: bool) -> None:
    outline = QPainterPath()
    outline.addRoundedRect(box, 7, 7)
    painter.fillPath(outline, theme().colour("window" if element.kind == "box" else "surface"))
    inner = box.adjusted(6, 3, -6, -6)
    if reading.is_gate:  # it fills up as it opens
        level = QPainterPath()
        level.addRect(box.adjusted(0, box.height() * (1 - reading.number), 0, 0))
        painter.fillPath(outline & level, theme().colour(GATE, 0.45))
    painter.strokePath(outline, _rim(reading, now))
    paint_vector(
        painter, inner.adjusted(0, inner.height() - 14, 0, 0), reading.values, reading.is_gate
    )
    time = {"old": "t−1", "new": "t", "input": "t"}.get(element.kind, "")
    head = QRectF(inner.left(), inner.top(), inner.width(), 18)
    used = _write(painter, head, element.name, 15, bold=True, align=LEFT)
    _write(painter, head.adjusted(used + 1, 7, 0, 0), time, 10, align=LEFT)
    symbol = tr("held") if reading.is_held else element.symbol or "W" * (element.kind == "box")
    right = head.adjusted(used + 4, 0, 0, 0)
    if element.kind == "input":
        _write(painter, right.adjusted(8, 0, 0, 0), reading.caption, 15, bold=True)
        return
    _write(painter, right, symbol, 13, "error" if reading.is_held else "text", align=RIGHT)
    middle = inner.adjusted(-4, 17, 4, -15)
    if element.kind == "box":
        _write(painter, middle.adjusted(0, 0, 0, -middle.height() + 18), reading.caption, 11)
        middle.setTop(middle.top() + 16)
    _write(painter, middle, short(reading.number), 24 if element.kind == "box" else 20, bold=True)


def _round(painter: QPainter, element: Element, box: QRectF, reading: Reading, now: bool) -> None:
    painter.setPen(_rim(reading, now))
    painter.setBrush(theme().colour("window"))
    painter.drawEllipse(box)
    _write(painter, box, element.symbol, {1: 22, 2: 15}.get(len(element.symbol), 11))
    label = QRectF(box.right() - 3, box.top() - 9, 70, 15)
    words = f"{element.name} {short(reading.number)}".strip()
    _write(painter, label, words, 12, "error" if reading.is_held else "text", align=LEFT)


def _rim(reading: Reading, now: bool) -> QPen:
    if reading.is_held:
        return QPen(theme().colour("error"), 2.5, Qt.PenStyle.DashLine)
    if reading.is_chosen:
        return QPen(theme().colour("text"), 2.5)
    return QPen(theme().colour("link"), 2) if now else QPen(theme().colour("disabled"), 1.2)


def _write(
    painter: QPainter,
    box: QRectF,
    text: str,
    pixels: int,
    colour: str = "text",
    bold: bool = False,
    align: int = UNCLIPPED,
) -> float:
    """Gives the width that it took."""
    font = painter.font()
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # the same at any scale
    painter.setFont(font)
    painter.setPen(theme().colour(colour))
    text = elided(painter.fontMetrics(), text, box.width())
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, text)
    return painter.fontMetrics().horizontalAdvance(text)


def fit_font(painter: QPainter, height: float, lines: float) -> None:
    """Smaller letters if that many lines would not fit, since they would crowd out the picture."""
    font, share = painter.font(), height / lines / painter.fontMetrics().height()
    if share < 1:
        font.setPixelSize(max(round(painter.fontInfo().pixelSize() * share), 11))
        painter.setFont(font)


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin)


def arrow(painter: QPainter, points: list[QPointF], colour: QColor, width: float) -> None:
    *way, tip = points
    along = (tip - way[-1]) / ((tip - way[-1]).manhattanLength() or 1) * (5 + width)
    across = QPointF(-along.y(), along.x()) * 0.6
    painter.setPen(_pen(colour, width))
    painter.drawPolyline([*way, tip - along * 0.9])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([tip, tip - along + across, tip - along - across])


def paint_vector(painter: QPainter, box: QRectF, values: Floats, is_gate: bool = False) -> None:
    """A small square for each unit. Full colour is 1 for a gate, and otherwise the largest."""
    values = np.nan_to_num(values)
    if (
        fold := math.ceil(len(values) / _MOST_CELLS)
    ) > 1:  # by the largest, so that a one-hot shows
        groups = np.pad(values, (0, -len(values) % fold)).reshape(-1, fold)
        values = groups[np.arange(len(groups)), np.abs(groups).argmax(axis=1)]
    rows = max(int(math.sqrt(len(values) * box.height() / box.width())), 1)
    grid = np.pad(values, (0, -len(values) % rows)).reshape(rows, -1)
    painter.drawImage(box, heat_image(grid / (1 if is_gate else np.abs(values).max() or 1)))
    painter.setPen(QPen(theme().colour("edge"), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
