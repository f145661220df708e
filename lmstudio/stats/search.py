"""Choosing and ordering the rows of an n-gram table, as an array of row numbers."""

import fnmatch
import functools
import re
import unicodedata
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from lmstudio.base.arrays import Bools, Ints, chunks
from lmstudio.base.display import visible
from lmstudio.stats.ngrams import NgramTable
from lmstudio.stats.options import StatsOptions
from lmstudio.text.cleaning import normalise
from lmstudio.text.corpus import Corpus

_SLICE = 20_000  # tokens in one call, since a call holds other threads up
_alphabets: weakref.WeakKeyDictionary[Corpus, Ints] = weakref.WeakKeyDictionary()


def select_rows(table: NgramTable, options: StatsOptions) -> Ints:
    """The rows that match the search and hold no stop word, in order of rank."""
    keep = np.ones(len(table), bool)
    if options.stop_top or options.stop_words:
        stopped = _stopped(table.corpus, options)
        for offset in range(table.order):
            keep &= ~stopped[table.column(offset)]
    if options.search:
        by_character = table.corpus.tokenizer.unit == "char"
        terms = list(_fold(options.search)) if by_character else _fold(options.search).split()
        matches = [_matching(table.corpus.types.tokens, _test(term)) for term in terms]
        found = np.zeros(len(table), bool)
        for shift in range(table.order - len(terms) + 1 if terms else 0):
            hits = (match[table.column(shift + n)] for n, match in enumerate(matches))
            found |= functools.reduce(np.logical_and, hits)
        keep &= found | (not terms)
    return np.flatnonzero(keep)


def spellings(corpus: Corpus, typed: str) -> list[Ints]:
    """For each token of a typed phrase, the ids that match it in any case or apostrophe."""
    tokens = corpus.tokenizer.split(normalise(typed), closed=False)
    return [np.flatnonzero(_matching(corpus.types.tokens, _fold(t).__eq__)) for t in tokens]


def alphabetically(table: NgramTable, rows: Ints) -> Ints:
    places = alphabet(table.corpus)
    columns = [places[table.column(offset)[rows]] for offset in range(table.order)]
    return rows[np.lexsort(columns[::-1])]


def alphabet(corpus: Corpus) -> Ints:
    """Each token's place in alphabetical order, ignoring case; é sorts with e."""
    if corpus not in _alphabets:
        tokens = corpus.types.tokens
        keys = np.empty(len(tokens), "S40")
        for part in chunks(len(tokens), _SLICE):
            joined = "\0".join(token.replace("\0", "") for token in tokens[part])
            bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", joined.casefold()))
            keys[part] = bare.encode().split(b"\0")
        places = np.empty(len(tokens), np.int32)
        places[keys.argsort(kind="stable")] = np.arange(len(tokens))
        _alphabets[corpus] = places
    return _alphabets[corpus]


def _fold(text: str) -> str:
    return normalise(text).casefold().replace("’", "'")


def _test(term: str) -> Callable[[str], object]:
    """A plain term may stand anywhere in a token. One with wildcards must match all of it."""
    if "*" in term or "?" in term:
        return re.compile(fnmatch.translate(term)).match
    term = {visible(blank): blank for blank in " \t\n"}.get(term, term)
    return lambda token: term in token


def _matching(tokens: Sequence[str], test: Callable[[str], object]) -> Bools:
    folded = (token.casefold().replace("’", "'") for token in tokens)
    return np.fromiter(map(bool, map(test, folded)), bool, len(tokens))


def _stopped(corpus: Corpus, options: StatsOptions) -> Bools:
    listed = _fold(options.stop_words or "")
    words = {*listed.split(), *re.split(r"[\s,;，、]+", listed)}  # a comma on its own is a word too
    stopped = (
        _matching(corpus.types.tokens, words.__contains__)
        if listed
        else np.zeros(len(corpus.types), bool)
    )
    stopped[np.argsort(-corpus.counts, kind="stable")[: options.stop_top]] = True
    return stopped
