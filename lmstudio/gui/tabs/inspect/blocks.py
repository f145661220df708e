"""A transformer from left to right: tokens, blocks, and the chances of the next token."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from lmstudio.base.arrays import Floats
from lmstudio.base.display import percent, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.transformer_view import (
    TransformerView,
    cross_out,
    describe_share,
    fill,
    is_held,
    outline,
    selected,
    shares_of,
    write,
)
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Diagram, Spot
from lmstudio.gui.widgets.layout import LEFT, RIGHT, panel, quiet_text
from lmstudio.inference.blocks import Stretch
from lmstudio.inference.inspection import part_name
from lmstudio.models.protocol import HEAD, Part

_STREAM, _ATTENTION, _FEED = 0, 1, 2  # their colours
_OPEN = 11  # lines of text that a block must be wide for its parts to be named
_RECENT = 4  # tokens that have a row however little attention they get


class BlocksView(TransformerView):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.diagram = Diagram(tr("The flow through the blocks"))
        about = tr(
            "Each token has a vector, its residual stream (blue). In every block, attention "
            "(orange) adds to it from other tokens, and feed-forward (green) from the vector alone."
        )
        body = panel(self.diagram, quiet_text(about), gap=4, stretch=self.diagram)
        self.arrange(body, *self.diagram.controls)
        self.diagram.picked.connect(self.pick)

    def guessed(self, subject: Subject) -> range:
        return range(subject.position, subject.position + 1)

    def draw(self, subject: Subject, stretch: Stretch) -> None:
        try:
            added = stretch.additions(subject.position)
        except StudioError as error:
            self.show_message(error)
            return
        header = [tr("Layer"), tr("Attention"), tr("Feed-forward")]
        self.diagram.show_picture(
            self.diagram.heading,
            partial(_paint, subject, stretch, added),
            lambda: (header, [[n + 1, *sizes] for n, sizes in enumerate(added.tolist())]),
        )


def _paint(
    subject: Subject, stretch: Stretch, added: Floats, painter: QPainter, area: QRectF
) -> list[Spot]:
    return _Flow(subject, stretch, added, painter, area).spots


class _Flow:
    """One painting of the picture. The chosen token's stream runs along the bottom."""

    def __init__(
        self, subject: Subject, stretch: Stretch, added: Floats, painter: QPainter, area: QRectF
    ) -> None:
        self.subject, self.stretch, self.added, self.painter = subject, stretch, added, painter
        self.spots: list[Spot] = []
        self.line = line = painter.fontMetrics().height()
        self.guesses, layers = stretch.guesses[subject.position], range(len(added))
        self.shares = [shares_of(subject, stretch, n, subject.position) for n in layers]
        left = max(painter.fontMetrics().horizontalAdvance(tr("Best guess")) + 8, 4.6 * line)
        right = min(9 * line, area.width() / 4.5)
        room = area.width() - left - right - line
        widths = np.full(len(layers), room / len(layers))
        if widths[0] < _OPEN * line and len(layers) > 1:  # only the selected block is opened
            spare = min(room - 3.5 * line * (len(layers) - 1), 1.5 * _OPEN * line)
            opened = max(min(max(spare, _OPEN * line), room / 2), widths[0])
            widths[:] = (room - opened) / (len(layers) - 1)
            widths[selected(subject).layer] = opened
        self.widest, self.upright = widths.max(), widths.min() > 3 * line
        foot = (1.4 if self.upright else 3.6) * line + 4
        self.body = QRectF(left, 0, room, area.height() - foot)
        self.stream = self.body.bottom() - 1.1 * line
        heads = max(0 if b.attention is None else len(b.attention) for b in stretch.blocks)
        self.abreast = max(int(self.widest / 2 / line), math.ceil(heads / 2), 1)  # heads in a row
        self.rows = self._rows((4.2 + (heads > self.abreast)) * line, self.stream - 2.9 * line)
        edges = left + np.append(0, widths.cumsum())
        boxes = [QRectF(edges[n], 0, widths[n], self.body.height()) for n in layers]
        for layer, box in enumerate(boxes):
            self._frame(layer, box)
        self._tokens()
        for layer, box in enumerate(boxes):
            self._inside(layer, box)
            self._guess(layer, QRectF(box.left(), box.bottom() + 3, box.width(), foot - 4))
        words = QRectF(0, self.body.bottom() + 3, left - 6, 1.4 * line)
        write(painter, words, tr("Best guess"), "quiet", RIGHT)
        self._bars(QRectF(area.width() - right, 0, right, self.body.height()))

    def _rows(self, top: float, bottom: float) -> dict[int, float]:
        """The height of each token's row. Where not all fit, those most attended to have one."""
        position = self.subject.position
        found = [each[:position] for each in self.shares if each is not None]
        scores = np.max([np.zeros(position), *found], axis=0)
        scores[-_RECENT:] = 2
        order = np.lexsort((np.arange(position), scores.round(2)))[::-1]
        earlier = sorted(order[: max(int((bottom - top) / self.line) + 1, 1)].tolist())
        gap = min((bottom - top) / max(len(earlier) - 1, 1), 2.5 * self.line)
        rows = {n: bottom - gap * back for back, n in enumerate(reversed(earlier))}
        return rows | {position: self.stream}

    def _halves(self, box: QRectF) -> tuple[QRectF, QRectF]:
        """The room of attention and of feed-forward."""
        pad = min(box.width() * 0.04, 9)
        inner = box.adjusted(2 * pad, 1.3 * self.line, -2 * pad, -4)
        split = inner.width() * (0.56 if box.width() == self.widest else 0.6)
        return inner.adjusted(0, 0, split - inner.width(), 0), inner.adjusted(split + pad, 0, 0, 0)

    def _frame(self, layer: int, box: QRectF) -> None:
        painter, line, part = self.painter, self.line, selected(self.subject)
        pad, title = min(box.width() * 0.04, 9), tr("Layer {n}", n=layer + 1)
        frame = box.adjusted(pad, 1, -pad, 0)
        fill(painter, frame, "wash" if layer == part.layer else "window", round=6)
        self.spots.append(Spot(box, Part(layer, HEAD, None), title))
        heading = QRectF(box.left(), 2, box.width(), 1.2 * line)
        if box.width() < self.widest:
            if box.width() > 1.5 * line or layer % 5 == 4 or not layer:
                write(painter, heading, str(layer + 1), "quiet")
            if any(hold.part[:2] == (layer, HEAD) for hold in self.subject.holds):
                cross_out(painter, QRectF(box.center().x() - 4, 1.6 * line, 8, 8))
            return
        write(painter, heading, title, bold=True)
        heads = self.stretch.blocks[layer].attention
        names = tr("No attention") if heads is None else tr("Attention"), tr("Feed-forward")
        for half, name, colour in zip(self._halves(box), names, (_ATTENTION, _FEED), strict=True):
            fill(painter, half, "surface")
            fill(painter, half, colour, 0.1)
            wraps = colour == _FEED and painter.fontMetrics().horizontalAdvance(name) > half.width()
            for n, words in enumerate(name.replace("-", "-\n").split() if wraps else [name]):
                place = QRectF(half.left(), half.top() + n * line + 2, half.width(), line)
                write(painter, place, words, colour)
        half, count = self._halves(box)[0], 0 if heads is None else len(heads)
        abreast = max(min(count, self.abreast), 1)
        size = min((half.width() - 4) / abreast, 1.4 * line)
        for head in range(count):
            x = half.center().x() + (head % abreast - abreast / 2) * size
            y = half.top() + (1 + head // abreast) * line + 3
            chip = QRectF(x + 0.7, y, size - 1.4, line - 1.4)
            chosen = part == (own := Part(layer, HEAD, head))
            fill(painter, chip, _ATTENTION, 0.75 if chosen else 0.25, round=3)
            if chosen:
                outline(painter, chip, "text", 1.5)
            if size > 0.7 * line:
                write(painter, chip, str(head + 1), scale=0.85)
            if is_held(self.subject, layer, head):
                cross_out(painter, chip)
            self.spots.append(Spot(chip, own, part_name(own)))

    def _tokens(self) -> None:
        painter, line, subject = self.painter, self.line, self.subject
        spans, shares = subject.inspection.spans, self.shares[selected(subject).layer]
        for position, y in self.rows.items():
            box, own = QRectF(0, y - line / 2, self.body.left() - 8, line), y == self.stream
            token = spans[position].token
            if own:
                fill(painter, box.adjusted(0, -4, 6, 4), "selection", round=6)
            write(painter, box, visible(token), align=RIGHT, bold=own)
            if position and position - 1 not in self.rows:  # some tokens are left out here
                write(painter, box.translated(7, -line / 2), "⋮", "disabled", RIGHT)
            painter.setPen(QPen(theme().colour(_STREAM, 1 if own else 0.25), 5 if own else 1))
            painter.drawLine(QLineF(self.body.left(), y, self.body.right(), y))
            asking = spans[subject.position].token
            about = "" if shares is None else describe_share(asking, token, shares[position])
            self.spots.append(Spot(box, position, about))

    def _inside(self, layer: int, box: QRectF) -> None:
        painter, line, (attention, feed) = self.painter, self.line, self._halves(box)
        largest = min(0.55 * line, box.width() / 4.6)
        radii = largest * (0.45 + 0.55 * np.minimum(self.added[layer], 1))
        joins = [QPointF(half.right() - largest * 0.9, self.stream) for half in (attention, feed)]
        thickest, shares = min(box.width() / 7, 13), self.shares[layer]
        for position, y in self.rows.items() if shares is not None else ():
            assert shares is not None
            start, end = QPointF(attention.left() + thickest / 2, y), joins[0]
            path = QPainterPath(start)
            if y == self.stream:  # it attends to itself too
                path.quadTo(QPointF((start.x() + end.x()) / 2, y - 1.6 * line), end)
            else:
                path.cubicTo(QPointF(end.x(), y), QPointF(end.x(), (y + end.y()) / 2), end)
            if (strength := float(shares[position]) ** 0.6) > 0.05:
                pen = QPen(theme().colour(_ATTENTION, 0.25 + 0.6 * strength), thickest * strength)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.strokePath(path, pen)
        # Feed-forward is a detour from the stream and back. Every token has one of its own.
        left, right = feed.left() + feed.width() * 0.12, joins[1].x()
        wide = box.width() == self.widest
        loop = QRectF(left, self.stream - 1.5 * line, right - left, 1.5 * line)
        painter.setPen(QPen(theme().colour(_FEED), 2 if wide else 1.2))
        if wide:
            corners = loop.bottomLeft(), loop.topLeft(), loop.topRight(), loop.bottomRight()
            painter.drawPolyline(list(corners))
            own = QRectF(left + loop.width() * 0.2, loop.top() - 8, loop.width() * 0.6, 16)
            fill(painter, own, _FEED)
            for y in list(self.rows.values())[:-1]:
                fill(painter, QRectF(own.left(), y - 3, own.width(), 6), _FEED, 0.25, round=3)
        else:
            painter.drawLine(QLineF(loop.topRight(), loop.bottomRight()))
            fill(painter, QRectF(right - largest * 0.8, loop.top(), largest * 1.6, 12), _FEED, 1, 2)
        first = tr("Attention") if shares is not None else tr("No attention")
        for n, (name, colour) in enumerate([(first, _ATTENTION), (tr("Feed-forward"), _FEED)]):
            centre, radius = joins[n], float(radii[n])
            disc = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().colour(colour))
            painter.drawEllipse(disc)
            if radius > 4.5:
                write(painter, disc.adjusted(0, -line, 0, line - 1), "+", "surface", bold=True)
            about = tr(
                "{part}: what is added here is {share:.0%} as long as the sum.",
                part=name,
                share=self.added[layer, n],
            )
            self.spots.append(Spot(disc.adjusted(-2, -4, 2, 4), Part(layer, HEAD, None), about))
        if any(hold.part[:2] == (layer, "hidden") for hold in self.subject.holds):
            cross_out(painter, QRectF(box.right() - 5, self.stream - 7, 10, 14))

    def _guess(self, layer: int, box: QRectF) -> None:
        """What the model would predict if this block were its last."""
        painter, (ids, chances, _) = self.painter, self.guesses
        token = visible(self.subject.inspection.model.vocabulary.tokens[ids[layer + 1, 0]])
        final = bool(ids[layer + 1, 0] == ids[-1, 0])
        about = tr(
            "If layer {n} were the last: “{token}”, {chance}",
            n=layer + 1,
            token=token,
            chance=percent(chances[layer + 1, 0]),
        )
        self.spots.append(Spot(box, Part(layer, HEAD, None), about))
        colour = "link" if final else "quiet"
        if self.upright or box.width() == self.widest:
            words = f"{token}  {chances[layer + 1, 0]:.0%}"
            box.setHeight(1.4 * self.line)
            write(painter, box, words if box.width() > 6 * self.line else token, colour, bold=final)
        elif len(token) == 1:
            write(painter, box.adjusted(0, 0, 0, 1.4 * self.line - box.height()), token, colour)
        else:
            painter.save()
            painter.translate(box.bottomLeft())
            painter.rotate(-90)
            write(painter, QRectF(0, 0, box.height(), box.width()), token, colour, RIGHT)
            painter.restore()

    def _bars(self, box: QRectF) -> None:
        painter, line, inspection = self.painter, self.line, self.subject.inspection
        ids, chances = self.guesses.ids[-1].tolist(), self.guesses.chances[-1].tolist()
        actual = inspection.ids[self.subject.position + 1 : self.subject.position + 2]
        write(painter, QRectF(box.left(), 2, box.width(), 1.2 * line), tr("Next token"), bold=True)
        step = min((self.stream - 2 * line) / len(ids), 2.2 * line)
        for rank, (token, chance) in enumerate(zip(ids, chances, strict=True)):
            top = self.stream + (rank + 0.5 - len(ids)) * step
            bar = QRectF(box.left(), top + 2, box.width() - 2, step - 4)
            path = QPainterPath(start := QPointF(self.body.right(), self.stream))
            end = QPointF(bar.left(), bar.center().y())
            path.cubicTo(QPointF(end.x(), start.y()), QPointF(start.x(), end.y()), end)
            painter.strokePath(path, QPen(theme().colour(_STREAM, 0.55), 0.6 + 4.4 * chance))
            fill(painter, bar, "window")
            filled = bar.adjusted(0, 0, bar.width() * (chance - 1), 0)
            fill(painter, filled, _FEED if token in actual else _STREAM, 0.45)
            name = visible(inspection.model.vocabulary.tokens[token])
            ticked = f"{name}  ✓" if token in actual else name
            write(painter, bar.adjusted(6, 0, -3 * line, 0), ticked, align=LEFT, bold=not rank)
            write(painter, bar.adjusted(0, 0, -6, 0), percent(chance), align=RIGHT)
            self.spots.append(Spot(bar, None, f"{name}  {percent(chance)}"))
