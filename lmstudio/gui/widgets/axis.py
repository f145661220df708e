"""One axis of a plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics

from lmstudio.base.arrays import Floats
from lmstudio.base.axes import linear_ticks, log_ticks, tick_label
from lmstudio.gui.theme import scaled_font, theme

ROW = 15  # pixels that a named row needs


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Plain round labels. A log axis holds log10 values, so zooming far out cannot overflow."""

    log = False
    suffix = ""
    names: Sequence[str] | None = None  # instead of numbers
    whole = False
    only: Sequence[float] = ()  # ascending values to label, in place of round ones

    def place(self, values: Any) -> Floats:
        values = np.asarray(values, float)
        return np.asarray(np.log10(np.where(values > 0, values, np.nan)) if self.log else values)

    def value(self, place: float) -> float:
        return float(10 ** min(place, 300) if self.log else place)

    def named(self, value: float) -> str | float:
        return self.names[round(value)] if self.names else float(value)

    def boundingRect(self) -> QRectF:
        """With room for a label at either end, which pyqtgraph would otherwise leave out."""
        box: QRectF = super().boundingRect()
        return box.adjusted(*((0, -8, 0, 8) if self.orientation == "left" else (-16, 0, 16, 0)))

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room = theme().zoom * (ROW if self.names else 34 if self.orientation == "left" else 75)
        if self.names and self.orientation == "bottom":
            some = self.names[:: len(self.names) // 50 + 1]
            room = 20 + 1.1 * max(map(QFontMetrics(scaled_font(1)).horizontalAdvance, some))
        low, high = sorted((low, high))
        if self.names:
            step = int((high - low) * room / max(size, 1)) + 1
            # A long name at either end would be cut off.
            edge = (
                max(room / 2 - 30, 0) * (high - low) / max(size, 1) * (self.orientation != "left")
            )
            rows = range(int(edge + 0.5), len(self.names), step)
            return [(1, [float(n) for n in rows if low + edge <= n <= high - edge])]
        if self.only:
            least, places = 0.6 * room * (high - low) / max(size, 1), list[float]()
            for place in self.place(self.only).tolist():
                if low <= place <= high and (not places or place - places[-1] >= least):
                    places.append(place)
            return [(1, places)]
        ticks = (log_ticks if self.log else linear_ticks)(low, high, max(int(size / room), 2))
        ticks = [tick for tick in ticks if not self.whole or tick == round(tick)]
        return [(1, self.place(ticks).tolist())]

    def tickStrings(self, places: list[float], scale: float, spacing: float) -> list[str]:
        if self.names:
            return [self.names[int(n)] if 0 <= n < len(self.names) else "" for n in places]
        return [tick_label(self.value(place)) + self.suffix for place in places]
