"""Painting a gradient's way back: for each model a lane, with a band for each of its states."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QLinearGradient, QPainter, QPainterPath

from lmstudio.base.arrays import Floats
from lmstudio.base.axes import tick_label
from lmstudio.base.display import figure, visible
from lmstudio.base.language import tr
from lmstudio.gui.tabs.inspect.step_drawing import arrow, fit_font
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import LEFT, RIGHT, UNCLIPPED, elided
from lmstudio.inference.backwards import EMBEDDING, Flow
from lmstudio.inference.inspection import quantity_name

Lane = tuple[str, Flow | None]  # a model's name, and its flow if it has a gradient
_DECADES = 3, 9  # the least and the most between a band of full width and one of none


class _Ruler(NamedTuple):
    """Places in the text, so that models which cut it differently line up."""

    starts: list[int]
    lefts: list[float]

    def xs(self, flow: Flow) -> Floats:
        """Of the earlier tokens that are on show, the nearest first."""
        middles = [(s.start + s.stop) / 2 for s in flow.earlier if s.start >= self.starts[0]]
        return np.asarray(np.interp(middles, self.starts, self.lefts))


class _Stage(NamedTuple):
    """What all the bands share."""

    ruler: _Ruler
    scale: tuple[float, float]  # the powers of ten of no width, and of the full width
    start: float  # where the gradient sets out
    front: float  # and how far left it has come


def band_name(quantity: str) -> str:
    return tr("Embeddings") if quantity == EMBEDDING else quantity_name(quantity)


def rounded(norm: float) -> str:
    digits = 2 if 1e-3 <= norm < 1e8 else 1
    return tick_label(float(f"{norm:.{digits}g}")) if math.isfinite(norm) else "∞"


def lines_needed(lanes: list[Lane]) -> float:
    return 2 + sum(1.4 + 3 * len(flow.norms if flow else ()) for _, flow in lanes)


def draw_flow(
    lanes: list[Lane], colours: Sequence[int], reached: float, painter: QPainter, area: QRectF
) -> list[Spot]:
    """The first lane has the chosen token. The gradient has `reached` a share of the way back."""
    fit_font(painter, area.height(), lines_needed(lanes))
    metrics, flows = painter.fontMetrics(), [flow for _, flow in lanes if flow]
    line, names = metrics.height(), [band_name(each) for flow in flows for each in flow.norms]
    gutter = min(max(map(metrics.horizontalAdvance, names), default=0), 6 * line) + 12
    text = QRectF(gutter, area.height() - 1.8 * line, area.width() - gutter - 4, 1.6 * line)
    ruler, spots = _paint_text(painter, flows[0], text)
    shown = [norms[: len(ruler.xs(flow))] for flow in flows for norms in flow.norms.values()]
    logs = np.log10([x for norms in shown for x in norms if 0 < x < math.inf] or [1.0])
    scale = (logs.max() - np.clip(np.ptp(logs) + 0.5, *_DECADES), logs.max())
    start = ruler.lefts[-2]
    stage = _Stage(ruler, scale, start, start - reached * (start - ruler.lefts[0] + 5))
    top, height = 0.0, (text.top() - len(lanes) * (line + 6)) / max(len(names), 1)
    for colour, (name, flow) in zip(colours, lanes, strict=False):
        heading = QRectF(0, top + 4, text.right(), line)
        _paint_heading(painter, heading, name, flow, colour)
        top += line + 6
        if not flow:
            continue
        for quantity in reversed(flow.norms):
            box = QRectF(0, top, gutter - 8, height - line)  # the figures go below
            painter.setPen(theme().colour("quiet"))
            painter.drawText(box, LEFT, elided(metrics, band_name(quantity), box.width()))
            spots += _paint_band(painter, stage, box, flow, flow.norms[quantity], colour)
            if quantity in ("hidden", EMBEDDING):  # where the loss comes in
                x, y = text.right() - line / 2, box.center().y()
                way = [QPointF(x, heading.bottom()), QPointF(x, y), QPointF(start, y)]
                arrow(painter, way, theme().colour("text"), 1.5)
            top += height
    return spots


def _paint_heading(
    painter: QPainter, box: QRectF, name: str, flow: Flow | None, colour: int
) -> None:
    metrics, line, loss = painter.fontMetrics(), box.height(), tr("has no gradient")
    if flow:
        token = elided(metrics, visible(flow.token.token), 6 * line)
        loss = tr("loss at “{token}”: {loss}", token=token, loss=figure(flow.loss))
    painter.fillRect(QRectF(0, box.top() + line / 4, line / 2, line / 2), theme().colour(colour))
    painter.setPen(theme().colour("text"))
    painter.drawText(box, RIGHT, loss)
    room = box.width() - metrics.horizontalAdvance(loss) - 2 * line
    painter.drawText(box.adjusted(line * 0.8, 0, 0, 0), LEFT, elided(metrics, name, room))


def _paint_text(painter: QPainter, flow: Flow, box: QRectF) -> tuple[_Ruler, list[Spot]]:
    """From the chosen token leftwards, as many as fit."""
    metrics, spots = painter.fontMetrics(), list[Spot]()
    line, ruler = metrics.height(), _Ruler([flow.token.stop], [box.right()])
    least = np.clip((box.width() - 2 * line) / max(len(flow.earlier), 1), 0.8 * line, 4 * line)
    for span in [flow.token, *flow.earlier]:
        token = elided(metrics, visible(span.token), 6 * line)
        width = max(metrics.horizontalAdvance(token) + 6, least if spots else 1.6 * line)
        cell = QRectF(ruler.lefts[0] - width, box.top(), width, box.height())
        if cell.left() < box.left() and len(spots) > 1:
            break
        if not spots:
            painter.setPen(theme().colour("link"))
            painter.setBrush(theme().colour("wash"))
            painter.drawRoundedRect(cell, 4, 4)
        painter.setPen(theme().colour("text"))
        painter.drawText(cell, UNCLIPPED, token)
        ruler.starts.insert(0, span.start)
        ruler.lefts.insert(0, cell.left())
        spots.append(Spot(cell, span.start, ""))
    return ruler, spots


def _paint_band(
    painter: QPainter, stage: _Stage, box: QRectF, flow: Flow, norms: Floats, colour: int
) -> list[Spot]:
    """Its width and its strength follow the logarithm of the norm."""
    if not len(xs := stage.ruler.xs(flow)):
        return []
    line, middle = painter.fontMetrics().height(), box.center().y()
    shares = strength(norms[: len(xs)], *stage.scale)
    halves = shares * min(max(box.height() / 2 - 1, 2), 3.5 * line)
    ends, widths = np.r_[stage.start, xs, xs[-1] - 5], np.r_[halves[0], halves, halves[-1]]
    outline = zip([*ends, *ends[::-1]], [*widths, *-widths[::-1]], strict=True)
    band, shade = QPainterPath(), QLinearGradient(ends[-1], 0, ends[0], 0)
    band.addPolygon([QPointF(x, middle + half) for x, half in outline if x >= stage.front])
    for x, share in zip(xs, shares, strict=True):
        shade.setColorAt((x - ends[-1]) / np.ptp(ends), theme().colour(colour, 0.3 + 0.65 * share))
    painter.setPen(theme().colour("edge"))
    painter.drawLine(QPointF(ends[-1], middle), QPointF(ends[0], middle))
    painter.fillPath(band, shade)
    spots, free, stripe = list[Spot](), math.inf, theme().colour("surface", 0.6)
    for x, half, norm, span in zip(xs, halves, norms, flow.earlier, strict=False):
        if x < stage.front:
            break
        painter.setPen(stripe)  # one for each step
        painter.drawLine(QPointF(x, middle - half), QPointF(x, middle + half))
        if norm and x <= free and (x > box.right() + 2 * line):
            painter.setPen(theme().colour("text"))
            painter.drawText(QRectF(x, middle + half + 1, 0, line), UNCLIPPED, rounded(norm))
            free = x - 4.6 * line
        about = tr(
            "After “{token}”, {back} back, the gradient's norm is {norm}",
            token=visible(span.token),
            back=len(spots) + 1,
            norm=f"{norm:.3g}",
        )
        spots.append(Spot(QRectF(x - line / 2, box.top(), line, box.height()), span.start, about))
    return spots


def strength(norms: Floats, low: float, high: float) -> Floats:
    """From 0 at 10**low to 1 at 10**high. A norm that has overflowed counts as large."""
    logs = np.log10(np.nan_to_num(norms, nan=1e300).clip(1e-300))
    return np.asarray(np.interp(logs, (low, high), (0, 1)))
