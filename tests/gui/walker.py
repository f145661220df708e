"""A seeded random walk over the real window: any control that can be seen may be used next."""

import random
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import send2trash
from huggingface_hub import constants
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QDesktopServices, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from lmstudio.base.errors import StudioError
from lmstudio.base.language import language, tr
from lmstudio.gui import dialogs
from lmstudio.gui.shell.window import MainWindow
from lmstudio.gui.state.jobs import collect_frozen
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.lessons.course import course
from lmstudio.lessons.editing import new_draft
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.gui.driving import dispose, settle, wait_until
from tests.gui.studying import make_lessons_tiny

TYPED = [
    "",
    "0",
    "1",
    "2",
    "7",
    "0,5",
    "-3",
    "1e99",
    "the",
    "t*",
    "<b>&",
    " ",
    "é🙂",
    "你好 世界",
    "3 5",
    "a*|the ?",
    "h = tanh(x @ W + h)",
]
TEXTS = [
    "a",
    "hello world",
    "ab" * 200,
    "<s> the <unk>\n" * 30,
    "你好，世界。" * 40,
    "🙂\r\n \n",
    "1 2 3",
    "私は毎日学校へ行きます。" * 20,
]
FILES = Path(__file__).parents[1] / "fixtures" / "texts"
SOURCES = ["sample:names", "sample:chinese", "sample:stories", "nowhere.txt"]
SOURCES += [str(FILES / name) for name in ("reviews.csv", "posts.jsonl", "chat.txt", "film.srt")]
MODELS = ["lstm", "gru", "rnn-relu", "cell", "window", "transformer", "ngram"]
MOST_RUNS = 12


