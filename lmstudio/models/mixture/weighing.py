"""Choosing the network's share, from each part's log probabilities of the held-out tokens."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats

_STEPS = 40  # of the curve
_MARGIN = 1e-4  # neither part is dropped altogether, so neither can make a token impossible


@dataclass(frozen=True)
class Weighing:
    weight: float  # the network's share of the model that is kept; with a gate, its mean share
    halves: tuple[float, float]  # the best fixed weight against counts alone, for each half
    loss: float  # of each half under what was fitted on the other, so no token chooses its own
    curve: tuple[float, ...]  # the loss without memory, at evenly spaced weights from 0 to 1
    memory: float = 0.0  # its mean share

    @property
    def counts_loss(self) -> float:
        return self.curve[0]

    @property
    def network_loss(self) -> float:
        return self.curve[-1]


def mix(network: Floats, counts: Floats, weight: float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.logaddexp(network + np.log(weight), counts + np.log(1 - weight)))


def weigh(network: Floats, counts: Floats) -> Weighing:
    first, second = zip(np.array_split(network, 2), np.array_split(counts, 2), strict=True)
    halves = best_weight(*first), best_weight(*second)
    crossed = np.concatenate([mix(*first, halves[1]), mix(*second, halves[0])])
    curve = (-float(mix(network, counts, n / _STEPS).mean()) for n in range(_STEPS + 1))
    return Weighing(best_weight(network, counts), halves, -float(crossed.mean()), tuple(curve))


def best_weight(network: Floats, counts: Floats) -> float:
    """The log likelihood is concave in the weight, so halving finds where its slope is zero."""
    larger = np.maximum(network, counts)
    p, q = np.exp(network - larger), np.exp(counts - larger)
    low, high = _MARGIN, 1 - _MARGIN
    for _ in range(20):
        weight = (low + high) / 2
        slope = ((p - q) / (q + weight * (p - q))).sum()
        if not slope:
            break
        low, high = (weight, high) if slope > 0 else (low, weight)
    return round(weight, 4)
