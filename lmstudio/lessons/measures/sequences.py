"""Predicting one step ahead and many: on numbers, and then on text."""

from lmstudio.base.tasks import finish
from lmstudio.inference.horizon import blind_accuracy, k_step_accuracy
from lmstudio.inference.scoring import read_as
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.models.protocol import HasCounts
from lmstudio.runs.texts import training_text


@measure
def one_step(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    return {"error": sine.error(sine.ahead(1)), "noise": sine.settings.noise}


@measure
def unaided(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    return {"error": sine.error(sine.unaided), "one_step": sine.error(sine.ahead(1))}


@measure
def horizons(seen: Evidence) -> Facts:
    sine = seen.forecaster
    assert sine
    near, far = sine.error(sine.ahead(1)), sine.error(sine.ahead(64))
    return {"times": far / near, "near": near, "far": far, "fourth": sine.error(sine.ahead(4))}


@measure
def accuracy_ahead(seen: Evidence) -> Facts:
    saved = seen.saved()
    dataset = finish(training_text(saved))
    assert dataset
    ids = finish(read_as(saved.model, dataset.held_out_library(""))).encode(saved.model.vocabulary)
    hits = 100 * finish(k_step_accuracy(saved.model, ids))
    return {
        "fourth": hits[3],
        "first": hits[0],
        "last": hits[-1],
        "blind": 100 * blind_accuracy(ids),
    }


@measure
def settling(seen: Evidence) -> Facts:
    """Of the commonest token, in percent."""
    model = seen.model()
    assert isinstance(model.core, HasCounts)
    start = int(model.vocabulary.encode([seen.screen.controls["evaluate.token"]])[0])
    near, far = (100 * model.core.after_steps(start, k) for k in (1, 20))
    overall = 100 * model.core.unigram
    token = overall.argmax()
    return {"far": far[token], "near": near[token], "overall": overall[token], "sure": near.max()}
