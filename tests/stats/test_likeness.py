import math
import re
import statistics
from collections import Counter

import numpy as np
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.stats import likeness as module
from lmstudio.stats.likeness import likeness
from tests.stats.authors import WORDS, prose, shelf
from tests.stats.support import books
from tests.support import corpus_at


def plain_delta(texts, known=None):
    """Straight from the definition, with nothing of the product. The words are those of the first
    `known` texts."""
    counts = [Counter(re.findall("[a-z]+", text.lower())) for text in texts]
    words = [word for word, _ in sum(counts[:known], Counter()).most_common(1000)]
    columns = []
    for word in words:
        shares = [each[word] / each.total() for each in counts]
        mean, deviation = statistics.fmean(shares), statistics.stdev(shares)
        columns.append([(share - mean) / deviation for share in shares])
    return list(zip(*columns, strict=True))


def one_minus_cosine(a, b):
    return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def test_delta_is_that_of_a_plain_computation():
    texts = [prose(n // 2, 500 + 70 * n, n) for n in range(6)]
    # Other words, until exactly 1,000 occur twice or more: no tie may straddle the limit.
    seen = Counter(re.findall("[a-z]+", " ".join(texts).lower()))
    extra = [f"{word}x" for word in WORDS[: 1000 - sum(n > 1 for n in seen.values())]]
    texts[0] += " " + " ".join(extra * 2)
    scores, found = plain_delta(texts), finish(likeness(books(*texts)))
    assert len(found.words) == 1000
    expected = [[one_minus_cosine(a, b) for b in scores] for a in scores]
    assert found.distances == pytest.approx(np.array(expected), abs=1e-9)


def test_an_authors_documents_stand_together_in_the_tree_and_on_the_map(tmp_path):
    found = finish(likeness(corpus_at(shelf(tmp_path, [3, 3, 3]), tokens="word", group="name1")))
    assert all(len({leaf // 3 for leaf in found.leaves[n : n + 3]}) == 1 for n in (0, 3, 6))
    apart = np.linalg.norm(found.places[:, None] - found.places, axis=2)
    assert (apart.argsort()[:, :3] // 3 == np.arange(9)[:, None] // 3).all()
    names, of = found.colouring("name2")
    assert (names, of.tolist()) == (["0", "1", "2"], [0, 1, 2] * 3)


def test_the_word_that_parts_two_documents_comes_first():
    found = finish(likeness(books("a b upon upon", "a b A b", "a b upon c", "a c b upon")))
    words, first, second, shares = found.parting(2, 1)
    assert (words[-1] != "c", sum(shares)) == (True, pytest.approx(1))
    assert (first[words.index("upon")], second[words.index("upon")]) == (2500, 0)
    assert found.parting(0, 1)[0][0] == "upon"


def test_too_many_documents_are_drawn_evenly_and_too_few_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MOST", 6)
    corpus = corpus_at(shelf(tmp_path, [9, 2], 60), tokens="word", group="name1")
    found = finish(likeness(corpus))
    assert np.bincount(found.colouring(None)[1]).tolist() == [4, 2]
    assert found.remark().startswith("6 of 11 documents")
    with pytest.raises(StudioError, match="three or more"):
        finish(likeness(books("one text", "another", "...")))
