"""Going through the lessons as a student does."""

from PySide6.QtWidgets import QLabel, QPushButton, QTabBar

from tests.gui.driving import click, settle, type_into, wait_until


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
    return [
        widget.tabText(0) if isinstance(widget, QTabBar) else widget.text()
        for widget in found
        if widget.width() < widget.sizeHint().width()
    ]
