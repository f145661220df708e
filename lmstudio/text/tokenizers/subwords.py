"""Byte-pair encoding over characters (Sennrich, Haddow and Birch, 2016)."""

import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import regex

from lmstudio.base.tasks import Progress, Task
from lmstudio.text.tokenizers.characters import Characters

Pair = tuple[str, str]

# Merges stay inside these pieces. A piece keeps its leading space, so joining is concatenation.
PIECE = regex.compile(r" ?[\p{L}\p{M}]{1,32}| ?\p{N}{1,8}| ?\S|\s")


def _merged(parts: Sequence[str], pair: Pair) -> list[str]:
    result: list[str] = []
    for part in parts:
        if result and (result[-1], part) == pair:
            result[-1] += part
        else:
            result.append(part)
    return result


def learn_merges(pieces: Counter[str], limit: int) -> Task[tuple[Pair, ...]]:
    """Join the commonest adjacent pair, again and again, while one occurs twice."""
    words = [list(piece) for piece in pieces]
    weights = list(pieces.values())
    counts: Counter[Pair] = Counter()
    holders: defaultdict[Pair, set[int]] = defaultdict(set)

    def record(word: int, sign: int) -> list[Pair]:
        pairs = list(pairwise(words[word]))
        for pair in pairs:
            counts[pair] += sign * weights[word]
            holders[pair].add(word)
        return pairs

    for word in range(len(words)):
        record(word, +1)
    queue = sorted((-count, pair) for pair, count in counts.items())
    merges: list[Pair] = []
    while queue and len(merges) < limit:
        negative_count, best = heapq.heappop(queue)
        if -negative_count != counts[best] or counts[best] < 2:
            continue  # a later entry holds this pair's current count
        touched: set[Pair] = set()
        for word in list(holders[best]):
            touched.update(record(word, -1))
            words[word] = _merged(words[word], best)
            touched.update(record(word, +1))
        for pair in touched:
            heapq.heappush(queue, (-counts[pair], pair))
        merges.append(best)
        yield Progress("Learning subwords", len(merges) / limit)
    return tuple(merges)


def apply_merges(piece: str, ranks: Mapping[Pair, int]) -> list[str]:
    parts = list(piece)
    while known := [pair for pair in pairwise(parts) if pair in ranks]:
        parts = _merged(parts, min(known, key=ranks.__getitem__))
    return parts


class Subwords(Characters, frozen=True, tag="subword"):
    unit = "subword"

    def _cut(self, cleaned: str) -> list[str]:
        return [part for piece in PIECE.findall(cleaned) for part in self._subwords(piece)]

    @functools.cached_property
    def _subwords(self) -> Callable[[str], list[str]]:
        ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        return functools.lru_cache(200_000)(functools.partial(apply_merges, ranks=ranks))
