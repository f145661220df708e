import math
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QImage

from lmstudio.gui import dialogs
from lmstudio.gui.widgets.plot import Series
from tests.gui.driving import click, click_token, drop, go_to, settle, type_into


def cells(table, column):
    return [
        table.model().index(row, column).data() for row in range(min(table.model().rowCount(), 5))
    ]


def test_the_pipeline_shows_text_tokens_and_ids(window):
    drop(window, text="B a, b🙂")
    tab = window.corpus
    tab.form.fields["tokens"].choose("word")
    tab.form.fields["clean"].choose("letters")
    type_into(tab.advanced.fields["min_freq"], "2")
    settle(window)
    assert [pane.text.strip() for pane in tab.pipeline.panes] == ["B a, b", "b <unk> b", "1 0 1"]
    click_token(tab.pipeline.panes[2], 1)
    assert tab.pipeline.panes[0].outlined == 1


def test_an_erased_text_keeps_the_old_one_and_offers_a_cure(window):
    window.workspace.change_options(clean="textbook")
    drop(window, text="我们喜欢语言。")
    assert window.workspace.corpus.name == "stories"
    assert "erases" in window.corpus.notice.words.text()
    click(window.corpus.notice.button)
    settle(window)
    assert window.corpus.totals["Tokens"].text() == "6"


def test_choosing_an_encoding_or_reloading_reads_the_file_again(window, tmp_path):
    (tmp_path / "t.txt").write_bytes("abé".encode())
    drop(window, tmp_path / "t.txt")
    tab = go_to(window, "Corpus")
    assert cells(tab.files, 4) == ["utf-8"]
    tab.advanced.fields["encoding"].choose("cp1252")
    settle(window)
    assert tab.pipeline.panes[0].text == "abÃ©"
    (tmp_path / "t.txt").write_bytes(b"cdcd")
    window.workspace.reload()
    settle(window)
    assert window.workspace.corpus.types.tokens == ("<unk>", "c", "d")


def test_a_list_is_noticed(window):
    drop(window, text="".join(f"name{n}\n" for n in range(50)))
    click(window.corpus.notice.button)
    settle(window)
    assert window.workspace.corpus.options.shuffle


def test_the_train_tab_suggests_too_until_the_advice_is_taken(window):
    drop(window, text="".join(f"name{n}\n" for n in range(50)))
    window.show_tab("Train")
    assert "looks like a list" in window.train.notice.words.text()
    assert window.train.notice.isVisible()
    window.workspace.change_options(lines=True)
    settle(window)
    assert not window.train.notice.isVisible()


def test_a_click_in_a_table_that_lags_behind_the_order_selects_what_it_shows(window):
    drop(window, text="one two two")
    tab = go_to(window, "Vocabulary")
    tab.filters.fields["stop_top"].setText("many")  # holds the table back
    tab.order.fields["ngram"].choose(5)
    settle(window)
    tab.frequencies.table.selectRow(1)
    settle(window)
    assert tab.usage.title.text().startswith("one")


def test_the_plot_and_the_table_select_each_other(window):
    tab = window.vocabulary
    plot, table, bigrams = tab.plots["Zipf"], tab.frequencies.table, tab.surveys[2].table
    click(plot.viewport(), plot.pixel(3, bigrams.counts[2]).toPoint())
    settle(window)
    assert table.rows[table.selected][:2] == (3, bigrams.text(2))
    table.selectRow(7)
    settle(window)
    assert plot.marks[0] == (8, bigrams.counts[7], bigrams.text(7), True)
    assert tab.usage.title.text().startswith(bigrams.text(7))


def test_the_table_searches_sorts_and_exports(window, tmp_path, monkeypatch):
    drop(window, text="pear fig pear plum pear plum apple")
    tab = go_to(window, "Vocabulary")
    type_into(tab.filters.fields["search"], "p*")
    tab.frequencies.table.sort_by(2)
    settle(window)
    assert cells(tab.frequencies.table, 1) == ["plum", "pear"]
    monkeypatch.setattr(dialogs, "choose_target", lambda *_: tmp_path / "t.csv")
    click(tab.frequencies.controls[0])
    settle(window)
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()[1].startswith("2,plum,2,0.28")
    type_into(tab.filters.fields["search"], "pear plum")
    settle(window)
    assert cells(tab.frequencies.table, 1) == ["pear plum"]


def test_a_log_plot_copes_with_one_point_zeros_and_zooming(window):
    plot = window.vocabulary.plots["Zipf"]
    plot.draw([Series("<b>", [1, 10, 100, 1000], [0, 50, math.inf, 0])])
    middle = plot.box.sceneBoundingRect().center()
    assert (plot.pixel(10, 50) - middle).manhattanLength() < 10
    assert plot.grab().toImage().pixelColor(plot.pixel(10, 50).toPoint()).saturation() > 150
    for _ in range(60):
        plot.box.scaleBy((1000, 1000))
    plot.grab()
    plot.reset_view()
    assert (plot.pixel(10, 50) - middle).manhattanLength() < 10


def test_an_exported_picture_matches_the_screen(window, tmp_path, monkeypatch):
    plot = window.vocabulary.plots["Zipf"]
    monkeypatch.setattr(
        dialogs, "choose_target", lambda _, name, kinds: tmp_path / f"plot{next(iter(kinds))}"
    )
    for action in plot.controls[1].menu().actions():
        action.trigger()
    settle(window)
    saved, on_curve = (
        QImage(str(tmp_path / "plot.png")),
        plot.pixel(plot.series[1].x[4], plot.series[1].y[4]),
    )
    assert saved.size() == plot.size() * 2
    assert saved.pixelColor((on_curve * 2).toPoint()).hue() == pytest.approx(
        plot.grab().toImage().pixelColor(on_curve.toPoint()).hue(), abs=4
    )
    words = set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert {"Rank", "1,000", "2-grams", "the"} <= {word.strip() for word in words}
    assert (tmp_path / "plot.csv").read_text("utf-8-sig").startswith("Series,Rank,Count")
