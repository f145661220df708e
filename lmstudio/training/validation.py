"""The held-out loss while training: the full softmax on a fixed, evenly spread part of the text."""

from collections.abc import Generator

import numpy as np
import torch

from lmstudio.models.kernels.softmax import linear_cross_entropy
from lmstudio.text.dataset import Dataset
from lmstudio.training.learner import Learner
from lmstudio.training.processor import tuned_processor

LEAD_IN = 24  # tokens that each stretch reads, unscored, to fill its state
_ROWS = 32
_PIECE_PRODUCTS = 4_000_000_000  # multiplications between two chances to stop


class Validation:
    """Many stretches are read side by side, which is far faster than one long one."""

    def __init__(self, learner: Learner, dataset: Dataset, most_tokens: int) -> None:
        self._learner = learner
        held_out = len(dataset.valid)
        tokens = min(most_tokens, held_out)
        rows = min(max(tokens // 128, 1), _ROWS)
        length = tokens // rows
        text = np.concatenate([dataset.train[-LEAD_IN - 1 :], dataset.valid]).astype(np.int64)
        self._lead_in = len(text) - held_out - 1
        starts = np.linspace(0, held_out - length, rows).astype(np.int64)
        places = starts + np.arange(self._lead_in + length + 1)[:, None]
        self._ids = torch.from_numpy(text[places]).to(learner.plan.device)  # [time, rows]
        self.tokens = rows * length

    def loss(self, threads: int) -> Generator[None, None, float]:
        network, (steps, rows) = self._learner.network, self._ids.shape
        piece = min(max(_PIECE_PRODUCTS // (rows * network.architecture.parameters), 1), 256)
        state, nats = network.empty_state(rows), self._ids.new_zeros((), dtype=torch.float32)
        for first in range(0, steps - 1, piece):
            if first:
                yield None
            ids, unscored = self._ids[first : first + piece + 1], max(self._lead_in - first, 0)
            network.eval()
            with tuned_processor(threads), torch.no_grad(), self._learner.precision():
                features, state = network(ids[:-1], state)
                if len(labels := ids[1 + unscored :].flatten()):
                    layer = network.output_layer(features[unscored:].flatten(0, 1))
                    nats += linear_cross_entropy(*layer, labels) * len(labels)
            network.train()
        return nats.item() / self.tokens
