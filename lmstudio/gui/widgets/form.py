"""A form made from the declarations of a group of settings."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.settings import Setting, Settings, describe
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import (
    Choice,
    column,
    field_name,
    fields,
    label,
    named,
    row,
    set_style,
    slider,
    tooltip,
)


def as_typed(value: object) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


class Entry(QLineEdit):
    """A typed value, read the same way in every locale. Empty means the default."""

    changed = Signal()

    def __init__(self, declared: Setting) -> None:
        super().__init__()
        named(self, declared.label, declared.help)
        self.declared = declared
        self.setMinimumWidth(44)
        self.setMaxLength(10_000_000)  # room for a long list of stop words
        self.setPlaceholderText(
            declared.unset if declared.default is None else as_typed(declared.default)
        )
        self._reported = ""
        self.editingFinished.connect(self.commit)

    @property
    def value(self) -> Any:
        return self.declared.parse(self.text()) if self.text().strip() else self.declared.default

    def choose(self, value: Any) -> None:
        self.setText(as_typed(value))
        self.commit()

    def stored(self) -> str:
        return self.text()

    restore = choose

    def commit(self) -> None:
        if self.text() != self._reported:
            self._reported = self.text()
            self.changed.emit()


class Tick(QCheckBox):
    @property
    def value(self) -> bool:
        return self.isChecked()

    def choose(self, value: bool) -> None:
        self.setChecked(value)


class Form(QWidget):
    """`choices` turns a typed setting into a list. `sliders` gives one (low, high, step)."""

    changed = Signal()

    def __init__(
        self,
        group: type[Settings],
        names: Sequence[str],
        choices: Mapping[str, Mapping[Any, str]] | None = None,
        sliders: Mapping[str, tuple[float, float, float]] | None = None,
    ) -> None:
        super().__init__()
        self.fields: dict[str, Any] = {}
        self._declared, self._rows = describe(group), fields()
        self._row_of: dict[str, int] = {}
        self._problem = label(role="error", wrap=True)
        self.setLayout(column(self._rows, self._problem))
        self._problem.hide()
        for name in names:
            declared, self._row_of[name] = self._declared[name], self._rows.rowCount()
            field = self.fields[name] = self._field(declared, (choices or {}).get(name))
            if isinstance(field, Tick):
                self._rows.addRow(field)
            else:
                title = field_name(declared.label)
                title.setToolTip(tooltip(declared.help))
                sliding = (sliders or {}).get(name)
                self._rows.addRow(title, row(_slider(field, *sliding), field) if sliding else field)
        self.set_values(vars(group()))

    def values(self) -> dict[str, Any]:
        """Raises StudioError for a value that is not allowed."""
        return {
            name: field.value
            for name, field in self.fields.items()
            if self._rows.isRowVisible(self._row_of[name])
        }

    def set_values(self, values: Mapping[str, Any]) -> None:
        with QSignalBlocker(self):
            for name in values.keys() & self.fields.keys():
                self.fields[name].choose(values[name])

    def keep(self, prefix: str, group: str) -> "Form":
        """`group` is the field of the project that this form edits. A value that differs from it,
        being half typed or in a hidden row, is stored as a draft."""

        def keep_field(name: str, field: Any) -> None:
            typed = isinstance(field, Entry)
            shown = as_typed if typed else lambda value: value
            Kept(
                f"{prefix}.{name}",
                field,
                field.text if typed else lambda: field.value,
                lambda value: self.set_values({name: value}),
                lambda project: shown(getattr(getattr(project, group), name)),
            )

        for name, field in self.fields.items():
            keep_field(name, field)
        return self

    def insert_before(self, name: str, key: str, control: QWidget) -> None:
        """Add a row that is no setting, titled by its control. `hide_only` knows it by `key`."""
        place = self._row_of[name]
        self._rows.insertRow(place, field_name(control.accessibleName()), control)
        self._row_of = {other: n + (n >= place) for other, n in self._row_of.items()} | {key: place}

    def hide_only(self, names: Collection[str]) -> None:
        for name, number in self._row_of.items():
            self._rows.setRowVisible(number, name not in names)

    def suggest(self, values: Mapping[str, Any]) -> None:
        """Show what each setting on auto will come to."""
        for name, field in self.fields.items():
            declared, value = self._declared[name], values.get(name)
            if declared.default is None:
                shown = f"{value:.3g}" if isinstance(value, float) else declared.shown(value)
                words = tr("{name}: {value}", name=declared.unset, value=shown)
                put = field.setPlaceholderText
                put = put if isinstance(field, Entry) else partial(field.setItemText, 0)
                put(declared.unset if value is None else words)

    def _field(self, declared: Setting, choices: Mapping[Any, str] | None) -> Any:
        name, help = declared.label, declared.help
        if declared.kind is bool and declared.default is not None:
            tick = named(Tick(name), name, help)
            tick.toggled.connect(self._check)
            return tick
        yes_no = {True: tr("Yes"), False: tr("No")} if declared.kind is bool else None
        choices = choices or declared.choices or yes_no
        if choices:
            unset: dict[Any, str] = {None: declared.unset} if declared.default is None else {}
            choice = Choice(name, help, unset | dict(choices))
            choice.currentIndexChanged.connect(self._check)
            return choice
        entry = Entry(declared)
        entry.changed.connect(self._check)
        return entry

    def _check(self) -> None:
        problem = ""
        for field in self.fields.values():
            if isinstance(field, Entry):
                own = _problem_of(field)
                problem = problem or own
                if bool(field.property("invalid")) != bool(own):
                    set_style(field, "invalid", bool(own))
        self._problem.setText(problem)
        self._problem.setVisible(bool(problem))
        if not problem:
            self.changed.emit()


def _problem_of(entry: Entry) -> str:
    try:
        _ = entry.value
    except StudioError as error:
        return error.naming("")  # the message is next to the control, so need not name it
    return ""


def _slider(entry: Entry, low: float, high: float, step: float) -> QSlider:
    """A slider and its entry follow each other. The entry may go beyond the slider's range."""
    made = slider(
        entry.accessibleName(), entry.declared.help, round(low / step), round(high / step)
    )
    entry.setFixedWidth(48)

    def follow() -> None:
        value = entry.declared.default if _problem_of(entry) else entry.value
        with QSignalBlocker(made):
            made.setValue(round(min(value, high) / step))

    made.valueChanged.connect(lambda notch: entry.choose(notch * step))
    entry.textChanged.connect(follow)
    return made
