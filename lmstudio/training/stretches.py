"""The fixed, evenly spread part of the held-out text on which the live curve is measured."""

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.text.dataset import Dataset

LEAD_IN = 24  # tokens that each stretch reads, unscored, to fill its state
_ROWS = 32


def held_out_stretches(dataset: Dataset, most_tokens: int) -> tuple[Ints, int]:
    """Ids [time, rows], and how many time steps at the start are only context."""
    held_out = len(dataset.valid)
    tokens = min(most_tokens, held_out)
    rows = min(max(tokens // 128, 1), _ROWS)
    length = tokens // rows
    before = dataset.train[-LEAD_IN - 1 :]
    text = np.concatenate([before, dataset.valid]).astype(np.int64)
    starts = np.linspace(0, held_out - length, rows).astype(np.int64)
    return text[starts + np.arange(len(before) + length)[:, None]], len(before)
