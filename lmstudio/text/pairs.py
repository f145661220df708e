"""Examples as a model is taught them: which are held out, and which of their tokens count."""

import csv
import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import regex

from lmstudio.base.arrays import Bools, Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import bundled
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.conversation import Conversation, Transcript, Turn, transcribe
from lmstudio.text.corpus import Corpus
from lmstudio.text.dataset import WORD_LIMIT, Dataset
from lmstudio.text.holding_out import HELD_OUT_SHARE
from lmstudio.text.reading.file import File
from lmstudio.text.reading.formats.extracted import Example
from lmstudio.text.reading.gathering import in_memory
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import PASTED
from lmstudio.text.tokenizers.protocol import Tokenizer
from lmstudio.text.vocabulary import EOS, UNK, Vocabulary

FEW = 200  # examples; below this each is taken to state something that the user wants learnt
WATCHED = 3  # questions that are asked as it learns
_REPEATS = 4  # of a corrected reply among other examples, so that it does not go under
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")


class Row(NamedTuple):
    ids: Ints
    counted: Bools  # whether the loss is taken on each: the replies, and the marks that end them


@dataclass(frozen=True, eq=False, kw_only=True)
class Pairs(Dataset):
    """`train` and `valid` hold the same ids as the rows, end to end."""

    taught: tuple[Example, ...]
    tested: tuple[Example, ...]
    train_rows: tuple[Row, ...]
    valid_rows: tuple[Row, ...]

    @functools.cached_property
    def seams(self) -> Ints:
        return np.cumsum([0, *(len(row.ids) for row in self.train_rows[:-1])])

    @property
    def scored_tokens(self) -> int:
        return counted_tokens(self.valid_rows)

    @property
    def watched(self) -> tuple[Conversation, ...]:
        """A few to answer as it learns, each up to its first reply. Held out, if any are."""
        known = list(dict.fromkeys(self.tested or self.taught[::-1]))[:50]
        openings = [each.turns[: each.replies[0] + 1] for each in known]
        short = [turns for turns in openings if sum(len(turn.text) for turn in turns) < 400]
        return tuple(list({turns[-1]: turns for turns in short or openings}.values())[:WATCHED])

    def rehearsal_rows(self) -> list[Row]:
        """Everyday questions with their answers, other than those that the examples ask."""
        taken, rows = {_asked(each) for each in (*self.taught, *self.tested)}, []
        with bundled("data/rehearsal.csv").open(encoding="utf-8", newline="") as file:
            for question, answer in csv.reader(file):
                if tuple(_WORD.findall(question.casefold())) not in taken:
                    turns = Turn("user", question), Turn("assistant", answer)
                    tokens, replies = transcribe(turns, self.corpus.tokenizer)
                    rows.append(Row(self.vocabulary.encode(tokens), replies))
        return rows

    def summary(self) -> str:
        taught, tested = len(set(self.taught)), len(self.tested)
        said = tr("The loss is on the answers alone. Examples taught: {taught:,}.", taught=taught)
        if tested:
            said = tr(
                "The loss is on the answers alone. Examples taught: {taught:,}; held out to test "
                "on: {tested:,}.",
                taught=taught,
                tested=tested,
            )
        return said

    def remarks(self) -> list[str]:
        return [*self.corpus.remarks(), self.summary(), *filter(None, [self.notice])]

    def held_out_library(self, name: str) -> Library:
        file = in_memory(name, [example.text for example in self.tested])
        return Library(self.corpus.library.source, (replace(file, examples=self.tested),), ())


def counted_tokens(rows: Sequence[Row]) -> int:
    return sum(int(row.counted.sum()) for row in rows)


def transcript_of(example: Example, tokenizer: Tokenizer) -> Transcript:
    tokens, replies = transcribe(example.turns, tokenizer)
    if example.skipped:
        numbers = (replies & ~np.append(False, replies[:-1])).cumsum()  # of each reply, from 1
        every = [n for n, turn in enumerate(example.turns) if turn.role == "assistant"]
        replies = replies & ~np.isin(
            numbers, [every.index(n) + 1 for n in example.skipped if n in every]
        )
    return Transcript(tokens, replies)


