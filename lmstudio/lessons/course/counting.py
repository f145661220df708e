"""The probability of a sentence: from counts, and as a perplexity."""

import math

from lmstudio.base.tasks import finish
from lmstudio.inference.chain_rule import Sentence, explain_sentences
from lmstudio.inference.working import with_constant
from lmstudio.lessons.steps import BUNDLED, Evidence, Facts, Lesson, Scene, Step
from lmstudio.lessons.surprise import cases_of

_TWO_SPELLINGS = "There was nobody in the kitchen.\nThere was nobody in the kitxhen."
_SENTENCE = "The kettle was on the stove."
_HUGE = 1_000_000


def _smoothed(constant: float) -> Scene:
    knobs = {"constant": constant}
    return Scene("evaluate", "sentences", ("trigram",), text=_TWO_SPELLINGS, knobs=knobs)


def _scored(seen: Evidence, constant: float) -> list[Sentence]:
    return finish(explain_sentences(with_constant(seen.model("trigram"), constant), _TWO_SPELLINGS))


def _spellings(seen: Evidence) -> Facts:
    right, wrong = _scored(seen, 1)
    return {"wrong": wrong.score.perplexity, "right": right.score.perplexity}


def _zeros(seen: Evidence) -> Facts:
    right, wrong = _scored(seen, 0)
    zeros = sum(math.isinf(factor.log_prob) for factor in wrong.factors)
    return {"zeros": zeros, "wrong": wrong.score.perplexity, "right": right.score.perplexity}


def _drowned(seen: Evidence) -> Facts:
    right, wrong = (sentence.score.perplexity for sentence in _scored(seen, _HUGE))
    return {"right": right, "wrong": wrong, "vocabulary": len(seen.model("trigram").vocabulary)}


def _greatest(seen: Evidence) -> Facts:
    nats = finish(cases_of(seen.model(BUNDLED), seen.text))["model"].nats
    return {"most": nats.max(), "chance": math.exp(-nats.max()), "least": nats.min()}


def _mean(seen: Evidence) -> Facts:
    own = finish(cases_of(seen.model(BUNDLED), seen.text))["model"]
    return {"perplexity": own.perplexity, "entropy": own.cross_entropy}


def _extremes(seen: Evidence) -> Facts:
    cases = finish(cases_of(seen.model(BUNDLED), seen.text))
    return {case: cases[case].perplexity for case in ("uniform", "best", "worst", "model")}


SMOOTHING = Lesson(
    "smoothing",
    "Counting, and why it needs smoothing",
    (
        Step(
            "smoothing.chain_rule",
            "The chain rule",
            "A sentence's probability is a product: that of each token, given those before it. A "
            "trigram model keeps only the last two, and gets each factor by counting in the "
            "stories. Here its tokens are characters.",
            _smoothed(1),
            "Each factor names two characters of context. In the second sentence, the spelling "
            "mistake is deep orange.",
            "What is the perplexity of the misspelt sentence?",
            "It is {wrong}, against {right} when it is spelt right. Lower means likelier.",
            _spellings,
        ),
        Step(
            "smoothing.none",
            "With no smoothing",
            "Laplace smoothing adds an imagined count ε to the real ones, so that nothing is "
            "impossible. Now ε is 0, and only the real counts are left.",
            _smoothed(0),
            "Click the `x`, and open **Count model's working**. The stories never have it after "
            "`it`.",
            "How many factors of the misspelt sentence are zero?",
            "Zero factors: {zeros}. One is enough to make the whole product zero, and the "
            "perplexity {wrong}. The other sentence has {right}.",
            _zeros,
            0,
        ),
        Step(
            "smoothing.too_much",
            "With too much",
            "Now ε is a million, and the imagined counts drown the real ones.",
            _smoothed(_HUGE),
            "The model has forgotten its context, and hardly tells the two spellings apart. Pull "
            "**Laplace's constant** back to find the best value.",
            "At a million, what is the perplexity of the first sentence?",
            "It is {right}, and the misspelt one has {wrong}. A blind guess would have "
            "{vocabulary}.",
            _drowned,
        ),
    ),
)

PERPLEXITY = Lesson(
    "perplexity",
    "From surprise to perplexity",
    (
        Step(
            "perplexity.surprise",
            "The surprise at each token",
            "A model gives each token of a text a probability p. Its surprise is −log p, with the "
            "natural logarithm: 0 for what it was sure of, and without limit for what it ruled "
            "out. You can type a sentence of your own.",
            Scene("surprise", "model", (BUNDLED,), text=_SENTENCE),
            "The start of a word is a surprise, and its end hardly is.",
            "What is the largest −log p in the sentence?",
            "It is {most}, for a token with p = {chance}. The smallest is {least}.",
            _greatest,
        ),
        Step(
            "perplexity.mean",
            "The mean, and its exponential",
            "The sum of the surprises grows with the length of a text, so take their mean. That "
            "is the cross-entropy, the loss that training lowers. Perplexity is exp of it.",
            Scene("surprise", "model", (BUNDLED,), text=_SENTENCE),
            "The level line is the mean. A few great surprises lift it above most of the tokens.",
            "What is the perplexity of the sentence?",
            "It is exp({entropy}) = {perplexity}. On average, the model is as unsure as if it "
            "chose among that many equally likely tokens.",
            _mean,
        ),
        Step(
            "perplexity.cases",
            "Best, worst and uniform",
            "Three imagined models set the scale. The best gives every right token p = 1. The "
            "worst gives one of them p = 0. The uniform one gives all tokens the same share.",
            Scene("surprise", "uniform", (BUNDLED,), text=_SENTENCE),
            "Click each row of the lower table. A useful model lies between the best and the "
            "uniform one.",
            "What is the perplexity of the uniform model?",
            "It is {uniform}, the size of the vocabulary. The best has {best}, the worst {worst}, "
            "and the trained model {model}.",
            _extremes,
            0.005,
        ),
    ),
)
