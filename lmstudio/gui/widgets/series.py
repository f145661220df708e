"""What a plot shows, and where that falls on a screen or a page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from lmstudio.base.arrays import Floats
from lmstudio.gui.widgets.axis import Axis

STROKE = 0.35  # half the height of a tick, in rows


class Mark(NamedTuple):
    x: float
    y: float
    text: str
    ringed: bool = False


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # an empty one stays out of the legend
    x: Any
    y: Any
    colour: int | str = 0
    style: str = "line"  # or faint, dashed, dotted, dots, points, spots (large points), ticks, bars
    probe: Callable[[float], Mark] | None = None  # what stands at an x; else the nearest point
    hoverable: bool = True
    describe: Callable[[int], str] | None = None  # the read-out for a point, by its number
    thickness: float = 0.7  # of a bar, which runs from 0 to x at the height y

    def number_of(self, mark: Mark) -> int:
        """Which of the points a picked mark is."""
        return int(np.argmax((np.asarray(self.x) == mark.x) & (np.asarray(self.y) == mark.y)))


@dataclass(frozen=True)
class Frame:
    """A rectangle, and the places on two axes that its edges stand for."""

    area: QRectF
    across: Axis
    up: Axis
    left_right: tuple[float, float]
    bottom_top: tuple[float, float]

    def x(self, places: Any) -> Floats:
        left, right = self.left_right
        return np.asarray(self.area.left() + (places - left) / (right - left) * self.area.width())

    def y(self, places: Any) -> Floats:
        low, high = self.bottom_top
        return np.asarray(self.area.bottom() - (places - low) / (high - low) * self.area.height())

    def pixels(self, x: Any, y: Any) -> Floats:
        """[points, 2] for the values that can be drawn."""
        found = np.c_[self.x(self.across.place(x)), self.y(self.up.place(y))]
        return np.asarray(found[np.isfinite(found).all(axis=1)])

    def pixel(self, x: float, y: float) -> QPointF:
        return QPointF(float(self.x(self.across.place(x))), float(self.y(self.up.place(y))))

    def bar(self, series: Series, n: int) -> QRectF:
        x, y, half = series.x[n], series.y[n], series.thickness / 2
        box = QRectF(self.pixel(0, y - half), self.pixel(x, y + half)).normalized()
        return box.adjusted(0, 0.5, 0, -0.5) if box.height() > 4 else box

    def along(self, series: Series) -> Floats:
        """Points every few pixels along a curve, for labels to keep clear of."""
        corners = self.pixels(series.x, series.y)
        if len(corners) < 2:
            return corners
        walked = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        steps = np.linspace(0, walked[-1], int(min(walked[-1] / 2, 5000)) + 2)
        return np.stack([np.interp(steps, walked, side) for side in corners.T], axis=1)
