import json
from dataclasses import replace

import numpy as np
import pytest

import lmstudio
from lmstudio.authorship import by_models
from lmstudio.authorship.case import attribute
from lmstudio.authorship.rolling import roll
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.cli.main import main
from lmstudio.stats.options import StatsOptions
from lmstudio.text.reading.sources import Source
from tests.stats.authors import prose, shelf
from tests.stats.test_likeness import one_minus_cosine, plain_delta
from tests.support import corpus_at


def distances(found):
    return {each["group"]: each["distance"] for each in found["unknown"][0]["ranking"]}


def test_the_distance_is_the_plain_delta_to_each_authors_mean(tmp_path, capsys):
    folder, text = shelf(tmp_path / "known", [3, 2, 1], 200), prose(1, 200, 9)
    (tmp_path / "who.txt").write_text(text)
    arguments = [str(folder), "--group", "name1", "--unknown", str(tmp_path / "who.txt")]
    assert main(["attribute", *arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    scores = np.array(
        plain_delta([*map(type(folder).read_text, sorted(folder.iterdir())), text], 6)
    )
    scores -= scores[:6].mean(axis=0)  # the centre is that of the known texts
    means = scores[:3].mean(axis=0), scores[3:5].mean(axis=0), scores[5]
    expected = {f"author{n}": one_minus_cosine(mean, scores[6]) for n, mean in enumerate(means)}
    assert distances(found) == pytest.approx(expected)
    assert list(distances(found)) == sorted(expected, key=expected.get)
    assert (found["tested"], found["unknown"][0]["name"]) == (5, "who.txt")
    assert main(["attribute", *arguments]) == 0
    assert "of 5 known documents" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["delta", "model"])
def test_a_prolific_author_gains_nothing_and_a_stranger_is_none_of_them(tmp_path, method):
    folder = shelf(tmp_path / "known", [12, 4, 2], habit=1.2)
    asked = tmp_path / "asked"
    asked.mkdir()
    for author in range(3):
        (asked / f"{author}.txt").write_text(prose(author, 900, 99, habit=1.2))
    (asked / "3.txt").write_text("It was the best of times, it was the worst of times. " * 70)
    found = lmstudio.attribute(folder, group="name1", unknown=asked, method=method)
    assert (found["accuracy"], found["tested"]) == (1, 18)
    assert [each["verdict"] for each in found["unknown"]] == ["author0", "author1", "author2", None]


@pytest.mark.parametrize("method", ["delta", "model"])
def test_the_test_is_honest_where_authors_have_no_style(tmp_path, method):
    """A document that was in its author's model or mean, or a chapter beside the rest of its
    book, would be recognised every time."""
    for n in range(12):
        lines = prose(n, 720, habit=1.5).split("\n")
        chapters = (f"Chapter {c + 1}\n\n" + "\n".join(lines[c::3]) for c in range(3))
        (tmp_path / f"author{n % 4}_{n}.txt").write_text("\n\n".join(chapters))
    found = lmstudio.attribute(tmp_path, group="name1", chapters=True, method=method)
    assert found["tested"] == 36
    assert found["accuracy"] < 0.6
    by_book = lmstudio.attribute(tmp_path, group="file", chapters=True, method=method)
    assert (by_book["tested"], by_book["accuracy"]) == (36, 1)


def test_the_unknown_may_be_in_the_corpus_and_then_vouches_for_nobody(tmp_path):
    folder = shelf(tmp_path / "known", [3, 3], 400)
    by_path = lmstudio.attribute(folder, group="name1", unknown=folder / "author1_2.txt")
    assert by_path["tested"] == 5
    for disputed in ("author1_2.txt", "file=author1_2"):
        assert lmstudio.attribute(folder, group="name1", disputed=disputed) == by_path
    rows = [f'{f.name[:7]},"{f.read_text()}"' for f in sorted(folder.iterdir())]
    (tmp_path / "t.csv").write_text("\n".join(["who,text", *rows[:-1], rows[-1][7:]]))
    blank = lmstudio.attribute(tmp_path / "t.csv", group="who", column="text")
    assert distances(blank) == pytest.approx(distances(by_path))
    with pytest.raises(StudioError, match="2 to 200 candidates"):
        lmstudio.attribute(folder, group="folder")
    assert lmstudio.attribute(folder) == {"accuracy": None, "tested": 0, "unknown": []}


def test_long_documents_go_by_their_nearest_if_that_does_better(tmp_path):
    """The first author has two manners, which cancel out in the mean."""
    for n, (author, habit) in enumerate([(0, 0.9), (0, -0.9), (1, 0.5), (2, 0.5)] * 2):
        (tmp_path / f"a{author}_{n}.txt").write_text(prose(author, 10_000, n, habit))
    found = finish(
        attribute(corpus_at(tmp_path, tokens="word", group="name1"), StatsOptions(), None)
    )
    assert (found.rule, found.trial.accuracy) == (1, 1)


def test_the_verdict_rolls_from_one_author_to_the_other(tmp_path):
    corpus = corpus_at(shelf(tmp_path, [3, 3], habit=2), tokens="word", group="name1")
    text = "\n".join(prose(author, 1200, 9, habit=2) for author in (0, 1))
    found = finish(attribute(corpus, StatsOptions(), Source(pasted=text)))
    rolling = finish(roll(found, found.verdicts[0]))
    winners = np.take(rolling.authors, rolling.leads.argmax(axis=1))
    clear = abs(rolling.through - 0.5) > 0.1
    assert (winners == (rolling.through > 0.5))[clear].all()
    assert {(each.author, each.through > 0.5) for each in rolling.passages} == {
        (0, False),
        (1, True),
    }
    assert all(each.written in text.replace("\n", " ") for each in rolling.passages)


def test_models_learn_equal_amounts_and_a_small_author_starves_nobody():
    sizes = np.array([110_000, 36_000, 30_000, 8_000, 50])
    assert by_models.equal_amounts(sizes, 60_000).tolist() == [30_000] * 3 + [8_000, 2_250]


def test_networks_find_the_author_too(tmp_path, monkeypatch):
    monkeypatch.setattr(by_models, "_NETWORK", replace(by_models._NETWORK, hidden=16, steps=40))
    folder = shelf(tmp_path, [1, 1], 900, habit=2)
    found = lmstudio.attribute(folder, unknown_text=prose(1, 300, 9, habit=2), method="network")
    bits = distances(found)
    assert bits["author1_0.txt"] < bits["author0_0.txt"] < 3  # single letters give about 3.6


def test_a_page_among_novels_is_not_given_to_whoever_uses_the_fewest_words(tmp_path):
    folder = shelf(tmp_path, [2, 2], 9000, habit=1)
    for n in range(2):
        (folder / f"terse_{n}.txt").write_text(prose(5, 300, n, habit=6) * 30)
    found = lmstudio.attribute(folder, group="name1", unknown_text=prose(1, 150, 9, habit=1))
    assert found["unknown"][0]["verdict"] == "author1"
    assert found["unknown"][0]["accuracy_at_length"] > 0.9


@pytest.mark.parametrize("method", ["delta", "model"])
@pytest.mark.parametrize("texts", [("Ann", "Bob"), ("so Ann", "so Ann", "so Ann", "so Bob", "?")])
def test_the_least_of_texts_get_an_answer_and_a_report(tmp_path, method, texts):
    (folder := tmp_path / "known").mkdir()
    for n, text in enumerate(texts):
        (folder / f"author{n % 2}_{n}.txt").write_text(text)
    found = lmstudio.attribute(folder, group="name1", unknown_text="Bob too", method=method)
    assert np.isfinite(list(distances(found).values())).tolist() == [True, True]
    asked = ["--group", "name1", "--names", "--method", method, "--report", tmp_path / "r.html"]
    assert main(["stats", *map(str, [folder, *asked, "--disputed", "author0_0.txt"])]) == 0
    assert "Who wrote this?" in (tmp_path / "r.html").read_text("utf-8")
