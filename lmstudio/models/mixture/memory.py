"""A memory of what has just been read: the continuous cache of Grave, Joulin and Usunier (2017).

Each earlier place votes for the token that came there. Its vote is exp(Σ strength × clue), and
the first clue is theirs: the cosine between the hidden vectors then and now, whose strength is θ.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints

_MATCH = 8  # tokens; two contexts are compared no further back
_PIECE = 64  # places that are kept in one array


class Memory(NamedTuple):
    """It is never changed. A longer one shares all but its last piece, so many cost little."""

    keys: tuple[Floats, ...] = ()  # pieces of [places, hidden], each row of length 1
    text: Ints = np.full(_MATCH, -1, np.int32)  # each place's token, after a few earlier ones

    @property
    def size(self) -> int:
        return len(self.text) - _MATCH


class Ballot(NamedTuple):
    """For each of some new tokens, what is known of every place: the old ones, then the new."""

    clues: Floats  # [4, tokens, places]
    barred: Ints  # where in [tokens × places] a place is forgotten, or not read yet
    candidates: Ints  # [places] the token that each votes for
    voters: Ints  # [tokens] how many places are not barred


def remember(memory: Memory, hidden: Floats, ids: Ints, span: int, end: int | None) -> Memory:
    """With more tokens, and the hidden vector before each. It keeps the last `span` places, and
    none from before an `end`."""
    keys, text = [*memory.keys, _directions(hidden)], np.append(memory.text, ids.astype(np.int32))
    if len(keys) > 1 and len(keys[-2]) < _PIECE:
        keys[-2:] = [np.concatenate(keys[-2:])]
    size, ends = len(text) - _MATCH, np.flatnonzero(ids == end)
    surplus = max(size - span, memory.size + ends[-1] + 1 if len(ends) else 0)
    text = text[surplus:]
    while keys and surplus >= len(keys[0]):
        surplus -= len(keys.pop(0))
    return Memory((keys[0][surplus:], *keys[1:]) if keys else (), text)


def ballot(
    memory: Memory,
    hidden: Floats,
    ids: Ints,
    log_probs: Floats,
    log_usual: Floats,
    span: int,
    end: int | None,
) -> Ballot:
    """A place's clues are the cosine, how many of the last tokens match, how recent it is, and how
    much likelier than usual the network now finds its token."""
    old, new, now = memory.size, len(ids), _directions(hidden)
    text = np.append(memory.text, ids.astype(np.int32))
    ends = np.flatnonzero(ids[:-1] == end).tolist()
    recency, barred, voters = _layout(old, new, span, tuple(ends))
    clues = np.empty((4, new, old + new), np.float32)
    if new == 1:  # joining the pieces would take longer than the product
        clues[0, 0] = np.concatenate([keys.dot(now[0]) for keys in (*memory.keys, now)])
    else:
        np.matmul(now, np.concatenate([*memory.keys, now]).T, out=clues[0])
    clues[1] = _matches(text, old)
    clues[2] = recency
    log_probs.take(text[_MATCH:], axis=1, out=clues[3], mode="wrap")  # the other modes copy twice
    clues[3] -= log_usual[text[_MATCH:]]
    return Ballot(clues, barred, text[_MATCH:], voters)


def vote(ballot: Ballot, strengths: Floats) -> tuple[Floats, Floats]:
    """Each place's share of the votes, [tokens, places], and the signs by which the gate judges
    the outcome, [tokens, 7]. Where no place may vote, every share is zero."""
    votes = (strengths @ ballot.clues.reshape(4, -1)).reshape(ballot.clues.shape[1:])
    votes.ravel()[ballot.barred] = -1e30
    rows, best, some = np.arange(len(votes)), votes.argmax(axis=1), ballot.voters > 0
    highest = votes[rows, best] * some
    votes -= highest[:, None]
    total = np.maximum(np.exp(votes, out=votes).sum(axis=1), 1)
    votes *= 1 / total[:, None]
    winner = ballot.clues[:, rows, best] * some
    spread = np.log(total)
    return votes, np.array([*winner, highest + spread, spread, np.log1p(ballot.voters)]).T


def _directions(hidden: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", hidden, hidden))
    return np.asarray(hidden / (lengths[:, None] + 1e-12), np.float32)


def _matches(text: Ints, old: int) -> Ints:
    """How many of the tokens just before each new one also stand just before each place."""
    same = text[old:-1, None] == text[:-1]
    length = same.view(np.uint8).ravel()
    for known in (1, 2, 4):  # a match that is as long as can be told so far may go on before it
        back = known * (same.shape[1] + 1)
        length[back:] += (length[back:] == known).view(np.uint8) * length[:-back]
    return np.asarray(length.reshape(same.shape)[_MATCH - 1 :, _MATCH - 1 :])


@lru_cache(2)
def _layout(old: int, new: int, span: int, ends: tuple[int, ...]) -> tuple[Floats, Ints, Ints]:
    """Minus the logarithm of each place's age, which are barred, and how many are not."""
    places, first = np.arange(old + new), np.zeros(new, int)
    for end in ends:
        first[end + 1 :] = old + end + 1
    ages, voters = places[old:, None] - places, np.minimum(places[old:] - first, span)
    barred = np.flatnonzero((ages < 1) | (ages > voters[:, None]))
    return -np.log(np.maximum(ages, 1).astype(np.float32)), barred, voters
