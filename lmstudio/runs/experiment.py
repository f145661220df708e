"""The whole request for a run, and the one function that turns it into a plan."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from lmstudio.base.display import duration
from lmstudio.base.errors import flag
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.models.families import KINDS
from lmstudio.runs.saved import Run, SavedModel, open_model
from lmstudio.runs.texts import load_dataset
from lmstudio.text.corpus import Corpus
from lmstudio.text.dataset import Dataset
from lmstudio.text.options import LINE_FLAGS, TextOptions
from lmstudio.text.pairs import Pairs
from lmstudio.text.reading.sources import Source
from lmstudio.training.hardware.devices import choose_device, cpu_memory
from lmstudio.training.plan import Hardware, Plan
from lmstudio.training.planning.costs import plan_step_seconds, timed
from lmstudio.training.planning.presets import TEXT_OPTIONS, make_plan, shape_of
from lmstudio.training.planning.teaching import teaching_plan
from lmstudio.training.settings import TrainSettings

_LONG_RUN, SHORTER_RUN = 300, 120  # seconds: what is said first, and what is offered instead


@dataclass(frozen=True)
class Experiment:
    source: Source
    options: TextOptions
    settings: TrainSettings
    valid: Source | None = None
    name: str = ""
    start: str | None = None  # the path of a saved model to go on from

    @classmethod
    def of_run(cls, run: Run) -> "Experiment":
        text, settings, start = run.manifest.corpus, run.manifest.settings, run.manifest.start
        return cls(text.source, text.options, settings, text.valid_source, start=start)

    def values(self) -> dict[str, Any]:
        """The options from which `read_options` makes these again."""
        usual = vars(TEXT_OPTIONS.get(self.settings.preset, TextOptions()))
        text = {name: value for name, value in vars(self.options).items() if value != usual[name]}
        return text | self.settings.changed()

    def remarks(self) -> list[str]:
        idle = [name for name in self.settings.changed() if name in self.settings.unused()]
        return [tr("{name} has no effect on this kind of model.", name=flag(name)) for name in idle]

    def command(self, *more: str) -> str:
        words = ["lmstudio", "train", *self.source.paths]
        words += ["pasted.txt"] if self.source.pasted else []
        for path in self.valid.paths if self.valid else ():
            words += ["--valid", path]
        words += ["--from", self.start] if self.start else []
        for name, value in self.values().items():
            if name in LINE_FLAGS and value:  # by content, so that the command needs no file
                lines = (_option(LINE_FLAGS[name], line) for line in value.split("\n"))
                words += [part for line in lines for part in line]
            elif value is not None:
                words += _option(*flag(name, value).split(" ", 1))
        return " ".join(map(quote, [*words, *more]))


@dataclass(frozen=True, eq=False)
class Prepared:
    """An experiment with its text read and every choice made."""

    experiment: Experiment
    dataset: Dataset
    start: SavedModel | None
    hardware: Hardware
    plan: Plan

    def expected_seconds(self) -> float | None:
        """About how long training will take, if that can be said. It may time the processor."""
        plan = self.plan
        if plan.budget.unit == "seconds":
            return plan.budget.end
        if not plan.architecture.trainable:
            return None
        seconds = plan.budget.end * plan_step_seconds(plan, timed(self.hardware, plan.precision))
        if plan.examples:  # most are shorter than the longest, and are not padded to it
            seconds *= len(self.dataset.train) / (plan.examples * plan.bptt)
        return seconds

    def long_wait(self) -> str:
        """What to say first if the run is long and its length is not the user's own choice."""
        seconds = None if self.experiment.settings.has_budget else self.expected_seconds()
        if not seconds or seconds <= _LONG_RUN:
            return ""
        return tr("This will take about {time} on this computer.", time=duration(seconds))


def prepare(
    experiment: Experiment, loaded: Corpus | None = None, devices: list[Hardware] | None = None
) -> Task[Prepared]:
    """`loaded` and `devices` spare work that the caller has done already."""
    start = open_model(Path(experiment.start)) if experiment.start else None
    given = experiment.settings
    model = start.model if start else None
    dataset = yield from load_dataset(
        experiment.source, experiment.options, given.seed, experiment.valid, model, loaded
    )
    if given.kind.trainable:
        hardware = choose_device(given.device, devices)
        if given.preset == "auto" and given.seconds:
            hardware = timed(hardware, given.precision)
    else:  # counting never needs torch
        hardware = Hardware("cpu", tr("this computer"), cpu_memory())
    begun = model.architecture if model else None
    if begun and begun.pretrained:  # it reads its end mark before a text only if it learns rows
        begun = msgspec.structs.replace(begun, eos=dataset.eos)
    if isinstance(dataset, Pairs):
        plan = teaching_plan(given, dataset, hardware, begun)
    else:
        plan = make_plan(given, shape_of(dataset), hardware, begun)
    return Prepared(experiment, dataset, start, hardware, plan)


def read_options(values: Mapping[str, Any]) -> tuple[TextOptions, TrainSettings]:
    """From the options that were given, by name. Some of them imply others."""
    if values.keys() & {"e1", "e2", "e3"}:
        values = {"smoothing": "laplace", **values}
    for name, kind in reversed(KINDS.items()):
        if any(values.get(setting) is not None for setting in kind.implied_by):
            values = {"model": name, **values}
    settings = TrainSettings.pick(values)
    usual = TEXT_OPTIONS.get(settings.preset, TextOptions())
    return TextOptions.pick({**vars(usual), **values}), settings


def commands_of(run: Run) -> str:
    """What makes the same run in a terminal: a line for the start and one for each later step."""
    extensions, mixed = run.manifest.extensions, bool(run.manifest.weighing)
    if not (extensions or mixed):
        return Experiment.of_run(run).command()
    out = f"{run.folder.path.name}-again".lstrip("-")
    more = (flag(each.unit, f"{each.end - each.start:.10g}") for each in extensions)
    resumed = (f"lmstudio train --resume {quote(out)} {budget}" for budget in more)
    mix = [f"lmstudio mix {quote(out)}"] * mixed
    return "\n".join([Experiment.of_run(run).command("--out", out), *resumed, *mix])


def _option(name: str, *value: str) -> list[str]:
    """A value that begins with a dash would be taken for the next flag, and an empty one lost."""
    return [f"{name}={value[0]}"] if value and value[0][:1] in "-" else [name, *value]


def quote(word: str) -> str:
    """Safe in a POSIX shell, or on Windows in PowerShell."""
    quoted = shlex.quote(word)
    return "'" + word.replace("'", "''") + "'" if os.name == "nt" and quoted != word else quoted
