"""The words that one text uses more, or less, than another does."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import CHUNK, Bools, Floats, Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.stats.divisions import document_ranges
from lmstudio.stats.lexicon import is_word
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.sides import ranges_named
from lmstudio.stats.stop_words import hidden_tokens, resolved
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.reading.sources import Source

_LONG = 20_000  # tokens


class Keyword(NamedTuple):
    token: str
    here: int
    elsewhere: int
    log_likelihood: float  # above 3.84, chance explains it less than one time in twenty
    log_ratio: float  # each 1 is a doubling
    documents: int  # that use it here


@dataclass(frozen=True, eq=False)
class Keyness:
    """Each array has a value for each of `tokens`."""

    tokens: Sequence[str]
    here: Ints
    elsewhere: Ints
    hidden: Bools
    documents: Ints

    def __post_init__(self) -> None:
        if not (self.here.any() and self.elsewhere.any()):
            raise StudioError(
                tr("Keywords compare one text with another."),
                tr("Open two or more files or groups with text, or add a second corpus."),
            )

    def keywords(self, overused: bool = True, most: int | None = None) -> list[Keyword]:
        tokens, *figures = self.columns(overused, most)
        return list(map(Keyword, tokens, *(column.tolist() for column in figures)))

    def columns(self, overused: bool = True, most: int | None = None) -> tuple[Any, ...]:
        """The fields of `Keyword`, with the surest keyword first."""
        size, other = int(self.here.sum()), int(self.elsewhere.sum())
        excess = self.here * other - self.elsewhere * size
        ids = np.flatnonzero((excess > 0 if overused else excess < 0) & ~self.hidden)
        g2 = log_likelihood(self.here[ids], self.elsewhere[ids], size, other)
        order = np.argsort(-g2, kind="stable")[:most]
        ids = ids[order]
        here, elsewhere = self.here[ids], self.elsewhere[ids]
        ratio = np.log2(np.maximum(here, 0.5) / size / (np.maximum(elsewhere, 0.5) / other))
        tokens = [self.tokens[n] for n in ids.tolist()]
        return tokens, here, elsewhere, g2[order], ratio, self.documents[ids]


def log_likelihood(here: Ints, elsewhere: Ints, size: int, other_size: int) -> Floats:
    """Dunning's G², over the table of (this token, any other) by (here, elsewhere)."""
    sizes, counts = np.array([[size], [other_size]]), np.array([here, elsewhere])  # [2, tokens]
    observed = np.array([counts, sizes - counts], float)  # [2, 2, tokens]
    expected = observed.sum(axis=1, keepdims=True) * sizes / max(size + other_size, 1)
    ratio = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return np.asarray(2 * (observed * np.log(ratio)).sum(axis=(0, 1))).clip(0)


def compared(
    corpus: Corpus, options: StatsOptions, reference: Corpus | None = None
) -> Task[Keyness | None]:
    """What the options ask for, if anything."""
    if options.against and (reference or not options.keywords):
        raise StudioError(
            tr("Keywords compare one text with another."),
            tr("Name whose keywords are wanted, and one thing to compare them with."),
            keywords=None,
            against=None,
        )
    here = (yield from ranges_named(corpus, options.keywords)) if options.keywords else None
    if reference:
        return against_reference(corpus, here, options, reference)
    there = (
        (yield from ranges_named(corpus, options.against, "against")) if options.against else None
    )
    return None if here is None else against_rest(corpus, here, options, there)


def against_rest(
    corpus: Corpus, part: Ints, options: StatsOptions, other: Ints | None = None
) -> Keyness:
    """A part is some documents, or [ranges, 2] of tokens. An `other` takes the rest's place."""
    if other is not None and np.array_equal(part, other):
        cause = tr("A text cannot be compared with itself.")
        raise StudioError(cause, tr("Choose another to compare it with."), against=None)
    here = _counts(corpus, part)
    there = _counts(corpus, None) - here if other is None else _counts(corpus, other)
    hidden = hidden_tokens(corpus, options)
    return Keyness(corpus.types.tokens, here, there, hidden, _documents(corpus, part))


def against_reference(
    corpus: Corpus, part: Ints | None, options: StatsOptions, reference: Corpus
) -> Keyness:
    """A part, or all, against a second corpus, whose own tokens come after ours."""
    index = corpus.types.index
    places = np.array([index.get(token, -1) for token in reference.types.tokens])
    new = np.flatnonzero(places < 0)
    places[new] = len(corpus.types) + np.arange(len(new))
    here, elsewhere, documents = np.zeros((3, len(corpus.types) + len(new)), np.int64)
    here[: len(corpus.types)] = _counts(corpus, part)
    documents[: len(corpus.types)] = _documents(corpus, part)
    elsewhere[places] = _counts(reference, None)
    theirs = dataclasses.replace(resolved(corpus, options), stop_top=0)
    hidden = np.append(hidden_tokens(corpus, options), hidden_tokens(reference, theirs)[new])
    tokens = [*corpus.types.tokens, *reference.types.decode(new)]
    return Keyness(tokens, here, elsewhere, hidden, documents)


def load_reference(source: Source, corpus: Corpus, loaded: Corpus | None = None) -> Task[Corpus]:
    """A second corpus, whole, and cut into tokens exactly as the first."""
    options = dataclasses.replace(corpus.options.unselected(), max_tokens=None)
    try:
        return (yield from load_corpus(source, options, corpus.tokenizer, loaded))
    except StudioError as error:
        if not (options.column and "column" in error.settings):
            raise
    options = dataclasses.replace(options, column=None)  # another table, with other columns
    return (yield from load_corpus(source, options, corpus.tokenizer, loaded))


def _ranges(corpus: Corpus, part: Ints | None) -> Ints:
    if part is not None and np.ndim(part) == 2:
        return part
    return document_ranges(corpus)[slice(None) if part is None else part]


def _counts(corpus: Corpus, part: Ints | None) -> Ints:
    """Of the words in a part, or in all; of every token, where tokens are no words."""
    size = len(corpus.types)
    counts = corpus.counts if part is None else tally(corpus.gather(_ranges(corpus, part)), size)
    return counts if corpus.tokenizer.keeps_spaces else counts * is_word(corpus)


def _documents(corpus: Corpus, part: Ints | None) -> Ints:
    """In how many of a part's documents each token stands. Short ones are counted together."""
    ranges, size = _ranges(corpus, part), len(corpus.types)
    counts, is_long = np.zeros(size, np.int64), np.diff(ranges).ravel() > _LONG
    for start, stop in ranges[is_long].tolist():
        counts += tally(corpus.ids[start:stop], size) > 0
    short = ranges[~is_long]
    batches = np.diff(short).ravel().cumsum() // CHUNK
    for own in np.split(short, np.flatnonzero(np.diff(batches)) + 1):
        pairs = np.arange(len(own)).repeat(np.diff(own).ravel()) * size + corpus.gather(own)
        pairs.sort()
        counts += tally(pairs[np.diff(pairs, prepend=-1) > 0] % size, size)
    return counts
