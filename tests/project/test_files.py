"""A project's file, and its use in place of a text."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.answers import Answer, Attempt
from lmstudio.lessons.course import course
from lmstudio.lessons.runs import Material
from lmstudio.project.autosave import Autosave, resume_latest
from lmstudio.project.carrying import open_project, save_project
from lmstudio.project.file import read_project, write_project
from lmstudio.project.history import History
from lmstudio.project.project import Project, Sample
from lmstudio.runs.experiment import Experiment
from lmstudio.stats.options import StatsOptions
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.support import corpus_at

WORDS = st.text(max_size=8)
EXPERIMENT = Experiment(Source(pasted="ab"), TextOptions("word"), TrainSettings(steps=3))
MAYBE = st.sampled_from([None, True, False])
PROJECTS = st.builds(
    Project,
    source=st.builds(Source, pasted=WORDS),
    text=st.builds(TextOptions, tokens=st.sampled_from(["char", "word"]), lines=MAYBE),
    counting=st.builds(TextOptions, tokens=st.sampled_from(["char", "word"]), lemmas=st.booleans()),
    stats=st.builds(StatsOptions, min_together=st.integers(0, 3), search=st.none() | WORDS),
    insisted=st.sampled_from([(), ("clean",)]),
    queries=st.tuples(WORDS),
    training=st.builds(TrainSettings, hidden=st.none() | st.integers(1, 99)),
    samples=st.tuples(st.builds(Sample, WORDS, st.just(SampleSettings(seed=3)), WORDS, WORDS)),
    start=st.sampled_from([None, "hf:owner/name"]),
    views=st.dictionaries(WORDS, WORDS | st.lists(WORDS), max_size=2),
    assignment=st.sampled_from([None, *(Material(course()[n], EXPERIMENT) for n in (3, 6))]),
    attempts=st.just({"a": Attempt("b", {"c": Answer("４", 2, figure=b"\x89PNG", final=True)})}),
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(PROJECTS)
def test_a_project_is_read_as_it_was_written(tmp_path_factory, project):
    write_project(path := tmp_path_factory.getbasetemp() / "any.lmproject", project)
    assert read_project(path) == project


def test_the_settings_that_share_a_table_share_no_name():
    names = [
        name for group in (TextOptions, TrainSettings, StatsOptions) for name in describe(group)
    ]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("carries", [False, True])
def test_the_terminal_takes_a_project_in_place_of_a_text(cli, tmp_path, carries):
    (books := tmp_path / "books").mkdir()
    (books / "a.txt").write_text("the cat sat on the mat")
    (books / "photo.jpg").write_bytes(b"private")
    (books / "passwords.kdbx").write_bytes(bytes(range(256)))
    training = TrainSettings(model="ngram", order=2)
    project = Project(Source.of(books), queries=("the",), training=training, carries=carries)
    save_project(path := tmp_path / "cats.lmproject", project)
    if carries:
        assert zipfile.ZipFile(path).namelist() == ["about.json", "1/books/a.txt"]
        shutil.rmtree(books)
        with pytest.raises(StudioError, match="Nothing was replaced"):
            save_project(path, project)
    report = cli.json("stats", path)
    assert (report["tokens"], report["queries"][0]["hits"]) == (6, 2)
    assert cli("train", path).startswith("Kneser-Ney 2-gram on books")


def test_a_carried_name_stays_inside_its_folder(tmp_path, home):
    with zipfile.ZipFile(path := tmp_path / "a.lmproject", "w") as archive:
        archive.writestr("about.json", json.dumps({"source": {"pasted": "abc"}}))
        archive.writestr("../../outside.txt", "x")
    assert open_project(path).source.pasted == "abc"
    (found,) = home.parent.rglob("outside.txt")
    assert found.is_relative_to(home / "carried")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{}", "damaged"),
        ('{"source": {}, "queries": 3}', "damaged"),
        ('{"source": {}, "settings": []}', "damaged"),
        ('{"source": {}, "settings": {"hiden": 3}}', "no option “hiden”"),
        ('{"source": {}, "sampling": {"top_p": 7}}', "from 0 to 1"),
        ('{"source": {}, "querys": []}', "no option “querys”"),
        ('{"source": {}, "format": 99}', "newer"),
    ],
)
def test_an_edited_project_is_refused_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "a.lmproject").write_text(content)
    with pytest.raises(StudioError, match=cause) as refusal:
        open_project(path)
    assert "a.lmproject" in str(refusal.value)


def test_the_project_of_a_killed_process_is_the_next_to_open():
    code = (
        "from lmstudio.project.autosave import *; from lmstudio.project.project import Project\n"
        "(held := Autosave()).save(Project(query='whale')); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        assert resume_latest()[1] is None
        other.kill()
    autosave, project, _ = resume_latest()
    assert (project.query, Autosave(autosave.path).claim()) == ("whale", False)
    autosave.release()


def test_a_change_after_an_undo_drops_what_could_be_redone():
    history = History(first := Project())
    for query in ("a", "b"):
        history.record(replace(first, query=query))
    history.record(replace(first, query="b", views={"tab.view": "train"}))
    assert history.go(-1) == replace(first, query="a", views={"tab.view": "train"})
    history.record(replace(first, query="c"))
    assert (history.can_go(1), history.go(-1).query, history.go(-1).query) == (False, "a", "")


def test_the_terminal_refuses_a_project_whose_text_has_changed(cli, tmp_path):
    (text := tmp_path / "a.txt").write_text("the cat sat")
    project = Project(Source.of(text), corpus_at(text).library.checksum(), unsent={"a": "oops"})
    write_project(path := tmp_path / "a.lmproject", project)
    assert (cli.json("stats", path)["tokens"], "oops" in path.read_text()) == (3, False)
    text.write_text("the dog sat")
    assert all("has changed" in cli.error(command, path) for command in ("stats", "train"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_in_another_encoding_is_kept(tmp_path):
    (text := tmp_path / os.fsdecode(b"caf\xe9.txt")).write_text("abc")
    (autosave := Autosave()).save(project := Project(Source.of(text)))
    autosave.release()
    write_project(path := tmp_path / "a.lmproject", project)
    assert read_project(autosave.path) == read_project(path) == project
