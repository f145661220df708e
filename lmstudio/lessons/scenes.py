"""The project that a step of a lesson shows, and the student's own that comes back after it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.steps import Scene
from lmstudio.project.project import Project

_ALWAYS_THEIRS = ("samples", "model_files", "assignment", "work", "unsent", "saved", "carries")


def staged(project: Project, scene: Scene, models: Sequence[str]) -> Project:
    """With the scene's tab, view and controls. Its text and its model are open already."""
    tab, text = scene.place, scene.text
    views: dict[str, Any] = {"tab.view": tab, f"{tab}.view": scene.view}
    controls: dict[str, Any] = {}
    fields: dict[str, Any] = {"rivals": project.rivals | {tab: tuple(models[:-1])}}
    if tab == "corpus":
        views, fields = {"tab.view": tab}, {}
    elif tab == "vocabulary":
        views |= {"vocabulary.view": "counts", "vocabulary.counts.view": scene.view}
        fields = {"counting": project.text, "stats": replace(project.stats, ngram=1)}
    elif tab == "train":
        quantity = scene.knobs.get("quantity", "perplexity")
        controls, fields = (
            {"train.axis": "step", "train.quantity": quantity},
            {"ticked": (*models,)},
        )
    elif tab == "generate":
        views |= {"generate.text": [text]}
        fields |= {"sampling": SampleSettings(**{"top_p": 1, **scene.knobs})}  # nothing is cut
    elif tab == "inspect":
        views |= {"inspect.text": text, "inspect.position.view": len(text)}
    elif scene.view == "chain":
        views |= {"evaluate.token": text, "evaluate.steps": 1}
    else:
        controls = {"evaluate.on": "held", "evaluate.by_line": True}
        views |= {"evaluate.constant": scene.knobs.get("constant")}
        last = {"evaluate.line.view": text.count("\n"), "evaluate.details.view": "chain_rule"}
        views |= {"evaluate.text": text, **last} if text else {}
    return replace(
        project,
        views=project.views | views,
        controls=project.controls | controls,
        drafts={},
        **fields,
    )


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
    theirs = [*_ALWAYS_THEIRS, "lesson", "in_lessons", *("text",) * (now.source != lent.source)]
    return Project(**values | {name: getattr(now, name) for name in theirs})
