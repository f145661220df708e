"""How long a step takes, estimated from sizes alone.

Nothing is measured, so the same request always gives the same plan. An error of a factor of two
costs little: the schedule follows the real clock, and the best size has a broad optimum.
"""

import math

from lmstudio.models.architecture import Architecture
from lmstudio.training.plan import Hardware

_CANDIDATES = 1300  # about what a sampled softmax looks at, with the measuring of the full one
_LOGIT = 40  # the softmax of one logit costs about as much as this many weights


def token_cost(model: Architecture, sampled: bool = False) -> float:
    """Floating-point operations to train on one token: six for each weight that it meets."""
    shapes = model.shapes()
    weights = sum(
        math.prod(shape)
        for name, shape in shapes.items()
        if name.startswith("layers") or name == "decoder.projection"
    )
    if not model.embedding:  # a one-hot vector is looked up
        weights -= math.prod(shapes["layers.0.weight_ih_l0"])
    logits = min(model.vocabulary, _CANDIDATES) if sampled else model.vocabulary
    return 6.0 * (weights + logits * ((model.embedding if model.tied else model.hidden) + _LOGIT))


def step_seconds(operations: float, bptt: int, hardware: Hardware, precision: str) -> float:
    """A fixed price for each time step and for the update, and then the arithmetic."""
    halved = precision == "bfloat16" and hardware.bfloat16
    if hardware.device == "cpu":
        speed = (125e9 if halved else 65e9) * min(hardware.cores, 16) ** 0.75
        return 0.0015 + 0.00006 * bptt + operations / speed
    speed = hardware.cores * (4e11 if halved else 1.5e11) if hardware.device == "cuda" else 8e11
    return 0.002 + 0.00003 * bptt + operations / speed
