"""Trends along a field, and keywords of any part against any other."""

import pytest

from lmstudio.api import statistics
from lmstudio.base.errors import StudioError
from lmstudio.cli.main import main
from tests.text.files import as_csv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BODIES = ["tea " * 3 + "soup " * 9000, "tea, bread " * 20_000, "wine " * 5, "tea wine " * 7]
DATES = [
    "3 March 2023",
    "2023-03-20T10:15:00Z",
    "2023年12月1日",
    "5. Januar 2024",
    "7 de mayo de 2024",
]


@pytest.fixture
def novel(tmp_path):
    chapters = "".join(f"Chapter {n % 2 + 1}\n\nSo {body}.\n\n" for n, body in enumerate(BODIES))
    (tmp_path / "n.txt").write_text("A Tale of Tea\n\n" + chapters)
    return tmp_path / "n.txt"


@pytest.fixture
def posts(tmp_path):
    rows = [(day, "ab"[n % 2], "tea " * n + "and soup") for n, day in enumerate([*DATES, ""])]
    (tmp_path / "p.csv").write_text(as_csv([("when", "who", "text"), *rows[::-1]]), "utf-8")
    return tmp_path / "p.csv"


def along(path, *keys, **options):
    answer = statistics(path, query="tea", **options)["queries"][0]
    return [tuple(each[key] for key in keys) for each in answer["along"]]


@pytest.mark.parametrize("chapters", [False, True])
def test_along_chapters_whether_or_not_they_are_documents(novel, chapters):
    assert along(novel, "value", "hits", "tokens", "words", along="chapter", chapters=chapters) == [
        ("Chapter 1", 3, 9007, 9006),
        ("Chapter 2", 20_000, 60_004, 40_003),
        ("Chapter 1 (2)", 0, 9, 8),
        ("Chapter 2 (2)", 7, 18, 17),
    ]
    lines = statistics(novel, query="wine", chapters=chapters)["queries"][0]["lines"]
    assert [line["chapter"] for line in lines[4:6]] == ["Chapter 1 (2)", "Chapter 2 (2)"]


def test_dates_in_any_spelling_are_put_in_order_and_gathered(posts):
    assert along(posts, "value", along="when") == [(day,) for day in DATES]
    assert along(posts, "value", "hits", along="when", by="month") == [
        ("2023-03", 1),
        ("2023-12", 2),
        ("2024-01", 3),
        ("2024-05", 4),
    ]
    assert along(posts, "value", "rate", along="WHEN", by="year")[0] == ("2023", 10_000 * 3 / 9)
    with pytest.raises(StudioError, match="holds no dates"):
        along(posts, along="who", by="day")


def keywords(path, **options):
    found = statistics(path, **options)["keywords"]
    return {each["token"]: (each["here"], each["elsewhere"], each["documents"]) for each in found}


def test_keywords_of_any_part_against_any_other(posts, novel):
    assert keywords(posts, group="who", keywords="B", against="a") == {"tea": (9, 6, 3)}
    assert keywords(posts, keywords="when=2024..", against="when=..2023-03") == {"tea": (7, 1, 2)}
    assert keywords(novel, keywords="chapter=3..4", against="chapter=1")["wine"] == (12, 0, 2)
    halves = keywords(novel, keywords="first half", against="second half")
    assert (halves["soup"], "wine" in halves) == ((9000, 0, 1), False)
    assert keywords([posts, novel], keywords="n.txt: first half")["soup"] == (9000, 6, 1)
    with pytest.raises(StudioError, match=r"called “c”.*“a”, “b”.*--against"):
        keywords(posts, group="who", keywords="a", against="c")


def test_the_terminal_and_the_report_show_them(novel, tmp_path, capsys):
    flags = ["--query", "wine", "--along", "chapter", "--keywords", "first half"]
    assert not main(["stats", str(novel), *flags, "--report", str(tmp_path / "r.html")])
    printed, page = capsys.readouterr().out, (tmp_path / "r.html").read_text("utf-8")
    assert "6,250.0  Chapter 1 (2)" in printed
    assert "n.txt: Chapter 2 (2)" in printed
    assert "The first half against the rest" in page
    assert "<td>Chapter 1 (2)</td><td>9</td><td>5</td>" in page
