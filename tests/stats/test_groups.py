import math
import random

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from lmstudio.base import arrays
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.stats import richness as module
from lmstudio.stats.groups import curves_of, documents_named
from lmstudio.stats.keyness import against_reference, against_rest
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.richness import richness
from lmstudio.stats.trends import across_groups, hits_in_segment, trend
from lmstudio.text.reading import blocks
from tests.stats.support import books, hits_of, rows, words


def measures(corpus):
    return finish(richness(corpus)).summary()


def test_a_hand_worked_trend():
    # Of 7 tokens in 3 segments, positions 0-2, 3-4 and 5-6 go together.
    hits = hits_of(words("x a x x a a x"), "x")
    found = trend(hits, 3)
    assert (found.hits.tolist(), found.tokens.tolist()) == ([2, 1, 1], [3, 2, 2])
    assert found.rates == pytest.approx([20_000 / 3, 5000, 5000])
    assert hits_in_segment(hits, 1, 3).starts.tolist() == [3]
    assert trend(hits, 10).hits.tolist() == [1, 0, 1, 0, 1, 0, 0, 0, 1, 0]


def test_a_trend_follows_a_group_whose_rows_are_scattered():
    corpus = rows(("a", "x y"), ("b", "x x x"), ("a", "y y"), ("b", "y"), ("a", "x x"))
    hits = hits_of(corpus, "x")
    assert trend(hits, 3, group=0).hits.tolist() == [1, 0, 2]
    assert hits_in_segment(hits, 2, 3, group=0).documents.tolist() == [4, 4]
    assert across_groups(hits).rates.tolist() == [5000, 7500]
    (ranks, counts), growth = curves_of(corpus, 1)
    assert (ranks.tolist(), counts.tolist()) == ([1, 2], [3, 1])
    assert growth.distinct.tolist() == [1, 1, 1, 2]


def test_a_hand_worked_mattr():
    # The three runs of 500 hold {a, b}, {b} and {b, c}.
    assert measures(words("a " + "b " * 500 + "c"))[0]["mattr"] == pytest.approx(5 / 3 / 500)
    assert [measures(words("a " * n))[0]["mattr"] for n in (499, 500)] == [None, 1 / 500]


@pytest.mark.parametrize("seed", range(4))
def test_every_group_is_measured_as_its_own_text(seed, monkeypatch):
    monkeypatch.setattr(module, "WINDOW", 12)
    monkeypatch.setattr(module, "_PART", 32)
    monkeypatch.setattr(module, "chunks", lambda length, size=25: arrays.chunks(length, size))
    chance = random.Random(seed)
    table = [
        (chance.choice("pqqrrrs"), " ".join(chance.choices("abcdefghijk", k=chance.randint(1, 9))))
        for _ in range(40)
    ]
    for found in measures(rows(*table)):
        own = [text for group, text in table if group == found["name"]]
        tokens = " ".join(own).split()
        runs = [len(set(tokens[n : n + 12])) / 12 for n in range(len(tokens) - 11)]
        assert list(found.values())[1:] == [
            len(own),
            len(tokens),
            len(set(tokens)),
            pytest.approx(np.mean(runs)) if runs else None,
            pytest.approx(len(tokens) / len(own)),
        ]


def test_mattr_is_right_beyond_65536_distinct_words():
    text = " ".join(f"w{n // 2}" for n in range(140_000))
    assert measures(words(text, tokens="whitespace"))[0]["mattr"] == pytest.approx(0.501, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("One two three. Four five!\nSix seven eight nine?\n", {}, 3),
        ("One two three. Four five! Six seven eight nine?", {"clean": "textbook"}, 3),
        ("“Oh dear!” said Mr. Fox. “Go now, sir, please.” He ran off at once", {}, 14 / 3),
        ("It cost 3.50 then... too much", {}, 3),
        ("我们喜欢语言。他说：“你好！”", {}, 3),
        ("a b. c d\ne f\n", {"lines": True}, 3),
        ("a b c. d e f. g h i. j k l.", {"max_tokens": 8}, 3),
        ("a b. c d.", {"tokens": "char"}, None),
        pytest.param("no marks at all\n" * 200, {}, None, id="unpunctuated"),
    ],
)
def test_words_per_sentence(text, options, expected):
    assert measures(words(text, **options))[0]["words_per_sentence"] == pytest.approx(expected)


def test_sentences_are_counted_across_blocks_and_inside_rows(monkeypatch):
    found = measures(rows(("a", "Très bon. Oui oui."), ("b", "Un deux trois"), ("a", "Ça va!")))
    assert [each["words_per_sentence"] for each in found] == [2, 3]
    monkeypatch.setattr(blocks, "BLOCK", 16)
    assert measures(words("Red fox ran. " * 30))[0]["words_per_sentence"] == 3


def test_hand_worked_keywords_in_both_directions():
    corpus = books("sea sea sea sea ship the the the", "land the the sea")
    keyness = against_rest(corpus, documents_named(corpus, "0.TXT"), StatsOptions())
    more, less = ({k.token: k[1:5] for k in keyness.keywords(side)} for side in (True, False))
    test = chi2_contingency([[4, 1], [4, 3]], correction=False, lambda_="log-likelihood")
    assert more["sea"] == (4, 1, pytest.approx(test.statistic), 1)  # 4/8 against 1/4
    assert more["ship"][3] == 0  # 1/8 against 0.5/4
    assert (list(more), list(less)) == (["ship", "sea"], ["land", "the"])
    assert (less["land"][3], less["the"][3]) == (-2, pytest.approx(math.log2(3 / 4)))


def test_a_second_corpus_brings_words_of_its_own_and_shares_the_stop_list():
    options = StatsOptions(stop_list="en")
    keyness = against_reference(words("sea sea the of"), None, options, words("land and sea , ,"))
    assert [k[:3] for k in keyness.keywords()] == [("sea", 2, 1)]
    assert [k[:3] for k in keyness.keywords(overused=False)] == [("land", 0, 1)]


def test_keywords_need_something_to_compare_with():
    corpus = words("one text")
    with pytest.raises(StudioError, match="two or more files"):
        against_rest(corpus, [0], StatsOptions())
    with pytest.raises(StudioError, match="such as “pasted text”"):
        documents_named(corpus, "nobody")
