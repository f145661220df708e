"""A choice of corpus and settings: as a file to hand out, as a command, and as a run."""

import dataclasses
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.files import parse_json, write_json
from lmstudio.base.settings import describe
from lmstudio.runs.folder import RunFolder
from lmstudio.runs.saved import Run, load_dataset, open_model
from lmstudio.runs.train import Training, train
from lmstudio.text import samples
from lmstudio.text.corpus import Corpus
from lmstudio.text.formats.plain import read_text
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source
from lmstudio.training.presets import TEXT_OPTIONS
from lmstudio.training.settings import BUDGETS, TrainSettings

FORMAT = 1
ENDING = ".lmexp"
_KEPT_BY_A_MODEL = {"tokens": "unit", "clean": "cleaning", "lines": "lines"}


@dataclass(frozen=True)
class Experiment:
    source: Source
    options: TextOptions
    settings: TrainSettings
    valid: Source | None = None
    name: str = ""
    format: int = FORMAT

    @classmethod
    def of_run(cls, run: Run) -> "Experiment":
        corpus = run.manifest.corpus
        return cls(corpus.source, corpus.options, run.manifest.settings, corpus.valid_source)

    @classmethod
    def from_values(cls, source: Source, values: dict[str, Any]) -> "Experiment":
        """`values` are the options that were given; a preset may imply others."""
        settings = TrainSettings.pick(values)
        return cls(
            source, TextOptions.pick(TEXT_OPTIONS.get(settings.preset, {}) | values), settings
        )

    def overridden(self, values: dict[str, Any]) -> "Experiment":
        kept = vars(self.settings) | (dict.fromkeys(BUDGETS) if values.keys() & BUDGETS else {})
        options = TextOptions.pick(vars(self.options) | values)
        return dataclasses.replace(
            self, options=options, settings=TrainSettings.pick(kept | values)
        )

    def command(self) -> str:
        """The command line that trains the same run."""
        words = ["lmstudio", "train", *self.source.paths]
        if self.source.pasted:
            words.append("pasted.txt")
        if self.valid:
            words += ["--valid", *self.valid.paths]
        implied = TEXT_OPTIONS.get(self.settings.preset, {})
        text = {name: getattr(self.options, name) for name in implied} | self.options.changed()
        declared = describe(TextOptions) | describe(TrainSettings)
        for name, value in (text | self.settings.changed()).items():
            if isinstance(value, bool):
                words.append(declared[name].flag if value else f"--no-{name}")
            elif value is not None:
                words += [declared[name].flag, str(value)]
        return " ".join(map(quote, words))


def quote(word: str) -> str:
    """Safe in a POSIX shell, or on Windows in PowerShell."""
    quoted = shlex.quote(word)
    return "'" + word.replace("'", "''") + "'" if os.name == "nt" and quoted != word else quoted


def run_experiment(
    experiment: Experiment,
    out: Path | None = None,
    start: Path | None = None,
    given: dict[str, Any] | None = None,
    loaded: Corpus | None = None,
) -> Training:
    """`given` are the options that were asked for outright, which a saved model must not defy."""
    if out:
        RunFolder(out).require_unused()
    saved = open_model(start) if start else None
    for name, attribute in _KEPT_BY_A_MODEL.items():
        if (
            saved
            and given
            and name in given
            and given[name] != (own := getattr(saved.model.tokenizer, attribute))
        ):
            raise StudioError(
                f"A saved model reads text its own way ({name}: {own}). Leave out --{name}."
            )
    dataset = yield from load_dataset(
        experiment.source,
        experiment.options,
        experiment.settings.seed,
        experiment.valid,
        saved.model if saved else None,
        loaded,
    )
    return (yield from train(dataset, experiment.settings, out, experiment.name, saved))


def is_experiment(path: str) -> bool:
    return path.lower().endswith(ENDING)


def write_experiment(path: Path, experiment: Experiment) -> None:
    """Files beside or below it are named relative to it, so the folder can be handed out."""

    def portable(address: str) -> str:
        inside = Path(address).is_relative_to(path.absolute().parent)
        return Path(address).relative_to(path.absolute().parent).as_posix() if inside else address

    write_json(path, _with_paths(experiment, portable))


def read_experiment(path: Path) -> Experiment:
    def local(address: str) -> str:
        if address.startswith(samples.PREFIX):
            return address
        beside = path.parent / address.replace("\\", "/").rpartition("/")[2]
        found = next(
            (p for p in (path.parent / address, beside) if os.path.lexists(p)), Path(address)
        )
        return str(found.absolute())

    try:
        text = "".join(read_text(path.read_bytes(), None).pieces)  # it may have been edited by hand
    except OSError as error:
        raise StudioError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    return _with_paths(parse_json(text, Experiment, path, FORMAT), local)


def _with_paths(experiment: Experiment, change: Callable[[str], str]) -> Experiment:
    def changed(source: Source) -> Source:
        return Source(tuple(map(change, source.paths)), source.pasted)

    valid = changed(experiment.valid) if experiment.valid else None
    return dataclasses.replace(experiment, source=changed(experiment.source), valid=valid)
