"""The parts of a tab: page, cards, view switches, notices and empty states."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedLayout, QStackedWidget, QTabBar, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.theme import GAP, icon
from lmstudio.gui.widgets.errors import announce, quick_fix, worded
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import (
    Action,
    Offer,
    Part,
    button,
    column,
    holding,
    label,
    row,
    scrolling,
    set_style,
    tool,
)


def debounced(parent: QObject, milliseconds: int, action: Action) -> QTimer:
    """A timer that does `action` once, when it has not been restarted for that long."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


class Lazy(QWidget):
    """Does its work only while it can be seen, and catches up when it next is."""

    _stale = True

    def refresh(self) -> None:
        """Bring what is shown up to date."""

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()


class Page(Lazy):
    """A tab: settings on the left with the main action at their foot, the picture on the right."""

    def arrange(self, settings: list[Part], actions: list[Part], picture: QWidget) -> None:
        self.notice = Notice()
        scroller = scrolling(column(*settings, None, margin=12))
        self.sidebar = QFrame()
        self.sidebar.setObjectName("sidebar")
        self.sidebar.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 14 + 186)
        self.sidebar.setLayout(column(scroller, column(*actions, margin=12 * bool(actions)), gap=0))
        main = column(self.notice, picture, margin=GAP, gap=GAP, stretch=picture)
        self.setLayout(row(self.sidebar, main, gap=0))

    def fits(self, width: float) -> bool:
        """With its sidebar, and without clipping the picture."""
        needed = self.minimumSizeHint().width() + self.sidebar.width() * self.sidebar.isHidden()
        return needed < width


class Card(QFrame):
    def __init__(self, title: str | QWidget, body: QWidget, *extras: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = label(title if isinstance(title, str) else "", "heading")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.title.setMinimumHeight(24)
        leading = [] if isinstance(title, str) else [title]
        self.header = holding(row(*leading, self.title, *extras, stretch=self.title))
        layout = column(self.header, body, gap=4, stretch=body)
        layout.setContentsMargins(GAP, 6, GAP, 8)
        self.setLayout(layout)


class Switch(Card):
    """A card that shows one of several views. A view's `controls` join the header with it."""

    switched = Signal()

    def __init__(self, views: Mapping[str, tuple[str, QWidget]]) -> None:
        """Each view stands under its id, with its label."""
        self.views = {key: view for key, (_, view) in views.items()}
        bar, stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        bar.setObjectName("switch")
        bar.setUsesScrollButtons(False)
        bar.setAccessibleName(tr("View"))
        controls = [getattr(view, "controls", []) for view in self.views.values()]
        super().__init__(bar, stack, *(control for own in controls for control in own))
        self.bar, self._stack, self._controls = bar, stack, controls
        for title, view in views.values():
            bar.addTab(title)
            stack.addWidget(view)
        bar.currentChanged.connect(self._switch)
        self._switch(0)

    @property
    def key(self) -> str:
        return list(self.views)[self.bar.currentIndex()]

    @property
    def current(self) -> QWidget:
        return self.views[self.key]

    def offer(self, view: QWidget, offered: bool) -> None:
        index = self._stack.indexOf(view)
        if self.bar.isTabVisible(index) != offered:  # else Qt forgets to close an earlier gap
            if index == self.bar.currentIndex() and not offered:
                self.bar.setCurrentIndex(0)  # the main view, and not whichever stands beside it
            self.bar.setTabVisible(index, offered)
            # Or Qt scrolls the bar before it has grown.
            self.bar.setMinimumWidth(self.bar.sizeHint().width())

    def reveal(self, view: QWidget) -> None:
        self.bar.setCurrentIndex(self._stack.indexOf(view))

    def stored(self) -> str:
        return self.key

    def restore(self, key: str) -> None:
        if self.bar.isTabVisible(index := list(self.views).index(key)):
            self.bar.setCurrentIndex(index)

    def _switch(self, index: int) -> None:
        for number, own in enumerate(self._controls):
            for control in own:
                control.setVisible(number == index)
        self._stack.setCurrentIndex(index)
        self.switched.emit()


class Message(QWidget):
    """Words, and perhaps a button that acts on them."""

    def __init__(self) -> None:
        super().__init__()
        self.words = label(wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = button("", lambda: self._accept(self._offer), "")
        self._offer: Offer | None = None

    def say(self, text: object, offer: Offer | None = None) -> None:
        self.words.setText(worded(text))
        self._offer = offer
        self.button.setText(offer[0] if offer else "")
        self.button.setVisible(bool(offer))

    def _accept(self, offer: Offer | None) -> None:
        if offer:
            offer[1]()


class Notice(Message):
    """A strip that explains an error or makes a suggestion, in place."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._other: Offer | None = None
        self.other_button = button("", lambda: self._accept(self._other), "")
        close = tool("close", self.hide, tr("Dismiss"))
        parts = (self.words, self.button, self.other_button, close)
        self.setLayout(row(*parts, margin=8, stretch=self.words))
        self.hide()

    def show_error(
        self, text: object, offer: Offer | None = None, other: Offer | None = None
    ) -> None:
        self.show_hint(text, offer or quick_fix(text, self.parentWidget()), other, error=True)

    def show_hint(
        self,
        text: object,
        offer: Offer | None = None,
        other: Offer | None = None,
        error: bool = False,
    ) -> None:
        self._other = other
        self.other_button.setText(other[0] if other else "")
        self.other_button.setVisible(bool(other))
        set_style(self, "error", error)
        self.say(text, offer)
        self.show()
        if error:
            announce(self, worded(text))

    def _accept(self, offer: Offer | None) -> None:
        self.hide()
        super()._accept(offer)


class View(Lazy):
    """Content, or in its place a message that says what to do next."""

    def arrange(self, content: QWidget, *controls: QWidget) -> None:
        self.controls = list(controls)
        self.message = Message()
        self.message.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.words.setProperty("role", "quiet")
        self.message.setLayout(
            column(None, self.message.words, row(None, self.message.button, None), None, margin=16)
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(content)
        self._pages.addWidget(self.message)

    def show_content(self) -> None:
        self._pages.setCurrentIndex(0)

    def show_message(self, text: object, offer: Offer | None = None) -> None:
        if isinstance(text, StudioError):
            announce(self, worded(text))
        self.message.say(text, offer)
        self._pages.setCurrentIndex(1)

    def show_content_if(self, filled: bool, otherwise: str) -> None:
        if filled:
            self.show_content()
        else:
            self.show_message(otherwise)


def view_of(content: QWidget, *controls: QWidget) -> View:
    view = View()
    view.arrange(content, *controls)
    return view


class Fold(QWidget):
    def __init__(self, name: str, title: str, content: QWidget) -> None:
        super().__init__()
        self.toggle = tool("right", None, tr("Show or hide: {title}", title=title))
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(content.setVisible)
        self.toggle.toggled.connect(
            lambda opened: self.toggle.setIcon(icon("down" if opened else "right"))
        )
        self.setLayout(column(self.toggle, content))
        content.hide()
        Kept(f"{name}.view", self.toggle)
