"""Gradients that explode or vanish on their way back through time."""

import math
from statistics import fmean

from lmstudio.inference.inspection import gradient_by_distance
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.text.reading.samples import RECALL_GAP, RECALL_KEYS

_CLIPPING, _CELLS = ("unclipped", "clipped"), ("tanh", "relu", "gru", "lstm")
_DISTANCE = 80


@measure
def peak_gradients(seen: Evidence) -> Facts:
    """And the percentage of the clipped run's points that lie below its limit."""
    norms = {
        key: [point.gradient_norm for point in seen.run(key).history() if point.gradient_norm]
        for key in _CLIPPING
    }
    limit = seen.run("clipped").manifest.plan.clip
    idle = 100 * fmean(norm < limit for norm in norms["clipped"])
    return {key: max(own) for key, own in norms.items()} | {"idle": idle}


@measure
def cells(seen: Evidence) -> Facts:
    found = {key: seen.perplexity(key) for key in _CELLS}
    return {"lowest": min(found.values()), **found}


@measure
def fading(seen: Evidence) -> Facts:
    norms = {key: gradient_by_distance(seen.model(key), seen.screen.typed) for key in _CELLS}
    return {key: math.log10(n[0] / max(n[_DISTANCE], 1e-45)) for key, n in norms.items()}


@measure
def remembered(seen: Evidence) -> Facts:
    def right(model: TextModel) -> int:
        greedy = SampleSettings(temperature=0, length=RECALL_GAP + 2)
        return sum(sample_text(model, key, greedy).endswith(f"={key}") for key in RECALL_KEYS)

    return {"tanh": right(seen.model("recall_tanh")), "gru": right(seen.model("recall_gru"))}
