"""The next-token bars of two models, in pairs on one scale."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from lmstudio.base.display import percent, visible
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import LEFT, RIGHT, elided
from lmstudio.inference.holding import Change


def draw_changes(rows: list[Change], paired: bool, painter: QPainter, area: QRectF) -> list[Spot]:
    small, large = painter.font(), painter.font()
    line, height = painter.fontMetrics().height(), area.height() / max(len(rows), 6)
    growth = min(max(height / line / 1.6, 1), 1.7)
    large.setPixelSize(round(painter.fontInfo().pixelSize() * growth))  # a figure has no points
    figure = painter.fontMetrics().horizontalAdvance("<0.01%") + 12
    painter.setFont(large)
    names = [elided(painter.fontMetrics(), visible(row.token), area.width() / 3) for row in rows]
    left = max(map(painter.fontMetrics().horizontalAdvance, names)) + 16
    scale = (area.width() - left - figure) / (max(max(row[1:]) for row in rows) or 1)
    thick = min(height * 0.4, 1.5 * line)
    for number, (row, name) in enumerate(zip(rows, names, strict=True)):
        painter.setFont(large)
        painter.setPen(theme().colour("text"))
        painter.drawText(QRectF(0, number * height, left - 10, height), RIGHT, name)
        painter.setFont(small)
        painter.setPen(theme().colour("quiet"))
        for side, chance in enumerate([row.before, row.after][: 1 + paired]):
            top = (number + 0.5) * height + (side - 1 if paired else -0.5) * thick
            bar = QRectF(left, top, max(chance * scale, 1.5), thick - 1)
            painter.fillRect(bar, theme().colour(side))
            words = QRectF(bar.right() + 6, top, figure, thick)
            painter.drawText(words, LEFT | Qt.TextFlag.TextDontClip, percent(chance))
    painter.setFont(small)
    return []
