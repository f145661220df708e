import math

import pytest

from lmstudio.base.tasks import finish
from lmstudio.inference.chain_rule import explain_sentences, factor_names
from lmstudio.inference.copying import Copy, find_copies, is_known_item
from lmstudio.inference.embedding_map import nearest
from lmstudio.inference.examples import examples_from, excerpt_of
from lmstudio.inference.horizon import blind_accuracy, k_step_accuracy
from lmstudio.inference.scoring import score_library
from lmstudio.inference.working import transition_matrix, with_constant, working_of
from lmstudio.text.dataset import split_corpus
from tests.support import corpus_at, corpus_of, count_model, dataset_of, random_network


def test_a_score_by_hand():
    model = count_model("a a a b", 1, "none", tokens="word")
    score = finish(score_library(model, corpus_of("a b").library))
    assert score.perplexity == pytest.approx((3 / 16) ** -0.5)
    assert score.bits_per_character == pytest.approx(math.log2(16 / 3) / 3)


@pytest.mark.parametrize("unit", ["char", "word", "subword"])
def test_typed_quotation_marks_are_read_as_the_kind_that_the_model_knows(unit):
    curly, straight = "“I don’t (‘know’),” he said", "\"I don't ('know'),\" he said"
    for known, typed in ((curly, straight), (straight, curly)):
        model = count_model(f"{known} " * 3, 2, tokens=unit)
        expected = model.vocabulary.encode(model.tokenizer.split(known)).tolist()
        assert 0 not in expected
        assert model.encode(typed).tolist() == model.read(typed)[1].tolist() == expected


def test_a_model_that_knows_both_kinds_of_quotation_mark_keeps_them_apart():
    model = count_model("a'b’c", 2)
    assert model.vocabulary.decode(model.encode("a’b'")) == ["a", "’", "b", "'"]


def test_examples_are_cut_from_the_middle_of_a_text():
    assert excerpt_of(corpus_of("一二\n\n三四\n五六\n七八\n")) == "五六\n七八"
    assert examples_from("ann\nbella") == ("be", "ann\nbella", "bella\nbllea\nelalb")
    assert examples_from("the cat sat on it").prefix == "the cat "
    assert examples_from("a") == ("a", "a", "a")


@pytest.mark.parametrize(
    ("model", "last"),
    [
        (count_model("a b c d e", 1, tokens="word"), "P(e)"),
        (count_model("a b c d e", 3, tokens="word"), "P(e | c d)"),
        (random_network("window", "a b c d e"), "P(e | ␣d␣)"),
        (random_network("gru", "a b c d e", options={"tokens": "word"}), "P(e | …b c d)"),
    ],
)
def test_a_factor_names_only_the_context_that_the_model_uses(model, last):
    names = factor_names(model, finish(explain_sentences(model, "a b c d e"))[0].factors)
    assert (names[0], names[-1]) == ("P(a)", last)


def test_one_zero_makes_perplexity_infinite_and_is_named():
    model = count_model("abab", 2, "none")
    assert finish(score_library(model, corpus_of("abba").library)).impossible == "b"
    score = finish(explain_sentences(model, "abz"))[0].score
    assert (score.perplexity, score.impossible, score.unknown) == (math.inf, "z", 1)


def test_the_chain_rule_has_each_factor_rank_and_expectation():
    first, second = finish(explain_sentences(count_model("aaab", 2, "none"), "ab\n\nb"))
    assert [(f.probability, f.rank) for f in first.factors] == [
        (0.75, 1),
        (pytest.approx(1 / 3), 2),
    ]
    assert first.factors[1].expected[0] == ("a", pytest.approx(2 / 3))
    assert (first.score.perplexity, second.start) == (pytest.approx(2), 4)


def test_the_working_fills_in_the_formula():
    model = with_constant(count_model("abaab", 2, "none"), 3.0)
    working = working_of(model, model.encode("ab"), 1)
    assert working.formulas == [
        "P(b) = (2 + 3 × 0.333) / (5 + 3) = 0.375",
        "P(b | a) = (2 + 3 × 0.375) / (3 + 3) = 0.521",
    ]
    assert [(follower.token, follower.count) for follower in working.followers] == [
        ("b", 2),
        ("a", 1),
    ]


def test_the_working_of_kneser_ney_ends_at_the_models_probability():
    model = count_model("the cat sat on the mat", 4)
    ids = model.encode("the cot")
    for position, expected in enumerate(model.core.score(model.start(), ids)[0]):
        terms = model.core.working(model.core.advance((), ids[:position]), int(ids[position]))
        assert float(terms[-1][1].split("= ")[-1].split()[0].rstrip(",")) == pytest.approx(
            math.exp(expected), rel=0.01
        )


def test_the_transition_matrix():
    tokens, matrix = transition_matrix(count_model("aaab", 2, "none"))
    assert (tokens, matrix[0]) == (["a", "b"], pytest.approx([2 / 3, 1 / 3]))


def test_k_step_accuracy_is_perfect_on_a_cycle_and_falls_on_prose():
    cycle = count_model("abc" * 50, 2)
    ids = cycle.encode("abc" * 20)
    assert finish(k_step_accuracy(cycle, ids)).tolist() == [1] * 8
    assert blind_accuracy(ids) == pytest.approx(1 / 3)
    text = corpus_at("sample:stories").library.files[0].blocks[0].decode()
    model = count_model(text[:8000], 4)
    accuracy = finish(k_step_accuracy(model, model.encode(text[8000:])))
    assert accuracy[0] > 2 * accuracy[-1]


def test_a_copied_span_is_found_with_its_file():
    dataset = finish(split_corpus(corpus_at("sample:stories")))
    document = dataset.corpus.library.files[1]
    ids = dataset.vocabulary.encode("qzqzq" + document.blocks[0].decode()[500:580] + "qzqzq")
    assert finish(find_copies(ids, dataset)) == [Copy(5, 85, document.name)]
    held_out = dataset.vocabulary.encode(document.blocks[0].decode()[-60:])
    assert finish(find_copies(held_out, dataset)) == []


def test_an_item_is_known_only_as_a_whole_training_line():
    dataset = dataset_of("anna\nbob\n" * 9 + "nob\nban\n", lines=True)
    assert [is_known_item(item, dataset) for item in ("anna", "bob", "ann", "nna", "ban")] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_the_nearest_token_points_the_same_way():
    model = random_network("gru")
    model.weights["embedding.weight"][5] = 3 * model.weights["embedding.weight"][2]
    ids, cosines = nearest(model, 2)
    assert (ids[0], cosines[0]) == (5, pytest.approx(1))
