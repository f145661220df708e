"""Attribution by models (Stropkay and others, 2025): each candidate gets a model of characters,
and the one that is least surprised by the text wins.

More text makes a better model of anyone's prose, so candidates are only ever compared at the same
amount. One who has much less than the others meets them at that lower amount, and is then credited
with what they gain from the rest of theirs.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from lmstudio.authorship.known import NOTHING, Known
from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task, finish
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.protocol import LanguageModel
from lmstudio.models.sizes import TextShape
from lmstudio.stats.delta import Text
from lmstudio.stats.lexicon import folded
from lmstudio.training.hardware.devices import choose_device
from lmstudio.training.planning.presets import make_plan
from lmstudio.training.records import Position
from lmstudio.training.schedule import learning_rate
from lmstudio.training.settings import TrainSettings

_PIECE = 200  # tokens; a sample is made of such pieces from all over a text
_MOST_LEARNT = 60_000  # tokens for one model
_ALL_LEARNT = 2_000_000  # for those of all the candidates, which bounds the memory
_LEAST_SHARE = 1 / 16  # of the others' amount; with less, a model's figures are mostly chance
_RIVALS = 3  # that are trained again at each lower amount
_ONE_QUOTE = str.maketrans("“”„‘—–", '"""\'--')  # these tell printers apart, and not authors
_NETWORK = TrainSettings(
    model="lstm", embedding=32, hidden=128, layers=1, batch=32, bptt=32, steps=300, dropout=0.1
)

Train = Callable[[Ints, int], Task[LanguageModel]]  # from a text and the size of its alphabet


