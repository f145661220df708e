"""Fields, and grouping and filtering by them."""

import shlex
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

import lmstudio.api as api
from lmstudio.base.errors import StudioError
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import finish
from lmstudio.cli.arguments import parse
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import open_model
from lmstudio.runs.texts import training_text
from lmstudio.text import corpus as corpora
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.fields.about import read_about, rows_in
from lmstudio.text.reading.fields.edits import with_edits
from lmstudio.text.reading.fields.field import Field, PackedColumn
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.text.files import as_csv, groups_of, library_at, texts_of

NAMES = ["old/Austen_Emma_1815", "old/austen_Persuasion_1817", "new/Brontë - Villette (1953)"]
POSTS = [
    ("date", "stars", "text"),
    ("31/01/2023", "5", "good soup é"),
    ("01/02/2023", "10", "cold\ntea " * 30_000),
    ("13/02/2023", "", "no tea"),
    ("01/01/2024", "5.0", "more soup"),
]


@pytest.fixture
def shelf(tmp_path):
    for n, name in enumerate(NAMES):
        path = tmp_path / "shelf" / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        words = " ".join(np.random.RandomState(n).choice(["tea", "soup", "and", f"w{n}"], 200))
        path.write_text(f"Chapter 1\n\nSo {words}.\n\nChapter 2\n\nAnd {words[::-1]}.\n", "utf-8")
    return tmp_path / "shelf"


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.csv").write_text(as_csv(POSTS), "utf-8", newline="")
    return tmp_path / "posts.csv"


def test_a_file_has_fields_from_its_folder_and_its_name(shelf):
    assert groups_of(library_at(shelf, group="Folder")) == ["new", "old", "old"]
    assert groups_of(library_at(shelf, group="name1")) == ["Brontë", "Austen", "Austen"]
    assert groups_of(library_at(shelf, group="year")) == ["1953", "1815", "1817"]
    assert groups_of(library_at(shelf / "old", group="folder")) == ["old", "old"]


@pytest.mark.parametrize(
    ("where", "years"),
    [
        ("NAME1 = AUSTEN", "1815 1817"),
        ("year=1815|1953", "1815 1953"),
        ("year=1816..1953", "1817 1953"),
        ("year=..1899\nname2=emma", "1815"),
        ("file=austen_emma_1815", "1815"),
        ("name3=", "1953"),
        ("year＝１８１６。。１９００｜1953", "1817 1953"),
    ],
)
def test_a_filter(shelf, where, years):
    assert library_at(shelf, where=where, group="year").documents.group_names == (*years.split(),)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("stars=5..9", [1, 4]),
        ("date=2023-02", [2, 3]),
        ("date=2024", [4]),
        ("date=31/01/2023..1 février 2023", [1, 2]),
    ],
)
def test_a_filter_on_numbers_and_dates(posts, where, rows):
    assert texts_of(library_at(posts, where=where)) == [POSTS[n][2].strip() for n in rows]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"group": "author"}, "no field “author”.*“folder”, “name1”.*--group"),
        ({"where": "author=x"}, "no field “author”.*“year”.*--where"),
        ({"where": "year=1900"}, "“1815”, “1817”, “1953”"),
        ({"where": "folder=new\nyear=1815"}, "from “1953” "),
        ({"where": "Austen"}, "FIELD=VALUE"),
        ({"edits": "emma"}, "does not set a field"),
    ],
)
def test_a_mistake_names_what_there_is(shelf, options, said):
    with pytest.raises(StudioError, match=said):
        library_at(shelf, **options)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "mac-roman"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_about_the_files_as_people_save_it(shelf, encoding, separator):
    villette = "BRONTË - Villette (1953).TXT"
    villette = unicodedata.normalize("NFD", villette) if "utf" in encoding else villette
    rows = [["My shelf"], [], ["Genre", "Datei"], ["Comedy, light", "austen_emma_1815"]]
    rows += [["x", "lost.txt"], ["Gothic", f"new\\{villette}"]]
    (shelf / "about.csv").write_bytes(as_csv(rows, delimiter=separator).encode(encoding))
    about = read_about(shelf / "about.csv", Source.of(shelf))
    library = library_at(shelf, about=about, group="genre")
    assert groups_of(library) == ["Gothic", "Comedy, light", "(blank)"]
    said = " ".join(library.remarks())
    assert "match no file (1): “lost.txt”" in said
    assert "no row in about.csv (1): “old/austen_Persuasion_1817.txt”" in said


