"""What a mixture teaches: its perplexity against the weight, and where each part is the better."""

import math
from collections.abc import Callable

import numpy as np

from lmstudio.base.display import figure, percent, perplexity, visible
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.registry import Entry, ModelRegistry
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import beside, panel, quiet_text
from lmstudio.gui.widgets.panels import View, debounced
from lmstudio.gui.widgets.plot import Mark, Plot, Series
from lmstudio.gui.widgets.token_text import Marks, TokenText, span_places
from lmstudio.inference.rivalry import Rivalry, compare_parts
from lmstudio.models.mixture.weighing import Weighing
from lmstudio.runs.mix import can_mix
from lmstudio.runs.saved import Run

_EXAMPLE_LENGTH = 1200  # characters
_CLEAR_WIN = 2.0  # nats; a part that is seven times as sure gets the full colour


class Mixing(View):
    def __init__(self, workspace: Workspace, mix: Callable[[Run], None]) -> None:
        super().__init__()
        self._registry, self._jobs, self._mix = workspace.registry, workspace.jobs, mix
        self._run: Run | None = None
        self.plot = Plot(tr("Perplexity against the weight"))
        self.editor = TokenText(tr("Text coloured by the better part"), 1.1)
        self.editor.setPlaceholderText(tr("Type or paste some text."))
        self.caption = quiet_text()
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing())
        text = panel(self.editor, self.caption, gap=4)
        self.arrange(beside((self.plot, 1), (text, 1)), *self.plot.controls)
        self.editor.textChanged.connect(debounced(self, 120, self._colour).start)

    def show_run(self, run: Run | None) -> None:
        before, self._run = self._run, run
        if run is not before and not (run and before and _alike(run, before)):
            self.invalidate()

    def refresh(self) -> None:
        run = self._run
        if run and run.manifest.weighing:
            self.show_content()
            self._draw(run.manifest.weighing)
            task = _example(self._registry, self._registry.entries[run.folder.path])
            self._jobs.start((self, "example"), task, self._offer)
        elif run and can_mix(run):
            self.show_message(
                tr("Counts and a network fail in different places, so together they beat both."),
                (tr("Mix with counts"), lambda: self._mix(run)),
            )
        else:
            self.show_message(
                tr("Select a network that has finished training, to mix it with counts.")
            )

    def _draw(self, weighing: Weighing) -> None:
        heights = np.array([perplexity(loss) for loss in weighing.curve])
        mixed = perplexity(weighing.loss)
        self.plot.set_axes(tr("Weight of the network"), tr("Held-out perplexity"))
        levels = [
            (tr("Counts  {perplexity}", perplexity=figure(heights[0])), heights[0]),
            (tr("Network  {perplexity}", perplexity=figure(heights[-1])), heights[-1]),
        ]
        best = tr("{perplexity} at {weight:.2f}", perplexity=figure(mixed), weight=weighing.weight)
        curve = Series("", np.linspace(0, 1, len(heights)), heights, 2)
        if weighing.memory:  # the curve is what one fixed weight achieves without it
            curve = Series(tr("One weight, no memory"), curve.x, heights, 2)
            levels.append((tr("Mixture  {perplexity}", perplexity=figure(mixed)), mixed))
            best = ""
        marks = [Mark(weighing.weight, mixed, best, ringed=True)]
        self.plot.draw([curve], levels, marks, y_range=(min(mixed, *heights), heights.max()))

    def _offer(self, example: str) -> None:
        self.editor.offer_example(example)
        self._colour()

    def _colour(self) -> None:
        registry, run, text = self._registry, self._run, self.editor.text
        if not (run and run.manifest.weighing and run.folder.path in registry.runs):
            return
        entry = registry.entries[run.folder.path]

        def task() -> Task[Rivalry]:
            saved = entry.load()
            dataset = yield from registry.training_text(saved)
            return (yield from compare_parts(saved.model, text, dataset))

        self._jobs.start(self, task(), lambda found: self._show(text, found))

    def _show(self, text: str, found: Rivalry) -> None:
        lead = found.network - found.counts

        def describe(n: int) -> str:
            network, counts = (percent(math.exp(part[n])) for part in (found.network, found.counts))
            lines = [
                visible(found.spans[n].token),
                tr("Network {network}, counts {counts}", network=network, counts=counts),
            ]
            if n in found.sources:
                lines.append(tr("Copied from {source}", source=found.sources[n]))
            return "\n".join(lines)

        self.editor.set_marks(
            Marks(
                *span_places(text, found.spans),
                lambda n: (0 if lead[n] > 0 else 1, 0.6 * min(abs(lead[n]) / _CLEAR_WIN, 1)),
                describe,
                lambda n: 2 if n in found.sources else None,
            )
        )
        self.caption.clear()
        if found.spans:
            key = tr(
                "Blue: the network predicted it better ({share:.0%} of the tokens). Orange: "
                "counts did. Underlined: it stands in the training text.",
                share=found.network_wins,
            )
            self.caption.setText(key)


def _example(registry: ModelRegistry, entry: Entry) -> Task[str]:
    saved = entry.load()
    dataset = yield from registry.training_text(saved)
    return dataset.held_out_text()[:_EXAMPLE_LENGTH] if dataset else saved.examples.passage


def _alike(first: Run, second: Run) -> bool:
    """A run in training is replaced every second, but this view shows only its final result."""
    return first.folder == second.folder and first.manifest.result == second.manifest.result
