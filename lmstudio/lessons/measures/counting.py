"""The probability of a sentence: from counts, and as a perplexity."""

import math

from lmstudio.base.tasks import finish
from lmstudio.inference.chain_rule import Sentence, explain_sentences
from lmstudio.inference.working import with_constant
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.surprise import cases_of


def _scored(seen: Evidence, constant: float) -> list[Sentence]:
    return finish(explain_sentences(with_constant(seen.model(), constant), seen.screen.typed))


@measure
def spellings(seen: Evidence) -> Facts:
    """Of a sentence, the same misspelt, and the last, which may be a new one."""
    right, wrong, *_ = sentences = _scored(seen, seen.screen.controls["evaluate.constant"])
    pairs = zip(right.factors, wrong.factors, strict=True)
    return {
        "wrong": wrong.score.perplexity,
        "right": right.score.perplexity,
        "new": sentences[-1].score.perplexity,
        "changed": sum(one.log_prob != other.log_prob for one, other in pairs),
        "zeros": sum(math.isinf(factor.log_prob) for factor in sentences[-1].factors),
        "vocabulary": len(seen.model().vocabulary),
    }


@measure
def best_constant(seen: Evidence) -> Facts:
    """For the last sentence."""
    constants = [digit * 10.0**power for power in range(-2, 4) for digit in (1, 2, 5)]
    found = {constant: _scored(seen, constant)[-1].score.perplexity for constant in constants}
    best = min(found, key=found.__getitem__)
    return {"lowest": found[best], "constant": best, "start": found[1000], "faint": found[0.01]}


@measure
def greatest_surprise(seen: Evidence, word: str = "") -> Facts:
    """And those at the two ends of a word, unless the student has typed over it."""
    nats = finish(cases_of(seen.model(), seen.text))["model"].nats
    facts = {"most": nats.max(), "chance": math.exp(-nats.max()), "least": nats.min()}
    if word and (at := seen.text.find(word)) >= 0:
        facts |= {"opening": nats[at], "closing": nats[at + len(word) - 1]}
    return facts


@measure
def mean_surprise(seen: Evidence) -> Facts:
    own = finish(cases_of(seen.model(), seen.text))["model"]
    below = round(100 * float((own.nats < own.cross_entropy).mean()))
    return {"perplexity": own.perplexity, "entropy": own.cross_entropy, "below": below}


@measure
def extremes(seen: Evidence) -> Facts:
    cases = finish(cases_of(seen.model(), seen.text))
    found = {case: cases[case].perplexity for case in ("uniform", "best", "worst", "model")}
    return found | {"vocabulary": len(seen.model().vocabulary)}
