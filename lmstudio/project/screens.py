"""The project that a step's screen stands for, and the student's own that comes back after it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import ASSIGNED, Screen
from lmstudio.project.project import Project
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.study import Study
from lmstudio.text.options import TextOptions
from lmstudio.training.settings import TrainSettings

_ALWAYS_THEIRS = (
    *("samples", "model_files", "work", "unsent", "saved", "carries"),
    *("assignment", "draft", "editing", "attempts", "student", "marks", "lesson", "in_lessons"),
)


def with_text_of(project: Project, screen: Screen, material: Material) -> Project:
    """With the screen's text and training form. Else Train has the last run's, to be varied."""
    requests = [key for key in screen.models if key in material.sheet.runs]
    if screen.source:
        source = material.source(screen.source)
        options = TextOptions.pick(material.options(screen.source, screen.options))
        if screen.tab == "vocabulary":
            stats = StatsOptions.pick(vars(Project().stats) | screen.stats)
            project = project.with_study(Study(source, options, stats, screen.queries))
        elif screen.source == ASSIGNED and material.experiment:  # with its held-out text
            asked = replace(material.experiment, options=options, settings=project.training)
            project = project.with_experiment(asked)
        else:
            project = project.with_text(source, options)
    elif screen.tab == "train" and requests:
        project = replace(project.with_experiment(material.request(requests[-1])), name="")
    if screen.training is not None:
        project = replace(project, training=TrainSettings.pick(screen.training), drafts={})
    if material.seed is not None:
        project = replace(project, training=replace(project.training, seed=material.seed))
    return project


def staged(project: Project, screen: Screen, models: Sequence[str]) -> Project:
    """With the screen's tab as the screen has it. Its text and its model are open already."""
    tab, typed = screen.tab, screen.typed
    values: dict[str, Any] = {f"{tab}.view": screen.view} if screen.view else {}
    if typed:
        values[f"{tab}.text"] = [typed] if tab == "generate" else typed
    if typed and tab == "inspect":
        values["inspect.position.view"] = len(typed)
    values |= {name: v for name, v in screen.controls.items() if name.startswith(f"{tab}.")}
    changes: dict[str, Any] = {}
    if models and tab == "train":
        changes = {"ticked": tuple(models)}
    elif models:
        changes = {"rivals": project.rivals | {tab: tuple(models[:-1])}}
    if tab == "generate":
        changes["sampling"] = SampleSettings.pick(screen.sampling)

    def elsewhere(kept: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in kept.items() if not name.startswith(f"{tab}.")}

    views = elsewhere(project.views) | values | {"tab.view": tab}  # the keeper goes by the names
    return replace(project, views=views, controls=elsewhere(project.controls), drafts={}, **changes)


def given_back(own: Project, lent: Project, now: Project) -> Project:
    """`own` as it was put aside, with the student's own changes since the window was `lent`."""

    def merged(own: Any, lent: Any, now: Any) -> Any:
        if not isinstance(now, dict):
            return own if now == lent else now
        changed = {key for key in lent.keys() | now.keys() if lent.get(key) != now.get(key)}
        kept = {key: own[key] for key in own.keys() - changed}
        return kept | {key: now[key] for key in now.keys() & changed}

    names = [field.name for field in fields(Project)]
    values = {name: merged(*(getattr(each, name) for each in (own, lent, now))) for name in names}
    theirs = [*_ALWAYS_THEIRS, *("text",) * (now.source != lent.source)]
    return Project(**values | {name: getattr(now, name) for name in theirs})
