"""The window's tabs and the furniture around them."""

import math
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QStackedWidget, QTabBar, QWidget

from lmstudio.base.language import mark, tr
from lmstudio.gui.shell.status import StatusBar
from lmstudio.gui.shell.welcome import Welcome
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.corpus.tab import CorpusTab
from lmstudio.gui.tabs.evaluate.tab import EvaluateTab
from lmstudio.gui.tabs.generate.tab import GenerateTab
from lmstudio.gui.tabs.inspect.tab import InspectTab
from lmstudio.gui.tabs.train.tab import TrainTab
from lmstudio.gui.tabs.vocabulary.tab import VocabularyTab
from lmstudio.gui.theme import icon
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import button, column, holding, named, row, set_style, tool
from lmstudio.gui.widgets.overflow import Overflow
from lmstudio.gui.widgets.panels import Notice, Page
from lmstudio.gui.widgets.token_text import TokenText

TABS = {
    "corpus": mark("Corpus"),
    "vocabulary": mark("Vocabulary"),
    "train": mark("Train"),
    "generate": mark("Generate"),
    "evaluate": mark("Evaluate"),
    "inspect": mark("Inspect"),
}
WELCOME = "welcome"  # the start page is no tab, but a project stores it in a tab's place


class Frame(QMainWindow):
    open_wanted = Signal(object)  # paths of any kind
    fitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Language Model Studio")
        self.workspace = workspace = Workspace(self)
        self.notice, self.status = Notice(), StatusBar(workspace)
        self.corpus, self.vocabulary = CorpusTab(workspace), VocabularyTab(workspace)
        self.train, self.generate = TrainTab(workspace), GenerateTab(workspace)
        self.evaluate, self.inspect = EvaluateTab(workspace), InspectTab(workspace)
        self.pages: dict[str, QWidget] = {}
        self.side_panel: QWidget | None = None
        self.sidebars: bool | None = None  # shown or hidden; None is wherever they fit
        self._arrange()
        for key, title in TABS.items():
            self.add_page(key, tr(title), key, getattr(self, key))
        self.show_tab("vocabulary")
        Kept("tab.view", self.tabs, lambda: self.place, self._restore_tab)
        workspace.jobs.failed.connect(self.notice.show_error)
        workspace.corpus_failed.connect(lambda: self.show_tab("corpus"))
        workspace.tab_wanted.connect(self.show_tab)
        workspace.training_wanted.connect(self.start_training)
        workspace.queue.changed.connect(self._offer_training)

    def _arrange(self) -> None:
        self.tabs = named(
            QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), tr("Tabs")
        )
        self._stack = QStackedWidget()
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda: self._set_welcome(False))
        self.tabs.tabBarClicked.connect(self._show_clicked)
        help = tr("Train on the open text (Ctrl+T).")
        self.train_button = button(tr("Train a model"), self.start_training, help, "play", True)
        header = QFrame()
        header.setObjectName("header")
        header.setMinimumWidth(640)  # however far it is zoomed, it must not widen the window
        self.welcome, self.home = Welcome(), tool("home", self.show_welcome, tr("Start page"))
        self.header = row(self.home, self.tabs, None, self.train_button)
        self.header.setContentsMargins(6, 0, 10, 0)
        header.setLayout(self.header)
        self.room = Overflow(self._stack)
        self.main = column(header, self.notice, self.room, self.welcome, gap=0)
        self.main.setStretchFactor(self.welcome, 1)
        self.main.setStretchFactor(self.room, 1)
        self.sides = row(self.main, gap=0)
        self.setCentralWidget(holding(self.sides, "page"))
        self.setStatusBar(self.status)

    @property
    def tab(self) -> str:
        return list(self.pages)[self.tabs.currentIndex()]

    @property
    def place(self) -> str:
        """What is on show: a tab, or the start page."""
        return self.tab if self.welcome.isHidden() else WELCOME

    def show_welcome(self) -> None:
        self._set_welcome(True)
        self.welcome.goals["learn"].setFocus()

    def show_tab(self, key: str) -> None:
        self.tabs.setCurrentIndex(list(self.pages).index(key))
        self._set_welcome(False)
        for editor in self.pages[key].findChildren(TokenText):
            if editor.isVisible() and not editor.isReadOnly():
                editor.setFocus()  # so that typing can begin at once

    def search_words(self) -> None:
        self.show_tab("vocabulary")
        self.vocabulary.look_up.field.setFocus()

    def start_training(self) -> None:
        self.show_tab("train")
        self.train.start()

    def add_page(self, key: str, title: str, picture: str, page: QWidget) -> None:
        if key not in self.pages:
            self.pages[key] = page
            self._stack.addWidget(page)
            self.tabs.addTab(icon(picture), title)

    def remove_page(self, key: str) -> None:
        if key in self.pages:
            self.tabs.removeTab(list(self.pages).index(key))
            self._stack.removeWidget(self.pages.pop(key))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_pages()

    def fit_pages(self) -> None:
        """The tabs' settings give way to a presentation, and if need be to the lessons."""
        room = 0 if self.sidebars is False else math.inf
        if self.sidebars is None and self.side_panel:
            room = self.width() - self.side_panel.width()
        for page in self.findChildren(Page):
            page.sidebar.setVisible(page.fits(room))
        self._offer_training()
        self.fitted.emit()

    @property
    def is_cramped(self) -> bool:
        """Whether the side panel leaves too little room for this tab with its settings."""
        page, panel = self.pages[self.tab], self.side_panel
        return bool(
            panel and isinstance(page, Page) and not page.fits(self.width() - panel.width())
        )

    def _restore_tab(self, key: Any) -> None:
        if key == WELCOME:
            self.show_welcome()
        elif key in self.pages:
            self.show_tab(key)

    def _set_welcome(self, shown: bool) -> None:
        self.welcome.setVisible(shown)
        self.room.setHidden(shown)
        if self.tabs.property("resting") != shown:
            set_style(self.tabs, "resting", shown)
        self._offer_training()

    def _show_clicked(self, index: int) -> None:
        if index >= 0:  # not the empty part of the bar
            self.show_tab(list(self.pages)[index])

    def _offer_training(self) -> None:
        """The one-click way to a model, on the tabs that come before there is one."""
        exploring = self.welcome.isHidden() and self._stack.currentWidget() in (
            self.corpus,
            self.vocabulary,
        )
        self.train_button.setVisible(
            exploring and not (self.workspace.queue.job or self.side_panel)
        )
