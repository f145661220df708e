"""What is written on a plot: legend, level lines, labelled points and the hover read-out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from lmstudio.base.arrays import Floats
from lmstudio.base.axes import spread
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import elided
from lmstudio.gui.widgets.series import Series

_SWATCH = 18
_LEADER_STEPS = (7, 12, 17, 22, 28, 34)  # pixels up and to the right where a label may find room
_WIDTHS = {"line": 2.2, "dots": 2.2, "dashed": 1.4, "dotted": 1.4, "bars": 8}
_STRENGTHS = {"faint": 0.55, "points": 0.5}
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


def series_pen(colour: int | str, style: str, density: float = 1) -> QPen:
    """Its width is in the device's pixels, of which there are `density` to one of the window's."""
    width = _WIDTHS.get(style, 1)
    pen = QPen(
        theme().colour(colour, _STRENGTHS.get(style, 1)),
        width * density,
        _DASHES.get(style, Qt.PenStyle.SolidLine),
    )
    pen.setCosmetic(True)
    if style == "bars":
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


class Key(NamedTuple):
    """An entry of a legend. One without a series is a note."""

    at: QPointF
    text: str
    series: Series | None


def flow_legend(
    metrics: QFontMetrics, series: Sequence[Series], note: str, width: int, lines: int = 4
) -> list[Key]:
    """Lay entries out in lines above the plot, where they cover no data.

    If they need too many lines, their names are shortened until all of them have a place.
    """
    entries = [(each.name, each) for each in series if each.name] + [(note, None)] * bool(note)
    placed: list[Key] = []
    for room in (min(width - 40, 420), *(width // n - _SWATCH - 24 for n in (2, 3, 4))):
        placed, x, line = [], 8, 0
        for name, own in entries:
            text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)
            needed = (_SWATCH + 6) * bool(own) + metrics.horizontalAdvance(text)
            if x > 8 and x + needed > width:
                x, line = 8, line + 1
            if line < lines:
                placed.append(Key(QPointF(x, (line + 0.55) * (metrics.height() + 2)), text, own))
            x += needed + 14
        if len(placed) == len(entries):
            break
    return placed


def paint_legend(
    painter: QPainter, legend: Sequence[Key], pen_for: Callable[[Series], QPen]
) -> None:
    for at, text, series in legend:
        if not series:
            write(painter, at, text, "quiet")
            continue
        if series.style in ("points", "spots"):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(pen_for(series).color())
            painter.drawEllipse(at + QPointF(_SWATCH - 4, 0), 3, 3)
        else:
            painter.setPen(pen_for(series))
            painter.drawLine(at, at + QPointF(_SWATCH, 0))
        write(painter, at + QPointF(_SWATCH + 6, 0), text, "text")


def paint_bands(painter: QPainter, area: QRectF, bands: Sequence[tuple[str, float, float]]) -> None:
    """Every other one is tinted, and each has its name above the plot if there is room."""
    metrics = painter.fontMetrics()
    for number, (name, left, right) in enumerate(bands):
        box = QRectF(left, area.top(), right - left, area.height()) & area
        if number % 2:
            painter.fillRect(box, theme().colour("quiet", 0.08))
        if box.width() > 60:
            text = elided(metrics, name, int(box.width()) - 8)
            start = box.center().x() - metrics.horizontalAdvance(text) / 2
            write(painter, QPointF(start, area.top() - metrics.height() / 2 - 1), text, "quiet")


def paint_levels(painter: QPainter, area: QRectF, levels: Sequence[tuple[str, float]]) -> None:
    heights = spread([-y for _, y in levels], painter.fontMetrics().height() - 1)
    for (name, y), height in zip(levels, heights, strict=True):
        painter.setPen(QPen(theme().colour("quiet", 0.7), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.drawLine(QLineF(area.right(), y, area.right() + 7, -height))
        write(painter, QPointF(area.right() + 10, -height), name, "quiet")


def paint_marks(
    painter: QPainter, area: QRectF, marks: Sequence[tuple[QPointF, str, bool]], curves: Floats
) -> None:
    """A label goes where it touches no curve and no earlier label, or is left out.

    `curves` are [points, 2] pixels. The label of a ringed mark is never left out.
    """
    metrics = painter.fontMetrics()
    taken = [QRectF(at.x() - 6, at.y() - 6, 12, 12) for at, _, ringed in marks if ringed]
    leaders: list[QLineF] = []
    for at, text, ringed in marks:
        text = elided(metrics, text, min(220, area.width()))
        size = QSizeF(metrics.horizontalAdvance(text) + 4, metrics.height())
        boxes = [
            QRectF(at + QPointF(step - 4, -step - size.height()), size) for step in _LEADER_STEPS
        ]
        boxes = [box.translated(_into(area, box)) for box in boxes]
        free = [box for box in boxes if not _touches(box, at, taken, leaders, curves)]
        for box in (free or boxes * ringed)[:1] if text else ():
            taken.append(box)
            leaders.append(_leader(at, box))
            painter.setPen(QPen(theme().colour("quiet", 0.6), 0.7))
            painter.drawLine(leaders[-1])
            colour = "text" if ringed else "quiet"
            write(painter, QPointF(box.left() + 2, box.center().y()), text, colour)
    painter.setPen(QPen(theme().colour("text"), 1.6))
    painter.setBrush(theme().colour("surface"))
    for at, _, ringed in marks:
        if ringed:
            painter.drawEllipse(at, 4.5, 4.5)


def _into(area: QRectF, box: QRectF) -> QPointF:
    return QPointF(min(area.right() - box.right(), 0), max(area.top() - box.top(), 0))


def _leader(at: QPointF, box: QRectF) -> QLineF:
    return QLineF(at, QPointF(min(max(at.x(), box.left() + 2), box.right()), box.bottom() - 2))


def _touches(
    box: QRectF, at: QPointF, taken: Sequence[QRectF], leaders: Sequence[QLineF], curves: Floats
) -> bool:
    """The label itself, or the line that would lead to it from its point."""
    inside = (curves > (box.left(), box.top() + 1)) & (curves < (box.right(), box.bottom() - 1))
    return (
        bool(np.all(inside, axis=1).any())
        or any(box.intersects(other) or _crosses(_leader(at, box), other) for other in taken)
        or any(_crosses(leader, box) for leader in leaders)
    )


def _crosses(line: QLineF, box: QRectF) -> bool:
    """Beyond its first few pixels, which may lie in the ring around its own point."""
    if not box.intersects(QRectF(line.p1(), line.p2()).normalized().adjusted(-1, -1, 1, 1)):
        return False
    steps = np.arange(9, line.length(), 2) / max(line.length(), 1)
    return any(box.contains(line.pointAt(step)) for step in steps.tolist())


def paint_readout(
    painter: QPainter, area: QRectF, at: QPointF, text: str, colour: int | str
) -> None:
    box = QRectF(painter.fontMetrics().boundingRect(0, 0, 2000, 2000, 0, text))
    box.adjust(0, 0, 16, 10)
    box.moveBottomLeft(at + QPointF(10, -8))
    if box.right() > area.right():
        box.moveRight(at.x() - 10)
    box.moveTop(max(box.top(), 0))
    painter.setPen(theme().colour("edge"))
    painter.setBrush(theme().colour("surface"))
    painter.drawRoundedRect(box, 5, 5)
    painter.setBrush(theme().colour(colour))
    painter.drawEllipse(at, 4, 4)
    painter.setPen(theme().colour("text"))
    painter.drawText(box.adjusted(8, 5, 0, 0), 0, text)


def write(painter: QPainter, left_middle: QPointF, text: str, colour: str) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(theme().colour(colour))
    painter.drawText(left_middle + QPointF(0, (metrics.ascent() - metrics.descent()) / 2), text)
