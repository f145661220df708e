"""Finding the user's words and learnt names in a text, before any other rule can cut them."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable
from typing import Self

from lmstudio.text.cleaning import mask
from lmstudio.text.dictionary import Entry, entries
from lmstudio.text.spelling import SPACED_LETTER, lower

GAP = "\ufdd0"  # stands for a space inside a word; Unicode keeps this code point for inner uses

_KATAKANA = "[ァ-ヺー]"  # アン is no part of アンテナ
_OPEN = rf"(?:(?<![@#])(?<!{SPACED_LETTER})(?<!\w\.)|(?!{SPACED_LETTER}))"
_CLOSE = rf"(?:(?![.@']?{SPACED_LETTER})|(?<!{SPACED_LETTER}))"
_NOT_AMID_KATAKANA = rf"(?:(?<!{_KATAKANA})|(?!{_KATAKANA}))"


class Aliased(str):
    """A piece of the text that is counted as another word."""

    name: str

    def __new__(cls, piece: str, name: str) -> Self:
        named = super().__new__(cls, piece)
        named.name = name
        return named


@functools.lru_cache(8)
def names_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_any_word(names))


class UserWords:
    """An entry is found in any case, except that one in capitals alone, as US, needs capitals,
    and a name that counts as another, as Will, needs its first."""

    def __init__(self, dictionary: str, cleaning: str, language: str | None, unit: str) -> None:
        self._cleaning, self._language = cleaning, language
        listed = entries(dictionary)
        heads = [Entry((entry.counted_as,)) for entry in listed if entry.counted_as]
        self._entries = {self._key(entry.written): entry for entry in (*heads, *listed)}
        self._entries.pop("", None)
        renamed = {word for e in listed if e.counted_as for word in (e.written, e.counted_as)}
        single = {word for word in renamed if word.isalpha() and cleaning == "none"}
        self._names = {self._key(word) for word in single if word[0].isupper()} - single  # as will
        self._words = self._pattern(self._entries, unit)
        phrases = [key for key in self._entries if " " in key]
        self._phrases = self._pattern(phrases, unit) if phrases else None

    def join_phrases(self, text: str, lines: bool) -> str:
        """Puts GAP for the spaces in each phrase, unless it spans two paragraphs or items."""

        def joined(found: re.Match[str]) -> str:
            apart = found[0].count("\n") > 0 if lines else re.search(r"\n\s*\n", found[0])
            return found[0] if apart else re.sub(r"\s", GAP, found[0])

        return self._phrases.sub(joined, text) if self._phrases else text

    def split(self, run: str) -> list[str]:
        """The dictionary's words as `Aliased` pieces, with the rest of the run between them."""
        pieces, start = [], 0
        for found in self._words.finditer(run):
            if self._lacks_its_capital(found[1]):
                continue
            pieces += [run[start : found.start()], *self._cut(found[1], found[2])]
            start = found.end()
        return [*filter(None, pieces), *[run[start:]] * (start < len(run))]

    def counted_as(self, word: str) -> str:
        """One entry may lead on to another."""
        met = set[Entry]()
        while (entry := self._entry(word)) and entry.counted_as and entry not in met:
            if not met and self._lacks_its_capital(word):
                break
            met.add(entry)
            word = self._cleaned(entry.counted_as) or word
        return word

    def _entry(self, word: str) -> Entry | None:
        return self._entries.get(word) or self._entries.get(lower(word, self._language))

    def _lacks_its_capital(self, word: str) -> bool:
        return word in self._names

    def _cut(self, text: str, possessive: str) -> list[Aliased]:
        spelt = re.sub(GAP + "+", " ", text)
        if (entry := self._entry(spelt)) and entry.counted_as:
            return [Aliased(text + possessive, self.counted_as(spelt) + possessive)]
        cuts = itertools.accumulate(map(len, entry.parts[:-1] if entry else ()), initial=0)
        parts = ((text + possessive)[a:b].strip(GAP) for a, b in itertools.pairwise([*cuts, None]))
        return [Aliased(part, re.sub(GAP + "+", " ", part)) for part in parts if part]

    def _cleaned(self, word: str) -> str:
        if self._cleaning != "none":
            word = mask(lower(word, self._language), self._cleaning)
        return " ".join(word.split())

    def _key(self, written: str) -> str:
        cleaned = self._cleaned(written)
        return cleaned if cleaned.isupper() else lower(cleaned, self._language)

    def _pattern(self, keys: Collection[str], unit: str) -> re.Pattern[str]:
        """Its groups are the word and its possessive ending."""
        before, after = (_OPEN, _CLOSE) if unit == "word" else (r"(?<!\S)", r"(?!\S)")
        return re.compile(f"{before}{_any_word(keys)}((?:'s)?){after}")


user_words = functools.lru_cache(4)(UserWords)


def _any_word(words: Collection[str]) -> str:
    edge = _NOT_AMID_KATAKANA * any(re.search(_KATAKANA, word) for word in words)
    return f"{edge}({_any_of(words)}){edge}"


def _any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some words, as a trie, since there may be many thousands."""
    ordered, branches = sorted(words), []
    for first, same in itertools.groupby(filter(None, ordered), lambda word: word[0]):
        step = rf"[\s{GAP}]+" if first == " " else re.escape(first)
        branches.append(
            (f"(?i:{step})" if first.islower() else step) + _any_of(w[1:] for w in same)
        )
    if not branches:
        return "" if ordered else "(?!)"
    return f"(?:{'|'.join(branches)})" + "?" * (ordered[0] == "")
