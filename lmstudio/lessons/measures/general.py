"""The measures of any model, among which a teacher chooses."""

from lmstudio.base.display import perplexity
from lmstudio.base.language import mark
from lmstudio.base.tasks import finish
from lmstudio.inference.scoring import score_library
from lmstudio.lessons.evidence import Evidence, Facts, measure, unmeasurable
from lmstudio.runs.texts import training_text

GENERAL = {
    "held_out_perplexity": mark("Held-out perplexity"),
    "training_perplexity": mark("Training perplexity"),
    "bits_per_character": mark("Bits per character"),
    "parameters": mark("Parameters"),
    "vocabulary_size": mark("Size of the vocabulary"),
}


@measure
def held_out_perplexity(seen: Evidence, model: str = "") -> Facts:
    saved = seen.saved(model)
    if (loss := saved.run.valid_loss if saved.run else saved.origin.valid_loss) is None:
        raise unmeasurable()
    return {"value": perplexity(loss)}


@measure
def training_perplexity(seen: Evidence, model: str = "") -> Facts:
    return {"value": seen.perplexity(model, "train")}


@measure
def bits_per_character(seen: Evidence, model: str = "") -> Facts:
    """On its held-out text."""
    saved = seen.saved(model)
    if not (dataset := finish(training_text(saved))):
        raise unmeasurable()
    score = finish(score_library(saved.model, dataset.held_out_library("")))
    return {"value": score.bits_per_character}


@measure
def parameters(seen: Evidence, model: str = "") -> Facts:
    return {"value": seen.model(model).size}


@measure
def vocabulary_size(seen: Evidence, model: str = "") -> Facts:
    return {"value": len(seen.model(model).vocabulary)}


@measure
def perplexities(seen: Evidence, **runs: str) -> Facts:
    """Each run's held-out perplexity, as the fact of the keyword's name."""
    return {fact: seen.perplexity(key) for fact, key in runs.items()}
