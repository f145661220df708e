import pytest

from lmstudio.base.errors import StudioError
from lmstudio.stats.query import forms, plain_answer, query_for
from tests.stats.support import books, hits_of, matches, words
from tests.support import corpus_of

WHALES = "The Sperm Whale, a whale? Whalers hunt whales; don’t ask why. A well-known [whale] * |"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("WHALE", ["Whale", "whale", "whale"]),
        ("whale?", ["whales"]),
        ("whaler*|hunt", ["Whalers", "hunt"]),
        ("  sperm   whale | | ask ", ["Sperm Whale", "ask"]),
        ("whale*|sperm whale", ["Sperm Whale", "whale", "Whalers", "whales", "whale"]),
        ("the * whale", ["The Sperm Whale"]),
        ("whale, a", ["Whale , a"]),
        ("wh*, a", ["Whale , a"]),
        ("whale[?]", ["whale ?"]),
        ("[*]|[|]", ["*", "|"]),
        ("[whale]", ["[ whale ]"]),
        ("[wh*]", ["[ whale ]"]),
        ("don't", ["don’t"]),
        ('"sperm whale"|“ask”', ["Sperm Whale", "ask"]),
        ("wha.e", []),
        ("(", []),
        ("", []),
    ],
)
def test_wildcards_alternatives_and_phrases(query, expected):
    found = matches(words(WHALES), query)
    assert [each.replace("’", "'") for each in found] == [e.replace("’", "'") for e in expected]


def test_a_hyphenated_query_is_cut_as_the_text_was():
    assert len(matches(words(WHALES), "well-known")) == 1
    assert len(matches(words(WHALES), "well-kn*")) == 1
    assert matches(words(WHALES, clean="textbook"), "well-kn*") == ["well known"]


def test_a_wildcard_reaches_past_a_french_elision():
    assert matches(words("L’homme aime l'eau.", language="fr"), "l'h*") == ["L' homme"]


def test_a_phrase_stays_inside_its_document_and_its_line():
    assert matches(books("a red", "fox a red fox"), "red fox") == ["red fox"]
    assert matches(words("a b\nc d\n", lines=True), "b * c|b c") == []


def test_chinese_is_found_without_spaces():
    corpus = words("曹操笑了。曹丕来了。我们喜欢语言。")
    assert matches(corpus, "曹操｜曹丕") == matches(corpus, "曹？") == matches(corpus, "曹?")
    assert matches(corpus, "曹?") == ["曹操", "曹丕"]
    assert matches(corpus, "喜欢语言") == matches(corpus, "喜欢 语言") == ["喜欢 语言"]


def test_characters_are_found_as_runs():
    assert matches(corpus_of("Abra cadabra"), "abr?|a c") == ["A b r a", "a   c", "a b r a"]


@pytest.mark.parametrize("unit", ["char", "word", "whitespace", "subword"])
@pytest.mark.parametrize("lines", [False, True])
def test_every_token_of_a_table_can_be_looked_up(unit, lines):
    corpus = corpus_of(WHALES + "\n\tİz ß 你好 🙂 [[a]] <unk> x*y\n", tokens=unit, lines=lines)
    for position, token in enumerate(corpus.types.decode(corpus.ids)):
        hits = hits_of(corpus, query_for(corpus, [token]))
        assert ((hits.starts <= position) & (position < hits.stops)).any(), token


def test_the_forms_behind_a_query_are_counted():
    assert forms(hits_of(words(WHALES), "whale*"), 2) == [("whale", 2), ("Whale", 1)]


@pytest.mark.parametrize(
    ("query", "clean", "answer"),
    [
        ("kraken", "none", "Nothing matches. Check"),
        ("*", "none", "This matches every token"),
        (",|;", "none", "This matches only punctuation"),
        (",", "letters", "Nothing matches, since punctuation"),
        (" ", "none", "The query is empty"),
    ],
)
def test_nothing_everything_and_punctuation_get_a_plain_answer(query, clean, answer):
    corpus = words(WHALES, clean=clean)
    assert plain_answer(query, hits_of(corpus, query)).startswith(answer)
    assert plain_answer("whale", hits_of(corpus, "whale")) == ""


def test_many_wildcards_cannot_hang_a_search():
    assert matches(words("a" * 300), "*a" * 40 + "*b") == []
    with pytest.raises(StudioError, match="up to 2,000 characters"):
        matches(words("a"), "a|" * 2000)
