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
from lmstudio.base.settings import describe, require_known
from lmstudio.runs.folder import RunFolder
from lmstudio.runs.saved import Run, load_dataset, open_model
from lmstudio.runs.train import Training, train
from lmstudio.text import samples
from lmstudio.text.corpus import Corpus
from lmstudio.text.formats.plain import read_text
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source, printable
from lmstudio.training.presets import TEXT_OPTIONS
from lmstudio.training.settings import BUDGETS, TrainSettings, unused_by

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

    @classmethod
    def of_run(cls, run: Run) -> "Experiment":
        corpus = run.manifest.corpus
        return cls(corpus.source, corpus.options, run.manifest.settings, corpus.valid_source)

    @classmethod
    def from_values(cls, source: Source, values: dict[str, Any]) -> "Experiment":
        """`values` are the options that were given. Some of them imply others."""
        if values.keys() & {"e1", "e2", "e3"}:
            values = {"smoothing": "laplace"} | values
        if values.get("order") or values.get("smoothing"):
            values = {"model": "ngram"} | values
        elif values.get("window"):
            values = {"model": "window"} | values
        settings = TrainSettings.pick(values)
        implied = TEXT_OPTIONS.get(settings.preset, {})
        return cls(source, TextOptions.pick(implied | values), settings)

    @classmethod
    def requested(
        cls, source: Source, values: dict[str, Any], valid: Source | None = None, name: str = ""
    ) -> "Experiment":
        """What a command asks for. An experiment file may stand in place of the corpus."""
        if any(map(is_experiment, source.paths)):
            if len(source.paths) > 1 or source.pasted:
                raise StudioError("An experiment names its own text. Give it alone.")
            stored = read_experiment(Path(source.paths[0]))
            replaced = BUDGETS if values.keys() & BUDGETS else ()
            kept = {key: value for key, value in stored.values().items() if key not in replaced}
            source, values = stored.source, kept | values
            valid, name = valid or stored.valid, name or stored.name
        return dataclasses.replace(
            cls.from_values(source, values), valid=valid, name=printable(name)
        )

    def values(self) -> dict[str, Any]:
        """The options from which `from_values` makes this experiment again."""
        implied = TEXT_OPTIONS.get(self.settings.preset, {})
        text = {name: getattr(self.options, name) for name in implied} | self.options.changed()
        return text | self.settings.changed()

    def remarks(self) -> list[str]:
        settings = self.settings
        idle = unused_by(settings.model, settings.smoothing)
        return [
            f"{describe(TrainSettings)[name].flag} has no effect on this kind of model."
            for name in settings.changed()
            if name in idle
        ]

    def command(self) -> str:
        """The command line that trains the same run."""
        words = ["lmstudio", "train", *self.source.paths]
        if self.source.pasted:
            words.append("pasted.txt")
        if self.valid:
            words += ["--valid", *self.valid.paths]
        declared = describe(TextOptions) | describe(TrainSettings)
        for name, value in self.values().items():
            if isinstance(value, bool):
                words.append(declared[name].flag if value else f"--no-{name}")
            elif value is not None:
                words += [declared[name].flag, str(value)]
        return " ".join(map(quote, words))


@dataclass(frozen=True)
class _Stored:
    source: Source
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    valid: Source | None = None
    name: str = ""
    format: int = FORMAT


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
    if saved and given and (given.get("min_freq") or given.get("max_vocab")):
        raise StudioError(
            "A saved model keeps its vocabulary. Leave out --min-freq and --max-vocab."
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

    moved = _with_paths(experiment, portable)
    write_json(path, _Stored(moved.source, moved.values(), moved.valid, moved.name))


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
    stored = parse_json(text, _Stored, path, FORMAT)
    require_known(stored.settings, TextOptions, TrainSettings)
    experiment = Experiment.from_values(stored.source, stored.settings)
    return _with_paths(dataclasses.replace(experiment, valid=stored.valid, name=stored.name), local)


def _with_paths(experiment: Experiment, change: Callable[[str], str]) -> Experiment:
    def changed(source: Source) -> Source:
        return Source(tuple(map(change, source.paths)), source.pasted)

    valid = changed(experiment.valid) if experiment.valid else None
    return dataclasses.replace(experiment, source=changed(experiment.source), valid=valid)
