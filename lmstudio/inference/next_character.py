"""The probability of the next character, from a model that predicts tokens.

A text can be cut into tokens in many ways, and its last token may run on past its end. So the
probability that a text begins in some way is the sum over all these cuts, and that of the next
character is the ratio of two such sums. The work is done in bytes, since a token of a pretrained
model may hold only a part of a Chinese character.
"""

import codecs
import heapq
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import State

RANKED = 10  # so many of the likeliest characters are always found
_LOOSE_TOKENS = 3  # the last tokens of an opening, which what follows may cut otherwise


class _Cut(NamedTuple):
    """Some whole tokens, and then the first `depth` bytes of one more."""

    state: State  # after the whole ones
    tokens: Ints  # those that begin with these bytes, and go on
    shares: Floats  # for each, the probability of this cut and that token, given the text
    depth: int


class CharacterReader:
    """Reads on from an opening. Each new cut costs a pass of the model, so of those that end a
    token together, only the best is followed unless they have a share above `least`."""

    def __init__(self, model: TextModel, opening: str, least: float = 1e-3) -> None:
        self._model, self._least = model, least
        self._spelling = list(map(model.tokenizer.spelling, model.vocabulary.tokens))
        for number in range(model.vocabulary.specials):
            self._spelling[number] = b"\n" * (number == model.architecture.eos)
        self._lengths = np.array(list(map(len, self._spelling)))
        self._starts = self._lengths.cumsum() - self._lengths
        self._bytes = np.frombuffer(b"".join(self._spelling), np.uint8)
        self._begin(opening)

    def following(self, wanted: Collection[str] = ()) -> dict[str, float]:
        """The probability of the likeliest characters and of those `wanted`, and of some more."""
        needed = {each.encode()[:n] for each in wanted for n in (1, 2, 3)}
        found: dict[str, float] = {}
        begun = {b"": 1.0}  # the first bytes of characters, with their probability
        while begun:
            head = max(begun, key=lambda each: (each in needed, begun[each]))
            share, best = begun.pop(head), heapq.nlargest(RANKED, found.values())
            if head not in needed and len(best) == RANKED and share < best[-1]:
                break
            chances = share * self._next_bytes(self._cuts_after(head))
            for byte in chances.nonzero()[0].tolist():
                longer = head + bytes([byte])
                try:
                    character = codecs.utf_8_decode(longer, "strict", False)[0]
                except UnicodeDecodeError:
                    continue
                if character:
                    found[character] = float(chances[byte])
                else:
                    begun[longer] = float(chances[byte])
        return found

    def read(self, character: str) -> None:
        self._text += character
        self._cuts = {b"": self._cuts_after(character.encode())}
        if not self._cuts[b""]:  # the model cannot write it, and reads it as <unk>
            self._begin(self._text)

    def _begin(self, text: str) -> None:
        model, ids = self._model, self._model.encode(text, closed=False)
        unspelt = np.flatnonzero(self._lengths[ids] == 0)
        settled = max(len(ids) - _LOOSE_TOKENS, *(unspelt[-1:] + 1), 0)
        cuts = [self._open(model.core.advance(model.start(), ids[:settled]), 1.0)]
        for byte in b"".join(self._spelling[number] for number in ids[settled:]):
            cuts = self._advance(cuts, byte)
        whole = cuts or [self._open(model.core.advance(model.start(), ids), 1.0)]
        self._text, self._cuts = text, {b"": whole}

    def _open(self, state: State, share: float) -> _Cut:
        tokens = np.flatnonzero(self._lengths)
        return _Cut(
            state, tokens, share * np.exp(self._model.core.predict(state)[tokens], dtype=float), 0
        )

    def _cuts_after(self, head: bytes) -> list[_Cut]:
        if head not in self._cuts:
            self._cuts[head] = self._advance(self._cuts_after(head[:-1]), head[-1])
        return self._cuts[head]

    def _next_bytes(self, cuts: list[_Cut]) -> Floats:
        each = (np.bincount(self._bytes_of(cut), cut.shares, 256) for cut in cuts)
        return np.asarray(np.sum([np.zeros(256), *each], axis=0))

    def _bytes_of(self, cut: _Cut) -> Ints:
        return np.asarray(self._bytes[self._starts[cut.tokens] + cut.depth])

    def _advance(self, cuts: list[_Cut], byte: int) -> list[_Cut]:
        if not (total := self._next_bytes(cuts)[byte]):
            return []
        going_on, ended = [], []
        for cut in cuts:
            fits = self._bytes_of(cut) == byte
            tokens, shares = cut.tokens[fits], cut.shares[fits] / total
            ends = self._lengths[tokens] == cut.depth + 1
            if not ends.all():
                going_on.append(_Cut(cut.state, tokens[~ends], shares[~ends], cut.depth + 1))
            ended += [(shares[n], cut.state, tokens[n : n + 1]) for n in np.flatnonzero(ends)]
        ended.sort(key=lambda each: -each[0])
        return going_on + [
            self._open(self._model.core.advance(state, token), share)
            for place, (share, state, token) in enumerate(ended)
            if not place or share > self._least
        ]
