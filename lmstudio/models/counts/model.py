"""The count model: the next token depends on the last n - 1."""

from collections.abc import Iterator, Sequence

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import figure
from lmstudio.base.language import tr
from lmstudio.models.counts.arpa import arpa_pieces
from lmstudio.models.counts.config import CountsConfig
from lmstudio.models.counts.levels import Level, look_up, reach_of
from lmstudio.models.counts.smoothing import Smoothed, kneser_ney, laplace
from lmstudio.models.protocol import LanguageModel

Context = tuple[int, ...]


class NgramModel(LanguageModel):
    def __init__(self, architecture: CountsConfig, levels: list[Level]) -> None:
        self.architecture, self.order = architecture, architecture.order
        self.levels = levels[: architecture.order]
        self._size = architecture.vocabulary
        self._kneser_ney = architecture.smoothing == "kneser-ney"
        self.constant = None if self._kneser_ney else self._constant(2)
        self.smoothed = [self._smooth(n) for n in range(len(self.levels))]
        first = self.smoothed[0]
        self.unigram: Floats = first.discounted[:-1] + first.backoff[0] / self._size

    def start(self) -> Context:
        return ()

    def advance(self, state: Context, ids: Ints) -> Context:
        keep = len(self.levels) - 1
        context = (*state, *ids[-keep:].tolist())[-keep:] if keep else ()
        while self.architecture.eos in context[1:]:
            context = context[1:]
        return context

    def predict(self, state: Context) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.outlook(state)[0])

    def outlook(self, state: Context) -> tuple[Floats, Floats]:
        """Every token's probability, and how well the context is known, as in `weigh_up`."""
        probabilities, known = self.unigram, np.ones((len(self.levels) - 1, 2))
        for length in self._lengths(state):
            if (context := self._find(state[-length:])) < 0:
                break  # no longer one was seen either
            keys, smoothed = self.levels[length].keys, self.smoothed[length]
            low, high = keys.searchsorted([context * self._size, (context + 1) * self._size])
            known[length - 1] = 1 + smoothed.totals[context], smoothed.backoff[context]
            probabilities = probabilities * smoothed.backoff[context]
            probabilities[keys[low:high] % self._size] += smoothed.discounted[low:high]
        return probabilities, known.reshape(1, -1)

    def score(self, state: Context, ids: Ints) -> tuple[Floats, Context]:
        with np.errstate(divide="ignore"):
            return np.log(self._walk(state, ids)[0]), self.advance(state, ids)

    def weigh_up(self, state: Context, ids: Ints) -> tuple[Floats, Floats]:
        """Each token's probability, and how well its context is known, [tokens, 2 (order - 1)]:
        for each length, one more than its count, and the share that it leaves to a shorter one."""
        probabilities, places = self._walk(state, ids)
        known = np.ones((len(places), 2, len(ids)))
        for own, contexts, smoothed in zip(known, places, self.smoothed[1:], strict=True):
            if len(smoothed.totals):
                own[0] += smoothed.totals[contexts] * (contexts >= 0)
                own[1] = smoothed.backoff[contexts]
        return probabilities, known.reshape(-1, len(ids)).T

    def _walk(self, state: Context, ids: Ints) -> tuple[Floats, list[Ints]]:
        """Each token's probability, and the place of its context at each length."""
        text = np.concatenate([np.array(state, np.int64), ids.astype(np.int64)])
        reach = np.minimum(reach_of(text, self.architecture.eos), len(self.levels) - 1)
        probabilities, places = self.unigram[text], []
        for length, (contexts, nodes) in enumerate(look_up(self.levels, text, reach), 1):
            smoothed = self.smoothed[length]
            mixed = smoothed.discounted[nodes] + smoothed.backoff[contexts] * probabilities
            probabilities = (
                mixed if self._kneser_ney else np.where(reach == length, mixed, probabilities)
            )
            places.append(contexts[len(state) :])
        return probabilities[len(state) :], places

    def working(self, context: Context, token: int) -> list[tuple[Context, str]]:
        terms, probability = [], 1 / self._size
        for length in (0, *self._lengths(context)):
            own, lower = context[len(context) - length :], figure(probability)
            place = self._find(own) if length else 0
            node, smoothed = self._find((*own, token)), self.smoothed[length]
            count = int(smoothed.counts[node]) if node >= 0 else 0
            total = int(smoothed.totals[place]) if place >= 0 else 0
            backoff, note = float(smoothed.backoff[place]), ""
            probability = float(smoothed.discounted[node]) + backoff * probability
            if self._kneser_ney:
                discount = smoothed.discounts[min(count, 3)]
                sum_ = f"({count:,} − {discount:.2f}) / {total:,} + {figure(backoff)} × {lower}"
                if length < self.order - 1 and own[:1] != (self.architecture.eos,):
                    note = "   " + tr("(counting distinct tokens before it)")
            elif self.architecture.smoothing == "laplace":
                constant = f"{self._constant(length):.3g}"
                sum_ = f"({count:,} + {constant} × {lower}) / ({total:,} + {constant})"
            else:
                sum_ = f"{count:,} / {total:,}"
            unseen = tr("{lower}, as above: this context was never seen", lower=lower)
            terms.append((own, f"{sum_} = {figure(probability)}{note}" if total else unseen))
        return terms

    def arpa(self, tokens: Sequence[str]) -> Iterator[str]:
        return arpa_pieces(self.levels, self.smoothed, self.unigram, tokens, self.architecture.eos)

    def followers(self, context: Context) -> tuple[Ints, Ints]:
        place, level = self._find(context) if context else 0, self.levels[len(context)]
        low, high = np.searchsorted(level.keys, [place * self._size, (place + 1) * self._size])
        return level.keys[low:high] % self._size, level.counts[low:high]

    def after_steps(self, token: int, steps: int) -> Floats:
        """Sums over each token in between."""
        before, after = np.divmod(self.levels[1].keys, self._size)
        smoothed = self.smoothed[1]
        now = np.zeros(self._size)
        now[token] = 1
        for _ in range(steps):
            seen = np.bincount(after, now[before] * smoothed.discounted[:-1], self._size)
            now = seen + (now @ smoothed.backoff[:-1]) * self.unigram
        return now

    def _lengths(self, state: Context) -> range:
        """The context lengths that count: all for Kneser-Ney, else only the longest."""
        return range(1 if self._kneser_ney else max(len(state), 1), len(state) + 1)

    def _find(self, gram: Context) -> int:
        place = gram[0]
        for level, token in zip(self.levels[1:], gram[1:], strict=False):
            key = place * self._size + token
            place = int(level.keys.searchsorted(key))
            if place == len(level.keys) or level.keys[place] != key:
                return -1
        return place

    def _constant(self, length: int) -> float:
        model = self.architecture
        return model.constants[min(length, 2)] if model.smoothing == "laplace" else 0.0

    def _smooth(self, length: int) -> Smoothed:
        level = self.levels[length]
        contexts = level.keys // self._size
        context_count = len(self.levels[length - 1].keys) if length else 1
        if not self._kneser_ney:
            return laplace(level.counts, contexts, context_count, self._constant(length))
        highest = length == len(self.levels) - 1
        return kneser_ney(level.counts if highest else level.histories, contexts, context_count)
