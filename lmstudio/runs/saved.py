"""Opening what was saved: runs and their models."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmstudio.base.arrays import Ints
from lmstudio.base.display import perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import Published, is_pretrained
from lmstudio.base.language import sentences, tr
from lmstudio.base.places import is_address
from lmstudio.base.tasks import Task
from lmstudio.inference.examples import ENGLISH, OF_SAMPLES, Examples, examples_from
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import glimpse
from lmstudio.models.mixture.weighing import Weighing
from lmstudio.models.pretrained.download import fetch
from lmstudio.models.pretrained.opening import open_pretrained
from lmstudio.runs.store.folder import CHECKPOINTS, Notes, RunFolder, runs_directory
from lmstudio.runs.store.manifest import Manifest, Moment
from lmstudio.runs.store.model_file import ENDING, Origin, read_model
from lmstudio.runs.store.snapshots import Snapshots
from lmstudio.training.baselines import Baseline
from lmstudio.training.diagnosis import (
    Diagnosis,
    diagnose,
    diagnose_mixture,
    diagnose_teaching,
    explain_defeat,
    recent_train_loss,
    standing,
)
from lmstudio.training.records import Point
from lmstudio.training.settings import TrainSettings


@dataclass(frozen=True)
class Run:
    """A run as it stood when it was read."""

    folder: RunFolder
    manifest: Manifest
    notes: Notes = Notes()
    baselines: tuple[Baseline, ...] = ()

    @property
    def name(self) -> str:
        return self.notes.name or self.manifest.name

    @property
    def valid_loss(self) -> float | None:
        """On every held-out token once the run has ended; until then, on the curve's part."""
        if (result := self.manifest.result) and self.manifest.corpus.valid_tokens:
            return float("inf") if result.valid_loss is None else result.valid_loss
        return self.manifest.best.valid_loss

    @property
    def is_scored(self) -> bool:
        """Whether it has its final figure, on all the held-out text."""
        return bool(self.manifest.result and self.manifest.result.valid_loss is not None)

    def on_all(self, step: int, loss: float | None) -> float | None:
        """A loss on the curve's part of the held-out text, moved by what that part was off at the
        best step. So the curve passes through the run's one figure."""
        whole, best = self.valid_loss, self.manifest.best
        # An untrained network finds no part of a text harder than another, so needs no correction.
        untrained = step == 0 < best.step and not self.manifest.start
        if whole is None or loss is None or best.valid_loss is None or untrained:
            return loss
        return whole + (loss - best.valid_loss) if self.is_scored else loss

    def history(self) -> list[Point]:
        return [
            dataclasses.replace(point, valid_loss=self.on_all(point.step, point.valid_loss))
            for point in self.manifest.history
        ]

    def baseline_loss(self, baseline: Baseline) -> float:
        """On the same text as the run's own figure."""
        return baseline.loss if self.is_scored else baseline.curve_loss

    def moments(self) -> list[Moment]:
        return [
            dataclasses.replace(moment, valid_loss=self.on_all(moment.step, moment.valid_loss))
            for moment in self.manifest.moments
        ]

    def stages(self) -> list[tuple[Moment, Path | None]]:
        """The moments up to the best checkpoint, each with its model file if that was kept."""
        best = self.manifest.best
        early = [m for m in self.moments() if m.step < best.step and self.manifest.history]
        stages = [(m, self.folder.moment(m.step) if m.saved else None) for m in early]
        last = Moment(best.step, best.seconds, self.on_all(best.step, best.valid_loss), "", True)
        return [*stages, (last, self.folder.checkpoint("best"))]

    def summary(self) -> dict[str, Any]:
        """The figures of a run that has ended, under the names of `train --json`."""
        manifest, loss = self.manifest, self.valid_loss
        assert manifest.result
        train_loss = recent_train_loss(manifest.history)
        return {
            "valid_loss": loss,
            "valid_perplexity": None if loss is None else perplexity(loss),
            "steps": manifest.result.steps,
            "seconds": manifest.result.seconds,
            "tokens_per_second": manifest.result.tokens_per_second,
            "train_perplexity": None if train_loss is None else perplexity(train_loss),
            "valid_tokens": manifest.corpus.valid_tokens,
            "unknown_rate": manifest.corpus.unknown_rate,
            "best_step": manifest.best.step,
            "parameters": manifest.plan.architecture.parameters,
            "stride": manifest.plan.architecture.stride,
            "device": manifest.plan.device,
            "baselines": {baseline.name: perplexity(baseline.loss) for baseline in self.baselines},
            "status": manifest.status,
            "diagnosis": self.diagnosis().sentence,
            "run": str(self.folder.path),
            **(_weighed(manifest.weighing) if manifest.weighing else {}),
            **({"answers": manifest.answers()} if manifest.corpus.watched else {}),
        }

    def diagnosis(self) -> Diagnosis:
        manifest, loss = self.manifest, self.valid_loss
        if manifest.result and manifest.result.impossible:
            return Diagnosis(
                "impossible",
                tr(
                    "Infinite perplexity: it gives “{impossible}” in the held-out text no chance "
                    "at all; smoothing or a lower learning rate prevents that.",
                    impossible=manifest.result.impossible,
                ),
            )
        if manifest.plan.keeps_last and manifest.status != "diverged":
            return diagnose_teaching(manifest.history, manifest.status == "finished")
        if (
            not manifest.corpus.valid_tokens
            and not manifest.corpus.watched
            and manifest.status != "diverged"
        ):
            return Diagnosis(
                "untested",
                tr(
                    "No held-out figure: the text repeats itself, so any part that was held out "
                    "would also be trained on. Remove the copies, or hold out another text."
                ),
            )
        if manifest.weighing:
            return diagnose_mixture(manifest.weighing)
        if not manifest.plan.architecture.trainable:
            return Diagnosis("counted", tr("Counted: one pass over the text is all that it needs."))
        found = diagnose(self.history(), manifest.status == "diverged")
        if loss is None:
            return found
        like = {b.short_name: self.baseline_loss(b) for b in self.baselines}
        if manifest.status == "finished" and like and loss >= min(like.values()):
            found = explain_defeat(found, manifest.latest.epoch)
        return dataclasses.replace(found, sentence=sentences(found.sentence, standing(loss, like)))

    def as_much_again(self) -> TrainSettings:
        """The further budget of “Train longer”."""
        budget = self.manifest.plan.budget
        if budget.unit == "seconds":
            return TrainSettings(seconds=max(round(budget.end), 1))
        return TrainSettings(steps=round(budget.end))


