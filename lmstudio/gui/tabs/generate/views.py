"""Other ways to see a model write: side by side, the likeliest, a batch of items, and replay."""

import dataclasses
import math
from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit

from lmstudio.base.display import counted, duration, figure, perplexity
from lmstudio.base.settings import describe
from lmstudio.base.tasks import Task
from lmstudio.gui.shelf import Entry, Shelf
from lmstudio.gui.tabs.generate.controls import Controls, describe_sampling
from lmstudio.gui.tabs.generate.editor import Editor
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.layout import Choice, column, holding, label, named, row, slider, tooltip
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import text_before
from lmstudio.gui.workspace import Workspace
from lmstudio.inference.beam import Continuation, beam_search
from lmstudio.inference.copying import is_known_item
from lmstudio.inference.sampling import SampleSettings, sample_items, write_text
from lmstudio.runs.saved import SavedModel, open_model
from lmstudio.text.sources import Source

_COLUMNS = 4
_ITEMS = 60
_LONGEST = 3000  # tokens; these views are for reading at a glance


class PrefixView(View):
    """Goes on from what is typed in the editor, and writes again when a setting changes."""

    def __init__(self, workspace: Workspace, sampling: Controls, editor: Editor) -> None:
        super().__init__()
        self._workspace, self._shelf, self._sampling, self._editor = (
            workspace,
            workspace.shelf,
            sampling,
            editor,
        )
        self._seed = 1
        self.prefix = named(QLineEdit(placeholderText="Type a prefix"), "Prefix")
        self.prefix.textEdited.connect(self.invalidate)
        editor.edited.connect(self._follow_editor)
        sampling.changed.connect(self.invalidate)
        self._shelf.model_changed.connect(self.invalidate)

    def again(self) -> None:
        self._seed = self._sampling.seeded().seed or 0
        self.invalidate()

    def settings(self) -> SampleSettings:
        settings = self._sampling.settings
        return dataclasses.replace(
            settings,
            seed=self._seed if settings.seed is None else settings.seed,
            length=min(settings.length, _LONGEST),
        )

    def _follow_editor(self) -> None:
        self.prefix.setText(text_before(self._editor.text, self._editor.generated_tail())[-300:])
        self.invalidate()


def _page() -> Editor:
    page = Editor()
    page.setReadOnly(True)
    page.setUndoRedoEnabled(False)
    page.setPlaceholderText("")
    return page


def _show_sample(page: Editor, prefix: str, text: str) -> None:
    page.replace(prefix, text)
    page.verticalScrollBar().setValue(0)


class SideBySide(PrefixView):
    def __init__(
        self, workspace: Workspace, sampling: Controls, editor: Editor, others: ModelTicks
    ) -> None:
        super().__init__(workspace, sampling, editor)
        self._others = others
        self.temperatures = named(QLineEdit("0.3 0.8 1.3"), "Temperatures")
        self.temperatures.setMaximumWidth(130)
        self.temperatures.setToolTip(
            tooltip(
                "Up to four temperatures, with spaces between. Tick models on the left to "
                "compare those instead."
            )
        )
        self._temperatures_name = label("Temperatures")
        self.titles = [label(role="quiet", wrap=True) for _ in range(_COLUMNS)]
        self.pages = [_page() for _ in range(_COLUMNS)]
        self._columns = [
            holding(column(title, page, gap=2))
            for title, page in zip(self.titles, self.pages, strict=True)
        ]
        for page in self.pages:
            page.setFont(scaled_font(1.15))
        self.arrange(
            holding(
                column(
                    row(self.prefix, self._temperatures_name, self.temperatures),
                    row(*self._columns, gap=14),
                )
            )
        )
        self.temperatures.editingFinished.connect(self.invalidate)
        others.changed.connect(self.invalidate)

    def refresh(self) -> None:
        if saved := self._shelf.model:
            others, prefix = self._others.entries, self.prefix.text()
            for control in (self.temperatures, self._temperatures_name):
                control.setVisible(not others)
            task = _compare(saved, others, self.temperatures.text(), prefix, self.settings())
            self._workspace.jobs.start(self, task, lambda found: self._show(prefix, found))

    def _show(self, prefix: str, found: list[tuple[str, str]]) -> None:
        for place, holder in enumerate(self._columns):
            holder.setVisible(place < len(found))
        for title, page, (name, text) in zip(self.titles, self.pages, found, strict=False):
            title.setText(name)
            _show_sample(page, prefix, text)