class ByModels:
    rules = 1

    def __init__(self, known: Known, network: bool) -> None:
        self._known, everyone = known, range(len(known.candidates))
        self._train: Train = _network if network else _counts
        # The test trains a model for each fold, and has every candidate read each document.
        trained, read = (6, 300_000) if network else (240, 6_000_000)
        folds = [known.folds(n, max(trained // len(everyone), 2)) for n in everyone]
        self.folds = [fold for own in folds for fold in own]
        self.reads = max(read / len(everyone) / len(known.documents), _PIECE)
        self._at_once = read // 5 // len(everyone)  # tokens of the unknown texts, all together
        totals = np.bincount(known.authors, known.sizes)
        spared = [max((known.sizes[fold].sum() for fold in own), default=0) for own in folds]
        sizes = np.maximum(totals - spared, totals / 2)
        self.amounts = equal_amounts(sizes, min(_MOST_LEARNT, _ALL_LEARNT // len(everyone)))
        letters = Counter(_spelt(_sample(known.texts, _MOST_LEARNT)))
        self._alphabet = np.zeros(0x110000, np.int32)  # 0 is any other character
        self._alphabet[list(map(ord, letters))] = np.arange(1, len(letters) + 1)
        self._size = len(letters) + 1
        self._models: dict[tuple[int, int], LanguageModel] = {}

    def distances(self, texts: Sequence[Text], without: Ints = NOTHING) -> Task[Floats]:
        """In bits per character."""
        most = self.reads if len(without) else max(self._at_once / len(texts), self.reads)
        spelt = [self._encode(_sample([text], int(most))) for text in texts]
        ids, lengths = np.concatenate(spelt), np.array(list(map(len, spelt)))

        def bits(author: int, amount: int) -> Task[Floats]:
            model = yield from self._model(author, amount, without)
            report = Progress(tr("The models are reading"))
            log_probs, _ = yield from model.score_long(model.start(), ids, lambda _: report)
            nats = -np.add.reduceat(log_probs, lengths.cumsum() - lengths)
            return np.asarray(nats / lengths / math.log(2))

        found = np.empty((len(texts), len(self.amounts)))
        for author, amount in enumerate(self.amounts.tolist()):
            found[:, author] = yield from bits(author, amount)
        rivals = np.flatnonzero(self.amounts == self.amounts.max())[:_RIVALS].tolist()
        for amount in np.unique(self.amounts)[:-1].tolist():
            for rival in rivals:
                gain = (yield from bits(rival, amount)) - found[:, rival]
                found[:, self.amounts == amount] -= gain[:, None] / len(rivals)
        return found[:, None]

    def _model(self, author: int, amount: int, without: Ints) -> Task[LanguageModel]:
        known, rows = self._known, self._known.rows_of(author)
        whole = not np.isin(rows, without).any()
        if whole and (author, amount) in self._models:
            return self._models[author, amount]
        texts = [Text.of(known.corpus, n) for n in known.documents[np.setdiff1d(rows, without)]]
        model = yield from self._train(self._encode(_sample(texts, amount)), self._size)
        if whole:
            self._models[author, amount] = model
        return model

    def _encode(self, texts: list[Text]) -> Ints:
        return np.asarray(self._alphabet[np.frombuffer(_spelt(texts).encode("utf-32-le"), "<u4")])


def equal_amounts(sizes: Floats, most: int) -> Ints:
    """How many tokens each candidate's model learns. Those within half of one another share the
    amount that the least of them has, and at least two share the highest."""
    sizes = np.minimum(sizes, min(np.sort(sizes)[-2], most))
    sizes, amounts = np.maximum(sizes, _LEAST_SHARE * sizes.max()), np.zeros(len(sizes), int)
    while (waiting := amounts == 0).any():
        alike = waiting & (2 * sizes >= sizes[waiting].max())
        amounts[alike] = max(sizes[alike].min(), 1)
    return amounts


def _sample(texts: list[Text], amount: int) -> list[Text]:
    """So many tokens, or all that there are, from all over the texts."""
    pieces = [
        Text(text.corpus, start, min(start + _PIECE, text.stop))
        for text in texts
        for start in range(text.start, text.stop, _PIECE)
    ]
    # The fractions of the golden ratio's multiples spread evenly, however many are taken.
    order, chosen = np.argsort(np.arange(len(pieces)) * 0.6180339887 % 1).tolist(), []
    for corpus, start, stop in map(pieces.__getitem__, order):
        if amount > 0:
            chosen.append(Text(corpus, start, min(stop, start + amount)))
        amount -= stop - start
    return sorted(chosen, key=lambda piece: piece.start)


def _spelt(texts: list[Text]) -> str:
    """In lower case and with one space after each token, however the file was laid out."""
    between = "" if texts[0].corpus.tokenizer.keeps_spaces else " "
    tokens = (token for text in texts for token in folded(text.corpus)[text.ids])
    return between.join([*tokens, ""]).translate(_ONE_QUOTE)


def _counts(ids: Ints, size: int) -> Task[LanguageModel]:
    yield Progress(tr("Training a model for each candidate"))
    counts = Counts(vocabulary=size, order=5)
    return counts.build(finish(counts.fit(ids, NOTHING)))


def _network(ids: Ints, size: int) -> Task[LanguageModel]:
    from lmstudio.training.hardware.threads import cpu_threads  # these load torch
    from lmstudio.training.initialisation import initial_weights
    from lmstudio.training.learner import Learner
    from lmstudio.training.step import train_step

    ids = np.resize(ids, max(len(ids), 2000))  # a batch must fit into it
    plan = make_plan(_NETWORK, TextShape(len(ids), size), choose_device("cpu"))
    learner = Learner(plan, ids, initial_weights(plan, np.bincount(ids, minlength=size)))
    steps = min(int(plan.budget.end), 6 * learner.epoch_steps + 20)
    for step in range(steps):
        yield Progress(tr("Training a model for each candidate"))
        with cpu_threads(1):  # more would gain nothing on so small a network
            train_step(learner, step, learning_rate(plan, Position(step), step / steps))
            learner.average_weights(step)
    return plan.architecture.build(learner.weights())
