from tests.gui.driving import click, drop, settle, train
from tests.training.support import SMALL, prose


def test_a_run_behind_the_counts_is_trained_longer_and_then_mixed(window):
    drop(window, text=prose())
    train(window, steps=5, **SMALL)
    tab = window.train
    assert tab.progress.diagnosis.text().startswith("Counting wins")
    click(tab.progress.longer_button)
    settle(window)
    assert tab.runs.focus.manifest.result.steps == 10

    click(tab.progress.mix_button)
    settle(window)
    weighing = tab.runs.focus.manifest.weighing
    assert tab.mixing.isVisible() and not tab.progress.mix_button.isVisible()
    assert tab.mixing.plot.marks[0].x == weighing.weight

    tab.mixing.editor.setPlainText(prose()[:60] + " tttt")
    settle(window)
    marks = tab.mixing.editor.marks
    assert marks.underline(20) is not None and marks.underline(64) is None
    assert marks.wash(64)[0] == 0  # counts never saw a t after a t, and the network knows little
