"""A model's kind and sizes, from which the names and shapes of its weights follow."""

import math
from dataclasses import dataclass

KINDS = {
    "lstm": "LSTM",
    "gru": "GRU",
    "rnn-tanh": "tanh RNN",
    "rnn-relu": "ReLU RNN",
    "window": "Window network",
    "ngram": "N-gram counts",
}
GATES = {"lstm": 4, "gru": 3, "rnn-tanh": 1, "rnn-relu": 1}  # blocks of rows in a layer's matrices
SMOOTHINGS = {"kneser-ney": "Kneser-Ney", "laplace": "Laplace", "none": "Unsmoothed"}


@dataclass(frozen=True)
class Architecture:
    kind: str
    vocabulary: int
    eos: int | None = None  # the id that ends a line, if the text is read by lines
    # Networks
    embedding: int = 0  # 0 feeds one-hot vectors
    hidden: int = 0
    layers: int = 1
    tied: bool = False  # the decoder uses the embedding, through a projection if sizes differ
    window: int = 0
    # Count models
    order: int = 0
    smoothing: str = "kneser-ney"
    constants: tuple[float, float, float] = (1.0, 1.0, 1.0)  # Laplace's e1, e2 and e3

    @property
    def recurrent(self) -> bool:
        return self.kind in GATES

    @property
    def neural(self) -> bool:
        return self.kind != "ngram"

    @property
    def inputs(self) -> int:
        """The width of one token as the first layer receives it."""
        return self.embedding or self.vocabulary

    @property
    def projected(self) -> bool:
        return self.tied and self.embedding != self.hidden

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.shapes().values()))

    @property
    def summary(self) -> str:
        if not self.neural:
            return f"{SMOOTHINGS[self.smoothing]} {self.order}-gram"
        size = f"{self.layers}×{self.hidden}" if self.layers > 1 else str(self.hidden)
        return f"{KINDS[self.kind]} {size}"

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """A network's weights, under the names that torch's own layers give them."""
        if not self.neural:
            return {}
        shapes: dict[str, tuple[int, ...]] = {}
        if self.embedding:
            shapes["embedding.weight"] = (self.vocabulary, self.embedding)
        width = self.inputs * (self.window or 1)
        for layer in range(self.layers):
            if self.recurrent:
                rows = GATES[self.kind] * self.hidden
                shapes[f"layers.{layer}.weight_ih_l0"] = (rows, width)
                shapes[f"layers.{layer}.weight_hh_l0"] = (rows, self.hidden)
                shapes[f"layers.{layer}.bias_ih_l0"] = (rows,)
                shapes[f"layers.{layer}.bias_hh_l0"] = (rows,)
            else:
                shapes[f"layers.{layer}.weight"] = (self.hidden, width)
                shapes[f"layers.{layer}.bias"] = (self.hidden,)
            width = self.hidden
        if self.projected:
            shapes["decoder.projection"] = (self.embedding, self.hidden)
        if not self.tied:
            shapes["decoder.weight"] = (self.vocabulary, self.hidden)
        shapes["decoder.bias"] = (self.vocabulary,)
        return shapes
