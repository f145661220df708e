"""How likely a model finds a text: in total, and token by token."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmstudio.base.arrays import Ints, chunks
from lmstudio.base.display import perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.text.corpus import Corpus, build_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import Library
from lmstudio.text.tokenizer import Span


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

    def summary(self) -> dict[str, Any]:
        """Under the names of `score --json`."""
        names = ("loss", "perplexity", "bits_per_character", "tokens", "unknown", "unknown_rate")
        return {name: getattr(self, name) for name in (*names, "impossible")}


def total(scores: list[Score]) -> Score:
    return Score(
        sum(score.nats for score in scores),
        sum(score.tokens for score in scores),
        sum(score.unknown for score in scores),
        sum(score.characters for score in scores),
        next((score.impossible for score in scores if score.impossible), None),
    )


def score_ids(
    model: TextModel, ids: Ints, label: str = "Scoring"
) -> Task[tuple[float, int | None]]:
    """Minus the log probability of every token, and the position of the first impossible one."""
    architecture = model.architecture
    piece = (
        min(max(400_000_000 // architecture.parameters, 16), 1024)
        if architecture.neural
        else 1 << 16
    )
    state, nats, impossible = model.start(), 0.0, None
    for part in chunks(len(ids), piece):
        log_probs, state = model.core.score(state, ids[part])
        if impossible is None and not np.isfinite(log_probs).all():
            impossible = part.start + int(np.isfinite(log_probs).argmin())
        nats -= float(log_probs.sum())
        yield Progress(label, part.stop / len(ids))
    return (nats if impossible is None else math.inf), impossible


def read_as(model: TextModel, library: Library) -> Task[Corpus]:
    """A library in a model's own unit and cleaning, never cut short."""
    tokenizer = model.tokenizer
    options = TextOptions(tokenizer.unit, tokenizer.cleaning, tokenizer.lines)
    return build_corpus(library, options, tokenizer)


def score_documents(model: TextModel, corpus: Corpus) -> Task[dict[int, Score]]:
    """A score for each document that has tokens, by its number. Each starts afresh."""
    ids = corpus.encode(model.vocabulary)
    characters = [0] * len(corpus.library.documents)
    for block in corpus.blocks:
        characters[block.document] += model.tokenizer.count_characters(block.text, block.closed)
        yield Progress("Counting characters")
    scores = {}
    for number, document in enumerate(corpus.library.documents):
        start, stop = corpus.starts[number : number + 2]
        if stop > start:
            own = ids[start:stop]
            nats, zero = yield from score_ids(model, own, f"Scoring {document.name}")
            token = None if zero is None else corpus.types.tokens[corpus.ids[start + zero]]
            scores[number] = Score(nats, len(own), int((own == 0).sum()), characters[number], token)
    return scores


def score_library(model: TextModel, library: Library) -> Task[Score]:
    corpus = yield from read_as(model, library)
    return total(list((yield from score_documents(model, corpus)).values()))


@dataclass(frozen=True)
class Factor:
    """One token's part in the chain rule."""

    span: Span
    id: int
    log_prob: float
    rank: int  # 1 if it was the model's first choice
    expected: tuple[tuple[str, float], ...]  # the model's first choices, with their probabilities

    @property
    def probability(self) -> float:
        return math.exp(self.log_prob)

    @property
    def bits(self) -> float:
        return -self.log_prob / math.log(2) + 0.0  # adding zero turns -0.0 into 0.0


EXPLAIN_LIMIT = 20_000  # tokens


def explain(model: TextModel, text: str, closed: bool = True) -> Task[list[Factor]]:
    spans, ids = model.read(text, closed)
    if len(ids) > EXPLAIN_LIMIT:
        raise StudioError(
            f"This text has {len(ids):,} tokens, and at most {EXPLAIN_LIMIT:,} are shown one by "
            "one. Shorten it, or score it as a file."
        )
    state, factors = model.start(), []
    shown = min(3, len(model.vocabulary))
    for position, (span, token) in enumerate(zip(spans, ids.tolist(), strict=True)):
        log_probs = np.fmax(model.core.predict(state), -np.inf)  # an overflow counts as zero
        first = np.argpartition(-log_probs, shown - 1)[:shown]
        expected = tuple(
            (model.vocabulary.tokens[choice], math.exp(log_probs[choice]))
            for choice in first[np.argsort(-log_probs[first])]
        )
        rank = 1 + int((log_probs > log_probs[token]).sum())
        factors.append(Factor(span, token, float(log_probs[token]), rank, expected))
        state = model.core.advance(state, ids[position : position + 1])
        if position % 64 == 63:
            yield Progress("Scoring", position / len(ids))
    return factors


def summarise(model: TextModel, text: str, factors: list[Factor]) -> Score:
    return Score(
        -sum(factor.log_prob for factor in factors),
        len(factors),
        sum(factor.id == 0 for factor in factors),
        model.tokenizer.count_characters(text),
        next((factor.span.token for factor in factors if math.isinf(factor.log_prob)), None),
    )
