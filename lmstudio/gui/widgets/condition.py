"""Choosing documents by a field with the mouse: some of its values, or a range of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.layout import Choice, column, holding, label, labelled, named, row
from lmstudio.text.reading.fields.field import BLANK, Field

_MOST_VALUES = 2000


class _Values(NamedTuple):
    counts: dict[str, int]  # of documents
    ends: dict[str, str]  # what a range may begin or end with, as it is written and as it is shown


def _values(task: Task[Field]) -> Task[_Values]:
    field = yield from task
    for period in ("day", "month", "year") if field.days is not None else ():
        if len(field.names) > _MOST_VALUES // 4:
            field = field.by(period)
    if len(field.names) > _MOST_VALUES:
        commonest = np.argsort(-np.bincount(field.of), kind="stable")[:_MOST_VALUES]
        field = field.take(np.flatnonzero(np.isin(field.of, commonest)))
    field = field.ordered()
    counts = dict(zip(field.names, np.bincount(field.of).tolist(), strict=True))
    ends = {name: name for name in field.names if name != BLANK and field.has_an_order}
    if field.counted and len(set(field.counted)) == len(field.counted):  # one book's chapters
        ends = {f"{n:g}": name for n, name in zip(field.counted, ends, strict=False)}
    return _Values(counts, ends)


class ConditionEditor(QWidget):
    def __init__(
        self, jobs: Jobs, names: Sequence[str], read: Callable[[str], Task[Field]]
    ) -> None:
        super().__init__()
        self._jobs, self._read = jobs, read
        self.field = Choice(tr("Field"), tr("What the documents are chosen by."))
        self.field.offer({name: name for name in names})
        self.low = Choice(tr("From"), tr("The first value of a range."))
        self.high = Choice(tr("To"), tr("The last value of a range."))
        self.values = named(QListWidget(), tr("Values"), tr("Tick those that are wanted."))
        self.values.setMinimumHeight(220)
        self.written = named(QLineEdit(), tr("Condition"), tr("It can be typed too."))
        self.written.setPlaceholderText("year=1800..1899")
        self.written.setMaxLength(10_000_000)
        self._range = holding(row(label(tr("From")), self.low, label(tr("To")), self.high))
        for end in (self.low, self.high):
            self._range.layout().setStretchFactor(end, 1)  # type: ignore[union-attr]
            end.activated.connect(self._take_range)
        parts = (labelled(self.field), self._range, self.values, labelled(self.written))
        self.setLayout(column(*parts, stretch=self.values))
        self.field.currentIndexChanged.connect(self._load)
        self.values.itemClicked.connect(self._toggle)
        self.values.itemActivated.connect(self._toggle)

    def begin(self, field: str | None) -> None:
        self.field.choose(field)
        self._load()

    def _load(self) -> None:
        self.values.clear()
        self.written.clear()
        self._jobs.start(self, _values(self._read(self.field.value)), self._show)

    def _show(self, found: _Values) -> None:
        for value, count in found.counts.items():
            item = QListWidgetItem(value + f"  ({count:,})" * (count > 1), self.values)
            item.setData(Qt.ItemDataRole.UserRole, value)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # a click anywhere on it ticks it
            item.setCheckState(Qt.CheckState.Unchecked)
        self.low.offer({"": tr("the first")} | found.ends)
        self.high.offer({"": tr("the last")} | found.ends)
        self._range.setVisible(bool(found.ends))

    def _items(self) -> list[QListWidgetItem]:
        return [self.values.item(n) for n in range(self.values.count())]

    def _toggle(self, item: QListWidgetItem) -> None:
        ticked, unticked = Qt.CheckState.Checked, Qt.CheckState.Unchecked
        item.setCheckState(unticked if item.checkState() == ticked else ticked)
        role = Qt.ItemDataRole.UserRole
        self._write("|".join(i.data(role) for i in self._items() if i.checkState() == ticked))

    def _take_range(self) -> None:
        first = max(self.low.currentIndex() - 1, 0)
        after = self.high.currentIndex() or self.high.count() - 1
        for n, item in enumerate(self._items()):
            item.setCheckState(
                Qt.CheckState.Checked if first <= n < after else Qt.CheckState.Unchecked
            )
        self._write(f"{self.low.value}..{self.high.value}")

    def _write(self, values: str) -> None:
        self.written.setText(f"{self.field.value}={values}" if values else "")


def ask_condition(
    parent: QWidget,
    title: str,
    names: Sequence[str],
    read: Callable[[str], Task[Field]],
    field: str | None = None,
) -> str:
    """FIELD=VALUE, or nothing if the user cancels. `read` gives a field by its name."""
    jobs = Jobs.of(parent)
    editor = ConditionEditor(jobs, names, read)
    editor.begin(field)
    is_wanted = dialogs.ask(parent, title, tr("Tick some values, or choose a range."), editor)
    jobs.cancel(editor)
    return editor.written.text().strip() if is_wanted else ""
