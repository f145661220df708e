"""Setting up the guessing game: a passage that no player has learnt, and how each model plays."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.guessing import Game, Turn, folded, forms
from lmstudio.inference.model import TextModel
from lmstudio.inference.next_character import RANKED, CharacterReader
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.pretrained.catalogue import CATALOGUE, Offered
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import why_no_text
from lmstudio.text.dataset import Dataset
from lmstudio.text.tokenizers.characters import Characters
from lmstudio.text.vocabulary import UNK, Vocabulary

_OPENING, _HIDDEN, _LONGEST = 90, 54, 600  # in bytes, so that Chinese has fewer characters
_COPY = 40  # bytes; so many in a row are seldom in the training text by chance
_COUNTED_TOKENS = 2_000_000
_ALPHABET = 200  # characters at most
KEYS = 24
Wanted = Game | int | str  # a game, the number of a held-out passage, or a text of one's own
_SENTENCE_END = re.compile(r"\n+|[.!?] +|[。！？](?![”」\n])|[^.!?。\n]{200} ")


@dataclass(frozen=True, eq=False)
class Players:
    """A network, and a unigram and a trigram of characters that have learnt the same text."""

    network: TextModel
    unigram: TextModel
    trigram: TextModel
    dataset: Dataset
    common: dict[str, float]  # the unigram's probabilities, folded

    @property
    def models(self) -> dict[str, TextModel]:
        return {
            tr("Unigram"): self.unigram,
            tr("Trigram"): self.trigram,
            tr("Network"): self.network,
        }

    def keys(self, shown: str) -> list[str]:
        """For a script that no keyboard has room for: the trigram's likeliest characters, which
        it chooses without the answer, in no telling order."""
        wanted = KEYS * (len(self.common) > _ALPHABET)
        names, known = list(_next(self.trigram, shown[-2:]))[:wanted], self.trigram.vocabulary.index
        return sorted(max(forms(name), key=known.__contains__) for name in names)

    def game_of(self, wanted: Wanted) -> Game:
        if isinstance(wanted, int):
            return self._held_out(wanted)
        game = self._own(wanted) if isinstance(wanted, str) else wanted
        ids = self.network.encode(game.hidden, closed=False)
        remedy = tr("Choose another text.")
        if 2 * self.network.vocabulary.are_unknown(ids).sum() >= len(ids):
            raise StudioError(tr("The model knows too few of the characters to guess."), remedy)
        if self._learnt(game):
            cause = tr("The model was trained on this passage, so the game would not be fair.")
            raise StudioError(cause, remedy)
        return game

    def _held_out(self, number: int) -> Game:
        """The same for the same number. It opens at the start of a line or a sentence."""
        corpus, ranges = self.dataset.valid_corpus or self.dataset.corpus, self.dataset.valid_ranges
        if self.dataset.valid_corpus:
            pieces = [corpus.ids]
        elif corpus.options.shuffle:
            pieces = [corpus.gather(ranges[:1000])]
        else:  # apart, so that no game runs from one into the next
            pieces = [corpus.ids[start:stop] for start, stop in ranges[:100]]
        texts = [corpus.tokenizer.decode(corpus.types.decode(ids[:10_000])) for ids in pieces]
        places = [(text, mark.end()) for text in texts for mark in _SENTENCE_END.finditer(text)]
        places = places or [(text, 0) for text in texts]
        random.Random(number).shuffle(places)
        games = (_cut(text[start : start + 2 * _OPENING + _HIDDEN]) for text, start in places[:50])
        whole = sorted(
            games, key=lambda g: (len(g.hidden.encode()) < _HIDDEN - 3, "\n" in g.hidden)
        )
        if game := next((game for game in whole if game.hidden and not self._learnt(game)), None):
            return game
        cause = tr("This model has too little held-out text for a game.")
        raise StudioError(cause, tr("Use a text of your own."))

    def _own(self, typed: str) -> Game:
        """The first line is shown, or of a single line its beginning. That line's end only
        marks the place, and may stand within a sentence."""
        first, _, rest = typed.strip()[: 10 * _LONGEST].partition("\n")
        first = first.rstrip() + " " * (bool(rest) and first.rstrip()[-1:] < "\u2e80")  # not CJK
        text = self._as_read(first + rest.lstrip())
        quarter = _word_start(text, min(len(text) // 4, _OPENING))
        shown = len(self._as_read(first)) if rest else quarter
        return Game(text[:shown][-_LONGEST:], _first_bytes(text[shown:], _LONGEST))

    def _learnt(self, game: Game) -> bool:
        text, train = game.opening[-_COPY:] + game.hidden, self.dataset.train
        ids = self.network.encode(text, closed=False).astype(train.dtype)[1:-1]  # whole tokens
        length, learnt = max(len(ids) * _COPY // len(text.encode()), 2), train.tobytes()
        starts = range(0, max(len(ids) - length, 1), length // 2)
        return len(ids) > 2 and any(ids[n : n + length].tobytes() in learnt for n in starts)

    def _as_read(self, text: str) -> str:
        """Cleaned as the network's text was, since all must guess the same characters."""
        own, text = self.network.tokenizer, text.encode(errors="ignore").decode()
        spans, _ = self.network.read(text, closed=False)
        return own.decode(span.token for span in spans)


