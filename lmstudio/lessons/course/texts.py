"""From a text to ids, and what counting those shows."""

import math

from lmstudio.base.tasks import finish
from lmstudio.lessons.steps import Evidence, Facts, Lesson, Scene, Step
from lmstudio.stats.growth import sparsity
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.zipf import fit_line

_WORDS = {"tokens": "word", "clean": "letters"}


def _totals(seen: Evidence) -> Facts:
    corpus = seen.corpus
    return {"vocabulary": len(corpus.vocabulary), "tokens": len(corpus.ids)}


def _coverage(seen: Evidence) -> Facts:
    corpus = seen.corpus
    return {"coverage": 100 * corpus.coverage, **_totals(seen), "distinct": corpus.distinct}


def _exponent(seen: Evidence) -> Facts:
    counts = finish(count_ngrams(seen.corpus, 1)).counts
    line = fit_line(counts)
    alpha = line.slope if line else math.nan
    return {"alpha": alpha, "share": 100 * float(counts[:10].sum() / counts.sum())}


def _triples(seen: Evidence) -> Facts:
    found = sparsity(finish(count_ngrams(seen.corpus, 3)))
    once = 100 * found.seen_once / max(found.seen, 1)
    return {"seen": found.seen, "possible": found.possible, "once": once}


TOKENS = Lesson(
    "tokens",
    "Text becomes numbers",
    (
        Step(
            "tokens.characters",
            "Characters",
            "A model reads only numbers. So the text is cut into tokens, and each distinct token "
            "gets an id, the commonest first. Id 0 is kept for `<unk>`, which stands for any token "
            "that has no id of its own.",
            Scene("corpus", options={}),
            "The same passage three times: as written, as tokens and as ids.",
            "How large is the vocabulary?",
            "{vocabulary} ids are enough for all {tokens} characters.",
            _totals,
            0,
        ),
        Step(
            "tokens.words",
            "Words",
            "Now the **Unit** is the word, and **Cleaning** keeps only letters, in lower case. "
            "Each token says more, but there are far more kinds of token to learn.",
            Scene("corpus", options=_WORDS),
            "Common words have small ids, and rare ones have ids in the thousands.",
            "How large is the vocabulary now?",
            "It has {vocabulary} ids, while the text has shrunk to {tokens} tokens.",
            _totals,
            0,
        ),
        Step(
            "tokens.pruning",
            "Dropping the rare ones",
            "A word that occurs once or twice is too rare to learn from. With a **Minimum count** "
            "of 5, under **Advanced**, every rarer word becomes `<unk>`.",
            Scene("corpus", options=_WORDS | {"min_freq": 5}),
            "The vocabulary shrinks far more than the coverage does.",
            "What percentage of the text still has ids of its own?",
            "{coverage}% has, with a vocabulary of {vocabulary} for {distinct} distinct words.",
            _coverage,
            0.01,
        ),
        Step(
            "tokens.book",
            "The book's own text",
            "The chapter reads The Time Machine by H. G. Wells. It keeps only the letters a to z "
            "and the space.",
            Scene("corpus", options={"clean": "textbook"}, book="timemachine_d2l.txt"),
            "Capitals and punctuation are gone, and the totals are those that the book prints.",
            "How many tokens are there?",
            "There are {tokens}, from a vocabulary of {vocabulary}.",
            lambda seen: dict(reversed(_totals(seen).items())),
            0,
        ),
    ),
)

ZIPF = Lesson(
    "zipf",
    "A few words do most of the work",
    (
        Step(
            "zipf.law",
            "Zipf's law",
            "Rank the words by their counts. The count at rank i is close to c / i^α, so on "
            "logarithmic axes the counts fall along a straight line of slope −α.",
            Scene("vocabulary", "zipf", options=_WORDS),
            "Pairs and triples of words fall along lines too, but flatter ones.",
            "What is α for single words?",
            "It is {alpha}. The ten commonest words alone are {share}% of the text.",
            _exponent,
        ),
        Step(
            "zipf.sparsity",
            "Most triples never occur",
            "To predict a word from the two before it by counting, we need a count for each "
            "triple. But the possible triples grow with the cube of the vocabulary, and a text "
            "has only as many as it has words.",
            Scene("vocabulary", "sparsity", options=_WORDS),
            "What is possible runs away from what was seen. A model that only counts will call "
            "most new sentences impossible. Point at a dot to read it.",
            "How many distinct triples were seen?",
            "{seen} were, of {possible} possible ones, and {once}% of those only once.",
            _triples,
            0.1,
        ),
    ),
)
