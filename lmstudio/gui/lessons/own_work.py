"""Putting the student's own work aside during a lesson, and giving it back."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QTextCursor, QTextDocumentFragment

from lmstudio.gui.widgets.form import Entry, Form
from lmstudio.gui.widgets.layout import Action, Choice
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source

if TYPE_CHECKING:
    from lmstudio.gui.window import MainWindow

Waits = Iterator[Callable[[], object]]  # each is asked again and again, until it is true
_REMEMBERED = ("text", "train", "sampling")


class OwnWork:
    """A lesson changes things only through this, so each can be noted first."""

    def __init__(self, window: "MainWindow") -> None:
        self._window, self._workspace = window, window.workspace
        self._undo: dict[object, Action] = {}
        self._reopen: Action | None = None
        self._lent: Source | None = None  # the text that a lesson opened last
        self._workspace.preferences.held = _REMEMBERED  # so that even a crash loses none
        shelf, runs = self._workspace.shelf, window.train.runs
        self.keep(runs, partial(runs.tick_only, list(runs.ticked)))
        self.model = (shelf.chosen, shelf.checkpoint)
        self.tab = list(window.pages)[window.tabs.currentIndex()]

    def keep(self, what: object, undo: Action) -> None:
        self._undo.setdefault(what, undo)

    def open(self, source: Source, options: TextOptions) -> None:
        workspace, window = self._workspace, self._window
        if workspace.source != self._lent:  # the student's, though the panel may have been open
            text, corpus = window.train.setup.open_text(), workspace.corpus
            study = window.vocabulary.study()

            def reopen() -> None:
                workspace.load(*text, corpus)
                window.vocabulary.counting.expect(study)

            self._reopen = reopen
            self._undo[window.train.setup] = window.train.setup.keeper(window.train.setup)
        self._lent = source
        workspace.load(source, options, workspace.corpus)

    def type(self, editor: TokenText, text: str, put: Callable[[str], object]) -> None:
        self.keep(editor, partial(_paste, editor, QTextDocumentFragment(editor.document())))
        put(text)

    def choose(self, choice: Choice, value: object) -> None:
        self.keep(choice, partial(choice.choose, choice.value))
        choice.choose(value)

    def fill(self, form: Form, values: dict[str, Any]) -> None:
        self.keep(form, partial(_fill, form, _as_typed(form)))
        _fill(form, values)

    def give_back(self) -> Waits:
        workspace = self._workspace
        if self._reopen and workspace.source == self._lent:
            self._reopen()
            yield lambda: not workspace.loading
        for undo in self._undo.values():
            undo()
        workspace.preferences.held = ()


def _paste(editor: TokenText, fragment: QTextDocumentFragment) -> None:
    """Undo brings back what the student typed during the lesson."""
    cursor = editor.textCursor()
    cursor.beginEditBlock()
    cursor.select(QTextCursor.SelectionType.Document)
    cursor.removeSelectedText()
    cursor.insertFragment(fragment)
    cursor.endEditBlock()


def _as_typed(form: Form) -> dict[str, Any]:
    return {
        name: field.text() if isinstance(field, Entry) else field.value
        for name, field in form.fields.items()
    }


def _fill(form: Form, values: dict[str, Any]) -> None:
    form.set_values(values)
    form.changed.emit()
