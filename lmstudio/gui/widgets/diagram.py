"""A picture without axes, such as a network or a tree. One function paints it for the screen and
for a figure, and says which parts of it can be pointed at."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QToolButton, QWidget

from lmstudio.gui.widgets import pictures
from lmstudio.gui.widgets.layout import show_tooltip


class Spot(NamedTuple):
    area: QRectF | QPainterPath
    key: Any
    about: str


Draw = Callable[[QPainter, QRectF], list[Spot]]  # later spots lie above earlier ones


class Diagram(QWidget):
    picked = Signal(object)  # a spot's key
    dragged = Signal(object, object)  # from one spot onto another

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setMinimumSize(160, 110)
        self.heading = name  # the title that a figure of it is offered
        self.spots: list[Spot] = []
        self._draw: Draw = lambda painter, area: []
        self._numbers: pictures.Numbers = lambda: ((), ())
        self._pressed: Spot | None = None

    @cached_property
    def controls(self) -> list[QToolButton]:
        """Made only if they are wanted, since a widget that is never laid out is never freed."""
        button = pictures.export_button(
            self, self.paint_figure, lambda: self._numbers(), lambda: self.heading
        )
        return [button]

    def show_picture(self, heading: str, draw: Draw, numbers: pictures.Numbers) -> None:
        self.heading, self._draw, self._numbers, self.spots = heading, draw, numbers, []
        self.update()

    def paint_figure(self, painter: QPainter, page: QRectF) -> None:
        self._draw(painter, page)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.spots = self._draw(painter, QRectF(self.rect()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            spot = self._at(QPointF(event.pos()))
            show_tooltip(self, event, spot.about if spot else "")
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shape = Qt.CursorShape
        on_spot = shape.PointingHandCursor if self._at(event.position()) else shape.ArrowCursor
        self.setCursor(shape.ClosedHandCursor if self._pressed else on_spot)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._pressed = self._at(event.position()) if is_left else None

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        first, self._pressed = self._pressed, None
        if first and (last := self._at(event.position())):
            if first.key == last.key:
                self.picked.emit(first.key)
            else:
                self.dragged.emit(first.key, last.key)

    def _at(self, point: QPointF) -> Spot | None:
        return next((spot for spot in reversed(self.spots) if spot.area.contains(point)), None)