def _weighed(weighing: Weighing) -> dict[str, Any]:
    return {
        "weight": weighing.weight,
        "memory_weight": weighing.memory,
        "network_perplexity": perplexity(weighing.network_loss),
        "counts_perplexity": perplexity(weighing.counts_loss),
    }


@dataclass(frozen=True, eq=False)
class SavedModel:
    model: TextModel
    origin: Origin
    run: Run | None = None
    notice: str = ""  # says so if another checkpoint had to stand in

    @functools.cached_property
    def examples(self) -> Examples:
        """From its own text, or where none of that was kept with it, from what it writes."""
        record, bundled = self.run.manifest.corpus if self.run else None, self.origin.text
        paths = record.source.paths if record else bundled.samples if bundled else ()
        if paths in OF_SAMPLES or not (record or self.origin.hashes):
            return OF_SAMPLES.get(paths, ENGLISH)
        return examples_from((record and record.excerpt) or glimpse(self.model))

    @functools.cached_property
    def snapshots(self) -> dict[int, Ints]:
        """Its commonest tokens' embeddings at earlier steps, if its run has them."""
        run = self.run
        return Snapshots.read(run.folder.snapshots_path, self.origin.step).by_step if run else {}


def is_saved_model(path: Path) -> bool:
    try:
        return (
            path.suffix.lower() == ENDING
            or path.name == "run.json"
            or RunFolder(path).manifest_path.is_file()
            or is_pretrained(path)
        )
    except OSError:
        return False


def open_run(path: Path) -> Run:
    folder = RunFolder((path.parent if path.name == "run.json" else path).absolute())
    return Run(folder, folder.read_manifest(), folder.read_notes(), folder.read_baselines())


def run_paths(elsewhere: tuple[Path, ...] = ()) -> list[Path]:
    found = [path.parent for path in runs_directory().glob("[!.]*/run.json")]
    return list(dict.fromkeys([*found, *filter(Path.is_dir, elsewhere)]))


def list_runs(elsewhere: tuple[Path, ...] = ()) -> tuple[list[Run], list[str]]:
    """The runs in the data directory and at the given paths, newest first, and any failures."""
    runs, failures = [], []
    for path in run_paths(elsewhere):
        try:
            runs.append(open_run(path))
        except StudioError as error:
            failures.append(str(error))
    return sorted(runs, key=lambda run: run.manifest.created, reverse=True), failures


def fetch_named(path: str | Path | None) -> Task[None]:
    """Naming hf:OWNER/NAME asks for that model. A run never fetches its base by itself."""
    if path and is_address(path):
        yield from fetch(Published.named(str(path)))


def open_model(path: Path, checkpoint: str | None = None) -> SavedModel:
    """A run's checkpoint, an exported model or a pretrained one. By default the best
    checkpoint that is undamaged."""
    if checkpoint not in (None, *CHECKPOINTS):
        raise StudioError(
            tr("There is no checkpoint “{checkpoint}”.", checkpoint=checkpoint),
            tr("Choose best or latest."),
        )
    if is_pretrained(path):
        model = TextModel(*open_pretrained(path))
        return SavedModel(model, Origin(model.architecture.summary))
    if path.suffix.lower() == ENDING and not path.is_dir():
        content = read_model(path)
        return SavedModel(content.model, content.origin)
    run, notice = open_run(path), ""
    if not run.manifest.plan.architecture.trainable:
        checkpoint = "best"  # counting makes only one
    try:
        content = read_model(run.folder.checkpoint(checkpoint or "best"))
    except StudioError as error:
        if checkpoint:
            raise
        try:
            content = read_model(run.folder.checkpoint("latest"))
        except StudioError:
            raise error from None
        notice = tr(
            "The best checkpoint is missing or damaged, so the latest one is used. {error}",
            error=error,
        )
    step, loss = content.origin.step, content.origin.valid_loss
    loss = run.valid_loss if step == run.manifest.best.step else run.on_all(step, loss)
    origin = dataclasses.replace(content.origin, name=run.name, valid_loss=loss)
    return SavedModel(content.model, origin, run, notice)
