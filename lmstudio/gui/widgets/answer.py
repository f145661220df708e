"""A student's answer, as it is shown before handing in and in marking."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QPixmap
from PySide6.QtWidgets import QLabel

from lmstudio.base.language import tr
from lmstudio.gui.widgets.layout import label

_FIGURE = 520, 280  # the most room that a picture takes


def answer_label(kind: str, words: str, figure: bytes = b"") -> QLabel:
    made, picture = label(words, wrap=True), QPixmap()
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if figure and picture.loadFromData(figure):
        density, smooth = made.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        wide, tall = (round(side * density) for side in _FIGURE)
        picture = picture.scaled(wide, tall, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        picture.setDevicePixelRatio(density)
        made.setWordWrap(False)  # or Qt gives the picture no height
        made.setPixmap(picture)
    elif not words:
        made.setText(tr("It could not be read.") if figure else tr("No answer"))
        made.setProperty("role", "error")
    elif kind == "cell":
        font = made.font()
        font.setFamilies(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).families())
        made.setFont(font)
    return made
