"""The people and places of a text: where each is named, and who is named near whom."""

import dataclasses
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Ints, tally
from lmstudio.base.tasks import Task
from lmstudio.stats.naming.capitals import by_capitals
from lmstudio.stats.naming.han import by_dictionaries
from lmstudio.stats.query import Hits
from lmstudio.stats.stop_words import listed_words
from lmstudio.text.corpus import Corpus, build_corpus

NEAR = 40  # tokens, which is a sentence or two


class Link(NamedTuple):
    a: int
    b: int
    together: int


@dataclass(frozen=True, eq=False)
class Names:
    names: list[str]  # the commonest first
    counts: Ints  # [names]
    mentions: Hits  # in order
    of: Ints  # [mentions] into `names`

    @property
    def corpus(self) -> Corpus:
        return self.mentions.corpus

    def hits(self, of: tuple[int, ...]) -> Hits:
        """Those of one name. Of two, each meeting as the first, with the second `near` it."""
        if len(of) == 1:
            return self.mentions.take(self.of == of[0])
        pairs = self._meetings(list(of))
        own, other = np.where(self.of[pairs[0]] == of[0], pairs, pairs[::-1])
        return dataclasses.replace(self.mentions.take(own), near=self.mentions.starts[other])

    def links(self, among: list[int]) -> list[Link]:
        """The strongest first."""
        pairs = np.sort(self.of[self._meetings(among)], axis=0).astype(np.int64)
        keys, counts = np.unique(pairs[0] * len(self.names) + pairs[1], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        columns = *np.divmod(keys[order], len(self.names)), counts[order]
        return list(map(Link, *(column.tolist() for column in columns)))

    def summary(self, top: int) -> dict[str, Any]:
        shown = list(range(min(top, len(self.names))))
        return {
            "names": [{"name": self.names[n], "count": int(self.counts[n])} for n in shown],
            "links": [
                {"a": self.names[a], "b": self.names[b], "together": together}
                for a, b, together in self.links(shown)
            ],
        }

    def _meetings(self, among: list[int]) -> Ints:
        """[2, meetings] mentions of two names, near each other and with neither name between."""
        rows = np.flatnonzero(np.isin(self.of, among))
        of, own = self.of[rows], self.mentions.take(rows)
        order = of.argsort(kind="stable")
        same = of[order[1:]] == of[order[:-1]]
        later, earlier = np.full(len(of), len(of)), np.full(len(of), -1)  # of the same name
        later[order[:-1][same]], earlier[order[1:][same]] = order[1:][same], order[:-1][same]
        found, first = [np.zeros((2, 0), int)], np.arange(len(of))
        for gap in itertools.count(1):
            first = first[first + gap < later[first]]
            first = first[own.starts[first + gap] - own.stops[first] < NEAR]
            first = first[own.documents[first + gap] == own.documents[first]]
            if not len(first):
                break
            met = first[earlier[first + gap] < first]
            found.append(rows[np.array([met, met + gap])])
        pairs = np.hstack(found)
        return pairs[:, pairs[0].argsort(kind="stable")]


def find_names(corpus: Corpus, stop_words: str | None = None) -> Task[Names]:
    """In the words as they were written, however `corpus` counts them. A name that is among the
    user's own stop words is none."""
    written = {"clean": "none", "fold_case": False, "words_only": False, "lemmas": False}
    options = dataclasses.replace(corpus.options, tokens="word", **written)  # type: ignore[arg-type]
    corpus = yield from build_corpus(corpus.library, options, loaded=corpus)
    find = by_dictionaries if corpus.language in ("zh", "ja") else by_capitals
    starts, stops, spelt = yield from find(corpus)
    hidden = set(map(str.casefold, listed_words(stop_words or "")))
    refused = {name for name in set(spelt) if hidden.issuperset(name.casefold().split())}
    kept, index = [n for n, name in enumerate(spelt) if name not in refused], dict[str, int]()
    of = np.array([index.setdefault(spelt[n], len(index)) for n in kept], int)
    counts, names = tally(of, len(index)), list(index)
    order = np.argsort(-counts, kind="stable")
    mentions = Hits(corpus, starts[kept], stops[kept])
    return Names([names[n] for n in order], counts[order], mentions, order.argsort()[of])


def in_ring(among: list[int], links: list[Link]) -> list[int]:
    """In an order that puts those who appear together side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(among) < 3:
        return among
    together = np.zeros((len(among), len(among)))
    for a, b, count in links:
        together[among.index(a), among.index(b)] = together[among.index(b), among.index(a)] = count
    np.fill_diagonal(together, together.max(axis=1) + 1)
    joins = linkage(np.sqrt(together), "average", "cosine", optimal_ordering=True)
    return [among[n] for n in leaves_list(joins)]
