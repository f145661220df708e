"""What the views of a transformer share."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPen

from lmstudio.base.arrays import Floats
from lmstudio.base.display import percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import CENTRE, elided
from lmstudio.inference.blocks import Stretch, read_stretch
from lmstudio.inference.inspection import Inspection
from lmstudio.models.protocol import HEAD, HasAttention, Part


class TransformerView(InspectView):
    """Has the blocks read around the chosen token, in the background, and then calls `draw`.
    A spot of its pictures has a part or a token's position as its key."""

    needs = HasAttention
    _read: tuple[Inspection, int, Stretch] | None = None  # at a position

    def guessed(self, subject: Subject) -> range:
        """The tokens after which it shows what each layer guesses."""
        return range(0)

    def draw(self, subject: Subject, stretch: Stretch) -> None:
        raise NotImplementedError

    def stretch(self, subject: Subject) -> Stretch | None:
        ready = self._read and self._read[:2] == (subject.inspection, subject.position)
        return self._read[2] if self._read and ready else None

    def follow(self, subject: Subject) -> None:
        if stretch := self.stretch(subject):
            self.draw(subject, stretch)
        else:
            task = read_stretch(subject.inspection, subject.position, self.guessed(subject))
            self.work(task, partial(self._adopt, subject))

    def pick(self, key: Part | int | None) -> None:
        if key is not None:
            (self.part_picked if isinstance(key, Part) else self.token_picked).emit(key)

    def colouring(self, subject: Subject) -> Colouring | None:
        stretch, position, spans = self.stretch(subject), subject.position, subject.inspection.spans
        layer = selected(subject).layer
        if not stretch or (found := shares_of(subject, stretch, layer, position)) is None:
            return None
        shares = np.pad(found, (0, len(spans) - len(found)))
        token, most = spans[position].token, float(shares.max()) or 1.0
        return Colouring(
            tr("orange: where “{token}” looks", token=visible(token)),
            lambda n: (1, 0.7 * float(shares[n]) / most),
            lambda n: describe_share(token, spans[n].token, shares[n]),
        )

    def _adopt(self, subject: Subject, stretch: Stretch) -> None:
        self._read = (subject.inspection, subject.position, stretch)
        self.redraw()


def selected(subject: Subject) -> Part:
    """The selected head, or else all those of the selected layer."""
    part = subject.part or Part(0, HEAD, None)
    return part if part.quantity == HEAD else Part(part.layer, HEAD, None)


def is_held(subject: Subject, layer: int, head: int) -> bool:
    return any(hold.part in ((layer, HEAD, head), (layer, HEAD, None)) for hold in subject.holds)


def shares_of(subject: Subject, stretch: Stretch, layer: int, position: int) -> Floats | None:
    """What one token attends to in a layer: by the selected head if that is there, or else on
    average. A held head brings nothing, wherever it looks."""
    if (shares := stretch.attention(layer, range(position, position + 1))) is None:
        return None
    if (part := selected(subject)).layer == layer and part.unit is not None:
        return np.asarray(shares[part.unit, 0])
    free = [not is_held(subject, layer, head) for head in range(len(shares))]
    return np.asarray(shares[free, 0].sum(axis=0) / len(shares))


def describe_share(token: str, other: str, share: float) -> str:
    return tr(
        "“{token}” gives {share} of its attention to “{other}”",
        token=visible(token),
        share=percent(share),
        other=visible(other),
    )


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    colour: str | int = "text",
    align: Qt.AlignmentFlag = CENTRE,
    bold: bool = False,
    scale: float = 1,
) -> None:
    """One line, cut short if it is too long. In a low box the letters are smaller."""
    usual, pixels = painter.font(), painter.fontInfo().pixelSize()
    size = max(int(min(pixels * scale, box.height() - 2)), 5)
    if changed := bold or size != pixels:
        font = QFont(usual)
        font.setBold(bold)
        font.setPixelSize(size)
        painter.setFont(font)
    painter.setPen(theme().colour(colour))
    words = text if len(text) < 3 else elided(painter.fontMetrics(), text, box.width() + 1)
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, words)
    if changed:
        painter.setFont(usual)


def fill(
    painter: QPainter, box: QRectF, colour: str | int, alpha: float = 1, round: int = 4
) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme().colour(colour, alpha))
    painter.drawRoundedRect(box, round, round)


def outline(painter: QPainter, box: QRectF, colour: str | int, width: float = 1) -> None:
    painter.setPen(QPen(theme().colour(colour), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, 3, 3)


def cross_out(painter: QPainter, box: QRectF) -> None:
    """The mark of a part that is held."""
    painter.setPen(QPen(theme().colour("error"), 2))
    painter.drawLines(
        [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.bottomLeft(), box.topRight())]
    )
