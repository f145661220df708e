"""Earlier samples, with their settings."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication

from lmstudio.base.files import write_bytes
from lmstudio.base.language import tr
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import Task
from lmstudio.gui import dialogs
from lmstudio.gui.tabs.generate.controls import describe_sampling
from lmstudio.gui.widgets.layout import allow, tool
from lmstudio.gui.widgets.panels import Card, view_of
from lmstudio.gui.widgets.table import Column, Table
from lmstudio.project.project import Sample

_KEPT = 200


class History(Card):
    recalled = Signal(object)

    def __init__(self) -> None:
        table = Table(
            tr("Earlier samples"),
            Column(tr("Text"), lambda text: text[:400].replace("\n", "↵")),
            Column(tr("Model"), width=22),
            Column(tr("Settings"), width=30),
        )
        view = view_of(table)
        buttons = [
            tool("copy", self._copy, tr("Copy the selected sample")),
            tool(
                "export", self._save, tr("Save the selected sample as text, or all of them as CSV")
            ),
        ]
        super().__init__(tr("Earlier samples"), view, *buttons)
        self.table, self._view, self._buttons = table, view, buttons
        table.activated.connect(lambda: self.recalled.emit(self._selected()))
        self.show_samples(())

    def add(self, sample: Sample) -> None:
        self.show_samples((sample, *self.samples[: _KEPT - 1]))

    def show_samples(self, samples: tuple[Sample, ...]) -> None:
        self.samples = samples
        rows = [(s.prefix + s.text, s.model, describe_sampling(s.settings)) for s in samples]
        self.table.show_rows(rows, 0 if rows else None)
        empty = tr("What the model writes is listed here. Double-click a sample to bring it back.")
        self._view.show_content_if(bool(rows), otherwise=empty)
        for each in self._buttons:
            allow(each, "" if rows else tr("Write something first."))

    def _selected(self) -> Sample:
        return self.samples[self.table.selected or 0]

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._selected().prefix + self._selected().text)
        dialogs.announce(self, tr("Copied the sample."))

    def _save(self) -> None:
        sample, rows = self._selected(), self.table.rows

        def write(path: Path) -> Task[None]:
            if path.suffix.lower() == ".csv":
                yield from write_csv(path, [column.title for column in self.table.columns], rows)
            else:
                write_bytes(path, (sample.prefix + sample.text + "\n").encode(errors="replace"))

        kinds = {".txt": tr("This sample"), ".csv": tr("All samples with their settings")}
        dialogs.save_as(self, tr("Sample").lower(), kinds, write)
