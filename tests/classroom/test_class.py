import io
import json
import math
import zipfile
from pathlib import Path

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.classroom import parcel
from lmstudio.classroom.assignment import (
    describe_assignment,
    open_assignment,
    plain_sheet,
    write_assignment,
)
from lmstudio.classroom.work import holds_work
from lmstudio.lessons.runs import Material
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import SavedModel, open_model
from lmstudio.runs.store.model_file import ModelFile, Origin, model_bytes
from lmstudio.runs.train import run_experiment
from lmstudio.text.corpus import load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.classroom.support import hand_in, marked
from tests.support import corpus_at, corpus_of, count_model, random_network, tokens_of

SETTINGS = TrainSettings(model="gru", hidden=8, steps=5)


def handed_out(folder, source, valid=None, model=None):
    experiment = Experiment(source, TextOptions(clean="letters"), SETTINGS, valid, start=model)
    finish(
        write_assignment(
            folder / "lab.lmtask", Material(plain_sheet("第一课", "<b>Go"), experiment, model)
        )
    )
    return folder / "lab.lmtask"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    label = json.loads(parts["about.json"])
    change(label)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (parts | {"about.json": json.dumps(label)}).items():
            archive.writestr(name, data)
    return path


def test_an_assignment_carries_all_that_it_needs_and_none_of_the_teachers_paths(tmp_path):
    (books := tmp_path / "private" / "books").mkdir(parents=True)
    for name, text in {"2.txt": "two", "10.txt": "ten", ".key": "secret"}.items():
        (books / name).write_text(text)
    (table := books.parent / "rows.csv").write_text("id,text\n1,a long line\n2,another line\n")
    network, model = random_network("gru"), books.parent / "m.safetensors"
    model.write_bytes(model_bytes(ModelFile(network, Origin("Mine"))))
    path = handed_out(tmp_path, Source.of(books, "sample:names"), Source.of(table), str(model))
    expected = sorted(tokens_of(corpus_at(books, "sample:names")))
    books.parent.rename(tmp_path / "gone")
    with zipfile.ZipFile(path) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert (b"private" in contents, b"secret" in contents) == (False, False)
    opened = open_assignment(path)
    experiment = opened.experiment
    assert (opened.sheet.title, opened.sheet.steps[0].text) == ("第一课", "<b>Go")
    assert (experiment.options.clean, experiment.settings) == ("letters", SETTINGS)
    assert sorted(tokens_of(corpus_at(*experiment.source.paths))) == expected
    assert len(corpus_at(*experiment.valid.paths).library.documents) == 2
    assert open_model(Path(opened.model)).model.architecture == network.architecture
    assert open_model(Path(experiment.start)).origin.name == "Mine"


@pytest.mark.parametrize(
    "name",
    ["../../../out.txt", "/tmp/out.txt", "..\\..\\out.txt", "C:out.txt", "..", "NUL.txt", "a\0"],
)
def test_no_name_in_an_assignment_leads_out_of_its_place(tmp_path, home, name):
    (tmp_path / "a.txt").write_text("some text")
    path = handed_out(tmp_path, Source.of(tmp_path / "a.txt"))
    rewritten(path, lambda label: label["items"]["text"].update(file=name))
    (kept,) = map(Path, open_assignment(path).experiment.source.paths)
    assert (kept.resolve().parent.parent, kept.read_text()) == (home / "assignments", "some text")


@pytest.mark.parametrize(
    "change",
    [
        lambda label: label["items"]["text"].update(addresses=["/home/diary.txt"]),
        lambda label: label["items"].update(start={"addresses": ["../model"]}),
        lambda label: label["items"].update(model={"file": "absent"}),
        lambda label: label["items"].clear(),
        lambda label: label.update(title=3),
    ],
)
def test_an_assignment_that_was_tampered_with_is_named(tmp_path, change):
    with pytest.raises(StudioError, match=r"lab\.lmtask.*damaged"):
        open_assignment(rewritten(handed_out(tmp_path, Source.of("sample:names")), change))


