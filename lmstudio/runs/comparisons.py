"""Sets of runs that differ in one thing: the classic lessons, and sweeps of any setting."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.manifest import Manifest, resolved_settings
from lmstudio.text.options import TextOptions
from lmstudio.text.samples import SAMPLES
from lmstudio.text.sources import Source
from lmstudio.training.plan import Plan
from lmstudio.training.settings import BUDGETS, TrainSettings, unused_by

_SHARED: dict[str, Any] = {
    "embedding": 32,
    "hidden": 128,
    "layers": 1,
    "dropout": 0.0,
    "batch": 32,
    "bptt": 32,
    "optimizer": "adam",
    "lr": 0.005,
    "clip": 1.0,
    "weight_decay": 0.0,
    "steps": 600,
}


@dataclass(frozen=True)
class Lesson:
    title: str
    look_for: str
    sample: str
    shared: dict[str, Any]
    setting: str
    values: tuple[Any, ...]

    def experiments(self) -> list[Experiment]:
        settings = TrainSettings(**(_SHARED | self.shared))
        options = TextOptions(**SAMPLES[self.sample].suggested)
        base = Experiment(Source((f"sample:{self.sample}",)), options, settings)
        return [_variant(base, self.setting, value) for value in self.values]


LESSONS = (
    Lesson(
        "The four cells",
        "With the same size, text and steps, the gated cells end lower than the plain ones.",
        "stories",
        {},
        "model",
        ("rnn-tanh", "rnn-relu", "gru", "lstm"),
    ),
    Lesson(
        "Random sampling or sequential partitioning",
        "Random sampling starts each short stretch from an empty state, so its training "
        "perplexity stays higher.",
        "stories",
        {"model": "gru", "bptt": 5, "batch": 128},
        "sampling",
        ("sequential", "random"),
    ),
    Lesson(
        "Clipping on and off",
        "At this learning rate one large gradient wrecks the run, unless it is clipped.",
        "stories",
        {"model": "rnn-tanh", "optimizer": "sgd", "lr": 6.0},
        "clip",
        (0.2, 0.0),
    ),
    Lesson(
        "Remembering across a gap",
        "Each line ends with its first letter. A gated cell carries that letter across the dots, "
        "so its curve takes a second drop; the plain RNN forgets it.",
        "recall",
        {"hidden": 64},
        "model",
        ("rnn-tanh", "gru"),
    ),
)


def sweep(base: Experiment, plan: Plan, setting: str, typed: str) -> list[Experiment]:
    """One run for each typed value. What `auto` chose is pinned, so nothing else varies."""
    declared = describe(TrainSettings)[setting]
    if setting in unused_by(plan.architecture.kind):
        raise StudioError(
            f"{declared.label} means nothing to this kind of model. Sweep another setting."
        )
    # A lone comma between digits is a decimal comma, as in 0,002; any other separates values.
    words = [word for word in re.split(r"[\s;]+|,(?=\s|$)", typed) if word]
    if declared.kind is not float:
        words = [part for word in words for part in word.split(",") if part]
    if len(words) < 2:
        raise StudioError(
            "A sweep needs two or more values with spaces between them, like 64 128 256."
        )
    pinned = resolved_settings(plan)
    if setting == "optimizer":
        del pinned["lr"]  # each optimizer has its own scale
    if setting in BUDGETS:
        pinned |= dict.fromkeys(BUDGETS)
    base = dataclasses.replace(base, settings=TrainSettings.pick(vars(base.settings) | pinned))
    return [_variant(base, setting, declared.parse(word)) for word in words]


def differences(manifests: Sequence[Manifest]) -> list[str]:
    """For each run, the settings in which the runs differ."""
    described = [
        {
            "text": m.corpus.source.name,
            "unit": m.corpus.options.tokens,
            "clean": m.corpus.options.clean,
        }
        | resolved_settings(m.plan)
        | {"budget": f"{m.plan.budget.end:g} {m.plan.budget.unit}"}
        for m in manifests
    ]
    varying = {
        name
        for own in described
        for name in own
        if len({d[name] for d in described if name in d}) > 1
    }
    return [
        ", ".join(f"{name} {_brief(value)}" for name, value in own.items() if name in varying)
        for own in described
    ]


def _variant(base: Experiment, setting: str, value: Any) -> Experiment:
    declared = describe(TrainSettings)[setting]
    name = declared.choices[value] if declared.choices else f"{declared.label} {_brief(value)}"
    if setting == "clip" and not value:
        name = "No clipping"
    settings = dataclasses.replace(base.settings, **{setting: value})
    return dataclasses.replace(base, settings=settings, name=f"{name} on {base.source.name}")


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
