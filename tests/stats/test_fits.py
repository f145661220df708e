import warnings

import numpy as np
import pytest

from lmstudio.base.tasks import finish
from lmstudio.stats.growth import coverage_curve, sparsity, vocabulary_growth
from lmstudio.stats.ngrams import count_ngrams
from lmstudio.stats.zipf import fit_line, fit_power_law, staircase
from tests.support import corpus_at, corpus_of


def test_moby_dick_gives_the_published_fit(corpora):
    fit = fit_power_law(np.loadtxt(corpora / "moby_word_counts.txt", dtype=int))
    assert (fit.xmin, round(fit.alpha, 2)) == (7, 1.95)


@pytest.mark.parametrize("source", ["words", "pairs", "drawn"])
def test_fits_agree_with_the_powerlaw_package(source):
    import powerlaw

    if source == "drawn":
        counts = -np.sort(-np.random.default_rng(0).zipf(2.2, 3000))
    else:
        corpus = corpus_at("sample:stories", tokens="word", clean="letters")
        counts = finish(count_ngrams(corpus, 1 + (source == "pairs"))).counts
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = powerlaw.Fit(counts, discrete=True, estimate_discrete=False, verbose=0)
    ours = fit_power_law(counts)
    assert (ours.xmin, ours.alpha) == (
        theirs.xmin,
        pytest.approx(theirs.power_law.alpha, abs=0.005),
    )


def test_the_line_finds_a_known_slope():
    line = fit_line((1e9 / np.arange(1, 5001) ** 1.3).astype(int))
    assert (line.slope, line.last_rank) == (pytest.approx(1.3, abs=1e-3), 5000)


@pytest.mark.parametrize("counts", [[], [1], [2, 1, 1], [5] * 40])
def test_too_little_to_fit_gives_none(counts):
    assert fit_line(np.array(counts, int)) is None
    assert fit_power_law(np.array(counts, int)) is None


def test_the_staircase_has_both_ends_of_each_step():
    ranks, counts = staircase(np.array([9, 4, 4, 4, 1, 1]))
    assert (ranks.tolist(), counts.tolist()) == ([1, 2, 4, 5, 6], [9, 4, 4, 1, 1])


def test_heaps_fit_finds_square_root_growth():
    text = " ".join(f"w{int(n**0.5)}" for n in range(40_000))
    growth = vocabulary_growth(finish(count_ngrams(corpus_of(text, tokens="whitespace"), 1)))
    assert (growth.distinct[-1], growth.beta) == (200, pytest.approx(0.5, abs=0.02))


def test_coverage_and_sparsity_by_hand():
    corpus = corpus_of("aaaaabbbcd")
    coverage = coverage_curve(finish(count_ngrams(corpus, 1)))
    assert coverage.unknown[:6].tolist() == [0, 0.2, 0.2, 0.5, 0.5, 1]
    assert coverage.kept[:6].tolist() == [4, 2, 2, 1, 1, 0]
    found = sparsity(finish(count_ngrams(corpus, 2)))
    assert (found.seen, found.seen_once, found.possible) == (5, 3, 16)