def require_playable(saved: SavedModel) -> None:
    tokenizer = saved.model.tokenizer
    if tokenizer.pretrained or not tokenizer.keeps_spaces or tokenizer.form:
        raise StudioError(
            tr("The game needs a model that was trained here, on characters or subwords."),
            tr("Choose another model."),
        )


def may_join(rival: SavedModel, saved: SavedModel) -> bool:
    """A pretrained model as it came, or one with the same training text and tokens as `saved`."""
    if rival.model.architecture.pretrained:
        return not rival.origin.hashes
    records = [
        each.run.manifest.corpus if each.run else each.origin.text for each in (rival, saved)
    ]
    return len({record and record.fingerprint for record in records}) == 1


def pretrained_for(game: Game) -> Offered:
    """The smallest on offer that knows the text's script."""
    owner = "Qwen/" if len(game.hidden.encode()) > 2 * len(game.hidden) else "distilbert/"
    return [each for each in CATALOGUE if each.base.name.startswith(owner)][-1]


def gather_players(saved: SavedModel, dataset: Dataset | None) -> Task[Players]:
    """`dataset` is the model's training text, if that was found."""
    if not dataset:
        raise StudioError(why_no_text(saved), tr("Choose another model."))
    train = dataset.train[:_COUNTED_TOKENS]
    known = saved.model.vocabulary.decode(train[train > 0].tolist())
    text = saved.model.tokenizer.decode(known)
    vocabulary = Vocabulary((UNK, *sorted(set(text))))
    ids, counted = vocabulary.encode(text), []
    for order in (1, 3):
        counts = Counts(vocabulary=len(vocabulary), eos=None, order=order)
        weights = yield from counts.fit(ids, np.zeros(1, int))
        counted.append(TextModel(counts, weights, Characters(), vocabulary))
    unigram, trigram = counted
    return Players(saved.model, unigram, trigram, dataset, _next(unigram, ""))


def play(model: TextModel, game: Game) -> Task[list[Turn]]:
    """A model's turn at every hidden character. It guesses from its likeliest character down."""
    reader, turns = CharacterReader(model, game.opening), []
    for place, character in enumerate(game.hidden):
        yield Progress(tr("The models are guessing"), place / len(game.hidden))
        chances, answer = folded(reader.following(forms(character))), forms(character)[0]
        guesses = list(chances)[:RANKED]
        rank = guesses.index(answer) + 1 if answer in guesses else None
        turns.append(Turn((chances.get(answer, 0.0),), rank))
        reader.read(character)
    return turns


def counted_bits(turns: Mapping[str, Sequence[Turn]], place: int) -> dict[str, Floats]:
    """Each player's bits at each of the first characters. One that a player does not know counts
    for nobody, and is not a number."""
    bits = np.array([[turn.bits for turn in own[:place]] for own in turns.values()])
    return dict(zip(turns, np.where(np.isnan(bits).any(axis=0), math.nan, bits), strict=True))


def _next(counts: TextModel, text: str) -> dict[str, float]:
    state = counts.core.advance(counts.start(), counts.encode(text, closed=False))
    chances = np.exp(counts.core.predict(state)).tolist()
    return folded(dict(zip(counts.vocabulary.tokens[1:], chances[1:], strict=True)))


def _cut(text: str) -> Game:
    shown = _word_start(text, len(_first_bytes(text, min(_OPENING, len(text.encode()) // 2))))
    stop = _word_start(text, shown + len(_first_bytes(text[shown:], _HIDDEN)))
    return Game(text[:shown], text[shown:stop].rstrip())


def _first_bytes(text: str, count: int) -> str:
    return text[:count].encode()[:count].decode(errors="ignore")


def _word_start(text: str, place: int) -> int:
    """The next one after `place`, if the text has spaces."""
    space = text.find(" ", place, place + 15)
    return space + 1 if 0 <= space < len(text) - 1 else place
