"""Sets of runs that differ in one thing: the classic contrasts, and sweeps of any setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, mark, sentences, tr
from lmstudio.base.settings import describe
from lmstudio.models.cells.examples import told_apart
from lmstudio.runs.experiment import Experiment, Prepared
from lmstudio.runs.saved import Run
from lmstudio.runs.store.manifest import Manifest
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.samples import SAMPLES
from lmstudio.text.reading.sources import Source
from lmstudio.training.diagnosis import recent_train_loss
from lmstudio.training.planning.costs import plan_step_seconds
from lmstudio.training.settings import BUDGETS, TrainSettings

_SHARED = TrainSettings(
    steps=600, embedding=32, hidden=128, layers=1, batch=32, bptt=32, sampling="sequential",
    dropout=0, optimizer="adam", lr=0.005, clip=1, weight_decay=0,
)  # fmt: skip


@dataclass(frozen=True)
class Contrast:
    title: str
    look_for: str
    sample: str | None  # None is the text that is open
    shared: TrainSettings
    setting: str
    values: tuple[object, ...]

    def base(self, source: Source, options: TextOptions) -> Experiment:
        if self.sample:
            source = Source((f"sample:{self.sample}",))
            options = TextOptions(**SAMPLES[self.sample].suggested)
        return Experiment(source, options, self.shared)

    def experiments(self, source: Source, options: TextOptions) -> list[Experiment]:
        base = self.base(source, options)
        return [_variant(base, self.setting, value) for value in self.values]


CONTRASTS = {
    "cells": Contrast(
        mark("The four cells"),
        mark("With the same size, text and steps, the gated cells end lower than the plain ones."),
        "stories",
        _SHARED,
        "model",
        ("rnn-tanh", "rnn-relu", "gru", "lstm"),
    ),
    "sampling": Contrast(
        mark("Random sampling or sequential partitioning"),
        mark(
            "Random sampling starts each short stretch from an empty state, so its training "
            "perplexity stays higher."
        ),
        "stories",
        replace(_SHARED, model="gru", bptt=5, batch=128),
        "sampling",
        ("sequential", "random"),
    ),
    "clipping": Contrast(
        mark("Clipping on and off"),
        mark("At this learning rate one large gradient wrecks the run, unless it is clipped."),
        "stories",
        replace(_SHARED, model="rnn-tanh", optimizer="sgd", lr=6),
        "clip",
        (0.2, 0.0),
    ),
    "recall": Contrast(
        mark("Remembering across a gap"),
        mark(
            "Each line ends with its first letter. A gated cell carries that letter across the "
            "dots, so its curve takes a second drop; the plain RNN forgets it."
        ),
        "recall",
        # Random stretches begin from an empty state, as a typed letter does.
        replace(_SHARED, hidden=64, sampling="random", steps=400),
        "model",
        ("rnn-tanh", "gru"),
    ),
    "attention": Contrast(
        mark("Recurrence or attention"),
        mark(
            "Each gets 30 seconds on your text, at the size that suits it. With so little time "
            "the LSTM usually ends lower: it has order built in, which attention must learn."
        ),
        None,
        TrainSettings(seconds=30),
        "model",
        ("lstm", "transformer"),
    ),
}


def sweep(base: Prepared, setting: str, typed: str) -> tuple[list[Experiment], str]:
    """One run for each typed value, and what varies. What `auto` chose is pinned."""
    declared, plan, given = describe(TrainSettings)[setting], base.plan, base.experiment.settings
    if setting in replace(plan.settings(), smoothing="laplace").unused():
        cause = tr("{label} means nothing to this kind of model.", label=declared.label)
        raise StudioError(cause, tr("Sweep another setting."))
    if len(values := declared.parse_list(typed)) < 2:
        remedy = tr("Put spaces between them, like 64 128 256.")
        raise StudioError(tr("A sweep needs two or more values."), remedy)
    pinned, note = plan.settings(), tr("The runs differ only in “{label}”.", label=declared.label)
    if setting == "optimizer":
        pinned = replace(pinned, lr=None, weight_decay=None)
        note = sentences(
            note,
            tr("Each optimizer has its own scale, so a rate and a weight decay on auto follow it."),
        )
    if plan.architecture.trainable and setting not in BUDGETS:
        pinned = replace(pinned, steps=_steps(base))
        note = sentences(note, tr("Each takes {steps:,} steps.", steps=pinned.steps))
    experiment = replace(base.experiment, settings=pinned.over(given.without_budget()))
    return [_variant(experiment, setting, value) for value in values], note


def _steps(base: Prepared) -> int:
    """About as many as the budget holds."""
    plan = base.plan
    if plan.budget.unit == "steps":
        return round(plan.budget.end)
    steps = plan.budget.end / plan_step_seconds(plan, base.hardware)
    return max(round(float(f"{steps:.2g}")), 1)


@dataclass(frozen=True)
class Trend:
    """How runs that differ in one setting ended, in the order of its values."""

    setting: str
    values: list[Any]
    held_out: list[float | None]  # the loss of the best checkpoint
    training: list[float | None]  # over the last steps, with dropout on

    @property
    def is_quantity(self) -> bool:
        return self.setting != "seed" and not isinstance(self.values[0], str | bool)

    @property
    def is_geometric(self) -> bool:
        """Whether a log axis spaces the values more evenly."""
        if not self.is_quantity or self.values[0] <= 0:
            return False
        places = np.unique(self.values).astype(float)
        plain, log = (np.diff(x).min() / np.ptp(x) for x in (places, np.log(places)))
        return bool(log > plain)


def trend_of(runs: Sequence[Run]) -> Trend | None:
    """Of those that have ended, if they share a text and were asked to differ in one setting."""
    runs = [run for run in runs if run.manifest.result]
    texts = [run.manifest.corpus for run in runs]
    if len({(text.source, text.valid_source, text.options) for text in texts}) != 1:
        return None
    given = [vars(run.manifest.settings) for run in runs]
    varying = dict[str, list[Any]]()
    for name in (name for name in given[0] if len({own[name] for own in given}) > 1):
        chosen = (run.manifest.plan.used_settings().get(name) for run in runs)
        pairs = zip(given, chosen, strict=True)
        values = [auto if own[name] is None else own[name] for own, auto in pairs]
        if len(set(values) - {None}) > 1 or name in BUDGETS:
            varying[name] = values
    if len(varying) != 1 or None in (values := next(iter(varying.values()))):
        return None
    (name,) = varying
    choices = list(describe(TrainSettings)[name].choices or sorted(values))
    order = sorted(range(len(runs)), key=lambda n: choices.index(values[n]))
    shown = told_apart(values) if name == "cell" else {}
    return Trend(
        name,
        [shown.get(values[n], values[n]) for n in order],
        [runs[n].valid_loss for n in order],
        [recent_train_loss(runs[n].manifest.history) for n in order],
    )


def differences(manifests: Sequence[Manifest]) -> list[str]:
    """For each run, the settings in which the runs differ, as the forms name them."""
    options = ("tokens", "clean", "fold_case", "words_only", "lemmas")
    described = [
        {"text": m.corpus.source.name}
        | {name: getattr(m.corpus.options, name) for name in options}
        | m.plan.used_settings()
        | dict.fromkeys(BUDGETS)
        | {m.plan.budget.unit: round(m.plan.budget.end)}
        for m in manifests
    ]
    varying = {
        name
        for own in described
        for name in own
        if len({d[name] for d in described if name in d}) > 1
    }
    cells = told_apart([str(own["cell"]) for own in described if "cell" in own])
    described = [own | {"cell": cells.get(str(own.get("cell")))} for own in described]
    return [
        listed(_worded(n, value) for n, value in own.items() if n in varying and value is not None)
        for own in described
    ]


def _worded(name: str, value: object) -> str:
    if not (declared := (describe(TextOptions) | describe(TrainSettings)).get(name)):
        return str(value)
    return f"{declared.label.lower()} {_formatted(declared.shown(value))}"


def _variant(base: Experiment, setting: str, value: object) -> Experiment:
    declared = describe(TrainSettings)[setting]
    name = (
        declared.choices[str(value)]
        if declared.choices
        else f"{declared.label} {_formatted(value)}"
    )
    if setting == "clip" and not value:
        name = tr("No clipping")
    settings = TrainSettings.pick(vars(base.settings) | {setting: value})
    return replace(
        base, settings=settings, name=tr("{model} on {text}", model=name, text=base.source.name)
    )


def _formatted(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
