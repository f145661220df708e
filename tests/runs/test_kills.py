"""Kills, Ctrl+C, locks and refused renames, on every system."""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from lmstudio.base import files
from lmstudio.base.errors import StudioError
from lmstudio.runs.saved import open_model, open_run
from lmstudio.runs.store import recorder

TRAIN = "train sample:names --hidden 16 --batch 4 --bptt 8 --dropout 0.1 --device cpu".split()  # noqa: SIM905
FORKS = sys.platform == "linux"  # elsewhere each trainer has to load torch for itself

# Trains for each command that it reads, in a fork if it can. The trainers save at every step, so
# that most kills land in the middle of a write.
NURSERY = f"""
import json, os, sys
import lmstudio.training.loop, lmstudio.cli.commands
from lmstudio.cli.main import main
from lmstudio.runs.store import recorder
recorder.FIRST_SAVE, recorder.SAVE_EVERY, recorder.SAVE_SHARE = 0, 0, 100
for line in sys.stdin:
    if not ({FORKS} and os.fork()):
        print(os.getpid(), flush=True)
        sys.stdout = sys.stderr
        os._exit(main(json.loads(line)))
    print(os.wait(), flush=True)
"""

# Presses its own Ctrl+C once a file appears. On Windows, a real one would reach pytest too.
INTERRUPTIBLE = """
import os, signal, sys, threading, time
from lmstudio.cli.main import main
def press():
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=press, daemon=True).start()
sys.exit(main(sys.argv[2:]))
"""


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def saved_step(run):
    try:
        return open_run(run).manifest.latest.step
    except StudioError:
        if run.exists() and os.name != "nt":  # there, a file cannot be read while it is replaced
            raise
        return -1


@pytest.mark.slow
def test_kills_leave_a_run_that_opens_and_ends_as_an_unbroken_one(cli, tmp_path):
    run, chance, nursery = tmp_path / "run", random.Random(0), None
    expected = cli.json(*TRAIN, "--steps", 900, "--out", tmp_path / "whole")["valid_loss"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    arguments = [*TRAIN, "--steps", "900", "--out", str(run)]
    with ExitStack() as running:
        for _ in range(20 if FORKS else 5):
            if not (FORKS and nursery):
                nursery = subprocess.Popen([sys.executable, "-c", NURSERY], **pipes)
                running.enter_context(nursery)
            step = saved_step(run)
            print(json.dumps(arguments), file=nursery.stdin, flush=True)
            trainer = psutil.Process(int(nursery.stdout.readline()))
            wait_for(lambda step=step: saved_step(run) > step)
            time.sleep(chance.uniform(0, 0.03))
            trainer.kill()
            nursery.stdout.readline()  # it answers, or ends, once the trainer is gone
            assert open_run(run).manifest.status == "training"
            assert open_model(run, "latest").origin.step >= open_model(run, "best").origin.step - 1
            arguments = ["train", "--resume", str(run)]
    assert cli.json(*arguments)["valid_loss"] == expected
    assert not list(run.glob("*.partial"))


@pytest.mark.slow
def test_a_second_process_is_refused_and_ctrl_c_saves(cli, tmp_path):
    run, key = tmp_path / "run", tmp_path / "pressed"
    command = [sys.executable, "-c", INTERRUPTIBLE, key, *TRAIN, "--seconds", "600", "--out", run]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as first:
        try:
            wait_for(lambda: len(list(run.glob("step-*"))) > 1)
            refusals = cli.error("train", "--resume", run), cli.error(*TRAIN, "--out", run)
        finally:
            key.touch()
        assert "--resume" in first.stderr.read()
    assert "another process" in refusals[0]
    assert "never overwrites" in refusals[1]
    assert (first.returncode, open_run(run).manifest.status) == (130, "stopped")
    stopped = open_model(run, "latest").origin.step
    assert cli.json("train", "--resume", run, "--steps", 2)["steps"] == stopped + 2 > 2


@pytest.fixture
def refusals(monkeypatch):
    """How many more renames onto each name fail, as they do on Windows when the file is open."""
    left, replace = {}, Path.replace

    def refuse(source, target):
        if left.get(target.name) and (target.exists() or source.is_dir()):
            left[target.name] -= 1
            error = PermissionError(13, "The file is being used by another process")
            error.winerror = 32
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    return left


def test_a_refused_rename_is_tried_again_and_then_explained(refusals, tmp_path):
    (file := tmp_path / "table.csv").write_bytes(b"old")
    refusals["table.csv"] = 5
    with pytest.raises(StudioError, match="open in another program"):
        files.write_bytes(file, b"lost")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
    files.write_bytes(file, b"new")
    assert (file.read_bytes(), refusals["table.csv"]) == (b"new", 0)


@pytest.mark.skipif(os.name != "nt", reason="other systems replace an open file")
def test_a_file_that_is_really_open_is_replaced_once_it_is_closed(tmp_path, monkeypatch):
    (file := tmp_path / "run.json").write_bytes(b"old")
    with file.open("rb") as reader:
        with pytest.raises(files.InUse):
            files.write_bytes(file, b"new")
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        files.write_bytes(file, b"new")
    assert file.read_bytes() == b"new"


def test_training_goes_on_past_refused_saves_and_says_so(cli, refusals, tmp_path, monkeypatch):
    expected = cli.json(*TRAIN, "--steps", 20, "--out", tmp_path / "whole")["valid_loss"]
    monkeypatch.setattr(recorder, "FIRST_SAVE", 0)
    refusals.update({"run": 99, "latest.safetensors": 10})  # its folder, a save, and the last save
    status, _, said = cli.run(*TRAIN, "--steps", 20, "--out", run := tmp_path / "run")
    assert (status, said.count("Could not save"), refusals["latest.safetensors"]) == (0, 1, 0)
    assert open_run(run).manifest.result.valid_loss == expected
    assert open_model(run, "latest").origin.step == 20
    assert not list(tmp_path.rglob("*.partial"))
