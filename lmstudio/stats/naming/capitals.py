"""Names in a script with capitals: the words that have one even where no sentence begins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from lmstudio.base.arrays import Bools, Ints, tally
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.lexicon import folded, is_word, matching
from lmstudio.text.corpus import Corpus
from lmstudio.text.dictionary import entries
from lmstudio.text.function_words import function_words

Mentions = tuple[Ints, Ints, list[str]]  # where each starts and stops, and whose it is

_SHORT_TITLES = {
    *[
        "mr",
        "mrs",
        "ms",
        "dr",
        "st",
        "prof",
        "rev",
        "capt",
        "col",
        "gen",
        "lt",
        "m",
        "mm",
        "mme",
        "mlle",
        "sr",
        "sra",
        "srta",
        "hr",
        "fr",
    ]
}
_TITLES = _SHORT_TITLES | {
    *[
        "miss",
        "sir",
        "lady",
        "lord",
        "madam",
        "master",
        "mistress",
        "doctor",
        "professor",
        "captain",
        "colonel",
        "major",
        "admiral",
        "saint",
        "uncle",
        "aunt",
        "father",
        "monsieur",
        "madame",
        "mademoiselle",
        "herr",
        "herrn",
        "frau",
        "fräulein",
        "doktor",
        "baron",
        "baronin",
        "landrat",
        "pastor",
        "vetter",
        "graf",
        "gräfin",
        "onkel",
        "tante",
        "señor",
        "señora",
        "señorita",
        "don",
        "doña",
        "signor",
        "signora",
    ]
}
_NEVER = [
    "i",
    "i'm",
    "i'll",
    "i'd",
    "i've",
    "o",
    "oh",
    "dear",
    "poor",
]  # not even as part of a name
# They have capitals, and are neither people nor places.
_OTHERS = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
    "january",
    "february",
    "march",
    "april",
    "june",
    "july",
    "september",
    "october",
    "november",
    "december",
    "christmas",
    "easter",
    "chapter",
    "introduction",
    "epilogue",
    "english",
    "french",
    "german",
    "spanish",
    "italian",
    "dutch",
    "latin",
    "greek",
    "roman",
    "russian",
    "chinese",
    "japanese",
    "indian",
    "british",
    "american",
    "european",
    "christian",
    "kapitel",
    "januar",
    "februar",
    "märz",
    "mai",
    "juni",
    "juli",
    "oktober",
    "dezember",
    "weihnachten",
    "ostern",
    "mittag",
    "mitternacht",
    "dank",
    "unsinn",
]
_NOUNS_HAVE_CAPITALS = ("de", "lb")
_ARTICLES = [
    "der",
    "die",
    "das",
    "des",
    "dem",
    "den",
    "am",
    "im",
    "vom",
    "zum",
    "zur",
    "beim",
    "ins",
    "ans",
    "aufs",
    "etwas",
    "nichts",
    "viel",
    "alle",
    "allen",
    "aller",
    "alles",
    "zwei",
    "drei",
    "vier",
    "fünf",
    "paar",
] + [
    stem + ending
    for stem in [
        "ein",
        "kein",
        "mein",
        "dein",
        "sein",
        "ihr",
        "unser",
        "eur",
        "dies",
        "jen",
        "jed",
        "solch",
        "welch",
    ]
    for ending in ("", "e", "em", "en", "er", "es")
]
FEWEST = 2  # mentions of a name
_CAPITALISED = 0.75  # the least share of a name's occurrences inside sentences
_AFTER_ARTICLE = 0.15  # the most, in German


def by_capitals(corpus: Corpus) -> Task[Mentions]:
    yield Progress(tr("Finding names"))
    spelt = [_spelling(token) for token in corpus.types.tokens]
    capital = np.array([word[:1].isupper() for word in spelt])
    titles = capital & _among(corpus, _TITLES)
    names = _are_names(corpus, spelt, capital) & ~titles
    # The user has said that these are someone, in whatever script.
    heads = {entry.counted_as for entry in entries(corpus.options.words)}
    names |= np.array([word in heads and not word.islower() for word in spelt])
    if corpus.language in _NOUNS_HAVE_CAPITALS:  # Effis is Effi's
        known = {spelt[n] for n in np.flatnonzero(names)}
        spelt = [word[:-1] if word[-1] == "s" and word[:-1] in known else word for word in spelt]
    yield Progress(tr("Finding names"))
    starts, stops = _runs(corpus, spelt, capital & ~_common(corpus) | names | titles, names)
    yield Progress(tr("Finding names"))
    runs = [tuple(corpus.ids[a:b].tolist()) for a, b in zip(starts, stops, strict=True)]
    named = _named(Counter(runs), spelt, names, titles)
    kept = [n for n, run in enumerate(runs) if run in named]
    skipped, lengths, whose = (
        zip(*(named[runs[n]] for n in kept), strict=True) if kept else [()] * 3
    )
    starts = starts[kept] + np.array(skipped, int)
    return starts, starts + np.array(lengths, int), list(whose)


def _spelling(token: str) -> str:
    """Ahab's is Ahab, and so is AHAB where he speaks in a play."""
    word = re.sub("(?i)(?<=.)'(s|ll|d)$", "", token)
    return word.title() if word.isupper() and len(word) > 3 else word


def _among(corpus: Corpus, words: Iterable[str]) -> Bools:
    return matching(corpus, set(map(corpus.tokenizer.fold, words)).__contains__)


def _common(corpus: Corpus) -> Bools:
    return _among(corpus, {*_NEVER, *function_words(corpus.language or "en")})


