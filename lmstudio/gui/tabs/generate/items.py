"""A batch of items from a model of a list or a table, each marked new or known."""

from PySide6.QtWidgets import QHeaderView

from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.registry import ModelRegistry
from lmstudio.gui.tabs.generate.prefix_view import PrefixView
from lmstudio.gui.tabs.generate.writer import Writer
from lmstudio.gui.widgets.layout import label, panel
from lmstudio.gui.widgets.table import Column, Table
from lmstudio.inference.copying import is_known_item
from lmstudio.inference.sampling import SampleSettings, sample_items
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import why_no_text

_ITEMS, _ROWS = 60, 20


def has_items(saved: SavedModel) -> bool:
    """A model of running text, or a pretrained one, writes on and on."""
    return saved.model.tokenizer.has_end and not saved.model.architecture.pretrained


class Items(PrefixView):
    def __init__(self, writer: Writer) -> None:
        super().__init__(writer)
        known = Column(
            tr("New or known"), width=14, help=tr("Known items are in the training text.")
        )
        self.table = Table(tr("Items"), Column(tr("Item")), known)
        self.table.setWordWrap(True)  # a review takes several lines
        self.table.setShowGrid(True)
        self.table.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.summary = label(role="quiet")
        self.arrange(panel(self.prefix, self.table, self.summary), self.table.export_button())

    def refresh(self) -> None:
        saved = self._registry.model
        self._jobs.cancel(self)
        if saved and has_items(saved):
            self.show_content()
            task = _sample(self._registry, saved, self.prefix.text(), self.settings())
            self._jobs.start(self, task, self._show)

    def _follow_editor(self) -> None:
        """The editor holds running text, which would make a poor prefix for an item."""

    def _show(self, rows: list[tuple[str, str | None]]) -> None:
        self.table.show_rows(rows)
        count = sum(state == tr("new") for _, state in rows)
        new = tr("{new} of {count} are new.", new=count, count=len(rows))
        saved = self._registry.model
        self.summary.setText(why_no_text(saved) if saved and not rows[0][1] else new)


def _sample(
    registry: ModelRegistry, saved: SavedModel, prefix: str, settings: SampleSettings
) -> Task[list[tuple[str, str | None]]]:
    count = _ROWS if saved.model.tokenizer.rows else _ITEMS
    items = yield from sample_items(saved.model, prefix, settings, count)
    dataset = yield from registry.training_text(saved)
    return [
        (item, (tr("known") if is_known_item(item, dataset) else tr("new")) if dataset else None)
        for item in items
    ]
