"""The sizes that every network has, and what training needs to know of one."""

import math
from typing import Any, ClassVar

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.models.architecture import Architecture
from lmstudio.models.neural.graph import Graph
from lmstudio.models.sizes import Sizes, TextShape

Shapes = dict[str, tuple[int, ...]]


class NetworkArchitecture(Architecture, frozen=True, kw_only=True):
    trainable = True
    # For training/planning/auto.py: learning rates, and what else differs between families
    sgd_rate: ClassVar[float] = 1.0
    adam_rate: ClassVar[float] = 0.01
    matrix_rate: ClassVar[float] = 0.03  # for Muon and SOAP
    tokens_per_weight: ClassVar[float] = 5.5  # that a layer of 256 must read, or it is too big
    fewest_steps: ClassVar[int] = 2400  # a batch of 64 is faster, but must leave so many updates
    fresh_epochs: ClassVar[float] = 3  # over a text of characters before it needs dropout
    bfloat16_from: ClassVar[int] = 192  # units; smaller products gain less than converting costs
    sampling: ClassVar[str] = "sequential"

    embedding: int  # 0 feeds one-hot vectors
    hidden: int
    layers: int = 1
    tied: bool = False  # the decoder uses the embedding, through a projection if sizes differ

    def __post_init__(self) -> None:
        if not self.embedding and (self.tied or not self.one_hot):
            raise StudioError(
                tr(
                    "Tied weights and window networks need an embedding, and 0 means one-hot input."
                ),
                tr("Give an embedding size."),
                embedding=None,
            )

    @classmethod
    def settings(cls, given: Sizes) -> set[str]:
        return {"embedding", "hidden", "layers", "tied", "bptt"}

    def sizes(self) -> Sizes:
        return Sizes(self.embedding, self.hidden, self.layers, tied=self.tied)

    def layer_shapes(self) -> Shapes:
        """The weights between embedding and decoder, under torch's names for them."""
        raise NotImplementedError

    @property
    def activations(self) -> int:
        """Roughly the numbers that training keeps for each token of a batch."""
        raise NotImplementedError

    def network(self, dropout: float = 0.0, input_dropout: float = 0.0) -> Any:
        """The torch module that is trained, a `Network`. It has no weights yet."""
        raise NotImplementedError

    def graph(self, weights: Weights) -> Graph:
        """Reading one token, as plain data for other programs to run."""
        raise NotImplementedError

    def script(self) -> str:
        """The class `Body` of resources/script/train.txt: the same layers in plain PyTorch."""
        raise NotImplementedError

    @property
    def usual_adam_rate(self) -> float:
        return self.adam_rate * min(256 / self.hidden, 1)  # updates add up along a row

    @property
    def score_chunk(self) -> int:
        return min(max(400_000_000 // self.parameters, 16), 1024)

    def shapes(self) -> Shapes:
        shapes: Shapes = {}
        if self.embedding:
            shapes["embedding.weight"] = (self.vocabulary, self.embedding)
        shapes |= self.layer_shapes()
        if self.projected:
            shapes["decoder.projection"] = (self.embedding, self.hidden)
        if not self.tied:
            shapes["decoder.weight"] = (self.vocabulary, self.hidden)
        return shapes | {"decoder.bias": (self.vocabulary,)}

    @property
    def tables(self) -> set[str]:
        """The weights that have a row or a column for each token."""
        return {"embedding.weight", "decoder.weight", "decoder.bias"}

    @property
    def joined_matrices(self) -> list[tuple[str, ...]]:
        """Groups whose products are added up, so that each is really one wide matrix."""
        return []

    @property
    def layer_weights(self) -> int:
        return sum(math.prod(s) for name, s in self.shapes().items() if name not in self.tables)

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.shapes().values()))

    @property
    def projected(self) -> bool:
        return self.tied and self.embedding != self.hidden

    @property
    def summary(self) -> str:
        return f"{tr(self.label)} {f'{self.layers}×' * (self.layers > 1)}{self.hidden}"

    @property
    def exports(self) -> tuple[str, ...]:
        return (".onnx", ".py", "page")

    def memory(self, tokens: int) -> int:
        return 4 * (8 * self.parameters + tokens)  # with gradients, optimizer and saved copies

    def holds(self, weights: Weights) -> bool:
        shapes = {name: array.shape for name, array in weights.items()}
        return self.layers <= len(shapes) and shapes == self.shapes()


def common_sizes(given: Sizes, text: TextShape, narrow: int) -> dict[str, Any]:
    """An alphabet gets a `narrow` embedding. Words get a wide one, which the decoder shares
    (Press and Wolf, 2017)."""
    assert given.hidden
    embedding, hidden, words = given.embedding, given.hidden, text.large_vocabulary
    if embedding is None:
        embedding = min(hidden, max(128, hidden // 2)) if words else narrow
    tied = words and embedding > 0 if given.tied is None else given.tied
    sizes = {"embedding": embedding, "hidden": hidden, "layers": given.layers or 1, "tied": tied}
    return sizes | {"vocabulary": text.vocabulary, "eos": text.eos}
