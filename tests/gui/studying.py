"""Going through the lessons as a student does."""

from dataclasses import replace

from PySide6.QtWidgets import QLabel, QPushButton, QTabBar

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import as_task
from lmstudio.gui.lessons import stage
from lmstudio.gui.widgets.table import Table
from lmstudio.inference import horizon
from lmstudio.lessons.runs import RUNS
from tests.gui.driving import click, settle, type_into, wait_until


def make_lessons_tiny(patch):
    """Two steps on a page of text, and a computer that is offline."""
    for key, run in RUNS.items():
        small = {"steps": 2, "batch": 2, "hidden": min(run.settings.hidden or 8, 8)}
        options, settings = replace(run.options, max_tokens=600), replace(run.settings, **small)
        patch.setitem(RUNS, key, replace(run, options=options, settings=settings))
    patch.setattr(horizon, "_TRIALS", 5)
    patch.setattr(horizon, "_TOKENS", 200)
    patch.setattr(stage, "fetch_for", lambda scene: as_task(_offline))


def _offline():
    raise StudioError("This computer seems to be offline.")


def open_lessons(window, step_id=""):
    click(window.lessons_button)
    window.lessons.go_to(step_id)
    return window.lessons


def set_up(window):
    click(window.lessons.set_up)
    wait_until(lambda: not window.lessons.stage.busy, patience=900)
    settle(window)
    assert window.lessons.check.isEnabled(), window.lessons.verdict.text()


def answer(window, typed=None):
    """With nothing typed, it asks to be shown. Gives what the panel then says."""
    panel = window.lessons
    if typed is None:
        click(panel.reveal)
    else:
        type_into(panel.guess, typed)
    settle(window)
    settle(window)  # and until the answer is laid out
    return panel.verdict.text()


def close_lessons(window):
    window.lessons.close_wanted.emit()
    settle(window)


def clipped(window):
    """The texts of the controls that have less room than they need."""
    found = [
        widget
        for kind in (QPushButton, QTabBar, QLabel)
        for widget in window.findChildren(kind)
        if widget.isVisible() and not (isinstance(widget, QLabel) and widget.wordWrap())
    ]
    texts = [
        widget.tabText(0) if isinstance(widget, QTabBar) else widget.text()
        for widget in found
        if widget.width() < widget.sizeHint().width()
    ]
    texts += [
        column.title
        for table in window.findChildren(Table)
        for place, column in enumerate(table.columns)
        if table.isVisible() and column.width
        if 0 < table.columnWidth(place) < table.fontMetrics().horizontalAdvance(column.title)
    ]
    return list(filter(None, texts))
