import math

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference import surprise as module
from lmstudio.inference.surprise import caution, surprise
from lmstudio.stats.concordance import excerpt
from tests.stats.support import books, words
from tests.support import count_model

USUAL, ODD = "The fox ran to the hill. ", "Quantum jazz vexes my lawyer. "


@pytest.mark.parametrize("unit", ["char", "word"])
def test_the_odd_passage_is_found_where_it_stands(unit):
    corpus = words(USUAL * 180 + ODD * 10 + USUAL * 60)
    found = finish(surprise(count_model(USUAL * 20, 3, tokens=unit), corpus))
    most = max(found.passages, key=lambda passage: passage.bits)
    assert most.text.startswith("Quantum jazz")
    assert most.through == pytest.approx(0.75, abs=0.03)
    assert excerpt(corpus, most.place, 5).match.strip() == most.text
    assert " ".join(p.text for p in found.passages) == (USUAL * 180 + ODD * 10 + USUAL * 60).strip()


def test_a_hand_worked_surprise():
    # With e1 = 3 and a vocabulary of three, P(a) = 4/7, P(b) = 2/7 and P(<unk>) = 1/7.
    model = count_model("aaab", 1, "laplace", (3.0, 1.0, 1.0))
    (passage,) = finish(surprise(model, words("abz"))).passages
    assert passage.bits == pytest.approx(-math.log2(4 / 7 * 2 / 7 * 1 / 7 / 3) / 3)
    assert passage.unknown == pytest.approx(1 / 3)


def test_one_book_of_several_is_read_and_a_long_one_is_sampled(monkeypatch):
    monkeypatch.setattr(module, "MOST_PASSAGES", 5)
    found = finish(surprise(count_model(USUAL, 2), books(ODD * 50, USUAL * 600), group=1))
    assert {passage.document for passage in found.passages} == {1}
    assert [p.through for p in found.passages] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8], abs=0.02)
    assert found.total == 50


def test_a_model_of_the_same_text_or_of_another_script_is_pointed_out():
    corpus, model = books(USUAL, USUAL * 2, "我们喜欢语言。"), count_model(USUAL, 2)
    learnt = [corpus.library.files[0].sha256]
    own, other, foreign = (
        caution(finish(surprise(model, corpus, group)), corpus, group, learnt) for group in range(3)
    )
    assert (own[:30], other) == ("The model was trained on this ", "")
    assert "never seen 100%" in foreign


def test_a_passage_that_a_model_rules_out_leaves_the_mean_finite():
    model = count_model(USUAL * 20, 1, "laplace", (0.0, 0.0, 0.0))
    found = finish(surprise(model, words(USUAL * 60 + ODD * 10)))
    assert found.passages[-1].bits == math.inf
    assert 3 < found.smoothed()[1].max() < 4


def test_a_model_that_cannot_read_the_text_says_so():
    with pytest.raises(StudioError, match="leaves nothing"):
        finish(surprise(count_model(USUAL, 2, clean="textbook"), words("我们喜欢语言。")))
