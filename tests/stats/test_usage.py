import pytest
from scipy.stats import chi2_contingency

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.stats.concordance import usage_of
from lmstudio.stats.keyness import keywords
from lmstudio.text import blocks
from tests.support import corpus_at, corpus_of


@pytest.fixture
def two_files(tmp_path):
    (tmp_path / "a.txt").write_text("The Time-Traveller smiled. We asked the TIME\ntraveller why.")
    (tmp_path / "b.txt").write_text("traveller the rain fell on the town all the time")
    return corpus_at(tmp_path, tokens="word", clean="textbook")


def test_the_concordance_has_the_original_spelling(two_files):
    usage = finish(usage_of(two_files, two_files.types.encode(["time", "traveller"])))
    assert [line.match for line in usage.lines] == ["Time-Traveller", "TIME\ntraveller"]
    assert usage.lines[0][:2] == ("a.txt", "The ")
    assert (usage.before, usage.after) == ([("the", 2)], [("smiled", 1), ("why", 1)])
    assert usage.per_document.tolist() == [2, 0]
    assert usage.marks[1] == pytest.approx([0.1, 0.7], abs=0.002)


def test_neighbours_stop_at_the_ends_of_a_file(two_files):
    usage = finish(usage_of(two_files, two_files.types.encode(["traveller"])))
    assert (usage.total, usage.before) == (3, [("time", 2)])


def test_a_phrase_is_found_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 16)
    corpus = corpus_of("Red, fox! " * 30, tokens="word", clean="letters")
    usage = finish(usage_of(corpus, corpus.types.encode(["red", "fox", "red"])))
    assert [line.match for line in usage.lines] == ["Red, fox! Red"] * 29


def test_keywords_match_scipy(two_files):
    found = {keyword.token: keyword for keyword in keywords(two_files, 0)}
    expected = chi2_contingency([[2, 1], [8, 9]], correction=False, lambda_="log-likelihood")
    assert found["time"][1:] == (2, 1, pytest.approx(expected.statistic))
    assert "the" not in found  # the other file uses it more


def test_keywords_need_two_files():
    with pytest.raises(StudioError, match="two or more files"):
        keywords(corpus_of("one text"), 0)
