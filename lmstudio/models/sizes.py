"""What a model is sized from: the user's wishes, and the shape of the text."""

from dataclasses import dataclass, replace
from typing import TypeVar

from lmstudio.base.language import mark
from lmstudio.base.settings import Settings, setting

S = TypeVar("S", bound="Sizes")

SMOOTHINGS = {"kneser-ney": mark("Kneser-Ney"), "laplace": "Laplace", "none": "Unsmoothed"}


@dataclass(frozen=True)
class TextShape:
    """All that a sizing rule or a preset may know of a text."""

    tokens: int  # in the training part
    vocabulary: int
    eos: int | None = None
    unit: str = "char"
    singletons: int = 0  # tokens that occur once, if <unk> never does

    @property
    def large_vocabulary(self) -> bool:
        """Whether the tables of tokens will outweigh a network's layers."""
        return self.vocabulary > 300


@dataclass(frozen=True)
class Sizes(Settings):
    embedding: int | None = setting(
        None,
        "Embedding",
        "How many numbers stand for each token; 0 feeds one-hot vectors.",
        bounds=(0, 1_000_000),
    )
    hidden: int | None = setting(
        None,
        "Hidden units",
        "The size of the state, which is all that the network remembers.",
        bounds=(1, 1_000_000),
    )
    layers: int | None = setting(
        None, "Layers", "How many layers are stacked, each reading the one below.", bounds=(1, 64)
    )
    heads: int | None = setting(
        None,
        "Heads",
        "How many patterns of attention each layer of a transformer has side by side.",
        bounds=(1, 64),
    )
    tied: bool | None = setting(
        None,
        "Tied weights",
        "The output layer reuses the embedding, which saves parameters on a large vocabulary.",
    )
    window: int | None = setting(
        None, "Window τ", "How many tokens back a window network can see.", bounds=(1, 256)
    )
    bptt: int | None = setting(
        None,
        "Time steps",
        "The length of each stretch: how far back the gradient flows, and a transformer's context.",
        bounds=(1, 100_000),
    )
    rank: int | None = setting(
        None,
        "LoRA rank",
        "The width of the thin matrices that fine-tuning learns beside a pretrained model's own.",
        bounds=(1, 256),
    )
    order: int | None = setting(
        None, "Order", "An n-gram model predicts from the last n − 1 tokens.", bounds=(1, 16)
    )
    smoothing: str | None = setting(
        None,
        "Smoothing",
        "How probability is set aside for n-grams that were never seen.",
        choices=SMOOTHINGS,
    )
    e1: float = setting(
        1.0,
        "Laplace ε₁",
        "The imagined count spread evenly over single tokens.",
        bounds=(0, 10**12),
    )
    e2: float = setting(
        1.0,
        "Laplace ε₂",
        "The imagined count added after each one-token context.",
        bounds=(0, 10**12),
    )
    e3: float = setting(
        1.0, "Laplace ε₃", "The imagined count added after each longer context.", bounds=(0, 10**12)
    )
    cell: str | None = setting(
        None,
        "Equations",
        "A recurrent cell of your own, an equation to a line, such as "
        "h = tanh(x @ W_xh + h @ W_hh + b_h).",
    )

    def over(self, proposed: S) -> S:
        """These settings, with the proposed ones wherever these are left open."""
        return replace(proposed, **self.changed())
