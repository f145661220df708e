"""Holding a part in Inspect, and asking why in Generate."""

import numpy as np
import pytest

from lmstudio.base.display import figure
from lmstudio.inference.inspection import part_name
from lmstudio.models.protocol import Hold, Part
from tests.gui.driving import click, click_token, go_to, settle, type_into, write


@pytest.fixture(autouse=True)
def short_passages(monkeypatch):
    monkeypatch.setattr("lmstudio.inference.tracking._STRETCHES", 1)
    monkeypatch.setattr("lmstudio.inference.holding._STRETCHES", 1)
    monkeypatch.setattr("lmstudio.inference.precedents._STRETCH", 1024)
    monkeypatch.setattr("lmstudio.inference.precedents.INDEX_BYTES", 1)


def test_a_found_unit_is_held_shown_kept_and_released(window):
    tab, stored = go_to(window, "inspect"), window.workspace.registry.model.model
    tab.views.restore("take_away")
    view = tab.view["take_away"]
    click(tab.search.toggle)
    tab.finder.feature.choose("word")
    click(tab.finder.button)
    settle(window)
    name, correlation = tab.finder.table.rows[0]
    assert (name, abs(correlation) > 0.4) == (part_name(tab.subject.part, False), True)
    click(tab.holds.hold_at)
    settle(window)
    [((layer, quantity, unit), value)] = tab.subject.holds
    assert tab.inspection.trace[layer][quantity][:, unit] == pytest.approx(value)

    tab.chooser.choose(Part(0, "hidden", None))
    type_into(tab.holds.value, "abc")
    assert "abc" in tab.notice.words.text()
    click(tab.holds.silence)
    settle(window)
    ids, core = tab.inspection.ids, stored.core
    before = np.exp(core.predict(core.advance(stored.start(), ids[: tab.position + 1])))
    blind = core.predict(stored.start())  # with its state at 0 it knows only its biases
    for token, *chances in view.changes:
        n = stored.vocabulary.index[token]
        assert chances == pytest.approx([before[n], np.exp(blind[n])], abs=1e-5)
    assert view.sides[1].here.text() == figure(np.exp(-blind[ids].mean()))
    assert float(view.sides[0].held_out.text()) < float(view.sides[1].held_out.text())
    assert view.sides[0].sample.text != view.sides[1].sample.text
    assert window.workspace.registry.model.model is stored

    project = window.keeper.current()
    click(tab.holds.release)
    settle(window)
    assert tab.inspection.model is stored and not tab.holds.isVisible()
    window.keeper.show(project)
    settle(window)
    assert tab.subject.holds[-1] == Hold(Part(0, "hidden", None), 0)
    chips, count = tab.holds.chips, len(tab.subject.holds)
    click(chips.viewport(), chips.visualItemRect(chips.item(count - 1)).center())
    settle(window)
    assert len(tab.subject.holds) == count - 1
    elsewhere = project.views["inspect.holds"] | {"model": "another"}
    window.keeper.change(views=project.views | {"inspect.holds": elsewhere})
    settle(window)
    assert tab.inspection.model is stored


def test_a_written_token_is_explained(window, monkeypatch):
    write(window, "The old wom", length=6, temperature=0)
    writer = window.generate.writer
    why, text = writer.why, writer.editor.text
    click_token(writer.editor, 11)
    settle(window)
    assert why.isVisible() and sorted(why.swaps) == list(range(11))
    assert writer.editor.marks.wash(10) == (1, 0.5 * why.swaps[10].weight)
    assert why.passages.rows[0][1].endswith(" wom") and why.passages.rows[0][2][0] == text[11]

    monkeypatch.setattr(window.workspace.registry, "training_text", lambda _: (yield from ()))
    window.workspace.registry.model_changed.emit()
    settle(window)
    assert not why.isVisible()
    click_token(writer.editor, 12)
    settle(window)
    assert len(why.swaps) == 12 and "no passages" in why.found.message.words.text()
