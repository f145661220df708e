"""What the window remembers from one start to the next."""

import json
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

from lmstudio.base.errors import StudioError
from lmstudio.base.places import home
from lmstudio.base.settings import Settings

T = TypeVar("T")
S = TypeVar("S", bound=Settings)


class Preferences:
    """A value that is missing or makes no sense gives way to its default."""

    def __init__(self) -> None:
        self._store = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)
        self.held: tuple[str, ...] = ()  # keys that stay as they are, while a lesson is on

    def get(self, key: str, default: T) -> T:
        try:
            value = json.loads(str(self._store.value(key)))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def get_settings(self, key: str, group: type[S]) -> S:
        try:
            return group.pick(self.get(key, {}))
        except StudioError:
            return group()

    def set(self, key: str, value: Any) -> None:
        if key in self.held:
            return
        self._store.setValue(
            key, json.dumps(value.changed() if isinstance(value, Settings) else value)
        )

    def flush(self) -> None:
        self._store.sync()
