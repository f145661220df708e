"""What the trainable networks share: tokens in at one end, logits out at the other."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lmstudio.models.architecture import Architecture

NetworkState = list[tuple[Tensor, ...]]


class Network(nn.Module):
    """Built on the meta device, so that building one draws no random numbers."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        self.architecture = architecture
        self.dropout = dropout
        self.generator: torch.Generator | None = None  # private, so that runs repeat exactly
        shapes = architecture.shapes()
        self.embedding = _parameters(shapes, "embedding.")
        self.decoder = _parameters(shapes, "decoder.")

    def embed(self, ids: Tensor) -> Tensor:  # [steps, batch] -> [steps, batch, inputs]
        if self.architecture.embedding:
            return self.drop(F.embedding(ids, self.embedding["weight"]))
        return F.one_hot(ids, self.architecture.vocabulary).to(self.decoder["bias"].dtype)

    def drop(self, x: Tensor) -> Tensor:
        if not (self.training and self.dropout):
            return x
        keep = torch.rand(x.shape, generator=self.generator, device=x.device) >= self.dropout
        return x * keep / (1 - self.dropout)

    def logits(self, features: Tensor) -> Tensor:  # [..., hidden] -> [..., vocabulary]
        if self.architecture.projected:
            features = F.linear(features, self.decoder["projection"])
        owner = self.embedding if self.architecture.tied else self.decoder
        return F.linear(features, owner["weight"], self.decoder["bias"])


def _parameters(shapes: dict[str, tuple[int, ...]], prefix: str) -> nn.ParameterDict:
    return nn.ParameterDict(
        {
            name.removeprefix(prefix): nn.Parameter(torch.empty(shape, device="meta"))
            for name, shape in shapes.items()
            if name.startswith(prefix)
        }
    )
