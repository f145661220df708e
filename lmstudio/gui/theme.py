"""Light and dark, for widgets and plots alike."""

import functools
from dataclasses import dataclass
from string import Template

import numpy as np
from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.axes import SERIES
from lmstudio.base.language import mark
from lmstudio.base.places import bundled

MODES = {"system": mark("Follow the system"), "light": mark("Light"), "dark": mark("Dark")}
GAP = 10  # between cards, and around them


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    field: str
    border: str
    edge: str
    text: str
    quiet: str
    disabled: str
    accent: str
    accent_hover: str
    link: str
    wash: str
    selection: str
    error: str
    error_wash: str
    series: tuple[str, ...]


LIGHT = Colours(
    window="#f2f4f8", surface="#ffffff", field="#ffffff", border="#e0e4eb", edge="#c9d0db",
    text="#1c2330", quiet="#5d6779", disabled="#9aa3b2", accent="#1769c4", accent_hover="#1259a8",
    link="#135cae", wash="#e7f0fb", selection="#cfe2f8", error="#b3261e", error_wash="#fdebe9",
    series=SERIES,
)  # fmt: skip
DARK = Colours(
    window="#14171d", surface="#1d2129", field="#161a20", border="#2c323d", edge="#3f4755",
    text="#e5e9f0", quiet="#9ba5b5", disabled="#667082", accent="#2f78d2", accent_hover="#4088e0",
    link="#86bcff", wash="#22334b", selection="#2b4770", error="#ff9b91", error_wash="#45262a",
    series=("#56B4E9", "#F08A3C", "#2FC49B", "#E08FBF", "#F0D442", "#6F8FF0", "#B39DDB", "#AAAAAA"),
)  # fmt: skip
_PALETTE = {  # the roles in Qt's palette that take each of our colours
    "text": ("WindowText", "Text", "ButtonText", "HighlightedText", "ToolTipText"),
    "surface": ("Base", "ToolTipBase"),
    "window": ("AlternateBase",),
    "quiet": ("PlaceholderText",),
    "selection": ("Highlight",),
    "link": ("Link",),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode, self.zoom = "", 0.0
        self.colours = LIGHT
        QApplication.setStyle("Fusion")
        self._points = max(QApplication.font().pointSizeF(), 10)
        self.set_zoom(1.0)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, mode: str) -> None:
        if mode != self.mode:
            self.mode = mode
            self._apply()

    def set_zoom(self, zoom: float) -> None:
        if zoom == self.zoom:  # styling a window again takes a third of a second
            return
        self.zoom, font = zoom, QApplication.font()
        font.setPointSizeF(self._points * zoom)
        QApplication.setFont(font)
        self.changed.emit()

    def style_sheet(self) -> str:
        sheet = Template(bundled("resources/style.qss").read_text(encoding="utf-8"))
        icons = bundled("resources/icons").as_posix()
        return sheet.substitute(vars(self.colours), icons=icons, large=round(19 * self.zoom))

    def colour(self, name: str | int, alpha: float = 1.0) -> QColor:
        """A colour by its role, or a series colour by its number."""
        series = self.colours.series
        colour = QColor(
            series[name % len(series)] if isinstance(name, int) else getattr(self.colours, name)
        )
        colour.setAlphaF(alpha)
        return colour

    def heat(self, values: Floats) -> Ints:
        """RGB for values from -1 (blue) through 0 (the background) to 1 (orange)."""
        rgb = (self.colour(name).toTuple() for name in (0, "surface", 1))
        low, zero, high = np.array(list(rgb), np.float32)[:, :3]
        values = values.clip(-1, 1)[..., None]
        return np.asarray(
            zero + np.abs(values) * (np.where(values < 0, low, high) - zero), np.uint8
        )

    def _apply(self) -> None:
        dark_system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.mode == "dark" or (self.mode == "system" and dark_system)
        self.colours = DARK if dark else LIGHT
        palette = QPalette(self.colour("surface"), self.colour("window"))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], self.colour(name))
        QApplication.setPalette(palette)
        self.changed.emit()


@functools.cache
def theme() -> Theme:
    return Theme()


@functools.cache
def icon(name: str, colour: str = "#7b8698") -> QIcon:
    """The default grey reads on both themes, so icons need no repainting."""
    source = bundled(f"resources/icons/{name}.svg").read_bytes()
    source = source.replace(b"currentColor", colour.encode())
    picture = QPixmap(96, 96)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(QByteArray(source)).render(painter)
    return QIcon(picture)


def scaled_font(scale: float) -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    return font
