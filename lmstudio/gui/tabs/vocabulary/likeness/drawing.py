"""The map and the tree of documents."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from lmstudio.base.arrays import Ints
from lmstudio.base.axes import SERIES, linear_ticks, tick_label
from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.annotations import flow_legend, write
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.series import Series
from lmstudio.stats.likeness import Likeness

_SHAPES = (  # once the colours run out; the first is a circle
    ((-1, -1), (1, -1), (1, 1), (-1, 1)),
    ((0, -1.3), (1.2, 1), (-1.2, 1)),
    ((0, -1.4), (1.2, 0), (0, 1.4), (-1.2, 0)),
)
_MOST_LABELS = 120


@dataclass(frozen=True, eq=False)
class Coloured:
    found: Likeness
    values: list[str]
    of: Ints  # [documents] into `values`
    pair: tuple[int, int]

    def spot(self, area: QRectF, row: int) -> Spot:
        lines = dict.fromkeys([self.found.name(row), self.values[self.of[row]]])
        return Spot(area, row, "\n".join(lines))


def draw_map(shown: Coloured, painter: QPainter, area: QRectF) -> list[Spot]:
    found, metrics = shown.found, painter.fontMetrics()
    note = tr(
        "Near is alike. This flat map holds {share:.0%} of the differences.", share=found.shown
    )
    note = metrics.elidedText(note, Qt.TextElideMode.ElideRight, int(area.width()) - 8)
    write(painter, QPointF(8, area.bottom() - metrics.height() / 2), note, "quiet")
    room = area.adjusted(0, _legend(shown, painter, area), 0, -metrics.height())
    low, high = found.places.min(axis=0), found.places.max(axis=0)
    # One scale for both axes, or distances would mislead.
    scale = (np.array([room.width() - 90, room.height() - 40]) / (high - low).clip(1e-9)).min()
    points = [room.center() + QPointF(*xy) for xy in (found.places - (low + high) / 2) * scale]
    radius = 5.5 if len(points) <= 60 else 4 if len(points) <= 300 else 2.8
    painter.setPen(QPen(theme().colour("quiet"), 1, Qt.PenStyle.DashLine))
    painter.drawLine(*(points[row] for row in shown.pair))
    for row, at in enumerate(points):
        _marker(painter, at, int(shown.of[row]), radius, row in shown.pair)
    dots = [QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius) for at in points]
    taken = list(dots)
    for row in dict.fromkeys([*shown.pair, *range(len(points) * (len(points) <= _MOST_LABELS))]):
        text = metrics.elidedText(found.label(row), Qt.TextElideMode.ElideMiddle, 150)
        width, gap = metrics.horizontalAdvance(text), radius + 5
        corners = (gap, -7), (-gap - width, -7), (-width / 2, gap), (-width / 2, -gap - 14)
        boxes = [QRectF(points[row] + QPointF(*at), QSizeF(width, 14)) for at in corners]
        boxes = [box for box in boxes if room.contains(box)]
        free = [box for box in boxes if not any(map(box.intersects, taken))]
        for box in (free or boxes * (row in shown.pair))[:1]:
            taken.append(box)
            colour = "text" if row in shown.pair else "quiet"
            write(painter, QPointF(box.left(), box.center().y()), text, colour)
    return [shown.spot(dot.adjusted(-3, -3, 3, 3), row) for row, dot in enumerate(dots)]


def draw_tree(shown: Coloured, painter: QPainter, area: QRectF) -> list[Spot]:
    """The leaves are named if there is room for that."""
    found, metrics = shown.found, painter.fontMetrics()
    line = metrics.height()
    top = _legend(shown, painter, area) + 2 * line + 6
    step = (area.bottom() - top) / len(found.leaves)
    is_named, middle = step >= 0.8 * line, Qt.TextElideMode.ElideMiddle
    texts = [
        metrics.elidedText(found.label(row), middle, int(area.width() / 2.5)) * is_named
        for row in found.leaves
    ]
    right = area.right() - max(map(metrics.horizontalAdvance, texts)) - 22
    widest = max(found.branches[..., 0].max(), 1e-6)
    scale = (right - area.left() - 20) / widest
    write(painter, QPointF(8, top - 1.5 * line - 4), tr("Cosine Delta"), "quiet")
    for tick in linear_ticks(0, widest, 6):
        x, text = right - tick * scale, tick_label(tick)
        write(
            painter, QPointF(x - metrics.horizontalAdvance(text) / 2, top - line / 2), text, "quiet"
        )
        painter.setPen(QPen(theme().colour("border"), 0.8))
        painter.drawLine(QLineF(x, top, x, area.bottom()))
    painter.setPen(QPen(theme().colour("quiet"), 1.2))
    for corners in found.branches.tolist():
        points = [QPointF(right - delta * scale, top + (y + 0.5) * step) for delta, y in corners]
        painter.drawPolyline(QPolygonF(points))
    spots = []
    for place, (row, text) in enumerate(zip(found.leaves, texts, strict=True)):
        at = QPointF(right, top + (place + 0.5) * step)
        _marker(painter, at, int(shown.of[row]), min(max(step / 2, 2), 4.5), row in shown.pair)
        write(painter, at + QPointF(12, 0), text, "link" if row in shown.pair else "text")
        box = QRectF(right - 9, at.y() - step / 2, area.right() - right + 9, step)
        spots.append(shown.spot(box, row))
    return spots


def _legend(shown: Coloured, painter: QPainter, area: QRectF) -> float:
    """Gives its height. There is none if each document has a colour of its own."""
    named = shown.values if len(shown.values) < len(shown.of) else []
    series = [Series(value, (), (), n) for n, value in enumerate(named)]
    keys = flow_legend(painter.fontMetrics(), series, shown.found.remark(), int(area.width()), 5)
    for at, text, own in keys:
        if own:
            _marker(painter, at + QPointF(12, 0), int(own.colour), 4.5, False)
        write(painter, at + QPointF(22 * bool(own), 0), text, "text" if own else "quiet")
    return keys[-1].at.y() + painter.fontMetrics().height() if keys else 0


def _marker(painter: QPainter, at: QPointF, value: int, radius: float, ringed: bool) -> None:
    painter.setPen(QPen(theme().colour("surface"), 0.8))
    painter.setBrush(theme().colour(value, 0.9))
    if shape := value // len(SERIES) % (len(_SHAPES) + 1):
        corners = [at + QPointF(x, y) * radius * 0.9 for x, y in _SHAPES[shape - 1]]
        painter.drawPolygon(QPolygonF(corners))
    else:
        painter.drawEllipse(at, radius, radius)
    if ringed:
        painter.setPen(QPen(theme().colour("text"), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(at, radius + 3, radius + 3)
