"""The user's dictionary."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmstudio
from lmstudio.base.errors import StudioError
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import open_model
from lmstudio.text.tokenizers import BY_UNIT
from lmstudio.text.tokenizers.protocol import VERSION
from tests.stats.support import hits_of
from tests.support import corpus_of, tokens_of

AHAB = "Ahab = Captain Ahab, the old man"
STORY = "Captain Ahab slept. The old\nman woke, and Ahab left New York."


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (f"{AHAB}\nNew York", STORY, "Ahab|slept|.|Ahab|woke|,|and|Ahab|left|New York|."),
        (AHAB, "Captain Ahab’s leg, the old manor", "Ahab's|leg|,|the|old|manor"),
        ("New York", "new  york, New\n\nYork", "new york|,|New|York"),
        ("well-known\nC++", "A well-known C++ book", "A|well-known|C++|book"),
        (
            "can|not\ndon\nexample",
            "Cannot, don't, www.example.org",
            "Can|not|,|don't|,|www.example.org",
        ),
        ("Tom = Tommy\nThomas = Tom", "Tommy and Tom", "Thomas|and|Thomas"),
        ("William = Will", "Will will go, WILL’s will", "William|will|go|,|William's|will"),
        ("William = Will, Will Shaw", "Will Shaw will", "William|will"),
        ("America = US", "US and us", "America|and|us"),
        ("孔明＝诸葛亮，卧龙", "诸葛亮号卧龙。", "孔明|号|孔明|。"),
        ("在图 5 nr\n", "我们在图书馆", "我们|在图|书馆"),
        ("图书|馆", "我们在图书馆", "我们|在|图书|馆"),
        ("图书|馆\n图书馆", "图书馆", "图书馆"),
        ("野だ", "野だは来ない。", "野だ|は|来|ない|。"),
    ],
)
def test_entries_join_split_and_rename(words, text, expected):
    assert tokens_of(corpus_of(text, tokens="word", words=words)) == expected.split("|")


@pytest.mark.parametrize(
    "options",
    [
        {"tokens": "word", "clean": "letters"},
        {"tokens": "word", "clean": "textbook"},
        {"tokens": "word", "fold_case": True, "lemmas": True},
        {"tokens": "whitespace", "fold_case": True},
    ],
)
def test_the_dictionary_holds_under_other_options(options):
    assert tokens_of(corpus_of(STORY, words=AHAB, **options)).count("ahab") == 3


def test_a_name_leaves_the_word_that_is_spelt_like_it():
    options = {"tokens": "word", "language": "en", "words": "Marcus = Mark\nWilliam = Will"}
    corpus = corpus_of("Mark marks, Will will", lemmas=True, **options)
    assert tokens_of(corpus) == ["Marcus", "mark", ",", "William", "will"]
    corpus = corpus_of("Will will and will", **options)
    assert [len(hits_of(corpus, query)) for query in ("William", "Will", "will")] == [1, 3, 2]


def test_a_lemma_can_be_counted_as_another_word():
    corpus = corpus_of("He went", tokens="word", language="en", lemmas=True, words="walk = go")
    assert tokens_of(corpus)[1] == "walk"


def test_a_phrase_does_not_join_two_items():
    found = tokens_of(corpus_of("New\nYork\nNew York", tokens="word", lines=True, words="New York"))
    assert found == ["New", "<eos>", "York", "<eos>", "New York", "<eos>"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.text("abAB \n.'中文あア|İ", max_size=12),
    st.text("abAB \n.'s中文あアİ\0", max_size=30),
    st.sampled_from(["word", "whitespace"]),
    st.sampled_from(["none", "letters"]),
    st.booleans(),
)
def test_any_dictionary_leaves_each_token_its_place(words, text, unit, cleaning, lines):
    tokenizer = BY_UNIT[unit](cleaning, lines, VERSION, words=words + "\nx = a b")
    spans = tokenizer.spans(text)
    assert [span.token for span in spans] == tokenizer.split(text)
    assert not any("\ufdd0" in span.token for span in spans)


def test_a_query_finds_a_word_of_the_dictionary_by_any_of_its_forms():
    corpus = corpus_of(STORY, tokens="word", words=f"{AHAB}\nNew York")
    assert [len(hits_of(corpus, q)) for q in ("ahab", "the old man", "left new york")] == [3, 3, 1]
    assert corpus.passage(3, 4) == "The old\nman"


@pytest.mark.parametrize("line", ["Ahab =", "= Ahab", "a = b = c", "x" * 101])
def test_a_line_that_is_no_entry_is_refused(line):
    with pytest.raises(StudioError, match="dictionary"):
        corpus_of("a", words=line)


def test_stored_work_holds_the_dictionary_and_needs_no_file(cli, tmp_path):
    book, mine, saved = (tmp_path / name for name in ("book.txt", "mine.txt", "book.lmcorpus"))
    book.write_text(f"{STORY}\n" * 30)
    mine.write_text(f"{AHAB}\r\n\r\n", "utf-16")
    top = cli.json("stats", book, "--words", mine, "--save", saved)["top"]
    assert top[0] == ["Ahab", 90]
    assert lmstudio.statistics(book, words=mine)["top"] == top
    assert lmstudio.statistics(book, words=[AHAB])["top"] == top
    lmstudio.train(book, tokens="word", model="ngram", words=mine, out=tmp_path / "run")
    mine.unlink()
    assert "mine.txt" in cli.error("stats", book, "--words", mine)
    assert cli.json("stats", saved)["top"] == top
    run = open_model(tmp_path / "run")
    assert run.model.tokenizer.split("the old man") == ["Ahab"]
    again = shlex.split(Experiment.of_run(run.run).command("--out", str(tmp_path / "again")))
    cli.json(*again[1:])
    assert open_model(tmp_path / "again").model.vocabulary == run.model.vocabulary
