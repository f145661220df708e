"""The one entry point that trains and records, for the window, the terminal and the API.

Closing one of these generators stops the run and saves it.
"""

import dataclasses
import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from lmstudio.base.display import duration
from lmstudio.base.errors import StudioError
from lmstudio.base.files import InUse
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.scoring import score_ids, score_rows
from lmstudio.runs.experiment import Experiment, Prepared, prepare
from lmstudio.runs.saved import Run, open_run
from lmstudio.runs.store.folder import RunFolder, new_run_folder
from lmstudio.runs.store.manifest import Manifest, Milestone, Result, describe_corpus
from lmstudio.runs.store.migrations import FORMAT
from lmstudio.runs.store.recorder import Recorder
from lmstudio.text.corpus import Corpus
from lmstudio.text.dataset import Dataset
from lmstudio.text.pairs import Pairs
from lmstudio.training.baselines import compute_baselines
from lmstudio.training.hardware.devices import release_memory
from lmstudio.training.planning.teaching import plan_remarks
from lmstudio.training.records import Countdown, Diverged, Stopwatch
from lmstudio.training.stretches import held_out_files

if TYPE_CHECKING:
    from lmstudio.training.loop import Trainer


@dataclass(frozen=True, eq=False)
class Update:
    """A run as it stands now. After a validation it comes with a copy of the model."""

    folder: RunFolder
    manifest: Manifest
    dataset: Dataset
    model: TextModel | None = None
    unsaved: StudioError | None = None  # why the last save failed; training goes on

    def remarks(self) -> list[str]:
        return self.dataset.remarks() + plan_remarks(self.dataset, self.manifest.plan)


Training = Generator[Progress | Update, None, Run]


def run_experiment(
    request: Experiment | Prepared, out: Path | None = None, loaded: Corpus | None = None
) -> Training:
    if out:
        RunFolder(out).require_unused()  # before the slow part
    ready = request if isinstance(request, Prepared) else (yield from prepare(request, loaded))
    yield Progress(tr("Preparing the model"))
    experiment, dataset, plan, start = ready.experiment, ready.dataset, ready.plan, ready.start
    folder = RunFolder(out.absolute()) if out else new_run_folder(plan.architecture.kind)
    manifest = Manifest(
        FORMAT,
        experiment.name
        or tr("{model} on {text}", model=plan.architecture.summary, text=dataset.corpus.name),
        datetime.now().astimezone().isoformat(timespec="milliseconds"),
        "training",
        describe_corpus(dataset),
        experiment.settings,
        plan,
        started_from=start.origin.name if start else None,
        start=experiment.start,
    )
    recorder = Recorder(folder, manifest, dataset)
    with memory_guard():
        if not plan.architecture.trainable:
            return (yield from _count(recorder))
        from lmstudio.training.loop import Trainer  # loads torch
        from lmstudio.training.planning.apple import on_the_faster_device

        if experiment.settings.device == "auto" and not plan.examples:
            plan = yield from on_the_faster_device(plan, dataset)
        trainer = Trainer(plan, dataset, start.model.weights if start else None)
        recorder.update(plan=plan, validation_tokens=trainer.validation_tokens)
        recorder.set_best(recorder.model(trainer.weights()), Milestone())
        recorder.create(trainer)
        with folder.locked():
            return (yield from fit(recorder, trainer))


def record_baselines(folder: RunFolder, manifest: Manifest, dataset: Dataset) -> Task[None]:
    if not folder.read_baselines():
        quick = not manifest.plan.architecture.trainable
        found = yield from compute_baselines(dataset, manifest.validation_tokens, quick)
        folder.write_baselines(found)


