"""Names, likeness and authors, asked for with the mouse."""

import threading
import time

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtTest import QTest

from lmstudio.gui import dialogs
from lmstudio.gui.tabs.vocabulary.names import pictures
from lmstudio.gui.tabs.vocabulary.questions import QUESTIONS
from lmstudio.gui.widgets.pictures import Figure, figure_bytes
from lmstudio.stats.names import find_names
from lmstudio.text.reading import file
from tests.gui import test_vocabulary
from tests.gui.driving import cells, click, drop, settle
from tests.gui.test_vocabulary import click_row, read_csv, rest, show, tick
from tests.stats.authors import prose, shelf

FILLER = "and the rain went on falling over the hills " * 12
MEETINGS = [
    "so Ahab hailed Stubb",
    "so Stubb slept",
    "so Thunder cursed Stubb",
    "so Thunder saw Pip",
]
BOOK = "".join(f"Chapter {n}\n\n{line} {FILLER}\n\n" for n, line in enumerate(MEETINGS, 1))
BOOK += f"so Ahab left Pip {FILLER}"

saved = test_vocabulary.saved


def ask(tab, question):
    click(tab.questions, tab.questions.tabRect(list(QUESTIONS).index(question)).center())
    rest(tab)


def click_spot(tab, diagram, key):
    diagram.repaint()
    area = next(spot.area for spot in diagram.spots if spot.key == key)
    box = area.boundingRect() if isinstance(area, QPainterPath) else area
    points = (box.topLeft() + QPointF(x, y) for y in range(999) for x in range(int(box.width())))
    click(diagram, next(p for p in map(QPointF.toPoint, points) if _key(diagram, p) == key))
    rest(tab)


def _key(diagram, point):
    return next((s.key for s in diagram.spots[::-1] if s.area.contains(QPointF(point))), None)


def numbers(tab, view, target):
    view.controls[-1].menu().actions()[1].trigger()
    rest(tab)
    return read_csv(target)


def test_chapters_are_not_looked_for_on_the_windows_thread(open_window, tmp_path, monkeypatch):
    threads, find = set(), file.find_chapters

    def watched(*arguments):
        threads.add(threading.current_thread().name)
        return find(*arguments)

    monkeypatch.setattr(file, "find_chapters", watched)
    (tmp_path / "book.txt").write_text(BOOK)
    tab = open_window(tmp_path / "book.txt").vocabulary
    ask(tab, "names")
    assert tab.documents.chapters.isVisible()
    assert threads == {"job"}


def test_two_names_are_dragged_into_one_and_their_chapters_found(open_window, tmp_path, saved):
    (tmp_path / "book.txt").write_text(BOOK)
    window = open_window(tmp_path / "book.txt")
    tab, table = window.vocabulary, window.vocabulary.names.table
    ask(tab, "names")
    tick(tab, tab.documents.chapters)
    window.keeper.look()
    assert cells(table, 0) == ["Stubb", "Ahab", "Thunder", "Pip"]
    start, end = (table.visualRect(table.model().index(row, 0)).center() for row in (2, 1))
    QTest.mousePress(table.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(table.viewport(), end)
    QTest.mouseRelease(table.viewport(), Qt.MouseButton.LeftButton, pos=end)
    settle(window)
    window.keeper.look()
    assert (table.rows[0], tab.study().text.words) == (("Ahab", "Thunder", 4), "Ahab = Thunder")
    click_spot(tab, tab.views["network"].diagram, (0, 1))
    assert cells(tab.concordance.table, 2) == ["Ahab", "Thunder"]
    where = show(tab, "appearances")
    assert numbers(tab, where, saved) == [
        ["Chapter", "Ahab", "Stubb", "Together"],
        *map(list, ("1111", "2010", "3111", "4200")),
    ]
    assert b"Together in 2 of 4: 1, 3" in figure_bytes(
        Figure(figure_kind="svg"), where.diagram.paint_figure
    )
    window.keeper.undo()
    settle(window)
    window.keeper.undo()
    settle(window)
    assert "Thunder" in cells(table, 0)


def test_the_list_and_the_network_share_one_search(explore, tmp_path, monkeypatch):
    def slowly(*given):
        searches.append(given)
        time.sleep(0.3)
        return find_names(*given)

    searches = []
    monkeypatch.setattr(pictures, "find_names", slowly)
    (tmp_path / "book.txt").write_text(BOOK)
    ask(explore(tmp_path / "book.txt"), "names")
    assert len(searches) == 1


def test_the_keyboard_joins_names_too(explore, tmp_path, monkeypatch):
    (tmp_path / "book.txt").write_text(BOOK)
    tab = explore(tmp_path / "book.txt")
    table = show(tab, "names").table
    monkeypatch.setattr(dialogs, "ask", lambda *given: given[3].choose("Ahab") or True)
    table.selectRow(2)
    tab.names.same.trigger()
    rest(tab)
    assert table.rows[table.selected] == ("Ahab", "Thunder", 4)
    tab.names.apart.trigger()
    rest(tab)
    assert len(table.rows) == 4


def test_two_clicks_on_the_map_show_what_parts_two_documents(explore, tmp_path, saved):
    tab = explore(shelf(tmp_path / "shelf", [2, 2], 300))
    ask(tab, "likeness")
    for row in (3, 0):
        click_spot(tab, tab.views["map"].diagram, row)
    *names, delta = tab.parting.about.text().split("\n")
    assert names == ["A  author1_1.txt", "B  author0_0.txt"]
    pairs = numbers(tab, show(tab, "tree"), saved)
    assert float(pairs[4][1]) == pytest.approx(float(delta.split()[-1]), abs=1e-3)


def test_a_dropped_text_gets_a_verdict_that_is_kept_and_reported(
    open_window,
    tmp_path,
    saved,
    monkeypatch,
):
    (tmp_path / "who&.txt").write_text(prose(1, 900, 9, habit=1.5))
    window = open_window(shelf(tmp_path / "shelf", [3, 3], habit=1.5))
    tab, view = window.vocabulary, window.vocabulary.authors
    ask(tab, "authors")
    tab.documents.group.restore("name1")
    settle(window)
    assert "6 of 6 known documents" in view.message.words.text()
    view.workspace = window.workspace  # for `drop`
    drop(view, tmp_path / "who&.txt")
    settle(window)
    assert (view.verdict.text(), cells(view.ranking, 2)) == ("author1", ["3 / 3"] * 2)
    click_row(tab, view.passages, 0)
    assert tab.reader.isVisible()
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "")
    click(tab.report_button)
    settle(window)
    html = saved.with_suffix(".html").read_text("utf-8")
    assert "who&amp;.txt: author1</h3>" in html
    assert "<td>author0_0.txt</td><td>author0_" in html
    window.close()
    again = open_window().vocabulary.authors
    assert (again.isVisible(), again.verdict.text()) == (True, "author1")
    again.unknown.restore("author0_2.txt")
    settle(again.window())
    assert (again.verdict.text(), cells(again.ranking, 2)) == ("author0", ["2 / 2", "3 / 3"])