def _compare(
    saved: SavedModel, others: Sequence[Entry], typed: str, prefix: str, settings: SampleSettings
) -> Task[list[tuple[str, str]]]:
    if others:
        models = [saved, *(entry.load() for entry in others[: _COLUMNS - 1])]
        cases = [(model.origin.name, model, settings) for model in models]
    else:
        values = [
            describe(SampleSettings)["temperature"].parse(word.strip(",;"))
            for word in typed.split()[:_COLUMNS]
        ]
        varied = [dataclasses.replace(settings, temperature=value) for value in values] or [
            settings
        ]
        cases = [(describe_sampling(each).capitalize(), saved, each) for each in varied]
    found = []
    for name, model, own in cases:
        found.append((name, (yield from write_text(model.model, prefix, own))))
    return found


class Likeliest(PrefixView):
    def __init__(self, workspace: Workspace, sampling: Controls, editor: Editor) -> None:
        super().__init__(workspace, sampling, editor)
        self.width_choice = Choice(
            "Beam width",
            "How many paths are kept at each step; 1 is greedy.",
            {n: f"{counted(n, 'path')}" for n in (1, 4, 10, 30)},
        ).fitted()
        self.width_choice.choose(10)
        self.length = Choice(
            "Beam length", "How far ahead to search.", {n: f"{n} tokens" for n in (3, 10, 30, 60)}
        ).fitted()
        self.length.choose(30)
        self.table = Table(
            "Likeliest continuations",
            [Column("Continuation, by beam search"), number("Probability", figure, 11)],
        )
        self.arrange(
            holding(column(row(self.prefix, self.width_choice, self.length), self.table)),
            self.table.export_button(),
        )
        self.width_choice.currentIndexChanged.connect(self.invalidate)
        self.length.currentIndexChanged.connect(self.invalidate)

    def refresh(self) -> None:
        if saved := self._shelf.model:
            prefix = self.prefix.text()

            def show(found: list[Continuation]) -> None:
                self.table.show_rows(
                    [
                        ((prefix[-40:] + each.text).replace("\n", "↵"), math.exp(each.log_prob))
                        for each in found
                    ]
                )

            self._workspace.jobs.start(
                self,
                beam_search(saved.model, prefix, self.length.value, self.width_choice.value),
                show,
            )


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
        self._workspace.tab_wanted.emit("Train")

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


class Replay(PrefixView):
    def __init__(self, workspace: Workspace, sampling: Controls, editor: Editor) -> None:
        super().__init__(workspace, sampling, editor)
        self.slider = slider("Stage of training", "Move through the stages of this run's training.")
        self.slider.setPageStep(1)
        self.page, self.stage = _page(), label(role="heading")
        self.stage.setMinimumWidth(300)
        self.arrange(holding(column(self.prefix, self.page, row(self.slider, self.stage, gap=14))))
        self.slider.valueChanged.connect(self.invalidate)

    def refresh(self) -> None:
        run, jobs = self._shelf.runs.get(self._shelf.chosen), self._workspace.jobs
        stages = run.stages() if run else []
        if not run or len(stages) < 2:
            jobs.cancel(self)
            self.show_message(
                "Replay shows a run turning noise into words. It needs a network that you "
                "trained here.",
                ("Train a model", self._workspace.training_wanted.emit),
            )
            return
        self.show_content()
        self.slider.setMaximum(len(stages) - 1)
        (moment, path), prefix, settings = (
            stages[self.slider.value()],
            self.prefix.text(),
            self.settings(),
        )
        quality = (
            ""
            if moment.valid_loss is None
            else f", perplexity {figure(perplexity(moment.valid_loss))}"
        )
        self.stage.setText(f"Step {moment.step:,}, after {duration(moment.seconds)}{quality}")

        def write() -> Task[tuple[str, str]]:
            if path is None:  # too large to keep, so only its sample was
                return "", moment.sample
            return prefix, (yield from write_text(open_model(path).model, prefix, settings))

        jobs.start(self, write(), lambda found: _show_sample(self.page, *found))
