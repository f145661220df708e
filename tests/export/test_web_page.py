"""The exported page against the app, in node and in a browser."""

import dataclasses
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import lxml.html
import numpy as np
import pytest

import lmstudio
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.export.formats import export
from lmstudio.export.web_page import web_page
from lmstudio.inference.sampling import Sampler, SampleSettings, read_prefix, sample_text
from lmstudio.models.neural.graph import OPERATIONS
from tests.models.test_graph import CASES
from tests.support import random_network

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
GREEDY = SampleSettings(temperature=0, length=25)
NASTY = "</script><img src=x onerror=document.write(1)><!--$title"
ENGLISH = [
    "“Don’t go,” said the King’s men (at 10:30), and _they_ didn’t.\nIt cost $3.50 — or so!\n\n",
    "  The  old\tman,\r\n  \n he said: 'no' to ann@example.com or #tags, café 😀 ",
]
TEXTS = {
    "en": [*ENGLISH, '"Don\'t go," SAID the zebra, ', "cafe\u0301 th\u00ade", "123", ""],
    "fr": ["L’homme n’est pas là aujourd’hui, dit-elle. « Qu’il vienne ! »", "l'homme n'est"],
    "zh": [
        "第二天早上，她到图书馆学习语言。他说：“我们喜欢学习。”",
        "她到图书馆",
        "我们\n喜欢 语言",
    ],
    "ja": ["私は毎日学校へ行きます。「図書館で本を読みました」と言った。", "私は図書館へ"],
}
READINGS = [
    ("en", {"tokens": unit, "clean": clean, "lines": lines})
    for unit in ("char", "subword", "word", "whitespace")
    for clean, lines in (("none", False), ("none", True), ("letters", False), ("textbook", False))
]
READINGS += [
    ("en", {"tokens": unit, "fold_case": True, "words_only": True}) for unit in ("char", "word")
]
READINGS += [
    (code, {"tokens": unit, "language": code}) for code in TEXTS for unit in ("char", "word")
]


def in_node(folder, jobs, **options):
    """For each (model, prefixes), what its page makes of each prefix."""
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    given = []
    for n, (model, prefixes) in enumerate(jobs):
        page = finish(web_page(model, "A model", **options))
        (path := folder / f"{n}.html").write_text(page, "utf-8")
        given.append([str(path), prefixes, GREEDY.length])
    command = ["node", Path(__file__).with_name("run_pages.js")]
    ran = subprocess.run(command, input=json.dumps(given).encode(), capture_output=True)
    assert not ran.stderr.decode()
    return json.loads(ran.stdout)


def test_every_family_predicts_cuts_and_writes_as_in_the_app(tmp_path):
    models = [random_network(kind, **sizes) for kind, sizes in CASES]
    prefixes = ["", "a", "a big cab hid a jig"]
    results = in_node(tmp_path, [(model, prefixes) for model in models])
    assert set(results[0][0]["knows"]) == set(OPERATIONS)
    for model, found in zip(models, results, strict=True):
        for prefix, page in zip(prefixes, found, strict=True):
            log_probs = model.core.predict(finish(read_prefix(model, prefix)))
            weights = Sampler(model, SampleSettings()).weights(log_probs)
            chances = {n: weights[n] / weights.sum() for n in np.flatnonzero(weights)}
            assert page["own"] == pytest.approx(np.exp(log_probs), abs=1e-4)
            assert dict(page["cut"]) == pytest.approx(chances, abs=1e-4)
            assert page["text"] == sample_text(model, prefix, GREEDY)


def test_a_prefix_is_cleaned_cut_and_spaced_as_in_the_app(tmp_path):
    jobs = [
        (random_network("gru", "".join(TEXTS[code][: 1 + (code == "en")]) * 2, 0, how), TEXTS[code])
        for code, how in READINGS
    ]
    for (model, prefixes), found in zip(jobs, in_node(tmp_path, jobs), strict=True):
        for prefix, page in zip(prefixes, found, strict=True):
            tokens = model.vocabulary.decode(model.encode(prefix, closed=False))
            assert model.vocabulary.decode(page["ids"]) == tokens, (model.tokenizer, prefix)
            assert page["again"] == model.tokenizer.decode(tokens, prefix)
            assert page["text"] == sample_text(model, prefix, GREEDY)


