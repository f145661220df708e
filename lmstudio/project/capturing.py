"""The screen that a project shows, for a teacher's step. It holds only what is on show."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.settings import describe
from lmstudio.lessons.editing import new_id, tidied, with_step
from lmstudio.lessons.runs import ABOUT_THE_FILES, Material, ended, ready_made
from lmstudio.lessons.worksheet import ASSIGNED, BOOK, Request, Screen, Step
from lmstudio.project.project import Project
from lmstudio.project.requests import experiment_of
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import Run
from lmstudio.stats.options import StatsOptions
from lmstudio.text.reading import downloads
from lmstudio.text.reading.samples import PREFIX
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.settings import TrainSettings

_QUICK = 30  # seconds; a model that took longer is sent along, so that nobody has to wait for it


def captured(
    draft: Material, step: Step, project: Project, visible: set[str], keys: Mapping[Path, str]
) -> Material:
    """`visible` names the controls that can be seen, and `keys` the draft's runs that are trained.
    The project's `model` must be filled in."""
    before, tab = draft, project.views["tab.view"]
    draft = tidied(with_step(draft, step.but(screen=None)))
    values = {
        name: value
        for name, value in (project.controls | project.views).items()
        if name.startswith(f"{tab}.") and (name in visible or name == "generate.text")
    }
    typed = values.pop(f"{tab}.text", None) or ""
    if tab == "generate":  # typed and generated pieces by turns
        typed = "".join(typed[:1]) * (values.get("generate.view") != "chat")
    controls = {name: value for name, value in values.items() if not _names_a_file(value)}
    screen = Screen(tab, controls.pop(f"{tab}.view", ""), typed, controls=controls)
    if tab in ("corpus", "vocabulary", "train") or controls.get("evaluate.on") == "corpus":
        draft, screen = _with_text(draft, screen, project, visible)
    if tab == "generate":
        screen = screen.but(sampling=project.sampling.changed())
    if tab in ("generate", "evaluate", "inspect"):
        in_use = project.model or ""
        paths = [*(path for path in project.rivals.get(tab, ()) if path != in_use), in_use]
        screen = screen.but(checkpoint=project.checkpoint)
    else:
        paths = list(project.ticked) * (tab == "train")
    for path in map(Path, paths):
        request = before.sheet.runs.get(key := keys.get(path, ""))
        if request and request.source != ASSIGNED:  # a lesson's measures know it by this key
            draft = _with_request(draft, key, request)
        else:
            draft, key = _with_model(draft, path, tab)
        screen = screen.but(models=(*screen.models, key))
    return with_step(draft, step.but(screen=screen))


def _names_a_file(value: Any) -> bool:
    return isinstance(value, str) and (value == "files" or Path(value).is_absolute())


def _public_name(source: Source) -> str:
    """Of a text that every copy of the app can find."""
    if source.pasted or len(source.paths) != 1:
        return ""
    books = {Source.of(book.path): BOOK + book.file for book in downloads.catalogue()}
    return source.paths[0].lower() if source.paths[0].startswith(PREFIX) else books.get(source, "")


def _with_text(
    draft: Material, screen: Screen, project: Project, visible: set[str]
) -> tuple[Material, Screen]:
    asked, options = replace(experiment_of(project), name=""), project.text.changed()
    if screen.tab == "train":
        options, training = asked.options.changed(), project.training.changed()
        screen = screen.but(
            training={name: training[name] for name in training if name != "device"}
        )
    elif screen.tab == "vocabulary":
        study, usual = project.study(), Project().stats
        stats = {
            name: getattr(study.options, name)
            for name, setting in describe(StatsOptions).items()
            if getattr(study.options, name) != getattr(usual, name)
            if setting.kind is not str or setting.choices or f"vocabulary.{name}" in visible
        }
        queries = study.queries * ("vocabulary.query" in visible)
        options, screen = study.text.changed(), screen.but(stats=stats, queries=queries)
    needs_more = screen.tab == "train" and (asked.valid or asked.start)
    if (name := _public_name(project.source)) and not needs_more:
        return draft, screen.but(source=name, options=options)
    if (first := draft.experiment) and first.source != project.source:
        raise StudioError(
            tr(
                "A worksheet carries one text of your own, and has “{name}”.",
                name=first.source.name,
            ),
            tr("Open that text again, or one of the samples."),
        )
    if first:  # the form of a later step may be the answer to an earlier one
        more = {"valid": asked.valid or first.valid, "start": asked.start or first.start}
        asked = replace(first, options=asked.options, **more)  # type: ignore[arg-type]
    return replace(draft, experiment=asked), screen.but(source=ASSIGNED, options=_portable(options))


def _with_model(draft: Material, path: Path, tab: str) -> tuple[Material, str]:
    """And its key. Train needs a run, for its curves."""
    if key := next((key for key, known in ready_made().items() if known == path), ""):
        return draft, key
    run = ended(path) if path.is_dir() else None
    is_quick = run and run.manifest.latest.seconds <= _QUICK
    has_room = tab != "train" and draft.model in (None, str(path))
    if run and (is_quick or not has_room) and (request := _request_for(run, draft)):
        key = next((key for key, old in draft.sheet.runs.items() if old == request), new_id())
        return _with_request(draft, key, request), key
    if has_room:
        return replace(draft, model=str(path)), ASSIGNED
    raise StudioError(
        tr("Students could not make “{name}” themselves.", name=run.name if run else path.name),
        tr(
            "A screen can show finished runs on a sample or on the worksheet's text. Beside "
            "those, a worksheet carries one model, which has no curves."
        ),
    )


def _request_for(run: Run, draft: Material) -> Request | None:
    """Counted in steps, so that a slow computer trains the same."""
    asked, manifest, own = Experiment.of_run(run), run.manifest, draft.experiment
    is_own = own and (own.source, own.valid) == (asked.source, asked.valid)
    source = (_public_name(asked.source) * (not asked.valid)) or (ASSIGNED if is_own else "")
    if not source or asked.start or manifest.weighing:
        return None
    settings = asked.settings
    if settings.kind.trainable and (manifest.latest.step != settings.steps or manifest.extensions):
        pinned = manifest.plan.settings().over(settings.without_budget())
        settings = replace(pinned, steps=max(manifest.latest.step, 1))
    values = replace(asked, settings=replace(settings, device=TrainSettings().device)).values()
    return Request(printable(run.name), source, _portable(values) if source == ASSIGNED else values)


def _with_request(draft: Material, key: str, request: Request) -> Material:
    return replace(draft, sheet=draft.sheet.but(runs=draft.sheet.runs | {key: request}))


def _portable(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in ABOUT_THE_FILES}
