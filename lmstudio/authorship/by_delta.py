"""Attribution by Cosine Delta: to a candidate's mean, or to the nearest of their documents."""

import math
from collections.abc import Sequence

import numpy as np

from lmstudio.authorship.known import NOTHING, Known
from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.tasks import Task
from lmstudio.stats.delta import CommonWords, Text, directions

# Tokens. A shorter document is swayed by its subject, so its nearest neighbour may only share that.
_LONG = 10_000
_MOST_NEIGHBOURS = 500
_GRAMMAR = 100  # the commonest words, which any subject needs


class ByDelta:
    reads = math.inf

    def __init__(self, known: Known, common: CommonWords, frequencies: Floats) -> None:
        self._authors, self._common, self._known = known.authors, common, frequencies
        self._usual = float(np.median(known.sizes))
        self._nearest = self._usual >= _LONG and len(frequencies) <= _MOST_NEIGHBOURS
        self.rules = 1 + int(self._nearest)
        everyone = range(len(known.candidates))
        self.folds = [fold for n in everyone for fold in known.folds(n, len(frequencies))]
        self._sums = np.array([frequencies[known.rows_of(n)].sum(axis=0) for n in everyone])
        self._squares = (frequencies**2).sum(axis=0)

    def distances(self, texts: Sequence[Text], without: Ints = NOTHING) -> Task[Floats]:
        sums, counts, gone = self._sums.copy(), np.bincount(self._authors), self._known[without]
        np.subtract.at(sums, self._authors[without], gone)
        np.subtract.at(counts, self._authors[without], 1)
        count, means, found = counts.sum(), sums / counts[:, None], []
        centre = sums.sum(axis=0) / count
        variance = ((self._squares - (gone**2).sum(axis=0)) / count - centre**2).clip(0)
        shares = yield from self._common.frequencies(texts)
        for size, text in zip((each.size for each in texts), shares, strict=True):
            # Each text is standardised with the known ones alone, so no other sways its verdict.
            mean = (count * centre + text) / (count + 1)
            joint = (variance + (text - centre) ** 2 / (count + 1)) * count / (count + 1)
            # In a much shorter text, chance makes most of the differences. It would then seem
            # nearest to whoever uses the fewest of these words.
            trust = min(2 * size / self._usual, 1)
            deviation = np.sqrt(trust * joint + (1 - trust) * (variance + centre / size))
            # The mean of a prolific author lies close to the centre. If the text moved the centre
            # towards itself, that mean would point away from it.
            scale = centre, deviation
            found.append([1 - directions(means, *scale) @ directions(text, *scale)])
            if self._nearest:
                scale = mean, deviation
                each = 1 - directions(self._known, *scale) @ directions(text, *scale)
                each[without], nearest = 2, np.full(len(sums), 2.0)
                np.minimum.at(nearest, self._authors, each)
                found[-1].append(nearest)
            # A cosine sees only a direction, so a text in another language may seem near someone.
            found[-1].append(np.linalg.norm(_roots(means) - _roots(text), axis=1))
        return np.array(found)


def _roots(frequencies: Floats) -> Floats:
    """Between these, the plain distance is Hellinger's."""
    return np.asarray(np.sqrt(frequencies[..., :_GRAMMAR].clip(0)))


def by_delta(known: Known) -> Task[ByDelta]:
    common = CommonWords(known.corpus, known.documents)
    return ByDelta(known, common, (yield from common.frequencies(known.texts)))
