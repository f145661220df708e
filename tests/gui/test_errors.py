"""Errors in the window name controls, and set them where a working value is known."""

import ast
import re
from pathlib import Path

import lmstudio
from lmstudio.base.errors import StudioError
from tests.gui.driving import click, drop, go_to, settle, start_training, type_into


def test_an_error_names_the_control_and_its_button_sets_it(window):
    tab = go_to(window, "corpus")
    error = StudioError("It is wrong.", "Do this.", clean="letters", min_freq=2, encoding=None)
    tab.notice.show_error(error)
    assert tab.notice.words.text() == (
        "It is wrong. Do this (Cleaning: Letters only, Minimum count: 2, Encoding)."
    )
    click(tab.notice.button)
    settle(window)
    options = window.workspace.corpus.options
    assert (options.clean, options.min_freq, tab.notice.isHidden()) == ("letters", 2, True)


def test_a_flag_with_no_control_is_left_out_and_no_button_does_half_a_cure(window):
    notice = go_to(window, "corpus").notice
    notice.show_error(StudioError("It is wrong.", "Do this.", out="folder", lines=True))
    assert notice.words.text() == "It is wrong. Do this (One item per line: on)."
    assert notice.button.isHidden()


def test_a_typed_value_is_refused_without_a_flag(window):
    tab = go_to(window, "generate")
    type_into(tab.sampling.form.fields["temperature"], "1,500")
    click(tab.write_button)
    assert tab.notice.words.text().endswith("Write 1500 or 1.500 (Temperature).")


def test_no_error_outside_the_terminal_has_a_flag_in_its_sentences():
    package = Path(lmstudio.__file__).parent
    flagged = [
        (path.name, part.value)
        for path in package.rglob("*.py")
        if path.parent.name != "cli" and path.name != "system.py"  # these speak to a terminal
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Raise)
        for part in ast.walk(node)
        if isinstance(part, ast.Constant) and re.search(r"(?<!\w)--[a-z]", str(part.value))
    ]
    assert flagged == []


def test_the_textbook_preset_on_chinese_offers_a_cleaning_that_keeps_the_text(window):
    drop(window, text="你好，世界。" * 40)
    start_training(window, preset="textbook", hidden=4, steps=1)
    settle(window)
    assert window.train.notice.button.text() == "Use “Letters only”"
    click(window.train.notice.button)
    settle(window)
    click(window.train.start_button)
    settle(window)
    manifest = window.train.runs.focus.manifest
    assert (manifest.corpus.options.clean, manifest.corpus.options.max_tokens) == (
        "letters",
        10_000,
    )
    assert (manifest.plan.architecture.kind, manifest.plan.lr) == ("rnn-tanh", 1)
