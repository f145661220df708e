"""Every worksheet and its steps, with how far the student has got."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from lmstudio.base.language import tr
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import RIGHT, named, tooltip
from lmstudio.lessons.answers import Attempt
from lmstudio.lessons.worksheet import Question, Worksheet

_PLACE = Qt.ItemDataRole.UserRole


class Contents(QTreeWidget):
    chosen = Signal(str, str)  # a worksheet's id, and a step's unless it is where they left off

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setIndentation(14)
        named(self, tr("Contents"))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(*item.data(0, _PLACE)))

    def fill(
        self, sheets: Sequence[tuple[str, Worksheet]], attempts: Mapping[str, Attempt], open: str
    ) -> None:
        self.clear()
        for title, sheet in sheets:
            attempt = attempts.get(sheet.id, Attempt())
            self.addTopLevelItem(top := _item(title, sheet.questions, attempt, sheet.id, ""))
            for number, step in enumerate(sheet.steps, 1):
                title = step.title or tr("Step {number}", number=number)
                top.addChild(item := _item(title, step.questions, attempt, sheet.id, step.id))
                if (sheet.id, step.id) == (open, attempt.step):
                    self.setCurrentItem(item)


def _item(
    title: str, questions: Sequence[Question], attempt: Attempt, *place: str
) -> QTreeWidgetItem:
    done = sum(attempt.to(each).answers(each) or attempt.to(each).final for each in questions)
    count = "✓" if done == len(questions) else f"{done}/{len(questions)}"
    item = QTreeWidgetItem([title, count if questions else ""])
    item.setData(0, _PLACE, place)
    item.setToolTip(0, tooltip(title))
    item.setTextAlignment(1, RIGHT)
    item.setForeground(1, theme().colour("link" if done else "quiet"))
    return item
