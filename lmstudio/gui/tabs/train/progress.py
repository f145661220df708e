"""How the selected run is doing: a sample of its writing, and a diagnosis."""

import time

from lmstudio.base.display import figure
from lmstudio.gui.widgets.layout import column, holding, label
from lmstudio.gui.widgets.panels import Card
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.gui.workspace import Workspace
from lmstudio.inference.sampling import glimpse
from lmstudio.runs.saved import Run, SavedModel

_SAMPLE_EVERY = 0.9  # seconds; quicker could not be read, and would slow the training


class ProgressPanel(Card):
    def __init__(self, workspace: Workspace) -> None:
        sample, diagnosis = TokenText("Sample", 1.1, read_only=True), label(wrap=True)
        speed = label(role="quiet")
        super().__init__("Sample", holding(column(sample, diagnosis, gap=4)), speed)
        self.sample, self.diagnosis, self._speed = sample, diagnosis, speed
        self._workspace = workspace
        self._sampled: tuple[SavedModel | None, float] = (None, 0.0)
        sample.setPlaceholderText("What the model writes appears here as it learns.")

    def show_run(self, run: Run | None) -> None:
        self.diagnosis.setText(run.diagnosis().sentence if run else "")
        history = run.manifest.history if run else ()
        rate = history[-1].tokens_per_second if history else None
        self._speed.setText(f"{figure(round(rate, -2) or rate)} tokens/s" if rate else "")
        live = self._workspace.shelf.entries[run.folder.path].live if run else None
        if live:
            if live is not self._sampled[0] and time.monotonic() - self._sampled[1] > _SAMPLE_EVERY:
                self._sampled = (live, time.monotonic())
                self._workspace.jobs.call(
                    self,
                    lambda: glimpse(live.model),
                    lambda text: self._show(text, live.origin.step),
                )
        else:
            self._workspace.jobs.cancel(self)
            moments = run.manifest.moments if run else ()
            self._show(*((moments[-1].sample, moments[-1].step) if moments else ("", 0)))

    def _show(self, text: str, step: int) -> None:
        self.title.setText(f"Sample at step {step:,}" if text else "Sample")
        if text != self.sample.text:
            self.sample.setPlainText(text)
