"""Painting a gradient's way back: for each model a lane, with a band for each of its states."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QLinearGradient, QPainter, QPainterPath

from lmstudio.base.arrays import Floats
from lmstudio.base.axes import tick_label
from lmstudio.base.display import figure, visible
from lmstudio.base.language import tr
from lmstudio.gui.tabs.inspect.step_drawing import CENTRE, arrow
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Spot
from lmstudio.gui.widgets.layout import LEFT, RIGHT, elided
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


def band_name(quantity: str) -> str:
    return tr("Embeddings") if quantity == EMBEDDING else quantity_name(quantity)


def rounded(norm: float) -> str:
    return (
        tick_label(float(f"{norm:.{2 if 1e-3 <= norm < 1e8 else 1}g}"))
        if math.isfinite(norm)
        else "∞"
    )


def draw_flow(lanes: list[Lane], reached: float, painter: QPainter, area: QRectF) -> list[Spot]:
    """The first lane has the chosen token. The gradient has `reached` a share of the way back."""
    metrics, own = painter.fontMetrics(), lanes[0][1]
    assert own
    line, flows = metrics.height(), [flow for _, flow in lanes if flow]
    names = [band_name(quantity) for flow in flows for quantity in flow.norms]
    gutter = min(max(map(metrics.horizontalAdvance, names), default=0), 6 * line) + 8
    text = QRectF(gutter, area.height() - 1.8 * line, area.width() - gutter - 4, 1.6 * line)
    ruler, spots = _paint_text(painter, own, text)
    shown = [norms[: len(ruler.xs(flow))] for flow in flows for norms in flow.norms.values()]
    logs = np.log10([x for norms in shown for x in norms if 0 < x < math.inf] or [1.0])
    scale = (logs.max() - np.clip(np.ptp(logs) + 0.5, *_DECADES), logs.max())
    front = ruler.lefts[-2] - reached * (ruler.lefts[-2] - ruler.lefts[0])
    height = (text.top() - len(lanes) * (line + 6)) / max(len(names), 1)
    top = 0.0
    for number, (name, flow) in enumerate(lanes):
        heading = QRectF(0, top + 4, area.width() - 4, line)
        loss = tr("has no gradient")
        if flow:
            token = elided(metrics, visible(flow.token.token), 6 * line)
            loss = tr("loss at “{token}”: {loss}", token=token, loss=figure(flow.loss))
        painter.setPen(theme().colour("text"))
        painter.drawText(heading, RIGHT, loss)
        painter.fillRect(QRectF(0, top + 4 + line / 4, line / 2, line / 2), theme().colour(number))
        room = heading.width() - metrics.horizontalAdvance(loss) - 2 * line
        painter.drawText(heading.adjusted(line * 0.8, 0, 0, 0), LEFT, elided(metrics, name, room))
        top += line + 6
        for quantity, norms in reversed(flow.norms.items()) if flow else ():
            assert flow
            box, xs = QRectF(0, top, area.width(), height), ruler.xs(flow)
            label = elided(metrics, band_name(quantity), gutter - 4)
            _paint_band(painter, box, label, xs, norms[: len(xs)], scale, front, number)
            if quantity == "hidden":  # where the loss comes in
                middle = _middle(box, line)
                way = [
                    (text.right() - line / 2, heading.bottom()),
                    (text.right() - line / 2, middle),
                    (ruler.lefts[-2] - 2, middle),
                ]
                arrow(painter, [QPointF(*point) for point in way], theme().colour("text"), 1.5)
            for back, (x, span, norm) in enumerate(zip(xs, flow.earlier, norms, strict=False), 1):
                about = tr(
                    "After “{token}”, {back} back, the gradient's norm is {norm}",
                    token=visible(span.token),
                    back=back,
                    norm=f"{norm:.3g}",
                )
                spots.append(Spot(QRectF(x - line / 2, top, line, height), span.start, about))
            top += height
    return spots


def _paint_text(painter: QPainter, flow: Flow, box: QRectF) -> tuple[_Ruler, list[Spot]]:
    """From the chosen token leftwards, as many as fit."""
    metrics, spots = painter.fontMetrics(), list[Spot]()
    ruler = _Ruler([flow.token.stop], [box.right()])
    for span in [flow.token, *flow.earlier]:
        token = elided(metrics, visible(span.token), 6 * metrics.height())
        width = metrics.horizontalAdvance(token) + 6.0
        width = max(
            width,
            metrics.height() * (0.8 if spots else 1.6),
            box.width() / (len(flow.earlier) + 2) * bool(spots),
        )
        cell = QRectF(ruler.lefts[0] - width, box.top(), width, box.height())
        if cell.left() < box.left() and len(spots) > 1:
            break
        if not spots:
            painter.setPen(theme().colour("link"))
            painter.setBrush(theme().colour("wash"))
            painter.drawRoundedRect(cell, 4, 4)
        painter.setPen(theme().colour("text"))
        painter.drawText(cell, CENTRE, token)
        ruler.starts.insert(0, span.start)
        ruler.lefts.insert(0, cell.left())
        spots.append(Spot(cell, span.start, ""))
    return ruler, spots


def _middle(box: QRectF, line: float) -> float:
    return box.center().y() - line / 2


def _paint_band(
    painter: QPainter,
    box: QRectF,
    name: str,
    xs: Floats,
    norms: Floats,
    scale: tuple[float, float],
    front: float,
    colour: int,
) -> None:
    """Its width and its strength follow the logarithm of the norm."""
    line = painter.fontMetrics().height()
    middle, reach = _middle(box, line), min(max(box.height() - line - 2, 4) / 2, 3.5 * line)
    painter.setPen(theme().colour("quiet"))
    painter.drawText(QRectF(0, middle - line, box.width(), 2 * line), LEFT, name)
    if not len(xs):
        return
    shares = np.interp(np.log10(np.nan_to_num(norms, nan=1e300).clip(1e-300)), scale, (0, 1))
    ends = np.r_[xs[0] + 5, xs, xs[-1] - 5]
    halves = np.r_[shares[0], shares, shares[-1]] * reach
    band, shade = QPainterPath(), QLinearGradient(ends[-1], 0, ends[0], 0)
    outline = zip([*ends, *ends[::-1]], [*halves, *-halves[::-1]], strict=True)
    band.addPolygon([QPointF(max(x, front), middle + half) for x, half in outline if x >= front])
    for x, share in zip(xs, shares, strict=True):
        shade.setColorAt(
            (x - ends[-1]) / (ends[0] - ends[-1]), theme().colour(colour, 0.3 + 0.65 * share)
        )
    painter.setPen(theme().colour("edge"))
    painter.drawLine(QPointF(ends[-1], middle), QPointF(ends[0], middle))
    painter.fillPath(band, shade)
    painter.setPen(theme().colour("surface", 0.6))
    for x, half in zip(xs, halves[1:], strict=False):  # one stripe for each step
        if x >= front:
            painter.drawLine(QPointF(x, middle - half), QPointF(x, middle + half))
    painter.setPen(theme().colour("text"))
    free = math.inf
    for x, norm, half in zip(xs, norms, halves[1:], strict=False):
        if front <= x <= free and norm:
            painter.drawText(QRectF(x, middle + half + 1, 0, line), CENTRE, rounded(norm))
            free = x - 4.6 * line
