"""The main window: the tabs, and whatever is opened or dropped on them."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QStackedWidget, QTabBar, QWidget

from lmstudio.base.language import mark, tr
from lmstudio.classroom.assignment import is_assignment
from lmstudio.classroom.work import holds_work
from lmstudio.gui.classroom import Classroom
from lmstudio.gui.locales import lacking_font, preferred_language, use_language
from lmstudio.gui.manual import Manual
from lmstudio.gui.menus import build_menus
from lmstudio.gui.preferences import Preferences
from lmstudio.gui.status import StatusBar
from lmstudio.gui.switching import LanguageSwitch
from lmstudio.gui.tabs.corpus.tab import CorpusTab
from lmstudio.gui.tabs.evaluate.tab import EvaluateTab
from lmstudio.gui.tabs.generate.tab import GenerateTab
from lmstudio.gui.tabs.inspect.tab import InspectTab
from lmstudio.gui.tabs.train.tab import TrainTab
from lmstudio.gui.tabs.vocabulary.tab import VocabularyTab
from lmstudio.gui.theme import icon, theme
from lmstudio.gui.widgets.layout import button, column, holding, named, row
from lmstudio.gui.widgets.overflow import Overflow
from lmstudio.gui.widgets.panels import Notice, Page
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.gui.workspace import Workspace
from lmstudio.gui.zoom import Presenter
from lmstudio.runs.request import is_experiment
from lmstudio.runs.saved import is_saved_model
from lmstudio.stats.study import is_study
from lmstudio.text.sources import Source

if TYPE_CHECKING:
    from lmstudio.gui.lessons.panel import LessonPanel

TORCH_DELAY = 400  # milliseconds, so that the window is up first
TABS = {
    "corpus": mark("Corpus"),
    "vocabulary": mark("Vocabulary"),
    "train": mark("Train"),
    "generate": mark("Generate"),
    "evaluate": mark("Evaluate"),
    "inspect": mark("Inspect"),
}

_FRAME = QSize(16, 40)  # borders and a title bar, which are known only once the window shows


def first_size(screen: QSize) -> QSize:
    return QSize(1280, 760).boundedTo(screen - _FRAME)


class MainWindow(QMainWindow):
    replaced = Signal(object)  # by a window in another language

    def __init__(self, paths: Sequence[str] = (), language: str | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("Language Model Studio")
        language = language or preferred_language(Preferences())
        unreadable = lacking_font(language)
        use_language("en" if unreadable else language)
        self.workspace = workspace = Workspace(self)
        theme().choose(workspace.preferences.get("theme", "system"))
        self.setWindowIcon(icon("app"))
        self.notice = Notice()
        self.corpus, self.vocabulary = CorpusTab(workspace), VocabularyTab(workspace)
        self.train, self.generate = TrainTab(workspace), GenerateTab(workspace)
        self.evaluate, self.inspect = EvaluateTab(workspace), InspectTab(workspace)
        self.pages: dict[str, QWidget] = {key: getattr(self, key) for key in TABS}
        self.classroom = Classroom(self)
        self.manual: Manual | None = None
        self.lessons: LessonPanel | None = None
        self.presenter, self.language = Presenter(self), LanguageSwitch(self)
        self._arrange()
        build_menus(self)
        self._restyle()  # last, since moving a styled widget into a layout styles it again
        theme().changed.connect(self._restyle)

        workspace.jobs.failed.connect(self.notice.show_error)
        workspace.corpus_failed.connect(lambda: self.show_tab("corpus"))
        workspace.tab_wanted.connect(self.show_tab)
        workspace.training_wanted.connect(self.start_training)
        workspace.trainer.changed.connect(self._offer_training)
        self.generate.presentation_wanted.connect(self.toggle_presentation)

        self.resize(first_size(self.screen().availableSize()))
        self.restoreGeometry(QByteArray.fromHex(workspace.preferences.get("geometry", "").encode()))
        self.presenter.fit()
        self.show_tab("vocabulary")
        workspace.open(workspace.source)
        self.open(paths)
        if unreadable:
            self.notice.show_error(lacking_font(language))  # now worded in English
        QTimer.singleShot(TORCH_DELAY, self, workspace.trainer.load_torch)

    def _arrange(self) -> None:
        self.tabs = named(
            QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), tr("Tabs")
        )
        self._stack = QStackedWidget()
        for key, page in self.pages.items():
            self.tabs.addTab(icon(key), tr(TABS[key]))
            self._stack.addWidget(page)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self._offer_training)
        self.tabs.currentChanged.connect(self.presenter.follow_tab)
        self.tabs.tabBarClicked.connect(self._show_clicked)
        self.train_button = button(
            tr("Train a model"),
            self.start_training,
            tr("Train on the open text (Ctrl+T)."),
            "play",
            primary=True,
        )
        self._header = QFrame()
        self._header.setObjectName("header")
        self.lessons_button = button(
            tr("Lessons"), self.toggle_lessons, tr("Learn how it works, step by step (F2)."), "book"
        )
        self.lessons_button.setFlat(True)
        self._header.setMinimumWidth(640)  # however far it is zoomed, it must not widen the window
        presenting = (self.presenter.settings, self.presenter.leave)
        layout = row(self.tabs, None, self.lessons_button, self.train_button, *presenting)
        layout.setContentsMargins(6, 0, 10, 0)
        self._header.setLayout(layout)
        self.room = Overflow(self._stack)
        main = column(self._header, self.notice, self.classroom, self.room, gap=0)
        main.setStretchFactor(self.room, 1)
        self._sides = row(main, gap=0)
        self.setCentralWidget(holding(self._sides, "page"))
        self.status = StatusBar(self.workspace)
        self.setStatusBar(self.status)

    def open(self, paths: Sequence[str]) -> None:
        """Texts, saved corpora, runs, models, experiments and class work, in any mix."""
        texts, work = list[str](), list[str]()
        for address in Source.of(*paths).paths:
            if is_experiment(address):
                self.train.open_experiment(Path(address))
                self.show_tab("train")
            elif is_study(address):
                self.vocabulary.counting.open_study(Path(address))
                self.show_tab("vocabulary")
            elif is_saved_model(Path(address)):
                self.workspace.shelf.open(Path(address))
                self.show_tab("generate")
            elif is_assignment(address):
                self.classroom.open(Path(address))
            else:
                (work if holds_work(address) else texts).append(address)
        if work:
            self.evaluate.mark_work(work)
            self.show_tab("evaluate")
        if texts:
            self.workspace.open(Source(tuple(texts)))
            if self._stack.currentWidget() not in (self.vocabulary, self.train):
                self.show_tab("corpus")

    def show_tab(self, key: str) -> None:
        key = key.lower()
        self.tabs.setCurrentIndex(list(self.pages).index(key))
        for editor in self.pages[key].findChildren(TokenText):
            if editor.isVisible() and not editor.isReadOnly():
                editor.setFocus()  # so that typing can begin at once

    def _show_clicked(self, index: int) -> None:
        if index >= 0:  # not the empty part of the bar
            self.show_tab(list(self.pages)[index])

    def search_words(self) -> None:
        self.show_tab("vocabulary")
        self.vocabulary.look_up.field.setFocus()

    def start_training(self) -> None:
        self.show_tab("train")
        self.train.start()

    def add_page(self, key: str, title: str, picture: str, page: QWidget) -> None:
        """A further tab, for as long as it is needed."""
        if key not in self.pages:
            self.pages[key] = page
            self._stack.addWidget(page)
            self.tabs.addTab(icon(picture), title)

    def remove_page(self, key: str) -> None:
        if key in self.pages:
            self.tabs.removeTab(list(self.pages).index(key))
            self._stack.removeWidget(self.pages.pop(key))

    def toggle_lessons(self) -> None:
        if not self.lessons:
            from lmstudio.gui.lessons.panel import LessonPanel
            from lmstudio.gui.lessons.stage import Stage

            self.lessons = LessonPanel(self.workspace, Stage(self))
            self.lessons.close_wanted.connect(self.toggle_lessons)
            self._sides.addWidget(self.lessons)
            self.lessons.hide()
        opening = self.lessons.isHidden()
        self.lessons.setVisible(opening)
        self.fit_pages()
        self.lessons_button.setVisible(not opening)
        if opening:
            self.lessons.set_up.setFocus()
        else:
            self.lessons.stage.leave()

    def show_manual(self) -> None:
        self.manual = self.manual or Manual(self)
        self.manual.show()
        self.manual.raise_()

    def toggle_presentation(self) -> None:
        self.presenter.toggle()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_pages()

    def fit_pages(self) -> None:
        """The tabs' settings give way to a presentation, and if need be to the lessons."""
        room = math.inf
        if self.presenter.presenting:
            room = math.inf if self.presenter.settings.isChecked() else 0
        elif self.lessons and not self.lessons.isHidden():
            room = self.width() - self.lessons.width()
        for page in self.findChildren(Page):
            page.fit_into(room)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        if paths := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]:
            self.open(paths)
        elif data.hasUrls():
            self.notice.show_error(
                tr("That is a link, not a file. Save the page first, then drop the file here.")
            )
        else:
            self.workspace.open(Source(pasted=data.text()))
            self.show_tab("corpus")

    def remember(self) -> None:
        if self.presenter.presenting:
            self.toggle_presentation()
        preferences = self.workspace.preferences
        preferences.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        preferences.set("theme", theme().mode)
        preferences.flush()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.remember()
        self.hide()
        for error in self.workspace.jobs.shut_down():
            print(error, file=sys.stderr)
        if self.lessons:
            self.lessons.stage.close()
        event.accept()

    def _restyle(self) -> None:
        self.setStyleSheet(theme().style_sheet())

    def _offer_training(self) -> None:
        """The one-click way to a model, on the tabs that come before there is one."""
        exploring = self._stack.currentWidget() in (self.corpus, self.vocabulary)
        self.train_button.setVisible(exploring and not self.workspace.trainer.job)
