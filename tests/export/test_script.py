"""The exported script is the run's model, and trains without the app."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch

from lmstudio.runs.saved import open_model

TEXT = "the quick brown fox jumps over the lazy dog. " * 30


@pytest.fixture
def exported(cli, tmp_path):
    def make(options, name="train.py"):
        (tmp_path / "fox.txt").write_text(TEXT)
        small = ("--hidden", 12, "--batch", 4, "--bptt", 10, "--out", tmp_path / "run")
        cli("train", tmp_path / "fox.txt", *small, *options.split())
        cli("export", tmp_path / "run", "--out", tmp_path / name)
        return tmp_path / name

    return make


def in_the_apps_order(model):
    """The script's weights, ordered as the app orders its own."""
    parts = [getattr(model, name, None) for name in ("embedding", "body", "projection", "decoder")]
    return list(dict.fromkeys(weight for part in parts if part for weight in part.parameters()))


@pytest.mark.parametrize(
    "options",
    [
        "--model lstm --layers 2 --dropout 0.1 --embedding 5 --tied",
        "--model gru --sampling random --optimizer adam --clip 0",
        "--model rnn-relu --preset classic",
        "--preset textbook",
        "--model window --window 3 --layers 2",
        "--model transformer --heads 5 --layers 2 --tied",
    ],
)
def test_given_the_runs_weights_the_script_predicts_as_the_run_does(exported, options, capsys):
    path = exported(options + " --steps 3")
    ours, script = open_model(path.parent / "run", "latest").model, runpy.run_path(str(path))
    theirs = script["Model"]().eval()
    for weight, name in zip(in_the_apps_order(theirs), ours.architecture.shapes(), strict=True):
        assert weight.shape == ours.weights[name].shape
        weight.data = torch.tensor(ours.weights[name])
    ids = script["TOKENS"]["train"][:10].long()
    expected = ours.core.predict(ours.core.advance(ours.core.start(), ids.numpy()))
    found = theirs(ids[:, None], None)[0][-1, 0].log_softmax(-1).detach()
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert ours.tokenizer.decode(script["VOCABULARY"][n] for n in ids) in TEXT
    script["train"](theirs)
    assert re.fullmatch(r"step 1 loss \d\.\d{3}\nstep 3 loss \S+\n", capsys.readouterr().out)
    assert len(path.read_text("utf-8").splitlines()) < 180


@pytest.mark.slow
def test_the_script_learns_by_itself_even_under_the_name_of_a_module(exported, tmp_path):
    path = exported("--model gru --steps 60", "code.py")
    source = path.read_text("utf-8")
    assert "lmstudio" not in source
    (tmp_path / "fox.txt").unlink()
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    steps, losses = zip(*re.findall(r"^step (\d+) loss (\S+)$", done.stdout, re.M), strict=True)
    assert steps == ("1", "20", "40", "60")
    assert float(losses[-1]) < float(losses[0]) - 0.5


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gru --optimizer muon", "lstm"])
def test_the_script_comes_within_five_per_cent_of_its_run(cli, tmp_path, capsys, model):
    options = f"--model {model} --hidden 24 --steps 150 --batch 16 --bptt 16 --max-tokens 30000"
    run = cli.json("train", "sample:stories", *options.split(), "--out", tmp_path / "run")
    cli("export", tmp_path / "run", "--out", tmp_path / "train.py")
    runpy.run_path(str(tmp_path / "train.py"), run_name="__main__")
    reached = float(capsys.readouterr().out.split()[-1])
    assert reached == pytest.approx(run["valid_perplexity"], rel=0.05)


@pytest.mark.parametrize("name", ["mine.py", "mine.text.pt"])
def test_neither_file_replaces_one_of_the_users_own(exported, cli, tmp_path, name):
    earlier = exported("--steps 1")
    cli("export", tmp_path / "run", "--out", earlier)
    (tmp_path / name).write_text("print('mine')")
    assert "your own" in cli.error("export", tmp_path / "run", "--out", tmp_path / "mine.py")
    assert [path.read_text() for path in tmp_path.glob("mine*")] == ["print('mine')"]


def test_a_count_model_has_no_script(cli, tmp_path):
    cli("train", "sample:names", "--model", "ngram", "--order", 1, "--out", tmp_path / "run")
    assert "A script trains" in cli.error("export", tmp_path / "run", "--out", tmp_path / "a.py")


def test_the_terminal_names_the_script_and_its_text(exported, cli, tmp_path):
    said = cli("export", exported("--steps 1").parent / "run", "--out", tmp_path / "a.py")
    assert sorted(path.name for path in tmp_path.glob("a.*")) == ["a.py", "a.text.pt"]
    assert f"{tmp_path / 'a.py'} and {tmp_path / 'a.text.pt'}" in said


@pytest.mark.parametrize("name", ["train.py", "report.html"])
def test_an_export_that_was_edited_is_not_replaced(exported, cli, tmp_path, name):
    path = exported("--steps 1", name)
    cli("export", tmp_path / "run", "--out", path)
    path.write_bytes(edited := path.read_bytes() + b"# my own idea\n")
    assert "you have changed" in cli.error("export", tmp_path / "run", "--out", path)
    assert path.read_bytes() == edited
