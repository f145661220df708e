"""The embeddings of the commonest tokens at some steps of a run, to replay how they formed."""

from pathlib import Path

import numpy as np
import safetensors.numpy

from lmstudio.base.arrays import Floats, Ints
from lmstudio.inference.embedding_map import mapped_count

MOST = 40
SPACING = 1.3  # each comes at this many times the steps of the last: most change comes early


class Snapshots:
    """The map shows only directions, and for those a byte to a number is enough."""

    def __init__(self, by_step: dict[int, Ints] | None = None) -> None:
        self.by_step = by_step or {}  # each [tokens, width]

    @classmethod
    def read(cls, path: Path, before: int) -> "Snapshots":
        """Those before a step. A run whose file is missing or damaged just has none."""
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
            pairs = zip(map(int, arrays["steps"]), arrays["directions"], strict=True)
            return cls({step: each for step, each in pairs if step < before})
        except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
            return cls()

    def is_due(self, step: int) -> bool:
        return step > SPACING * max(self.by_step, default=-1)

    def add(self, step: int, embeddings: Floats) -> None:
        rows = np.nan_to_num(embeddings[: mapped_count(embeddings)])
        largest = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12)
        new = np.rint(rows / largest * 127).astype(np.int8)
        alike = {at: each for at, each in self.by_step.items() if each.shape == new.shape}
        self.by_step = alike | {step: new}
        if len(self.by_step) > MOST:  # in so long a run, the first few steps show nothing
            del self.by_step[list(self.by_step)[1]]

    def to_bytes(self) -> bytes:
        steps, directions = np.array(list(self.by_step)), np.stack(list(self.by_step.values()))
        return safetensors.numpy.save({"steps": steps, "directions": directions})
