"""Errors in the window name controls, and set them where a working value is known."""

from lmstudio.base.errors import StudioError
from tests.gui.driving import click, go_to, settle, type_into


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
