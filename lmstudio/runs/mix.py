"""A new run that holds a run's network, a count model of its text and a memory, as one model."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import msgspec

from lmstudio.base.allocator import keep_freed_memory
from lmstudio.base.arrays import Weights
from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import glimpse
from lmstudio.models.architecture import Architecture
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.mixture.architecture import SPAN, Mixture, Recall, joined
from lmstudio.models.mixture.fitting import cross_fit
from lmstudio.models.mixture.recalling import Parts
from lmstudio.models.mixture.weighing import Weighing
from lmstudio.models.networks import AnyNetwork
from lmstudio.models.protocol import HasHidden
from lmstudio.runs.saved import Run, SavedModel, open_model, open_run
from lmstudio.runs.store.folder import RunFolder, new_run_folder
from lmstudio.runs.store.manifest import Moment, Result, describe_corpus
from lmstudio.runs.store.migrations import FORMAT
from lmstudio.runs.store.recorder import Recorder
from lmstudio.runs.texts import reload_dataset
from lmstudio.runs.train import Training, Update
from lmstudio.text.dataset import Dataset
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.baselines import Baseline, compute_baselines
from lmstudio.training.hardware.devices import cpu_memory
from lmstudio.training.records import Stopwatch
from lmstudio.training.settings import TrainSettings
from lmstudio.training.stretches import held_out_files


@dataclass(frozen=True, eq=False)
class Mixed:
    """A mixture that has been worked out, and not yet kept."""

    saved: SavedModel  # its network
    dataset: Dataset
    baselines: tuple[Baseline, ...]
    model: TextModel
    weighing: Weighing
    seconds: float  # of training and mixing


def unmixable(run: Run | None, model: Architecture) -> StudioError | None:
    """Why a model cannot be mixed, if it cannot."""
    remedy = tr("Choose the run of a network that was trained here.")
    if model.pretrained:
        cause = tr("A pretrained model knows far more tokens than your text could count.")
        return StudioError(cause, remedy)
    if not model.trainable:
        return StudioError(tr("This model already counts."), remedy)
    if not run:
        cause = tr("A model file does not hold the text that has to be counted.")
        return StudioError(cause, tr("Name the folder of its run."))
    if run.manifest.plan.examples:
        cause = tr("Counts cannot see a question, so they add nothing to a model of answers.")
        return StudioError(cause, tr("Choose a run on running text."))
    if not run.manifest.corpus.valid_tokens:
        cause = tr("This run has no held-out text to weigh the two models on.")
        return StudioError(cause, tr("Remove the copies from its text, and train again."))
    return None


def can_mix(run: Run) -> bool:
    return bool(run.manifest.result) and not unmixable(run, run.manifest.plan.architecture)


def is_offered(run: Run) -> bool:
    """Whether to work out its mixture unasked: the run is finished, and of the default model."""
    settings = run.manifest.settings.without_budget()
    usual = TrainSettings(seed=settings.seed, device=settings.device, precision=settings.precision)
    return settings == usual and run.manifest.status == "finished" and can_mix(run)


def mix_run(
    path: Path,
    out: Path | None = None,
    source: Source | None = None,
    valid: Source | None = None,
    name: str = "",
) -> Training:
    """`source` and `valid` say where the run's texts are, if they have moved."""
    if out:
        RunFolder(out).require_unused()  # before the slow part
    mixed = yield from work_out(path, source, valid)
    return (yield from keep_mixture(mixed, out, name))


def work_out(path: Path, source: Source | None = None, valid: Source | None = None) -> Task[Mixed]:
    keep_freed_memory()  # every block of votes needs some megabytes
    saved = open_model(path)
    run, network = saved.run, saved.model
    if refusal := unmixable(run, network.architecture):
        raise refusal
    assert run and isinstance(network.architecture, AnyNetwork)
    dataset = yield from reload_dataset(run.manifest, network, source, valid)
    clock, baselines = Stopwatch(saved.origin.seconds), run.baselines
    if dataset.notice or not any(baseline.best for baseline in baselines):
        baselines = yield from compute_baselines(dataset, len(dataset.valid))
    order = next(baseline.order for baseline in baselines if baseline.best)
    counts = Counts(vocabulary=len(dataset.vocabulary), eos=dataset.eos, order=order)
    counted = yield from _count(counts, dataset)

    assert isinstance(network.core, HasHidden)
    end = dataset.eos if _in_no_order(dataset) else None
    parts = Parts(network.core, counts.build(counted), SPAN, end)
    start = parts.advance(parts.start(), network.opening)
    (strengths, gate), _, weighing = yield from cross_fit(parts, start, held_out_files(dataset))
    mixture = Mixture(
        vocabulary=counts.vocabulary,
        eos=counts.eos,
        network=network.architecture,
        counts=counts,
        weight=weighing.weight,
        recall=Recall(tuple(strengths.tolist()), SPAN, end),
    )
    model = replace(network, architecture=mixture, weights=joined(network.weights, counted, gate))
    return Mixed(saved, dataset, baselines, model, weighing, clock.seconds)


def keep_mixture(mixed: Mixed, out: Path | None = None, name: str = "") -> Training:
    yield Progress(tr("Saving the mixture"))
    run, dataset, weighing = mixed.saved.run, mixed.dataset, mixed.weighing
    mixture = mixed.model.architecture
    assert run
    old, step, seconds = run.manifest, mixed.saved.origin.step, mixed.seconds
    speed = old.result.tokens_per_second if old.result else None
    manifest = replace(
        old,
        format=FORMAT,
        name=printable(name) or tr("Counts + {network}", network=run.name),
        created=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        status="finished",
        corpus=describe_corpus(dataset),
        plan=msgspec.structs.replace(old.plan, architecture=mixture),
        validation_tokens=len(dataset.valid),
        result=Result(step, seconds, speed, weighing.loss),
        history=(),
        weighing=weighing,
    )
    folder = RunFolder(out.absolute()) if out else new_run_folder(mixture.kind)
    recorder = Recorder(folder, manifest, dataset)
    model = recorder.model(mixed.model.weights)
    mark = recorder.milestone(step, seconds, weighing.loss)
    recorder.set_best(model, mark)
    moment = Moment(step, seconds, weighing.loss, glimpse(model), False)
    recorder.update(latest=mark, moments=(moment,))
    recorder.create()
    folder.write_baselines(tuple(replace(each, part_loss=None) for each in mixed.baselines))
    yield Update(folder, recorder.manifest, dataset, model)
    return open_run(folder.path)


def _in_no_order(dataset: Dataset) -> bool:
    """Items are written one by one, so what a memory learnt from other items would flatter it."""
    corpus = dataset.corpus
    rows = corpus.tokenizer.rows and not corpus.library.is_conversation
    return bool(corpus.options.shuffle or rows)


def _count(counts: Counts, dataset: Dataset) -> Task[Weights]:
    if (needed := counts.memory(len(dataset.train))) > cpu_memory():
        raise StudioError(
            tr(
                "Counting this text needs about {needed} of memory, and {cpu_memory} are free.",
                needed=byte_size(needed),
                cpu_memory=byte_size(cpu_memory()),
            ),
            tr("Close other programs, or train on a part of the text."),
        )
    return (yield from counts.fit(dataset.train, dataset.seams))
