import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio.gui.state.registry import BUNDLED
from tests.gui.driving import click, click_token, drop, go_to, settle, train, wait_until, write


def test_the_same_seed_writes_the_same_in_window_and_terminal(window, cli):
    text = write(window, "A\u00a0day ", seed=5, length=90, top_p=0.9)
    assert text + "\n" == cli(
        "generate", BUNDLED, "--prefix", "A\u00a0day ", "--seed", 5, "--length", 90, "--top-p", 0.9
    )
    assert window.generate.history.table.rows[0] == (
        text,
        "Bundled stories model",
        "temperature 0.8, top-p 0.9, seed 5",
    )


def test_any_prefix_stays_as_typed_and_unknown_tokens_are_marked(window):
    for prefix in ("", " ", "so on and\n" * 1000, "🙂e\u0301 a"):
        text = write(window, prefix, length=4)
        assert (text[:-4], len(text)) == (prefix, len(prefix) + 4)
    marks = window.generate.writer.editor.marks
    assert [(marks.starts[n], marks.stops[n], marks.underline(n)) for n in range(3)] == [
        (0, 2, "error"),
        (2, 4, "error"),
        (4, 5, None),
    ]


@pytest.mark.parametrize("written", ["abc", "ab\n"])
def test_composed_and_typed_text_looks_typed(window, written):
    editor, composed = go_to(window, "generate").writer.editor, QInputMethodEvent()
    editor.replace("")
    editor.write(written)
    composed.setCommitString("你")
    QApplication.sendEvent(editor, composed)
    QTest.keyClicks(editor, "x")
    assert editor.text[3:] == "你x"
    assert [editor.is_generated(place) for place in (2, 3, 4)] == [True, False, False]


def test_a_word_model_writes_its_likeliest_words_at_extreme_settings(window):
    drop(window, text='He said, "Go (now)." ' * 40)
    window.workspace.change_options(tokens="word")
    train(window, model="ngram", order=4)
    for settings in (
        {"temperature": 0},
        {"temperature": 1e-6},
        {"temperature": 100, "top_k": 999, "top_p": 1e-9},
    ):
        assert write(window, "He", length=11, **settings) == 'He said, "Go (now)." He said'
    window.workspace.change_options(clean="letters")
    train(window, model="ngram", order=3)
    assert write(window, "HE Said", temperature=0, length=2) == "HE Said go now"


def test_a_network_recites_and_the_copy_is_marked(window, tmp_path):
    (tmp_path / "abc.txt").write_text("abc" * 170)
    drop(window, tmp_path / "abc.txt")
    path = train(window, steps=60, hidden=16, dropout=0.2).folder.path
    assert write(window, "a", temperature=0, length=59) == "abc" * 20
    assert "100.0% is copied from abc.txt" in window.generate.writer.remarks.text()
    (tmp_path / "abc.txt").unlink()
    drop(window, "sample:names", text="other text")
    train(window, model="ngram")
    window.workspace.registry.choose(path)
    write(window, "a", length=9)
    assert "has moved or changed" in window.generate.writer.remarks.text()


def test_bars_follow_the_text_and_the_cuts_and_a_click_chooses(window):
    tab = go_to(window, "Generate")
    editor, bars = tab.writer.editor, tab.writer.bars
    editor.replace("")
    QTest.keyClicks(editor, "He sai")
    settle(window)
    assert [bar.chance > 0 for bar in bars.bars[:2]] == [True, False]
    assert tab.writer.cut_note.text().startswith("Cut off: ")
    tab.sampling.form.fields["top_p"].choose(1)
    tab.sampling.form.fields["top_k"].choose(2)
    settle(window)
    assert bars.bars[0].token == "d"
    assert [bar.chance > 0 for bar in bars.bars[:3]] == [True, True, False]
    second = bars.bars[1].token
    click(bars, bars.row_box(1).center().toPoint())
    assert editor.text == "He sai" + second