def test_weights_are_rounded_only_as_far_as_the_room_demands(tmp_path):
    alphabet = "".join(map(chr, range(0x4E00, 0x5200)))
    model = random_network("lstm", alphabet, embedding=32, hidden=48, tied=True)
    model = dataclasses.replace(model, weights={n: w / 3 for n, w in model.weights.items()})
    prefix, sizes = alphabet[::100], []
    wanted = np.exp(model.core.predict(finish(read_prefix(model, prefix))))
    for room, error in ((10**6, 1e-5), (150_000, 1e-3)):
        [[page]] = in_node(tmp_path, [(model, [prefix])], room=room)
        assert page["own"] == pytest.approx(wanted, rel=error)
        sizes.append((tmp_path / "0.html").stat().st_size)
    assert sizes[0] > 240_000 > 180_000 > sizes[1] > 160_000  # the page's own code is 25,000


@pytest.fixture
def run(cli, tmp_path):
    (text := tmp_path / "diary.txt").write_text(f"<b>the & {NASTY} river</div> " * 60)
    sizes = ("--tokens", "whitespace", "--hidden", 8, "--steps", 9)
    cli("train", text, *sizes, "--name", NASTY, "--out", tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.skipif(not BROWSER, reason="no browser is installed")
def test_a_browser_writes_from_the_address_and_markup_stays_text(cli, run, tmp_path):
    cli("export", run, "--out", page := tmp_path / "model.html", "--page")
    prefix = "<b>the & </script><img"
    address = f"{page.as_uri()}#prefix={quote(prefix)}&length=40&temperature=0"
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'own'}"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=60000", "--dump-dom"]
    shown = subprocess.run([BROWSER, *flags, address], capture_output=True, check=True).stdout
    tree = lxml.html.fromstring(shown.decode())
    wanted = lmstudio.load(run).generate(prefix, length=40, temperature=0)
    assert tree.get_element_by_id("text").text_content() == wanted
    assert tree.findtext(".//h1") == tree.findtext(".//title") == NASTY
    assert "<b>the" in tree.get_element_by_id("bars").text_content()
    assert not tree.xpath("//img | //b")


def test_a_page_is_checked_and_named_as_other_exports_are(cli, tmp_path):
    (text := tmp_path / "diary.txt").write_text("My PIN is 4821 today. " * 40)
    sizes = ("--tokens", "word", "--hidden", 8, "--steps", 9)
    cli("train", text, *sizes, "--out", run := tmp_path / "run")
    with pytest.warns(UserWarning, match="4821"):
        lmstudio.export_run(run, out=(page := tmp_path / "mine.html"), page=True)
    source = page.read_text("utf-8")
    assert "<h1>mine</h1>" in source
    assert "diary" not in source
    assert str(tmp_path) not in source
    page.write_text(source.replace("<h1>mine", "<h1>edited"), "utf-8")
    with pytest.raises(StudioError, match="have changed"):
        finish(export(page, [run], page=True))
    with pytest.raises(StudioError, match=r"\.html"):
        finish(export(tmp_path / "mine.onnx", [run], page=True))
    cli("train", text, "--model", "ngram", "--out", counts := tmp_path / "counts")
    with pytest.raises(StudioError, match="networks"):
        finish(export(tmp_path / "counts.html", [counts], page=True))


@pytest.mark.parametrize("name", ["a.html", "a.py"])
def test_a_cancelled_or_failed_export_leaves_nothing(run, tmp_path, name):
    (out := tmp_path / "out").mkdir()
    options = {"page": name == "a.html"}
    task = export(out / name, [run], **options)
    next(task), next(task), task.close()
    assert not list(out.iterdir())
    (out / name).mkdir()  # in the way of the last file to be written
    with pytest.raises(StudioError):
        finish(export(out / name, [run], **options))
    assert list(out.iterdir()) == [out / name]
