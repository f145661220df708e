"""The line plot. pyqtgraph draws curves and axes; legend and labels are painted as plain text."""

import math
from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy

from lmstudio.base.arrays import Floats
from lmstudio.base.display import figure
from lmstudio.base.language import tr
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets import annotations, pictures
from lmstudio.gui.widgets.axis import ROW, Axis
from lmstudio.gui.widgets.figure import paint_figure
from lmstudio.gui.widgets.layout import tool
from lmstudio.gui.widgets.panels import debounced
from lmstudio.gui.widgets.series import STROKE, Frame, Mark, Series

__all__ = ["Mark", "Plot", "Series"]

_REACH = 40  # pixels within which the mouse is at a curve
_GRID_ALPHA = 22  # of 255


class Plot(pg.GraphicsView):  # type: ignore[misc]
    picked = Signal(object, object)  # a series, and the mark on it
    resized = Signal()  # in height, once the user has stopped dragging

    def __init__(self, name: str) -> None:
        super().__init__()
        self._arrange()
        self.series: Sequence[Series] = ()
        self.levels: Sequence[tuple[str, float]] = ()
        self.marks: Sequence[Mark] = ()
        self.bands: Sequence[tuple[str, float, float]] = ()  # named stretches along the x axis
        self.note = ""  # it ends the legend
        self.heading = name  # the title that a figure of it is offered
        self.numbers: pictures.Numbers = self._numbers  # for its CSV
        self._items: list[Any] = []
        self.titles = ("", "")
        self._full_view: tuple[Any, Any] | None = None
        self._hover: tuple[Series, Mark] | None = None
        self._pressed_at, self._zoomed = QPointF(), False
        self._resizing = debounced(self, 150, self.resized.emit)
        self.setAccessibleName(name)
        self.setMinimumSize(160, 110)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._note_zoom)
        self.controls = [
            tool("fit", self.reset_view, tr("Back to the full view (or double-click the plot)")),
            pictures.export_button(
                self, partial(paint_figure, self), lambda: self.numbers(), lambda: self.heading
            ),
        ]
        theme().changed.connect(self._restyle)
        self._restyle()

    def _arrange(self) -> None:
        """pyqtgraph's PlotWidget would also build some sixty widgets for a menu that we hide."""
        self.box = pg.ViewBox(enableMenu=False)
        self.across, self.up = Axis("bottom"), Axis("left")
        self._grid = grid = QGraphicsGridLayout(whole := pg.GraphicsWidget())
        grid.setSpacing(0)
        grid.addItem(self.box, 0, 1)
        for axis, place in ((self.up, (0, 0)), (self.across, (1, 1))):
            axis.linkToView(self.box)
            axis.setGrid(_GRID_ALPHA)
            grid.addItem(axis, *place)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCentralItem(whole)

    def set_axes(
        self, x_title: str, y_title: str, log_x: bool = False, log_y: bool = False
    ) -> None:
        if (x_title, y_title, log_x, log_y) != (*self.titles, self.across.log, self.up.log):
            self.titles, self._zoomed = (x_title, y_title), False
            self.across.log, self.up.log = log_x, log_y
            self._restyle()

    def draw(
        self,
        series: Sequence[Series],
        levels: Sequence[tuple[str, float]] = (),
        marks: Sequence[Mark] = (),
        x_range: tuple[float, float] | None = None,
        y_range: tuple[float, float] | None = None,
    ) -> None:
        self.series, self.levels, self.marks, self._hover = series, levels, marks, None
        xs, ys = self._plot_series()
        ys.append(self.up.place([value for _, value in levels]))
        self._full_view = (
            _extent([self.across.place(x_range)] if x_range else xs),
            _extent([self.up.place(y_range)] if y_range else ys),
        )
        self._make_room()
        if not self._zoomed:
            self.reset_view()

    def name_rows(self, names: Sequence[str]) -> tuple[float, float]:
        """Put names down the side, the first at the top. Gives the range that shows them all."""
        self.up.names = [name if len(name) <= 28 else f"{name[:17]}…{name[-10:]}" for name in names]
        self.up.whole, self.up.picture = True, None  # the names may be new while the range is not
        self.box.invertY(True)
        self.up.setGrid(False)
        return -0.5, len(names) - 0.5

    def room_for_rows(self) -> int:
        """How many rows can each have their name beside them."""
        room = 0.88 * (self.height() - 4.5 * self.fontMetrics().height())
        return max(int(room / ROW), 5)

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.marks = marks
        self.viewport().update()

    def reset_view(self) -> None:
        self._zoomed = False
        if self._full_view:
            (left, right), (bottom, top) = self._full_view
            wide, tall = right - left, top - bottom
            self.box.setLimits(
                xMin=left - 9 * wide, xMax=right + 9 * wide, minXRange=wide / 1e5,
                yMin=bottom - 9 * tall, yMax=top + 9 * tall, minYRange=tall / 1e5,
            )  # fmt: skip
            self.box.setRange(
                xRange=(left - wide / 60, right + wide / 60),
                yRange=(bottom - tall / 20, top + tall / 14),
                padding=0,
            )
        self.viewport().update()

    def pixel(self, x: float, y: float) -> QPointF:
        return QPointF(
            self.box.mapViewToScene(QPointF(float(self.across.place(x)), float(self.up.place(y))))
        )

    def frame(self) -> Frame:
        (left, right), (low, high) = self.box.viewRange()
        ends = (high, low) if self.box.yInverted() else (low, high)
        area = self.box.mapRectToScene(self.box.rect())
        return Frame(area, self.across, self.up, (left, right), ends)

    def paint_notes(self, painter: QPainter, frame: Frame) -> None:
        """Bands, bars, level lines and labels, the same on the screen and in a figure."""
        area = frame.area
        bands = [(name, frame.pixel(a, 1).x(), frame.pixel(b, 1).x()) for name, a, b in self.bands]
        annotations.paint_bands(painter, area, bands)
        for series in self.series:
            for n in range(len(series.x) if series.style == "bars" else 0):
                painter.fillRect(frame.bar(series, n) & area, theme().colour(series.colour))
        heights = [(name, frame.pixel(1, value).y()) for name, value in self.levels]
        annotations.paint_levels(
            painter, area, [(name, y) for name, y in heights if area.top() <= y <= area.bottom()]
        )
        points = [(frame.pixel(mark.x, mark.y), mark) for mark in self.marks]
        if shown := [(at, mark.text, mark.ringed) for at, mark in points if area.contains(at)]:
            curves = [frame.along(s) for s in self.series if s.style not in ("points", "spots")]
            annotations.paint_marks(painter, area, shown, np.vstack([np.zeros((0, 2)), *curves]))

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        area = self.box.sceneBoundingRect()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        annotations.paint_legend(painter, self._legend(), self._pen)
        self.paint_notes(painter, self.frame())
        if self._hover:
            series, mark = self._hover
            at = self.pixel(mark.x, mark.y)
            annotations.paint_readout(painter, area, at, mark.text, series.colour)
        painter.restore()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if "titles" in vars(self):  # pyqtgraph resizes once while it is being built
            self._make_room()
            if self.up.names and event and event.size().height() != event.oldSize().height():
                self._resizing.start()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._hover = self._nearest(event.position())
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        still = (event.position() - self._pressed_at).manhattanLength() < 4
        if still and (found := self._nearest(event.position())):
            self.picked.emit(*found)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.viewport().update()

    def _note_zoom(self) -> None:
        self._zoomed = True

    def _plot_series(self) -> tuple[list[Floats], list[Floats]]:
        while len(self._items) > len(self.series):
            self.box.removeItem(self._items.pop())
        while len(self._items) < len(self.series):
            self._items.append(pg.PlotDataItem(antialias=True))
            self.box.addItem(self._items[-1])
        xs, ys = [], []
        for item, series in zip(self._items, self.series, strict=True):
            x, y = self.across.place(series.x), self.up.place(series.y)
            drawable = np.isfinite(x) & np.isfinite(y)
            x, y, pen = x[drawable], y[drawable], self._pen(series)
            xs.append(x)
            ys.append(y)
            if series.style == "ticks":
                ends = (y[:, None] + [-STROKE, STROKE]).ravel()
                item.setData(x.repeat(2), ends, pen=pen, connect="pairs", symbol=None)
            elif series.style == "bars":  # `paint_notes` draws them
                item.setData([], [], symbol=None)
            else:
                scattered = series.style in ("points", "spots")
                symbol = "o" if scattered or series.style == "dots" or len(x) == 1 else None
                dots = {
                    "symbolSize": {"points": 5, "spots": 11}.get(series.style, 7),
                    "symbolPen": None,
                    "symbolBrush": pen.color(),
                }
                item.setData(
                    x, y, pen=None if scattered else pen, connect="all", symbol=symbol, **dots
                )
        return xs, ys

    def _pen(self, series: Series) -> QPen:
        density = self.devicePixelRatioF() * theme().zoom
        return annotations.series_pen(series.colour, series.style, density)

    def _legend(self) -> list[annotations.Key]:
        return annotations.flow_legend(self.fontMetrics(), self.series, self.note, self.width())

    def _make_room(self) -> None:
        metrics, legend = self.fontMetrics(), self._legend()
        top = legend[-1].at.y() + metrics.height() if legend else 6
        top += metrics.height() * bool(self.bands)
        right = max((metrics.horizontalAdvance(name) for name, _ in self.levels), default=0) + 16
        self._grid.setContentsMargins(2, top, right, 2)

    def _nearest(self, mouse: QPointF) -> tuple[Series, Mark] | None:
        place = self.box.mapSceneToView(mouse)
        found, nearest = None, float(_REACH)
        for series in self.series:
            if not (series.hoverable and len(series.x)):
                continue
            if series.probe:
                mark = series.probe(self.across.value(place.x()))
                gap = self.pixel(mark.x, mark.y) - mouse
                distance = math.hypot(gap.x(), gap.y())
            else:
                x_size, y_size = self.box.viewPixelSize()
                x = self.across.place(series.x)
                x = np.minimum(x, place.x()) if series.style == "bars" else x  # anywhere along it
                y = self.up.place(series.y)
                gaps = np.hypot((x - place.x()) / x_size, (y - place.y()) / y_size)
                n = int(np.nan_to_num(gaps, nan=math.inf).argmin())
                mark, distance = self._describe(series, n), gaps[n]
            if distance < nearest:
                found, nearest = (series, mark), distance
        return found

    def _describe(self, series: Series, n: int) -> Mark:
        x, y = float(series.x[n]), float(series.y[n])
        if series.describe:
            return Mark(x, y, series.describe(n))
        lines = [series.name] * bool(series.name)
        for title, axis, value in zip(self.titles, (self.across, self.up), (x, y), strict=True):
            number = f"{value:,.0f}" if value.is_integer() and value < 1e9 else figure(value)
            lines.append(
                axis.names[round(value)]
                if axis.names
                else tr("{name}: {value}", name=title, value=number + axis.suffix)
            )
        return Mark(x, y, "\n".join(lines))

    def _numbers(self) -> pictures.Sheet:
        rows: list[tuple[object, ...]] = [
            (s.name, self.across.named(x), self.up.named(y))
            for s in self.series
            for x, y in zip(s.x, s.y, strict=True)
        ]
        rows += [(name, None, value) for name, value in self.levels]
        return [tr("Series"), *self.titles], rows

    def _restyle(self) -> None:
        self.setBackground(theme().colour("surface"))
        for axis, title in zip((self.across, self.up), self.titles, strict=True):
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme().colour("edge"))
            axis.setTickPen(theme().colour("text"))
            axis.setTextPen(theme().colour("quiet"))
            axis.setTickFont(scaled_font(1))
            axis.label.setFont(scaled_font(1))
            axis.label.document().setDocumentMargin(4 * theme().zoom ** 2)  # clear of the ticks
            axis.setStyle(tickLength=0, tickTextOffset=6, hideOverlappingLabels=False)
            axis.setLabel(escape(title) or None, color=theme().colours.quiet)
        self._plot_series()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and "titles" in vars(self):
            self._make_room()


def _extent(parts: Sequence[Floats]) -> tuple[float, float]:
    values = np.concatenate([np.zeros(0), *parts])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    return (low, high) if high - low > 1e-9 * max(abs(high), 1) else (low - 0.5, high + 0.5)
