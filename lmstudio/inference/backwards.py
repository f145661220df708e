"""The gradient of one token's loss, on its way back through the tokens before it."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.inference.backpropagation import through_time
from lmstudio.inference.inspection import GRADIENT_REACH, Inspection
from lmstudio.models.protocol import HasGradients, Unrolls
from lmstudio.text.tokenizers.protocol import Span

EMBEDDING = "embedding"  # the one band of a network that has no state


class Flow(NamedTuple):
    token: Span
    loss: float  # −log P(token | the tokens before it)
    earlier: list[Span]  # the nearest first
    norms: dict[str, Floats]  # for each state, the gradient's norm after each of those tokens


def gradient_flow(inspection: Inspection, position: int, reach: int = 60) -> Flow:
    model, ids = inspection.model, inspection.ids
    core, first, target = model.core, max(position - reach, 0), int(ids[position])

    def state_before(n: int) -> object:
        if isinstance(core, Unrolls):
            return inspection.state_before(n)
        return model.core.advance(model.start(), ids[:n])

    norms, read = {}, ids[first:position]
    if len(read) and isinstance(core, Unrolls):
        norms = through_time(core, state_before(first), read, target)
    elif len(read) and isinstance(core, HasGradients):
        own = core.gradient_by_distance(state_before(first), read, target)
        beyond = len(read) - len(own)  # tokens outside its window, which get no gradient
        norms = {EMBEDDING: np.pad(own.astype(float), (0, beyond))}
    loss = -float(model.core.predict(state_before(position))[target])
    return Flow(inspection.spans[position], loss, inspection.spans[first:position][::-1], norms)


def flow_beside(flow: Flow, other: Inspection) -> Flow:
    """Another model's flow over the same stretch of the text."""
    position = position_at(other, flow.token.start)
    first = position_at(other, [flow.token, *flow.earlier][-1].start)
    return gradient_flow(other, position, min(position - first, GRADIENT_REACH))


def position_at(inspection: Inspection, place: int) -> int:
    """The token that has this character of the text, however the model cuts it."""
    return max(bisect_right(inspection.spans, place, key=lambda span: span.start) - 1, 0)
