"""Gradients that explode or vanish on their way back through time."""

import math

from lmstudio.inference.inspection import gradient_by_distance
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.text.reading.samples import RECALL_GAP, RECALL_KEYS

_CLIPPING, _CELLS = ("unclipped", "clipped"), ("tanh", "relu", "gru", "lstm")
_DISTANCE = 80


@measure
def peak_gradients(seen: Evidence) -> Facts:
    histories = {key: seen.run(key).manifest.history for key in _CLIPPING}
    return {key: max(p.gradient_norm or 0.0 for p in own) for key, own in histories.items()}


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
