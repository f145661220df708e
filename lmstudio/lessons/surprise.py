"""From the −log p of each token to cross-entropy and perplexity, and to bits for each word."""

import math
from dataclasses import dataclass

import numpy as np
import regex

from lmstudio.base.arrays import Floats
from lmstudio.base.display import perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Task
from lmstudio.inference.chain_rule import Factor, explain_sentences
from lmstudio.inference.model import TextModel

CASES = {
    "model": mark("The trained model"),
    "best": mark("Best: sure, and right"),
    "uniform": mark("Uniform: a blind guess"),
    "worst": mark("Worst: one token ruled out"),
}


@dataclass(frozen=True, eq=False)
class Surprises:
    tokens: list[str]
    nats: Floats  # −log p of each

    @property
    def cross_entropy(self) -> float:
        return float(self.nats.mean())

    @property
    def perplexity(self) -> float:
        return perplexity(self.cross_entropy)


def cases_of(model: TextModel, text: str) -> Task[dict[str, Surprises]]:
    """The model's surprises at a text, and those of three imagined models."""
    factors = yield from _factors(model, text)
    own = np.array([-factor.log_prob for factor in factors])
    nats = {
        "model": own,
        "best": np.zeros(len(own)),
        "uniform": np.full(len(own), math.log(len(model.vocabulary))),
        "worst": np.where(np.arange(len(own)) == own.argmax(), np.inf, 0),  # all else is right
    }
    return {case: Surprises([f.span.token for f in factors], nats[case]) for case in CASES}


def words_of(text: str) -> list[str]:
    """Each with the space before it, so that together they are the text."""
    return [str(word) for word in regex.findall(r"\s*\S+(?:\s+$)?", text)]


def bits_by_word(model: TextModel, text: str) -> Task[Floats]:
    """Models that cut a text into other tokens can still be compared on whole words."""
    factors = yield from _factors(model, text)
    stops = np.cumsum([len(word) for word in words_of(text)])
    owners = stops.searchsorted([factor.span.stop for factor in factors])
    return np.asarray(np.bincount(owners, [factor.bits for factor in factors], len(stops)), float)


def _factors(model: TextModel, text: str) -> Task[list[Factor]]:
    if not (sentences := (yield from explain_sentences(model, text, by_line=False))):
        raise StudioError(tr("There is no sentence to score."), tr("Type one."))
    return sentences[0].factors
