"""Data parallelism within one process: each core takes some rows of a batch, forward and back.

torch's own threads share each product, and so wait for each other hundreds of times a step. Once
another program holds one of their cores, that makes a step several times slower. These threads meet
once a step. Their gradients are added in a fixed order, so timing cannot change the result.
"""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import torch
from torch import Tensor

from lmstudio.models.neural.network import Network
from lmstudio.training.hardware.precision import Criterion

_LARGE_PRODUCT = 20_000_000  # multiplications; a smaller one is done before a thread has woken


class Shard(NamedTuple):
    rows: slice  # of this process's batch
    network: Network  # all shards have the same weights, but each draws its own dropout
    criterion: Criterion


Forward = Callable[[Shard], tuple[Tensor, Tensor]]  # gives a mean loss, and the next state


def in_parallel(forward: Forward, shards: Sequence[Shard]) -> tuple[Tensor, Tensor]:
    """What `forward` would give for all the rows at once. The loss can be backpropagated."""
    if len(shards) == 1:
        return forward(shards[0])
    parameters = shards[0].network.parameters()
    loss, state = _InParallel.apply(forward, shards, *parameters)  # type: ignore[no-untyped-call]
    return loss, state


def product(left: Tensor, right: Tensor, cores: int) -> Tensor:
    """`left @ right`. If it is large, each core takes some of the rows."""
    if cores == 1 or len(left) * right.numel() < _LARGE_PRODUCT:
        return left @ right
    return torch.cat(list(_workers(cores).map(lambda rows: rows @ right, left.chunk(cores))))


class _InParallel(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, forward: Forward, shards: Sequence[Shard], *parameters: Tensor
    ) -> tuple[Tensor, Tensor]:
        def work(shard: Shard) -> tuple[Tensor, Tensor, Sequence[Tensor]]:
            loss, state = forward(shard)
            loss = loss * (shard.rows.stop - shard.rows.start) / shards[-1].rows.stop
            return loss.detach(), state.detach(), torch.autograd.grad(loss, parameters)

        losses, states, gradients = zip(*_workers(len(shards)).map(work, shards), strict=True)
        ctx.gradients = [functools.reduce(torch.add, each) for each in zip(*gradients, strict=True)]
        return torch.stack(losses).sum(), torch.cat(states, dim=1)

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gradients, ctx.gradients = ctx.gradients, None  # given away, so autograd need not copy
        return None, None, *(gradient.mul_(d_loss) for gradient in gradients)


@functools.cache
def _workers(count: int) -> ThreadPoolExecutor:
    def set_up() -> None:
        torch.get_num_threads()  # torch sets a thread up on first use, which would undo the next
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)

    return ThreadPoolExecutor(count, "shard", set_up)
