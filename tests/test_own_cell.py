"""A typed cell from the terminal and from Python, through all that a built-in one can do."""

import runpy
import shlex

import numpy as np
import pytest
import torch

import lmstudio
from lmstudio.base.errors import StudioError
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.cells.file import read_equations
from lmstudio.models.typed.script import body
from lmstudio.project.file import write_experiment
from lmstudio.runs.comparisons import differences
from lmstudio.runs.experiment import Experiment, commands_of
from lmstudio.runs.saved import open_model, open_run
from tests.support import random_network

TEXT = "the quick brown fox jumps over the lazy dog. " * 20
SMALL = {"hidden": 8, "batch": 4, "bptt": 6, "device": "cpu"}
PASTED = "# 重置门\n\nr ＝ σ（x × W_xr ＋ h × W_hr）\nh ＝ tanh（x × W ＋ r × h）"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(PASTED, name) for name in ("utf-8", "utf-8-sig", "utf-16", "gb18030")]
    + [("h ＝ σ（x × W）", "shift_jis"), ("h ＝ σ（x × W）", "big5")]
    + [("h = x × W – h · b", "cp1252")],
)
def test_a_file_is_read_as_it_was_typed(tmp_path, text, encoding):
    (path := tmp_path / "cell.txt").write_text(text + "\n", encoding, newline="\r\n")
    assert read_equations(path) == text


def test_the_equations_travel_without_their_file_and_make_the_same_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fox.txt").write_text(TEXT)
    (tmp_path / "mine.cell").write_text(PASTED, "utf-8")
    flags = [f"--{name}={value}" for name, value in SMALL.items()]
    cli("train", "fox.txt", "--cell", "mine.cell", *flags, "--steps", 3, "--out", "first")
    (tmp_path / "mine.cell").unlink()
    run = open_run(tmp_path / "first")
    cli(*shlex.split(commands_of(run))[1:], "--out", "copied")
    write_experiment(tmp_path / "a.lmexp", Experiment.of_run(run))
    cli("train", "a.lmexp", "--out", "handed")
    cli("export", "first", "--out", "first.safetensors")
    wanted = open_model(tmp_path / "first").model
    for name in ("copied", "handed", "first.safetensors"):
        found = open_model(tmp_path / name).model
        assert found.architecture.cell == PASTED
        assert all(np.array_equal(found.weights[n], w) for n, w in wanted.weights.items())
    cli("train", "--resume", "first", "--steps", 2)
    assert open_run(tmp_path / "first").summary()["steps"] == 5
    assert lmstudio.mix("first").result["valid_perplexity"] < 30


@pytest.mark.parametrize(
    "options",
    [
        {"cell": EXAMPLES["lstm"].text, "layers": 2, "precision": "bfloat16"},
        {"cell": ["idle = h @ W_u", "h = b * norm(x @ W + h @ W_h)"], "optimizer": "muon"},
        {"cell": EXAMPLES["gru"].text, "embedding": 0, "optimizer": "adam", "lr": 0.05},
    ],
    ids=["lstm", "norm", "one-hot"],
)
def test_it_learns(options):
    result = lmstudio.train(text=TEXT, steps=40, **SMALL | {"hidden": 16} | options).result
    assert result["valid_perplexity"] < 5  # single letters alone give 20


@pytest.mark.parametrize("cell", ["h = x @ W / h", "h = exp(x @ W + 9 * h)"])
def test_a_cell_that_overflows_is_stopped(cell):
    assert lmstudio.train(text=TEXT, cell=cell, steps=9, **SMALL).result["status"] == "diverged"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cell": "h = x + h"}, "Line 1 of the cell, column 5: 1 × 48 and 1 × 8"),
        ({"cell": []}, "No line assigns h"),
        ({"cell": "missing.txt"}, "Cannot open"),
        ({"model": "cell"}, r"needs its equations.*--cell"),
    ],
)
def test_a_refusal_names_the_cause(options, words):
    with pytest.raises(StudioError, match=words):
        lmstudio.train(text=TEXT, steps=1, **SMALL, **options)


def test_runs_are_told_apart_by_their_equations():
    cells = [EXAMPLES["gru"].text, EXAMPLES["gru"].text.replace("(r * h)", "h")]
    runs = [open_run(lmstudio.train(text=TEXT, cell=c, steps=1, **SMALL).path) for c in cells]
    assert differences([run.manifest for run in runs]) == [
        "equations GRU",
        "equations n = tanh(x @ W_xh + h @ W_hh + b_h)",
    ]


def test_the_script_computes_the_cell_and_takes_no_name_as_code(tmp_path):
    cell = """# import os
    import = sigmoid(x @ W_xr + h @ Wörter + buffers)
    torch = exp(1) / 4
    门 = import * 门 - -torch
    F = b_gain * norm(门 @ Wörter + relu(h) / (1 + h * h))
    idle = h @ W_idle
    h = tanh(F)"""
    model = random_network("cell", cell=cell, layers=2)
    sizes, source = model.architecture, body(model.architecture)
    assert source.isascii() and "import os" not in source
    (path := tmp_path / "body.py").write_text(source)
    given = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "DROPOUT": 0}
    theirs = runpy.run_path(str(path), given | {"INPUTS": 5, "HIDDEN": 7, "LAYERS": 2})["Body"]()
    for n, layer in enumerate(theirs.cells):
        named = sizes.named_weights(model.weights, n)
        for name, weight in zip(sizes.cell_of(n).parameters, layer.parameters(), strict=True):
            assert weight.shape == named[name].T.shape
            weight.data = torch.tensor(named[name].T - (name == "b_gain"))
    ids = model.encode("a big cab")
    x = torch.tensor(model.weights["embedding.weight"][ids])[:, None]
    last, _ = theirs(x[4:], theirs(x[:4], None)[1])
    wanted = model.core.hidden(model.core.advance(model.start(), ids))
    assert last[-1, 0].detach().numpy() == pytest.approx(wanted, abs=1e-4)
    assert len(torch.autograd.grad(last.sum(), [*theirs.parameters()])) == 10  # the idle ones too
