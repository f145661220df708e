import json
import subprocess
import sys
from pathlib import Path

import pytest

from lmstudio.runs.saved import open_model
from lmstudio.training.torchrun import backend
from tests.pretrained import tiny
from tests.training.support import assert_same_weights, prose

needs_libuv = pytest.mark.skipif(sys.platform == "win32", reason="torch lacks libuv there")
# An odd batch, so that the two shares differ; and dropout, whose masks must agree.
NETWORK = "--steps 30 --hidden 16 --batch 7 --bptt 8 --dropout 0.2 --optimizer adam"
FAMILIES = {
    "recurrent": NETWORK,
    "window": NETWORK + " --model window",
    "transformer": NETWORK + " --model transformer",
    "pretrained": "--steps 30 --bptt 8 --max-tokens 2000",  # auto gives each process a row
}


def in_two_processes(*arguments):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    torchrun += ["--local-addr", "127.0.0.1", "--nproc-per-node", "2", "-m", "--", "lmstudio"]
    done = subprocess.run(
        [*torchrun, *map(str, arguments), "--json"],
        capture_output=True,
        text=True,
        timeout=600,
        cwd=Path(__file__).parents[2],
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@needs_libuv
@pytest.mark.parametrize("family", FAMILIES)
def test_two_processes_match_one_on_the_same_batch(tmp_path, cli, family):
    (text := tmp_path / "text.txt").write_text(prose())
    train, alone = ["train", text, *FAMILIES[family].split(), "--device", "cpu"], []
    if family == "pretrained":
        train, alone = [*train, "--from", tiny.make(tmp_path / "base", "gpt2")], ["--batch", 2]
    two = in_two_processes(*train, "--out", tmp_path / "two")
    one = cli.json(*train, *alone, "--out", tmp_path / "one")
    assert two["valid_loss"] == pytest.approx(one["valid_loss"], abs=1e-4)
    weights = [open_model(tmp_path / name, "latest").model.weights for name in ("one", "two")]
    assert_same_weights(*weights, tolerance=1e-3)
    assert cli.json("train", "--resume", tmp_path / "two", "--steps", 5)["steps"] == 35


@pytest.mark.slow
@needs_libuv
def test_the_first_process_counts_alone(cli):
    train = ["train", "sample:names", "--model", "ngram"]
    assert in_two_processes(*train)["valid_loss"] == cli.json(*train)["valid_loss"]


def test_processes_that_share_a_gpu_do_without_nccl(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert ["nccl" in backend(gpus) for gpus in (0, 1, 2)] == [False, False, True]
