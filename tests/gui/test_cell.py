"""Typing a cell of one's own."""

from PySide6.QtTest import QTest

from lmstudio.gui.widgets.cell_editor import CellEditor
from lmstudio.models.cells.examples import EXAMPLES
from tests.gui.driving import click, drop, go_to, settle


def test_a_mistake_is_marked_on_its_line_and_an_example_can_be_undone(qtbot):
    typed = "# 😊\nr = sigmoid(𝑥 @ W)\nh = r * (𝑥 + h)"
    qtbot.addWidget(editor := CellEditor(typed))
    editor.set_widths(3, 5)
    assert editor.verdict.text().startswith("Line 3: 1 × 3 and 1 × 5 do not fit")
    underlined = editor.edit.extraSelections()[-1]
    assert underlined.cursor.selectedText() == "(𝑥 + h)"
    editor.set_widths(5, 5)
    assert not editor.mistakes
    qtbot.addWidget(examples := editor.examples_button())
    examples.menu().actions()[-1].trigger()
    assert editor.value == EXAMPLES["tied-gates"].text
    assert editor.verdict.text().endswith("h, c.")
    editor.edit.undo()
    assert editor.value == typed


def test_a_cell_is_typed_refused_mended_trained_and_kept(window):
    drop(window, text="the quick brown fox jumps over the lazy dog. " * 30)
    tab = go_to(window, "train")
    editor, model = tab.setup.cell.editor, tab.setup.basic.fields["model"]
    model.restore("cell")
    tab.setup.basic.set_values({"steps": 2, "device": "cpu"})
    tab.setup.advanced.set_values({"hidden": 8})
    settle(window)
    assert editor.isVisible()
    assert editor.widths == (48, 8)
    editor.edit.selectAll()
    QTest.keyClicks(editor.edit, "h = tanh(x + h @ W)")
    assert not tab.start_button.isEnabled()
    assert "1 × 48 and 1 × 8" in tab.start_button.toolTip()
    tab.setup.advanced.fields["embedding"].choose(8)
    settle(window)
    click(tab.start_button)
    settle(window)
    assert tab.runs.focus.manifest.plan.architecture.cell == "h = tanh(x + h @ W)"
    model.restore("lstm")
    project = window.keeper.current()
    assert (project.training.cell, project.drafts["train.cell"]) == (None, "h = tanh(x + h @ W)")
