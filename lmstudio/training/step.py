"""One step of training, for every network: forward, loss, backward, clip, update."""

import math

import torch
from torch import Tensor

from lmstudio.training.hardware.distributed import gather
from lmstudio.training.hardware.precision import autocast
from lmstudio.training.hardware.shards import Shard, in_parallel
from lmstudio.training.learner import Learner


def train_step(learner: Learner, step: int, lr: float) -> Tensor:
    """Gives the loss, and the gradient's norm before clipping."""
    optimizer, plan = learner.optimizer, learner.plan
    inputs, labels, states = learner.get_batch(step)  # [steps, batch]; a label is the next token
    for group in optimizer.param_groups:
        group.update(lr=lr, step=step)

    def forward(shard: Shard) -> tuple[Tensor, Tensor]:
        rows, network, criterion = shard
        with autocast(plan):
            features, state = network(inputs[:, rows], states[:, rows])  # models/FAMILY/network.py
            # The decoder and F.cross_entropy in one: `cross_entropy` in models/neural/network.py,
            # or for a large vocabulary its estimate from a sample, in neural/fast/sampled.py
            return criterion(features.flatten(0, 1), labels[:, rows].flatten()), state

    loss, state = in_parallel(forward, learner.shards)  # each core takes some rows of the batch
    loss.backward()
    norm = clip_grad_norm_(learner.parameters, plan.clip or math.inf)
    optimizer.step()  # in optimizers.py
    optimizer.zero_grad()

    # The state goes on to the next batch, but the gradient stops here: truncated BPTT.
    state, loss = state.detach(), loss.detach()
    state, loss = gather(state, loss, plan.batch)  # from all processes, if torchrun made several
    learner.carry(step, state)
    return torch.stack([loss, norm])


def clip_grad_norm_(parameters: list[Tensor], max_norm: float) -> Tensor:
    """Shortens a gradient that is too long, and keeps its direction.

    Unlike torch's own it zeroes one that has overflowed, so the weights stay finite.
    """
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    norm = torch.nn.utils.get_total_norm(gradients)
    scale = (max_norm / (norm + 1e-6)).clamp(max=1)
    on_gpu = not norm.is_cpu  # there, an `if` on a tensor would wait for the result
    if on_gpu or scale != 1:
        overflowed = on_gpu or not norm.isfinite()
        for gradient in gradients:
            gradient.mul_(scale)
            if overflowed:
                gradient.nan_to_num_(0, 0, 0)
    return norm
