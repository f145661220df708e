"""The Chat view, with models of counts that know their lines by heart."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio import api
from lmstudio.base.hub import Published
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.generate.chat import invitation, view
from lmstudio.inference.sampling import SampleSettings
from lmstudio.text.conversation import Turn
from tests.gui.driving import click, go_to, kill, settle, wait_until
from tests.pretrained import tiny


def speaker(folder, tea, guest):
    text = f"Ann: is it tea?\nBen: {tea}\nAnn: who came by?\nBen: {guest}\n" * 20
    return api.train(
        text=text, model="ngram", order=16, lines=False, out=folder, name=folder.name
    ).path


def open_chat(window):
    tab = go_to(window, "generate")
    tab.sampling.show_settings(SampleSettings(temperature=0))
    tab.talk()
    settle(window)
    return tab.chat


def say(window, text):
    QTest.keyClicks(window.generate.chat.composer, text)
    QTest.keyClick(window.generate.chat.composer, Qt.Key.Key_Return)
    settle(window)


def shown(chat):
    return [
        [row.message.toPlainText(), *(each.text.toPlainText() for each in row.answers)]
        for row in chat.bubbles.rows
    ]


@pytest.fixture
def talking(open_window, tmp_path):
    window = open_window(speaker(tmp_path / "ben", "<b>green</b>", "only Bo"))
    return window, open_chat(window)


def test_a_conversation_is_held_changed_corrected_and_kept(
    talking, open_window, monkeypatch, tmp_path
):
    window, chat = talking
    assert chat.invitation.get.isVisible()
    say(window, "is it tea?")
    say(window, "who came by?")
    both = [["is it tea?", "<b>green</b>"], ["who came by?", "only Bo"]]
    assert shown(chat) == both and not chat.composer.text

    click(chat.raw)
    settle(window)
    read = "Ann: is it tea?\nBen: <b>green</b>\nAnn: who came by?\nBen: only Bo\n"
    assert chat.tokens.pages[0].text.replace("↵", "") == read
    click(chat.raw)

    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "who came by?")
    click(chat.bubbles.rows[0].edit)
    settle(window)
    assert shown(chat) == both[1:]
    click(chat.notice.button)
    settle(window)
    assert shown(chat) == both

    for wanted in ("Al", "Al and 小林"):  # the second takes the place of the first
        monkeypatch.setattr(dialogs, "ask_text", lambda *_, wanted=wanted: wanted)
        click(chat.bubbles.rows[1].answers[0].correct)
    assert list(chat.corrections.table.rows) == [("who came by?", "Al and 小林")]
    assert shown(chat)[1][1] == "Al and 小林"
    assert not chat.corrections.teach.isEnabled()  # counts cannot be taught
    click(chat.bubbles.rows[1].answers[0].retry)
    settle(window)
    assert shown(chat) == both

    assert not chat.system.isVisible()
    click(window.generate.advanced.toggle)
    assert chat.system.isVisible()
    chat.system.setPlainText("Be brief.")
    QTest.keyClicks(chat.composer, "half a")
    kill(window)
    window = open_window()
    chat = window.generate.chat
    assert (shown(chat), chat.composer.text, chat.system.text) == (both, "half a", "Be brief.")
    assert chat.corrections.corrected[0][-1] == Turn("assistant", "Al and 小林")
    window.keeper.look()
    click(chat.corrections.remove)
    assert not chat.corrections.isVisible()
    window.keeper.undo()
    assert chat.corrections.isVisible()


def test_each_model_sees_its_own_replies(talking, tmp_path, monkeypatch):
    window, chat = talking
    say(window, "is it tea?")
    registry, first = window.workspace.registry, window.workspace.registry.chosen
    window.open([str(other := speaker(tmp_path / "cy", "no, milk", "a cat"))])
    settle(window)
    registry.choose(first)
    settle(window)
    window.generate.others.tick_only([other])
    asked, reply = [], view.reply
    monkeypatch.setattr(view, "reply", lambda *given: asked.append(given[1]) or reply(*given))
    say(window, "who came by?")
    say(window, "is it tea?")
    assert [row[1:] for row in shown(chat)[1:]] == [
        ["only Bo", "a cat"],
        ["<b>green</b>", "no, milk"],
    ]
    assert [turn.text for turn in asked[-1][1::2]] == ["<b>green</b>", "a cat"]


def test_enter_waits_for_the_input_method_and_stop_keeps_what_has_come(talking, monkeypatch):
    window, chat = talking
    go_on = threading.Event()

    def slow(*_):
        yield "so far"
        go_on.wait(60)
        yield " and no further"

    monkeypatch.setattr(view, "reply", slow)
    QTest.keyClicks(chat.composer, "a")
    QTest.keyClick(chat.composer, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    QApplication.sendEvent(chat.composer, QInputMethodEvent("ni", []))
    QTest.keyClick(chat.composer, Qt.Key.Key_Return)
    assert not chat.exchanges
    (chosen := QInputMethodEvent()).setCommitString("你")
    QApplication.sendEvent(chat.composer, chosen)
    QTest.keyClick(chat.composer, Qt.Key.Key_Return)
    wait_until(lambda: shown(chat) == [["a\n你", "so far"]])
    assert chat.send_button.text() == "Stop"
    click(chat.send_button)
    go_on.set()
    settle(window)
    assert (shown(chat), chat.send_button.text()) == ([["a\n你", "so far"]], "Send")


def test_one_click_gets_a_model_and_teach_it_trains_on_the_corrections(
    open_window, tmp_path, monkeypatch
):
    folder = tiny.give_template(tiny.make(tmp_path / "talker", "qwen2"))
    offered = invitation.FIRST_TO_TALK_TO._replace(base=Published(str(folder)))
    monkeypatch.setattr(invitation, "FIRST_TO_TALK_TO", offered)
    (pairs := tmp_path / "pairs.csv").write_text("Wish,Gift\ntea?,green\nwho?,Bo\nwhy?,so\n")
    window = open_window(pairs)
    window.workspace.change_options(question="Wish", answer="Gift")
    chat = open_chat(window)
    window.generate.sampling.show_settings(SampleSettings(temperature=0, length=2))
    assert "(272 MB)" in chat.invitation.get.text()
    click(chat.invitation.get)
    settle(window)
    say(window, "a")
    say(window, "b")
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "mine")
    click(chat.bubbles.rows[1].answers[0].correct)
    settle(window)
    click(chat.corrections.teach)
    settle(window)
    experiment = window.train.setup.experiment()
    assert (window.tab, experiment.start) == ("train", str(folder))
    examples = [each for file in window.workspace.corpus.library.files for each in file.examples]
    taught = [each.turns[n].text for each in examples for n in each.replies]
    assert sorted(taught) == ["Bo", "green", "mine", "so"]
