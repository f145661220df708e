"""Small makers of labels, buttons and layouts. Users' text stays plain text in all of them."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QFontMetrics, QHelpEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QToolTip,
    QWidget,
)

from lmstudio.base.language import tr
from lmstudio.gui import keys
from lmstudio.gui.theme import GAP, icon

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # None stretches
Action = Callable[[], object]
Offer = tuple[str, Action]  # the text of a button, and what it does
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
UNCLIPPED = CENTRE | Qt.TextFlag.TextDontClip  # painted text that may be wider than its box


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows the text as it is."""
    return f"<p style='white-space:pre-wrap'>{escape(text)}</p>" if text else ""


def show_tooltip(widget: QWidget, event: QHelpEvent, text: str) -> None:
    QToolTip.showText(event.globalPos(), tooltip(text), widget)


def elided(metrics: QFontMetrics, text: str, width: float) -> str:
    return metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(width))


def set_style(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects by. Qt does not notice the change by itself."""
    widget.setProperty(name, value)
    widget.style().polish(widget)


def subscripted(text: str) -> str:
    """As HTML, in which an underscore has started a subscript."""
    return re.sub(r"_([a-z0-9−]+(?:,t(?:−1)?)?)", r"<sub>\1</sub>", escape(text))


def raw_text(editor: QPlainTextEdit) -> str:
    """As typed; `toPlainText` would change no-break spaces."""
    return editor.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")


def named(widget: W, name: str, help: str = "") -> W:
    """With a name for screen readers, and a tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(help))
    return widget


def slider(name: str, help: str, low: int = 0, high: int = 0) -> QSlider:
    made = named(QSlider(Qt.Orientation.Horizontal), name, help)
    made.setRange(low, high)
    return made


def tick(text: str, help: str, checked: bool = False) -> QCheckBox:
    made = named(QCheckBox(text), text, help)
    made.setChecked(checked)
    return made


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(1)  # a long word or path must not widen the window
    return made


def quiet_text(text: str = "") -> QLabel:
    return label(text, "quiet", wrap=True)


def button(
    text: str, action: Action | None, help: str, picture: str = "", primary: bool = False
) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("primary", primary)
    if picture:
        made.setIcon(icon(picture, "white") if primary else icon(picture))
    _wire(made, action, help)
    return made


def tool(picture: str, action: Action | None, help: str) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setIcon(icon(picture))
    made.setAccessibleName(help)
    _wire(made, action, help)
    return made


def text_tool(text: str, action: Action, help: str) -> QToolButton:
    made = named(QToolButton(), help)
    made.setText(text)
    _wire(made, action, help)
    return made


def _wire(made: QAbstractButton, action: Action | None, help: str) -> None:
    made.setToolTip(tooltip(keys.hint(help)))
    if action:
        made.clicked.connect(lambda: action())


def allow(control: QWidget | QAction, why_not: str = "") -> None:
    """Enable a control, or disable it and have its tooltip say why."""
    if control.property("help") is None:
        control.setProperty("help", control.toolTip())
    control.setEnabled(not why_not)
    control.setToolTip(tooltip(why_not) or control.property("help"))


def add_action(
    menu: QMenu, text: str, action: Action, shortcut: Any = None, help: str = ""
) -> QAction:
    made = menu.addAction(text)
    made.triggered.connect(lambda: action())
    made.setToolTip(tooltip(help))
    menu.setToolTipsVisible(True)
    if shortcut:
        made.setShortcut(shortcut)
    return made


class Choice(QComboBox):
    """A list of values with labels. It never widens its panel or takes the mouse wheel."""

    def __init__(self, name: str, help: str, choices: Mapping[Any, str] | None = None) -> None:
        super().__init__(maxVisibleItems=20)
        named(self, name, help)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self._values: list[Any] = []
        self._filled_later = not choices
        self.offer(choices or {})

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def choose(self, value: Any) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def stored(self) -> Any:
        if self._filled_later and self.currentIndex() <= 0:  # the user has chosen nothing
            return None
        return self.value if isinstance(self.value, str | int | None) else str(self.value)

    def restore(self, value: Any) -> None:
        places = (n for n, each in enumerate(self._values) if value in (None, each, str(each)))
        if (place := next(places, self.currentIndex())) != self.currentIndex():
            self.setCurrentIndex(place)
            self.activated.emit(place)

    def offer(self, choices: Mapping[Any, str]) -> None:
        """Change the list quietly, keeping the value if it is still there."""
        labels = map(self.itemText, range(self.count()))
        if list(choices.items()) == list(zip(self._values, labels, strict=True)):
            return
        before, self._values = self.value, list(choices)
        with QSignalBlocker(self):
            self.clear()
            self.addItems(list(choices.values()))
            self.choose(before)

    def fitted(self) -> "Choice":
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        return self

    def paintEvent(self, event: Any) -> None:
        """As Qt paints it, but a long label ends in … and not in half a letter."""
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        kind, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(kind, option, field, self).width() + 2
        option.currentText = elided(self.fontMetrics(), option.currentText, room)
        painter.drawComplexControl(kind, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 600))
        super().showPopup()

    def wheelEvent(self, event: Any) -> None:
        event.ignore()


def row(*parts: Part, margin: int = 0, gap: int = 6, stretch: QWidget | None = None) -> QBoxLayout:
    """`stretch` is the part that takes the spare room."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, stretch=int(part is stretch))
    return layout


def column(
    *parts: Part, margin: int = 0, gap: int = 8, stretch: QWidget | None = None
) -> QBoxLayout:
    layout = row(*parts, margin=margin, gap=gap, stretch=stretch)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def fields(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for name, field in rows:
        layout.addRow(field_name(name), field)
    return layout


def labelled(*controls: QWidget) -> QFormLayout:
    return fields(*((control.accessibleName(), control) for control in controls))


def field_name(text: str) -> QLabel:
    """Of one width, so that the forms of a sidebar line up."""
    made = label(text)
    made.setMinimumWidth(made.fontMetrics().horizontalAdvance(tr("Subword merges")))
    return made


def holding(layout: QLayout, name: str = "clear") -> QWidget:
    made = QWidget()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def panel(*parts: Part, gap: int = 8, stretch: QWidget | None = None) -> QWidget:
    """A column as a widget, which can be hidden or put in a splitter."""
    return holding(column(*parts, gap=gap, stretch=stretch))


def section(title: str, *parts: Part, gap: int = 8) -> QWidget:
    return panel(label(title, "heading"), *parts, gap=gap)


def scrolling(layout: QLayout, takes_focus: bool = False) -> QScrollArea:
    """It scrolls up and down only."""
    made = QScrollArea(widgetResizable=True)
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus if takes_focus else Qt.FocusPolicy.NoFocus)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    made.setWidget(holding(layout))
    return made


def split(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Parts with their shares of the room."""
    made = QSplitter(orientation, childrenCollapsible=False, handleWidth=GAP)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    for part, _ in parts:
        made.addWidget(part)
    made.setSizes([1000 * share for _, share in parts])
    return made


def beside(*parts: tuple[QWidget, int]) -> QSplitter:
    return split(Qt.Orientation.Horizontal, *parts)


def above(*parts: tuple[QWidget, int]) -> QSplitter:
    return split(Qt.Orientation.Vertical, *parts)


def replace_page(scroller: QScrollArea, page: QLayout) -> None:
    new, old = holding(page), scroller.takeWidget()
    scroller.setWidget(new)
    old.deleteLater()  # later, since one of its controls may have led here
