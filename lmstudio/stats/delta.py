"""Cosine Delta (Evert and others, 2017): how far apart texts are in their commonest words.

Take each text's relative frequencies, standardise each word over the texts, so that “upon” weighs
as much as “the”, and use one minus the cosine.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, tally
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.groups import groups_of, ids_of
from lmstudio.stats.lexicon import folded, is_word
from lmstudio.stats.query import Hits
from lmstudio.text.corpus import Corpus

WORDS = 1000


class Text(NamedTuple):
    """A stretch of tokens in one document."""

    corpus: Corpus
    start: int
    stop: int

    @classmethod
    def of(cls, corpus: Corpus, document: int) -> "Text":
        return cls(corpus, *corpus.starts[document : document + 2].tolist())

    @property
    def ids(self) -> Ints:
        return self.corpus.ids[self.start : self.stop]

    @property
    def size(self) -> int:
        return self.stop - self.start

    def as_hit(self) -> Hits:
        return Hits(self.corpus, np.array([self.start]), np.array([self.stop]))

    def pieces(self, size: int, count: int) -> list["Text"]:
        """Of one size, and evenly spread. If there are many, they overlap."""
        size = min(size, self.size)
        starts = self.start + (self.size - size) * np.linspace(0.5 * (count == 1), 1, count)
        return [Text(self.corpus, at, at + size) for at in np.unique(starts.astype(int)).tolist()]


class CommonWords:
    """The commonest words of some documents, in lower case, to be counted in any text."""

    def __init__(self, corpus: Corpus, documents: Ints) -> None:
        counts = tally(ids_of(corpus, documents), len(corpus.types)) * is_word(corpus)
        present, totals = np.flatnonzero(counts), Counter[str]()
        for word, count in zip(folded(corpus)[present], counts[present].tolist(), strict=True):
            totals[word] += count
        self.words = [word for word, _ in totals.most_common(WORDS)]
        self._columns: dict[Corpus, Ints] = {}

    def frequencies(self, texts: Sequence[Text]) -> Task[Floats]:
        """[texts, words] as shares of all the words in each text."""
        found = np.zeros((len(texts), len(self.words)))
        for row, text in enumerate(texts):
            counts = tally(self._columns_in(text.corpus)[text.ids], len(self.words) + 2)
            found[row] = counts[:-2] / max(counts[:-1].sum(), 1)
            if row % 20 == 19:
                yield Progress(tr("Counting the commonest words"), row / len(texts))
        return found

    def _columns_in(self, corpus: Corpus) -> Ints:
        """For each id. After the words comes a column for rarer ones, and one for punctuation."""
        if corpus not in self._columns:
            index, rarer = {word: n for n, word in enumerate(self.words)}, len(self.words)
            columns = np.array([index.get(word, rarer) for word in folded(corpus)], np.int16)
            self._columns[corpus] = np.where(is_word(corpus), columns, np.int16(rarer + 1))
        return self._columns[corpus]


def directions(frequencies: Floats, mean: Floats, deviation: Floats) -> Floats:
    """Standardised and of length 1, so that the Delta of a and b is 1 - a @ b."""
    scores = (frequencies - mean) / np.where(deviation > 1e-8, deviation, np.inf)
    return np.asarray(scores / np.linalg.norm(scores, axis=-1, keepdims=True).clip(1e-12))


def with_words(corpus: Corpus) -> Ints:
    """The documents that have any."""
    filled = np.flatnonzero(np.diff(corpus.starts))
    return filled[np.logical_or.reduceat(is_word(corpus)[corpus.ids], corpus.starts[filled])]


def drawn(corpus: Corpus, documents: Ints, most: int) -> Ints:
    """Of too many documents, each group's in turn, so that a small group keeps all of its own."""
    shuffled = np.random.default_rng(0).permutation(documents)
    groups = groups_of(corpus).of[shuffled]
    order = groups.argsort(kind="stable")
    turns = np.empty(len(order), int)
    turns[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return np.sort(shuffled[turns.argsort(kind="stable")[:most]])
