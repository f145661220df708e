"""Whatever is changed in the window is there again after quitting, a crash or a new language."""

import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QSlider,
    QSpinBox,
    QTabBar,
    QWidget,
)

from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.stats_view import GroupChoice
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.kept import Kept
from tests.gui.driving import (
    drop,
    go_to,
    kill,
    settle,
    switch_language,
    train,
    wait_until,
    write,
)

TYPED = ["2", "3", "7", "0.5", "the", "le 河 😊", ""]


def controls(window, hidden=False):
    """Found by walking the window, so one that the project has forgotten is found too."""
    for widget in window.findChildren(QWidget):
        inner = isinstance(widget.parent(), QSpinBox | QComboBox)
        if (hidden or widget.isVisible()) and not inner and state(widget) is not None:
            yield widget


def state(widget):
    if isinstance(widget, QComboBox):
        return str(widget.value)
    if isinstance(widget, QTabBar):
        return widget.currentIndex()
    if isinstance(widget, QSlider | QSpinBox):
        return widget.value()
    if isinstance(widget, QLineEdit):
        return widget.text()
    if isinstance(widget, QPlainTextEdit) and not widget.isReadOnly():
        return widget.toPlainText()
    if isinstance(widget, QAbstractButton) and widget.isCheckable():
        return widget.isChecked()
    if isinstance(widget, QListWidget):
        items = [widget.item(n) for n in range(widget.count())]
        ticks = [item.data(Qt.ItemDataRole.CheckStateRole) for item in items]
        return ticks.count(Qt.CheckState.Checked.value), ticks.count(None)  # models, and queries
    return None


def change(widget, chance):
    if isinstance(widget, QComboBox):
        if (
            widget.count()
            and widget.model().item(n := chance.randrange(widget.count())).isEnabled()
        ):
            widget.setCurrentIndex(n)
            widget.activated.emit(n)
    elif isinstance(widget, QSlider | QSpinBox):
        widget.setValue(chance.randint(widget.minimum(), widget.maximum()))
    elif isinstance(widget, QLineEdit):
        widget.selectAll()
        widget.insert(chance.choice(TYPED))
        if chance.random() < 0.8:
            QTest.keyClick(widget, Qt.Key.Key_Return)
    elif isinstance(widget, QPlainTextEdit):
        widget.insertPlainText(chance.choice(TYPED) + " and\nmore")
    elif isinstance(widget, QAbstractButton):
        widget.click()
    elif isinstance(widget, QListWidget) and widget.count():
        item = widget.item(chance.randrange(widget.count()))
        if item.data(Qt.ItemDataRole.CheckStateRole) is not None:
            item.setCheckState(Qt.CheckState.Checked)


def tour(window):
    """Stops at every view of every tab, and leaves each tab on the view that it had."""
    for name in window.pages:
        page = go_to(window, name)
        yield page
        bars = {bar: bar.currentIndex() for bar in page.findChildren(QTabBar)}
        for bar in bars:
            for index in range(bar.count() * bar.isVisible()):
                if bar.isTabVisible(index):
                    bar.setCurrentIndex(index)
                    rest(window)
                    yield page
            for each, was in [*bars.items()] * 2:  # one view may switch another
                each.setCurrentIndex(was)


def rest(window):
    settle(window)
    window.keeper.look()
    settle(window)


def everything(window, names):
    """Each control as it stands, now and then all through a tour."""

    def here():
        rest(window)
        return [(names(control), state(control)) for control in controls(window)]

    return [here(), *(here() for _ in tour(window))]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "ending"), [(0, "quit"), (1, "crash"), (2, "language")])
def test_every_control_is_as_it_was(open_window, any_font, monkeypatch, tmp_path, seed, ending):
    chance, texts = random.Random(seed), []
    for name in ("a", "b", "c"):
        texts.append(tmp_path / f"{name}.txt")
        words = chance.choices(["the", "river", "ran", "stone", "and", "a", name], k=700)
        texts[-1].write_text(" ".join(words))
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: [str(texts[2])])
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: [])
    monkeypatch.setattr(Catalogue, "show_for", lambda *_: None)
    window = open_window()
    drop(window, *texts[:2])
    train(window, model="ngram", smoothing="laplace")
    train(window, model=["lstm", "transformer", "gru"][seed % 3], hidden=8, layers=2, steps=3)
    write(window, "the ", length=9)
    changed = set()
    for page in tour(window):
        for control in (each for each in controls(page) if each not in changed):
            if control.isEnabled() and not isinstance(control, QTabBar):
                changed.add(control)
                change(control, chance)
                settle(window)
    for page in window.pages.values():
        for bar in page.findChildren(QTabBar):
            bar.setCurrentIndex(
                chance.choice([n for n in range(bar.count()) if bar.isTabVisible(n)])
            )
    go_to(window, chance.choice(list(window.pages)))
    assert len(changed) > 60

    def names(control):
        return type(control).__name__ if ending == "language" else control.accessibleName()

    tab = window.tab
    before = everything(window, names)
    go_to(window, tab)
    project = window.keeper.current()
    if ending == "language":
        made = switch_language(window, "zh")
        wait_until(lambda: made)
        again = made[0]
    else:
        kill(window) if ending == "crash" else window.close()
        again = open_window()
    after = everything(again, names)
    for then, now in zip(before, after, strict=True):
        assert now == then
    now = again.keeper.current()
    assert (now.rivals, now.queries, now.samples) == (
        project.rivals,
        project.queries,
        project.samples,
    )
    assert now.samples and now.rivals
    assert again.train.runs.ticked == dict.fromkeys(map(type(tmp_path), project.ticked), 0)


def test_a_control_that_is_out_of_sight_is_kept_too(window):
    """The others show a field of the project, and are put back with it."""
    fields = {"Model", "Checkpoint", "Models to compare", "Start from", "Held-out text"}
    fields |= {"Kept queries", "Hide stop words", "Against", "Keywords of", "Language"}
    fields |= {"Unit", "Fold case", "Words only", "Lemmas", "Temperature", "Top-k", "Top-p"}
    fields |= {"Chapters are documents", "Group by", "Unknown text", "Group of views"}

    def is_kept(widget):
        owner = widget.parent().parent() if widget.objectName() == "switch" else widget
        return owner.findChildren(Kept, options=Qt.FindChildOption.FindDirectChildrenOnly)

    found = (each for page in window.pages.values() for each in controls(page, hidden=True))
    others = (each for each in found if not (is_kept(each) or isinstance(each, GroupChoice)))
    assert {each.accessibleName() for each in others} <= fields
