"""The pictures that only the lessons have."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from PySide6.QtWidgets import QStackedWidget, QWidget

from lmstudio.gui.lessons.exhibits.code import Code
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.lessons.exhibits.product import Product
from lmstudio.gui.lessons.exhibits.sentence import OneSentence
from lmstudio.gui.lessons.exhibits.sine import Sine
from lmstudio.gui.lessons.exhibits.surprise import Surprise
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.theme import GAP
from lmstudio.lessons.worksheet import Screen


class Exhibits(QStackedWidget):
    kinds: ClassVar[dict[str, type[Exhibit]]] = {
        "sine": Sine,
        "surprise": Surprise,
        "product": Product,
        "code": Code,
        "sentence": OneSentence,
    }
    current: Exhibit

    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._made: dict[str, Exhibit] = {}
        self.setContentsMargins(GAP, GAP, GAP, GAP)
        self.hide()

    def present(self, screen: Screen, paths: Mapping[str, Path]) -> Exhibit:
        if screen.tab not in self._made:
            self._made[screen.tab] = self.kinds[screen.tab](self._jobs)
            self.addWidget(self._made[screen.tab])
        self.current = self._made[screen.tab]
        self.setCurrentWidget(self.current)
        self.current.present(screen, paths)
        return self.current
