"""Predicting a noisy sine from its last τ values, one step ahead and many."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lmstudio.base.arrays import Floats
from lmstudio.base.language import tr
from lmstudio.base.settings import Settings, setting
from lmstudio.base.tasks import Progress, Task

LENGTH, TRAINED = 1000, 600  # values in all, and those that the network learns from
HORIZONS = (1, 4, 16, 64)
TIMES = np.arange(1, LENGTH + 1)
_HIDDEN, _EPOCHS, _BATCH, _RATE = 10, 10, 16, 0.05


@dataclass(frozen=True)
class SineSettings(Settings):
    tau: int = setting(4, "Window τ", "How many values back the network can see.", bounds=(1, 128))
    noise: float = setting(
        0.2, "Noise", "The standard deviation of what is added to the sine.", bounds=(0, 10)
    )
    draw: int = setting(
        0, "Seed", "Another seed gives other noise and other starting weights.", bounds=(0, 10**9)
    )


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Each prediction is as long as the series, with NaN where there is none."""

    settings: SineSettings
    series: Floats
    weights: tuple[Floats, ...]

    def next_value(self, windows: Floats) -> Floats:  # [..., τ] -> [...]
        w_1, b_1, w_2, b_2 = self.weights
        return np.asarray((windows @ w_1 + b_1).clip(min=0) @ w_2 + b_2)

    def ahead(self, k: int) -> Floats:
        """Each value from the τ true ones that end k steps before it."""
        windows = sliding_window_view(self.series[:-k], self.settings.tau)
        for _ in range(k):
            windows = np.c_[windows[:, 1:], self.next_value(windows)]
        return np.append(np.full(LENGTH - len(windows), np.nan), windows[:, -1])

    @cached_property
    def unaided(self) -> Floats:
        """From the end of the training part on, it sees only its own predictions."""
        values = self.series.copy()
        for t in range(TRAINED, LENGTH):
            values[t] = self.next_value(values[t - self.settings.tau : t])
        return np.where(TIMES > TRAINED, values, np.nan)

    def error(self, predicted: Floats) -> float:
        """The root of the mean squared error, on the values that it never learnt from."""
        return float(np.sqrt(np.mean((predicted - self.series)[TRAINED:] ** 2)))


def fit_sine(settings: SineSettings) -> Task[Forecaster]:
    yield Progress(tr("Training"))
    import torch

    random, tau = np.random.default_rng(settings.draw), settings.tau
    series = np.sin(0.01 * TIMES) + random.normal(0, settings.noise, LENGTH)
    examples = torch.tensor(sliding_window_view(series[:TRAINED], tau + 1).copy())
    starts = (
        random.uniform(-1, 1, (tau, _HIDDEN)) * (6 / (tau + _HIDDEN)) ** 0.5,  # Xavier's rule
        np.zeros(_HIDDEN),
        random.uniform(-1, 1, _HIDDEN) * (6 / (_HIDDEN + 1)) ** 0.5,
        np.zeros(()),
    )
    w_1, b_1, w_2, b_2 = weights = [torch.tensor(each, requires_grad=True) for each in starts]
    for epoch in range(_EPOCHS):
        yield Progress(tr("Training"), epoch / _EPOCHS)
        for batch in torch.split(examples[random.permutation(len(examples))], _BATCH):
            predicted = (batch[:, :-1] @ w_1 + b_1).relu() @ w_2 + b_2
            loss = (predicted - batch[:, -1]).square().mean()
            for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
                weight.data -= _RATE * gradient
    return Forecaster(settings, series, tuple(each.detach().numpy() for each in weights))
