"""Keeping a run on the disk while it trains: curves, checkpoints and moments to replay."""

import dataclasses
import math
import time
from typing import TYPE_CHECKING, Any

from lmstudio.base.arrays import Weights
from lmstudio.base.cores import one_blas_thread
from lmstudio.base.files import InUse, write_bytes
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.embedding_map import embeddings_of
from lmstudio.inference.model import TextModel
from lmstudio.inference.replies import glimpse_of
from lmstudio.runs.store.folder import RunFolder
from lmstudio.runs.store.manifest import Manifest, Milestone, Moment
from lmstudio.runs.store.model_file import BundledText, ModelFile, Origin, model_bytes
from lmstudio.runs.store.snapshots import Snapshots
from lmstudio.text.dataset import Dataset
from lmstudio.text.reading import samples
from lmstudio.training.records import Point

if TYPE_CHECKING:
    from lmstudio.training.loop import Trainer

FIRST_SAVE = 5.0  # seconds of training
SAVE_EVERY = 15.0
SAVE_SHARE = 0.02  # the most that saving may take of the time
LAST_SAVE_PATIENCE = 60.0  # seconds to wait for a file that another program has open
MOMENTS = (0, 0.003, 0.01, 0.03, 0.1, 0.3)  # fractions of the budget; most change comes early
TEACHING_MOMENTS = (0, 0.3)  # fewer, since each answers several questions
MOMENT_BYTES = 64_000_000  # for all the moments of one run
_HISTORY_LIMIT = 4000  # points


