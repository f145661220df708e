"""What counting achieves on the same vocabulary and held-out text."""

import math
from dataclasses import dataclass

import numpy as np

from lmstudio.base.tasks import Progress, Task
from lmstudio.models.architecture import Architecture
from lmstudio.models.counts import count_levels
from lmstudio.models.ngram import NgramModel
from lmstudio.text.dataset import Dataset

_COUNTED_TOKENS = 5_000_000  # bounds the time and memory taken from the training beside it
_SCORED_TOKENS = 400_000


@dataclass(frozen=True)
class Baseline:
    name: str
    loss: float


def compute_baselines(dataset: Dataset) -> Task[tuple[Baseline, ...]]:
    """Uniform, unigram, bigram, trigram, and the best order, all with Kneser-Ney smoothing."""
    size, eos = len(dataset.vocabulary), dataset.eos
    highest = 9 if dataset.corpus.tokenizer.unit == "char" else 5
    train, valid = dataset.train[:_COUNTED_TOKENS], dataset.valid[:_SCORED_TOKENS]
    seams = dataset.seams[dataset.seams < len(train)]
    levels = yield from count_levels(train, size, highest, eos, seams)
    losses = []
    for order in range(1, highest + 1):
        yield Progress("Scoring the baselines", order / highest)
        model = NgramModel(Architecture("ngram", size, eos, order=order), levels)
        start = model.advance(model.start(), np.array([] if eos is None else [eos], int))
        losses.append(-float(model.score(start, valid)[0].mean()))
    best = int(np.argmin(losses))
    names = ["unigram", "bigram", "trigram", f"Kneser-Ney {best + 1}-gram"]
    if best < 3:
        names[best] += ", the best order"
    cut = len(train) < len(dataset.train) or len(valid) < len(dataset.valid)
    chosen = [*losses[:3], losses[best]] if best >= 3 else losses[:3]
    return (
        Baseline("uniform", math.log(size)),
        *(
            Baseline(name + " (on a part)" * cut, loss)
            for name, loss in zip(names, chosen, strict=False)
        ),
    )
