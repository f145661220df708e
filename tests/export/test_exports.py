import json
import shutil
from pathlib import Path

import lxml.html
import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.numpy
from scipy.special import softmax

from lmstudio.base.tasks import finish
from lmstudio.export.formats import onnx_bytes, write_arpa
from lmstudio.models.counts.arpa import arpa_word
from lmstudio.runs.saved import open_run
from tests.models.test_graph import EVERY_SIGN
from tests.support import count_model, random_network

NASTY = "<script>alert('&')</script>"


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "a&b.txt").write_text("<s> the <b> & </p> " * 60)
    cli(
        "train",
        tmp_path / "a&b.txt",
        "--tokens",
        "whitespace",
        "--hidden",
        8,
        "--steps",
        9,
        "--name",
        NASTY,
        "--out",
        tmp_path / "run",
    )
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("lstm", {"layers": 2, "tied": True}),
        ("gru", {}),
        ("rnn-tanh", {"embedding": 0}),
        ("rnn-relu", {}),
        ("cell", {"cell": EVERY_SIGN, "embedding": 0, "layers": 2}),
        ("window", {"layers": 2}),
        ("window", {"window": 1, "tied": True}),
        ("transformer", {"bptt": 6, "tied": True}),
        ("transformer", {"bptt": 1}),
    ],
)
def test_onnxruntime_gives_our_probabilities(kind, sizes):
    model = random_network(kind, **sizes)
    onnx.checker.check_model(onnx_bytes(model), full_check=True)
    session = onnxruntime.InferenceSession(onnx_bytes(model))
    metadata = session.get_modelmeta().custom_metadata_map
    vocabulary = json.loads(metadata["vocabulary"])
    theirs = np.full(
        session.get_inputs()[1].shape,
        int(metadata["initial_state"]),
        np.int64 if kind in ("window", "transformer") else np.float32,
    )
    ours = model.start()
    for letter in "a big cab":
        logits, theirs = session.run(
            None, {"token": np.array(vocabulary.index(letter), np.int64), "state": theirs}
        )
        ours = model.core.advance(ours, model.encode(letter))
        assert softmax(logits) == pytest.approx(np.exp(model.core.predict(ours)), abs=1e-5)


def backed_off(table, gram):
    """The lookup that the ARPA format defines."""
    if gram in table:
        return table[gram][0]
    return table.get(gram[:-1], (0, 0))[1] + backed_off(table, gram[1:])


@pytest.mark.parametrize("options", [{"tokens": "word", "lines": True}, {"tokens": "char"}])
def test_arpa_lookups_give_our_probabilities(tmp_path, options):
    model = count_model("the cat sat\nthe cat ran\na rat sat on the cat\n", 3, **options)
    finish(write_arpa(tmp_path / "m.arpa", model))
    lines = (tmp_path / "m.arpa").read_text().splitlines()
    rows = [[*line.split("\t"), "0"] for line in lines if "\t" in line]
    table = {tuple(row[1].split(" ")): (float(row[0]), float(row[2])) for row in rows}
    assert sum(int(line.partition("=")[2]) for line in lines if line.startswith("ngram ")) == len(
        table
    )
    ids = model.encode("the rat sat on a dog")
    words = ["<s>"] * model.tokenizer.lines + [
        arpa_word(t).replace("<eos>", "</s>") for t in model.vocabulary.decode(ids)
    ]
    theirs = [
        backed_off(table, tuple(words[max(end - 3, 0) : end])) for end in range(1, len(words) + 1)
    ]
    assert theirs[-len(ids) :] == pytest.approx(
        model.core.score(model.start(), ids)[0] / np.log(10), abs=1e-5
    )


def test_an_exported_model_stands_alone_and_names_no_path(cli, run, tmp_path):
    cli("export", run, "--out", tmp_path / "m.SAFETENSORS")
    assert cli("generate", tmp_path / "m.SAFETENSORS", "--seed", 2) == cli(
        "generate", run, "--seed", 2
    )
    assert tmp_path.name.encode() not in (tmp_path / "m.SAFETENSORS").read_bytes()


def test_a_report_is_self_contained_and_text_stays_text(cli, run, tmp_path):
    cli("train", "sample:names", "--model", "ngram", "--out", tmp_path / "counts")
    for runs in ([run], [run, tmp_path / "counts"]):
        cli("export", *runs, "--out", tmp_path / "r.html", "--notes", "<img src=x>")
        page = lxml.html.fromstring((tmp_path / "r.html").read_bytes())
        assert page.xpath("//script | //img | //link | //b | //s | //*[@src or @href]") == []
        assert len(page.xpath("//svg")) == 1 + len(runs)
        for words in (
            NASTY,
            "<img src=x>",
            "a&b.txt",
            open_run(run).manifest.corpus.files[0].sha256,
            "Hidden units",
        ):
            assert words in page.text_content()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("m.arpa", "Kneser-Ney count models only"),
        ("m.bin", "ending"),
        ("run/latest.safetensors", "belongs to a run"),
        ("no/m.html", "Could not write"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(cli, run, tmp_path, name, cause):
    assert cause in cli.error("export", run, "--out", tmp_path / name)


@pytest.mark.parametrize(
    ("name", "model", "theirs"),
    [
        ("essay.html", "lstm", b"<p>Mine"),
        ("notes.ARPA", "ngram", b"On the \\data\\ folder"),
        ("llama.safetensors", "lstm", safetensors.numpy.save({"lmstudio": np.zeros(2)})),
        ("resnet.onnx", "lstm", b"\x08\x08\x12\x07pytorch"),
    ],
    ids=["html", "arpa", "safetensors", "onnx"],
)
def test_an_export_replaces_only_a_file_of_its_kind(cli, tmp_path, name, model, theirs):
    run, out = tmp_path / "run", tmp_path / name
    cli("train", "sample:names", "--model", model, "--hidden", 8, "--steps", 2, "--out", run)
    out.write_bytes(theirs)
    assert "file of your own" in cli.error("export", run, "--out", out)
    assert out.read_bytes() == theirs
    out.write_bytes(b"")
    for _ in range(2):  # over an empty file, then over its own
        cli("export", run, "--out", out)
    assert out.stat().st_size > 1000


def test_an_export_replaces_a_model_of_the_first_format(cli, run, tmp_path):
    earlier = next((Path(__file__).parents[1] / "fixtures/format-1").rglob("*.safetensors"))
    out = Path(shutil.copyfile(earlier, tmp_path / "model.safetensors"))
    cli("export", run, "--out", out)
    assert out.read_bytes() != earlier.read_bytes()
