"""A worksheet's words on the screen."""

import re
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from lmstudio.gui.widgets.layout import label, subscripted


def paragraph(words: str, markup: bool) -> QLabel:
    """Whatever they hold, they are never read as HTML. See `Worksheet.markup` for the marks."""
    made = label(words, wrap=True)
    if markup:
        made.setTextFormat(Qt.TextFormat.RichText)
        made.setText(_rich(words))
    return made


def _rich(words: str) -> str:
    pieces = [
        f"<code>{escape(piece)}</code>" if quoted % 2 else subscripted(piece)
        for quoted, piece in enumerate(words.split("`"))
    ]
    marked = re.sub(r"\^(\w)", r"<sup>\1</sup>", "".join(pieces))
    return re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", marked).replace("\n", "<br>")
