"""The replies that the user has corrected, and the way from them to training."""

from functools import partial

from PySide6.QtCore import Signal

from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import allow, button
from lmstudio.gui.widgets.panels import Card
from lmstudio.gui.widgets.table import Column, Table
from lmstudio.project.exchanges import with_correction
from lmstudio.project.project import Project
from lmstudio.text.conversation import Conversation


def _on_one_line(text: str) -> str:
    return text[:400].replace("\n", "↵")


class Corrections(Card):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        table = Table(
            tr("Examples to teach"),
            Column(tr("Your message"), _on_one_line),
            Column(tr("The reply that you want"), _on_one_line),
        )
        remove = button(tr("Remove"), None, tr("Remove the selected example"))
        teach = button(
            tr("Teach it"),
            None,
            tr("Go to Train with these examples, starting from the model in use."),
            "train",
            primary=True,
        )
        super().__init__(tr("Examples to teach"), table, table.export_button(), remove, teach)
        self.table, self.remove, self.teach, self._workspace = table, remove, teach, workspace
        self.corrected: tuple[Conversation, ...] = ()
        remove.clicked.connect(self._remove)
        teach.clicked.connect(self._teach)
        workspace.registry.model_changed.connect(self._allow)

    def add(self, turns: Conversation) -> None:
        self.show_corrected(with_correction(self.corrected, turns))

    def show_corrected(self, corrected: tuple[Conversation, ...]) -> None:
        self.corrected = tuple(turns for turns in corrected if len(turns) > 1)
        rows = [(turns[-2].text, turns[-1].text) for turns in self.corrected]
        self.table.show_rows(rows, len(rows) - 1 if rows else None)
        self.changed.emit()

    def _allow(self) -> None:
        model = saved.model if (saved := self._workspace.registry.model) else None
        can_end = model and (model.tokenizer.has_end or model.tokenizer.pretrained)
        why_not = tr("This model cannot be taught answers. Choose a pretrained one.")
        allow(self.teach, "" if model and model.architecture.trainable and can_end else why_not)

    def _remove(self) -> None:
        if (place := self.table.selected) is not None:
            self.show_corrected(self.corrected[:place] + self.corrected[place + 1 :])

    def _teach(self) -> None:
        workspace = self._workspace
        has_pairs = bool(workspace.corpus and workspace.corpus.is_taught)
        start = str(workspace.registry.chosen)
        workspace.change_wanted.emit(partial(Project.to_teach, start=start, with_files=has_pairs))
        workspace.tab_wanted.emit("train")
