from PySide6.QtCore import QPoint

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
    assert "unclear" in tab.notice.words.text()
    grid = tab.preview.grid
    click(grid.viewport(), QPoint(grid.columnViewportPosition(2) + 5, 5))
    settle(window)
    assert grid.horizontalHeaderItem(2).text() == "Text: answer"
    assert tab.pipeline.panes[0].toPlainText().splitlines() == [row[2] for row in PAIRS[1:]]
    assert not tab.notice.isVisible()
    tab.structure.fields["group"].choose("stars")
    settle(window)
    assert workspace.corpus.library.documents.group_names == ("1", "2")
    assert workspace.options.column == "answer"

    drop(window, str(INPUTS / "utf8-one-stray-byte.txt"))
    assert (workspace.options.column, workspace.options.group) == (None, None)
    assert not tab.preview.isVisible()
    assert not tab.structure.isVisible()
    assert "guess" in tab.notice.words.text()
    click(tab.notice.button)
    settle(window)
    assert "café" in tab.pipeline.panes[0].toPlainText()


def test_a_model_of_a_table_invents_whole_rows(open_window):
    window = open_window(INPUTS / "reviews.xlsx")
    train(window, model="ngram", order=8, smoothing="none")
    tab = go_to(window, "generate")
    tab.views.reveal(tab.items)
    settle(window)
    known = {item for item, state in tab.items.table.rows if state == "known"}
    assert known
    assert known <= set(texts_of(window.workspace.corpus.library))