def _are_names(corpus: Corpus, spelt: list[str], capital: Bools) -> Bools:
    ids, size = corpus.ids, len(spelt)
    # A comma may also end a line of verse, or come before what someone says, so it does not count.
    inside = is_word(corpus)[ids[:-1]]
    inside[1:] |= _links(corpus, capital)
    within = tally(ids[1:][inside], size)
    index: dict[str, int] = {}
    word = np.array([index.setdefault(each.casefold(), len(index)) for each in spelt])

    def total(counts: Ints) -> Ints:
        """Over all the spellings of each word."""
        return np.asarray(np.bincount(word, counts)[word])

    shouted = np.array([token.isupper() for token in corpus.types.tokens])  # as in a heading
    upper, lower = total(within * (capital & ~shouted)), total(within * ~capital)
    found = (upper > 0) & (upper >= _CAPITALISED * (upper + lower))
    found &= total(corpus.counts * ~capital) < total(corpus.counts * capital)
    if corpus.language in _NOUNS_HAVE_CAPITALS:
        titled = tally(ids[1:][(capital & _among(corpus, _TITLES))[ids[:-1]]], size)
        nouns = total(_after_article(corpus, capital) - titled)
        found &= nouns <= _AFTER_ARTICLE * total(corpus.counts)
        found &= ~matching(corpus, re.compile(r"...(ung|heit|keit|schaft)(en)?$").search)
    others = _among(corpus, [word + plural for word in _OTHERS for plural in ("", "s")])
    long = np.array([len(each) > 1 for each in spelt])
    return np.asarray(found & capital & long & ~others & ~_common(corpus))


def _links(corpus: Corpus, capital: Bools) -> Bools:
    """[tokens - 2] from the second token on: the stop of Mr. Bennet, the hyphen of Jean-Luc."""
    before, own, after = corpus.ids[:-2], corpus.ids[1:-1], corpus.ids[2:]
    stop = (folded(corpus) == ".")[own] & _among(corpus, _SHORT_TITLES)[before]
    return np.asarray((stop | (folded(corpus) == "-")[own]) & capital[before] & capital[after])


def _after_article(corpus: Corpus, capital: Bools) -> Ints:
    """How often each token follows an article or an adjective, as nouns do and names seldom."""
    ids, articles = corpus.ids, _among(corpus, _ARTICLES)
    leads = articles | _among(
        corpus, ["mit", "in", "auf", "von", "zu", "für", "an", "bei", "nach", "aus", "ohne", "vor"]
    )
    inflected = ~capital & matching(
        corpus, lambda word: word.endswith(("e", "en", "er", "es", "em"))
    )
    after = articles[ids[1:-1]] | inflected[ids[1:-1]] & leads[ids[:-2]]
    return tally(ids[2:][after], len(capital))


def _runs(corpus: Corpus, spelt: list[str], capital: Bools, names: Bools) -> tuple[Ints, Ints]:
    """The stretches of words with capitals that hold a name."""
    ids = corpus.ids
    part = capital[ids]
    part[1:-1] |= _links(corpus, capital)
    owns = np.array(list(map(len, spelt))) < list(map(len, corpus.types.tokens))
    shouted = np.array([token.isupper() for token in corpus.types.tokens])
    joined = np.append(part[:-1] & part[1:] & ~owns[ids[:-1]], False)  # to the next token
    joined[:-1] &= (shouted[ids[:-1]] == shouted[ids[1:]]) | ~(capital[ids[:-1]] & capital[ids[1:]])
    joined[corpus.starts[1:] - 1] = False
    starts = np.flatnonzero(part & ~np.append(False, joined[:-1]))
    stops = np.flatnonzero(part & ~joined) + 1
    places = np.flatnonzero(names[ids])
    holding = places.searchsorted(stops) > places.searchsorted(starts)
    return starts[holding], stops[holding]


def _named(
    runs: Counter[tuple[int, ...]], spelt: list[str], names: Bools, titles: Bools
) -> dict[tuple[int, ...], tuple[int, int, str]]:
    """For each run, where its name begins, how long that is, and whose it is.

    Words that often stand together are one name, as New York. A title belongs to the name only
    where it tells people apart, as Mr. and Mrs. Bennet.
    """

    def written(run: tuple[int, ...]) -> str:
        return " ".join(spelt[n] for n in run).replace(" .", ".").replace(" - ", "-")

    often = Counter[str]()
    for run, count in runs.items():
        often[written(run)] += count
    found, forms = {}, defaultdict[str, Counter[str]](Counter)
    for run, count in runs.items():
        own = np.flatnonzero(names[list(run)]).tolist()
        titled = [n + 1 for n in range(own[0]) if titles[run[n]] or spelt[run[n]] == "."]
        first, stop = (titled or [0])[-1], len(run)
        if often[written(run)] < 3:  # such as “Poor Ahab”, where a sentence begins
            first, stop = own[0], own[-1] + 1
        begin = next((n for n in range(first) if titles[run[n]]), first)
        title, bare = written(run[begin:first]), written(run[first:stop])
        found[run] = begin, stop - begin, title, bare
        forms[bare][title] += count
    named = {}
    for run, (begin, length, title, bare) in found.items():
        usual = [each for each, count in forms[bare].items() if each and count >= 5]
        if forms[bare].total() >= FEWEST:
            apart = len(usual) > 1 and title in usual
            named[run] = begin, length, f"{title} {bare}" if apart else bare
    return named
