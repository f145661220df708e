"""How a vocabulary grows with the text, and what pruning it costs."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.stats.ngrams import NgramTable


@dataclass(frozen=True, eq=False)
class Growth:
    """Distinct tokens among the first so many, with Heaps' law: distinct ≈ k * tokens ** beta."""

    tokens: Ints
    distinct: Ints
    k: float | None
    beta: float | None


def vocabulary_growth(unigrams: NgramTable) -> Growth:
    return growth_from(unigrams.first, len(unigrams.corpus.ids))


def growth_from(first: Ints, total: int) -> Growth:
    """From the place where each distinct token first stands in a text of `total` tokens."""
    spread = np.concatenate([np.geomspace(1, total, 150), np.linspace(1, total, 150)])
    tokens = np.unique(spread.round().astype(np.int64))
    distinct = np.sort(first).searchsorted(tokens)
    fitted = tokens >= 100  # before that nearly every token is new
    if fitted.sum() < 10:
        return Growth(tokens, distinct, None, None)
    beta, intercept = np.polyfit(np.log(tokens[fitted]), np.log(distinct[fitted]), 1)
    return Growth(tokens, distinct, float(np.exp(intercept)), float(beta))


@dataclass(frozen=True, eq=False)
class Coverage:
    min_counts: Ints
    kept: Ints  # distinct tokens that reach each minimum count
    unknown: Floats  # the share of the text that would become <unk>


def coverage_curve(unigrams: NgramTable) -> Coverage:
    rising = unigrams.counts[::-1]
    min_counts = np.unique(
        np.append(np.arange(1, 11), np.geomspace(1, rising[-1], 100).astype(int))
    )
    dropped = rising.searchsorted(min_counts)
    lost = np.append(0, rising.cumsum(dtype=np.int64))
    return Coverage(min_counts, len(rising) - dropped, lost[dropped] / lost[-1])


@dataclass(frozen=True)
class Sparsity:
    order: int
    seen: int
    seen_once: int
    possible: int


def sparsity(table: NgramTable) -> Sparsity:
    once = int(np.count_nonzero(table.counts == 1))
    return Sparsity(table.order, len(table), once, table.corpus.distinct**table.order)
