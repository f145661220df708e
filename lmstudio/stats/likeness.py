"""Which documents are alike by Cosine Delta: as a map, as a tree, and word by word."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.delta import CommonWords, Text, directions, drawn, with_words
from lmstudio.stats.trends import PER
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.fields.own import without_ending

FEWEST = 3  # two documents, once standardised, are always exact opposites
MOST = 1000  # every pair has a distance
_RANGES = 8  # one for each colour


@dataclass(frozen=True, eq=False)
class Likeness:
    corpus: Corpus
    documents: Ints
    total: int  # of which these may be a sample
    words: list[str]
    frequencies: Floats  # [documents, words]
    directions: Floats  # [documents, words]
    distances: Floats  # [documents, documents]
    places: Floats  # [documents, 2] on the map
    shown: float  # the share of all the variation that the map's two axes hold
    leaves: list[int]  # the rows, in the order of the tree
    branches: Floats  # [joins, 4, 2] the corners of each bracket, as (Delta, place among leaves)

    def name(self, row: int) -> str:
        return self.corpus.library.documents.name(int(self.documents[row]))

    def label(self, row: int) -> str:
        """Its name without what all the names share: the one file, or a file's ending."""
        files, documents = self.corpus.library.files, self.corpus.library.documents
        file = files[documents.files[self.documents[row]]].name
        own = self.name(row).removeprefix(file)
        return (without_ending(file.rpartition("/")[2]) * (len(files) > 1) + own).lstrip(
            ": "
        ) or file

    def nearest(self, row: int) -> int:
        return next(int(other) for other in self.distances[row].argsort() if other != row)

    def colouring(self, name: str | None) -> tuple[list[str], Ints]:
        """The values of a field, or else the groups, and each row's. Too many years or chapters
        are gathered into ranges."""
        documents = self.corpus.library.documents
        field = documents.field(name) if name and name in documents.fields else documents.grouping
        field = field.take(self.documents).ordered()
        if len(field.names) <= _RANGES or not field.has_an_order:
            return list(field.names), field.of
        ranges = np.array_split(np.arange(len(field.names)), _RANGES)
        ends = ((field.names[each[0]], field.names[each[-1]]) for each in ranges)
        of = np.repeat(np.arange(_RANGES), list(map(len, ranges)))[field.of]
        return [" – ".join(dict.fromkeys(each)) for each in ends], of

    def remark(self) -> str:
        if len(self.documents) == self.total:
            return ""
        return tr(
            "{count:,} of {total:,} documents, drawn evenly from the groups",
            count=len(self.documents),
            total=self.total,
        )

    def parting(self, first: int, second: int) -> tuple[Any, ...]:
        """The words, their rates in each document, and their shares of the Delta, largest first.

        Between vectors of length 1, one minus the cosine is half the sum of squared differences.
        """
        squares = (self.directions[first] - self.directions[second]) ** 2
        order = np.argsort(-squares, kind="stable")
        rates = PER * self.frequencies[[first, second]][:, order]
        return [self.words[n] for n in order], *rates, squares[order] / max(squares.sum(), 1e-12)


def likeness(corpus: Corpus) -> Task[Likeness]:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(filled := with_words(corpus)) < FEWEST:
        raise StudioError(
            tr("Likeness compares three or more documents."),
            tr("Open more files, or read a book by its chapters."),
        )
    documents = drawn(corpus, filled, MOST)
    common = CommonWords(corpus, filled)
    shares = yield from common.frequencies([Text.of(corpus, n) for n in documents])
    vectors = directions(shares, shares.mean(axis=0), shares.std(axis=0))
    distances = (1 - vectors @ vectors.T).clip(0)
    np.fill_diagonal(distances, 0)
    yield Progress(tr("Comparing the documents"))
    joins = linkage(squareform(distances, checks=False), "average")
    leaves = leaves_list(joins).tolist()
    counted = corpus, documents, len(filled), common.words, shares, vectors, distances
    return Likeness(*counted, *_map(vectors), leaves, _branches(joins, leaves))


def _map(vectors: Floats) -> tuple[Floats, float]:
    """The first two principal components: the flat view that keeps most of the distances."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred @ centred.T)
    places = axes[:, :-3:-1] * np.sqrt(variances[:-3:-1].clip(0))
    places *= np.where(places[0] > 0, -1, 1)  # an axis has no sign of its own
    return places, float(variances[-2:].sum() / max(variances.sum(), 1e-12))


def _branches(joins: Floats, leaves: list[int]) -> Floats:
    nodes, brackets = [(0.0, float(place)) for place in np.argsort(leaves)], []
    for first, second, delta, _ in joins.tolist():
        a, b = nodes[int(first)], nodes[int(second)]
        brackets.append([a, (delta, a[1]), (delta, b[1]), b])
        nodes.append((delta, (a[1] + b[1]) / 2))
    return np.array(brackets)
