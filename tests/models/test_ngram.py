import itertools
import math

import numpy as np
import pytest
from nltk.lm import MLE
from nltk.util import everygrams

from lmstudio.base.tasks import finish
from lmstudio.models.counts.levels import count_levels
from tests.support import count_model


def probability(model, context, token):
    state = model.core.advance(model.start(), model.encode(context, closed=False))
    return math.exp(model.core.predict(state)[model.vocabulary.index.get(token, 0)])


def test_laplace_by_hand():
    # abaab: N = 5 and m = 3. a is followed 3 times, twice by b. ab is followed once, by a.
    model = count_model("abaab", 3, "laplace", (3.0, 2.0, 4.0))
    assert probability(model, "", "a") == pytest.approx((3 + 3 / 3) / (5 + 3))
    assert probability(model, "", "?") == pytest.approx(1 / 8)
    assert probability(model, "a", "b") == pytest.approx((2 + 2 * 3 / 8) / (3 + 2))
    assert probability(model, "ab", "a") == pytest.approx((1 + 4 * 4 / 8) / (1 + 4))
    assert probability(model, "bb", "b") == pytest.approx(3 / 8)  # an unseen context


def test_laplace_runs_from_no_smoothing_to_no_context():
    assert probability(
        count_model("abaab", 2, "laplace", (0.0, 0.0, 0.0)), "a", "b"
    ) == pytest.approx(2 / 3)
    assert probability(
        count_model("abaab", 2, "laplace", (0.0, 1e12, 0.0)), "a", "b"
    ) == pytest.approx(2 / 5)
    assert probability(
        count_model("abaab", 1, "laplace", (1e12, 0.0, 0.0)), "", "a"
    ) == pytest.approx(1 / 3)


def test_unsmoothed_counts_match_nltk():
    text = "the cat sat on the mat and the cat ate the rat"
    theirs = MLE(3)
    theirs.fit([everygrams(text, max_len=3)], text)
    ours = count_model(text, 3, "none")
    for start, token in itertools.product(range(len(text) - 2), set(text)):
        context = text[start : start + 2]
        assert probability(ours, context, token) == pytest.approx(
            theirs.score(token, list(context))
        )


def test_kneser_ney_falls_back_to_fixed_discounts():
    # a has 2 histories (b and the start), b has 1. Discounts of 1 and 0.5 free half of the 3.
    model = count_model("a b a b", 2, tokens="word")
    unigram = {"a": 1 / 3 + 1 / 6, "b": 0.5 / 3 + 1 / 6, "<unk>": 1 / 6}
    assert probability(model, "a", "b") == pytest.approx((2 - 1) / 2 + 0.5 * unigram["b"])
    scores, _ = model.core.score(model.start(), model.encode("a c"))
    assert np.exp(scores) == pytest.approx([unigram["a"], 0.5 * unigram["<unk>"]])


def test_no_ngram_crosses_a_seam_or_reaches_past_a_line_end():
    assert (
        finish(count_levels(np.array([1, 2, 3, 4]), 5, 2, seams=np.array([2])))[1].counts.sum() == 2
    )
    model = count_model("x a\ny b\n" * 3, 4, tokens="word", lines=True)
    assert (
        probability(model, "x a\n", "y")
        == probability(model, "y b\n", "y")
        == probability(model, "", "y")
    )


@pytest.mark.parametrize("smoothing", ["none", "laplace", "kneser-ney"])
def test_k_steps_ahead_matches_enumeration(smoothing):
    model = count_model("abcabbacbd", 2, smoothing)
    expected = np.zeros(len(model.vocabulary))
    for path in itertools.product(range(len(expected)), repeat=3):
        expected[path[-1]] += np.exp(model.core.score((1,), np.array(path))[0].sum())
    assert model.core.after_steps(1, 3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("order", "valid", "test"), [(2, 199.02, 185.70), (3, 157.77, 148.28), (5, 148.01, 141.19)]
)
@pytest.mark.slow
def test_kneser_ney_matches_kenlm_on_penn_treebank(cli, corpora, tmp_path, order, valid, test):
    ptb, run = corpora / "ptb", tmp_path / "run"
    options = f"--model ngram --order {order} --tokens whitespace --lines --min-freq 1".split()
    trained = cli.json(
        "train", ptb / "ptb.train.txt", "--valid", ptb / "ptb.valid.txt", "--out", run, *options
    )
    scored = cli.json("score", run, ptb / "ptb.test.txt")
    assert (trained["valid_perplexity"], scored["perplexity"]) == pytest.approx(
        (valid, test), rel=0.001
    )
    assert (trained["valid_tokens"], scored["tokens"]) == (73_760, 82_430)
