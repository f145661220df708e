"""The next-token bars."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from lmstudio.base.display import counted, percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets.layout import LEFT, RIGHT, elided, named
from lmstudio.inference.next_token import Bar
from lmstudio.text.tokenizers.pretrained import is_fragment

MOST_BARS = 24


def describe_cut(count: int, share: float) -> str:
    if not count:
        return tr("Nothing is cut off.")
    tokens = counted(count, "token")
    return tr("Cut off: {tokens}, {share} in all.", tokens=tokens, share=percent(share))


class Bars(QWidget):
    """The filled bar is the chance of being drawn; the outline is the model's own probability."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        about = tr(
            "Filled: the chance of being drawn, after temperature and cuts. Outline: "
            "the model's own probability. Click a bar, or press Alt and its number, "
            "to choose it."
        )
        named(self, tr("Next token"), about)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFont(scaled_font(1.1))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(170, 100)
        self.bars: Sequence[Bar] = ()
        self.characters: dict[str, str] = {}  # for each token that is only a part of one
        self._current: int | None = None

    def name_of(self, bar: Bar) -> str:
        if is_fragment(bar.token):
            return visible(self.characters.get(bar.token, "")) + "◐"
        return visible(bar.token)

    def take_character(self, found: tuple[str, str]) -> None:
        self.characters[found[0]] = found[1]
        self.show_bars(self.bars)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(
            ", ".join(f"{self.name_of(b)} {percent(b.chance)}" for b in bars[:5])
        )
        self.update()

    def row_box(self, number: int) -> QRectF:
        height = self.fontMetrics().height() * 1.3
        return QRectF(0, number * height, self.width(), height)

    def paintEvent(self, event: QPaintEvent) -> None:
        bars, metrics, colour = self.bars[: self._fitting()], self.fontMetrics(), theme().colour
        if not bars:
            return
        names = [elided(metrics, self.name_of(bar), self.width() // 3) for bar in bars]
        digit = metrics.horizontalAdvance("0")
        left = 4 * digit + max(map(metrics.horizontalAdvance, names))
        longest = max(max(bar.chance, bar.probability) for bar in bars) or 1
        scale = (self.width() - left - 7 * digit) / longest
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, (bar, name) in enumerate(zip(bars, names, strict=True)):
                box = self.row_box(number)
                if number == self._current:
                    painter.fillRect(box, colour("wash"))
                if number and bars[number - 1].chance and not any(b.chance for b in bars[number:]):
                    painter.setPen(QPen(colour("quiet"), 1, Qt.PenStyle.DashLine))
                    painter.drawLine(box.topLeft(), box.topRight())  # where the tail begins
                track = QRectF(
                    left, box.top() + box.height() * 0.2, bar.chance * scale, box.height() * 0.6
                )
                painter.fillRect(track, colour("accent"))
                track.setWidth(bar.probability * scale)
                painter.setPen(QPen(colour("text", 0.5), 1))
                painter.drawRect(track)
                painter.setPen(colour("disabled"))
                painter.drawText(box.adjusted(2, 0, 0, 0), LEFT, str(number + 1) * (number < 9))
                painter.setPen(colour("text" if bar.chance else "disabled"))
                painter.drawText(QRectF(0, box.top(), left - digit, box.height()), RIGHT, name)
                painter.setPen(colour("quiet" if bar.chance else "disabled"))
                painter.drawText(box, RIGHT, percent(bar.chance) if bar.chance else tr("cut off"))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(int(event.position().y() // self.row_box(0).height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self._current is not None:
            self.chosen.emit(self._current)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def focusInEvent(self, event: QEvent) -> None:
        self._point_at(0)

    def focusOutEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._fitting():
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._point_at(((self._current or 0) + step) % self._fitting())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and self._current is not None:
            self.chosen.emit(self._current)
        else:
            super().keyPressEvent(event)

    def _fitting(self) -> int:
        return min(int(self.height() // self.row_box(0).height()), len(self.bars))

    def _point_at(self, number: int) -> None:
        self._current = number if 0 <= number < self._fitting() else None
        self.update()
