"""The start page: a few large choices, each named for a goal."""

from functools import partial
from string import Template

from PySide6.QtCore import QByteArray, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QScrollArea, QSizePolicy, QWidget

from lmstudio.base.language import mark, tr
from lmstudio.base.places import bundled
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets.layout import column, holding, label, named

GOALS = {  # each has a picture in resources/goals
    "learn": (
        mark("Watch a network learn to write"),
        mark("It begins with noise and ends with words. Train one here, on your own computer."),
    ),
    "explore": (
        mark("Explore my texts"),
        mark("See which words a book leans on, where they fall, and what company they keep."),
    ),
    "talk": (
        mark("Talk to a model and teach it"),
        mark("Chat with a small model, give it answers of your own, and take it with you."),
    ),
    "lessons": (
        mark("Follow the lessons"),
        mark("From counting words to recurrent networks, one small experiment at a time."),
    ),
}
_NARROWEST, _WIDEST, _GAP = 210, 380, 20  # of a choice, in pixels before zoom


class Welcome(QScrollArea):
    chosen = Signal(str)  # a key of GOALS

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        named(self, tr("Start page"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.goals = {key: _goal(key) for key in GOALS}
        for key, goal in self.goals.items():
            goal.clicked.connect(partial(self._choose, key))
        self._grid = QGridLayout()
        self._grid.setSpacing(_GAP)
        title = _words(tr("What would you like to do?"), "heading", 2.1)
        drop = _words(tr("Or drop a file or a folder anywhere on this page."), "quiet", 1.1)
        for line in (title, drop):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._page = column(None, title, self._grid, drop, None, gap=34)
        self.setWidget(holding(self._page, "page"))
        self._fit()
        theme().changed.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _choose(self, key: str) -> None:
        self.chosen.emit(key)

    def _fit(self) -> None:
        """In one row if there is room, else in two."""
        width, zoom = self.width(), theme().zoom
        across = len(GOALS) if width >= len(GOALS) * (_NARROWEST * zoom + 2 * _GAP) else 2
        for place, goal in enumerate(self.goals.values()):
            self._grid.removeWidget(goal)
            self._grid.addWidget(goal, *divmod(place, across))
            self._grid.setColumnStretch(place, int(place < across))
        each = _WIDEST if across > 2 else _NARROWEST + 2 * _GAP
        side = max(round((width - across * each * zoom) / 2), 2 * _GAP)
        self._page.setContentsMargins(side, _GAP, side, _GAP)


class _Picture(QWidget):
    """A drawing whose colours are the theme's."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self._source = Template(bundled(f"resources/goals/{key}.svg").read_text("utf-8"))

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return width * 3 // 4

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box = theme().colours, QRectF(self.rect())
        source = self._source.substitute(vars(colours), warm=colours.series[1])
        drawing = QSvgRenderer(QByteArray(source.encode()))
        drawing.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().colour("wash"))
            painter.drawRoundedRect(box, 9, 9)
            drawing.render(painter, box)


def _goal(key: str) -> QPushButton:
    title, about = map(tr, GOALS[key])
    goal = named(QPushButton(autoDefault=True), title)  # so that Enter presses it too
    goal.setAccessibleDescription(about)
    goal.setObjectName("goal")
    goal.setCursor(Qt.CursorShape.PointingHandCursor)
    goal.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    words = column(_words(title, "heading", 1.15), _words(about, "quiet", 1), margin=8, gap=6)
    goal.setLayout(column(_Picture(key), words, None, margin=10))
    return goal


def _words(text: str, role: str, scale: float) -> QLabel:
    made = label(text, role, wrap=True)
    made.setFont(scaled_font(scale))
    return made
