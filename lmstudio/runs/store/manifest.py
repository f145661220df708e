"""What run.json holds: everything about a run but its weights."""

from dataclasses import dataclass

import numpy as np

from lmstudio.inference.examples import excerpt_of
from lmstudio.models.mixture.weighing import Weighing
from lmstudio.stats.zipf import staircase
from lmstudio.text.conversation import Conversation
from lmstudio.text.dataset import Dataset
from lmstudio.text.options import TextOptions
from lmstudio.text.pairs import Pairs
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.plan import Budget, Plan
from lmstudio.training.records import Point
from lmstudio.training.settings import TrainSettings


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
    valid_tokens: int  # 0 if all that could be held out is a copy of the rest
    unknown_rate: float  # in the held-out part
    zipf: tuple[tuple[int, int], ...]  # corners of the rank and count staircase
    valid_files: tuple[FileRecord, ...] = ()  # format 1 did not record them
    excerpt: str = ""  # a few lines, for the window's examples
    split: int = 1  # the version of the rules by which text was held out
    watched: tuple[Conversation, ...] = ()  # of pairs, those whose last reply each moment tries


@dataclass(frozen=True)
class Milestone:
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
    answers: tuple[str, ...] = ()  # to the watched questions


@dataclass(frozen=True)
class Result:
    steps: int
    seconds: float
    tokens_per_second: float | None
    valid_loss: float | None  # the best model on every held-out token; None if infinite or untested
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
    started_from: str | None = None  # the name of the model that it went on from
    start: str | None = None  # and its path
    extensions: tuple[Budget, ...] = ()  # the further budgets that it was given
    validation_tokens: int = 0  # how much of the held-out text the curve uses
    best: Milestone = Milestone()
    latest: Milestone = Milestone()
    result: Result | None = None
    moments: tuple[Moment, ...] = ()
    history: tuple[Point, ...] = ()
    weighing: Weighing | None = None  # of a mixture

    def answers(self) -> list[dict[str, str]]:
        """Of a run on pairs, the watched questions, and what it said to each at first and last."""
        said = [moment.answers for moment in self.moments if moment.answers]
        rows = zip(self.corpus.watched, said[0], said[-1], strict=False) if said else ()
        return [
            {"question": turns[-2].text, "wanted": turns[-1].text, "before": before, "now": now}
            for turns, before, now in rows
        ]


def describe_corpus(dataset: Dataset) -> CorpusRecord:
    corpus, valid = dataset.corpus, dataset.valid_corpus
    ranks, counts = staircase(-np.sort(-corpus.counts[corpus.counts > 0]), most=400)
    return CorpusRecord(
        _storable(corpus.library.source),
        _storable(valid.library.source) if valid else None,
        corpus.options,
        _records(corpus.library),
        dataset.fingerprint(),
        len(dataset.train),
        dataset.scored_tokens,
        dataset.unknown_rate,
        tuple(zip(ranks.tolist(), counts.tolist(), strict=True)),
        _records(valid.library) if valid else (),
        excerpt_of(corpus),
        dataset.version,
        dataset.watched if isinstance(dataset, Pairs) else (),
    )


def _records(library: Library) -> tuple[FileRecord, ...]:
    return tuple(FileRecord(f.name, f.size, f.sha256, f.encoding) for f in library.files)


def _storable(source: Source) -> Source:
    """JSON cannot hold a name that is not valid Unicode; resuming will then ask for the file."""
    return Source(tuple(map(printable, source.paths)), printable(source.pasted))
