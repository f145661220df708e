"""The picture of an embedding map: each token at its place, as a dot where there is no room."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPen, QWheelEvent

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Diagram, Spot
from lmstudio.gui.widgets.layout import LEFT, UNCLIPPED, elided
from lmstudio.inference.embedding_map import KINDS, EmbeddingMap

_COLOURS: list[str | int] = ["text", 1, 0, 3, 5, 2]  # of each kind of token


def place_labels(centres: Floats, sizes: Floats, order: Sequence[int]) -> list[int]:
    """In order of importance, each label that covers none of those before it."""
    free, placed = np.isfinite(centres[:, 0]), []
    for n in order:
        if free[n]:
            placed.append(n)
            free &= (np.abs(centres - centres[n]) >= (sizes + sizes[n]) / 2).any(axis=1)
    return placed


class WordMap(Diagram):
    """A spot's key is its token. The wheel magnifies the part under the pointer."""

    def __init__(self) -> None:
        super().__init__(tr("Map of the embeddings"))
        self.map: EmbeddingMap | None = None
        self.stage = 0.0
        self._marked: list[int] = []  # places in the map: a token, and those nearest to it
        self._zoom, self._corner = 1.0, np.zeros(2)  # the corner as a share of the whole map

    def show_map(self, found: EmbeddingMap, marked: list[int]) -> None:
        same = self.map and self.map.tokens[:2] == found.tokens[:2]
        self.map, self._marked = found, [found.ids.tolist().index(each) for each in marked]
        places = self._places(QRectF(self.rect()), self.fontMetrics().height())
        if not same or np.isnan(places[self._marked[0], 0]):  # the chosen token must be in sight
            self._zoom, self._corner = 1.0, np.zeros(2)

        def numbers() -> tuple[list[str], list[list[object]]]:
            rows = zip(found.tokens, found.at(self.stage).tolist(), strict=True)
            return [tr("Token"), "x", "y"], [[t, *at] for t, at in rows if np.isfinite(at[0])]

        self.show_picture(self.heading, self._paint, numbers)

    def wheelEvent(self, event: QWheelEvent) -> None:
        pointer = np.array(event.position().toTuple()) / (self.width(), self.height())
        under = self._corner + pointer / self._zoom
        self._zoom = min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1), 30)
        self._corner = (under - pointer / self._zoom).clip(0, 1 - 1 / self._zoom)
        self.update()

    def _paint(self, painter: QPainter, area: QRectF) -> list[Spot]:
        assert self.map
        found, line = self.map, painter.fontMetrics().height()
        if len(set(found.kinds)) > 1:
            self._paint_legend(painter, QRectF(4, area.bottom() - line, area.width(), line))
            area = area.adjusted(0, 0, 0, -line - 4)
        font = QFont(painter.font())
        scale = 1.4 if max(map(len, found.tokens[4:]), default=1) == 1 else 1.0
        font.setPixelSize(round(painter.fontInfo().pixelSize() * scale))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        taken = {"", *found.tokens}  # a word's space is drawn only if it tells two tokens apart
        bare = (t if t.removeprefix(" ") in taken else t[1:] for t in found.tokens)
        names = [elided(metrics, visible(token), 9 * line) for token in bare]
        sizes = np.array([(metrics.horizontalAdvance(n) + 5, font.pixelSize() + 3) for n in names])
        sizes[self._marked] += (6, 4)
        centres = self._places(area, line)
        points = [QPointF(*at) for at in centres.tolist()]
        for count, n in enumerate(self._marked):  # each of these gets a label, if only nearby
            shift = np.copysign(sizes[n, 1] / 2, area.height() / 2 - centres[self._marked[0], 1])
            earlier = self._marked[:count]
            while (
                (abs(centres[earlier] - centres[n]) < (sizes[earlier] + sizes[n]) / 2).all(1).any()
            ):
                centres[n, 1] += shift
        placed = place_labels(centres, sizes, [*self._marked, *range(len(names))])
        boxes = {n: QRectF(*(centres[n] - sizes[n] / 2), *sizes[n]) for n in placed}
        dots = [n for n in np.flatnonzero(np.isfinite(centres[:, 0])).tolist() if n not in boxes]

        painter.setPen(Qt.PenStyle.NoPen)
        for n in dots:
            painter.setBrush(theme().colour(_COLOURS[found.kinds[n]], 0.22))
            painter.drawEllipse(points[n], 2.2, 2.2)
        painter.setPen(QPen(theme().colour("accent", 0.4), 1.2))
        for n in self._marked[1:]:
            if n in boxes and self._marked[0] in boxes:
                painter.drawLine(QLineF(points[self._marked[0]], boxes[n].center()))
        for n, box in boxes.items():
            chosen = n == self._marked[0]
            painter.setPen(Qt.PenStyle.NoPen)
            if n in self._marked:
                painter.setBrush(theme().colour("accent" if chosen else "selection"))
                painter.drawRoundedRect(box, 6, 6)
            else:
                painter.fillRect(box.adjusted(2, 1, -2, -1), theme().colour("surface", 0.8))
            colour = "text" if n in self._marked else _COLOURS[found.kinds[n]]
            painter.setPen(Qt.GlobalColor.white if chosen else theme().colour(colour))
            painter.drawText(box, UNCLIPPED, names[n])
        areas = {n: QRectF(points[n].x() - 4, points[n].y() - 4, 8, 8) for n in dots} | boxes
        return [Spot(box, found.tokens[n], visible(found.tokens[n])) for n, box in areas.items()]

    def _places(self, area: QRectF, line: int) -> Floats:
        """Every frame has the scale of the last. NaN for a token that is out of sight."""
        assert self.map
        last, room = self.map.frames[-1], np.array([area.width(), area.height()])
        margin = np.array([2.2 * line, 0.9 * line])
        shares = (self.map.at(self.stage) - last.min(0)) / np.maximum(np.ptp(last, axis=0), 1e-9)
        places = margin + shares.clip(0, 1) * (room - 2 * margin) - self._corner * room
        places *= self._zoom
        inside = ((places > 6) & (places < room - 6)).all(axis=1, keepdims=True)
        return np.where(inside, places, np.nan)

    def _paint_legend(self, painter: QPainter, box: QRectF) -> None:
        assert self.map
        for kind in sorted(set(self.map.kinds) - {0}):
            words = f"● {tr(KINDS[kind])}"
            painter.setPen(theme().colour(_COLOURS[kind]))
            painter.drawText(box, LEFT, words)
            box = box.translated(painter.fontMetrics().horizontalAdvance(words) + 14, 0)
