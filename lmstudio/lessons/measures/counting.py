"""The probability of a sentence: from counts, and as a perplexity."""

import math

from lmstudio.base.tasks import finish
from lmstudio.inference.chain_rule import Sentence, explain_sentences
from lmstudio.inference.working import with_constant
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.surprise import cases_of

_HUGE = 1_000_000


def _scored(seen: Evidence, constant: float) -> list[Sentence]:
    return finish(
        explain_sentences(with_constant(seen.model("trigram"), constant), seen.screen.typed)
    )


@measure
def spellings(seen: Evidence) -> Facts:
    right, wrong = _scored(seen, 1)
    return {"wrong": wrong.score.perplexity, "right": right.score.perplexity}


@measure
def zeros(seen: Evidence) -> Facts:
    right, wrong = _scored(seen, 0)
    zeros = sum(math.isinf(factor.log_prob) for factor in wrong.factors)
    return {"zeros": zeros, "wrong": wrong.score.perplexity, "right": right.score.perplexity}


@measure
def drowned(seen: Evidence) -> Facts:
    right, wrong = (sentence.score.perplexity for sentence in _scored(seen, _HUGE))
    return {"right": right, "wrong": wrong, "vocabulary": len(seen.model("trigram").vocabulary)}


@measure
def greatest_surprise(seen: Evidence) -> Facts:
    nats = finish(cases_of(seen.model(), seen.text))["model"].nats
    return {"most": nats.max(), "chance": math.exp(-nats.max()), "least": nats.min()}


@measure
def mean_surprise(seen: Evidence) -> Facts:
    own = finish(cases_of(seen.model(), seen.text))["model"]
    return {"perplexity": own.perplexity, "entropy": own.cross_entropy}


@measure
def extremes(seen: Evidence) -> Facts:
    cases = finish(cases_of(seen.model(), seen.text))
    return {case: cases[case].perplexity for case in ("uniform", "best", "worst", "model")}
