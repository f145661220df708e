"""The text of the guessing game in large type: what is shown, what was guessed, and the gap."""

import re

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from lmstudio.base.display import visible
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import UNCLIPPED
from lmstudio.inference.guessing import Game, forms

_UNBROKEN = re.compile(r"[^\s\u2e80-\uffef]{1,20}\s?|.[，。！？：；、”]*", re.DOTALL)


def paint_game(game: Game, painter: QPainter, area: QRectF) -> list[Spot]:
    """The last lines that fit. Under a character stands the number of guesses that it took."""
    is_short = len((game.opening + game.hidden).encode()) * area.height() < 30 * area.width()
    pitch = min(area.height() / (2 if is_short else 3), area.width() / 10)
    large, small = QFont(painter.font()), QFont(painter.font())
    large.setPixelSize(max(round(0.6 * pitch), 8))
    small.setPixelSize(max(round(0.22 * pitch), 6))
    small.setBold(True)
    metrics, text = QFontMetricsF(large), game.opening + game.hidden[: game.place]
    places, line, x = [], 0, 0.0  # for each character: its line, its left edge and its width
    for word in _UNBROKEN.findall(text + "M" * (not game.is_over)):
        widths = [metrics.horizontalAdvance(_drawn(character)) for character in word]
        if x and x + sum(widths) > area.width() - pitch / 2:
            line, x = line + 1, 0.0
        for width in widths:
            places.append((line, x, width))
            x += width
    top = area.top() - max(line + 1 - int(area.height() / pitch + 0.01), 0) * pitch
    for number, (line, x, width) in enumerate(places):
        box = QRectF(area.left() + 4 + x, top + line * pitch + 2, width, 0.74 * pitch)
        place = number - len(game.opening)
        if box.top() < area.top():
            continue
        painter.setFont(large)
        if number == len(text):
            box = QRectF(box.topLeft() + QPointF(3, 0), box.size())
            painter.setPen(QPen(theme().colour("accent"), 2))
            painter.setBrush(theme().colour("wash"))
            painter.drawRoundedRect(box, 6, 6)
            painter.drawText(box, UNCLIPPED, "?")
            continue
        painter.setPen(theme().colour("quiet" if place < 0 else "text"))
        painter.drawText(box, UNCLIPPED, _drawn(text[number]))
        if place >= 0:
            tried = game.tried[place]
            found = forms(text[number])[0] in tried
            painter.setFont(small)
            painter.setPen(theme().colour("link" if found else "error"))
            below = QRectF(box.left(), box.bottom(), width, 0.22 * pitch)
            painter.drawText(below, UNCLIPPED, str(len(tried)) if found else "×")
    return []


def _drawn(character: str) -> str:
    return character if character == " " else visible(character)
