"""Where a query rises and falls: through a text, and across groups."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats, Ints, tally
from lmstudio.stats.groups import groups_of
from lmstudio.stats.query import Hits

PER = 10_000  # tokens; rates let a long book be set beside a short one


@dataclass(frozen=True, eq=False)
class Trend:
    """For each segment or group, its hits and its length."""

    hits: Ints
    tokens: Ints

    @property
    def rates(self) -> Floats:
        return np.asarray(PER * self.hits / np.maximum(self.tokens, 1))


def trend(hits: Hits, segments: int, group: int | None = None) -> Trend:
    """Of T tokens in S segments, position p lies in segment floor(p·S/T)."""
    _, places, edges = _placed(hits, segments, group)
    return Trend(np.diff(places.searchsorted(edges)), np.diff(edges))


def segment_edges(total: int, segments: int) -> Ints:
    """[segments + 1] the first position of each."""
    return -(-np.arange(segments + 1) * total // segments)


def hits_in_segment(hits: Hits, segment: int, segments: int, group: int | None = None) -> Hits:
    own, places, edges = _placed(hits, segments, group)
    return own.take(slice(*places.searchsorted(edges[segment : segment + 2])))


def across_groups(hits: Hits) -> Trend:
    groups = groups_of(hits.corpus)
    return Trend(tally(groups.of[hits.documents], len(groups)), groups.tokens)


def hits_in_group(hits: Hits, group: int) -> Hits:
    return hits.take(groups_of(hits.corpus).of[hits.documents] == group)


def places_in_groups(hits: Hits) -> tuple[Ints, Ints]:
    """For each hit, its group and how many tokens of that come before it."""
    groups = groups_of(hits.corpus)
    return groups.of[hits.documents], hits.starts + groups.shifts[hits.documents]


def _placed(hits: Hits, segments: int, group: int | None) -> tuple[Hits, Ints, Ints]:
    """The hits in a text, their places in it, and the place where each segment begins."""
    places, total = hits.starts, len(hits.corpus.ids)
    if group is not None:
        hits = hits_in_group(hits, group)
        places, total = places_in_groups(hits)[1], int(groups_of(hits.corpus).tokens[group])
    return hits, places, segment_edges(total, segments).astype(places.dtype)
