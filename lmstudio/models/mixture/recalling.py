"""P = λ₁·P_network + λ₂·P_counts + λ₃·P_memory, where a gate chooses the λs for each token."""

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Bools, Floats, Ints, Weights, chunks
from lmstudio.base.cores import map_on_cores
from lmstudio.base.tasks import Progress, Task, finish
from lmstudio.models.counts.model import NgramModel
from lmstudio.models.mixture.gate import shares
from lmstudio.models.mixture.memory import Ballot, Memory, ballot, remember, vote
from lmstudio.models.neural.fast.runner import quiet
from lmstudio.models.protocol import HasHidden, LanguageModel, Report, Scoring, State

BLOCK = 128  # tokens whose votes are counted at a time
_STRETCH = 1 << 16  # tokens whose hidden vectors are kept at a time

Triple = tuple[State, State, Memory]  # of the network, the counts and the memory


class Block(NamedTuple):
    memory: Memory  # before these tokens
    hidden: Floats  # before each token
    ids: Ints
    counted: Floats  # each token's probability by the counts
    known: Floats  # how well the counts know its context


class Opinions(NamedTuple):
    """What the parts say of a block."""

    chances: Floats  # [tokens, 2] that the network and the counts gave to each token
    signs: Floats  # of how sure those two were
    ballot: Ballot
    right: Bools  # [tokens, places] whether the place votes for the token that came

    def evidence(self, strengths: Floats) -> tuple[Floats, Floats]:
        """The same chances and signs, with the memory's added."""
        votes, signs = vote(self.ballot, strengths)
        recalled = np.einsum("ij,ij->i", votes, self.right)
        return np.column_stack([self.chances, recalled]), np.hstack([self.signs, signs])


class Parts:
    """The three parts as they read a text, with nothing yet chosen about their weights."""

    def __init__(self, network: HasHidden, counts: NgramModel, span: int, end: int | None) -> None:
        self.network, self.counts, self._limits = network, counts, (span, end)
        usual = counts.levels[0].counts + 1
        self._usual = np.log(usual / usual.sum(), dtype=np.float32)

    def start(self) -> Triple:
        return self.network.start(), self.counts.start(), Memory()

    @quiet
    def advance(self, state: Triple, ids: Ints) -> Triple:
        network, context, memory = state
        for part in chunks(len(ids), BLOCK):
            if len(ids) == 1:  # as in writing, where a network has its quickest way on
                hidden = self.network.hidden(network)[None]
                network = self.network.advance(network, ids)
            else:
                hidden, network = self.network.read(network, ids[part])
            memory = remember(memory, hidden, ids[part], *self._limits)
        return network, self.counts.advance(context, ids), memory

    def blocks(self, state: Triple, hidden: Floats, ids: Ints) -> Iterator[Block]:
        """The last is empty, and stands after all the tokens."""
        _, context, memory = state
        counted, known = self.counts.weigh_up(context, ids)
        for part in (*chunks(len(ids), BLOCK), slice(0)):
            yield Block(memory, hidden[part], ids[part], counted[part], known[part])
            memory = quiet(remember)(memory, hidden[part], ids[part], *self._limits)

    def consult(self, block: Block) -> Opinions:
        log_probs, signs, cast = self.survey(block)
        own = np.exp(log_probs[np.arange(len(signs)), block.ids].clip(-700), dtype=np.float64)
        right = block.ids[:, None] == cast.candidates
        return Opinions(np.column_stack([own, block.counted]), signs, cast, right)

    @quiet
    def survey(self, block: Block) -> tuple[Floats, Floats, Ballot]:
        """The network's predictions, the signs of it and of the counts, and the ballot."""
        log_probs = self.network.decode(block.hidden).astype(np.float32, copy=False)
        entropy = -np.vecdot(np.exp(log_probs), log_probs)
        signs = np.column_stack([entropy, log_probs.max(axis=1), np.log(block.known)])
        cast = ballot(block.memory, block.hidden, block.ids, log_probs, self._usual, *self._limits)
        return log_probs, signs, cast

    def evidence(
        self, state: Triple, ids: Ints, strengths: list[Floats], report: Report
    ) -> Task[tuple[list[tuple[Floats, Floats]], Triple]]:
        """For each set of strengths, the evidence on some tokens. And the state after them."""

        def judge(block: Block) -> list[tuple[Floats, Floats]]:
            opinions = self.consult(block)
            return [quiet(opinions.evidence)(each) for each in strengths]

        found = []
        for part in chunks(len(ids), _STRETCH):
            done = part.start
            hidden, network = yield from self.network.read_long(
                state[0],
                ids[part],
                lambda _, done=done: report(done / len(ids)),  # type: ignore[misc]
            )
            *blocks, last = self.blocks(state, hidden, ids[part])
            state = network, self.counts.advance(state[1], ids[part]), last.memory
            for number, own in enumerate(map_on_cores(judge, blocks)):
                found.append(own)
                yield report((done + number * BLOCK) / len(ids))
        return [gathered(each) for each in zip(*found, strict=True)], state


