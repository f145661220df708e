"""The two pictures for a lecture: the beam's tree and the guessing game."""

import itertools

from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio.base.tasks import finish
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.generate.beam_tree import columns_of
from lmstudio.inference.beam import beam_tree
from tests.gui.driving import cells, click, go_to, settle
from tests.support import random_network


def test_a_wide_tree_keeps_its_best_and_greedy_paths_and_no_lines_cross():
    levels = finish(beam_tree(random_network("lstm", seed=5), "a", 12, 30))
    columns = [[each.tokens for each in column] for column in columns_of(levels, 8)]
    assert max(map(len, columns)) == 8
    assert {levels[-1].kept[0].tokens, levels[-1].greedy.tokens} <= set(columns[-1])
    for before, after in itertools.pairwise(columns):
        parents = [before.index(tokens[:-1]) for tokens in after]
        assert parents == sorted(parents)


def test_a_room_plays_on_a_text_of_its_own_which_the_project_keeps(window, monkeypatch):
    tab = go_to(window, "evaluate")
    tab.views.reveal(view := tab.game)
    settle(window)
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "It was late, and\nThe zebra 月 slept.")
    click(view.own)
    settle(window)
    QTest.keyClicks(view.entry, "at")
    word = QInputMethodEvent()
    word.setCommitString("he cat")
    QApplication.sendEvent(view.entry, word)
    assert (view.game.tried, view.said.text()) == (("at", "h", "e", " ", "c"), "Not c")
    click(view.give_up)
    assert cells(view.scores, 0) == ["The room", "Unigram", "Trigram", "Network"]
    assert cells(view.scores, 3)[:2] == ["×", ">10"]
    before, project = cells(view.scores, 1), window.keeper.current()
    click(view.new)
    settle(window)
    assert cells(view.scores, 1) == [""] * 4
    window.keeper.show(project)
    settle(window)
    assert cells(view.scores, 1) == before
