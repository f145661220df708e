"""The public Python API. Options have the names of the command line's flags, with underscores."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.places import user_path
from lmstudio.base.settings import require_known
from lmstudio.base.tasks import finish
from lmstudio.export.formats import export
from lmstudio.inference.next_token import next_bars
from lmstudio.inference.sampling import SampleSettings, read_prefix, sample_text
from lmstudio.inference.scoring import score_library
from lmstudio.runs import train as training
from lmstudio.runs.experiment import Experiment, run_experiment
from lmstudio.runs.resume import resume_run
from lmstudio.runs.saved import SavedModel, open_model
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.report import corpus_report
from lmstudio.text.corpus import load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import read_library
from lmstudio.text.sources import Source
from lmstudio.training.settings import TrainSettings

__all__ = ["Model", "StudioError", "export_run", "load", "resume", "statistics", "train"]

PathLike = str | os.PathLike[str]


class Model:
    """A trained model. Get one from `train`, `resume` or `load`."""

    def __init__(self, saved: SavedModel, path: Path) -> None:
        self._saved = saved
        self.path = path

    def __repr__(self) -> str:
        return f"<Model {self._saved.origin.name!r}>"

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self._saved.model.vocabulary.tokens

    @property
    def result(self) -> dict[str, Any] | None:
        """What `train --json` prints; None for an exported model or an unfinished run."""
        run = self._saved.run
        return run.summary() if run and run.manifest.result else None

    def generate(self, prefix: str = "", **options: Any) -> str:
        """The prefix as given, then its continuation."""
        require_known(options, SampleSettings)
        return prefix + sample_text(self._saved.model, prefix, SampleSettings(**options))

    def next_tokens(self, prefix: str = "", count: int = 10) -> list[tuple[str, float]]:
        """The likeliest next tokens with their probabilities."""
        model = self._saved.model
        log_probs = model.core.predict(finish(read_prefix(model, prefix)))
        return [
            (bar.token, bar.probability)
            for bar in next_bars(model, log_probs, SampleSettings(), count)
        ]

    def score(
        self, *paths: PathLike, text: str = "", encoding: str | None = None
    ) -> dict[str, Any]:
        """What `score --json` prints."""
        source = _source(paths, self._saved.model.respell(text))
        library = finish(read_library(source, TextOptions(encoding=encoding)))
        _warn(library.remarks())
        return finish(score_library(self._saved.model, library)).summary()


def statistics(*paths: PathLike, text: str = "", **options: Any) -> dict[str, Any]:
    """What `stats --json` prints."""
    require_known(options, TextOptions, StatsOptions)
    corpus = finish(
        load_corpus(_source(paths, text), TextOptions.pick({"tokens": "word"} | options))
    )
    return finish(corpus_report(corpus, StatsOptions.pick(options)))


def train(
    *paths: PathLike,
    text: str = "",
    out: PathLike | None = None,
    valid: PathLike | None = None,
    start_from: PathLike | None = None,
    name: str = "",
    **options: Any,
) -> Model:
    """Train and save a run, and give its best model. `result["status"]` tells if it diverged."""
    require_known(options, TextOptions, TrainSettings)
    experiment = Experiment.requested(
        _source(paths, text), options, Source.of(valid) if valid else None, name
    )
    folder, start = (user_path(path) if path else None for path in (out, start_from))
    datasets = set()

    def listen(event: object) -> None:
        if isinstance(event, training.Update):
            datasets.add(event.dataset)

    run = finish(run_experiment(experiment, folder, start, options), listen)
    _warn(experiment.remarks() + datasets.pop().remarks())
    return load(run.folder.path)


def resume(run: PathLike, *paths: PathLike, valid: PathLike | None = None, **options: Any) -> Model:
    """Go on with a run; with a budget, for that much longer. `paths` find a corpus that moved."""
    require_known(options, TrainSettings)
    places = (Source.of(*paths) if paths else None, Source.of(valid) if valid else None)
    finish(resume_run(user_path(run), TrainSettings(**options), *places))
    return load(run)


def load(path: PathLike, checkpoint: str | None = None) -> Model:
    """Open a run folder or an exported .safetensors model."""
    saved = open_model(user_path(path), checkpoint)
    _warn([saved.notice])
    return Model(saved, user_path(path))


def export_run(
    *runs: PathLike, out: PathLike, checkpoint: str | None = None, notes: str = ""
) -> None:
    """Write a run in the format that the ending of `out` names."""
    _warn([finish(export(user_path(out), list(map(user_path, runs)), checkpoint, notes))])


def _source(paths: Sequence[PathLike], text: str) -> Source:
    return Source(Source.of(*paths).paths, text)


def _warn(remarks: Sequence[str]) -> None:
    for remark in filter(None, remarks):
        warnings.warn(remark, stacklevel=3)
