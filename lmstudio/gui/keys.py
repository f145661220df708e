"""Keys as each system has them. The code writes them as on Windows; Qt takes Ctrl for a Mac's ⌘."""

import re
import sys

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

_ON_A_MAC = {"F11": "Shift+Ctrl+F"}  # there, F11 shows the desktop
_MAC_SIGNS = {"Ctrl+": "⌘", "Alt+": "⌥", "Shift+": "⇧"}


def shortcut(keys: str) -> str:
    return _ON_A_MAC.get(keys, keys) if sys.platform == "darwin" else keys


def hint(text: str) -> str:
    """A sentence of ours, with the keys in it named as this keyboard names them."""
    if sys.platform != "darwin":
        return text
    text = re.sub(r"(?a)\bF\d+\b", lambda key: shortcut(key[0]), text)
    return re.sub(r"(?:Ctrl|Alt|Shift)\+", lambda key: _MAC_SIGNS[key[0]], text)


def modifiers(event: QKeyEvent) -> Qt.KeyboardModifier:
    """Only those that are held down. A Mac's arrow keys also count as part of the keypad."""
    return event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier


def pressed(event: QKeyEvent) -> QKeySequence:
    return QKeySequence(QKeyCombination(modifiers(event), Qt.Key(event.key())))
