"""What run.json holds: everything about a run but its weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.stats.zipf import staircase
from lmstudio.text.dataset import Dataset
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source, printable
from lmstudio.training.plan import Plan
from lmstudio.training.records import Point
from lmstudio.training.settings import BUDGETS, TrainSettings, unused_by

FORMAT = 1


@dataclass(frozen=True)
class FileRecord:
    name: str
    size: int
    sha256: str
    encoding: str


@dataclass(frozen=True)
class CorpusRecord:
    source: Source
    valid_source: Source | None
    options: TextOptions
    files: tuple[FileRecord, ...]
    fingerprint: str  # of the vocabulary and of both parts' ids
    train_tokens: int
    valid_tokens: int
    unknown_rate: float  # in the held-out part
    zipf: tuple[tuple[int, int], ...]  # corners of the rank and count staircase


@dataclass(frozen=True)
class Mark:
    """Where a checkpoint stands on the curve."""

    step: int = 0
    seconds: float = 0.0
    epoch: float = 0.0
    valid_loss: float | None = None


@dataclass(frozen=True)
class Moment:
    """A stage of training that can be replayed."""

    step: int
    seconds: float
    valid_loss: float | None
    sample: str
    saved: bool  # whether its weights are kept too


@dataclass(frozen=True)
class Result:
    steps: int
    seconds: float
    tokens_per_second: float | None
    valid_loss: float | None  # the best model on every held-out token; None if that is infinite
    impossible: str | None = None  # the token that made it infinite


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    created: str  # ISO 8601
    status: str  # training, stopped, finished or diverged
    corpus: CorpusRecord
    settings: TrainSettings
    plan: Plan
    started_from: str | None = None
    validation_tokens: int = 0  # how much of the held-out text the curve uses
    best: Mark = Mark()
    latest: Mark = Mark()
    result: Result | None = None
    moments: tuple[Moment, ...] = ()
    history: tuple[Point, ...] = ()


def resolved_settings(plan: Plan) -> dict[str, Any]:
    """The value that every setting took in a plan, but for the budget and the device."""
    values = vars(plan) | vars(plan.architecture) | {"model": plan.architecture.kind}
    if plan.architecture.smoothing == "laplace":
        values |= dict(zip(("e1", "e2", "e3"), plan.architecture.constants, strict=True))
    unused = {"device", *unused_by(plan.architecture.kind)}
    return {
        name: values[name] for name in describe(TrainSettings) if name in values.keys() - unused
    }


def check_plan(plan: Plan) -> None:
    """Raises StudioError for a stored plan that no settings could have made."""
    TrainSettings(**resolved_settings(plan), device=plan.device)
    if plan.budget.unit not in BUDGETS or not 0 <= plan.budget.start < plan.budget.end:
        raise StudioError("Its budget makes no sense.")


def describe_corpus(dataset: Dataset) -> CorpusRecord:
    corpus, valid = dataset.corpus, dataset.valid_corpus
    ranks, counts = staircase(-np.sort(-corpus.counts[corpus.counts > 0]), most=400)
    return CorpusRecord(
        _storable(corpus.library.source),
        _storable(valid.library.source) if valid else None,
        corpus.options,
        tuple(FileRecord(d.name, d.size, d.sha256, d.encoding) for d in corpus.library.documents),
        dataset.fingerprint(),
        len(dataset.train),
        len(dataset.valid),
        dataset.unknown_rate,
        tuple(zip(ranks.tolist(), counts.tolist(), strict=True)),
    )


def _storable(source: Source) -> Source:
    """JSON cannot hold a name that is not valid Unicode; resuming will then ask for the file."""
    return Source(tuple(map(printable, source.paths)), printable(source.pasted))