class Walker:
    def __init__(self, seed, folder, patch, pretrained=None):
        """`pretrained` is a model's folder. The hub and its cache are kept out of reach."""
        self.chance, self.folder = random.Random(seed), Path(folder)
        self.pretrained = pretrained
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setattr(constants, "HF_HUB_CACHE", str(self.folder / "hub"))
        self.answer_dialogs(patch)
        make_lessons_tiny(patch)
        self.window = None
        self.reopen()

    def answer_dialogs(self, patch):
        def some_file(*_):
            return [self.chance.choice([*SOURCES, *map(str, sorted(self.folder.glob("saved.*")))])]

        def typed(*_):
            return self.chance.choice(TEXTS)

        answers = {
            "choose_files": some_file,
            "choose_folder": some_file,
            "ask_text": typed,
            "ask_line": typed,
        }
        answers["confirm"] = lambda *_: self.chance.random() < 0.7
        # The dialog itself is built, since it is what deletes the fields that were put in it.
        patch.setattr(QDialog, "exec", lambda _: int(self.chance.random() < 0.7))
        answers["choose_target"] = lambda _, name, kinds, *title: (
            self.folder / f"saved{next(iter(kinds))}"
        )
        for name, answer in answers.items():
            patch.setattr(dialogs, name, answer)
        patch.setattr(send2trash, "send2trash", shutil.rmtree)
        patch.setattr(QDesktopServices, "openUrl", lambda _: True)

    def step(self):
        moves = {
            self.use_a_control: 150,
            self.switch_tab: 24,
            self.load: 6,
            self.train: 6,
            self.use_the_menus: 8,
            self.pause_or_stop: 5,
            self.write: 5,
            self.open_a_view: 14,
            self.open_a_side_panel: 4,
            self.delete_the_run_in_use: 2,
            self.come_to_rest: 2,
            self.open_what_was_saved: 2,
            self.use_a_pretrained_model: 1 if self.pretrained else 0,
            self.reopen: 0.2,
        }
        with suppress(StudioError):  # the app shows these in its notice bar
            self.chance.choices(list(moves), list(moves.values()))[0]()
        for _ in range(self.chance.choice([1, 1, 3, 8])):
            time.sleep(0.004)
            QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def use_a_control(self):
        usable = [
            widget
            for part in (self.window.centralWidget(), *self.window.findChildren(Catalogue))
            for widget in part.findChildren(QWidget)
            if widget.isVisible()
            and widget.isEnabled()
            and (widget.accessibleName() or isinstance(widget, QAbstractButton))
        ]
        widget, chance = self.chance.choice(usable), self.chance
        if isinstance(widget, QAbstractButton):
            menu = getattr(widget, "menu", lambda: None)()
            self.pick_from(menu) if menu else widget.click()
        elif isinstance(widget, QComboBox):
            if widget.count():  # a job may still be filling it
                widget.setCurrentIndex(chance.randrange(widget.count()))
                widget.activated.emit(widget.currentIndex())
        elif isinstance(widget, QLineEdit):
            widget.selectAll()
            widget.insert(chance.choice(TYPED + [""] * 8))
            QTest.keyClick(widget, Qt.Key.Key_Return)
        elif isinstance(widget, QAbstractSpinBox):
            widget.stepBy(chance.randint(-9, 9))
        elif isinstance(widget, QSlider):
            widget.setValue(chance.randint(widget.minimum(), widget.maximum()))
        elif (
            isinstance(widget, QPlainTextEdit) and not widget.isReadOnly() and chance.random() < 0.5
        ):
            to_the_end = partial(widget.moveCursor, QTextCursor.MoveOperation.End)
            chance.choice([widget.selectAll, widget.undo, widget.redo, to_the_end])()
            widget.insertPlainText(chance.choice(TYPED + TEXTS))
        else:
            if (
                isinstance(widget, QAbstractItemView)
                and hasattr(widget, "sort_by")
                and chance.random() < 0.3
            ):
                widget.sort_by(chance.randrange(len(widget.columns)))
            target = widget.viewport() if hasattr(widget, "viewport") else widget
            spot = QPoint(
                int(chance.random() ** 2 * target.width()),
                int(chance.random() ** 2 * target.height()),
            )
            QTest.mouseClick(target, Qt.MouseButton.LeftButton, pos=spot)

    def pick_from(self, menu):
        menu.aboutToShow.emit()
        offered = [
            a
            for a in menu.actions()
            if a.isEnabled() and a.text() and not a.text().startswith((tr("Download"), tr("&Quit")))
        ]
        if offered:
            action = self.chance.choice(offered)
            inner = next(
                (child for child in menu.findChildren(QMenu) if child.menuAction() is action), None
            )
            self.pick_from(inner) if inner else action.trigger()

    def use_the_menus(self):
        bar = self.window.menuBar()
        self.pick_from(
            self.chance.choice([menu for menu in bar.findChildren(QMenu) if menu.parent() is bar])
        )

    def switch_tab(self):
        self.window.show_tab(self.chance.choice(list(self.window.pages)))

    def open_a_view(self):
        """A click at random would seldom reach a bar's last tabs."""
        for bar in self.window.pages[self.window.tab].findChildren(QTabBar):
            if bar.isVisible() and (shown := list(filter(bar.isTabVisible, range(bar.count())))):
                bar.setCurrentIndex(self.chance.choice(shown))

    def open_a_side_panel(self):
        window, lesson = self.window, self.chance.choice(course())
        if self.chance.random() < 0.5:
            window.edit_worksheet()
            window.editor.start_from(new_draft(lesson))
        else:
            window.pursue("lessons")
            window.lessons.go_to(self.chance.choice(lesson.steps).id)

    def load(self):
        pasted = Source(pasted=self.chance.choice(TEXTS))
        self.window.workspace.open(
            self.chance.choice([pasted, Source.of(self.chance.choice(SOURCES))])
        )

    def open_what_was_saved(self):
        """Also a class's files, which the menus alone would seldom get to."""
        classroom = self.window.classroom
        self.chance.choice([classroom.hand_out, classroom.hand_in])()
        if saved := sorted(self.folder.glob("saved.*")):
            self.window.open([str(self.chance.choice(saved))])

    def use_a_pretrained_model(self):
        self.window.open([str(self.pretrained)])

    def train(self):
        kind, steps = self.chance.choice(MODELS), self.chance.choice([5, 200])
        cell = self.chance.choice(list(EXAMPLES.values())).text if kind == "cell" else None
        self.window.train.setup.set_settings(
            TrainSettings(model=kind, cell=cell, hidden=12, order=2, steps=steps)
        )
        self.window.start_training()

    def pause_or_stop(self):
        self.chance.choice([self.window.train.pause_button, self.window.train.stop_button]).click()

    def write(self):
        self.window.show_tab("generate")
        self.window.generate.write()

    def delete_the_run_in_use(self):
        runs, registry = self.window.train.runs, self.window.workspace.registry
        for path in [registry.chosen, *list(registry.runs)[MOST_RUNS:]]:
            if path in registry.runs:
                runs.add_tick(path, joins=False)
                runs.fill_menu()
                runs.menu.actions()[-1].trigger()

    def come_to_rest(self):
        """Once everything is stopped, no control may be left looking busy."""
        window = self.window
        if window.lessons:  # or a step that is being set up goes on to train and to write
            window.lessons.stage.stop()
        window.workspace.queue.stop()
        window.generate.writer.stop()
        wait_until(
            lambda: self.window.workspace.jobs.idle and self.window.language.wanted == language()
        )
        settle(window := self.window)  # which may now be of another project or language
        assert window.train.start_button.text() == tr("Train")
        assert window.train.pause_button.text() == tr("Pause")
        assert not window.train.stop_button.isEnabled()
        assert window.generate.write_button.text() != tr("Stop")
        assert not window.status.cancel.isVisible()

    def reopen(self):
        self.close()
        self.follow(MainWindow())
        self.window.show()

    def follow(self, window):
        self.window = window
        window.replaced.connect(self.follow)
        window.destroyed.connect(lambda: QTimer.singleShot(0, collect_frozen))  # as the app does

    def close(self):
        if self.window:
            dispose(self.window)
        self.window = None
