"""A pretrained model as the training loop sees a network: its only parameters are the adapters.

LoRA (Hu and others, 2021) leaves each matrix W as it is and learns a thin pair beside it, so that
the layer computes W x + 2 B A x. B starts at zero, so training starts from the published model.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lmstudio.base.arrays import Weights
from lmstudio.models.neural.network import Network
from lmstudio.models.pretrained.config import PretrainedConfig
from lmstudio.models.pretrained.loading import adapters_of, module_of
from lmstudio.models.pretrained.packing import can_pack, pack
from lmstudio.text.pairs import Row
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer


class AdapterNetwork(Network):
    """Its features are the logits, since models differ in what follows their last matrix."""

    architecture: PretrainedConfig

    def load(self, weights: Weights, device: str = "cpu") -> Self:
        base = self.architecture.base
        self.model = module_of(base, self.architecture.rank, weights, device)
        opening = PretrainedTokenizer(base=base).pieces.opening
        self._opening = torch.tensor(opening, dtype=torch.long, device=device)
        return self

    def named_parameters(self, *_: Any, **__: Any) -> Iterator[tuple[str, nn.Parameter]]:
        return iter(adapters_of(self.model).items())

    def train(self, mode: bool = True) -> Self:
        """The model's own dropout stays off: it draws from the global generator."""
        self.training = mode
        return self

    def empty_state(self, batch: int) -> Tensor:
        return torch.zeros(1, batch, 1, device=self._opening.device)

    def forward(self, ids: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.model(self._with_bos(ids), use_cache=False).logits
        return logits[:, -len(ids) :].transpose(0, 1), state  # [steps, batch, vocabulary]

    def read(self, ids: Tensor, state: Any) -> tuple[Tensor, Any]:
        """After the first call, the state is the ids in the window with their keys and values."""
        before, cache = (ids[:0], None) if isinstance(state, Tensor) else state
        text, logits = torch.cat([before, ids]), []
        for window, known in self.architecture.windows(len(before), len(text)):
            cache, part = None if window.start else cache, text[window]  # a slide starts afresh
            rows = self._with_bos(part) if cache is None else part[known:].T
            output = self.model(rows, cache=cache, use_cache=True)
            logits.append(output.logits[:, known - len(part) :].transpose(0, 1))
            cache = output.get("cache")
        return torch.cat(logits), (text[self.architecture.window_start(len(text)) :], cache)

    def read_replies(self, rows: Sequence[Row]) -> tuple[Tensor, Tensor]:
        """The logits are a fifth of the work, so they are made only where they count."""
        if not can_pack(self.model.config):
            return super().read_replies(rows)
        opening = self._opening.cpu().numpy()
        opened = [
            Row(np.append(opening, ids), np.append(opening < 0, counted)) for ids, counted in rows
        ]
        ids, positions, sees, asked, labels = (
            torch.from_numpy(each).to(self._opening.device) for each in pack(opened)
        )
        mask = torch.where(sees, 0.0, torch.finfo(torch.bfloat16).min)[None, None]
        output = self.model(
            ids[None],
            attention_mask=mask,
            position_ids=positions[None],
            logits_to_keep=asked,
            use_cache=False,
        )
        return output.logits[0], labels

    def _with_bos(self, ids: Tensor) -> Tensor:  # [steps, batch] -> [batch, opening + steps]
        return torch.cat([self._opening.expand(ids.shape[1], -1), ids.T], dim=1)

    def cross_entropy(self, features: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(features.float(), labels)
