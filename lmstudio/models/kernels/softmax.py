"""The output layer and its cross-entropy as one operation.

With a large vocabulary the logits are by far the largest tensor of a step, and autograd makes four
of that size. Their gradient is simply softmax minus one-hot, so here it overwrites them, a few
rows at a time while they are still in the cache.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from lmstudio.models.kernels.precision import working_dtype

CHUNK = 4_000_000  # logits at a time


def linear_cross_entropy(features: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
    """`cross_entropy(linear(features, weight, bias), labels)`, for features [tokens, width]."""
    if not features.is_cpu:
        return F.cross_entropy(F.linear(features, weight, bias).float(), labels)
    arguments = [tensor.to(working_dtype(weight)) for tensor in (features, weight, bias)]
    loss: Tensor = _Fused.apply(*arguments, labels, torch.is_grad_enabled())  # type: ignore[no-untyped-call]
    return loss


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, learn: bool
    ) -> Tensor:
        tokens, pieces = len(labels), -(-len(labels) * len(bias) // CHUNK)
        rows = -(-tokens // pieces)
        buffer = features.new_empty(rows, len(bias))
        picked = features.new_empty(tokens, 1)  # the log probability of each label
        gradients = d_features, d_weight, d_bias = [
            torch.empty_like(tensor) for tensor in (features, weight, bias)
        ]
        for first in range(0, tokens, rows):
            part = slice(first, first + rows)
            x, wanted = features[part], labels[part, None]
            logits = torch.addmm(bias, x, weight.T, out=buffer[: len(x)])
            log_probs = torch.log_softmax(logits, dim=1, out=logits)
            torch.gather(log_probs, 1, wanted, out=picked[part])
            if learn:
                d_logits = log_probs.exp_().scatter_(1, wanted, picked[part].expm1())
                so_far = 1 if first else 0  # a beta of 0 ignores what the tensor held
                torch.mm(d_logits, weight, out=d_features[part])
                d_weight.addmm_(d_logits.T, x, beta=so_far, alpha=1 / tokens)
                d_bias.addmv_(d_logits.T, x.new_ones(len(x)), beta=so_far, alpha=1 / tokens)
        ctx.gradients = gradients
        d_features /= tokens
        return -picked.mean(dtype=torch.promote_types(picked.dtype, torch.float32))

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        gradients, ctx.gradients = ctx.gradients, None  # given away, so autograd need not copy
        return (*(gradient.mul_(d_loss) for gradient in gradients), None, None)
