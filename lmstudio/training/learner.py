"""One step of training: take a batch, predict, measure the loss, go back, clip, update."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lmstudio.base.arrays import Ints, Weights
from lmstudio.models.kernels.sampled import draw_candidates, sampled_cross_entropy
from lmstudio.models.kernels.softmax import linear_cross_entropy
from lmstudio.models.recurrent import RecurrentNetwork
from lmstudio.models.window import WindowNetwork
from lmstudio.training.batches import epoch_starts, steps_per_epoch
from lmstudio.training.optimizers import Optimizer
from lmstudio.training.plan import Plan
from lmstudio.training.team import Team

_LOSS_SCALE = 256
_MEASURED_LOGITS = 1_200_000  # a step; the price of an honest curve beside a sampled softmax


class Learner:
    """The network, and all else that changes as it learns. It never waits for a GPU."""

    def __init__(self, plan: Plan, text: Ints, weights: Weights, team: Team) -> None:
        self.plan, self.team = plan, team
        kind = RecurrentNetwork if plan.architecture.recurrent else WindowNetwork
        self.network = kind(plan.architecture, plan.dropout, plan.input_dropout)
        self.network.to_empty(device=plan.device)
        self.network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self.generator = torch.Generator(plan.device).manual_seed(plan.seed + 1)
        self.rows = team.rows_of(plan.batch)
        self.network.generator, self.network.share = self.generator, (self.rows, plan.batch)
        self.parameters: dict[str, Tensor] = dict(self.network.named_parameters())
        self.optimizer = Optimizer(plan, self.parameters)
        self.carried = self.network.empty_state(plan.batch)
        compact = text.astype(np.uint8 if plan.architecture.vocabulary <= 256 else np.int32)
        self.text = torch.from_numpy(compact).to(plan.device)
        self.epoch_steps = steps_per_epoch(len(text), plan.batch, plan.bptt)
        self._epoch, self._starts = -1, torch.empty(0)

    def learn(self, step: int, rate: float) -> Tensor:
        """Gives the loss under the full softmax, and the gradient's norm before clipping."""
        plan = self.plan
        ids = self._batch(step)  # [bptt + 1, batch]
        if plan.sampling == "random" or step % self.epoch_steps == 0:
            self.carried.zero_()  # these rows do not go on from the last batch

        with self.precision():
            features, state = self.network(ids[:-1, self.rows], self.carried[:, self.rows])
            objective, loss = self._losses(features, ids[1:])  # a label is the next token
        gradients = self._gradients(objective)
        # The state is carried over, but the gradient stops here.
        gradients, loss, self.carried = self.team.combine(
            gradients, loss, state.detach().float(), plan.batch
        )

        norm = torch.nn.utils.get_total_norm(gradients)
        figures = torch.stack([loss, norm])
        sound = figures.isfinite().all()
        scale = (plan.clip / (norm + 1e-6)).clamp(max=1) if plan.clip else torch.ones_like(norm)
        if not sound.is_cpu:  # asking would stall a GPU, so there a bad gradient becomes zeros
            gradients = [torch.where(sound, g * scale, 0) for g in gradients]
        elif not sound:
            return figures
        elif scale < 1:
            gradients = [g * scale for g in gradients]
        self.optimizer.update(dict(zip(self.parameters, gradients, strict=True)), rate, step)
        return figures

    def precision(self) -> torch.autocast:
        """Products may be made in bfloat16. The weights themselves are always float32."""
        return torch.autocast(self.plan.device, torch.bfloat16, self.plan.precision == "bfloat16")

    def weights(self) -> Weights:
        return _copied(self.parameters)

    def state(self) -> Weights:
        return _copied(self._memory() | {f"random.{self.plan.device}": self.generator.get_state()})

    def restore(self, state: Weights) -> None:
        for name, tensor in self._memory().items():
            tensor.copy_(torch.tensor(state[name]))
        # Another kind of device has another kind of generator, which then starts afresh.
        if (random := state.get(f"random.{self.plan.device}")) is not None:
            self.generator.set_state(torch.tensor(random))

    def _memory(self) -> dict[str, Tensor]:
        return self.optimizer.state | {"carried": self.carried}

    def _batch(self, step: int) -> Tensor:
        plan, device = self.plan, self.text.device
        epoch, index = divmod(step, self.epoch_steps)
        if epoch != self._epoch:
            starts = epoch_starts(
                len(self.text), plan.batch, plan.bptt, plan.sampling, plan.seed, epoch
            )
            self._epoch, self._starts = epoch, torch.from_numpy(starts).to(device)
        times = torch.arange(plan.bptt + 1, device=device)[:, None]
        return self.text[self._starts[index] + times].long()

    def _gradients(self, objective: Tensor) -> Sequence[Tensor]:
        parameters = list(self.parameters.values())
        if objective.is_cpu or self.plan.precision == "float32":
            return torch.autograd.grad(objective, parameters)
        # cuDNN's half precision is float16, in which the small gradients would round to zero.
        return [g / _LOSS_SCALE for g in torch.autograd.grad(objective * _LOSS_SCALE, parameters)]

    def _losses(self, features: Tensor, all_labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss to descend, and the loss to report."""
        x, weight, bias = self.network.output_layer(features.flatten(0, 1))
        labels = all_labels[:, self.rows].flatten()
        if not self.plan.sampled_softmax:
            loss = linear_cross_entropy(x, weight, bias, labels)
            return loss, loss.detach()
        candidates = draw_candidates(all_labels, len(bias), self.generator)
        # The full softmax is measured on every n-th token. An odd n visits every row.
        some = slice(None, None, len(labels) * len(bias) // _MEASURED_LOGITS | 1)
        with torch.no_grad():
            loss = linear_cross_entropy(x[some], weight, bias, labels[some])
        return sampled_cross_entropy(x, weight, bias, labels, candidates), loss


def _copied(tensors: dict[str, Tensor]) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
