"""Names for the arrays that pass between layers, and walking them in pieces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Weights = dict[str, NDArray[Any]]

CHUNK = 1 << 20  # small enough that temporaries stay cheap and a cancel is noticed soon


def chunks(length: int, size: int = CHUNK) -> Iterator[slice]:
    for start in range(0, length, size):
        yield slice(start, min(start + size, length))


def tally(ids: Ints, size: int) -> Ints:
    """How often each id occurs. `bincount` alone would widen all of `ids` to 64 bits at once."""
    if ids.dtype == np.uint8 and len(ids) > CHUNK and ids.flags.contiguous:  # two at a time
        pairs = tally(ids[: len(ids) // 2 * 2].view(np.uint16), 1 << 16).reshape(256, 256)
        last = np.bincount(ids[len(ids) // 2 * 2 :], minlength=max(size, 256))
        last[:256] += pairs.sum(axis=0) + pairs.sum(axis=1)
        return last[:size]
    counts = np.zeros(size, np.int64)
    for part in chunks(len(ids), max(CHUNK, size)):
        counts += np.bincount(ids[part], minlength=size)
    return counts


def ranges(starts: Ints, stops: Ints) -> Ints:
    """Every number from each start up to its stop, in one array."""
    lengths = stops - starts
    return np.asarray(np.arange(lengths.sum()) + (stops - lengths.cumsum()).repeat(lengths))


def find_sorted(table: Ints, keys: Ints) -> Ints:
    """Where each key stands in a sorted table, or -1."""
    if not len(table):
        return np.full(len(keys), -1, np.int64)
    places = np.minimum(np.searchsorted(table, keys), len(table) - 1)
    return np.where(table[places] == keys, places, -1)


def common_prefix(first: Ints, second: Ints) -> int:
    """How many ids the two begin with alike."""
    length = min(len(first), len(second))
    return int(np.append(first[:length] == second[:length], False).argmin())
