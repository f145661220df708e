"""Byte-pair encoding over characters (Sennrich, Haddow and Birch, 2016)."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import regex

from lmstudio.text.tokenizers.characters import Characters

Pair = tuple[str, str]

# Merges stay inside these pieces. A piece keeps its leading space, so joining is concatenation.
PIECE = regex.compile(r" ?[\p{L}\p{M}]{1,32}| ?\p{N}{1,8}| ?\S|\s")


class Subwords(Characters, frozen=True, tag="subword"):
    unit = "subword"

    def _cut(self, cleaned: str) -> list[str]:
        return [part for piece in PIECE.findall(cleaned) for part in self._subwords(piece)]

    @functools.cached_property
    def _subwords(self) -> Callable[[str], list[str]]:
        if self.version > 1:
            return functools.lru_cache(200_000)(_merger(self.merges))
        ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        return functools.lru_cache(200_000)(functools.partial(_merged_as_version_1, ranks))


def learn_merges(pieces: Sequence[str], limit: int) -> tuple[Pair, ...]:
    """Join the commonest adjacent pair, again and again, while one occurs twice."""
    from tokenizers import Tokenizer, models, trainers

    size = len(set("".join(set(pieces)))) + limit
    learner = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=size, min_frequency=2, show_progress=False)
    learner.train_from_iterator(pieces, trainer)
    merges = json.loads(learner.to_str())["model"]["merges"]
    return tuple((left, right) for left, right in merges[:limit])


def _merger(merges: tuple[Pair, ...]) -> Callable[[str], list[str]]:
    from tokenizers import models

    known = ["<unk>", *(part for pair in merges for part in (*pair, "".join(pair)))]
    numbers = {part: number for number, part in enumerate(dict.fromkeys(known))}
    model = models.BPE(numbers, list(merges), unk_token="<unk>")

    def merged(piece: str) -> list[str]:
        """By offsets, so that a character that is in no merge stays itself."""
        data = piece.encode(errors="ignore")  # half a surrogate pair can be typed, but not merged
        if data.decode() != piece:
            return list(piece)
        return [data[slice(*token.offsets)].decode() for token in model.tokenize(piece)]

    return merged


def _merged_as_version_1(ranks: Mapping[Pair, int], piece: str) -> list[str]:
    """The library may take another order where two merges give one subword, so this stays."""
    parts = list(piece)
    while known := [pair for pair in pairwise(parts) if pair in ranks]:
        best, unmerged, parts = min(known, key=ranks.__getitem__), parts, []
        for part in unmerged:
            if parts and (parts[-1], part) == best:
                parts[-1] += part
            else:
                parts.append(part)
    return parts