def split_pairs(
    corpus: Corpus, seed: int, valid: Corpus | None, vocabulary: Vocabulary | None
) -> Task[Pairs]:
    """As `split_corpus`, but by whole examples. Those that ask the same stay on one side."""
    examples, corrected = _examples(corpus)
    tested = list(_examples(valid)[0].values()) if valid else []
    held = [] if valid else _held_out(corpus, examples, corrected, seed)
    tested += [examples[n] for n in held]
    # A corrected reply takes the place of what a file says to the same question.
    taken = {_asked(each) for each in (*tested, *(examples[n] for n in corrected))}
    kept = [n for n, each in examples.items() if _asked(each) not in taken]
    repeats = max(_REPEATS, len(kept) // 100) if kept else 1
    kept += corrected * repeats
    if not kept:
        raise StudioError(
            tr("Every question is in the held-out text too, so none is left to teach."),
            tr("Hold out other text, or let a part of the training text be held out."),
            valid=None,
        )
    taught, transcripts = [examples[n] for n in kept], []
    for example in (*taught, *tested):
        transcripts.append(transcript_of(example, corpus.tokenizer))
        if len(transcripts) % 50 == 1:
            yield Progress(
                tr("Splitting into tokens"), len(transcripts) / (len(kept) + len(tested))
            )
    vocabulary = vocabulary or _vocabulary(corpus, transcripts[: len(taught)])
    rows = [Row(vocabulary.encode(tokens), replies) for tokens, replies in transcripts]
    train_rows, valid_rows = rows[: len(taught)], rows[len(taught) :]
    train = np.concatenate([row.ids for row in train_rows])
    ranges = np.column_stack([corpus.starts[:-1], corpus.starts[1:]])
    return Pairs(
        corpus,
        vocabulary,
        train,
        np.concatenate([train[:0], *(row.ids for row in valid_rows)]),
        tally(train, len(vocabulary)),
        ranges[kept],
        ranges[held],
        valid,
        tuple(itertools.accumulate((len(row.ids) for row in valid_rows[:-1]), initial=0)),
        taught=tuple(taught),
        tested=tuple(tested),
        train_rows=tuple(train_rows),
        valid_rows=tuple(valid_rows),
    )


def pieces(rows: Sequence[Row], longest: int, opening: int | None) -> list[Row]:
    """Rows of at most `longest` inputs. A longer one is cut, so that each token that counts
    does so once, with half a piece or more before it."""
    return [piece for row in rows for piece in _cut(_opened(row, opening), longest + 1)]


def _opened(row: Row, mark: int | None) -> Row:
    if mark is None:
        return row
    return Row(np.append(mark, row.ids), np.append(False, row.counted))


def _cut(row: Row, size: int) -> Iterator[Row]:
    places = np.flatnonzero(row.counted[1:]) + 1
    while len(places):
        stop = min(max(places[0] + size // 2, size), places[-1] + 1)
        start = max(stop - size, 0)
        yield Row(row.ids[start:stop], np.isin(np.arange(start, stop), places))
        places = places[places >= stop]


def repetition(examples: Sequence[Example]) -> float:
    """How often each word of the answers comes, on average. Any long text repeats its words, so
    only the first examples are counted."""
    words = Counter(word for each in examples[:60] for word in _answer(each))
    return words.total() / len(words) if words else 1.0


def _examples(corpus: Corpus) -> tuple[dict[int, Example], list[int]]:
    """By the number of their document, and the numbers of those that were typed beside a file."""
    library, lengths = corpus.library, np.diff(corpus.starts)
    every: list[tuple[File, Example]] = [(f, each) for f in library.files for each in f.examples]
    examples = {n: each for n, (_, each) in enumerate(every) if lengths[n]}
    return examples, [n for n in examples if every[n][0].name == PASTED and library.source.paths]


def _asked(example: Example) -> tuple[str, ...]:
    said = " ".join(turn.text for turn in example.turns if turn.role != "assistant")
    return tuple(_WORD.findall(said.casefold())) or (said,)


def _answer(example: Example) -> list[str]:
    said = " ".join(example.turns[n].text for n in example.replies)
    return list(_WORD.findall(said.casefold()))


def _held_out(
    corpus: Corpus, examples: dict[int, Example], corrected: list[int], seed: int
) -> list[int]:
    copies = defaultdict[tuple[str, ...], list[int]](list)
    for number, example in examples.items():
        copies[_asked(example)].append(number)
    for number in corrected:
        copies.pop(_asked(examples[number]), None)
    groups, share = list(copies.values()), corpus.options.held_out
    groups = [groups[n] for n in np.random.RandomState(seed).permutation(len(groups))]
    if share is None and len(groups) < FEW:
        return _restated(groups, examples)
    lengths, held, tokens = np.diff(corpus.starts), list[int](), 0
    wanted = round(len(examples) * (share or HELD_OUT_SHARE))
    limit = math.inf if share else corpus.tokenizer.held_out_limit
    for group in groups[:-1]:
        if len(held) + len(group) <= wanted and tokens < limit:
            held, tokens = held + group, tokens + int(lengths[group].sum())
    return held


def _restated(groups: list[list[int]], examples: dict[int, Example]) -> list[int]:
    """A few whose answers two other examples give too, so that holding them out loses no fact."""
    answers = [{word for n in group for word in _answer(examples[n])} for group in groups]
    uses = Counter(word for words in answers for word in words)
    held, needed = list[int](), set[int]()
    for place, words in enumerate(answers):
        alike = {n for n, own in enumerate(answers) if len(words & own) >= 0.7 * len(words | own)}
        # An answer such as “Yes” says nothing without its own question.
        is_restated = len(words) >= 4 and len(alike) > 2 and min(uses[w] for w in words) > 2
        if is_restated and not alike & needed and len(held) < round(len(groups) / 15):
            held.append(place)
            needed |= alike
            uses.subtract(words)
    return [number for place in held for number in groups[place]]


def _vocabulary(corpus: Corpus, transcripts: Sequence[Transcript]) -> Vocabulary:
    """A word that comes once may be the very fact, so by default none is dropped."""
    counts = Counter(token for each in transcripts for token in each.tokens)
    ranked = [(token, count) for token, count in counts.most_common() if token not in (UNK, EOS)]
    options, whole = corpus.options, Vocabulary((UNK, EOS, *dict(ranked)), 2)
    return whole.pruned(
        np.array([0, 0, *dict(ranked).values()]), options.min_freq, options.max_vocab or WORD_LIMIT
    )
