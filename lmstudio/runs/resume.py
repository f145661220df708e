"""Going on with a saved run, from its latest checkpoint."""

import dataclasses
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.files import damaged
from lmstudio.runs.manifest import Manifest
from lmstudio.runs.model_file import read_model
from lmstudio.runs.recorder import Recorder
from lmstudio.runs.saved import open_run, reload_dataset
from lmstudio.runs.train import Training, fit, memory_guard
from lmstudio.text.sources import Source
from lmstudio.training.batches import steps_per_epoch
from lmstudio.training.devices import choose_device
from lmstudio.training.plan import Plan
from lmstudio.training.presets import budget_of
from lmstudio.training.settings import BUDGETS, TrainSettings


def resume_run(
    path: Path,
    changes: TrainSettings | None = None,
    source: Source | None = None,
    valid: Source | None = None,
) -> Training:
    """Go on from the latest checkpoint. `changes` may hold a further budget and a device."""
    changed = changes.changed() if changes else {}
    if refused := sorted(changed.keys() - {*BUDGETS, "device"}):
        raise StudioError(
            f"A resumed run keeps its settings, so --{refused[0].replace('_', '-')} cannot change. "
            "Leave it out, or start a new run from this one with --from."
        )
    folder = open_run(path).folder
    with folder.locked(), memory_guard():
        run = open_run(path)  # again, now that nobody else can be writing it
        manifest, longer = run.manifest, bool(changed.keys() & BUDGETS)
        _require_resumable(manifest, longer)
        if manifest.status == "finished" and not longer:
            return run
        folder.sweep()
        try:
            latest = read_model(folder.checkpoint("latest"))
        except StudioError as error:
            raise StudioError(
                f"{str(error).partition('. ')[0]}. Go on from the best checkpoint with --from."
            ) from error
        if latest.model.architecture != manifest.plan.architecture:
            raise damaged(folder.manifest_path, "it describes another model than the checkpoint")
        dataset = yield from reload_dataset(manifest, latest.model, source, valid)
        assert latest.position
        plan, at = _on_this_machine(manifest.plan, changed.get("device")), latest.position
        if longer:
            epoch = steps_per_epoch(len(dataset.train), plan.batch, plan.bptt)
            plan = dataclasses.replace(plan, budget=budget_of(changed, epoch, at.step, at.seconds))
            at.next_validation = 0
        places = {
            "source": source or manifest.corpus.source,
            "valid_source": valid or manifest.corpus.valid_source,
        }
        recorder = Recorder(folder, manifest, dataset)
        recorder.update(
            status="training",
            result=None,
            plan=plan,
            corpus=dataclasses.replace(manifest.corpus, **places),  # type: ignore[arg-type]
            history=tuple(point for point in manifest.history if point.step <= at.step),
        )
        try:
            best = read_model(folder.checkpoint("best"))
            mark = recorder.mark(best.origin.step, best.origin.seconds, best.origin.valid_loss)
            recorder.set_best(best.model, mark, saved=True)
        except StudioError:
            recorder.set_best(latest.model, recorder.mark(at.step, at.seconds))
        from lmstudio.training.loop import Trainer

        trainer = Trainer(plan, dataset, latest.model.weights)
        trainer.restore(latest.resume_state, at)
        recorder.save()
        return (yield from fit(recorder, trainer))


def _require_resumable(manifest: Manifest, longer: bool) -> None:
    if longer and not manifest.plan.architecture.neural:
        raise StudioError("A count model is complete after one pass. Start a new run instead.")
    if manifest.status == "diverged":
        raise StudioError(
            "This run diverged and would do so again. Start from its best checkpoint with --from "
            "and a lower learning rate."
        )


def _on_this_machine(plan: Plan, wanted: str | None) -> Plan:
    """A run from a GPU goes on on whatever is here."""
    try:
        hardware = choose_device(wanted or plan.device)
    except StudioError:
        if wanted:
            raise
        hardware = choose_device("auto")
    if hardware.device == plan.device:
        return plan
    precision = plan.precision if hardware.bfloat16 else "float32"
    return dataclasses.replace(plan, device=hardware.device, precision=precision)
