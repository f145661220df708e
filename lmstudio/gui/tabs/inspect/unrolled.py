"""The network unrolled over the last few tokens, with its equations and shared matrices."""

import math
import re
from html import escape
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QTextBrowser, QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.heat_map import heat_image
from lmstudio.inference.inspection import Inspection, prediction_after
from lmstudio.models.architecture import Architecture
from lmstudio.models.cells import CELLS

_GUTTER, _COLUMN, _GUESSES, _MOST_LAYERS = 104, 108, 3, 4
_CENTRE = Qt.AlignmentFlag.AlignCenter
_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_SYMBOLS = {
    "embedding.weight": "E",
    "decoder.weight": "W_hq",
    "decoder.bias": "b_q",
    "decoder.projection": "W_p",
}
_LAYER_SYMBOLS = {
    "weight_ih_l0": "W_x",
    "weight_hh_l0": "W_h",
    "bias_ih_l0": "b_x",
    "bias_hh_l0": "b_h",
}


class Diagram(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The unrolled network")
        self.setMinimumSize(_GUTTER + 2 * _COLUMN, 230)
        self._inspection: Inspection | None = None
        self._position = 0

    def show_step(self, inspection: Inspection, position: int) -> None:
        self._inspection, self._position = inspection, position
        self.update()

    def _shown(self) -> tuple[range, float]:
        """The positions that have a column, and a column's width."""
        count = min(max((self.width() - _GUTTER) // _COLUMN, 1), 9)
        first = max(self._position - count + 1, 0)
        return range(first, self._position + 1), (self.width() - _GUTTER) / count

    def mousePressEvent(self, event: QMouseEvent) -> None:
        positions, width = self._shown()
        if 0 <= (column := int((event.position().x() - _GUTTER) // width)) < len(positions):
            self.picked.emit(positions[column])

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (inspection := self._inspection):
            return
        model, line = inspection.model, self.fontMetrics().height()
        architecture, (positions, width) = model.architecture, self._shown()
        layers = list(range(architecture.layers))[-_MOST_LAYERS:]
        names = ["Token", f"Input X\n1 × {architecture.inputs:,}"]
        names += [
            f"State H{f' {n + 1}' * (architecture.layers > 1)}\n1 × {architecture.hidden:,}"
            for n in layers
        ]
        names += [f"Output\n1 × {architecture.vocabulary:,}", "Softmax"]
        shares = np.array([1.0, 0.8, *[1.6] * len(layers), 0.8])
        room = (self.height() - 8 - _GUESSES * line - 6) / (shares.sum() + 0.75 * len(shares))
        heights = [*(shares * room), _GUESSES * line + 6]
        tops = self.height() - 4 - np.cumsum(heights) - np.arange(len(heights)) * 0.75 * room
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme().colour("quiet"))
            for name, top, height in zip(names, tops, heights, strict=True):
                painter.drawText(QRectF(0, top - line, _GUTTER, height + 2 * line), _MIDDLE, name)
            for number, position in enumerate(positions):
                left = _GUTTER + number * width
                if position == self._position:
                    painter.fillRect(
                        QRectF(left + 4, 0, width - 8, self.height()), theme().colour("wash")
                    )
                boxes = [
                    QRectF(left + 11, top, width - 22, height)
                    for top, height in zip(tops, heights, strict=True)
                ]
                self._paint_column(painter, inspection, position, layers, boxes)

    def _paint_column(
        self,
        painter: QPainter,
        inspection: Inspection,
        position: int,
        layers: list[int],
        boxes: list[QRectF],
    ) -> None:
        model, token = inspection.model, int(inspection.ids[position])
        log_probs = prediction_after(inspection, position)
        embedding = model.weights.get("embedding.weight")
        given = np.arange(len(log_probs)) == token if embedding is None else embedding[token]
        states = [inspection.trace[layer]["hidden"][position] for layer in layers]
        _paint_vector(painter, boxes[1], given.astype(float), rows=1)
        for box, state in zip(boxes[2:], states, strict=False):
            _paint_vector(painter, box, state, rows=max(int(math.sqrt(len(state) / 2)), 1))
            _arrow(
                painter,
                QPointF(box.left() - 21, box.center().y()),
                QPointF(box.left() - 1, box.center().y()),
                "accent",
            )
        _paint_vector(painter, boxes[-2], log_probs - log_probs.mean(), rows=1)
        for lower, upper in pairwise(boxes):
            _arrow(
                painter,
                QPointF(lower.center().x(), lower.top() - 1),
                QPointF(upper.center().x(), upper.bottom() + 1),
                "disabled",
            )
        painter.setPen(theme().colour("edge"))
        painter.drawRoundedRect(boxes[0], 4, 4)
        painter.setPen(theme().colour("text"))
        painter.drawText(
            boxes[0],
            _CENTRE | Qt.TextFlag.TextDontClip,
            self._fit(model.vocabulary.tokens[token], boxes[0].width()),
        )
        actual = inspection.ids[position + 1 : position + 2]
        for rank, guess in enumerate(np.argsort(-log_probs)[:_GUESSES].tolist()):
            chance, height = math.exp(log_probs[guess]), boxes[-1].height() / _GUESSES
            box = QRectF(
                boxes[-1].left(), boxes[-1].top() + rank * height, boxes[-1].width(), height - 1
            )
            painter.fillRect(
                QRectF(box.left(), box.top(), box.width() * chance, box.height()),
                theme().colour(2 if guess in actual else 0, 0.35),
            )
            painter.drawText(
                box.adjusted(2, 0, 0, 0),
                _MIDDLE,
                self._fit(model.vocabulary.tokens[guess], box.width() - 34),
            )
            painter.drawText(box, _MIDDLE | Qt.AlignmentFlag.AlignRight, f"{chance:.0%}")

    def _fit(self, token: str, width: float) -> str:
        return self.fontMetrics().elidedText(
            visible(token), Qt.TextElideMode.ElideRight, int(width)
        )


def _paint_vector(painter: QPainter, box: QRectF, values: Floats, rows: int) -> None:
    columns = min(len(values) // rows, 256)
    # A long vector is folded by its largest value in each cell, so that a one-hot input shows.
    cells = np.array_split(values, rows * columns) if len(values) > 2 * rows * columns else None
    grid = (
        np.array([cell[np.abs(cell).argmax()] for cell in cells])
        if cells
        else values[: rows * columns]
    )
    painter.drawImage(box, heat_image(grid.reshape(rows, columns) / (np.abs(values).max() or 1)))
    painter.setPen(theme().colour("edge"))
    painter.drawRect(box)


def _arrow(painter: QPainter, start: QPointF, end: QPointF, colour: str) -> None:
    along = (end - start) / (math.hypot((end - start).x(), (end - start).y()) or 1) * 4
    across = QPointF(-along.y(), along.x())
    painter.setPen(QPen(theme().colour(colour), 1.5))
    painter.drawLine(start, end)
    painter.drawPolyline([end - along + across, end, end - along - across])


def _subscripted(text: str) -> str:
    return re.sub(r"_([\w−]+)", r"<sub>\1</sub>", escape(text))


class Equations(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Equations and shared matrices")
        self.setMinimumWidth(250)
        self._shown: Architecture | None = None

    def describe(self, architecture: Architecture) -> None:
        if architecture == self._shown:
            return
        self._shown = architecture
        output = "H_t" + " W_p" * architecture.projected + (" Eᵀ" if architecture.tied else " W_hq")
        lines = [*CELLS[architecture.kind].equations, f"P(next token) = softmax({output} + b_q)"]
        rows = []
        for name, shape in architecture.shapes().items():
            _, *layer, last = name.split(".")
            symbol = _SYMBOLS.get(name) or _LAYER_SYMBOLS[last] + f" ({int(layer[0]) + 1})" * (
                architecture.layers > 1
            )
            size = " × ".join(
                f"{n:,}" for n in (shape if name == "embedding.weight" else shape[::-1])
            )  # as in the equations
            rows.append((_subscripted(symbol), size, f"{math.prod(shape):,}"))
        rows.append(("<b>All</b>", "", f"<b>{architecture.parameters:,}</b>"))
        table = "".join(
            f"<tr><td>{a}</td><td>{b}</td><td align='right'>{c}</td></tr>" for a, b, c in rows
        )
        gates = " The gates' matrices lie side by side in W<sub>x</sub> and W<sub>h</sub>." * (
            architecture.kind in ("gru", "lstm")
        )
        self.setHtml(
            f"<b>{escape(architecture.summary)}</b><br>{'<br>'.join(map(_subscripted, lines))}"
            f"<p>Every step shares these weights.{gates}</p><table width='100%'>{table}</table>"
        )
