"""The network, its optimizer and its batches: all that changes as it learns."""

import copy
import itertools
from functools import partial

import numpy as np
import torch
from torch import Tensor

from lmstudio.base.arrays import Ints, Weights, tally
from lmstudio.models.neural.fast.sampled import sampled_loss
from lmstudio.training.batches import epoch_starts, interleave, replaced_by_unk
from lmstudio.training.hardware.distributed import average_in_backward, own_rows
from lmstudio.training.hardware.precision import Criterion, with_loss_scaling
from lmstudio.training.hardware.shards import Shard
from lmstudio.training.hardware.threads import shard_count
from lmstudio.training.optimizers import Optimizer
from lmstudio.training.plan import Plan


class Learner:
    def __init__(self, plan: Plan, text: Ints, weights: Weights) -> None:
        self.plan, self.rows, size = plan, own_rows(plan.batch), plan.architecture.vocabulary
        self.network = network = plan.neural.network(plan.dropout, plan.input_dropout)
        network.load(weights, plan.device)
        # What is validated and kept: the network, or a second one with its average weights.
        self.result = plan.neural.network().load(weights, plan.device) if plan.average else network
        self.parameters: list[Tensor] = list(network.parameters())
        average_in_backward(self.parameters, plan.batch)
        self.optimizer = Optimizer(plan, dict(network.named_parameters()))
        self._ids = torch.empty(plan.bptt + 1, plan.batch, dtype=torch.long, device=plan.device)
        rows = self.rows.stop - self.rows.start
        count = shard_count(plan, rows)
        edges = [rows * n // count for n in range(count + 1)]
        self.shards = [self._shard(*ends) for ends in itertools.pairwise(edges)]
        self.carried = torch.stack([network.empty_state(plan.batch)] * plan.streams)
        compact = text.astype(np.uint8 if size <= 256 else np.int32)
        self.text = torch.from_numpy(compact).to(plan.device)
        self.epoch_steps = plan.epoch_steps(len(text))
        self._epoch, self._starts = -1, torch.empty(0)
        places = np.flatnonzero((tally(text, size) == 1)[text] if plan.unk_replacement else [])
        self._singleton_places = torch.from_numpy(places).to(plan.device)
        self._singletons = self.text[self._singleton_places]

    def _shard(self, start: int, stop: int) -> Shard:
        plan, offset = self.plan, self.rows.start
        network = copy.copy(self.network) if start else self.network  # a copy shares its weights
        network.generator = generator = torch.Generator(plan.device).manual_seed(plan.seed + 1)
        network.share = slice(offset + start, offset + stop), plan.batch
        sampled = partial(sampled_loss, network.output_layer, self._ids[1:], generator)
        criterion: Criterion = sampled if plan.sampled_softmax else network.cross_entropy
        if plan.device != "cpu" and plan.precision == "bfloat16":
            criterion = with_loss_scaling(criterion, self.parameters)
        return Shard(slice(start, stop), network, criterion)

    def get_batch(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """A step's inputs and labels, and the state that it starts from."""
        plan, (epoch, index) = self.plan, divmod(step, self.epoch_steps)
        if epoch != self._epoch:
            self._begin(epoch)
        state = self.carried[index % plan.streams, :, self.rows]
        if plan.sampling == "random" or index < plan.streams:
            state.zero_()  # these rows do not go on from an earlier batch
        times = torch.arange(plan.bptt + 1, device=plan.device)[:, None]
        ids = self._ids.copy_(self.text[self._starts[index] + times])[:, self.rows]
        return ids[:-1], ids[1:], state

    def carry(self, step: int, state: Tensor) -> None:
        """Keeps the state for the batch that goes on from this one."""
        self.carried[step % self.epoch_steps % self.plan.streams] = state

    def _begin(self, epoch: int) -> None:
        plan, tokens = self.plan, len(self.text)
        starts = epoch_starts(tokens, plan.batch, plan.bptt, plan.sampling, plan.seed, epoch)
        starts = interleave(starts, plan.streams)
        self._epoch, self._starts = epoch, torch.from_numpy(starts).to(plan.device)
        if plan.unk_replacement:
            mask = torch.from_numpy(replaced_by_unk(len(self._singletons), plan.seed, epoch))
            self.text[self._singleton_places] = self._singletons * ~mask.to(plan.device)

    @torch.no_grad()
    def average_weights(self, step: int) -> None:
        """Each update leaves noise in the weights, which a running mean cancels (Polyak and
        Juditsky, 1992). It reaches further back as the run goes on, so it is good at any time."""
        if self.plan.average:
            for mean, weight in zip(self.result.parameters(), self.parameters, strict=True):
                mean.lerp_(weight, 1 / (1 + self.plan.average * step))

    def weights(self) -> Weights:
        return _copied(dict(self.result.named_parameters()))

    def state(self) -> Weights:
        """What a checkpoint needs beside the weights."""
        random = {f"random.{self.plan.device}": self.network.generator.get_state()}
        return _copied(self._changing() | random)

    @torch.no_grad()
    def restore(self, state: Weights) -> None:
        for name, tensor in self._changing().items():
            tensor.copy_(torch.tensor(state[name]))
        # Another kind of device has another kind of generator, which then starts afresh.
        if (random := state.get(f"random.{self.plan.device}")) is not None:
            for shard in self.shards:
                shard.network.generator.set_state(torch.tensor(random))

    def _changing(self) -> dict[str, Tensor]:
        live = self.network.named_parameters("live") if self.plan.average else ()
        return self.optimizer.named_state | {"carried": self.carried} | dict(live)


def _copied(tensors: dict[str, Tensor]) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
