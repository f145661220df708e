"""A pretrained model, with or without adapters. Its own weights are named, never copied."""

from typing import Self

import msgspec

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import Published
from lmstudio.base.language import mark, tr
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.models.sizes import Sizes, TextShape

LONGEST_CONTEXT = 2048  # more would cost a laptop more time and memory than it gains


class PretrainedConfig(SlidingArchitecture, frozen=True, kw_only=True):
    label, sampling, pretrained = mark("Pretrained"), "random", True
    unused_settings = ("preset", "dropout", "sampling", "table_decay")
    tokens_per_report = 1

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
        return (".gguf", ".hf", ".peft") if self.rank else ()

    @property
    def caveat(self) -> str:
        return tr(
            "A pretrained model may have read a famous text before, and then does better on it "
            "than it would on a new one."
        )

    @property
    def unexportable(self) -> str:
        if self.rank:
            return ""
        return tr("A pretrained model has nothing of yours to export until you fine-tune it.")

    @property
    def stride(self) -> int:
        return self.context * 3 // 4  # a stride of half the context would score 50% slower

    @property
    def activations(self) -> int:
        return 40 * self.layers * self.hidden + 4 * self.vocabulary

    def memory(self, tokens: int) -> int:
        return 5 * self.base_parameters + 4 * tokens  # only the adapters need gradients

    def holds(self, weights: Weights) -> bool:
        """As far as can be told without the base."""
        fitting = (".lora_" in name and self.rank in array.shape for name, array in weights.items())
        return all(fitting) and bool(weights) == bool(self.rank)
