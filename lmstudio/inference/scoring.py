"""How likely a model finds a text: in total, and token by token."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.display import perplexity
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task, finish
from lmstudio.inference.model import TextModel
from lmstudio.models.architecture import Architecture
from lmstudio.text.corpus import Corpus, build_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.pairs import Row, transcript_of
from lmstudio.text.reading.library import Library

_PART = 1 << 18  # tokens; this bounds what a model keeps while it scores


@dataclass(frozen=True)
class Score:
    nats: float  # minus the log probability of the whole text
    tokens: int
    unknown: int
    characters: int  # of the cleaned text, with its spaces
    impossible: str | None = None  # the first token that was given no probability

    @property
    def loss(self) -> float:
        return self.nats / self.tokens

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)

    @property
    def bits_per_character(self) -> float:
        return self.nats / math.log(2) / max(self.characters, 1)

    @property
    def unknown_rate(self) -> float:
        return self.unknown / self.tokens

    def summary(self, model: TextModel) -> dict[str, Any]:
        """What `score --json` prints."""
        names = ("loss", "perplexity", "bits_per_character", "tokens", "unknown", "unknown_rate")
        figures = {name: getattr(self, name) for name in names}
        return figures | {"impossible": self.impossible, "stride": model.architecture.stride}


def sliding_note(model: Architecture) -> str:
    if not model.stride:
        return ""
    return tr(
        "{summary} reads a long text through a window that moves on with a stride of "
        "{stride:,}, so later tokens still have some of the text before them.",
        summary=model.summary,
        stride=model.stride,
    )


def total(scores: Collection[Score]) -> Score:
    return Score(
        sum(score.nats for score in scores),
        sum(score.tokens for score in scores),
        sum(score.unknown for score in scores),
        sum(score.characters for score in scores),
        next((score.impossible for score in scores if score.impossible), None),
    )


def score_ids(model: TextModel, ids: Ints, label: str = "") -> Task[tuple[float, int | None]]:
    """Minus the log probability of every token, and the position of the first impossible one."""
    log_probs = yield from score_tokens(model, ids, label)
    possible = np.isfinite(log_probs)
    return (-float(log_probs.sum()), None) if possible.all() else (math.inf, int(possible.argmin()))


def score_tokens(model: TextModel, ids: Ints, label: str = "") -> Task[Floats]:
    """The log probability of each token of a text, read from its start."""
    state, log_probs = model.start(), np.empty(len(ids))
    for part in chunks(len(ids), _PART):

        def report(share: float, part: slice = part) -> Progress:
            return Progress(
                label or tr("Scoring"), (part.start + share * (part.stop - part.start)) / len(ids)
            )

        log_probs[part], state = yield from model.core.score_long(state, ids[part], report)
    return log_probs


def read_as(model: TextModel, library: Library) -> Task[Corpus]:
    """A library in a model's own unit and cleaning, never cut short."""
    tokenizer = model.tokenizer
    if tokenizer.rows and tokenizer.one_line_rows and not library.has_rows:
        blocks = (data for file in library.files for data in file.blocks)
        ends = any(b"\n" in data or tokenizer.end.encode() in data for data in blocks)
        tokenizer = msgspec.structs.replace(tokenizer, lines=ends)  # it writes a row as a line
    options = TextOptions(tokenizer.unit, tokenizer.cleaning, tokenizer.lines)
    return build_corpus(library, options, tokenizer)


def score_files(model: TextModel, corpus: Corpus) -> Task[dict[int, Score]]:
    """A score for each file that has tokens, by its number. Each starts afresh."""
    library, tokenizer = corpus.library, corpus.tokenizer
    model.vocabulary.require_readable(corpus.encode(model.vocabulary), corpus.name)
    if all(file.examples for file in library.files):
        return (yield from _score_replies(model, library))
    characters = [0] * len(library.files)
    for block in corpus.blocks:
        number = library.documents.files[block.document]
        row_end = block.closed and bool(library.files[number].rows) and not tokenizer.lines
        characters[number] += tokenizer.count_characters(block.text, block.closed) + row_end
        yield Progress(tr("Counting characters"))
    scores = {}
    for number, ids in enumerate(corpus.streams(model.vocabulary)):
        if len(ids):
            nats, zero = yield from score_ids(
                model, ids, tr("Scoring {name}", name=library.files[number].name)
            )
            token = None if zero is None else _as_written(model, corpus, number, ids, zero)
            unknown = int(model.vocabulary.are_unknown(ids).sum())
            scores[number] = Score(nats, len(ids), unknown, characters[number], token)
    return scores


def score_rows(model: TextModel, rows: Sequence[Row], label: str) -> Task[Score]:
    """Only the replies count, and each example is read from its start. It has no characters."""
    scores = []
    for number, (ids, counted) in enumerate(rows):
        yield Progress(label, number / len(rows))
        log_probs, own = finish(score_tokens(model, ids))[counted], ids[counted]
        never = next(iter(model.vocabulary.decode(own[~np.isfinite(log_probs)])), None)
        nats = math.inf if never else -float(log_probs.sum())
        scores.append(Score(nats, len(own), int(model.vocabulary.are_unknown(own).sum()), 0, never))
    return total(scores)


def _score_replies(model: TextModel, library: Library) -> Task[dict[int, Score]]:
    scores = {}
    for number, file in enumerate(library.files):
        transcripts = (transcript_of(example, model.tokenizer) for example in file.examples)
        rows = [Row(model.vocabulary.encode(tokens), replies) for tokens, replies in transcripts]
        score = yield from score_rows(model, rows, tr("Scoring {name}", name=file.name))
        replies = (each.turns[n].text for each in file.examples for n in each.replies)
        characters = sum(model.tokenizer.count_characters(text) + 1 for text in replies)
        scores[number] = replace(score, characters=characters)
    return scores


def _as_written(model: TextModel, corpus: Corpus, file: int, ids: Ints, place: int) -> str:
    """The token at a place in a file's stream, even if the model reads it as <unk>."""
    if ids[place] or not model.vocabulary.specials:
        return model.vocabulary.tokens[int(ids[place])]
    own = corpus.ids[corpus.file_starts[file] : corpus.file_starts[file + 1]]
    unknown = own[model.vocabulary.encode(corpus.types.tokens)[own] == 0]
    return corpus.types.tokens[int(unknown[np.count_nonzero(ids[:place] == 0)])]


def score_library(model: TextModel, library: Library) -> Task[Score]:
    corpus = yield from read_as(model, library)
    return total((yield from score_files(model, corpus)).values())