def fit(recorder: Recorder, trainer: "Trainer") -> Training:
    at, budget = trainer.position, recorder.manifest.plan.budget
    clock, countdown = Stopwatch(at.seconds), Countdown()
    status = "finished"
    try:
        for point in trainer.run(clock):
            model = None
            if point:
                recorder.add_point(point)
                loss = point.valid_loss
                if loss is not None and (math.isfinite(loss) or not trainer.validation_tokens):
                    model = recorder.model(trainer.weights())
                    recorder.consider(model, recorder.manifest.history[-1])
            recorder.snapshot_if_due(trainer)
            recorder.save_if_due(trainer)
            with clock.paused():
                if point:
                    unsaved = recorder.take_refusal()
                    yield Update(
                        recorder.folder, recorder.manifest, recorder.dataset, model, unsaved
                    )
                fraction = budget.fraction(at.step, at.seconds)
                label = tr("Training")
                if (left := countdown.left(fraction, at.seconds)) is not None:
                    label = tr("Training, {time} left", time=duration(left))
                yield Progress(label, fraction)
    except Diverged:
        status = "diverged"
    except GeneratorExit:
        recorder.update(status="stopped")
        recorder.save(trainer)
        raise
    recorder.update(status="stopped" if status == "finished" else status)  # until it is scored
    yield from recorder.save_at_last(trainer if status == "finished" else None)
    speed = at.timed_tokens / at.timed_seconds if at.timed_tokens else None
    yield from _score_best(recorder, status, Result(at.step, at.seconds, speed, None))
    yield from recorder.save_at_last()
    return (yield from _with_baselines(recorder))


def _count(recorder: Recorder) -> Training:
    dataset, architecture = recorder.dataset, recorder.manifest.plan.architecture
    clock = Stopwatch()
    weights = yield from architecture.fit(dataset.train, dataset.seams)
    model, seconds = recorder.model(weights), clock.seconds
    recorder.set_best(model, Milestone(1, seconds, 1))
    speed = len(dataset.train) / seconds
    yield from _score_best(recorder, "finished", Result(1, seconds, speed, None))
    assert recorder.manifest.result
    mark = Milestone(1, seconds, 1, recorder.manifest.result.valid_loss)
    recorder.update(best=mark, latest=mark, validation_tokens=dataset.scored_tokens)
    recorder.create()
    yield Update(recorder.folder, recorder.manifest, dataset, model)
    return (yield from _with_baselines(recorder))


def held_out_loss(model: TextModel, dataset: Dataset) -> Task[tuple[float | None, str | None]]:
    """On every held-out token. Where it is infinite, the token that made it so is given instead."""
    nats, impossible = 0.0, None
    if isinstance(dataset, Pairs):
        score = yield from score_rows(
            model, dataset.valid_rows, tr("Scoring all the held-out text")
        )
        nats, impossible = score.nats, score.impossible
    for ids in () if isinstance(dataset, Pairs) else held_out_files(dataset):
        own, zero = yield from score_ids(model, ids, tr("Scoring all the held-out text"))
        nats += own
        if zero is not None and impossible is None:
            impossible = dataset.vocabulary.tokens[ids[zero]]
    is_finite = len(dataset.valid) and impossible is None
    return nats / dataset.scored_tokens if is_finite else None, impossible


def _score_best(recorder: Recorder, status: str, result: Result) -> Task[None]:
    model, best = recorder.best, recorder.manifest.best
    assert model
    loss, impossible = yield from held_out_loss(model, recorder.dataset)
    result = dataclasses.replace(result, valid_loss=loss, impossible=impossible)
    moments = tuple(m for m in recorder.manifest.moments if m.saved or m.step != best.step)
    if not moments or moments[-1].step < best.step:
        moments += (recorder.moment(model, best, False),)
    recorder.update(status=status, result=result, moments=moments)


def _with_baselines(recorder: Recorder) -> Task[Run]:
    with suppress(MemoryError, InUse):  # the run is complete without them
        yield from record_baselines(recorder.folder, recorder.manifest, recorder.dataset)
    return open_run(recorder.folder.path)


@contextmanager
def memory_guard() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch has a class for this on CUDA only; elsewhere the message is all there is.
        if isinstance(error, RuntimeError) and not any(
            words in str(error)
            for words in ("out of memory", "allocate memory", "not enough memory")
        ):
            raise
        raise StudioError(
            tr("Training ran out of memory; what was saved before is intact."),
            tr("Lower the batch, the hidden units or the vocabulary."),
        ) from None
    finally:
        release_memory()
