"""How long a step takes, estimated from sizes and the processor's measured slowness.

An error of a third costs little: the schedule follows the real clock, and the best size has a
broad optimum.
"""

from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.training.plan import Hardware, Plan

_CANDIDATES = 900  # about what a sampled softmax looks at
_LOGIT = 50  # the softmax of one logit costs about as much as this many weights


def weights_met(model: NetworkArchitecture, sampled: bool = False) -> int:
    """How many weights each token is multiplied by."""
    width = model.embedding if model.tied else model.hidden
    return model.layer_weights + _logits(model, sampled) * width


def token_cost(model: NetworkArchitecture, sampled: bool = False) -> float:
    """Floating-point operations to train on one token: two a weight forward, four backward."""
    return 6.0 * (weights_met(model, sampled) + _LOGIT * _logits(model, sampled))


def step_seconds(operations: float, bptt: int, hardware: Hardware, precision: str) -> float:
    """A fixed price for the update and for each time step, and then the arithmetic."""
    halved = precision == "bfloat16" and hardware.bfloat16
    if hardware.device == "cpu":
        speed = (125e9 if halved else 65e9) * min(hardware.cores, 16) ** 0.75
        return float(hardware.slowness * (0.0015 + 0.00006 * bptt + operations / speed))
    speed = hardware.cores * (4e11 if halved else 1.5e11) if hardware.device == "cuda" else 8e11
    return float(0.002 + 0.00003 * bptt + operations / speed)


def plan_step_seconds(plan: Plan, hardware: Hardware) -> float:
    operations = token_cost(plan.neural, plan.sampled_softmax) * plan.batch * plan.bptt
    return step_seconds(operations, plan.bptt, hardware, plan.precision)


def _logits(model: NetworkArchitecture, sampled: bool) -> int:
    return min(model.vocabulary, _CANDIDATES) if sampled else model.vocabulary
