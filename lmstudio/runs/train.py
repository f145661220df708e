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
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import glimpse
from lmstudio.inference.scoring import score_ids
from lmstudio.models.counts import count_levels, to_weights
from lmstudio.runs.folder import RunFolder, new_run_folder
from lmstudio.runs.manifest import FORMAT, Manifest, Mark, Moment, Result, describe_corpus
from lmstudio.runs.recorder import Recorder
from lmstudio.runs.saved import Run, SavedModel, open_run
from lmstudio.text.dataset import Dataset
from lmstudio.training.baselines import compute_baselines
from lmstudio.training.devices import choose_device, cpu_memory, release_memory
from lmstudio.training.plan import Hardware, Plan
from lmstudio.training.presets import make_plan, shape_of
from lmstudio.training.records import Diverged, Stopwatch
from lmstudio.training.settings import TrainSettings

if TYPE_CHECKING:
    from lmstudio.training.loop import Trainer


@dataclass(frozen=True, eq=False)
class Update:
    """A run as it stands now. After a validation it comes with a copy of the model."""

    folder: RunFolder
    manifest: Manifest
    dataset: Dataset
    model: TextModel | None = None


Training = Generator[Progress | Update, None, Run]


def plan_run(
    dataset: Dataset,
    settings: TrainSettings,
    start: SavedModel | None = None,
    devices: list[Hardware] | None = None,
) -> Plan:
    if settings.model == "ngram":  # counting never needs torch
        hardware = Hardware("cpu", "this computer", cpu_memory())
    else:
        hardware = choose_device(settings.device, devices)
    return make_plan(
        settings, shape_of(dataset), hardware, start.model.architecture if start else None
    )


def train(
    dataset: Dataset,
    settings: TrainSettings,
    out: Path | None = None,
    name: str = "",
    start: SavedModel | None = None,
) -> Training:
    """With `start`, the dataset must be in that model's vocabulary."""
    yield Progress("Preparing the model")
    plan = plan_run(dataset, settings, start)
    folder = RunFolder(out.absolute()) if out else new_run_folder(plan.architecture.kind)
    folder.require_unused()
    manifest = Manifest(
        FORMAT,
        name or f"{plan.architecture.summary} on {dataset.corpus.name}",
        datetime.now().astimezone().isoformat(timespec="milliseconds"),
        "training",
        describe_corpus(dataset),
        settings,
        plan,
        started_from=start.origin.name if start else None,
    )
    recorder = Recorder(folder, manifest, dataset)
    with memory_guard():
        if not plan.architecture.neural:
            return (yield from _count(recorder))
        from lmstudio.training.loop import Trainer

        trainer = Trainer(plan, dataset, start.model.weights if start else None)
        recorder.update(validation_tokens=trainer.validation_tokens)
        recorder.set_best(recorder.model(trainer.weights()), Mark())
        _create(recorder, trainer)
        with folder.locked():
            return (yield from fit(recorder, trainer))


def record_baselines(folder: RunFolder, manifest: Manifest, dataset: Dataset) -> Task[None]:
    if not folder.read_baselines():
        folder.write_baselines((yield from compute_baselines(dataset, manifest.validation_tokens)))


def _create(recorder: Recorder, trainer: "Trainer | None") -> None:
    folder = recorder.folder
    with folder.creating() as recorder.folder:
        recorder.save(trainer)
    recorder.folder = folder


def fit(recorder: Recorder, trainer: "Trainer") -> Training:
    at, budget = trainer.position, recorder.manifest.plan.budget
    clock, first = Stopwatch(at.seconds), (at.step, at.seconds)
    status = "finished"
    try:
        for point in trainer.run(clock):
            model = None
            if point:
                recorder.add_point(point)
                if point.valid_loss is not None and math.isfinite(point.valid_loss):
                    model = recorder.model(trainer.weights())
                    recorder.consider(model, point)
            recorder.save_if_due(trainer)
            with clock.paused():
                if point:
                    yield Update(recorder.folder, recorder.manifest, recorder.dataset, model)
                fraction = budget.fraction(at.step, at.seconds)
                gained = fraction - budget.fraction(*first)
                left = (
                    f", {duration((1 - fraction) * (at.seconds - first[1]) / gained)} left"
                    if gained > 0
                    else ""
                )
                yield Progress(f"Training{left}", fraction)
    except Diverged:
        status = "diverged"
    except GeneratorExit:
        recorder.update(status="stopped")
        recorder.save(trainer)
        raise
    recorder.update(status="stopped" if status == "finished" else status)  # until it is scored
    recorder.save(trainer if status == "finished" else None)
    speed = at.timed_tokens / at.timed_seconds if at.timed_tokens else None
    yield from _conclude(recorder, status, Result(at.step, at.seconds, speed, None))
    recorder.save()
    return (yield from _with_baselines(recorder))


def _count(recorder: Recorder) -> Training:
    dataset, architecture = recorder.dataset, recorder.manifest.plan.architecture
    clock = Stopwatch()
    levels = yield from count_levels(
        dataset.train, architecture.vocabulary, architecture.order, architecture.eos, dataset.seams
    )
    model, seconds = recorder.model(to_weights(levels)), clock.seconds
    recorder.set_best(model, Mark(1, seconds, 1))
    yield from _conclude(
        recorder, "finished", Result(1, seconds, len(dataset.train) / seconds, None)
    )
    assert recorder.manifest.result
    mark = Mark(1, seconds, 1, recorder.manifest.result.valid_loss)
    recorder.update(best=mark, latest=mark, validation_tokens=len(dataset.valid))
    _create(recorder, None)
    yield Update(recorder.folder, recorder.manifest, dataset, model)
    return (yield from _with_baselines(recorder))


def _conclude(recorder: Recorder, status: str, result: Result) -> Task[None]:
    """Score the best model on every held-out token."""
    model, dataset, best = recorder.best, recorder.dataset, recorder.manifest.best
    assert model
    nats, zero = yield from score_ids(model, dataset.valid, "Scoring all the held-out text")
    if zero is None:
        result = dataclasses.replace(result, valid_loss=nats / len(dataset.valid))
    else:
        result = dataclasses.replace(
            result, impossible=dataset.vocabulary.tokens[dataset.valid[zero]]
        )
    moments = tuple(m for m in recorder.manifest.moments if m.saved or m.step != best.step)
    if not moments or moments[-1].step < best.step:
        moments += (Moment(best.step, best.seconds, best.valid_loss, glimpse(model), False),)
    recorder.update(status=status, result=result, moments=moments)


def _with_baselines(recorder: Recorder) -> Task[Run]:
    with suppress(MemoryError):  # the run is complete without them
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
            "Training ran out of memory; what was saved before is intact. Lower the batch, the "
            "hidden units or the vocabulary."
        ) from None
    finally:
        release_memory()
