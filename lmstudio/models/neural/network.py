"""What the trainable networks share: tokens in at one end, logits out at the other."""

from collections.abc import Sequence
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from lmstudio.base.arrays import Weights
from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.models.neural.fast.dropout import dropout_mask
from lmstudio.models.neural.fast.softmax import linear_cross_entropy
from lmstudio.text.pairs import Row


class Network(nn.Module):
    """Built on the meta device, so that building one draws no random numbers.

    Calling it on ids [steps, batch] and a state gives features [steps, batch, hidden] and the
    next state. A state is one tensor, with the batch as its second dimension.
    """

    def __init__(self, model: NetworkArchitecture, dropout: float, input_dropout: float) -> None:
        super().__init__()
        self.architecture = model
        self.dropout, self.input_dropout = dropout, input_dropout
        self.generator = torch.Generator()  # private, so that runs repeat exactly
        self.share: tuple[slice, int] | None = None  # our rows of a batch that is shared out
        self.embedding, self.decoder = nn.ParameterDict(), nn.ParameterDict()
        for name, shape in sorted(model.shapes().items()):  # the order decides how norms round
            if (path := name.split("."))[0] in ("embedding", "decoder"):
                getattr(self, path[0])[path[1]] = nn.Parameter(torch.empty(shape, device="meta"))

    def load(self, weights: Weights, device: str = "cpu") -> Self:
        # `to_empty` would make torch import sympy, which takes seconds.
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        self.load_state_dict(tensors, assign=True)
        return self.to(device)

    def read(self, ids: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """As calling it, but for a text of any length."""
        return cast(tuple[Tensor, Tensor], self(ids, state))

    def read_replies(self, rows: Sequence[Row]) -> tuple[Tensor, Tensor]:
        """Of some examples, each token that counts and the features that are to predict it."""
        device = next(self.parameters()).device
        ids, counted = (  # [steps, batch], padded at the end, where no token sees it
            pad_sequence([torch.tensor(part.tolist()) for part in parts]).to(device)
            for parts in zip(*rows, strict=True)
        )
        features, _ = self.read(ids[:-1], self.empty_state(len(rows)))
        return features[counted[1:]], ids[1:][counted[1:]]

    def empty_state(self, batch: int) -> Tensor:
        raise NotImplementedError

    def embed(self, ids: Tensor) -> Tensor:  # [steps, batch] -> [steps, batch, inputs]
        if self.architecture.embedding:
            return self.drop(F.embedding(ids, self.embedding["weight"]), self.input_dropout)
        return F.one_hot(ids, self.architecture.vocabulary).to(self.decoder["bias"].dtype)

    def drop(self, x: Tensor, rate: float) -> Tensor:
        if not (self.training and rate):
            return x
        # Each shard draws the whole batch's mask, so sharing a batch out changes no result.
        rows, batch = self.share or (slice(None), x.shape[1])
        return x * dropout_mask((len(x), batch, x.shape[2]), rate, x, self.generator)[:, rows]

    def output_layer(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The input, weight and bias of the last product, for a loss that makes it by itself."""
        if self.architecture.projected:
            features = F.linear(features, self.decoder["projection"])
        owner = self.embedding if self.architecture.tied else self.decoder
        return features, owner["weight"], self.decoder["bias"]

    def cross_entropy(self, features: Tensor, labels: Tensor) -> Tensor:
        """The loss: `F.cross_entropy(self.logits(features), labels)`, the mean of -log P(label)."""
        return linear_cross_entropy(*self.output_layer(features), labels)

    def logits(self, features: Tensor) -> Tensor:  # [..., hidden] -> [..., vocabulary]
        return F.linear(*self.output_layer(features))
