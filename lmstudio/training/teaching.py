"""Learning to answer: a batch is a few whole examples, and only their replies count in the loss."""

import itertools
import math
from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor

from lmstudio.base.arrays import Weights, chunks
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.pairs import Pairs, Row, counted_tokens, pieces
from lmstudio.training.hardware.distributed import world_size
from lmstudio.training.hardware.precision import autocast
from lmstudio.training.hardware.threads import cpu_threads
from lmstudio.training.learner import Learner
from lmstudio.training.plan import Plan
from lmstudio.training.step import clip_grad_norm_


class PairLearner(Learner):
    def __init__(self, plan: Plan, dataset: Pairs, weights: Weights) -> None:
        if world_size() > 1:
            raise StudioError(
                tr("Pairs are taught by one process."), tr("Run it without torchrun.")
            )
        super().__init__(plan, dataset.train, weights)
        self.network.share = None  # batches differ in size, and are not cut into shards
        self.criterion = self.shards[0].criterion
        self.examples = pieces(dataset.train_rows, plan.bptt, dataset.eos)
        everyday = dataset.rehearsal_rows() if plan.rehearsed else []
        self._everyday = pieces(everyday, plan.bptt, dataset.eos)
        self.step_tokens = len(dataset.train) // self.epoch_steps

    def examples_at(self, step: int) -> list[Row]:
        """Each comes once in an epoch, in an order that follows from its number alone."""
        epoch, index = divmod(step, self.epoch_steps)
        order = np.random.RandomState([self.plan.seed, epoch]).permutation(len(self.examples))
        steps = min(self.epoch_steps, len(order))
        return [self.examples[n] for n in order[index % steps :: steps]]

    def step(self, step: int, lr: float) -> Tensor:
        """As `train_step`, but no state goes on to the next batch."""
        for group in self.optimizer.param_groups:
            group.update(lr=lr, step=step)
        with autocast(self.plan):
            loss = self.criterion(*self.network.read_replies(self.examples_at(step)))
        loss.backward()
        if count := len(self._everyday):  # rehearsal, against forgetting (Robins, 1995)
            each = self.plan.rehearsed
            rows = [self._everyday[n % count] for n in range(step * each, (step + 1) * each)]
            with autocast(self.plan):
                rehearsal = self.criterion(*self.network.read_replies(rows))
            rehearsal.backward()
        norm = clip_grad_norm_(self.parameters, self.plan.clip or math.inf)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return torch.stack([loss.detach(), norm])


class PairValidation:
    """The held-out loss while training, on the replies of the first held-out examples."""

    def __init__(self, learner: PairLearner, dataset: Pairs, most_tokens: int) -> None:
        rows = pieces(dataset.valid_rows, learner.plan.bptt, dataset.eos)
        before = itertools.accumulate((len(row.ids) for row in rows), initial=0)
        self._rows = [row for row, read in zip(rows, before, strict=False) if read < most_tokens]
        self._learner, self.tokens = learner, counted_tokens(self._rows)

    def loss(self, threads: int) -> Generator[None, None, float]:
        network, nats = self._learner.result, 0.0
        for part in chunks(len(self._rows), self._learner.plan.batch):
            if part.start:
                yield None
            network.eval()
            with cpu_threads(threads), torch.no_grad(), autocast(self._learner.plan):
                features, labels = network.read_replies(self._rows[part])
                nats += network.cross_entropy(features, labels).item() * len(labels)
            network.train()
        return nats / self.tokens if self.tokens else math.nan
