import pytest
from PySide6.QtCore import Qt

from lmstudio.models.protocol import HEAD, Part
from tests.gui.driving import click, click_token, drop, go_to, settle, train


def test_sentences_are_ranked_and_a_token_tells_its_story(window):
    view = go_to(window, "Evaluate").sentences
    view.editor.setPlainText("xq zk vj\nshe said that")
    settle(window)
    assert [row[1] for row in view.ranking.rows] == [2, 1]
    click_token(view.editor, 9)
    assert view.chain.rows[view.chain.selected][0] == "P(h | s)"
    assert "rank" in view.editor.marks.describe(9)


def test_the_first_example_ranks_sense_above_nonsense(window):
    ranking = go_to(window, "Evaluate").sentences.ranking
    assert [(row[1], row[3]) for row in ranking.rows] == [(1, 1), (2, 2), (3, 3)]


def test_examples_come_from_the_text_of_the_model_but_typed_text_stays(window):
    go_to(window, "Evaluate").sentences.editor.setPlainText("mine")
    drop(window, text="der hund ist alt\n" * 9)
    train(window, model="gru", hidden=4, steps=1)
    drop(window, text="Another text is open now.")
    assert go_to(window, "Generate").writer.editor.text == "der hund "
    assert go_to(window, "Inspect").editor.text == "\n".join(["der hund ist alt"] * 3)
    assert go_to(window, "Evaluate").sentences.editor.text == "mine"


def test_the_laplace_slider_moves_the_perplexity_down_to_a_zero(window):
    drop(window, text="ab" * 50)
    train(window, model="ngram", order=2, smoothing="laplace")
    tab = go_to(window, "Evaluate")
    tab.sentences.editor.setPlainText("abb")
    settle(window)
    smoothed = tab.sentences.sentences[0].score.perplexity
    tab.constant.setValue(tab.constant.maximum())
    settle(window)
    assert 2.99 < tab.sentences.sentences[0].score.perplexity < 3.01 < smoothed  # a uniform guess
    assert tab._picker._about.text().endswith("perplexity 3.00")  # on the held-out text too
    tab.constant.setValue(tab.constant.minimum())
    settle(window)
    assert "∞" in tab.sentences.summary.text()
    assert "“b”" in tab.sentences.summary.text()
    tab.views.reveal(tab.chain)
    assert tab.chain.table.rows[0][:2] == ("a", 1)  # two tokens after a


def test_the_leaderboard_flags_a_mismatch_and_text_that_was_trained_on(window):
    for size in (10, 5000):
        window.workspace.change_options(tokens="word", max_vocab=size)
        train(window, model="ngram", order=2)
    tab = go_to(window, "Evaluate")
    tab.views.reveal(tab.board)
    tab.others.item(0).setCheckState(Qt.CheckState.Checked)
    settle(window)
    winner, loser = tab.board.table.rows
    assert winner[2] > loser[2]
    assert "differ in vocabulary" in tab.board.explanation.text()
    tab.score_files(["sample:stories"])
    settle(window)
    assert "trained on" in tab.board.table.rows[0][-1]
    tab.views.reveal(tab.files)
    settle(window)
    assert len(tab.files.table.rows) == len(window.workspace.corpus.library.documents)


def test_inspecting_steps_and_explains_a_count_model(window):
    tab = go_to(window, "Inspect")
    click(tab.forward)
    assert tab.editor.outlined == 11
    train(window, model="ngram", order=2)
    assert "no hidden state" in go_to(window, "Inspect").body.message.words.text()


def test_inspect_offers_what_each_model_has_and_colours_the_text_by_attention(window):
    def offered():
        bar = go_to(window, "inspect").views.groups
        rooms = [bar.tabRect(n) for n in range(bar.count()) if bar.isTabVisible(n)]
        assert [room.left() for room in rooms] == [0, *(room.right() + 1 for room in rooms[:-1])]
        return [key for key in tab.views.offered if key in ("unrolled", "attention", "units")]

    tab = window.inspect
    assert offered() == ["unrolled", "units"]
    train(window, model="window", hidden=8, steps=2)
    assert offered() == ["units"]
    train(window, model="transformer", hidden=8, heads=2, steps=2)
    assert offered() == ["attention", "units"]
    tab.views.groups.setCurrentIndex(1)
    tab.views.restore("attention")
    attention = tab.view["attention"]
    tab.chooser.choose(Part(1, HEAD, 1))
    click_token(tab.editor, 5)
    settle(window)
    used = tab.inspection.model.core.blocks(tab.inspection.ids, 0)[1].attention[1]
    washes = [tab.editor.marks.wash(n)[1] for n in range(9)]
    assert washes == pytest.approx(0.7 * used[5, :9] / used[5].max())
    assert attention.map.values == pytest.approx(used[:16, :16])


def test_a_sentence_in_another_script_gets_the_cause_and_no_figure(window):
    view = go_to(window, "evaluate").sentences
    view.editor.setPlainText("河水流过磨坊。\nThe river ran.")
    settle(window)
    assert [row[2] is None for row in view.ranking.rows] == [True, False]
    assert "100% of the tokens" in view.summary.text()