def test_a_parcel_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    path = handed_out(tmp_path, Source(pasted="a" * 5000))
    monkeypatch.setattr(parcel, "LARGEST", 4000)
    with pytest.raises(StudioError, match="limit"):
        open_assignment(path)


def test_each_model_is_scored_anew_and_a_damaged_file_stops_no_other(tmp_path):
    (folder := tmp_path / "class").mkdir()
    models = {"a": count_model("aaab", 1, "none"), "b": count_model("ab", 1, "none")}
    for name, model in models.items():
        claimed = Origin(valid_loss=0.0001 if name == "a" else 9.0)
        hand_in(folder / f"{name}.lmwork", SavedModel(model, claimed), name, "=1")
    (folder / "cut.LMWORK").write_bytes((folder / "a.lmwork").read_bytes()[:-30])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"{file.stem}/{file.name}")
    for place in (folder, tmp_path / "all.zip"):
        assert holds_work(str(place))
        found = marked(place, corpus_of("ab").library)
        scored = [(each["rank"], each["name"], each["perplexity"]) for each in found["students"]]
        assert scored == [(1, "b", pytest.approx(2)), (2, "a", pytest.approx(4 / math.sqrt(3)))]
        (cut,) = found["refused"]
        assert (cut["file"].endswith("cut.LMWORK"), "damaged" in cut["cause"]) == (True, True)


def test_two_files_with_the_same_weights_are_pointed_out(tmp_path):
    for name, seed in (("a", 1), ("b", 2), ("c", 1)):
        saved = SavedModel(random_network("gru", seed=seed), Origin())
        hand_in(tmp_path / f"{name}.lmwork", saved, "")
    notes = {s["name"]: s["notes"] for s in marked(tmp_path, corpus_of("abc").library)["students"]}
    assert notes == {"a": ["the same weights as c"], "b": [], "c": ["the same weights as a"]}


def test_ties_share_a_rank_and_another_cleaning_has_none(tmp_path):
    text = "The cat sat. The cat ran. A rat sat."
    models = {
        "Ann": count_model(text, 3),
        "Bo": count_model(text, 3),
        "Cy": count_model(text, 1),
        "Di": count_model(text, 4, clean="textbook"),
    }
    for name, model in models.items():
        hand_in(tmp_path / f"{name}.lmwork", SavedModel(model, Origin()), name)
    students = marked(tmp_path, corpus_of(text).library)["students"]
    ranks = [(each["name"], each["rank"]) for each in students]
    assert ranks == [("Ann", 1), ("Bo", 1), ("Cy", 3), ("Di", None)]
    assert "cleaning" in students[3]["notes"][0]


