"""Reading all the words that a window shows."""

import re

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QTabBar, QTableView, QWidget

from lmstudio.gui.widgets.plot import Plot

# Two ordinary words in a row, in a text with no Chinese. Names and formulas pass.
_ENGLISH = re.compile(r"[A-Za-z][a-z]+ [a-z]{2,}|^[A-Z][a-z]{2,}…?$")
_NAMES = re.compile(r"Adam|Muon|Softmax|Transformer|\S+_\S+|<[^>]*>")


def words_of(widget):
    yield from (widget.toolTip(), widget.accessibleName())
    if isinstance(widget, QLabel | QAbstractButton):
        yield widget.text()
    if isinstance(widget, QComboBox):
        yield from map(widget.itemText, range(widget.count()))
    if isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    if isinstance(widget, QTableView) and widget.model():
        across, model = widget.horizontalHeader().orientation(), widget.model()
        yield from (str(model.headerData(n, across) or "") for n in range(model.columnCount()))
    if isinstance(widget, Plot):
        yield from (name.split()[0].title() for name, _ in widget.levels)
    if hasattr(widget, "placeholderText"):
        yield widget.placeholderText()


def english_in(window):
    texts = {text for widget in window.findChildren(QWidget) for text in words_of(widget)}
    texts |= {action.text().replace("&", "") for action in window.findChildren(QAction)}
    bare = (text for text in texts if not re.search("[\u4e00-\u9fff]", text))
    return sorted(text for text in bare if _ENGLISH.search(_NAMES.sub("", text)))
