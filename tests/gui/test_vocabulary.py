"""A reader's questions, asked in the window."""

import csv
import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from lmstudio.base.tasks import Progress
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary import groups
from lmstudio.text.reading.sources import Source
from tests.gui.driving import cells, click, drop, settle, type_into

SEA = (
    "The old whale swam in the sea, and the grey whale sang to the ship. "
    "A sperm whale was seen by the crew of the ship, and the whales swam away.\n"
)
LAND = "The red fox ran to the hill, and the old fox hid in the wood from the dogs.\n"


@pytest.fixture
def registry(tmp_path):
    folder = tmp_path / "registry"
    folder.mkdir()
    (folder / "land.txt").write_text(LAND * 2, "utf-8")
    (folder / "sea.txt").write_text(SEA * 2, "utf-8")
    return folder


@pytest.fixture
def tab(explore, registry):
    return explore(registry)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Every dialog saves to this name, with its own ending."""
    target = tmp_path / "saved"
    monkeypatch.setattr(
        dialogs,
        "choose_target",
        lambda _, name, kinds, *title: target.with_suffix(next(iter(kinds))),
    )
    return target


def rest(tab):
    settle(tab.window())


def ask(tab, query):
    type_into(tab.look_up.field, query)
    rest(tab)


def show(tab, key):
    tab.show_view(key)
    rest(tab)
    return tab.views[key]


def tick(tab, box):
    if not box.isVisible():
        click(tab.advanced.toggle)
        rest(tab)
    click(box, QPoint(8, box.height() // 2))
    rest(tab)


def click_row(tab, table, row):
    click(table.viewport(), table.visualRect(table.model().index(row, 2)).center())
    rest(tab)


def click_point(tab, plot, series, n):
    click(plot.viewport(), plot.pixel(plot.series[series].x[n], plot.series[series].y[n]).toPoint())
    rest(tab)


def read_csv(path):
    with path.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_one_click_hides_the_stop_words_in_every_view(tab, monkeypatch):
    def listed():
        tab.usage.reveal(tab.neighbours)
        tables = [show(tab, key).table for key in ("frequencies", "collocates", "keywords")]
        rows = [*(table.rows for table in tables), tab.neighbours.tables[1].rows]
        found = [{cell for row in each for cell in row[:2]} for each in rows]
        return [*found, {word for word, _ in show(tab, "cloud").cloud.words}]

    ask(tab, "whale|to")
    assert all("the" in each for each in listed())
    tick(tab, tab.stop_words.tick)
    assert not any(each & {"the", "The", "and", ","} for each in listed())
    assert cells(tab.frequencies.table, 1)[0] == "whale"
    monkeypatch.setattr(dialogs, "ask_text", lambda *given: given[3].replace(" the ", " WHALE "))
    click(tab.stop_words.edit)
    rest(tab)
    assert {"whale", "the"} & listed()[0] == {"the"}
    click_row(tab, show(tab, "frequencies").table, 0)
    tab.frequencies.table.actions()[0].trigger()
    rest(tab)
    assert not {"whale", "the"} & listed()[0]


def test_counting_by_lemma_leaves_the_text_for_training_alone(tab):
    for name in ("fold_case", "words_only", "lemmas"):
        tick(tab, tab.counting.form.fields[name])
    assert [row[1:3] for row in list(tab.frequencies.table.rows)[:2]] == [("the", 24), ("whale", 8)]
    options = tab.window().workspace.corpus.options
    assert (options.tokens, options.lemmas) == ("char", False)


def test_a_word_chosen_anywhere_is_followed_everywhere_and_back_returns(tab):
    ask(tab, "fox")
    cloud = show(tab, "cloud").cloud
    word = next(each for each in cloud.placed if cloud.words[each.number][0] == "ship")
    click(cloud, word.box.center().toPoint())
    rest(tab)
    table = tab.frequencies.table
    assert (tab.look_up.field.text(), table.rows[table.selected][1]) == ("ship", "ship")
    assert cells(tab.concordance.table, 2) == ["ship"] * 4
    plot = show(tab, "zipf").plot
    assert plot.marks[0][1:] == (4, "ship", True)
    click_point(tab, plot, 1, 0)
    assert tab.look_up.field.text() == table.rows[table.selected][1] == ", and"
    for query in ("ship", "fox"):
        click(tab.look_up.back)
        rest(tab)
        assert cells(tab.concordance.table, 2) == [query] * 4


def test_the_concordance_sorts_by_the_nearest_word_and_opens_the_passage(tab):
    ask(tab, "whale*|sperm whale")
    table = tab.concordance.table
    table.sort_by(1)
    rest(tab)
    assert [text.split()[-1] for text in cells(table, 1)] == ["A", "A", "grey", "grey", "old"]
    click_row(tab, table, 0)
    assert tab.reader.isVisible()
    assert (tab.reader.title.text(), tab.reader.text.text.split()) == ("sea.txt", (SEA * 2).split())


def test_a_hit_deep_in_a_long_paragraph_is_scrolled_into_view(explore, tmp_path):
    (tmp_path / "t.txt").write_text(f"{'We sailed on. ' * 1200}Kraken! {'On. ' * 3000}", "utf-8")
    tab = explore(tmp_path / "t.txt")
    ask(tab, "kraken")
    click_row(tab, tab.concordance.table, 0)
    text = tab.reader.text
    assert [token for token, _ in text.token_boxes(text.viewport().rect().toRectF())] == [0]


def test_the_rows_of_a_table_are_listed_and_counted_by_group(explore, tmp_path):
    rows = "stars,review\n5,a fine red fox\n1,a poor fox and a sad dog\n5,the best fox\n"
    (tmp_path / "t.csv").write_text(rows, "utf-8")
    tab = explore(tmp_path / "t.csv")
    tab.window().workspace.change_options(column="review", group="stars")
    rest(tab)
    ask(tab, "fox")
    assert cells(tab.concordance.table, 4) == ["5", "1", "5"]
    plot = show(tab, "by_group").plot
    rates = dict(zip(plot.up.names, plot.series[0].x, strict=True))
    assert rates == pytest.approx({"1": 10_000 / 7, "5": 20_000 / 7})


def test_a_figure_leads_to_the_lines_behind_it(tab):
    lines = tab.concordance.table
    ask(tab, "whale")
    table = show(tab, "collocates").table
    row = [each[0] for each in table.rows].index("sperm")
    click_row(tab, table, row)
    assert len(lines.rows) == table.rows[row][1] == 2
    assert [text.split()[-1] for text in cells(lines, 1)] == ["sperm"] * 2
    click(tab.look_up.keep)
    ask(tab, "old")
    plot = show(tab, "by_group").plot
    assert [each.name for each in plot.series] == ["whale", "old"]
    assert plot.series[1].x.tolist() == pytest.approx([20_000 / 40, 20_000 / 70])
    click_point(tab, plot, 1, 0)
    assert cells(lines, 0) == ["land.txt"] * 2
    plot = show(tab, "by_segment").plot
    click_point(tab, plot, 0, 4)  # positions 44 to 54
    assert [text.split()[-1] for text in cells(lines, 1)] == ["grey"]


def test_groups_are_compared_with_the_rest_or_a_second_corpus(tab, registry, monkeypatch):
    table = show(tab, "groups").table
    assert list(table.rows) == [
        ("land.txt", 1, 40, 16, None, 18),
        ("sea.txt", 1, 70, 23, None, 15.5),
    ]
    click_row(tab, table, 1)
    assert cells(tab.keywords.table, 0)[0] == "whale"
    tab.keywords.direction.choose(False)
    rest(tab)
    assert cells(tab.keywords.table, 0)[0] == "fox"
    assert [each.y[-1] for each in show(tab, "group_growth").plot.series] == [16, 23]
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: ["sample:stories"])
    tab.keywords.against.choose("files")
    tab.keywords.against.activated.emit(0)
    rest(tab)
    assert tab.keywords.about.text() == "“sea.txt” against “stories”"
    assert "I" in cells(tab.keywords.table, 0)


def test_the_odd_passage_leads_the_surprises(explore, tmp_path):
    (tmp_path / "t.txt").write_text(LAND * 8 + "Zqx vjk wqz. " * 22 + SEA * 2, "utf-8")
    tab = explore(tmp_path / "t.txt")
    table = show(tab, "surprise").passages.table
    assert cells(table, 4)[0].startswith("Zqx")
    click_row(tab, table, 0)
    assert tab.reader.isVisible()
    table.sort_by(0)
    assert cells(table, 4)[0].startswith("The")


def test_tables_export_whole(explore, tmp_path, saved):
    (tmp_path / "t.txt").write_text("pear fig pear plum " * 300 + "plum apple", "utf-8")
    tab = explore(tmp_path / "t.txt")
    ask(tab, "pear")
    click(tab.concordance.controls[0])
    rest(tab)
    lines = read_csv(saved)
    assert (len(lines), lines[2][:3]) == (601, ["t.txt", "pear fig", "pear"])
    show(tab, "dispersion").plot.controls[1].menu().actions()[1].trigger()
    rest(tab)
    assert [row[:2] for row in read_csv(saved)[1:]] == [
        ["t.txt", str(n)] for n in range(1, 1200, 2)
    ]
    tab.look_up.field.clear()
    QTest.keyClicks(tab.look_up.field, "p*")
    rest(tab)
    tab.frequencies.table.sort_by(2)
    rest(tab)
    click(tab.frequencies.controls[0])
    rest(tab)
    assert [row[:3] for row in read_csv(saved)[1:]] == [["2", "plum", "301"], ["1", "pear", "600"]]
    tab.look_up.field.clear()
    QTest.keyClicks(tab.look_up.field, "plum app")
    rest(tab)
    assert cells(tab.frequencies.table, 1) == ["plum apple"]
    ask(tab, "fig")  # Enter looks it up, and the whole list is back
    assert cells(tab.frequencies.table, 1) == ["apple", "fig", "plum", "pear"]


def test_a_saved_corpus_reopens_with_its_queries(open_window, registry, saved, monkeypatch):
    tab = open_window(registry).vocabulary
    tick(tab, tab.counting.form.fields["fold_case"])
    tick(tab, tab.stop_words.tick)
    ask(tab, "whale*")
    click(tab.look_up.keep)
    ask(tab, "fox")
    before = tab.study()
    click(tab.save_button)
    tick(tab, tab.counting.form.fields["fold_case"])
    tick(tab, tab.stop_words.tick)
    drop(tab.window(), text="Another text.")
    drop(tab.window(), saved.with_suffix(".lmcorpus"))
    assert tab.study() == before
    assert (tab.stop_words.tick.isChecked(), tab.state.kept) == (True, ("whale*", "fox"))
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "My <notes>")
    click(tab.report_button)
    rest(tab)
    html = saved.with_suffix(".html").read_text("utf-8")
    for part in ("My &lt;notes&gt;", "<h2>“whale*”</h2><p>8 hits.", "<td>land.txt</td><td>fox, "):
        assert part in html


def test_nothing_everything_and_punctuation_get_a_plain_answer(tab):
    collocates = show(tab, "collocates")
    for query, answer in (("kraken", "Nothing matches"), ("*", "This matches every token")):
        ask(tab, query)
        assert collocates.message.isVisible()
        assert collocates.message.words.text().startswith(answer)
    ask(tab, ",")
    assert "only punctuation" in tab.usage.title.text()


def mend(tab, view, title):
    next(action for action in view.actions() if action.text() == title).trigger()
    rest(tab)


def test_words_are_mended_by_a_right_click_and_remembered_for_their_text(
    tab, registry, monkeypatch
):
    def counts():
        return {row[1]: row[2] for row in tab.frequencies.table.rows}

    workspace, table = tab.window().workspace, tab.frequencies.table
    ask(tab, "sperm")
    monkeypatch.setattr(dialogs, "ask", lambda *given: given[3].currentText() == "sperm whale")
    mend(tab, table, "Join…")
    assert (counts()["sperm whale"], counts()["whale"]) == (2, 4)
    ask(tab, "whales")
    tab.concordance.table.select(0)
    monkeypatch.setattr(dialogs, "ask_line", lambda *_: "whale")
    mend(tab, tab.concordance.table, "Count as…")
    assert counts()["whale"] == 6
    ask(tab, "away")
    monkeypatch.setattr(dialogs, "ask_line", lambda *_: "a way")
    mend(tab, table, "Split…")
    assert ("away" in counts(), counts()["way"]) == (False, 2)
    ask(tab, "sperm whale")
    mend(tab, table, "Split…")
    assert workspace.options.words == tab.study().text.words == "whale = whales\na|way"
    for path, words in ((registry / "sea.txt", None), (registry, "whale = whales\na|way")):
        workspace.open(Source.of(path))
        rest(tab)
        assert tab.state.corpus.tokenizer.words == words
    click(tab.advanced.toggle)
    answers, shown = iter(["whale =", ""]), []
    monkeypatch.setattr(dialogs, "ask_text", lambda *given: shown.append(given[3]) or next(answers))
    click(tab.dictionary.edit)
    rest(tab)
    assert (shown, counts()["whales"]) == (["whale = whales\na|way", "whale ="], 2)


def test_a_right_click_in_a_japanese_passage_takes_one_word(explore, tmp_path):
    (tmp_path / "t.txt").write_text("🙂私は図書館で本を読む。", "utf-8")
    tab = explore(tmp_path / "t.txt")
    tab.state.select("本")
    rest(tab)
    click_row(tab, tab.concordance.table, 0)
    text, cursor = tab.reader.text, tab.reader.text.textCursor()
    cursor.setPosition(5)
    QTest.mouseClick(
        text.viewport(), Qt.MouseButton.RightButton, pos=text.cursorRect(cursor).center()
    )
    assert text.textCursor().selectedText() == "図書館"


def test_the_keywords_control_offers_only_what_its_table_can_show(tab):
    keywords = show(tab, "keywords")
    assert [keywords.of.itemText(n) for n in range(3)] == ["land.txt", "sea.txt", "The first half"]
    assert keywords.of.currentText() in keywords.about.text()


def test_a_cancelled_view_offers_to_try_again(tab, monkeypatch):
    def endless(_):
        while True:
            yield Progress("Measuring")
            threading.Event().wait(0.01)

    with monkeypatch.context() as patch:
        patch.setattr(groups, "richness", endless)
        tab.show_view("groups")
        tab.state.jobs.cancel(tab.groups)
        rest(tab)
    click(tab.groups.message.button)
    rest(tab)
    assert cells(tab.groups.table, 0) == ["land.txt", "sea.txt"]
