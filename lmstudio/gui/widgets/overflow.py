"""Scrolling a tab that zoom has made larger than the window."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QAbstractScrollArea, QLayout, QStackedWidget


class Overflow(QAbstractScrollArea):
    """A QScrollArea would make room for the height that a tab prefers, not only what it needs."""

    def __init__(self, tabs: QStackedWidget) -> None:
        super().__init__()
        self._tabs = tabs
        self.setObjectName("clear")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setObjectName("page")
        tabs.setParent(self.viewport())
        if layout := tabs.layout():
            layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        tabs.currentChanged.connect(self._fit)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return super().viewportEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._fit()

    def _fit(self) -> None:
        room = self.viewport().size()
        page = self._tabs.currentWidget()
        size = room.expandedTo(page.minimumSizeHint()) if page else room
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        for bar, whole, seen in (
            (across, size.width(), room.width()),
            (down, size.height(), room.height()),
        ):
            bar.setRange(0, whole - seen)
            bar.setPageStep(seen)
            bar.setSingleStep(20)
        self._tabs.setGeometry(-across.value(), -down.value(), size.width(), size.height())
