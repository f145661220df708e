"""Saving a picture as it is on the screen, or its numbers."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from lmstudio.base.files import write_bytes
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui import dialogs
from lmstudio.gui.widgets.layout import add_action, tool

Paint = Callable[[QPainter], None]
Numbers = Callable[[], tuple[Sequence[str], Iterable[Sequence[object]]]]
_KINDS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV numbers"}


def picture_bytes(size: QSize, paint: Paint, ending: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if ending == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setSize(size)
        drawing.setResolution(96)
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        with QPainter(drawing) as painter:
            paint(painter)
    else:
        image = QImage(size * 2, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(2)  # sharp enough for a slide
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint(painter)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def export_button(widget: QWidget, paint: Paint, numbers: Numbers) -> QToolButton:
    def written(path: Path, data: bytes) -> Task[None]:
        yield Progress(f"Writing {path.name}")
        write_bytes(path, data)

    def save(ending: str) -> None:
        def write(path: Path) -> Task[None]:
            if ending == ".csv":
                return write_csv(path, *numbers())
            return written(path, picture_bytes(widget.size(), paint, ending))

        dialogs.save_as(widget, widget.accessibleName(), {ending: _KINDS[ending]}, write)

    made = tool("export", None, f"Save as PNG, SVG or CSV: {widget.accessibleName()}")
    menu = QMenu(made)
    for ending, kind in _KINDS.items():
        add_action(menu, f"{kind}…", partial(save, ending))
    made.setMenu(menu)
    return made
