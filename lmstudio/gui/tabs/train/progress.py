"""How the selected run is doing: a sample of its writing, and a diagnosis."""

import re
import time

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent

from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.theme import GAP
from lmstudio.gui.widgets.layout import button, column, holding, label, row
from lmstudio.gui.widgets.panels import Card
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.inference.sampling import glimpse
from lmstudio.runs.mix import can_mix, is_offered
from lmstudio.runs.saved import Run, SavedModel

_SAMPLE_EVERY = 0.9  # seconds; quicker could not be read, and would slow the training


class ProgressPanel(Card):
    longer_wanted = Signal(object)  # both with a run
    mix_wanted = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        sample, diagnosis = TokenText(tr("Sample"), 1.1, read_only=True), label(wrap=True)
        speed = label(role="quiet")
        longer = button(
            tr("Train longer"),
            lambda: self.longer_wanted.emit(self._run),
            tr("Go on for as long again. The best checkpoint is kept."),
        )
        mix = button(
            tr("Mix with counts"),
            lambda: self.mix_wanted.emit(self._run),
            tr("Make one model of this network, counts of its text and a memory."),
        )
        body = column(sample, diagnosis, row(longer, mix, None), gap=4)
        super().__init__(tr("Sample"), holding(body), speed)
        self.longer_button, self.mix_button = longer, mix
        self._run: Run | None = None
        self.sample, self.diagnosis, self._speed = sample, diagnosis, speed
        self._workspace = workspace
        self._sampled: tuple[SavedModel | None, float] = (None, 0.0)
        sample.setPlaceholderText(tr("What the model writes appears here as it learns."))

    def show_run(self, run: Run | None) -> None:
        self._run, found = run, run.diagnosis() if run else None
        self.diagnosis.setText(found.sentence if found else "")
        idle = not self._workspace.queue.job
        finished = bool(idle and run and run.manifest.status == "finished")
        self.longer_button.setVisible(finished and bool(found and found.longer))
        mixable = bool(run and can_mix(run) and not is_offered(run))
        self.mix_button.setVisible(finished and mixable)
        history = run.manifest.history if run else ()
        rate = history[-1].tokens_per_second if history else None
        self._speed.setText(
            tr("{rate} tokens/s", rate=f"{round(rate, -2) or rate:,.0f}") if rate else ""
        )
        live = self._workspace.registry.entries[run.folder.path].live if run else None
        if run and live and not run.manifest.corpus.watched:  # a run on pairs brings its own
            if live is not self._sampled[0] and time.monotonic() - self._sampled[1] > _SAMPLE_EVERY:
                self._sampled = (live, time.monotonic())
                self._workspace.jobs.call(
                    self,
                    lambda: glimpse(live.model, run.manifest.corpus.excerpt),
                    lambda text: self._show(text, live.origin.step),
                )
        else:
            self._workspace.jobs.cancel(self)
            moments = run.manifest.moments if run else ()
            self._show(*((moments[-1].sample, moments[-1].step) if moments else ("", 0)))

    def _show(self, text: str, step: int) -> None:
        self.title.setText(tr("Sample at step {step:,}", step=step) if text else tr("Sample"))
        text = re.sub(r"\n\s*\n", "\n", text)  # there is room for only a few lines
        if text != self.sample.text:
            self.sample.setPlainText(text)
        self._fit_header()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _fit_header(self) -> None:
        """In a narrow card, the speed gives way to the title."""
        needed = self.title.sizeHint().width() + self._speed.sizeHint().width() + 3 * GAP
        self._speed.setVisible(needed <= self.width())
