"""The editor, which knows what was typed and what was generated."""

from PySide6.QtCore import QEvent, QMimeData, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)

from lmstudio.base.language import tr
from lmstudio.gui import keys
from lmstudio.gui.widgets.token_text import TokenText

SCALE = 1.45
_GENERATED = QTextFormat.Property.UserProperty
_TYPED_COLOUR = "#2f7fd6"  # stays in the undo history, so it has to suit both themes


class Editor(TokenText):
    edited = Signal()  # by the user, not by the model

    def __init__(self) -> None:
        super().__init__(tr("Your text and its continuation"), SCALE)
        self.setPlaceholderText(keys.hint(tr("Type the first few words, then press Ctrl+Enter.")))
        self._typed, self._generated = QTextCharFormat(), QTextCharFormat()
        self._typed.setForeground(QColor(_TYPED_COLOUR))
        self._typed.setFontWeight(QFont.Weight.DemiBold)
        self._generated.setProperty(_GENERATED, True)
        self._writing, self._pieces = False, list[str]()
        self.left_to_shortcuts: list[QKeySequence] = []  # some desktops use them for editing
        self.textChanged.connect(self._note_change)

    def is_generated(self, place: int) -> bool:
        cursor = self._cursor_at(place + 1)  # a cursor has the format of the character before it
        look = cursor.blockCharFormat() if cursor.atBlockStart() else cursor.charFormat()
        return look.hasProperty(_GENERATED)  # a line break's is kept by the line that it begins

    def generated_tail(self) -> int:
        """Where the generated text at the end begins."""
        block, start = self.document().lastBlock(), self.document().characterCount() - 1
        while block.isValid():
            for part in reversed(block.textFormats()):
                if not part.format.hasProperty(_GENERATED):
                    return start
                start = block.position() + part.start
            if block.charFormat().hasProperty(_GENERATED):
                start = max(block.position() - 1, 0)
            block = block.previous()
        return start

    def write(self, text: str, replacing_from: int | None = None, same_step: bool = False) -> None:
        """Add generated text at the end. With `same_step`, one undo takes it and the last back."""
        end = self.document().characterCount()
        cursor = self._cursor_at(end if replacing_from is None else replacing_from)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        self._writing = True
        (cursor.joinPreviousEditBlock if same_step else cursor.beginEditBlock)()
        cursor.removeSelectedText()
        cursor.insertText(text, self._generated)
        cursor.endEditBlock()
        self._writing = False
        self.move_to_end()

    def stored(self) -> list[str] | None:
        """Typed and generated pieces by turns."""
        if self.is_example:
            return None
        self._pieces = self._pieces or self._read_pieces()  # asked for every second
        return list(self._pieces)

    def _read_pieces(self) -> list[str]:
        pieces, block = [""], self.document().firstBlock()

        def add(text: str, look: QTextFormat) -> None:
            pieces.extend([""] * (look.hasProperty(_GENERATED) == len(pieces) % 2))
            pieces[-1] += text

        while block.isValid():
            if block.blockNumber():
                add("\n", block.charFormat())
            units = block.text().encode("utf-16-le", "surrogatepass")  # as Qt counts places
            for part in block.textFormats():
                own = units[2 * part.start : 2 * (part.start + part.length)]
                add(own.decode("utf-16-le", "replace"), part.format)
            block = block.next()
        return pieces

    def restore(self, pieces: list[str] | None) -> None:
        self.replace(*pieces or [self._example or ""])

    def replace(self, *pieces: str) -> None:
        """With typed and generated pieces by turns. Unlike `setPlainText`, this can be undone."""
        cursor = self.textCursor()
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        for number, piece in enumerate(pieces):
            cursor.insertText(piece, self._generated if number % 2 else self._typed)
        cursor.endEditBlock()
        self.move_to_end()

    def event(self, event: QEvent) -> bool:
        claiming = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if claiming and keys.pressed(event) in self.left_to_shortcuts:  # type: ignore[arg-type]
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._type_as_user()
        super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._type_as_user()
        super().inputMethodEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.textCursor().insertText(source.text(), self._typed)
        self.ensureCursorVisible()

    def _put_example(self, example: str) -> None:
        self.replace(example)
        self.document().clearUndoRedoStacks()

    def _type_as_user(self) -> None:
        """New characters would otherwise take the look of their neighbour."""
        if not self.textCursor().hasSelection():
            self.setCurrentCharFormat(self._typed)

    def _cursor_at(self, place: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(min(place, self.document().characterCount() - 1))
        return cursor

    def _note_change(self) -> None:
        self._pieces = []
        if not self._writing:
            self.edited.emit()
