"""The line under the curve that offers a finished run's mixture, without being asked."""

from functools import partial

from PySide6.QtCore import Signal

from lmstudio.base.display import figure, perplexity
from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import button, label, row
from lmstudio.gui.widgets.panels import Lazy
from lmstudio.runs.mix import Mixed, is_offered, keep_mixture, work_out
from lmstudio.runs.saved import Run


class MixtureOffer(Lazy):
    kept = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._jobs, self._queue = workspace, workspace.jobs, workspace.queue
        self._run: Run | None = None  # that is on offer
        self._tried: object = None  # the last one whose mixture was worked out, or could not be
        self._mixed: Mixed | None = None
        self.words = label(wrap=True)
        self.words.setToolTip(
            tr(
                "Held-out perplexity; lower is better. The mixture joins the network, counts of "
                "its text and a memory of what it has just read."
            )
        )
        self.keep_button = button(
            tr("Keep both"), self._keep, tr("Save the mixture as a model of its own.")
        )
        self.write_button = button(
            tr("Write with both"), self._write, tr("Save the mixture, and let it write.")
        )
        self.setLayout(row(self.words, self.keep_button, self.write_button, stretch=self.words))
        self.hide()

    def show_run(self, run: Run | None) -> None:
        """It waits for training to end, which it would slow."""
        run = run if run and is_offered(run) and not self._queue.job else None
        if _identity(run) != _identity(self._run):
            self._run = run
            self._jobs.cancel(self)
            self.setVisible(bool(run))
            self.invalidate()

    def refresh(self) -> None:
        if not (run := self._run) or self._jobs.busy(self):
            return
        if _identity(run) != self._tried:
            self._tried, self._mixed = None, None
            self._jobs.start(
                self,
                work_out(run.folder.path),
                partial(self._adopt, run),
                failed=lambda _: self._adopt(run, None),  # asking for it by name says why
                ended=self._show,
            )
        self._show()

    def _adopt(self, run: Run, mixed: Mixed | None) -> None:
        self._tried, self._mixed = _identity(run), mixed

    def _show(self) -> None:
        mixed = self._mixed if _identity(self._run) == self._tried else None
        self.words.setText(tr("Mixing it with counts and a memory…"))
        if mixed:
            losses = mixed.weighing.counts_loss, mixed.weighing.network_loss, mixed.weighing.loss
            counts, network, both = (figure(perplexity(loss)) for loss in losses)
            self.words.setText(
                tr(
                    "Counts {counts}   ·   Network {network}   ·   Both, with a memory {both}",
                    counts=counts,
                    network=network,
                    both=both,
                )
            )
        for control in (self.keep_button, self.write_button):
            control.setVisible(bool(mixed))
        self.setVisible(bool(mixed) or self._jobs.busy(self))

    def _keep(self) -> None:
        assert self._mixed
        self._queue.add(partial(keep_mixture, self._mixed))  # which makes it the chosen model
        self.kept.emit()

    def _write(self) -> None:
        self._keep()
        self._workspace.tab_wanted.emit("generate")


def _identity(run: Run | None) -> object:
    return run and (run.folder.path, run.manifest.result)
