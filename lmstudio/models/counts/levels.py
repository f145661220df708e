"""N-gram counts in sorted arrays.

An n-gram is a context, which is an (n-1)-gram, and one more token. Its key is
`place of the context in the level below * vocabulary + token`. So keys never overflow, whatever
the order, and all that follows one context stands together.

Read by lines, the end of one line is the start-of-sentence context of the next, and no context
reaches back past it.
"""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Ints, Weights, tally
from lmstudio.base.tasks import Progress, Task

_COLUMNS = ("keys", "counts", "histories")


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order. The first level has every token, seen or not."""

    keys: Ints
    counts: Ints
    histories: Ints  # distinct tokens seen before it, plus its occurrences with nothing before


def count_levels(
    ids: Ints, vocabulary: int, order: int, eos: int | None = None, seams: Ints | None = None
) -> Task[list[Level]]:
    """`seams` are positions at which a new file begins; no n-gram runs across one."""
    begins = np.zeros(len(ids), bool)
    begins[0] = True
    if seams is not None:
        begins[seams] = True
    if eos is not None:
        begins[1:] |= ids[:-1] == eos
    keys, counts = np.arange(vocabulary), tally(ids, vocabulary)
    nodes = ids.astype(np.int64)  # the place of the n-gram that ends at each position, or -1
    levels = []
    for n in range(2, order + 1):
        yield Progress(f"Counting {n}-grams", (n - 2) / (order - 1))
        contexts = np.roll(nodes, 1)
        contexts[begins] = eos if n == 2 and eos is not None else -1
        whole = contexts >= 0
        longer, places, longer_counts = np.unique(
            contexts[whole] * vocabulary + ids[whole], return_inverse=True, return_counts=True
        )
        suffixes = np.empty(len(longer), np.int64)
        suffixes[places] = nodes[whole]
        unextended = nodes[~whole & (nodes >= 0)]
        histories = tally(suffixes, len(keys)) + tally(unextended, len(keys))
        levels.append(Level(keys, counts, histories))
        keys, counts = longer, longer_counts
        nodes = np.full(len(ids), -1)
        nodes[whole] = places
    return [*levels, Level(keys, counts, counts)]


def to_weights(levels: list[Level]) -> Weights:
    return {
        f"{n}.{column}": getattr(level, column).astype(np.int64 if column == "keys" else np.int32)
        for n, level in enumerate(levels, 1)
        for column in _COLUMNS
    }


def from_weights(weights: Weights, order: int) -> list[Level]:
    return [Level(*(weights[f"{n}.{column}"] for column in _COLUMNS)) for n in range(1, order + 1)]
