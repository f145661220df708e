"""How fast this processor is, from a moment's work with a small LSTM.

Laptops differ by a factor of five, which decides the size of model that a budget in seconds suits.
"""

import time
from collections import defaultdict
from dataclasses import replace

from lmstudio.training.costs import step_seconds
from lmstudio.training.plan import Hardware

_HIDDEN, _INPUTS, _BATCH, _STEPS = 192, 64, 32, 32
_ROUNDS, _MOST_TIMINGS = 5, 8
_OTHER_WORK = 1.3  # a whole step, beside its recurrent layer

_timings: dict[tuple[str, int], list[float]] = defaultdict(list)


def timed(hardware: Hardware, precision: str) -> Hardware:
    """With its `slowness` measured. A GPU is taken as it is estimated."""
    if hardware.device != "cpu":
        return hardware
    precision = "bfloat16" if hardware.bfloat16 and precision != "float32" else "float32"
    operations = 6 * 4 * _HIDDEN * (_HIDDEN + _INPUTS) * _BATCH * _STEPS
    expected = step_seconds(operations, _STEPS, replace(hardware, slowness=1), precision)
    # Training falls back to fewer threads if those are faster, so the same is tried here.
    threads = {min(hardware.cores, 4), max(min(hardware.cores, 4) // 2, 1)}
    seconds = min(layer_seconds(precision, each) for each in threads)
    return replace(hardware, slowness=_OTHER_WORK * seconds / expected)


def layer_seconds(precision: str, threads: int) -> float:
    """The best timing so far: the first often falls while the window is still counting words."""
    timings = _timings[precision, threads]
    if len(timings) < _MOST_TIMINGS:
        timings.append(_time_layer(precision, threads))
    return min(timings)


def _time_layer(precision: str, threads: int) -> float:
    import torch

    from lmstudio.training.processor import tuned_processor

    def filled(*shape: int) -> torch.Tensor:
        return torch.full(shape, 0.01, dtype=getattr(torch, precision), requires_grad=True)

    rows, times = 4 * _HIDDEN, []
    weights = [filled(rows, _INPUTS), filled(rows, _HIDDEN), filled(rows), filled(rows)]
    x, state = filled(_STEPS, _BATCH, _INPUTS), [filled(1, _BATCH, _HIDDEN)] * 2
    with tuned_processor(threads), torch.enable_grad():
        for _ in range(_ROUNDS):
            began = time.perf_counter()
            outputs = torch.lstm(x, state, weights, True, 1, 0.0, True, False, False)[0]
            torch.autograd.grad(outputs.sum(), weights)
            times.append(time.perf_counter() - began)
    return sorted(times)[1]  # the first rounds compile kernels, and any may be disturbed
