"""The network unrolled over the last few tokens, with its equations and shared matrices."""

import math
from html import escape
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QTextBrowser, QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import InspectView, Subject
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.heat_map import heat_image
from lmstudio.gui.widgets.layout import LEFT, RIGHT, beside, elided, subscripted
from lmstudio.inference.inspection import Inspection, prediction_after
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import Unrolls

_GUTTER, _COLUMN, _GUESSES, _MOST_LAYERS = 104, 108, 3, 4


class UnrolledView(InspectView):
    needs = Unrolls

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.diagram, self.equations = Diagram(), Equations()
        self.arrange(beside((self.diagram, 7), (self.equations, 4)))
        self.diagram.picked.connect(self.token_picked)

    def follow(self, subject: Subject) -> None:
        self.equations.describe(subject.inspection.model)
        self.diagram.show_step(subject.inspection, subject.position)


class Diagram(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("The unrolled network"))
        self.setMinimumSize(_GUTTER + 2 * _COLUMN, 230)
        self._inspection: Inspection | None = None
        self._position = 0

    @property
    def _gutter(self) -> float:
        return _GUTTER * theme().zoom

    def show_step(self, inspection: Inspection, position: int) -> None:
        self._inspection, self._position = inspection, position
        self.update()

    def _shown(self) -> tuple[range, float]:
        """The positions that have a column, and a column's width."""
        count = min(max(int((self.width() / theme().zoom - _GUTTER) / _COLUMN), 1), 9)
        first = max(self._position - count + 1, 0)
        return range(first, self._position + 1), (self.width() - self._gutter) / count

    def mousePressEvent(self, event: QMouseEvent) -> None:
        positions, width = self._shown()
        if 0 <= (column := int((event.position().x() - self._gutter) // width)) < len(positions):
            self.picked.emit(positions[column])

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (inspection := self._inspection):
            return
        core, line = inspection.model.core, self.fontMetrics().height()
        if not isinstance(core, Unrolls):
            return
        (positions, width), depth = self._shown(), len(inspection.trace)
        layers, hidden = list(range(depth))[-_MOST_LAYERS:], inspection.trace[0]["hidden"].shape[1]
        names = [tr("Token"), _shaped(tr("Input X"), len(core.input_of(0)))]
        names += [
            _shaped(tr("State H {n}", n=n + 1) if depth > 1 else tr("State H"), hidden)
            for n in layers
        ]
        names += [_shaped(tr("Output"), len(inspection.model.vocabulary)), "Softmax"]
        shares = np.array([1.0, 0.8, *[1.6] * len(layers), 0.8])
        room = (self.height() - 8 - _GUESSES * line - 6) / (shares.sum() + 0.75 * len(shares))
        heights = [*(shares * room), _GUESSES * line + 6]
        tops = self.height() - 4 - np.cumsum(heights) - np.arange(len(heights)) * 0.75 * room
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme().colour("quiet"))
            for name, top, height in zip(names, tops, heights, strict=True):
                words = name if 1.55 * room >= 2 * line else name.partition("\n")[0]
                box = QRectF(0, top - line, self._gutter, height + 2 * line)
                painter.drawText(box, LEFT, words)  # the shape is left out where rows are low
            for number, position in enumerate(positions):
                left = self._gutter + number * width
                if position == self._position:
                    column = QRectF(left + 4, 0, width - 8, self.height())
                    painter.fillRect(column, theme().colour("wash"))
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
        assert isinstance(model.core, Unrolls)
        states = [inspection.trace[layer]["hidden"][position] for layer in layers]
        _paint_vector(painter, boxes[1], model.core.input_of(token), rows=1)
        for box, state in zip(boxes[2:], states, strict=False):
            _paint_vector(painter, box, state, rows=max(int(math.sqrt(len(state) / 2)), 1))
            side = QPointF(box.left(), box.center().y())
            _arrow(painter, side - QPointF(21, 0), side - QPointF(1, 0), "accent")
        _paint_vector(painter, boxes[-2], log_probs - log_probs.mean(), rows=1)
        for lower, upper in pairwise(boxes):
            x = lower.center().x()
            _arrow(painter, QPointF(x, lower.top() - 1), QPointF(x, upper.bottom() + 1), "disabled")
        painter.setPen(theme().colour("edge"))
        painter.drawRoundedRect(boxes[0], 4, 4)
        painter.setPen(theme().colour("text"))

        def name_of(token: int, width: float) -> str:
            return elided(self.fontMetrics(), visible(model.vocabulary.tokens[token]), width)

        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.drawText(boxes[0], centred, name_of(token, boxes[0].width()))
        actual, softmax = inspection.ids[position + 1 : position + 2], boxes[-1]
        for rank, guess in enumerate(np.argsort(-log_probs)[:_GUESSES].tolist()):
            chance, height = math.exp(log_probs[guess]), softmax.height() / _GUESSES
            box = QRectF(softmax.left(), softmax.top() + rank * height, softmax.width(), height - 1)
            bar = QRectF(box.left(), box.top(), box.width() * chance, box.height())
            painter.fillRect(bar, theme().colour(2 if guess in actual else 0, 0.35))
            painter.drawText(box.adjusted(2, 0, 0, 0), LEFT, name_of(guess, box.width() - 34))
            painter.drawText(box, RIGHT, f"{chance:.0%}")


def _shaped(name: str, width: int) -> str:
    return f"{name}\n1 × {width:,}"


def _paint_vector(painter: QPainter, box: QRectF, values: Floats, rows: int) -> None:
    columns = min(len(values) // rows, 256)
    grid = values[: rows * columns]
    if len(values) > 2 * rows * columns:
        # A long vector is folded by its largest value in each cell, so that a one-hot input shows.
        grid = np.array([cell[np.abs(cell).argmax()] for cell in np.array_split(values, len(grid))])
    painter.drawImage(box, heat_image(grid.reshape(rows, columns) / (np.abs(values).max() or 1)))
    painter.setPen(theme().colour("edge"))
    painter.drawRect(box)


def _arrow(painter: QPainter, start: QPointF, end: QPointF, colour: str) -> None:
    along = (end - start) / (math.hypot((end - start).x(), (end - start).y()) or 1) * 4
    across = QPointF(-along.y(), along.x())
    painter.setPen(QPen(theme().colour(colour), 1.5))
    painter.drawLine(start, end)
    painter.drawPolyline([end - along + across, end, end - along - across])


class Equations(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Equations and shared matrices"))
        self.setMinimumWidth(250)
        self._shown: object = None

    def describe(self, model: TextModel) -> None:
        architecture = model.architecture
        if architecture == self._shown or not isinstance(model.core, Unrolls):
            return
        self._shown, (lines, note, matrices) = architecture, model.core.equations()
        rows = [
            (subscripted(symbol), " × ".join(f"{n:,}" for n in shape), f"{math.prod(shape):,}")
            for symbol, shape in matrices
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
