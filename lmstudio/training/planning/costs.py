"""How long a step takes: estimated from its sizes, and scaled by timing a small LSTM.

Laptops differ by a factor of five. That says how long a run will take, and which size of model a
budget in seconds suits. There an error costs little, since the schedule follows the clock.
"""

import time
from dataclasses import replace
from statistics import fmean

from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.training.plan import Hardware, Plan

_CANDIDATES = 900  # about what a sampled softmax looks at
_LOGIT = 50  # the softmax of one logit costs about as much as this many weights
_HIDDEN, _INPUTS, _BATCH, _STEPS = 192, 64, 32, 32  # of the LSTM that is timed
_TIMING = 0.3  # seconds; in less, it is chance how often another program gets the core
_FRESH = 10  # seconds for which a timing is trusted, since other programs come and go
_OTHER_WORK = 1.3  # the time of a whole step over that of its recurrent layer

_timings: dict[str, tuple[float, float]] = {}  # by precision: when it was taken, and its seconds


def weights_per_token(model: NetworkArchitecture, sampled: bool = False) -> int:
    """How many weights each token is multiplied by."""
    width = model.embedding if model.tied else model.hidden
    return model.layer_weights + _logits(model, sampled) * width


def token_cost(model: NetworkArchitecture, sampled: bool = False) -> float:
    """Floating-point operations to train on one token: two a weight forward, four backward."""
    if model.pretrained:  # its own weights need no gradient
        return 4.0 * model.parameters
    return 6.0 * (weights_per_token(model, sampled) + _LOGIT * _logits(model, sampled))


def step_seconds(cost: float, batch: int, bptt: int, hardware: Hardware, precision: str) -> float:
    """A fixed overhead for the update and for each time step, plus operations over FLOP/s."""
    operations = cost * batch * bptt
    half = precision == "bfloat16" and hardware.bfloat16
    if hardware.device == "cpu":
        cores = min(hardware.cores, max(batch // 8, 1), 16)  # each needs some rows of the batch
        speed = (125e9 if half else 65e9) * cores**0.75
        return float(hardware.slowness * (0.0015 + 0.00006 * bptt + operations / speed))
    speed = hardware.cores * (4e11 if half else 1.5e11) if hardware.device == "cuda" else 8e11
    return float(0.002 + 0.00003 * bptt + operations / speed)


def plan_step_seconds(plan: Plan, hardware: Hardware) -> float:
    cost, rows, steps = token_cost(plan.neural, plan.sampled_softmax), plan.batch, plan.bptt
    if plan.neural.pretrained:  # the cores share all its tokens, not only the rows
        rows, steps = rows * steps, 1
    seconds = step_seconds(cost, rows, steps, hardware, plan.precision)
    return seconds + loose_seconds(plan.neural, steps, hardware)


def loose_seconds(model: NetworkArchitecture, bptt: int, hardware: Hardware) -> float:
    """What a step takes longer for a typed cell. A GPU waits for each small operation to start."""
    each = 8e-6 * hardware.slowness if hardware.device == "cpu" else 1.2e-5
    return each * model.loose_operations * bptt


def _logits(model: NetworkArchitecture, sampled: bool) -> int:
    return min(model.vocabulary, _CANDIDATES) if sampled else model.vocabulary


def timed(hardware: Hardware, precision: str) -> Hardware:
    """With its `slowness` measured. A GPU is taken as it is estimated."""
    if hardware.device != "cpu":
        return hardware
    precision = "bfloat16" if hardware.bfloat16 and precision != "float32" else "float32"
    cost, one_core = 6 * 4 * _HIDDEN * (_HIDDEN + _INPUTS), replace(hardware, cores=1, slowness=1)
    expected = step_seconds(cost, _BATCH, _STEPS, one_core, precision)
    return replace(hardware, slowness=_OTHER_WORK * layer_seconds(precision) / expected)


def layer_seconds(precision: str) -> float:
    if precision not in _timings or time.monotonic() - _timings[precision][0] > _FRESH:
        _timings[precision] = time.monotonic(), _time_layer(precision)
    return _timings[precision][1]


def _time_layer(precision: str) -> float:
    import torch

    from lmstudio.training.hardware.threads import cpu_threads

    def filled(*shape: int) -> torch.Tensor:
        return torch.full(shape, 0.01, dtype=getattr(torch, precision), requires_grad=True)

    rows, times = 4 * _HIDDEN, list[float]()
    weights = [filled(rows, _INPUTS), filled(rows, _HIDDEN), filled(rows), filled(rows)]
    x, state = filled(_STEPS, _BATCH, _INPUTS), [filled(1, _BATCH, _HIDDEN)] * 2
    with cpu_threads(1), torch.enable_grad():
        while len(times) < 4 or sum(times[2:]) < _TIMING:
            began = time.perf_counter()
            outputs = torch.lstm(x, state, weights, True, 1, 0.0, True, False, False)[0]
            torch.autograd.grad(outputs.sum(), weights)
            times.append(time.perf_counter() - began)
    return fmean(times[2:])  # the first rounds compile kernels