def gathered(evidence: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    chances, signs = zip(*evidence, strict=True)
    return np.concatenate(chances), np.concatenate(signs, dtype=np.float32)


class RecallingMixture(LanguageModel):
    def __init__(self, parts: Parts, strengths: Floats, gate: Weights) -> None:
        self._parts, self._strengths, self._gate = parts, strengths, gate

    def start(self) -> Triple:
        return self._parts.start()

    def advance(self, state: Triple, ids: Ints) -> Triple:
        return self._parts.advance(state, ids)

    def predict(self, state: Triple, written: int = 0) -> Floats:
        """The votes of the last `written` places are thrown away."""
        network, context, memory = state
        unread = np.zeros(1, int)  # any token will do, since nothing may look at it
        counted, known = self._parts.counts.outlook(context)
        hidden = self._parts.network.hidden(network)[None]
        log_probs, signs, cast = self._parts.survey(
            Block(memory, hidden, unread, counted[unread], known)
        )
        [votes], [weights] = self._votes_and_shares(signs, cast)
        heeded = slice(max(memory.size - written, 0))
        recalled = np.bincount(cast.candidates[heeded], votes[heeded], len(counted))
        mixed = weights @ np.array([np.exp(log_probs[0]), counted, recalled])
        return np.asarray(np.log(mixed / mixed.sum()))

    def unechoed_stream(self, state: Triple) -> Generator[Floats, int, None]:
        written = 0
        while True:
            token = yield self.predict(state, written)
            state, written = self.advance(state, np.array([token])), written + 1

    def score(self, state: Triple, ids: Ints) -> tuple[Floats, Triple]:
        return finish(self.score_long(state, ids, lambda _: Progress("")))

    def score_long(self, state: Triple, ids: Ints, report: Report) -> Scoring:
        if not len(ids):
            return np.zeros(0), state
        [(chances, signs)], state = yield from self._parts.evidence(
            state, ids, [self._strengths], report
        )
        return np.log((chances * shares(self._gate, signs)).sum(axis=1)), state

    def parts(self) -> tuple[LanguageModel, ...]:
        return self._parts.network, self._parts.counts

    def recall(self, ids: Ints) -> tuple[Floats, Floats]:
        ids, state = np.append(ids, 0), self.start()
        votes, weights = np.zeros((len(ids), len(ids)), np.float32), np.zeros((len(ids), 3))
        blocks = self._parts.blocks(state, self._parts.network.read(state[0], ids)[0], ids)
        for part, block in zip(chunks(len(ids), BLOCK), blocks, strict=False):
            opinions = self._parts.consult(block)
            own, weights[part] = self._votes_and_shares(opinions.signs, opinions.ballot)
            votes[part, part.start - block.memory.size : part.stop] = own
        return votes[1:, :-1], weights[1:]

    @quiet
    def _votes_and_shares(self, signs: Floats, cast: Ballot) -> tuple[Floats, Floats]:
        votes, own = vote(cast, self._strengths)
        return votes, shares(self._gate, np.concatenate([signs, own], axis=1))
