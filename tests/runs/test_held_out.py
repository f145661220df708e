"""Held-out text is text that the model has not seen, and is like the rest."""

import json
import math
import random
import string

import numpy as np
import pytest

from lmstudio.base.tasks import finish
from lmstudio.runs.saved import open_model, open_run
from lmstudio.runs.texts import load_dataset
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.stretches import held_out_stretches
from tests.support import corpus_of, dataset_of, read_experiment
from tests.text.files import INPUTS, as_csv

TINY = ["--hidden", 8, "--embedding", 4, "--batch", 2, "--bptt", 4, "--device", "cpu"]
COUNTS = ["--model", "ngram", "--order", 3]


def prose(seed, words):
    """Random words, so that no passage recurs."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=5)) for _ in range(words))


def split(*paths, seed=0, valid=None, **options):
    held = valid and Source.of(valid)
    return finish(load_dataset(Source.of(*paths), TextOptions(**options), seed, held))


def parts(dataset):
    return [
        [dataset.corpus.passage(*stretch).strip() for stretch in ranges.tolist()]
        for ranges in (dataset.train_ranges, dataset.valid_ranges)
    ]


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8", newline="")
    return path


def table_of(path, rows):
    return written(path, as_csv([["id", "text"], *enumerate(rows)]))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("tokens", ["char", "word"])
@pytest.mark.parametrize("kind", ["table", "lines"])
@pytest.mark.slow
def test_copies_stay_on_one_side_and_short_ones_recur(tmp_path, kind, tokens, seed):
    chance = random.Random(seed)
    rows = [prose(n, 4) for n in range(40) for _ in range(chance.randint(1, 6))] + ["ok"] * 200
    chance.shuffle(rows)
    if kind == "table":
        dataset = split(table_of(tmp_path / "t.csv", rows), seed=seed, tokens=tokens)
    else:
        path = written(tmp_path / "t.txt", "\n".join(rows))
        dataset = split(path, seed=seed, tokens=tokens, shuffle=True)
    train, valid = parts(dataset)
    assert set(train) & set(valid) == {"ok"}
    assert sorted(train + valid) == sorted(rows)


def test_repeated_rows_give_the_true_figure(cli):
    result = cli.json("train", INPUTS / "repeated-rows.csv", "--model", "ngram", "--order", 5)
    assert 2 < result["valid_perplexity"] < 4


@pytest.mark.parametrize("flags", [COUNTS, [*TINY, "--steps", 30]])
@pytest.mark.parametrize("kind", ["one row", "pasted twice"])
def test_a_text_that_cannot_be_split_trains_with_no_figure(cli, tmp_path, kind, flags):
    path = (
        table_of(tmp_path / "t.csv", [prose(0, 9)] * 30)
        if kind == "one row"
        else written(tmp_path / "t.txt", prose(0, 2000) * 2)
    )
    result = cli.json("train", path, *flags, "--out", run := tmp_path / "run")
    assert (result["valid_perplexity"], result["valid_tokens"]) == (None, 0)
    assert result["best_step"] == result["steps"]
    assert result["diagnosis"].startswith("No held-out figure")
    assert cli("generate", run, "--length", 9)
    cli("export", run, "--out", tmp_path / "report.html")
    if flags is not COUNTS:
        said = cli("train", "--resume", run, "--steps", 3)
        assert "No held-out figure" in said
        assert "Held-out perplexity" not in said
        assert "no held-out text" in cli.error("mix", run)


def test_a_short_pattern_is_there_to_be_learnt():
    assert len(dataset_of("the cat sat on the mat. " * 1000).valid) == 2400


def test_the_end_of_a_book_that_an_omnibus_holds_is_not_held_out(tmp_path):
    first, second = prose(1, 3000), prose(2, 3000)
    written(tmp_path / "first.txt", first)
    written(tmp_path / "omnibus.txt", f"{first} {second}")
    _, (held,) = parts(split(tmp_path))
    assert second.endswith(held)


def test_a_document_in_both_texts_is_not_trained_on(cli, tmp_path):
    written(tmp_path / "books" / "a.txt", prose(1, 300))
    held = written(tmp_path / "books" / "b.txt", prose(2, 300))
    inside = cli.json("train", held.parent, "--valid", held, *COUNTS)
    apart = cli.json("train", held.with_name("a.txt"), "--valid", held, *COUNTS)
    assert inside["valid_perplexity"] == pytest.approx(apart["valid_perplexity"])

    rows = [prose(n, 5) for n in range(30)]
    some = table_of(tmp_path / "some.csv", rows[20:])
    train, _ = parts(split(table_of(tmp_path / "all.csv", rows), valid=some))
    assert sorted(train) == sorted(rows[:20])


@pytest.mark.parametrize("tokens", ["char", "word"])
@pytest.mark.parametrize("part", [slice(None), slice(600, 3000), slice(600, 690)])
def test_a_part_of_the_training_text_is_refused_as_held_out_text(cli, tmp_path, part, tokens):
    text = written(tmp_path / "a.txt", prose(1, 900))
    held = written(tmp_path / "b.txt", prose(1, 900)[part].strip() + "\n")
    said = cli.error("train", text, "--valid", held, "--tokens", tokens, *COUNTS)
    assert "b.txt is mostly a copy" in said


NAMES = sorted(prose(0, 300).title().split())


@pytest.mark.parametrize(
    ("text", "is_list"),
    [
        ("\n".join(NAMES), True),
        ("\n\n".join(prose(3, 50).split()), True),
        ("\n".join(sorted(prose(n, 7) for n in range(50))), True),
        ("\n".join(f"王{chr(0x4E00 + n * 7 % 50)}" for n in range(50)), True),
        ("\n".join(f"{prose(n, 3)}{',.'[n % 2]}" for n in range(50)), False),
        ("\n\n".join("\n".join(prose(n + k, 3) for k in range(4)) for n in range(20)), False),
        ("\n".join(f"ANN\n{prose(n, 2)}?\nBO\n{prose(n, 3)}." for n in range(20)), False),
        ("床前明月光，\n疑是地上霜。\n" * 20, False),
    ],
    ids=["names", "spaced", "titles", "chinese", "verse", "stanzas", "play", "chinese verse"],
)
def test_a_list_is_learnt_as_one_and_verse_is_not(tmp_path, text, is_list):
    options = split(written(tmp_path / "t.txt", text)).corpus.options
    assert (bool(options.lines), bool(options.shuffle)) == (is_list, is_list)
    assert not corpus_of(text).options.lines  # only training reads it so


def test_a_sorted_list_is_not_judged_on_its_end_unless_the_user_says(tmp_path):
    path = written(tmp_path / "names.txt", "\n".join(NAMES))
    assert len({name[0] for name in parts(split(path))[1]}) > 10
    assert parts(split(path, lines=True)) == parts(split(path))
    for options in ({"shuffle": False}, {"lines": False}):
        assert "\n".join(NAMES).endswith(parts(split(path, **options))[1][0])


@pytest.mark.parametrize("seed", range(3))
def test_a_conversation_keeps_its_order_and_gives_up_whole_stretches(tmp_path, seed):
    lines = (f"13/06/2023, 18:05 - {'AB'[n % 2]}: message {n:04}" for n in range(1000))
    dataset = split(written(tmp_path / "chat.txt", "\n".join(lines)), seed=seed)
    train, valid = ([int(each[-4:]) for each in part] for part in parts(dataset))
    assert (train, valid, len(valid)) == (sorted(train), sorted(valid), 100)
    assert 1 <= np.count_nonzero(np.diff(valid) > 1) <= 4


def test_the_curve_draws_evenly_from_all_the_held_out_text():
    dataset = dataset_of("t" * 90_000 + "a" * 500 + "b" * 9000 + "a" * 500)
    ids, context = held_out_stretches(dataset, 512)
    assert (ids[context:] == dataset.vocabulary.index["t"]).sum() == 0
    assert ids[context:].size == 512
    dataset = dataset_of("tab" * 30_000 + "a" * 1250 + "b" * 8750)
    ids, context = held_out_stretches(dataset, 512)
    assert (ids[context:] == dataset.vocabulary.index["a"]).mean() == 1 / 8


def test_a_finished_run_has_one_figure(cli, tmp_path):
    result = cli.json("train", "sample:stories", *TINY, "--steps", 40, "--out", tmp_path / "run")
    run, loss = open_run(tmp_path / "run"), result["valid_loss"]
    assert abs(run.manifest.best.valid_loss - loss) > 1e-4  # the curve had only a part
    curve = min(point.valid_loss or math.inf for point in run.history())
    shown = curve, run.stages()[-1][0].valid_loss, open_model(tmp_path / "run").origin.valid_loss
    assert shown == pytest.approx([loss] * 3)


def test_there_is_no_figure_where_most_tokens_are_unknown(cli, tmp_path):
    english, chinese = written(tmp_path / "en.txt", prose(0, 99)), "sample:chinese"
    cli("train", english, *TINY, "--steps", 2, "--out", run := tmp_path / "run")
    for command in (
        ("score", run, chinese),
        ("train", english, "--valid", chinese, *COUNTS),
        ("train", chinese, "--from", run, "--steps", 2),
    ):
        assert "are unknown to the model" in cli.error(*command)


def test_a_table_is_scored_by_the_column_that_was_trained_on(cli, tmp_path):
    rows = [["title", "text"], *((prose(n, 2), prose(n + 99, 20)) for n in range(30))]
    path = written(tmp_path / "t.csv", as_csv(rows))
    cli("train", path, "--column", "title", *COUNTS, "--out", run := tmp_path / "run")
    assert cli.json("score", run, path)["tokens"] == 30 * 12
    assert cli.json("score", run, path, "--column", "text")["tokens"] == 30 * 120
    assert cli.json("score", run, table_of(tmp_path / "other.csv", ["ab cd", "ef"]))["tokens"] == 9


def test_the_licence_is_not_held_out(tmp_path):
    mark = "*** {} OF THE PROJECT GUTENBERG EBOOK X ***\n".format
    story, terms = prose(0, 300), "You may copy the text.\n" * 9
    book = written(tmp_path / "book.txt", f"{mark('START')}{story}\n{mark('END')}{terms}")
    assert story.endswith(parts(split(book))[1][0])
    assert "copy the text" in parts(split(book, strip_boilerplate=False))[1][0]


def test_an_earlier_experiment_reads_its_text_as_it_did(tmp_path):
    stored = {"source": {"paths": ["sample:names"]}, "settings": {}, "format": 2}
    options = read_experiment(written(tmp_path / "a.lmexp", json.dumps(stored))).options
    assert (options.lines, options.shuffle, options.strip_boilerplate) == (False, False, False)
