"""Our own files and commands, at their most awkward."""

import shlex
import zipfile

import numpy as np
import pytest
import safetensors.numpy

from lmstudio.base.errors import StudioError
from lmstudio.classroom.assignment import open_assignment
from lmstudio.runs.experiment import commands_of
from lmstudio.runs.saved import SavedModel, open_run
from lmstudio.runs.store.model_file import Origin
from tests.classroom.support import hand_in, marked
from tests.support import corpus_of, count_model


def nested(depth):
    deep = "[" * depth + "]" * depth
    return f'{{"format":1,"source":{{"pasted":"a"}},"queries":[],"settings":{{"tokens":{deep}}}}}'


@pytest.mark.parametrize("depth", [5000, 200_000])
def test_json_nested_too_deeply_is_named_as_damaged_in_every_kind_of_file(cli, tmp_path, depth):
    (tmp_path / "run").mkdir()
    for name in ("run/run.json", "a.lmexp", "a.lmcorpus"):
        (tmp_path / name).write_text(nested(depth))
    model = safetensors.numpy.save({"a": np.zeros(1)}, {"lmstudio": nested(depth)})
    (tmp_path / "a.safetensors").write_bytes(model)
    commands = {"run": "generate", "a.safetensors": "generate", "a.lmexp": "train"}
    for name, command in (commands | {"a.lmcorpus": "stats"}).items():
        assert "is damaged" in cli.error(command, tmp_path / name)
    for name in ("a.lmtask", "a.lmwork"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("about.json", nested(depth))
    with pytest.raises(StudioError, match="is damaged"):
        open_assignment(tmp_path / "a.lmtask")
    hand_in(tmp_path / "b.lmwork", SavedModel(count_model("ab", 1), Origin()), "B")
    found = marked(tmp_path, corpus_of("ab").library)
    assert [student["name"] for student in found["students"]] == ["B"]
    assert "a.lmwork is damaged" in found["refused"][0]["cause"]


def test_a_copied_command_runs_though_a_value_begins_with_a_dash(cli, tmp_path):
    rows = "".join(f"{n},row number {n} of the table\n" for n in range(30))
    (tmp_path / "a.csv").write_text("id,-text\n" + rows)
    given = ("--column=-text", "--model", "ngram", "--out", tmp_path / "run")
    first = cli.json("train", tmp_path / "a.csv", *given)
    again = cli.json(*shlex.split(commands_of(open_run(tmp_path / "run")))[1:])
    assert again["valid_loss"] == first["valid_loss"]