def test_a_table_that_is_read_as_plain_text_needs_no_column_to_group_by(posts):
    assert groups_of(library_at(posts, plain=True, group="stars")) == ["posts.csv"]


def test_edits_of_files_and_rows_reach_the_command(shelf, posts):
    own = library_at(posts).documents.own
    edits = with_edits(
        None, own, [("kind", np.arange(4), "a"), ("Kind", np.array([0, 1, 3]), "b,c")]
    )
    assert groups_of(library_at(posts, edits=edits, group="kind")) == ["b,c", "b,c", "a", "b,c"]
    options = TextOptions(edits=edits, where="kind=a\nstars=", about="file,x\nposts,-1")
    given = parse(shlex.split(Experiment(Source.of(posts), options, TrainSettings()).command())[1:])
    assert TextOptions.pick(vars(given)) == options


@pytest.mark.parametrize("tokens", ["char", "word"])
@pytest.mark.parametrize("where", ["stars=10|5", "stars=5..9", "year=..1900\nchapter=2"])
def test_filtering_what_is_open_gives_what_reading_gives(shelf, posts, monkeypatch, tokens, where):
    source = Source.of(shelf, posts)
    options = TextOptions(tokens, chapters=True, language="en", where=where, group="folder")
    fresh = finish(corpora.load_corpus(source, options))
    other = replace(options, where="folder=new")
    opened = finish(corpora.load_corpus(source, other, keep_whole=True))
    monkeypatch.setattr(corpora, "read_library", None)
    monkeypatch.setattr(corpora, "Numbering", None)
    quick = finish(corpora.load_corpus(source, options, loaded=opened, keep_whole=True))
    assert (quick.types.tokens, quick.tokenizer) == (fresh.types.tokens, fresh.tokenizer)
    for name in ("ids", "counts", "starts", "block_starts"):
        assert np.array_equal(getattr(quick, name), getattr(fresh, name))
    assert quick.passage(*quick.starts[-2:]).strip() == texts_of(fresh.library)[-1].strip()


def test_a_run_on_some_documents_finds_just_those_again(shelf, tmp_path):
    where = ["folder=old", "chapter=2"]
    api.train(shelf, where=where, model="ngram", tokens="word", out=tmp_path / "run")
    (shelf / "old" / "Austen_Sanditon_1817.txt").write_text(
        "Chapter 1\n\nNew.\n\nChapter 2\n\nNew."
    )
    dataset = finish(training_text(open_model(tmp_path / "run")))
    documents = dataset.corpus.library.documents
    assert not dataset.notice
    assert list(map(documents.name, range(len(documents)))) == [
        f"{name}.txt: Chapter 2" for name in NAMES[:2]
    ]


def test_a_few_dates_among_years_keep_their_place():
    dated = ["c. 1600", "30.10.1811", "1815", "3 May 1817", "18 Dec 1817"]
    values = ["800", "1599", *dated, *map(str, range(1900, 1906)), "unknown"]
    field = Field.of_values(values[::-1])
    assert list(field.ordered().names) == values
    assert list(np.array(values[::-1])[field.matching("1600..1817")]) == dated[::-1]


def test_a_column_of_moments_in_several_spellings():
    column = PackedColumn()
    column.extend(["2021-03-05T10:00:01", "2020-12-31 23:59", "2021-03-05T10:00:01"])
    column.extend(["5 March 2021", "2021-13-45", "2021-3-5", "2020-12-31 23:59"])
    column.extend([f"2022-01-02 09:{minute:02}" for minute in range(40)])
    field = column.field()
    assert field.of.tolist() == [0, 1, 0, 2, 3, 4, 1, *range(5, 45)]
    assert field.days.tolist() == [20210305, 20201231, 20210305, 0, 20210305, *[20220102] * 40]


def test_a_table_that_was_saved_here_gives_its_fields_back(tmp_path):
    (tmp_path / "a.txt").write_text("Some words.")
    row = ["a.txt", "1916-01-01", '=A1&"x"' * 30, "plain"]
    finish(write_csv(tmp_path / "about.csv", ["file", "date", "note", "genre"], [row]))
    assert rows_in(read_about(tmp_path / "about.csv", Source.of(tmp_path / "a.txt")))[-1] == row
