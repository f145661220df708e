"""A batch of items from a list model, each marked new or known."""

from lmstudio.base.tasks import Task
from lmstudio.gui.shelf import Shelf
from lmstudio.gui.tabs.generate.controls import Controls
from lmstudio.gui.tabs.generate.editor import Editor
from lmstudio.gui.tabs.generate.prefix_view import PrefixView
from lmstudio.gui.widgets.layout import column, holding, label
from lmstudio.gui.widgets.table import Column, Table
from lmstudio.gui.workspace import Workspace
from lmstudio.inference.copying import is_known_item
from lmstudio.inference.sampling import SampleSettings, sample_items
from lmstudio.runs.saved import SavedModel
from lmstudio.text.sources import Source

_ITEMS = 60


class Items(PrefixView):
    def __init__(self, workspace: Workspace, sampling: Controls, editor: Editor) -> None:
        super().__init__(workspace, sampling, editor)
        self.table = Table(
            "Items",
            [Column("Item"), Column("New or known", help="Known items are in the training list.")],
        )
        self.summary = label(role="quiet")
        self.arrange(
            holding(column(self.prefix, self.table, self.summary)), self.table.export_button()
        )

    def refresh(self) -> None:
        saved = self._shelf.model
        if not saved or not saved.model.tokenizer.lines:
            self._workspace.jobs.cancel(self)
            self.show_message(
                "This view invents items such as names. It needs a model trained with “One item "
                "per line”.",
                ("Open the list of names", self._open_names),
            )
            return
        self.show_content()
        self._workspace.jobs.start(
            self, _invent(self._shelf, saved, self.prefix.text(), self.settings()), self._show
        )

    def _follow_editor(self) -> None:
        """A sentence is no start for an item."""

    def _open_names(self) -> None:
        self._workspace.open(Source(("sample:names",)))
        self._workspace.tab_wanted.emit("train")

    def _show(self, rows: list[tuple[str, str | None]]) -> None:
        self.table.show_rows(rows)
        new = f"{sum(state == 'new' for _, state in rows)} of {len(rows)} are new."
        self.summary.setText(
            new
            if rows[0][1]
            else "The training list is no longer there, so items cannot be marked."
        )


def _invent(
    shelf: Shelf, saved: SavedModel, prefix: str, settings: SampleSettings
) -> Task[list[tuple[str, str | None]]]:
    items = yield from sample_items(saved.model, prefix, settings, _ITEMS)
    dataset = yield from shelf.training_text(saved)
    return [
        (item, ("known" if is_known_item(item, dataset) else "new") if dataset else None)
        for item in items
    ]
