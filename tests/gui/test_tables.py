from PySide6.QtCore import QPoint

from lmstudio.gui.tabs.vocabulary.trends import ByGroup
from tests.gui.driving import click, drop, go_to, settle, train
from tests.text.files import INPUTS, as_csv, texts_of

PAIRS = [("stars", "question", "answer")]
PAIRS += [
    (n % 2 + 1, f"Was the soup warm on day {n}?", f"Yes, it was warm on day {n}.") for n in range(9)
]


def test_a_click_chooses_the_text_column_and_the_next_text_forgets_it(open_window, tmp_path):
    (tmp_path / "t.csv").write_text(as_csv(PAIRS), newline="")
    window = open_window(tmp_path / "t.csv")
    tab, workspace = window.corpus, window.workspace
    assert "questions and answers" in tab.notice.words.text()
    grid = tab.preview.grid
    click(grid.viewport(), QPoint(grid.columnViewportPosition(2) + 5, 5))
    settle(window)
    assert grid.horizontalHeaderItem(2).text() == "Text: answer"
    assert tab.pipeline.panes[0].toPlainText().splitlines() == [row[2] for row in PAIRS[1:]]
    assert not tab.notice.isVisible()
    tab.documents.group.fields["group"].choose("stars")
    settle(window)
    assert workspace.corpus.library.documents.group_names == ("1", "2")
    assert workspace.options.column == "answer"

    drop(window, str(INPUTS / "utf8-one-stray-byte.txt"))
    assert (workspace.options.column, workspace.options.group) == (None, None)
    assert "unclear" in tab.notice.words.text()
    assert tab.encodings.table.rows[0] == (
        "utf-8",
        "“It’s late,” she said. “We can’t stay at the café.”",
    )
    click(tab.encodings.table.viewport(), QPoint(5, 5))
    settle(window)
    assert not any(part.isVisible() for part in (tab.preview, tab.structure, tab.encodings))
    assert "café" in tab.pipeline.panes[0].toPlainText()


def test_a_trend_by_group_has_a_bar_for_every_group(open_window, tmp_path):
    rows = [("chapter", "text"), *((n, "soup " * n + "and bread") for n in range(58, 0, -1))]
    (tmp_path / "t.csv").write_text(as_csv(rows), newline="")
    window = open_window(tmp_path / "t.csv")
    window.workspace.change_options(tokens="word", group="chapter")
    tab = go_to(window, "vocabulary")
    tab.state.select("soup")
    tab.show_view("by_group")
    settle(window)
    plot = tab.findChild(ByGroup).plot
    assert plot.up.names == [str(n) for n in range(1, 59)]
    assert plot.series[0].x[-1] == 10_000 * 58 / 60


def test_a_model_of_a_table_invents_whole_rows(open_window):
    window = open_window(INPUTS / "reviews.xlsx")
    train(window, model="ngram", order=8, smoothing="none")
    tab = go_to(window, "generate")
    tab.views.reveal(tab.items)
    settle(window)
    known = {item for item, state in tab.items.table.rows if state == "known"}
    assert known
    assert known <= set(texts_of(window.workspace.corpus.library))
