import math

from lmstudio.base.display import figure
from tests.gui.driving import click, drop, go_to, settle, train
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


def test_a_default_run_offers_its_mixture_which_shows_what_it_recalls(window):
    drop(window, text=prose())
    network = train(window, steps=5)
    tab, registry = window.train, window.workspace.registry
    assert tab.offer.isVisible() and not tab.progress.mix_button.isVisible()
    assert list(registry.runs) == [network.folder.path] == [registry.chosen]
    offered = tab.offer.words.text()
    assert f"Network {figure(math.exp(network.valid_loss))}" in offered

    click(tab.offer.write_button)
    settle(window)
    mixed = registry.model.run
    assert window.tab == "generate" and offered.endswith(figure(math.exp(mixed.valid_loss)))

    inspect = go_to(window, "inspect")
    inspect.editor.setPlainText("the cat sat on a mat, the cat s")
    settle(window)
    inspect.go_to(30)
    assert inspect.view["recall"].table.rows[0][1:] == ("the cat s", "a")
    marks = inspect.editor.marks
    assert max(range(31), key=lambda n: marks.wash(n)[1]) == 8 and marks.underline(9) is not None


def test_a_run_without_held_out_text_offers_no_mixture(window):
    drop(window, text=prose(2000) * 2)
    tab, run = window.train, train(window, steps=2)
    assert run.manifest.status == "finished" and not run.manifest.corpus.valid_tokens
    assert not tab.offer.isVisible() and not tab.progress.mix_button.isVisible()
    assert [series.name for series in tab.curves.plot.series] == ["Training text"]
