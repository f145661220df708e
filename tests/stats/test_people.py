import pytest

import lmstudio
from lmstudio.base.tasks import finish
from lmstudio.stats.names import find_names
from lmstudio.stats.parts import parts_of
from tests.stats.support import books, words

STORY = """Then Mr. Bennet told Mrs. Bennet that I had seen Jane in New York on Monday. Jane's
sister wrote to Mr. Collins. Perhaps the rose was for Mr. Collins, said Anne-Marie. The end.
"""


def counted(corpus):
    found = finish(find_names(corpus))
    return dict(zip(found.names, found.counts.tolist(), strict=True))


@pytest.mark.parametrize("options", [{}, {"clean": "letters", "tokens": "char"}])
def test_titles_and_first_words_are_no_names_however_the_text_is_counted(options):
    each = dict.fromkeys(["Mr. Bennet", "Mrs. Bennet", "New York", "Anne-Marie"], 5)
    assert counted(words(STORY * 5, language="en", **options)) == each | {"Jane": 10, "Collins": 10}


def test_german_nouns_are_no_names():
    text = "Da ging Effi mit dem Hund in den Garten. Ein alter Mann sah Effis Hut in Kessin. "
    assert counted(words((text + "Der Hut war neu. ") * 3, language="de")) == {
        "Effi": 6,
        "Kessin": 3,
    }


def test_two_names_meet_once_for_each_time_that_they_follow_closely():
    far = " and on" * 30
    corpus = books(
        f"so Ann and Ann met Bob, and Cy saw Ann{far} to Bob{far} with Cy", "so Bob left"
    )
    found = finish(find_names(corpus))
    links = {(each["a"], each["b"]): each["together"] for each in found.summary(9)["links"]}
    assert links == {("Ann", "Bob"): 2, ("Ann", "Cy"): 2, ("Bob", "Cy"): 1}
    met = found.hits((1, 0))
    assert (met.starts.tolist(), met.near.tolist()) == ([5, 5], [3, 10])
    assert parts_of(corpus).count(found.hits((1,))).tolist() == [2, 1]


def test_the_dictionary_joins_names_and_a_stop_word_is_none():
    found = lmstudio.statistics(
        text=STORY * 5, names=True, top=2, words=["Jane = Mrs. Bennet"], stop_words="collins"
    )
    assert found["names"] == [{"name": "Jane", "count": 15}, {"name": "Bennet", "count": 5}]
    assert found["links"] == [{"a": "Jane", "b": "Bennet", "together": 9}]


@pytest.mark.parametrize(
    ("book", "leading", "never"),
    [
        ("sanguo_utf8.txt", "玄德 曹操 吕布 张飞 关公 徐州", "二人 大喜 大怒 商议 军士"),
        ("ja_i_am_a_cat.txt", "迷亭 寒月 金田", "大分 生徒 椽側 伯父"),
        ("de_effi_briest_latin1.txt", "Effi Innstetten Kessin", "Frau Haus Herr Kapitel"),
    ],
)
@pytest.mark.slow
def test_the_people_of_real_novels_lead(corpora, book, leading, never):
    opening = (corpora / book).read_text("latin-1" if "latin1" in book else "utf-8")[:130_000]
    names = list(counted(words(opening)))
    assert set(leading.split()) <= set(names[:20])
    assert not set(never.split()) & set(names)