def test_branching_from_a_clicked_token_and_undoing_it(window):
    first = write(window, "🙂 The ", length=30, seed=1)
    tab = window.generate
    click_token(tab.writer.editor, 2)
    assert tab.writer.branch is None  # typed text is for editing
    click_token(tab.writer.editor, 15)
    assert tab.write_button.text() == "Branch from here"
    click(tab.write_button)
    settle(window)
    assert (tab.writer.editor.text[:15], len(tab.writer.editor.text)) == (first[:15], 45)
    tab.writer.editor.undo()
    assert tab.writer.editor.text == first
    tab.again()
    settle(window)
    assert tab.writer.editor.text == first
    tab.writer.editor.undo()
    tab.writer.editor.undo()
    assert tab.writer.editor.text == "🙂 The "


def test_typing_stops_the_stream_at_once(window):
    tab = go_to(window, "Generate")
    tab.sampling.form.fields["length"].choose(10**6)
    click(tab.write_button)
    wait_until(lambda: len(tab.writer.editor.text) > 20)
    QTest.keyClicks(tab.writer.editor, "#")
    settle(window)
    assert tab.writer.editor.text.endswith("#")


def test_presentation_mode_from_the_keyboard(window):
    go_to(window, "generate")
    window.presenter.toggle()
    wait_until(lambda: window.isActiveWindow() and window.generate.writer.bars.bars)
    tab, editor = window.generate, window.generate.writer.editor
    assert (window.isFullScreen(), tab.sidebar.isVisible(), editor.font().pointSizeF() > 20) == (
        True,
        False,
        True,
    )
    for keys in ("Ctrl+L", "Ctrl+Up", "Alt+1", "Ctrl+K"):
        QTest.keySequence(editor, QKeySequence(keys))
        settle(window)
    assert (
        len(editor.text),
        tab.sampling.settings.temperature,
        tab.sampling.coloured.isChecked(),
    ) == (1, 0.9, True)
    QTest.keySequence(editor, QKeySequence("Alt+Left"))
    assert tab.writer.branch == 0
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    assert (window.isFullScreen(), tab.sidebar.isVisible()) == (False, True)


def test_items_replay_and_side_by_side_of_a_list_model(open_window):
    window = open_window()
    bar = go_to(window, "generate").views.bar
    assert "Items" not in [bar.tabText(n) for n in range(bar.count()) if bar.isTabVisible(n)]
    window.open(["sample:names"])
    train(window, steps=150, hidden=32)
    tab = go_to(window, "Generate")
    for view in (tab.items, tab.side_by_side, tab.replay):
        tab.views.reveal(view)
        settle(window)
    items, known = (
        [item for item, _ in tab.items.table.rows],
        window.workspace.corpus.blocks[0].text.split(),
    )
    assert items != sorted(items)
    assert all(item in known for item, state in tab.items.table.rows if state == "known")
    assert all(state == "new" for item, state in tab.items.table.rows if item not in known)
    assert len({page.text for page in tab.side_by_side.pages[:3]}) == 3
    noise = tab.replay.page.text
    tab.replay.slider.setValue(99)
    settle(window)
    assert tab.replay.slider.value() >= 3
    assert tab.replay.page.text != noise
    tab.views.reveal(tab.items)
    window.close()
    window = open_window()
    assert window.generate.views.key == "items"
    window.workspace.registry.choose(BUNDLED)
    settle(window)
    assert window.generate.views.bar.currentIndex() == 0


def test_a_branch_marked_while_another_model_is_reading_is_dropped(window):
    drop(window, text="ab cd " * 30)
    window.workspace.change_options(tokens="word")
    train(window, model="ngram", order=2)
    registry, writer = window.workspace.registry, window.generate.writer
    words = registry.chosen
    registry.choose(BUNDLED)
    settle(window)
    write(window, "ab ", length=30)
    registry.model_changed.connect(lambda: writer.step_branch(-1))
    registry.choose(words)
    settle(window)
    assert writer.branch is None
    assert {bar.token for bar in writer.bars.bars} <= {"ab", "cd", "<unk>"}
