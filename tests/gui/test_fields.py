"""Fields in the window: editing, grouping, filtering, training, and the views that use them."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit

from lmstudio.gui import dialogs
from lmstudio.gui.widgets.condition import ConditionEditor
from lmstudio.runs.saved import open_run
from tests.gui.driving import cells, click, drop, go_to, settle


def shelf(tmp_path):
    (folder := tmp_path / "shelf").mkdir()
    for name, word in (("a_1850", "coach"), ("b_1890", "coach"), ("c_1950", "motor")):
        body = f"The {word} went by the river and over the hill. " * 9
        (folder / f"{name}.txt").write_text(f"Chapter 1\n\n{body}\n\nChapter 2\n\nTea. {body}\n")
    return folder


def answer_with_range(monkeypatch, field, low, high):
    def ask(parent, title, prompt, editor):
        assert isinstance(editor, ConditionEditor)
        editor.field.choose(field)
        settle(parent.window())
        editor.low.choose(low)
        editor.high.choose(high)
        editor.high.activated.emit(0)
        return True

    monkeypatch.setattr(dialogs, "ask", ask)


def test_fields_are_dropped_edited_undone_filtered_and_trained_on(
    open_window, tmp_path, monkeypatch
):
    window = open_window(shelf(tmp_path))
    (tmp_path / "about.csv").write_text("File;Author\na_1850;Ann\nb_1890;Bob\n")
    drop(window, tmp_path / "about.csv")
    view = go_to(window, "corpus").documents
    table, model = view.table, view.table.model()

    def authors():
        settle(window)
        window.keeper.look()
        return [model.index(n, 2).data() for n in range(model.rowCount())]

    assert view.isVisible()
    assert authors() == ["Ann", "Bob", ""]
    assert "c_1950.txt" in window.pages["corpus"].notice.words.text()
    table.setCurrentIndex(model.index(1, 2))
    both = QItemSelection(model.index(1, 2), model.index(2, 2))
    table.selectionModel().select(both, QItemSelectionModel.SelectionFlag.Select)
    model.setData(model.index(1, 2), "Cy")
    assert authors() == ["Ann", "Cy", "Cy"]
    QApplication.clipboard().setText("Di\nann\n")
    QTest.keyClick(table, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert authors() == ["Ann", "Di", "Ann"]
    window.keeper.undo()
    assert authors() == ["Ann", "Cy", "Cy"]

    view.group.fields["group"].choose("Author")
    settle(window)
    answer_with_range(monkeypatch, "year", "1890", "")
    click(view.filter_button)
    assert authors() == ["Cy", "Cy"]
    assert view.summary.text() == "2 of 3 documents · 1 group"
    window.keeper.change(training=type(window.keeper.project.training)(model="ngram"))
    click(view.train_button)
    settle(window)
    files = open_run(window.workspace.registry.chosen).manifest.corpus.files
    assert [file.name for file in files] == ["b_1890.txt", "c_1950.txt"]

    window.workspace.change_options(about=None, edits=None)  # the grouping goes with its field
    settle(window)
    assert window.workspace.corpus.options.selecting() == {"where": "year=1890.."}


def test_a_trend_finds_its_field_and_keywords_compare_ranges(open_window, tmp_path, monkeypatch):
    window = open_window(shelf(tmp_path))
    tab = go_to(window, "vocabulary")
    tab.state.select("tea")
    tab.show_view("by_segment")
    settle(window)
    plot = tab.plots["by_segment"]
    assert [plot.across.names[x] for x in plot.series[0].x] == ["1850", "1890", "1950"]
    assert cells(tab.concordance.table, 0)[0] == "a_1850.txt: Chapter 2"
    tab.state.set(group=2)
    settle(window)
    assert plot.across.names == ["Chapter 1", "Chapter 2"]
    assert plot.series[0].y.tolist() == [0, 10_000 / 93]

    tab.show_view("keywords")
    answer_with_range(monkeypatch, "year", "", "1890")
    click(tab.keywords.choose_of)
    answer_with_range(monkeypatch, "year", "1950", "")
    click(tab.keywords.choose_against)
    settle(window)
    assert tab.keywords.about.text() == "“year: ≤ 1890” against “year: ≥ 1950”"
    assert tab.keywords.table.rows[0][:3] == ("coach", 36, 0)
    tab.show_view("keyword_bars")
    settle(window)
    bars = tab.plots["keyword_bars"]
    assert [bars.up.names[series.y[0]] for series in bars.series] == ["coach", "motor"]
    asked = window.keeper.current().stats
    assert (asked.keywords, asked.against) == ("year=..1890", "year=1950..")


def test_a_value_is_set_in_a_new_field(open_window, tmp_path, monkeypatch):
    def ask(parent, title, prompt, fields):
        fields.findChild(QComboBox).setEditText("genre")
        fields.findChildren(QLineEdit)[-1].setText("novel")
        return True

    monkeypatch.setattr(dialogs, "ask", ask)
    window = open_window(shelf(tmp_path))
    (tmp_path / "about.csv").write_text("File;Author\na_1850;Ann\nb_1890;Bob\n")
    drop(window, tmp_path / "about.csv")
    click(go_to(window, "corpus").documents.set_button)
    settle(window)
    assert window.workspace.corpus.library.documents.field("genre").ordered().names == ("novel",)
