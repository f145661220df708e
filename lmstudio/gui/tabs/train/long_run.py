"""Saying first that a run will be long, and offering a smaller one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lmstudio.base.display import duration
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.widgets.panels import Notice
from lmstudio.runs.experiment import SHORTER_RUN, Experiment, Prepared, prepare
from lmstudio.runs.train import Training, run_experiment
from lmstudio.text.corpus import Corpus


class LongRun(StudioError):
    def __init__(self, words: str, prepared: Prepared) -> None:
        super().__init__(words)
        self._prepared = prepared

    def ask(self, notice: Notice, enqueue: Callable[[Callable[[], Training]], None]) -> None:
        whole = self._prepared.experiment
        shorter = replace(whole, settings=replace(whole.settings, seconds=SHORTER_RUN))
        smaller = tr("Smaller run, {time}", time=duration(SHORTER_RUN))
        notice.show_hint(
            self.cause,
            (tr("Train anyway"), partial(enqueue, partial(run_experiment, self._prepared))),
            (smaller, partial(enqueue, partial(run_experiment, shorter))),
        )


def run_unless_long(experiment: Experiment, loaded: Corpus | None) -> Training:
    prepared = yield from prepare(experiment, loaded)
    if words := prepared.long_wait():
        raise LongRun(words, prepared)
    return (yield from run_experiment(prepared))
