"""The held-out loss while training: the full softmax on a fixed, evenly spread part of the text."""

import math
from collections.abc import Generator

import torch

from lmstudio.text.dataset import Dataset
from lmstudio.training.hardware.precision import autocast
from lmstudio.training.hardware.threads import cpu_threads
from lmstudio.training.learner import Learner
from lmstudio.training.stretches import held_out_stretches

_PIECE_PRODUCTS = 4_000_000_000  # multiplications between two chances to stop


class Validation:
    """Many stretches are read side by side, which is far faster than one long one."""

    def __init__(self, learner: Learner, dataset: Dataset, most_tokens: int) -> None:
        self._network, self._plan = learner.result, learner.plan
        ids, context = held_out_stretches(dataset, most_tokens)
        self._ids = torch.from_numpy(ids).to(learner.plan.device)  # [time, rows]
        self._lead_in = context - 1
        self.tokens = ids[context:].size

    def loss(self, threads: int) -> Generator[None, None, float]:
        network, (steps, rows) = self._network, self._ids.shape
        piece = min(max(_PIECE_PRODUCTS // (rows * network.architecture.parameters), 1), 256)
        state, nats = network.empty_state(rows), self._ids.new_zeros((), dtype=torch.float32)
        for first in range(0, steps - 1, piece):
            if first:
                yield None
            ids, unscored = self._ids[first : first + piece + 1], max(self._lead_in - first, 0)
            network.eval()
            with cpu_threads(threads), torch.no_grad(), autocast(self._plan):
                features, state = network.read(ids[:-1], state)
                if len(labels := ids[1 + unscored :].flatten()):
                    loss = network.cross_entropy(features[unscored:].flatten(0, 1), labels)
                    nats += loss * len(labels)
            network.train()
        return nats.item() / self.tokens if self.tokens else math.nan
