import random
from collections import Counter

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmstudio.base import arrays
from lmstudio.base.tasks import finish
from lmstudio.stats import ngrams
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.search import alphabetically, select_rows
from tests.support import corpus_at, corpus_of


def listed(corpus, order):
    table = finish(count_ngrams(corpus, order))
    return [(table.text(row), table.counts[row]) for row in range(len(table))]


def by_nltk(sentences, order):
    return Counter(
        " ".join(gram) for words in sentences for gram in nltk.ngrams(words, order)
    ).most_common()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from("abc"), min_size=1), min_size=1),
    st.integers(1, 5),
    st.booleans(),
)
def test_counts_and_their_order_match_nltk_across_chunks(lines, order, by_line):
    corpus = corpus_of("\n".join(map(" ".join, lines)), tokens="word", lines=by_line)
    sentences = (
        [[*line, "<eos>"] for line in lines] if by_line else [[w for line in lines for w in line]]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "chunks", lambda length: arrays.chunks(length, 4))
        assert listed(corpus, order) == by_nltk(sentences, order)


def test_ngrams_never_run_across_files(tmp_path):
    for name, text in {"1": "a b", "2": "c", "3": "d e f"}.items():
        (tmp_path / name).write_text(text)
    assert listed(corpus_at(tmp_path, tokens="word"), 2) == [("a b", 1), ("d e", 1), ("e f", 1)]


def test_five_grams_of_70000_words_do_not_overflow():
    words = [f"w{n}" for n in range(70_000)]
    random.Random(0).shuffle(words)
    words += words[:500] + words[-500:]
    assert listed(corpus_of(" ".join(words), tokens="whitespace"), 5) == by_nltk([words], 5)


@pytest.mark.parametrize(
    ("order", "options", "expected"),
    [
        (1, {"search": "TIM"}, ["time", "sometimes"]),
        (1, {"search": "t*"}, ["the", "time"]),
        (1, {"search": "?ra"}, ["Éra"]),
        (2, {"search": "the t*"}, ["the time"]),
        (1, {"stop_top": 2}, ["Éra", "sometimes", "zoo"]),
        (2, {"stop_words": "The,time"}, ["Éra sometimes", "sometimes zoo"]),
    ],
)
def test_search_and_stop_words(order, options, expected):
    table = finish(
        count_ngrams(corpus_of("the time the time the Éra sometimes zoo", tokens="word"), order)
    )
    assert [table.text(row) for row in select_rows(table, StatsOptions(**options))] == expected


def test_alphabetical_order_ignores_case_and_accents():
    table = finish(count_ngrams(corpus_of("zoo Éra Bee ant fox", tokens="word"), 1))
    rows = alphabetically(table, select_rows(table, StatsOptions()))
    assert [table.text(row) for row in rows] == ["ant", "Bee", "Éra", "fox", "zoo"]
