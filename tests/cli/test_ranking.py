"""`rank` and `mark`, in the terminal and in Python."""

import math

import pytest

import lmstudio
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from tests.classroom.support import hand_in
from tests.support import count_model


def counted(name, order, **options):
    return lmstudio.train("sample:stories", model="ngram", order=order, name=name, **options).path


def test_rank_puts_the_best_first_and_the_others_apart(cli, tmp_path):
    (text := tmp_path / "new.txt").write_text("The old woman walked down to the river at night.")
    foreign = lmstudio.train(text="天地玄黄宇宙洪荒" * 9, model="ngram", name="foreign").path
    runs = [
        counted("cleaned", 1, clean="textbook"),
        foreign,
        counted("one", 1),
        counted("three", 3),
    ]
    found = cli.json("rank", *runs, "--on", text)
    ranks = [(each["name"], each["rank"]) for each in found["models"]]
    assert ranks == [("three", 1), ("one", 2), ("cleaned", None), ("foreign", None)]
    scored = cli.json("score", runs[3], text)["bits_per_character"]
    assert found["models"][0]["bits_per_character"] == pytest.approx(scored)
    assert "unknown" in found["models"][3]["notes"][0]
    assert lmstudio.rank(runs, on=text) == found
    table = cli("rank", *runs, "--on", text).splitlines()
    assert [table[1].split()[n] for n in (0, -1)] == ["1", "three"]


def test_a_model_that_learnt_the_held_out_text_has_no_place_on_it(cli):
    fair, greedy = counted("fair", 3, held_out=0.3), counted("greedy", 6, held_out=0.01)
    first, second = cli.json("rank", fair, greedy)["models"]
    assert (first["name"], first["rank"], second["rank"]) == ("fair", 1, None)
    assert first["perplexity"] == pytest.approx(
        lmstudio.load(fair).result["valid_perplexity"], 0.01
    )
    assert second["perplexity"] < first["perplexity"]


def test_mark_gives_ranks_figures_and_answers(cli, tmp_path):
    (work := tmp_path / "class").mkdir()
    (text := tmp_path / "test.txt").write_text("abc")
    texts = {"Ann": "aabc", "Bo": "abc", "Cy": "abc", "Di": "ab"}
    for name, own in texts.items():
        saved = SavedModel(count_model(own, 1, "none"), Origin())
        hand_in(work / f"{name}.lmwork", saved, name, f"{name} says \x1b[2Jso")
    (work / "Ed.lmwork").write_text("cut off")
    found = cli.json("mark", work, "--on", text)
    assert [(s["name"], s["rank"], s["bits_per_character"]) for s in found["students"]] == [
        ("Bo", 1, pytest.approx(math.log2(3))),
        ("Cy", 1, pytest.approx(math.log2(3))),
        ("Ann", 3, pytest.approx(5 / 3)),
        ("Di", 4, math.inf),
    ]
    assert found["students"][2]["answers"] == ["Ann says \x1b[2Jso"]
    assert [each["file"] for each in found["refused"]] == ["Ed.lmwork"]
    assert lmstudio.mark(work, on=text) == found
    assert "“Ann says  [2Jso”" in cli("mark", work, "--on", text)
    assert "no handed-in work" in cli.error("mark", text, "--on", text)
    assert "are not ranked" in cli.run("mark", work)[2]
