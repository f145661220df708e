"""What differs on Windows and on a Mac, as far as it can be played elsewhere."""

import gc
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QFileOpenEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio.gui import keys
from lmstudio.gui.shell import app
from lmstudio.gui.shell.self_test import CHECKS, Trial, run_checks
from lmstudio.gui.shell.system import input_method
from lmstudio.gui.widgets import errors
from tests.gui.driving import go_to, settle, switch_language, train, wait_until


def action(window, title):
    return next(a for a in window.findChildren(QAction) if a.text().replace("&", "") == title)


def test_a_macs_arrow_keys_reach_the_shortcuts_from_the_editor(window):
    wait_until(window.isActiveWindow)
    tab = go_to(window, "generate")
    tab.writer.editor.left_to_shortcuts.append(QKeySequence("Ctrl+Left"))  # an editing key anywhere
    tab.addAction(jump := QAction(tab, checkable=True, shortcut="Ctrl+Left"))
    held = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.KeypadModifier
    QTest.keyClick(tab.writer.editor, Qt.Key.Key_Left, held)
    assert jump.isChecked()


def test_a_mac_has_its_own_names_for_keys_and_keeps_f11(open_window, monkeypatch):
    monkeypatch.setattr(keys, "sys", SimpleNamespace(platform="darwin"))
    window = open_window()
    assert action(window, "Presentation mode").shortcut() == QKeySequence("Ctrl+Shift+F")
    assert "⌘T" in window.train_button.toolTip()
    assert "⌘Enter write  ·  ⌘R again  ·  ⌥1…9" in window.generate.keys.text()
    assert keys.hint("全屏（F11）") == "全屏（⇧⌘F）"


def test_files_that_the_finder_sends_open_together(window, qapp, tmp_path):
    qapp.open_files_with(window.open)
    for name in ("一.txt", "two.txt"):
        (tmp_path / name).write_text("some words to count. " * 20)
        QApplication.sendEvent(qapp, QFileOpenEvent(str(tmp_path / name)))
    settle(window)
    qapp.open_files_with(None)
    assert len(window.workspace.corpus.library.source.paths) == 2


@pytest.mark.parametrize(
    ("variables", "modules"),
    [
        ({"QT_IM_MODULE": "fcitx"}, "ibus"),
        ({"XMODIFIERS": "@im=fcitx5"}, "ibus"),
        ({"QT_IM_MODULES": "wayland;fcitx"}, "wayland;ibus"),
        ({"XMODIFIERS": "@im=fcitx", "WAYLAND_DISPLAY": "wayland-0"}, None),
        ({"XMODIFIERS": "@im=ibus"}, None),
    ],
)
def test_fcitx_is_reached_through_the_plugin_for_ibus(variables, modules):
    assert input_method(variables).get("QT_IM_MODULES") == modules


def test_a_screen_reader_is_told_of_errors_and_of_the_end_of_a_run(window, monkeypatch, tmp_path):
    told = []
    reader = SimpleNamespace(updateAccessibility=lambda event: told.append(event.message()))
    monkeypatch.setattr(errors, "QAccessible", reader)
    run = train(window, steps=3, hidden=8)
    assert any(words.startswith(f"Training of {run.name} has ended.") for words in told)
    window.open([str(tmp_path / "absent.safetensors")])
    settle(window)
    assert "absent.safetensors" in told[-1]


def test_system_details_name_the_versions_and_devices_but_no_path(window, home):
    action(window, "Copy system details").trigger()
    details = dict(line.split(": ", 1) for line in QApplication.clipboard().text().splitlines())
    assert torch.__version__.startswith(details["torch"])
    assert details["Device cpu"].startswith("CPU")
    assert not any(path in str(details) for path in (home.parent.name, sys.prefix))


def test_a_missing_visual_cpp_runtime_comes_with_its_remedy(cli, monkeypatch):
    def fail(_):
        error = OSError(22, 'Error loading "c10.dll" or one of its dependencies.')
        error.winerror = 126
        raise error

    monkeypatch.setattr(app, "launch", fail)
    assert "Install the Microsoft Visual C++ runtime" in cli.error()


def test_openmp_is_told_how_long_to_spin_before_torch_can_load():
    ask = "import lmstudio, os, sys; print(os.environ['KMP_BLOCKTIME'], 'torch' in sys.modules)"
    plain = {name: value for name, value in os.environ.items() if name != "KMP_BLOCKTIME"}
    assert subprocess.check_output([sys.executable, "-c", ask], env=plain).split() == [
        b"1",
        b"False",
    ]


@pytest.mark.slow
def test_every_check_of_the_self_test_passes(window, tmp_path, capsys):
    run_checks(Trial(window, tmp_path))
    assert len(capsys.readouterr().out.splitlines()) == len(CHECKS)


@pytest.mark.slow
def test_a_change_of_language_leaves_nothing_of_the_old_window(any_font, window):
    counts = []
    for code in ("zh", "en", "zh", "en"):
        made = switch_language(window, code)
        wait_until(made.__len__)
        window = made.pop()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        settle(window)
        gc.collect()
        counts.append(len(QApplication.allWidgets()))
    assert counts[2:] == counts[:2]
