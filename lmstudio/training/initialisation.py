"""The weights that training starts from."""

import numpy as np
import torch
from torch import Tensor

from lmstudio.base.arrays import Ints, Weights
from lmstudio.models.neural.architecture import NetworkArchitecture as Model
from lmstudio.training.plan import Plan


def initial_weights(plan: Plan, counts: Ints) -> Weights:
    """`counts` say how often each token occurs. Drawn on the CPU, so every device starts alike."""
    rule = _RULES[plan.initialisation]
    random = torch.Generator().manual_seed(plan.seed)
    weights = {
        name: rule(name, torch.zeros(shape), plan.neural, random).numpy()
        for name, shape in plan.neural.shapes().items()
    }
    if plan.initialisation == "auto":
        # The network begins as the unigram model, and need not spend its first steps on that.
        smoothed = counts + 0.5
        smoothed[0] += (counts == 1).sum() / 2 * plan.meets_unknown
        weights["decoder.bias"] = np.log(smoothed / smoothed.sum()).astype(np.float32)
    return weights


def _textbook(name: str, zeros: Tensor, model: Model, random: torch.Generator) -> Tensor:
    return zeros if "bias" in name else zeros.normal_(0, 0.01, generator=random)


def _classic(name: str, zeros: Tensor, model: Model, random: torch.Generator) -> Tensor:
    if name == "decoder.bias":
        return zeros
    bound = model.hidden**-0.5 if name.startswith("layers") else 0.1  # torch's own for the layers
    return zeros.uniform_(-bound, bound, generator=random)


def _auto(name: str, zeros: Tensor, model: Model, random: torch.Generator) -> Tensor:
    if "bias" in name:
        return zeros
    if name == "embedding.weight":  # a tied one makes the logits too, and those must start small
        return zeros.normal_(0, 0.1 if model.tied else 0.7, generator=random)
    if name in model.tables and name != "decoder.weight":  # a one-hot input picks one column
        return zeros.normal_(0, 0.4, generator=random)
    # A large decoder passes a strong gradient to the layers from the first step.
    bound = (3 if name == "decoder.weight" else 1) * zeros.shape[1] ** -0.5
    return zeros.uniform_(-bound, bound, generator=random)


def _adapter(name: str, zeros: Tensor, model: Model, random: torch.Generator) -> Tensor:
    """As in peft: with B at zero, the adapters change nothing yet."""
    bound = zeros.shape[1] ** -0.5
    return zeros.uniform_(-bound, bound, generator=random) if "lora_A" in name else zeros


_RULES = {"textbook": _textbook, "classic": _classic, "auto": _auto, "adapter": _adapter}
