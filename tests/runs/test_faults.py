"""Kills, full disks and damaged files, with real processes where a process is the point."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy

from lmstudio.runs.saved import list_runs, open_model, open_run

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")
TRAIN = [
    "train",
    "sample:names",
    "--hidden",
    "16",
    "--batch",
    "4",
    "--bptt",
    "8",
    "--dropout",
    "0.1",
    "--device",
    "cpu",
]

# Loads torch once, then forks a trainer for each command it reads. The trainers save at every
# step, so that most kills land in the middle of a write.
NURSERY = """
import json, os, sys
import lmstudio.training.loop, lmstudio.cli.commands
from lmstudio.cli.main import main
from lmstudio.runs import recorder
recorder.FIRST_SAVE, recorder.SAVE_EVERY, recorder.SAVE_SHARE = 0, 0, 100
for line in sys.stdin:
    if not (child := os.fork()):
        sys.stdout = sys.stderr
        os._exit(main(json.loads(line)))
    print(child, flush=True)
    print(os.waitpid(child, 0)[1], flush=True)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def in_background(*arguments, **options):
    command = [sys.executable, "-m", "lmstudio", *map(str, arguments)]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True, **options
    )


@pytest.fixture
def run(cli, tmp_path):
    cli(*TRAIN, "--steps", 8, "--out", tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.skipif(sys.platform != "linux", reason="forking after torch has loaded")
def test_twenty_kills_leave_a_run_that_opens_and_ends_as_an_unbroken_one(cli, tmp_path):
    run, chance = tmp_path / "run", random.Random(0)
    expected = cli.json(*TRAIN, "--steps", 900, "--out", tmp_path / "whole")["valid_loss"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", NURSERY], **pipes) as nursery:
        for kill in range(20):
            step = open_run(run).manifest.latest.step if kill else -1
            arguments = (
                ["train", "--resume", str(run)]
                if kill
                else [*TRAIN, "--steps", "900", "--out", str(run)]
            )
            print(json.dumps(arguments), file=nursery.stdin, flush=True)
            child = int(nursery.stdout.readline())
            wait_for(lambda step=step: run.exists() and open_run(run).manifest.latest.step > step)
            time.sleep(chance.uniform(0, 0.03))
            os.kill(child, signal.SIGKILL)
            assert int(nursery.stdout.readline()) == signal.SIGKILL
            assert open_model(run, "latest").origin.step >= open_model(run, "best").origin.step - 1
    assert cli.json("train", "--resume", run)["valid_loss"] == expected
    assert not list(run.glob("*.partial"))


@posix
def test_a_second_process_is_refused_and_ctrl_c_saves(cli, tmp_path):
    run = tmp_path / "run"
    with in_background(*TRAIN, "--seconds", 600, "--out", run) as first:
        wait_for(lambda: len(list(run.glob("step-*"))) > 1)
        refusals = cli.error("train", "--resume", run), cli.error(*TRAIN, "--out", run)
        first.send_signal(signal.SIGINT)
        assert "--resume" in first.stderr.read()
    assert "another process" in refusals[0]
    assert "never overwrites" in refusals[1]
    assert (first.returncode, open_run(run).manifest.status) == (130, "stopped")
    stopped = open_model(run, "latest").origin.step
    assert cli.json("train", "--resume", run, "--steps", 2)["steps"] == stopped + 2 > 2


@posix
def test_a_failing_write_keeps_the_last_checkpoint(cli, run):
    import resource

    before = (run / "latest.safetensors").read_bytes()
    limit = (len(before) - 100,) * 2
    with in_background(
        "train",
        "--resume",
        run,
        "--steps",
        5,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    ) as process:
        message = process.stderr.read()
    assert "Could not write" in message
    assert "Traceback" not in message
    assert (run / "latest.safetensors").read_bytes() == before
    assert cli.json("train", "--resume", run)["status"] == "finished"


def test_a_cut_off_best_gives_way_to_the_latest(cli, run):
    (run / "best.safetensors").write_bytes((run / "best.safetensors").read_bytes()[:-9])
    status, _, notice = cli.run("generate", run)
    assert (status, "latest one is used" in notice) == (0, True)
    assert "cut off" in cli.error("generate", run, "--checkpoint", "best")
    (run / "latest.safetensors").write_bytes(b"")
    assert "cut off" in cli.error("generate", run)
    assert "--from" in cli.error("train", "--resume", run, "--steps", 1)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("best.safetensors", b'\\"hidden\\":16', b'\\"hidden\\":17', "edited"),
        ("best.safetensors", b'\\"format\\":2', b'\\"format\\":9', "newer format"),
        ("run.json", b'"format": 2', b'"format": 9', "newer format"),
        ("run.json", b'"batch": 4', b'"batch": "four"', "damaged or was edited"),
        ("run.json", b"}\n", b"", "damaged or was edited"),
    ],
)
def test_an_edited_or_newer_file_is_named_and_left_alone(cli, run, file, old, new, cause):
    edited = (run / file).read_bytes().replace(old, new)
    (run / file).write_bytes(edited)
    assert cause in cli.error("generate", run, "--checkpoint", "best")
    assert (run / file).read_bytes() == edited


@pytest.mark.parametrize(
    ("old", "new"),
    [('"batch": 4', '"batch": 0'), ('"hidden": 16', '"hidden": 9'), ('"steps"', '"leaps"')],
)
def test_a_plan_edited_into_nonsense_is_not_resumed(cli, run, old, new):
    head, mark, plan = (run / "run.json").read_text().partition('"plan"')
    (run / "run.json").write_text(head + mark + plan.replace(old, new, 1))
    assert "edited" in cli.error("train", "--resume", run, "--steps", 1)


def test_one_flipped_bit_in_the_weights_is_noticed(cli, run):
    data = bytearray((run / "best.safetensors").read_bytes())
    data[-5] ^= 1
    (run / "best.safetensors").write_bytes(data)
    assert "damaged" in cli.error("generate", run / "best.safetensors")


def test_a_foreign_file_is_refused(cli, tmp_path):
    safetensors.numpy.save_file({"x": np.zeros(3)}, tmp_path / "other.safetensors")
    assert "not made by" in cli.error("generate", tmp_path / "other.safetensors")
    assert "no run at" in cli.error("generate", tmp_path)


def test_a_damaged_run_does_not_hide_the_others(run, home):
    for name in ("good", "bad"):
        shutil.copytree(run, home / "runs" / name)
    (home / "runs" / "bad" / "run.json").write_text("{")
    runs, failures = list_runs()
    assert ([each.folder.path.name for each in runs], len(failures)) == (["good"], 1)
