"""Which earlier tokens mattered to a token, by a swap test that any model can take.

Each earlier token in turn is swapped for the one that the model found likeliest in its place, and
the rest is read again. Unlike leaving it out, that moves no other token, and the text stays likely.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmstudio.inference.next_token import Reading

REACH, PRETRAINED_REACH = 64, 32  # tokens; the work grows with the square of it


class Swap(NamedTuple):
    place: int
    instead: int  # the token that was put there
    before: float  # the probability of the token in question
    after: float

    @property
    def weight(self) -> float:
        """The share of the larger probability that the other lacks. Above 0 the token helped."""
        return (self.before - self.after) / (max(self.before, self.after) or 1)


def swaps(reading: Reading, place: int) -> Iterator[Swap]:
    """The nearest first, since those are quickest and mostly matter most."""
    model, ids = reading.model, reading.ids
    core, architecture = model.core, model.architecture
    reach = PRETRAINED_REACH if architecture.pretrained else REACH
    first = max(place - (reach if architecture.reach is None else architecture.reach), 0)
    states = [reading.state_before(first)]
    for n in range(first, place):
        states.append(core.advance(states[-1], ids[n : n + 1]))
    before = math.exp(core.predict(states.pop())[ids[place]])
    for n in reversed(range(first, place)):
        state = states.pop()
        rivals = np.nan_to_num(core.predict(state), nan=-1e30, neginf=-1e30)
        rivals[: model.vocabulary.specials] = rivals[ids[n]] = -np.inf
        swapped = np.append(rivals.argmax(), ids[n + 1 : place])
        after = math.exp(core.predict(core.advance(state, swapped))[ids[place]])
        if math.isfinite(before + after):
            yield Swap(n, int(swapped[0]), before, after)
