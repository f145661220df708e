import random

import numpy as np
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.text.dataset import split_corpus
from tests.support import corpus_at, corpus_of, dataset_of, tokens_of


def test_ids_run_unk_reserved_then_falling_count_with_ties_by_first_appearance():
    corpus = corpus_of("z y y x z w <unk>", tokens="whitespace", reserved=True)
    assert corpus.vocabulary.tokens == ("<unk>", "<pad>", "<bos>", "<eos>", "z", "y", "x", "w")
    assert corpus.ids.tolist() == [4, 5, 5, 6, 4, 7, 0]


def test_pruning_and_the_token_limit():
    assert corpus_of("aaabbc", min_freq=2).vocabulary.tokens == ("<unk>", "a", "b")
    assert corpus_of("aaabbc", max_vocab=2).coverage == 0.5
    assert tokens_of(corpus_of("abcdef", max_tokens=4)) == list("abcd")


@pytest.mark.parametrize("distinct", [255, 256, 257, 70_000])
def test_ids_round_trip_where_the_integer_type_changes(distinct):
    words = [f"w{n}" for n in range(distinct)] * 2
    assert tokens_of(corpus_of(" ".join(words), tokens="whitespace")) == words


def test_the_last_tenth_is_held_out_and_lends_nothing_to_the_vocabulary():
    dataset = dataset_of("ab" * 45 + "z" * 10)
    assert (len(dataset.train), dataset.valid.tolist()) == (90, [0] * 10)
    assert (dataset.unknown_rate, dataset.held_out_text()) == (1, "z" * 10)


def test_the_held_out_part_has_a_limit_unless_a_share_is_given():
    text = "abc" * 800_000
    assert len(dataset_of(text).valid) == 200_000
    assert len(dataset_of(text, held_out=0.25).valid) == 600_000


def test_every_file_gives_up_a_tenth(tmp_path):
    (tmp_path / "a.txt").write_text("a" * 100)
    (tmp_path / "b.txt").write_text("b" * 300)
    dataset = finish(split_corpus(corpus_at(tmp_path)))
    assert "".join(dataset.vocabulary.decode(dataset.valid)) == "a" * 10 + "b" * 30
    assert [dataset.document_of(position) for position in (89, 90)] == ["a.txt", "b.txt"]


def test_lines_are_held_out_whole():
    dataset = dataset_of("a b c d e f\n" * 23, tokens="word", lines=True)
    assert (len(dataset.valid), dataset.train[-1]) == (14, dataset.eos)


def test_held_out_names_span_the_alphabet():
    chance = random.Random(0)
    names = sorted("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(1000))
    corpus = corpus_of("\n".join(names), lines=True, shuffle=True)
    dataset = finish(split_corpus(corpus, seed=1))
    held = dataset.held_out_text().split()
    trained = "".join(dataset.vocabulary.decode(dataset.train)).split("<eos>")[:-1]
    assert len(held) == 100
    assert len({name[0] for name in held}) > 20
    assert sorted(held + trained) == names
    assert trained != sorted(trained)
    assert not np.array_equal(finish(split_corpus(corpus, seed=2)).valid, dataset.valid)


def test_a_word_model_sees_unk_in_training_unless_told_otherwise():
    text = " ".join(f"the cat w{n}" for n in range(50))
    assert dataset_of(text, tokens="word").counts[0] == 45
    assert dataset_of(text, tokens="word", min_freq=1).counts[0] == 0


def test_too_little_to_split_is_explained():
    with pytest.raises(StudioError, match="too short"):
        dataset_of("hello world", tokens="word")
