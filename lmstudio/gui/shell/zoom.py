"""Larger type everywhere, by choice or to fill a projector."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QLabel, QWidget

from lmstudio.base.language import tr
from lmstudio.gui.shell.frame import Frame
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import button

STEPS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5)
_PRESENTED_LINES = 500  # a presented window looks as one of this height would


class Presenter(QObject):
    """The zoom that the user chose, and presentation mode on top of it."""

    def __init__(self, window: Frame) -> None:
        super().__init__(window)
        self._window, self._preferences = window, window.workspace.preferences
        self.presenting, self._state_before = False, window.windowState()
        saved = self._preferences.get("zoom", 1.0)
        self._chosen = saved if saved in STEPS else 1.0
        self.settings = button(tr("Settings"), self.fit, tr("Show this tab's settings."))
        self.settings.setCheckable(True)
        self.leave = button(tr("Leave"), self.toggle, tr("Leave presentation mode (Esc)."), "close")
        self._escape = QShortcut(QKeySequence("Esc"), window, self.toggle)
        for control in (self.settings, self.leave):
            window.header.addWidget(control)
        window.tabs.currentChanged.connect(self.follow_tab)
        window.fitted.connect(self.follow_tab)
        window.generate.presentation_wanted.connect(self.toggle)
        self.follow_tab()

    def step(self, by: int) -> None:
        """By 0, back to the usual size."""
        place = min(max(STEPS.index(self._chosen) + by, 0), len(STEPS) - 1)
        self._chosen = STEPS[place] if by else 1.0
        self._preferences.set("zoom", self._chosen)
        self.fit()

    def toggle(self) -> None:
        window, self.presenting = self._window, not self.presenting
        for chrome in (window.menuBar(), window.status):
            chrome.setVisible(not self.presenting)
        if self.presenting:
            self._state_before = window.windowState()
        self.settings.setChecked(False)
        self.follow_tab()
        self.fit()
        window.generate.present(self.presenting)
        window.setWindowState(
            Qt.WindowState.WindowFullScreen if self.presenting else self._state_before
        )

    def follow_tab(self) -> None:
        self.settings.setVisible(self.presenting or self._window.is_cramped)
        self.leave.setVisible(self.presenting)
        # In Generate, Esc first stops the writing.
        self._escape.setEnabled(self.presenting and not self._window.generate.isVisible())

    def fit(self) -> None:
        screen = self._window.screen().size()
        room = min(screen.height(), screen.width() * 9 / 16) / _PRESENTED_LINES
        set_zoom(self._window, self._chosen * (max(room, 1.2) if self.presenting else 1))
        self._window.sidebars = self.settings.isChecked() or (False if self.presenting else None)
        self._window.train.present(self.presenting and not self.settings.isChecked())
        self._window.fit_pages()


def set_zoom(window: QWidget, zoom: float) -> None:
    """Layouts follow the font by themselves. Sizes that were set by hand are scaled here."""
    if zoom == (before := theme().zoom):
        return
    changes = []
    for widget in window.findChildren(QWidget):
        for name, (size, change) in _own_sizes(widget).items():
            # Going back to the unzoomed size keeps rounding from adding up.
            plain, given = widget.property(f"zoom {name}") or (0, None)
            plain = plain if given == size else size / before
            new = plain * zoom if name == "font" else round(plain * zoom)
            widget.setProperty(f"zoom {name}", [plain, new])
            changes.append(partial(change, new))
    theme().set_zoom(zoom)
    for apply in changes:
        apply()


def _own_sizes(widget: QWidget) -> dict[str, tuple[float, Callable[..., object]]]:
    sizes: dict[str, tuple[float, Callable[..., object]]] = {}
    font = widget.font()
    if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont) and font.pointSizeF() > 0:
        sizes["font"] = (font.pointSizeF(), partial(_resize_font, widget, font))
    if widget.minimumWidth() == widget.maximumWidth():
        sizes["width"] = (widget.minimumWidth(), widget.setFixedWidth)
    elif isinstance(widget, QLabel) and widget.minimumWidth() > 1:
        sizes["width"] = (widget.minimumWidth(), widget.setMinimumWidth)
    elif widget.maximumWidth() < 2000:
        sizes["width"] = (widget.maximumWidth(), widget.setMaximumWidth)
    if widget.minimumHeight() == widget.maximumHeight():
        sizes["height"] = (widget.minimumHeight(), widget.setFixedHeight)
    if isinstance(widget, QHeaderView) and widget.orientation() == Qt.Orientation.Vertical:
        sizes["rows"] = (widget.defaultSectionSize(), widget.setDefaultSectionSize)
    elif isinstance(widget, QHeaderView):
        for n in range(widget.count()):
            sizes[f"column {n}"] = (widget.sectionSize(n), partial(widget.resizeSection, n))
    return sizes


def _resize_font(widget: QWidget, font: QFont, points: float) -> None:
    font.setPointSizeF(points)
    widget.setFont(font)
