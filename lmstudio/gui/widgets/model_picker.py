"""Choosing the model in use, and ticking models to compare."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from lmstudio.base.display import counted, figure, perplexity
from lmstudio.base.language import tr
from lmstudio.gui.state.registry import Entry, ModelRegistry
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.layout import Choice, column, label, named, quiet_text, tooltip
from lmstudio.project.project import Project
from lmstudio.runs.store.manifest import Milestone


def perplexity_suffix(loss: float | None) -> str:
    if loss is None:
        return ""
    return tr(", perplexity {perplexity}", perplexity=figure(perplexity(loss)))


def _checkpoint_name(name: str, moment: Milestone) -> str:
    return tr(
        "{name}: step {step:,}, epoch {epoch:.1f}", name=name, step=moment.step, epoch=moment.epoch
    )


class ModelPicker(QWidget):
    """Every tab has one, and they all show the same choice."""

    def __init__(self, registry: ModelRegistry) -> None:
        super().__init__()
        self._registry = registry
        self.models = Choice(
            tr("Model"),
            tr("A saved run, the run in progress, a model that you opened or a pretrained one."),
        )
        self.checkpoints = Choice(
            tr("Checkpoint"),
            tr("The best did best on held-out text; the latest is where training stopped."),
        )
        self._about = quiet_text()
        self.setLayout(
            column(label(tr("Model"), "heading"), self.models, self.checkpoints, self._about, gap=6)
        )
        self.models.activated.connect(self._choose)
        self.checkpoints.activated.connect(
            lambda: registry.choose(registry.chosen, self.checkpoints.value)
        )
        registry.listed.connect(self._update)
        registry.model_changed.connect(self._update)
        registry.choosing.connect(self._show_loading)
        self._update()

    def _choose(self) -> None:
        if self.models.value:
            self._registry.choose(self.models.value)
        else:
            self.models.choose(self._registry.chosen)
            Catalogue.show_for(self, self._registry)

    def _show_loading(self) -> None:
        if self._registry.entries[self._registry.chosen].pretrained:  # the others load at once
            self._about.setText(tr("Loading…"))

    def _update(self) -> None:
        registry, entries = self._registry, self._registry.entries
        names = {
            path: tr("{name} (training)", name=entry.name) if entry.live else entry.name
            for path, entry in entries.items()
        }
        self.models.offer(names | {None: tr("Get a pretrained model…")})
        self.models.choose(registry.chosen)
        entry = entries[registry.chosen]
        manifest = entry.run.manifest if entry.run and not entry.live else None
        self.checkpoints.setVisible(bool(manifest and manifest.best.step != manifest.latest.step))
        if manifest:
            best = _checkpoint_name(tr("Best"), manifest.best)
            latest = _checkpoint_name(tr("Latest"), manifest.latest)
            self.checkpoints.offer({None: best, "latest": latest})
            self.checkpoints.choose(registry.checkpoint)
        self.show_loss(registry.model.origin.valid_loss if registry.model else None)

    def show_loss(self, loss: float | None) -> None:
        """On the held-out text. A tab that tries a change on the model has another."""
        if saved := self._registry.model:
            model, quality = saved.model, perplexity_suffix(loss)
            size = counted(len(model.vocabulary), model.tokenizer.noun)
            if model.architecture.pretrained:
                size = counted(model.size, "parameter")
            self._about.setText(f"{model.architecture.summary}, {size}{quality}")


class ModelTicks(QListWidget):
    """Models to set beside the one in use."""

    changed = Signal()

    def __init__(self, registry: ModelRegistry, tab: str) -> None:
        super().__init__()
        self.tab = tab
        self.setObjectName("boxed")
        named(self, tr("Models to compare"), tr("Tick the models to set beside the one in use."))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(128)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._registry = registry
        self._ticked: set[Path] = set()
        self._listed: dict[Path, str] = {}
        self.itemChanged.connect(self._toggle)
        registry.listed.connect(self._update)
        registry.model_changed.connect(self._update)

    @property
    def entries(self) -> list[Entry]:
        ticked = self._ticked & self._listed.keys()
        return [entry for path, entry in self._registry.entries.items() if path in ticked]

    def colours(self) -> list[int]:
        """Of the model in use, and then of the entries."""
        paths = [self._registry.chosen, *(entry.path for entry in self.entries)]
        return list(map(self._registry.colours(paths).__getitem__, paths))

    def project_fields(self, project: Project) -> dict[str, Any]:
        rivals = project.rivals | {self.tab: tuple(sorted(map(str, self._ticked)))}
        return {"rivals": {tab: paths for tab, paths in rivals.items() if paths}}

    def show_project(self, project: Project) -> None:
        self.tick_only(list(map(Path, project.rivals.get(self.tab, ()))))

    def tick_only(self, paths: Sequence[Path]) -> None:
        if set(paths) != self._ticked:
            self._ticked, self._listed = set(paths), {}
            self._update()
            self.changed.emit()

    def _update(self) -> None:
        entries, chosen = self._registry.entries, self._registry.chosen
        others = {path: entry.name for path, entry in entries.items() if path != chosen}
        if others == self._listed and self.count():
            return
        before, self._listed = self._ticked & self._listed.keys(), others
        self.clear()
        for path, name in others.items():
            item = QListWidgetItem(name)
            item.setToolTip(tooltip(name))
            item.setCheckState(
                Qt.CheckState.Checked if path in self._ticked else Qt.CheckState.Unchecked
            )
            self.addItem(item)
        if not others:
            self.addItem(tr("Train another model to compare."))
            self.item(0).setFlags(Qt.ItemFlag.NoItemFlags)
        if before != self._ticked & others.keys():
            self.changed.emit()

    def _toggle(self, item: QListWidgetItem) -> None:
        if self._listed:
            self._ticked ^= {list(self._listed)[self.row(item)]}
            self.changed.emit()
