import gc
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from lmstudio.base.language import choose_language
from lmstudio.gui.shell import locales
from lmstudio.gui.shell.application import Application
from lmstudio.gui.shell.locales import use_language
from lmstudio.gui.shell.window import MainWindow
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.vocabulary.tab import VocabularyTab
from lmstudio.gui.theme import theme
from lmstudio.text.reading.sources import Source
from tests.gui.driving import dispose, settle


@pytest.fixture(scope="session")
def qapp_cls():
    return Application


@pytest.fixture(autouse=True)
def english_afterwards(qapp):
    yield
    use_language("en")
    choose_language(None)


@pytest.fixture
def any_font(monkeypatch):
    """As if this computer had a font for every language."""
    monkeypatch.setattr(locales, "can_draw", lambda text: True)


@pytest.fixture
def open_window(qapp, monkeypatch):
    """Makes windows, and afterwards fails the test if one has leaked a thread or a widget."""
    monkeypatch.setattr(
        "lmstudio.gui.shell.window.TORCH_DELAY", 0
    )  # or a fast machine settles first
    windows = []

    def follow(window):
        def replace(new):
            windows[windows.index(window)] = new
            follow(new)

        window.replaced.connect(replace)

    def make(*paths, welcome=False):
        windows.append(MainWindow([str(path) for path in paths]))
        if not welcome:
            windows[-1].show_tab(windows[-1].tab)
        follow(windows[-1])
        windows[-1].resize(1280, 720)
        windows[-1].show()
        windows[-1].activateWindow()
        settle(windows[-1])
        return windows[-1]

    gc.disable()  # as in the app: only this thread may collect
    yield make
    while windows:
        dispose(windows.pop())
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    theme().set_zoom(1.0)
    gc.collect()
    gc.enable()
    assert [thread for thread in threading.enumerate() if thread.name == "job"] == []
    assert [
        widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow)
    ] == []


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def explore(qapp):
    """Gives the Vocabulary tab on a text, in a window of its own, which opens much sooner."""
    window = QMainWindow()
    window.workspace = Workspace(window)

    def make(path):
        theme().choose("light")
        window.setCentralWidget(VocabularyTab(window.workspace))
        window.resize(1280, 660)
        window.show()
        window.workspace.open(Source.of(path))
        settle(window)
        return window.centralWidget()

    gc.disable()
    yield make
    window.workspace.jobs.shut_down()
    dispose(window)
    gc.enable()
