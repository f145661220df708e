"""Predicting one step ahead and many: on numbers, and then on text."""

from lmstudio.base.tasks import finish
from lmstudio.inference.horizon import blind_accuracy, k_step_accuracy
from lmstudio.inference.scoring import read_as
from lmstudio.lessons.steps import BUNDLED, Evidence, Facts, Lesson, Scene, Step
from lmstudio.models.protocol import HasCounts
from lmstudio.runs.texts import training_text


def _one_step(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    return {"error": sine.error(sine.ahead(1)), "noise": sine.settings.noise}


def _unaided(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    return {"error": sine.error(sine.unaided), "one_step": sine.error(sine.ahead(1))}


def _horizons(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    near, far = sine.error(sine.ahead(1)), sine.error(sine.ahead(64))
    return {"times": far / near, "near": near, "far": far}


def _accuracy(seen: Evidence) -> Facts:
    saved = seen.saved(BUNDLED)
    dataset = finish(training_text(saved))
    assert dataset
    ids = finish(read_as(saved.model, dataset.held_out_library(""))).encode(saved.model.vocabulary)
    hits = 100 * finish(k_step_accuracy(saved.model, ids))
    return {"fourth": hits[3], "first": hits[0], "blind": 100 * blind_accuracy(ids)}


def _settling(seen: Evidence) -> Facts:
    model = seen.model("bigram")
    assert isinstance(model.core, HasCounts)
    start, space = model.vocabulary.encode(["q", " "]).tolist()
    near, far = (100 * float(model.core.after_steps(start, k)[space]) for k in (1, 20))
    return {"far": far, "near": near, "overall": 100 * float(model.core.unigram[space])}


SINE = Lesson(
    "sine",
    "Predicting a sequence",
    (
        Step(
            "sine.one_step",
            "One step ahead",
            "Before text, try numbers: sin(0.01 t) with noise, for t from 1 to 1,000. A small "
            "network reads the last τ = 4 values and predicts the next. It learns from the first "
            "600 only, by lowering its squared error.",
            Scene("sine", "one_step"),
            "The predictions follow the wave, even past t = 600. Change **Window τ** or **Noise**, "
            "and it learns again.",
            "What is its error past t = 600?",
            "It is {error}. The noise alone is {noise}, and nothing can predict that part.",
            _one_step,
        ),
        Step(
            "sine.unaided",
            "Fed its own predictions",
            "So far, each prediction had true values to go by. To look further ahead, the network "
            "must take its own predictions as if they were true. From t = 600 on, it now gets "
            "nothing else.",
            Scene("sine", "unaided"),
            "The line soon leaves the wave, and never finds it again.",
            "What is its error now?",
            "It is {error}, against {one_step} for one step ahead. Each small error goes into the "
            "next input.",
            _unaided,
        ),
        Step(
            "sine.horizons",
            "k steps ahead",
            "Between the two lies k-step prediction: start from true values, feed the network its "
            "own for k − 1 steps, and keep the k-th.",
            Scene("sine", "horizons"),
            "Four steps ahead is nearly as good as one. At 64, little of the wave is left.",
            "How many times as large is the error at k = 64 as at k = 1?",
            "It is {times} times as large: {far} against {near}.",
            _horizons,
            0.1,
        ),
    ),
)

ERRORS = Lesson(
    "errors",
    "Errors add up",
    (
        Step(
            "errors.horizon",
            "k characters ahead",
            "Text is no kinder than the sine. Here the bundled model guesses a character, takes "
            "its guess as true, and guesses again. The k-th guess is compared with stories that "
            "it never read.",
            Scene("evaluate", "horizon", (BUNDLED,)),
            "The accuracy soon falls to that of a blind guess, which always names the "
            "commonest character. Point at a dot to read it.",
            "What percentage of its guesses are right at k = 4?",
            "{fourth}% are, down from {first}% at k = 1. A blind guess gets {blind}%.",
            _accuracy,
            0.1,
        ),
        Step(
            "errors.chain",
            "Why: the start is forgotten",
            "A bigram model looks at one token only, so it is a Markov chain. Its distribution k "
            "steps ahead is exact: sum over every token in between. This one starts at `q`.",
            Scene("evaluate", "chain", ("bigram",), text="q"),
            "At k = 1 it is sure of `u`. Pull **Steps, k** up, and **After k** settles on "
            "**Overall**, wherever you start.",
            "At k = 20, what percentage does the space, ␣, get?",
            "It gets {far}%, and spaces are {overall}% of the text. At k = 1 it got {near}%.",
            _settling,
        ),
    ),
)
