import ctypes
import sys

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QWidget,
)

from lmstudio.base.errors import StudioError
from lmstudio.gui.shell import system
from lmstudio.gui.shell.crashes import report_crashes
from lmstudio.gui.shell.window import first_size
from lmstudio.gui.theme import theme
from lmstudio.runs.saved import open_run
from tests.gui.driving import (
    click,
    drop,
    go_to,
    settle,
    start_training,
    type_into,
    wait_for_steps,
    wait_until,
    write,
)


def test_load_plot_train_stop_and_generate(window, tmp_path):
    (tmp_path / "rhyme.txt").write_text("the cat sat on the mat. " * 300)
    drop(window, tmp_path / "rhyme.txt")
    assert window.vocabulary.plots["zipf"].series[0].y[0] == 600
    assert go_to(window, "Corpus").totals["Tokens"].text() == "7,200"
    type_into(window.train.setup.basic.fields["seconds"], "600")
    click(window.train_button)
    wait_until(lambda: window.workspace.queue.path)
    path = window.workspace.queue.path
    wait_until(lambda: (window.workspace.registry.runs[path].manifest.best.valid_loss or 9) < 0.1)
    click(window.train.stop_button)
    settle(window)
    held_out = window.train.curves.plot.series[1].y
    assert held_out[0] > 5 > 1.2 > held_out[-1]
    assert write(window, "the cat s", temperature=0, length=14) == "the cat sat on the mat."


def test_closing_during_training_saves_a_run_that_is_listed_next_time(open_window):
    first = open_window()
    start_training(first, seconds=600, hidden=16)
    path = wait_for_steps(first, 3)
    first.close()
    manifest = open_run(path).manifest
    assert (manifest.status, manifest.latest.step >= 3) == ("stopped", True)
    second = open_window()
    assert list(second.workspace.registry.runs) == [path]
    assert second.train.setup.settings().hidden == 16


def test_an_unexpected_exception_is_shown_and_logged_and_the_app_goes_on(window, home, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_crashes(window)
    window.workspace.jobs.call("bad", lambda: 1 / 0)
    settle(window)
    assert "ZeroDivisionError" in window.notice.words.text()
    click(window.notice.button)
    assert "1 / 0" in QApplication.clipboard().text() in (home / "errors.log").read_text("utf-8")
    assert len(write(window, "A", length=5)) == 6


def test_a_replaced_jobs_result_is_dropped_and_each_ends_once(window):
    def endless():
        while True:
            yield

    seen, jobs = [], window.workspace.jobs
    jobs.start("key", endless(), seen.append, ended=lambda: seen.append("ended"))
    jobs.call("key", lambda: "old", seen.append)
    jobs.call("key", lambda: "new", seen.append)
    settle(window)
    assert sorted(seen) == ["ended", "new"]


def test_markup_in_names_and_tokens_is_shown_as_it_is(window, cli, tmp_path):
    (tmp_path / "a&b.txt").write_text("<s> the <b> & x " * 40)
    name = "<b>../x & <s>"
    cli(
        "train",
        tmp_path / "a&b.txt",
        "--tokens",
        "whitespace",
        "--model",
        "ngram",
        "--name",
        name,
        "--out",
        tmp_path / "run",
    )
    drop(window, tmp_path / "run", tmp_path / "a&b.txt")
    assert write(window, "<s> the", temperature=0, length=2) == "<s> the <b> &"
    assert window.generate.keys.text().startswith(name)
    assert {
        label.textFormat().name for label in window.findChildren(QLabel) if "<" in label.text()
    } == {"PlainText"}
    table = go_to(window, "Train").runs.table
    assert table.model().index(0, 0).data() == name
    assert "&lt;b&gt;../x &amp; &lt;s&gt;" in table.model().index(0, 0).data(3)  # its tooltip


def test_every_control_has_a_name_and_the_window_fits_a_small_screen(window):
    window.resize(1280, 680)
    kinds = (QAbstractButton, QComboBox, QLineEdit, QAbstractSlider)
    for name, page in window.pages.items():
        go_to(window, name)
        controls = [
            w
            for w in page.findChildren(QWidget)
            if isinstance(w, kinds) and w.isVisible() and w.focusPolicy().value
        ]
        assert [
            w
            for w in controls
            if not (w.accessibleName() or w.parent().accessibleName() or getattr(w, "text", str)())
        ] == []
        bars = (window.room.horizontalScrollBar(), window.room.verticalScrollBar())
        assert [bar.maximum() for bar in bars] == [0, 0]
    assert window.size().toTuple() == (1280, 680)


def test_zoom_enlarges_type_and_lines_and_leaves_no_trace(window):
    def sizes():
        editor, plot = window.generate.writer.editor, window.vocabulary.plots["zipf"]
        return [
            window.train.start_button.font().pointSizeF(),
            editor.font().pointSizeF(),
            plot._items[0].opts["pen"].widthF(),
            window.train.sidebar.width(),
            window.train.runs.table.verticalHeader().defaultSectionSize(),
        ]

    usual = sizes()
    for _ in range(5):
        QTest.keySequence(window, QKeySequence("Ctrl+="))
    assert sizes() == pytest.approx([2 * size for size in usual])
    QTest.keySequence(window, QKeySequence("Ctrl+0"))
    assert sizes() == pytest.approx(usual)


def test_presentation_mode_stays_on_through_every_tab(window):
    window.presenter.toggle()
    for name, page in window.pages.items():
        go_to(window, name)
        assert (window.isFullScreen(), page.sidebar.isVisible()) == (True, False)
    assert theme().zoom >= 1.2
    click(window.presenter.settings)
    assert page.sidebar.isVisible()
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert (window.isFullScreen(), theme().zoom) == (False, 1)


def test_the_theme_reaches_the_plots(window):
    plot = window.vocabulary.plots["zipf"]
    theme().choose("dark")
    dark = plot.grab().toImage().pixelColor(1, 1).lightness()
    theme().choose("light")
    assert dark < 60 < 240 < plot.grab().toImage().pixelColor(1, 1).lightness()


def test_help_opens_every_page_of_the_manual(window):
    window.show_manual()
    for row in range(window.manual.contents.count()):
        window.manual.contents.setCurrentRow(row)
        assert window.manual.browser.toPlainText().startswith(
            window.manual.contents.item(row).text()
        )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux leaves these to the system")
def test_a_missing_system_library_is_named_with_its_package(monkeypatch):
    def refuse(_):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", refuse)
    monkeypatch.setattr(system.shutil, "which", lambda _: None)  # ldd would report on this machine
    with pytest.raises(StudioError, match=r"sudo apt install.* libxcb-cursor0"):
        system.require_qt("xcb")
    assert list(map(system.debian_package, ["libEGL.so.1", "libxkbcommon-x11.so.0"])) == [
        "libegl1",
        "libxkbcommon-x11-0",
    ]


def test_the_keyboard_lands_where_one_types(window):
    wait_until(window.isActiveWindow)
    fields = {
        "Ctrl+4": window.generate.writer.editor,
        "Ctrl+5": window.evaluate.sentences.editor,
        "Ctrl+F": window.vocabulary.look_up.field,
    }
    for keys, field in fields.items():
        QTest.keySequence(window, QKeySequence(keys))
        assert QApplication.focusWidget() is field
    assert go_to(window, "Inspect").editor.hasFocus()


def test_the_window_fits_a_small_laptop_with_its_title_bar_and_task_bar(window):
    size = first_size(QSize(1366, 768 - 48))
    assert size.height() <= 768 - 48 - 32