class Recorder:
    def __init__(self, folder: RunFolder, manifest: Manifest, dataset: Dataset) -> None:
        self.folder = folder
        self.manifest = manifest
        self.dataset = dataset
        self.best: TextModel | None = None
        self._best_is_saved = False
        self._next_save = manifest.latest.seconds + FIRST_SAVE
        self._refusal: InUse | None = None
        self._snapshots = Snapshots.read(folder.snapshots_path, manifest.latest.step + 1)
        self._snapshots_are_saved = True

    def update(self, **changes: Any) -> None:
        self.manifest = dataclasses.replace(self.manifest, **changes)

    def model(self, weights: Weights) -> TextModel:
        dataset = self.dataset
        architecture = self.manifest.plan.architecture
        return TextModel(architecture, weights, dataset.corpus.tokenizer, dataset.vocabulary)

    def milestone(self, step: int, seconds: float, valid_loss: float | None = None) -> Milestone:
        epoch = step / self.manifest.plan.epoch_steps(len(self.dataset.train))
        return Milestone(step, seconds, epoch, valid_loss)

    def add_point(self, point: Point) -> None:
        history = self.manifest.history
        if len(history) >= _HISTORY_LIMIT:
            history = tuple(p for n, p in enumerate(history) if n % 2 or p.valid_loss is not None)
            history = history[:: 1 + (len(history) > 0.9 * _HISTORY_LIMIT)]
        finite = {k: None for k, v in vars(point).items() if v is not None and not math.isfinite(v)}
        self.update(history=(*history, dataclasses.replace(point, **finite)))  # type: ignore[arg-type]

    def consider(self, model: TextModel, point: Point) -> None:
        """A model that has just been validated may be the best, and may be a moment to keep.
        With no held-out text, the latest is the best."""
        loss, record = point.valid_loss, self.manifest.best.valid_loss
        mark = self.milestone(point.step, point.seconds, loss)
        if loss is None or record is None or loss < record or self.manifest.plan.keeps_last:
            self.set_best(model, mark)
        budget, moments = self.manifest.plan.budget, self.manifest.moments
        fraction = budget.fraction(point.step, point.seconds)
        before = budget.fraction(moments[-1].step, moments[-1].seconds) if moments else -1
        dues = TEACHING_MOMENTS if self.manifest.corpus.watched else MOMENTS
        if not budget.start and any(before < due <= fraction for due in dues):
            size = sum(each.nbytes for each in model.weights.values())
            if saved := len(MOMENTS) * size <= MOMENT_BYTES:
                content = model_bytes(ModelFile(model, self.origin(mark)))
                try:
                    write_bytes(self.folder.moment(point.step), content)
                except InUse as refusal:
                    saved, self._refusal = False, refusal
            with one_blas_thread():
                self.update(moments=(*moments, self.moment(model, mark, saved)))

    def moment(self, model: TextModel, mark: Milestone, saved: bool) -> Moment:
        corpus = self.manifest.corpus
        sample, answers = glimpse_of(model, corpus.excerpt, corpus.watched)
        return Moment(mark.step, mark.seconds, mark.valid_loss, sample, saved, answers)

    def snapshot_if_due(self, trainer: "Trainer") -> None:
        """Fine-tuning leaves a pretrained model's embeddings as they are."""
        step = trainer.position.step
        if self._snapshots.is_due(step) and not self.manifest.plan.architecture.pretrained:
            live = trainer.learner.result.named_parameters()
            views = {name: each.detach().cpu().numpy() for name, each in live}
            self._snapshots.add(step, embeddings_of(self.model(views)))
            self._snapshots_are_saved = False

    def set_best(self, model: TextModel, mark: Milestone, saved: bool = False) -> None:
        self.best, self._best_is_saved = model, saved
        self.update(best=mark)

    def create(self, trainer: "Trainer | None" = None) -> None:
        """The first save, which goes to a hidden folder that is then renamed."""
        folder = self.folder
        with folder.creating() as self.folder:
            self.save(trainer)
        self.folder = folder

    def save_if_due(self, trainer: "Trainer") -> None:
        if trainer.position.seconds >= self._next_save:
            began = time.perf_counter()
            try:
                self.save(trainer)
                cost = time.perf_counter() - began
            except InUse as refusal:  # training goes on, and the next save makes up for this one
                cost, self._refusal = 0, refusal
            self._next_save = trainer.position.seconds + max(SAVE_EVERY, cost / SAVE_SHARE)

    def take_refusal(self) -> InUse | None:
        """Why a save has failed, if one has since this was last asked."""
        refusal, self._refusal = self._refusal, None
        return refusal

    def save_at_last(self, trainer: "Trainer | None" = None) -> Task[None]:
        """No later save would make up for this one, so it waits longer."""
        deadline = time.monotonic() + LAST_SAVE_PATIENCE
        while True:
            try:
                return self.save(trainer)
            except InUse:
                if time.monotonic() > deadline:
                    raise
            yield Progress(tr("Waiting to save, since another program has the run's files open"))

    def save(self, trainer: "Trainer | None" = None) -> None:
        """A kill or a full disk at any point leaves a run that can be opened."""
        checkpoints = {}
        if self.best and not self._best_is_saved:
            checkpoints["best"] = ModelFile(self.best, self.origin(self.manifest.best))
        if trainer:
            at = trainer.position
            last = self.manifest.history[-1:]
            loss = last[0].valid_loss if last and last[0].step == at.step else None
            mark = self.milestone(at.step, at.seconds, loss)
            model = self.model(trainer.weights())
            checkpoints["latest"] = ModelFile(model, self.origin(mark), at, trainer.state())
            self.update(latest=mark)
        snapshots = b"" if self._snapshots_are_saved else self._snapshots.to_bytes()
        self.folder.save(self.manifest, checkpoints, snapshots)
        self._best_is_saved = self._snapshots_are_saved = True

    def origin(self, mark: Milestone) -> Origin:
        corpus, text = self.manifest.corpus, None
        bundled = all(path.startswith(samples.PREFIX) for path in corpus.source.paths)
        if bundled and not corpus.source.pasted and not corpus.valid_source:
            text = BundledText(
                corpus.source.paths, corpus.options, self.manifest.plan.seed, corpus.fingerprint
            )
        hashes = tuple(file.sha256 for file in corpus.files)
        return Origin(
            self.manifest.name,
            corpus.source.name,
            hashes,
            text,
            mark.step,
            mark.seconds,
            mark.valid_loss,
        )
