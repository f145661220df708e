"""A plot drawn afresh for a page, at any size, with plain lines and real text."""

import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen, QPolygonF

from lmstudio.gui.theme import theme
from lmstudio.gui.widgets import annotations
from lmstudio.gui.widgets.axis import Axis
from lmstudio.gui.widgets.layout import elided
from lmstudio.gui.widgets.series import STROKE, Frame, Series

_GAP = 6


class Drawn(Protocol):
    """What a figure takes from a plot."""

    across: Axis
    up: Axis
    series: Sequence[Series]
    levels: Sequence[tuple[str, float]]
    bands: Sequence[tuple[str, float, float]]
    titles: tuple[str, str]
    note: str

    def frame(self) -> Frame: ...
    def paint_notes(self, painter: QPainter, frame: Frame) -> None: ...


def paint_figure(plot: Drawn, painter: QPainter, page: QRectF) -> None:
    metrics, shown = painter.fontMetrics(), plot.frame()
    line, (x_title, y_title) = metrics.height(), plot.titles
    most_lines = max(int(page.height() / 2.5 / (line + 2)), 1)
    legend = annotations.flow_legend(metrics, plot.series, plot.note, int(page.width()), most_lines)
    top = (legend[-1].at.y() + line if legend else line / 2) + line * bool(plot.bands)
    bottom = page.height() - (line + _GAP) * (1 + bool(x_title))
    rows = _ticks(plot.up, shown.bottom_top, bottom - top, metrics, page.width() / 3)
    left = (line + _GAP) * bool(y_title) + _GAP + _widest(metrics, [text for _, text in rows])
    right = page.width() - 18 - _widest(metrics, [name for name, _ in plot.levels])
    area = QRectF(left, top, max(right - left, 1), max(bottom - top, 1))
    frame = Frame(area, plot.across, plot.up, shown.left_right, shown.bottom_top)
    columns = _ticks(plot.across, shown.left_right, area.width(), metrics, page.width())

    _paint_axes(painter, frame, rows, columns, page)
    painter.setPen(theme().colour("text"))
    below = QRectF(0, page.height() - line, page.width(), line)
    _centred(painter, below, area.center().x(), x_title)
    painter.save()
    painter.rotate(-90)
    beside = QRectF(-page.height(), 0, page.height() - top, line)  # up to the legend
    _centred(painter, beside, -area.center().y(), y_title)
    painter.restore()
    painter.save()
    painter.setClipRect(area)
    for series in plot.series:
        _paint_series(painter, frame, series)
    painter.restore()
    annotations.paint_legend(painter, legend, _pen)
    plot.paint_notes(painter, frame)


def _pen(series: Series) -> QPen:
    pen = annotations.series_pen(series.colour, series.style, 0.8)
    pen.setCosmetic(False)  # so that it is as bold at any resolution
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen


def _widest(metrics: QFontMetrics, texts: list[str]) -> int:
    return max(map(metrics.horizontalAdvance, texts), default=0)


def _ticks(
    axis: Axis, ends: tuple[float, float], size: float, metrics: QFontMetrics, room: float
) -> list[tuple[float, str]]:
    places = axis.tickValues(*ends, size)[0][1]
    texts = axis.tickStrings(places, 1, 1)
    short = [metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(room)) for text in texts]
    return list(zip(places, short, strict=True))


def _paint_axes(
    painter: QPainter,
    frame: Frame,
    rows: list[tuple[float, str]],
    columns: list[tuple[float, str]],
    page: QRectF,
) -> None:
    area, metrics = frame.area, painter.fontMetrics()
    labels: list[tuple[QRectF, str]] = []
    painter.setPen(QPen(theme().colour("border"), 0.6))
    for place, text in rows:
        y, width = float(frame.y(place)), metrics.horizontalAdvance(text)
        if not frame.up.names:
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        left = area.left() - _GAP - width
        labels.append((QRectF(left, y - metrics.height() / 2, width, metrics.height()), text))
    for place, text in columns:
        x, width = float(frame.x(place)), metrics.horizontalAdvance(text)
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        left = min(x - width / 2, page.width() - width)
        labels.append((QRectF(left, area.bottom() + _GAP / 2, width, metrics.height()), text))
    painter.setPen(QPen(theme().colour("disabled"), 0.8))
    painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
    taken: list[QRectF] = []
    for box, text in labels:
        if not any(box.adjusted(-3, 2, 3, -2).intersects(other) for other in taken):
            taken.append(box)
            annotations.write(painter, QPointF(box.left(), box.center().y()), text, "quiet")


def _centred(painter: QPainter, room: QRectF, middle: float, text: str) -> None:
    text = elided(painter.fontMetrics(), text, room.width())
    width = painter.fontMetrics().horizontalAdvance(text)
    left = min(max(middle - width / 2, room.left()), room.right() - width)
    annotations.write(painter, QPointF(left, room.center().y()), text, "text")


def _paint_series(painter: QPainter, frame: Frame, series: Series) -> None:
    pen = _pen(series)
    painter.setPen(pen)
    if series.style == "ticks":
        ends = (frame.pixels(series.x, np.add(series.y, half)) for half in (-STROKE, STROKE))
        painter.drawLines([QLineF(*line) for line in np.hstack(list(ends)).tolist()])
        return
    points = list(itertools.starmap(QPointF, frame.pixels(series.x, series.y).tolist()))
    if series.style not in ("points", "spots", "bars"):
        painter.drawPolyline(QPolygonF(points))
    if series.style in ("points", "spots", "dots") or (len(points) == 1 and series.style != "bars"):
        radius = 1.8 if series.style == "points" else 3
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(pen.color())
        for point in points:
            painter.drawEllipse(point, radius, radius)
