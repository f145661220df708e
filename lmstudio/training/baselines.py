"""What counting achieves on the same vocabulary and held-out text."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.base.tasks import Progress, Task
from lmstudio.models.architecture import Architecture
from lmstudio.models.counts import count_levels
from lmstudio.models.ngram import NgramModel
from lmstudio.text.dataset import Dataset
from lmstudio.training.stretches import held_out_stretches

_COUNTED_TOKENS = 5_000_000  # bounds the time and memory taken from the training beside it
_SCORED_TOKENS = 400_000


@dataclass(frozen=True)
class Baseline:
    name: str
    loss: float
    part_loss: float | None = None  # on the live curve's part of the text, if that is not all

    @property
    def curve_loss(self) -> float:
        return self.loss if self.part_loss is None else self.part_loss


def compute_baselines(dataset: Dataset, curve_tokens: int) -> Task[tuple[Baseline, ...]]:
    """Uniform, unigram, bigram, trigram, and the best order, all with Kneser-Ney smoothing."""
    size, eos = len(dataset.vocabulary), dataset.eos
    highest = 9 if dataset.corpus.tokenizer.unit == "char" else 5
    train, valid = dataset.train[:_COUNTED_TOKENS], dataset.valid[:_SCORED_TOKENS]
    seams = dataset.seams[dataset.seams < len(train)]
    levels = yield from count_levels(train, size, highest, eos, seams)
    orders = range(1, highest + 1)
    models = [NgramModel(Architecture("ngram", size, eos, order=n), levels) for n in orders]
    losses = []
    for order, model in zip(orders, models, strict=True):
        yield Progress("Scoring the baselines", order / highest)
        losses.append(_loss(model, np.array([] if eos is None else [eos], int), valid))

    best = int(np.argmin(losses))
    names = dict(enumerate(["unigram", "bigram", "trigram"]))
    names[best] = f"{names[best]}, the best order" if best < 3 else f"Kneser-Ney {best + 1}-gram"
    cut = " (on a part)" * (len(train) < len(dataset.train) or len(valid) < len(dataset.valid))
    ids, context = held_out_stretches(dataset, curve_tokens)
    baselines = [Baseline("uniform", math.log(size))]
    for place, name in names.items():
        yield Progress("Scoring the baselines", 1)
        part_loss = None
        if curve_tokens < len(dataset.valid):
            part_loss = fmean(_loss(models[place], row[:context], row[context:]) for row in ids.T)
        baselines.append(Baseline(name + cut, losses[place], part_loss))
    return tuple(baselines)


def _loss(model: NgramModel, context: Ints, ids: Ints) -> float:
    return -float(model.score(model.advance(model.start(), context), ids)[0].mean())
