"""What counting achieves on the same vocabulary and held-out text."""

import math
from dataclasses import dataclass

import numpy as np

from lmstudio.base.language import english, mark, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.models.counts.levels import count_levels
from lmstudio.models.counts.orders import score_each_order
from lmstudio.text.dataset import Dataset
from lmstudio.text.pairs import Pairs
from lmstudio.training.stretches import held_out_files, held_out_stretches

_COUNTED_TOKENS = 5_000_000  # bounds the time and memory taken from the training beside it
_SCORED_TOKENS = 400_000
_QUICK_TOKENS = 250_000  # up to here, trying every order takes no time to speak of
LOW_ORDERS = (mark("uniform"), mark("unigram"), mark("bigram"), mark("trigram"))


@dataclass(frozen=True)
class Baseline:
    order: int  # 0 is a blind guess
    loss: float
    part_loss: float | None = None  # on the live curve's part of the text, if that is not all
    best: bool = False  # of all orders
    cut: bool = False  # the text was too long to count or score whole

    @property
    def curve_loss(self) -> float:
        return self.loss if self.part_loss is None else self.part_loss

    @property
    def short_name(self) -> str:
        if self.order < 4:
            return tr(LOW_ORDERS[self.order])
        return tr("Kneser-Ney {order}-gram", order=self.order)

    @property
    def title(self) -> str:
        title = self.short_name
        if self.best and self.order < 4:
            title = tr("{baseline}, the best order", baseline=title)
        return tr("{baseline} (on a part)", baseline=title) if self.cut else title

    @property
    def name(self) -> str:
        """As `train --json` has it, in any language."""
        with english():
            return self.title


def compute_baselines(
    dataset: Dataset, curve_tokens: int, quick: bool = False
) -> Task[tuple[Baseline, ...]]:
    """Uniform, unigram, bigram, trigram, and the best order, all with Kneser-Ney smoothing.

    After a `quick` job on a long text, the search for the best order would outlast the job.
    """
    if not len(dataset.valid) or isinstance(dataset, Pairs):  # counts cannot see a question
        return ()
    size, eos = len(dataset.vocabulary), dataset.eos
    train, files = dataset.train[:_COUNTED_TOKENS], held_out_files(dataset, _SCORED_TOKENS)
    searched = not quick or len(train) <= _QUICK_TOKENS
    highest = 3 if not searched else 9 if dataset.corpus.tokenizer.unit == "char" else 5
    seams = dataset.seams[dataset.seams < len(train)]
    levels = yield from count_levels(train, size, highest, eos, seams)
    # Each file is read after an <eos>, if any, and each of the curve's stretches after its lead-in.
    start = np.array([] if eos is None else [eos], int)
    stretches, context = held_out_stretches(dataset, curve_tokens)
    texts = [*(np.append(start, ids) for ids in files), *stretches.T]
    scored = np.concatenate([np.arange(len(start) + len(ids)) >= len(start) for ids in files])
    losses, part_losses = {}, {}
    for order, log_probs in enumerate(score_each_order(levels, eos, texts), 1):
        whole, part = np.split(log_probs, [len(scored)])
        losses[order] = -float(whole[scored].mean())
        if curve_tokens < len(dataset.valid):
            part_losses[order] = -float(part.reshape(-1, len(stretches))[:, context:].mean())
        yield Progress(tr("Scoring the baselines"), order / highest)

    best = min(losses, key=losses.__getitem__)
    cut = len(train) < len(dataset.train) or len(dataset.valid) > _SCORED_TOKENS
    counted = (
        Baseline(order, losses[order], part_losses.get(order), searched and order == best, cut)
        for order in sorted({1, 2, 3, best})
    )
    return (Baseline(0, math.log(size)), *counted)
