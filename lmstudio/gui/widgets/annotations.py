"""What is written on a plot: legend, level lines, labelled points and the hover read-out."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from lmstudio.base.axes import spread
from lmstudio.gui.theme import theme

_SWATCH = 18
_LEGEND_LINES = 3
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


def series_pen(colour: int | str, style: str, density: float = 1) -> QPen:
    """Its width is in the device's pixels, of which there are `density` to one of the window's."""
    width = 2.2 if style in ("line", "dots") else 1.4 if style in _DASHES else 1
    pen = QPen(
        theme().colour(colour, 0.55 if style == "faint" else 1),
        width * density,
        _DASHES.get(style, Qt.PenStyle.SolidLine),
    )
    pen.setCosmetic(True)
    return pen


def flow_legend(
    metrics: QFontMetrics, entries: Sequence[tuple[str, QPen]], width: int
) -> list[tuple[QPointF, str, QPen]]:
    """Lay entries out in lines above the plot, where they cover no data."""
    placed, x, line = [], 8, 0
    for name, pen in entries:
        text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, min(width - 40, 420))
        needed = _SWATCH + 6 + metrics.horizontalAdvance(text)
        if x > 8 and x + needed > width:
            x, line = 8, line + 1
        if line < _LEGEND_LINES:
            placed.append((QPointF(x, (line + 0.55) * (metrics.height() + 2)), text, pen))
        x += needed + 16
    return placed


def paint_legend(painter: QPainter, legend: Sequence[tuple[QPointF, str, QPen]]) -> None:
    for at, text, pen in legend:
        painter.setPen(pen)
        painter.drawLine(at, at + QPointF(_SWATCH, 0))
        _write(painter, at + QPointF(_SWATCH + 6, 0), text, "text")


def paint_levels(painter: QPainter, area: QRectF, levels: Sequence[tuple[str, float]]) -> None:
    heights = spread([-y for _, y in levels], painter.fontMetrics().height() - 3)
    for (name, y), height in zip(levels, heights, strict=True):
        painter.setPen(QPen(theme().colour("quiet", 0.7), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.drawLine(QLineF(area.right(), y, area.right() + 7, -height))
        _write(painter, QPointF(area.right() + 10, -height), name, "quiet")


def paint_marks(
    painter: QPainter, area: QRectF, marks: Sequence[tuple[QPointF, str, bool]]
) -> None:
    """Earlier marks win where two labels would overlap."""
    metrics = painter.fontMetrics()
    taken: list[QRectF] = []
    for at, text, ringed in marks:
        if ringed:
            painter.setPen(QPen(theme().colour("text"), 1.6))
            painter.setBrush(theme().colour("surface"))
            painter.drawEllipse(at, 4.5, 4.5)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 220)
        box = QRectF(
            at.x() + 3,
            at.y() - metrics.height() - 3,
            metrics.horizontalAdvance(text) + 4,
            metrics.height(),
        )
        box.moveRight(min(box.right(), area.right()))
        if not any(box.intersects(other) for other in taken):
            taken.append(box)
            _write(
                painter, QPointF(box.left(), box.center().y()), text, "text" if ringed else "quiet"
            )


def paint_readout(
    painter: QPainter, area: QRectF, at: QPointF, text: str, colour: int | str
) -> None:
    box = QRectF(painter.fontMetrics().boundingRect(0, 0, 2000, 2000, 0, text)).adjusted(
        0, 0, 16, 10
    )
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


def _write(painter: QPainter, left_middle: QPointF, text: str, colour: str) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(theme().colour(colour))
    painter.drawText(left_middle + QPointF(0, (metrics.ascent() - metrics.descent()) / 2), text)
