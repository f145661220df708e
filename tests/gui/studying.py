"""Going through the lessons as a student does."""

from dataclasses import replace

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton, QTabBar

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import as_task
from lmstudio.gui.lessons import stage
from lmstudio.gui.widgets.table import Table
from lmstudio.inference import horizon
from lmstudio.lessons.runs import Material
from tests.gui.driving import click, settle, type_into, wait_until


def make_lessons_tiny(patch):
    """Two steps on a page of text, and a computer that is offline."""

    def tiny(material, key):
        run = request(material, key)
        small = {"steps": 2, "batch": 2, "hidden": min(run.settings.hidden or 8, 8)}
        least = run.options.min_freq and min(run.options.min_freq, 5)
        options = replace(run.options, max_tokens=600, min_freq=least)
        return replace(run, options=options, settings=replace(run.settings, **small))

    request = Material.request
    patch.setattr(Material, "request", tiny)
    patch.setattr(horizon, "_TRIALS", 5)
    patch.setattr(horizon, "_TOKENS", 200)
    patch.setattr(stage, "fetch_for", lambda screen: as_task(_offline))


def _offline():
    raise StudioError("This computer seems to be offline.")


def open_lessons(window, step_id=""):
    click(window.lessons_button)
    window.lessons.go_to(step_id)
    return window.lessons


def fill_in(box):
    """With any answer at all."""
    if box.question.kind == "choice":
        box.field.group.button(1).click()
    elif box.question.kind in ("number", "text"):
        box.field.edit.clear()
        QTest.keyClicks(box.field.edit, "1")


def set_up(window):
    panel = window.lessons
    for box in panel.boxes:
        if box.question.role == "prediction" and not box.answer.answers(box.question):
            fill_in(box)
    if panel.set_up.isVisible():
        click(panel.set_up)
    wait_until(lambda: not panel.stage.busy, patience=900)
    settle(window)
    assert not panel.step.screen or panel.stage.shows(panel.step.screen), panel.state.text()


def answer(window, typed=None, box=None):
    """By default the first that is no prediction. With nothing typed, it asks to be shown.

    Gives what the panel then says.
    """
    box = box or next(each for each in window.lessons.boxes if each.question.role != "prediction")
    if typed is not None:
        type_into(box.field.edit, typed)
    elif box.reveal.isVisible():
        if box.question.role == "explanation":
            fill_in(box)
        click(box.reveal)
    settle(window)
    settle(window)  # and until the answer is laid out
    return box.verdict.text()


def facts(window):
    """All that the step's questions have measured so far."""
    return {name: value for box in window.lessons.boxes for name, value in box.facts.items()}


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
