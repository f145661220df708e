"""Going on with a run, and asking for its text if that has moved."""

from functools import partial
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.gui import dialogs
from lmstudio.gui.trainer import Trainer
from lmstudio.gui.widgets.form import Entry as NumberEntry
from lmstudio.gui.widgets.panels import Page
from lmstudio.runs.resume import resume_run
from lmstudio.runs.saved import Run
from lmstudio.runs.texts import CorpusMissing
from lmstudio.text.sources import Source
from lmstudio.training.settings import TrainSettings


class Resumer:
    def __init__(self, page: Page, trainer: Trainer) -> None:
        self._page, self._trainer = page, trainer
        self._resuming: tuple[Run, TrainSettings | None] | None = None

    def ask(self, run: Run, longer: bool) -> None:
        budget, further = run.manifest.plan.budget, None
        if longer:
            amount = NumberEntry(describe(TrainSettings)[budget.unit])
            amount.choose(budget.end - budget.start)
            if (
                not dialogs.ask(
                    self._page, "Train for longer", f"How many more {budget.unit}?", amount
                )
                or not amount.value
            ):
                return
            further = TrainSettings(**{budget.unit: amount.value})
        self._resume(run, further)

    def _resume(
        self, run: Run, further: TrainSettings | None, source: Source | None = None
    ) -> None:
        self._page.notice.hide()
        self._resuming = (run, further)
        self._trainer.add(partial(resume_run, run.folder.path, further, source))

    def explain(self, error: StudioError) -> None:
        lost = isinstance(error, CorpusMissing)
        self._page.notice.show_error(error, ("Find the text…", self._find_corpus) if lost else None)

    def _find_corpus(self) -> None:
        assert self._resuming
        if found := find_source(self._page, self._resuming[0].manifest.corpus.source):
            self._resume(*self._resuming, found)


def find_source(page: Page, lost: Source) -> Source | None:
    was_a_folder = len(lost.paths) == 1 and not Path(lost.paths[0]).suffix
    paths = (dialogs.choose_folder if was_a_folder else dialogs.choose_files)(
        page, f"Find {lost.name}"
    )
    return Source.of(*paths) if paths else None
