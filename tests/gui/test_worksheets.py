"""A teacher writes a worksheet, and a student answers it."""

from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from lmstudio.gui import dialogs
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import OWN, Question, Screen, Step, Worksheet
from lmstudio.project.file import read_project
from tests.gui.driving import click, drop, kill, settle, train, type_into


def pick(choice, value):
    choice.choose(value)
    choice.activated.emit(choice.currentIndex())


def add_question(editor, kind, prompt):
    editor.add_question.click()
    pick(editor.forms[-1].kind, kind)
    editor.forms[-1].prompt.setPlainText(prompt)
    return editor.forms[-1]


def test_a_worksheet_is_written_previewed_and_kept_as_typed(window, monkeypatch, tmp_path):
    window.edit_worksheet()
    editor = window.editor
    click(editor.preview)
    assert "no title" in editor.error.text()
    type_into(editor.title, "Week <b>1")
    window.show_tab("inspect")
    window.inspect.editor.restore("a_b")
    click(editor.use)
    number = add_question(editor, "number", "How many?")
    pick(number.against, "=")
    number.value.setText("1,5")
    choice = add_question(editor, "choice", "Which?")
    choice.choices.setPlainText("yes\n\nno")
    pick(choice.right, 2)
    choice.choices.setPlainText("perhaps\nyes\n\nno")
    pick(choice.role, "prediction")
    written = editor.step
    assert (written.screen.typed, written.questions[0].value) == ("a_b", 1.5)
    assert (written.questions[1].choices, written.questions[1].right) == (
        ("perhaps", "yes", "no"),
        3,
    )

    click(editor.preview)
    predicted, asked = window.lessons.boxes
    assert not (editor.isVisible() or asked.isVisible() or window.lessons.set_up.isEnabled())
    predicted.field.group.button(1).click()
    click(window.lessons.set_up)
    settle(window)
    assert asked.isVisible() and not predicted.field.isEnabled()
    assert not (predicted.verdict.isVisible() or asked.reveal.isVisible())
    window.keeper.save()
    assert read_project(window.keeper.autosave.path).draft.sheet.steps == (written,)

    window.lessons.close_wanted.emit()
    assert (window.editor.isVisible(), window.editor.step) == (True, written)
    assert not any(attempt.answers for attempt in window.keeper.project.attempts.values())
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    click(window.editor.add_step)
    window.editor.step_menu.menu().actions()[0].trigger()
    assert window.editor.draft.sheet.steps[1] == written
    window.editor.step_menu.menu().actions()[2].trigger()
    assert window.editor.draft.sheet.steps == (written,)

    monkeypatch.setattr(dialogs, "ask", lambda *_: True)
    monkeypatch.setattr(dialogs, "choose_target", lambda *_: tmp_path / "a.lmtask")
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: [tmp_path / "a.lmtask"])
    click(window.editor.save)
    settle(window)
    new, _, reopen = window.editor.start_menu.menu().actions()
    new.trigger()
    assert not window.editor.forms
    reopen.trigger()
    settle(window)
    assert window.editor.draft.sheet.steps == (written,)  # with its keys


def test_answers_of_every_kind_outlast_a_crash(open_window):
    questions = (
        Question("run", "run", "?"),
        Question("size", "number", "?", model=OWN, measure="vocabulary_size", tolerance=0),
        Question("figure", "figure", "?"),
        Question("cell", "cell", "?"),
        Question("why", "text", "?", role="explanation", answer="Because."),
    )
    steps = (Step("first"), Step("last", screen=Screen("train"), questions=questions))
    window = open_window()
    drop(window, text="abc " * 30)
    window.keeper.change(
        assignment=Material(Worksheet("w", "", steps)), lesson="w", in_lessons=True
    )
    click(window.lessons.next)
    click(window.lessons.set_up)
    window.resize(1000, 720)
    assert window.presenter.settings.isVisible() and window.train.start_button.isVisible()
    path = train(window, model="ngram", order=2).folder.path
    run, size, figure, cell, why = window.lessons.boxes
    pick(run.field.runs, str(path))
    type_into(size.field.edit, "5")  # with <unk>
    figure.field.take.click()
    cell.field.edit.setPlainText("h = tanh(x @ W")
    cell.field.send.click()
    assert window.train.setup.cell.isVisible()
    window.train.setup.cell.editor.edit.insertPlainText(")")
    cell.field.take.click()
    assert cell.answer.text == "h = tanh(x @ W)"
    assert not why.reveal.isEnabled()
    QTest.keyClicks(why.field.edit, "So")
    why.reveal.click()
    settle(window)
    assert (size.verdict.text()[0], why.verdict.text()) == ("✓", "Because.")
    assert QImage.fromData(figure.answer.figure).width() > 300
    given = [box.answer for box in window.lessons.boxes]
    kill(window)

    panel = open_window().lessons
    assert [box.answer for box in panel.boxes] == given
    assert (panel.boxes[0].field.runs.value, panel.boxes[4].field.edit.text()) == (str(path), "So")
    click(panel.next)
    assert panel.contents.topLevelItem(0).text(1) == "✓"
