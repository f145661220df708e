"""One step of training, for every network."""

import torch
from torch import Tensor

from lmstudio.training.arithmetic import rescaled
from lmstudio.training.learner import Learner


def train_step(learner: Learner, step: int, rate: float) -> Tensor:
    """Gives the loss, and the gradient's norm before clipping."""
    inputs, labels, state = learner.batch(step)  # [steps, batch]; a label is the next token

    with learner.arithmetic.precision():
        features, state = learner.network(inputs, state)  # forward
        loss = learner.arithmetic.cross_entropy(features, labels)  # loss
    gradients = learner.arithmetic.backward(loss)  # backward
    gradients, norm = clip(gradients, learner.plan.clip)  # clip
    learner.optimizer.update(gradients, rate, step)  # update

    # The state is carried over to the next batch, but the gradient stops here.
    return learner.conclude(state.detach(), loss.detach(), norm)


def clip(gradients: list[Tensor], limit: float) -> tuple[list[Tensor], Tensor]:
    """Shortens a gradient that is longer than the limit, and keeps its direction."""
    norm = torch.nn.utils.get_total_norm(gradients)
    scale = (limit / (norm + 1e-6)).clamp(max=1) if limit else torch.ones_like(norm)
    return rescaled(gradients, scale, sound=norm.isfinite()), norm
