"""A pretrained model, with or without adapters. Its own weights are named, never copied."""

from typing import TYPE_CHECKING, Self

import msgspec

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import Published
from lmstudio.base.language import mark, tr
from lmstudio.models.neural.architecture import Shapes
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.models.protocol import LanguageModel
from lmstudio.models.sizes import Sizes, TextShape

if TYPE_CHECKING:
    from lmstudio.models.neural.network import Network

LONGEST_CONTEXT = 2048  # more would cost a laptop more time and memory than it gains


class Pretrained(SlidingArchitecture, frozen=True, kw_only=True, tag="pretrained"):
    label, sampling, borrowed = mark("Pretrained"), "random", True

    base: Published
    base_parameters: int
    rank: int = 0  # of the adapters; 0 is the model as published

    def __post_init__(self) -> None:
        if self.context < 2 or self.rank < 0:
            raise StudioError(tr("Its context or its rank makes no sense."))

    @classmethod
    def sized(cls, given: Sizes, text: TextShape) -> Self:
        raise StudioError(
            tr("Fine-tuning needs a pretrained model to start from."),
            tr("Choose one."),
            **{"from": None},
        )

    def continued(self, given: Sizes) -> Self:
        if (given.bptt or 0) > self.context:
            raise StudioError(
                tr(
                    "{title} sees at most {context:,} tokens at once.",
                    title=self.base.title,
                    context=self.context,
                ),
                tr("Take fewer time steps."),
                bptt=self.context,
            )
        return msgspec.structs.replace(self, rank=given.rank or self.rank)

    @classmethod
    def settings(cls, given: Sizes) -> set[str]:
        return {"rank", "bptt"}

    def sizes(self) -> Sizes:
        return Sizes(rank=self.rank or None)

    @property
    def summary(self) -> str:
        return f"{self.base.title} + LoRA" if self.rank else self.base.title

    @property
    def parameters(self) -> int:
        return self.base_parameters

    @property
    def exports(self) -> tuple[str, ...]:
        return (".peft",) if self.rank else ()

    @property
    def stride(self) -> int:
        return self.context * 3 // 4  # half would take half as long again

    @property
    def activations(self) -> int:
        return 40 * self.layers * self.hidden + 4 * self.vocabulary

    def memory(self, tokens: int) -> int:
        return 5 * self.base_parameters + 4 * tokens  # only the adapters need gradients

    def shapes(self) -> Shapes:
        from lmstudio.models.pretrained.loading import adapter_shapes

        return adapter_shapes(self.base, self.rank)

    def holds(self, weights: Weights) -> bool:
        """As far as can be told without the base."""
        fitting = (".lora_" in name and self.rank in array.shape for name, array in weights.items())
        return all(fitting) and bool(weights) == bool(self.rank)

    def build(self, weights: Weights) -> LanguageModel:
        from lmstudio.models.pretrained.model import PretrainedModel

        return PretrainedModel(self, weights)

    def network(self, dropout: float = 0.0, input_dropout: float = 0.0) -> "Network":
        from lmstudio.models.pretrained.network import AdapterNetwork

        return AdapterNetwork(self, dropout, input_dropout)
