import json
import subprocess
import sys
from pathlib import Path

import pytest

from lmstudio.runs.saved import open_model
from tests.training.support import assert_same_weights, prose


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun needs libuv, which torch lacks there")
def test_two_processes_match_one_on_the_same_batch(tmp_path, cli):
    (text := tmp_path / "text.txt").write_text(prose())
    # An odd batch, so that the two shares differ; and dropout, whose masks must agree.
    options = "--steps 30 --hidden 16 --batch 7 --bptt 8 --dropout 0.2 --optimizer adam"
    train = ["train", str(text), *options.split(), "--device", "cpu", "--out"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    torchrun += ["--local-addr", "127.0.0.1", "--nproc-per-node", "2", "-m", "--", "lmstudio"]
    done = subprocess.run(
        [*torchrun, *train, str(tmp_path / "two"), "--json"],
        capture_output=True,
        text=True,
        timeout=120,
        cwd=Path(__file__).parents[2],
    )
    assert done.returncode == 0, done.stderr
    two, one = json.loads(done.stdout), cli.json(*train, tmp_path / "one")
    assert two["valid_loss"] == pytest.approx(one["valid_loss"], abs=1e-4)
    weights = [open_model(tmp_path / name, "latest").model.weights for name in ("one", "two")]
    assert_same_weights(*weights, tolerance=1e-3)
    assert cli.json("train", "--resume", tmp_path / "two", "--steps", 5)["steps"] == 35
