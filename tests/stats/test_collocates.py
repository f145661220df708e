import math
import random
from collections import Counter

import numpy as np
import pytest
from nltk.metrics import BigramAssocMeasures
from scipy.stats import chi2_contingency

from lmstudio.base.tasks import finish
from lmstudio.stats import collocates as module
from lmstudio.stats.collocates import collocates, hits_near, neighbours
from tests.stats.support import books, hits_of, words


def by_token(corpus, query, span):
    found = finish(collocates(hits_of(corpus, query), span))
    return found, {row["token"]: row for row in map(found.summary, range(len(found.ids)))}


def test_a_hand_worked_window():
    # Within 1 of the two foxes stand red, ran and red: R = 3 of N = 8, and red has O = 2, C = 3.
    found, rows = by_token(words("red fox ran a red dog sat a red fox"), "fox", 1)
    assert found.window == 3
    g2 = 2 * (2 * math.log(16 / 9) + 2 * math.log(8 / 15) + 4 * math.log(32 / 25))
    assert rows["red"] == {
        "token": "red",
        "together": 2,
        "count": 3,
        "log_dice": pytest.approx(14 + math.log2(4 / 5)),
        "mi": pytest.approx(math.log2(2 / (3 * 3 / 8))),
        "g2": pytest.approx(g2),
    }
    assert g2 == pytest.approx(BigramAssocMeasures.likelihood_ratio(2, (3, 3), 8))


@pytest.mark.parametrize("seed", range(12))
def test_the_window_is_the_set_of_positions_near_a_hit(seed, monkeypatch):
    monkeypatch.setattr(module, "CHUNK", 12)
    chance = random.Random(seed)
    texts = [" ".join(chance.choices("aabcdefg", k=chance.randint(1, 40))) for _ in range(4)]
    corpus, span = books(*texts), chance.randint(1, 4)
    query = chance.choice(["a", "a a", "a|b a c|g", "c *"])
    hits, tokens = hits_of(corpus, query), corpus.types.decode(corpus.ids)
    inside = {
        p for start, stop in zip(hits.starts, hits.stops, strict=True) for p in range(start, stop)
    }
    window = {
        p
        for hit in inside
        for p in range(max(hit - span, 0), min(hit + span + 1, len(tokens)))
        if corpus.document_at(p) == corpus.document_at(hit)
    } - inside
    outside = Counter(token for p, token in enumerate(tokens) if p not in inside)
    found, rows = by_token(corpus, query, span)
    assert found.window == len(window)
    assert {t: (row["together"], row["count"]) for t, row in rows.items()} == {
        t: (n, outside[t]) for t, n in Counter(tokens[p] for p in window).items()
    }
    for token, row in rows.items():
        near = finish(hits_near(hits, corpus.types.index[token], span))
        assert near.near.tolist() == sorted(p for p in window if tokens[p] == token)
        assert near.documents.tolist() == list(map(corpus.document_at, near.near))
        assert (np.maximum(near.starts - near.near, near.near - near.stops + 1) <= span).all()
        together, apart = row["together"], row["count"] - row["together"]
        table = [[together, apart], [len(window) - together, outside.total() - len(window) - apart]]
        if np.sum(table, axis=0).all() and np.sum(table, axis=1).all():
            test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
            assert row["g2"] == pytest.approx(test.statistic, abs=1e-9)


def test_a_word_that_avoids_the_query_does_not_lead_by_g2():
    corpus = words("x fox y " + "y fox y " * 2 + "z " + "x " * 200)
    found, rows = by_token(corpus, "fox", 2)
    ranked = found.ranked("g2", 1, np.zeros(len(corpus.types), bool))
    assert rows["x"]["g2"] > rows["z"]["g2"]
    assert corpus.types.decode(found.ids[ranked]) == ["y", "z", "x"]


@pytest.mark.parametrize("query", ["*", "nothing"])
def test_everything_and_nothing_have_no_collocates(query):
    assert by_token(words("a b c"), query, 5)[1] == {}


def test_neighbours_stop_at_the_ends_of_a_document():
    corpus = books("the fox", "fox ran to the fox den")
    hits, hidden = hits_of(corpus, "fox"), np.zeros(len(corpus.types), bool)
    sides = [dict(zip(*neighbours(hits, side, hidden), strict=True)) for side in (-1, 1)]
    assert sides == [{"the": 2}, {"ran": 1, "den": 1}]
