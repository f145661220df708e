"""A stored model cuts text as it learnt it. Version 1 made these fixtures: never remake them."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import lmstudio
from lmstudio.runs.saved import open_model
from lmstudio.text.tokenizers import Stored

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "tokenizer-1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))
TEXT = EXPECTED["text"]


def cut_by(path):
    return "|".join(open_model(path).model.tokenizer.split(TEXT))


def test_a_tokenizer_stored_without_a_version_cuts_and_joins_as_it_did():
    for case in EXPECTED["cuts"]:
        tokenizer = msgspec.convert(case["tokenizer"], Stored)
        tokens = tokenizer.split(TEXT)
        assert "|".join(tokens) == case["tokens"]
        assert tokenizer.decode(tokens) == case["joined"]


@pytest.mark.parametrize("unit", EXPECTED["runs"])
def test_an_old_run_scores_and_resumes_with_its_own_tokenizer(unit, tmp_path):
    expected, path = EXPECTED["runs"][unit], shutil.copytree(FIXTURES / unit, tmp_path / unit)
    assert lmstudio.load(path).score(text=TEXT)["loss"] == pytest.approx(expected["loss"], rel=1e-4)
    loss = lmstudio.resume(path).result["valid_loss"]
    assert loss == pytest.approx(expected["resumed_loss"], rel=0.02)
    assert cut_by(path) == expected["tokens"]


def test_a_new_run_from_an_old_model_and_its_export_keep_the_old_rules(tmp_path):
    run, file = tmp_path / "run", tmp_path / "model.safetensors"
    lmstudio.train(text=TEXT * 12, start_from=FIXTURES / "word", out=run, steps=2, device="cpu")
    lmstudio.export_run(run, out=file)
    assert cut_by(run) == cut_by(file) == EXPECTED["runs"]["word"]["tokens"]


def test_a_new_model_keeps_its_language_and_options(tmp_path):
    options = {"tokens": "word", "language": "tr", "fold_case": True, "words_only": True}
    model = lmstudio.train(text="Işık, güzel! " * 30, model="ngram", out=tmp_path / "a", **options)
    assert model.vocabulary == ("<unk>", "ışık", "güzel")
    assert lmstudio.load(tmp_path / "a").next_tokens("IŞIK?", 1)[0][0] == "güzel"


def test_an_option_that_defies_a_saved_model_is_refused():
    with pytest.raises(lmstudio.StudioError, match="Fold case"):
        lmstudio.train(text=TEXT * 12, start_from=FIXTURES / "word", fold_case=True, steps=2)