def test_an_answer_is_shown_with_the_cause_when_its_model_cannot_be_scored(tmp_path):
    models = {"erased": count_model("abc", 1, clean="textbook"), "cut": random_network("gru")}
    for name, model in models.items():
        hand_in(tmp_path / f"{name}.lmwork", SavedModel(model, Origin()), name, "Because.")
    data = bytearray((tmp_path / "cut.lmwork").read_bytes())
    data[len(data) // 2] ^= 255
    (tmp_path / "cut.lmwork").write_bytes(data)
    cut, erased = marked(tmp_path, corpus_of("你好").library)["students"]
    for each in (cut, erased):
        assert (each["rank"], each["perplexity"], each["answers"]) == (None, None, ["Because."])
    assert ("damaged" in cut["notes"][0], "leaning" in erased["notes"][0]) == (True, True)


def all_bytes(data):
    """With those of any zip inside."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(n.encode() + all_bytes(archive.read(n)) for n in archive.namelist())


def round_trip(folder, source, **options):
    """What the dialog shows, what the file holds, and the documents that the student gets."""
    experiment = Experiment(source, TextOptions(**options), SETTINGS)
    finish(write_assignment(folder / "lab.lmtask", Material(plain_sheet("", ""), experiment)))
    opened = open_assignment(folder / "lab.lmtask").experiment
    ours, theirs = (finish(load_corpus(e.source, e.options)) for e in (experiment, opened))
    assert (tokens_of(theirs), theirs.starts.tolist()) == (tokens_of(ours), ours.starts.tolist())
    assert theirs.library.is_conversation == ours.library.is_conversation
    assert theirs.remarks() == []
    held = all_bytes((folder / "lab.lmtask").read_bytes()).decode(errors="replace")
    return finish(describe_assignment(experiment)), held, theirs.library.documents


@pytest.mark.parametrize("group", [None, "class"])
def test_an_assignment_holds_the_columns_in_use_and_no_other(tmp_path, group):
    rows = [
        f'pupil{n}@school.org,B+,7{"ab"[n % 2]},"第{n}篇 says this,\nand that"' for n in range(9)
    ]
    (path := tmp_path / "marks.csv").write_text("\n".join(["mail,grade,class,essay", *rows]), "gbk")
    options = {"column": "essay", "group": group, "encoding": "gbk"}
    shown, held, documents = round_trip(tmp_path, Source.of(path), **options)
    assert not any(private in held for private in ("school.org", "B+", "grade"))
    assert ("“essay”" in shown, "第8篇" in held) == (True, True)
    assert ("7b" in held, "7b" in shown, "7b" in documents.group_names) == (bool(group),) * 3


@pytest.mark.parametrize("pasted", [False, True])
def test_a_chat_goes_out_in_order_without_its_photos_times_and_numbers(tmp_path, pasted):
    senders = ("+44 7700 900123", "Grandma")
    chat = "".join(f"12/03/2024, 09:{n + 10} - {senders[n % 2]}: hello {n}\n" for n in range(30))
    with zipfile.ZipFile(tmp_path / "chat.zip", "w") as archive:
        archive.writestr("_chat.txt", chat)
        archive.writestr("IMG-1.jpg", "a photo")
    source = Source(pasted=chat) if pasted else Source.of(tmp_path / "chat.zip")
    _, held, documents = round_trip(tmp_path, source)
    assert not any(private in held for private in ("7700", "Grandma", "photo", "IMG", "2024"))
    assert documents.groups[:4].tolist() in ([0, 1, 0, 1], [1, 0, 1, 0])


def test_a_document_goes_out_without_what_its_markup_hides(tmp_path):
    (books := tmp_path / "books").mkdir()
    (books / "a.html").write_text("<html><!-- the answer is 42 --><p>Some words.</p></html>")
    (books / "b.txt").write_bytes(b"Two\r\nlines.")
    (books / "diary.doc").write_text("never read")
    shown, held, _ = round_trip(tmp_path, Source.of(books))
    assert not any(private in held for private in ("answer is", "diary", "never read"))
    assert [line.split(":")[0] for line in shown.splitlines()[:3]] == ["a.html", "b.txt", "Model"]


def test_work_names_no_text_and_is_noted_if_it_learnt_the_one_handed_out(tmp_path):
    rows = "".join(f"{n},this is sentence {n} of them\n" for n in range(30))
    (table := tmp_path / "Bob.csv").write_text("id,text\n" + rows)
    experiment = open_assignment(handed_out(tmp_path, Source.of(table))).experiment
    saved = open_model(finish(run_experiment(experiment)).folder.path)
    hand_in(tmp_path / "a.lmwork", saved, "Ann")
    held = all_bytes((tmp_path / "a.lmwork").read_bytes())
    assert (b"Bob" in held, tmp_path.name.encode() in held) == (False, False)
    (student,) = marked(tmp_path, corpus_at(table).library)["students"]
    assert student["notes"] == ["trained on this text"]


def test_an_assignment_of_format_2_keeps_its_way_of_reading(tmp_path):
    path = rewritten(handed_out(tmp_path, Source.of("sample:names")), lambda s: s.update(format=2))
    options = open_assignment(path).experiment.options
    assert (options.lines, options.shuffle, options.strip_boilerplate) == (False, False, False)
