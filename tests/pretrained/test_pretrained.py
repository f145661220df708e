"""All that needs transformers, in one file because importing it is slow."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from lmstudio import api
from lmstudio.base import hub as hub_files
from lmstudio.base import places
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import BaseMissing, Published
from lmstudio.base.tasks import finish
from lmstudio.gui import dialogs
from lmstudio.gui.state import registry as registry_module
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.model_picker import ModelPicker
from lmstudio.inference.chain_rule import explain_sentences
from lmstudio.inference.next_token import reread, whole_text
from lmstudio.models.pretrained import download
from lmstudio.models.pretrained.loading import forget_weights
from lmstudio.models.sizes import Sizes
from lmstudio.project.requests import requested
from lmstudio.runs.saved import open_model
from lmstudio.runs.train import Update, run_experiment
from lmstudio.text.reading.sources import Source
from tests.gui import driving
from tests.gui.conftest import english_afterwards, open_window, qapp_cls  # noqa: F401
from tests.inference.test_guessing import check_against_brute_force
from tests.pretrained import tiny
from tests.pretrained.hub import COMMIT, Hub

KINDS = ["gpt2", "llama", "mistral", "gpt_neo", "lfm2", "gemma3", "qwen3_5"]
SENTENCE = "the “tide” is 月 out"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {kind: tiny.make(tmp_path_factory.mktemp("models") / kind, kind) for kind in KINDS}


@pytest.fixture
def hub(monkeypatch, tmp_path, folders):
    """As if HF_ENDPOINT and HF_HUB_CACHE had been set; the library reads them only on import."""
    from huggingface_hub import constants, file_download
    from huggingface_hub.utils import _http

    hub = Hub()
    hub.publish("own/tiny", folders["gpt2"])
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(download, "_PIECE", 1000)
    for module in (file_download, _http):  # the client's pauses between two tries
        monkeypatch.setattr(module, "time", SimpleNamespace(**vars(time) | {"sleep": id}))
    yield hub
    hub.close()
    forget_weights()


class Reference:
    """transformers, used directly."""

    def __init__(self, name, adapter=None):
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(
            name, attn_implementation="eager", use_kernels=False
        )
        if adapter:
            from peft import PeftModel

            self.model = PeftModel.from_pretrained(self.model, adapter)

    def run(self, ids, **more):
        import torch

        with torch.no_grad():
            return self.model(torch.tensor([list(map(int, ids))]), **more)

    def log_probs(self, ids):
        return self.run(ids).logits[0].log_softmax(-1).numpy()

    def greedy(self, prefix, length):
        inputs = self.tokenizer(prefix, return_tensors="pt")
        ids = self.model.generate(**inputs, max_new_tokens=length, do_sample=False)[0]
        return ids[inputs.input_ids.shape[1] :].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_attention_and_greedy_tokens_are_those_of_transformers(folders, kind):
    model, reference = open_model(folders[kind]).model, Reference(folders[kind])
    ids, own = reference.tokenizer(SENTENCE).input_ids, model.encode(SENTENCE)
    mark = int(kind == "llama")
    assert own.tolist() == ids[mark:]
    rows = reference.log_probs(ids)
    first = [] if mark else [reference.log_probs([0])[0, ids[0]]]
    expected = [*first, *rows[np.arange(len(ids) - 1), ids[1:]]]
    scores, state = model.core.score(model.start(), own)
    assert scores == pytest.approx(expected, abs=1e-4)
    assert model.core.predict(state) == pytest.approx(rows[-1], abs=1e-4)
    (sentence,) = finish(explain_sentences(model, SENTENCE))
    assert [factor.log_prob for factor in sentence.factors] == pytest.approx(expected, abs=1e-4)
    layers = [1] if kind in ("lfm2", "qwen3_5") else [0, 1]  # their other layers do not attend
    blocks = model.core.blocks(own, 0)
    assert [n for n, block in enumerate(blocks) if block.attention is not None] == layers
    maps = reference.run(ids, output_attentions=True).attentions
    for layer, shares in zip(layers, maps, strict=True):
        expected = shares[0, :, mark:, mark:].numpy()
        assert blocks[layer].attention == pytest.approx(expected, abs=1e-5)
    greedy = model.tokenizer.decode(model.vocabulary.decode(reference.greedy("the tide", 20)))
    written = api.load(folders[kind]).generate("the tide", temperature=0, length=20)
    assert written == "the tide" + greedy


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_long_text_slides_and_scores_alike_however_it_is_read(folders, kind):
    model, reference = open_model(folders[kind]).model, Reference(folders[kind])
    ids, mark = model.encode(tiny.TEXT[:400])[:150], [1] * (kind == "llama")
    context, stride = tiny.CONTEXT - len(mark), model.architecture.stride
    expected, start = [], 0
    for n in range(1, len(ids)):
        start += stride * (n - start > context)
        expected.append(reference.log_probs([*mark, *ids[start:n]])[-1, ids[n]])
    stepwise = [
        row[n] for row, n in zip(model.core.predictions(model.start(), ids), ids, strict=True)
    ]
    assert stepwise[1:] == pytest.approx(expected, abs=1e-3)
    for cut in (1, 47, 48, 49, 84, 100):
        head, state = model.core.score(model.start(), ids[:cut])
        assert [*head, *model.core.score(state, ids[cut:])[0]] == pytest.approx(stepwise, abs=1e-3)
    edited = np.append(ids[:70], ids[:9])
    reading = finish(reread(model, edited, finish(reread(model, ids))))
    afresh = finish(reread(open_model(folders[kind]).model, edited))
    assert reading.log_probs == pytest.approx(afresh.log_probs, abs=1e-3)
    assert max(state.nbytes for state in reading.states) <= 8 * tiny.CONTEXT


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_character_is_written_whole_or_not_at_all(folders, kind):
    tokenizer = open_model(folders[kind]).model.tokenizer
    spans = tokenizer.spans("a月")[-3:]
    assert spans == [("⟨E6⟩", 1, 2), ("⟨9C⟩", 1, 2), ("⟨88⟩", 1, 2)]
    assert list(map(tokenizer.decoder(), [span.token for span in spans])) == ["", "", "月"]
    assert tokenizer.decode(["⟨E6⟩", "a", "⟨88⟩", "⟨E6⟩"]) == "a"
    assert tokenizer.decode(tokenizer.split("a “b” 😀\n\tc")).lstrip() == "a “b” 😀\n\tc"
    assert "\ufffd" not in api.load(folders[kind]).generate("a", temperature=2, length=40, seed=1)


def test_a_chosen_part_of_a_character_is_ended_in_the_likeliest_way(folders):
    model = open_model(folders["gpt2"]).model
    ids = model.encode("a月").tolist()

    def predict(state):
        return np.arange(len(model.vocabulary)) == ids[len(state)]

    model.core.predict = predict
    assert whole_text(model, model.encode("a"), "⟨E6⟩") == "月"


def test_id_zero_is_a_token_like_any_other(folders, cli):
    scored = cli.json("score", folders["gpt2"], "--text", "a<|end|>月")
    assert (scored["tokens"], scored["unknown"], scored["stride"]) == (5, 0, 36)


def test_inspect_does_not_mark_id_zero_as_unknown(folders, open_window, monkeypatch):  # noqa: F811
    window, shown = open_window(folders["gpt2"]), []
    tab = driving.go_to(window, "inspect")
    monkeypatch.setattr(tab.editor, "set_marks", shown.append)
    tab.editor.setPlainText("a<|end|>b")
    driving.settle(window)
    assert [shown[-1].underline(n) for n in range(3)] == [None] * 3


def test_fine_tuning_learns_resumes_exactly_and_exports_for_peft(folders, cli, tmp_path):
    base, text, run = folders["gpt2"], tmp_path / "text.txt", tmp_path / "run"
    text.write_text(tiny.TEXT[:3000], encoding="utf-8")
    before = api.load(base).score(text)["loss"]
    settings = {"steps": 12, "lr": 0.02, "device": "cpu"}
    whole = api.train(text, start_from=base, out=tmp_path / "whole", **settings)
    assert whole.score(text)["loss"] < 0.97 * before
    assert api.load(base).score(text)["loss"] == before

    training = run_experiment(requested(Source.of(text), settings, start=str(base)), run)
    next(e for e in training if isinstance(e, Update) and e.manifest.history[-1].step >= 5)
    training.close()
    assert cli.json("train", "--resume", run)["valid_loss"] == whole.result["valid_loss"]
    model = open_model(run).model
    assert all("lora_" in name for name in model.weights)

    for _ in range(2):  # an earlier export may be replaced
        cli("export", run, "--out", tmp_path / "tuned.peft")
    ids = model.encode(SENTENCE)
    expected = Reference(base, tmp_path / "tuned.peft").log_probs(ids)[-1]
    assert model.core.predict(ids) == pytest.approx(expected, abs=1e-4)
    cli("export", run, "--out", tmp_path / "report.html")
    assert "until you fine-tune" in cli.error("export", base, "--out", tmp_path / "none.peft")
    assert "keeps its shape" in cli.error("train", text, "--from", run, "--rank", 2)
    assert "at most 48 tokens" in cli.error("train", text, "--from", base, "--bptt", 49)
    assert "--from" in cli.error("train", text, "--model", "pretrained")


@pytest.mark.parametrize("kind", KINDS)
def test_the_network_in_training_reads_piece_by_piece_as_the_model_scores(folders, kind):
    import torch

    model = open_model(folders[kind]).model
    architecture, ids = model.architecture.continued(Sizes(rank=2)), model.encode(tiny.TEXT)[:120]
    zeros = {name: np.zeros(shape, np.float32) for name, shape in architecture.shapes().items()}
    network, text = architecture.network().load(zeros), torch.tensor(ids.astype(int))[:, None]
    state, logits = network.empty_state(1), []
    with torch.no_grad():
        for piece in text[:-1].split(13):
            own, state = network.read(piece, state)
            logits.append(own[:, 0])
        at_once = network(text[:13], network.empty_state(1))[0][:, 0]
    assert at_once.numpy() == pytest.approx(logits[0].numpy(), abs=1e-4)
    loss = network.cross_entropy(torch.cat(logits), text[1:, 0]).item()
    assert loss == pytest.approx(-model.core.score(model.start(), ids)[0][1:].mean(), abs=1e-4)


@pytest.mark.parametrize("kind", KINDS[2:])
@pytest.mark.slow
def test_every_design_fine_tunes_its_layers_for_text_and_peft_agrees(folders, kind, cli, tmp_path):
    run, adapter = tmp_path / "run", tmp_path / "tuned.peft"
    settings = {"steps": 3, "lr": 0.01, "device": "cpu", "max_tokens": 1500}
    api.train("sample:names", start_from=folders[kind], out=run, **settings)
    model = open_model(run, "latest").model
    assert all(array.any() and "vision" not in name for name, array in model.weights.items())
    cli("export", run, "--checkpoint", "latest", "--out", adapter)
    ids = model.encode(SENTENCE)
    expected = Reference(folders[kind], adapter).log_probs(ids)[-1]
    assert model.core.predict(ids) == pytest.approx(expected, abs=1e-3)
    assert open_model(adapter).model.core.predict(ids) == pytest.approx(expected, abs=1e-3)


def peft_adapter(base, folder, **config):
    import peft

    config = peft.LoraConfig(**{"target_modules": ["q_proj", "v_proj"], "r": 3} | config)
    config.init_lora_weights = False  # so that B is not zero
    peft.get_peft_model(Reference(base).model, config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("config", [{}, {"use_rslora": True}, {"rank_pattern": {"v_proj": 5}}])
def test_an_adapter_made_by_peft_stands_wherever_a_model_does(folders, cli, tmp_path, config):
    base = folders["llama"]
    adapter = peft_adapter(base, tmp_path / "theirs", lora_alpha=5, **config)
    model = open_model(adapter).model
    ids = model.encode(SENTENCE)
    expected = Reference(base, adapter).log_probs([1, *ids])[-1]
    assert model.core.predict(ids) == pytest.approx(expected, abs=1e-4)
    assert open_model(base).model.core.predict(ids) != pytest.approx(expected, abs=0.1)
    cli("train", "sample:names", "--from", adapter, "--steps", 1, "--max-tokens", 400)


def test_an_adapter_that_cannot_be_used_says_why(folders, cli, tmp_path):
    adapter = peft_adapter(folders["llama"], tmp_path / "dora", use_dora=True)
    assert "not plain LoRA" in cli.error("generate", adapter)
    config = json.loads((adapter / "adapter_config.json").read_text())
    for base, words in {"/gone/base": "beside the adapter's", "own/tiny": "hf:own/tiny"}.items():
        edited = config | {"base_model_name_or_path": base}
        (adapter / "adapter_config.json").write_text(json.dumps(edited))
        assert words in cli.error("generate", adapter)


def forget_folders():
    """As when the app starts again."""
    forget_weights()
    hub_files._places.clear()
    registry_module._open.cache_clear()


@pytest.fixture
def moved(folders, cli, tmp_path):
    """A run, and the new place of the folder that it was fine-tuned from."""
    base, run = shutil.copytree(folders["gpt2"], tmp_path / "private" / "base"), tmp_path / "run"
    cli("train", "sample:names", "--from", base, "--steps", 2, "--max-tokens", 400, "--out", run)
    for name in ("tuned.safetensors", "tuned.peft", "tuned.html"):
        cli("export", run, "--out", tmp_path / name)
    forget_folders()
    written = cli("generate", run, "--seed", 1, "--length", 9)
    forget_folders()
    return run, base.rename(base.with_name("elsewhere")), written


def test_no_file_holds_the_path_of_a_base_and_it_can_be_located(moved, folders, cli, home):
    run, base, written = moved
    shared = [path for path in run.parent.rglob("*") if home not in path.parents and path.is_file()]
    assert not [path.name for path in shared if b"private" in path.read_bytes()]
    for model in (run, run.with_name("tuned.safetensors"), run.with_name("tuned.peft")):
        assert "base has moved or changed" in cli.error("generate", model)
        assert "--base" in cli.error("generate", model, "--base", folders["mistral"])
        assert cli("generate", model, "--seed", 1, "--length", 9, "--base", base) == written
        forget_folders()
        assert cli("generate", model, "--seed", 1, "--length", 9) == written
        forget_folders()
        shutil.rmtree(home / "bases")


def test_the_window_locates_a_base_that_has_moved(moved, open_window, monkeypatch):  # noqa: F811
    run, base, _ = moved
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: [str(base)])
    for model in (run, run.with_name("tuned.peft")):
        window = open_window(str(model))
        assert window.notice.button.text() == "Locate it…"
        driving.click(window.notice.button)
        driving.settle(window)
        assert window.workspace.registry.chosen == model
        assert window.workspace.registry.model.model.architecture.summary == "base + LoRA"
        forget_folders()
        base = base.rename(base.with_name(base.name + "2"))


def test_a_base_that_was_stored_by_its_path_is_found_there_and_not_stored_so_again(folders):
    digest = Published.at(folders["gpt2"]).pinned().revision
    forget_folders()
    shutil.rmtree(places.home() / "bases")
    base = msgspec.convert({"name": str(folders["gpt2"]), "revision": digest}, Published)
    assert base.folder() == folders["gpt2"]
    assert msgspec.to_builtins(base) == {"name": "./gpt2", "revision": digest}


def test_writing_stops_at_the_end_marks_of_the_generation_config(hub, folders):
    whole = Reference(folders["gpt2"]).greedy("the tide", 20)
    end = next(token for token in whole if token != whole[0])
    ends = json.dumps({"eos_token_id": [0, end]}).encode()
    hub.models["own/tiny"]["generation_config.json"] = ends
    written = api.load("hf:own/tiny").generate("the tide", temperature=0, length=20)
    length = len(Reference(Published("own/tiny").folder()).greedy("the tide", 20))
    assert length == whole.index(end) + 1 < 20
    unaware = api.load(folders["gpt2"])
    assert written != unaware.generate("the tide", temperature=0, length=20)
    assert unaware.generate("the tide", temperature=0, length=length).startswith(written)


def test_a_run_names_its_base_and_asks_before_fetching_it_again(hub, cli, tmp_path):
    run = tmp_path / "run"
    cli(
        "train",
        "sample:names",
        "--from",
        "hf:own/tiny",
        "--steps",
        1,
        "--max-tokens",
        400,
        "--out",
        run,
    )
    base = json.loads((run / "run.json").read_text())["plan"]["architecture"]["base"]
    assert base == {"name": "own/tiny", "revision": COMMIT}
    hub.requests.clear()
    written = cli("generate", run, "--seed", 1, "--length", 9)
    cli("score", "hf:own/tiny", "--text", "a secret")
    download.delete(Published("own/tiny"))
    assert not download.space_taken(Published("own/tiny"))
    with pytest.raises(BaseMissing, match=f"hf:own/tiny@{COMMIT}"):
        api.load(run).generate()
    assert not hub.requests
    api.load(f"hf:own/tiny@{COMMIT}")
    assert cli("generate", run, "--seed", 1, "--length", 9) == written


def test_a_download_outlasts_a_busy_hub_and_a_dropped_line(hub):
    base = Published("own/tiny")
    hub.troubles = [("HEAD", 429), ("GET", 429), ("GET", "drop")]
    finish(download.fetch(base))
    assert hub.weight_requests() == [None, None, "bytes=10000-"]
    weights = (base.folder() / "model.safetensors").read_bytes()
    assert weights == hub.models["own/tiny"]["model.safetensors"]


def test_a_stalled_download_can_be_cancelled_and_a_dead_one_is_explained(hub):
    base = Published("own/tiny")
    hub.flowing.clear()
    fetching = download.fetch(base)
    shown = next(progress for progress in fetching if (progress.fraction or 0) > 0.5)
    assert shown.label.startswith("Downloading tiny: ") and shown.fraction < 0.8
    fetching.close()
    hub.flowing.set()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()
    assert not base.snapshot() and not list(base.cache.rglob("*.incomplete"))
    hub.allowance = 10_000
    with pytest.raises(StudioError, match="cannot be reached"):
        finish(download.fetch(base))
    hub.allowance = None
    finish(download.fetch(base))
    assert base.snapshot()


def test_without_links_as_on_windows_the_weights_are_on_the_disk_once(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_SYMLINKS", True)
    finish(download.fetch(base := Published("own/tiny")))
    assert not (base.folder() / "model.safetensors").is_symlink()
    published = sum(map(len, hub.models["own/tiny"].values()))
    assert download.space_taken(base) == pytest.approx(published, abs=100)


def test_weights_in_shards_are_fetched_and_garbled_ones_are_not_kept(hub, folders, cli):
    assert "model.safetensors" not in hub.publish("own/parts", folders["llama"])
    hub.garbled = True
    assert "arrived damaged" in cli.error("generate", "hf:own/parts")
    hub.garbled = False
    assert api.load("hf:own/parts").next_tokens("a") == api.load(folders["llama"]).next_tokens("a")


def test_what_cannot_be_used_is_refused_before_its_weights_are_fetched(
    hub, folders, cli, monkeypatch
):
    folder = folders["gpt2"]
    hub.publish("own/gated", folder)
    hub.gated.add("own/gated")
    hub.publish("own/bert", folder, model_type="bert", architectures=["BertForMaskedLM"])
    hub.publish("own/code", folder, model_type="novel", auto_map={"AutoConfig": "novel.Config"})
    hub.publish("own/huge", folder, n_embd=400_000)
    files = hub.publish("own/pickled", folder)
    files["pytorch_model.bin"] = files.pop("model.safetensors")
    for name, words in {
        "own/absent": "no public model named",
        "own/gated": "is gated",
        "own/bert": "not a model that predicts the next token",
        "own/code": "code of its own",
        "own/huge": "of memory",
        "own/pickled": "no weights in the safetensors format",
        "../up": "not the name of a model",
    }.items():
        assert words in cli.error("generate", "hf:" + name)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "of disk space" in cli.error("generate", "hf:own/tiny")
    assert not hub.weight_requests()
    hub.close()
    assert "cannot be reached" in cli.error("generate", "hf:own/tiny")


@pytest.mark.slow
def test_a_new_process_starts_light_and_asks_hf_endpoint_only_for_what_is_named(
    hub, folders, tmp_path
):
    program = (
        "import sys, lmstudio.gui.shell.window, lmstudio.cli.commands, lmstudio.cli.main as cli\n"
        "print(sys.modules.keys() & {'huggingface_hub', 'peft', 'torch', 'transformers'})\n"
        "cli.main(['generate', 'hf:own/absent'])\n"
        "import lmstudio; lmstudio.load(sys.argv[1]).generate(length=2)"
    )
    own = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
    ended = subprocess.run(
        [sys.executable, "-c", program, folders["gpt_neo"]],
        env=os.environ | own,
        capture_output=True,
        text=True,
    )
    assert ended.stdout == "set()\n"
    assert ended.stderr == "The hub has no public model named hf:own/absent. Check the spelling.\n"
    assert all(path.startswith("/own/absent/") for _, path, _ in hub.requests)


def test_a_folder_never_runs_its_code_and_must_be_whole(folders, cli, tmp_path):
    folder = shutil.copytree(folders["gpt2"], tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config | {"auto_map": own}))
    cli("generate", folder, "--length", 1)
    assert not (tmp_path / "ran").exists()
    deeper = shutil.copytree(folder, tmp_path / "deeper")
    (deeper / "config.json").write_text(json.dumps(config | {"n_layer": 3}))
    assert "damaged or incomplete" in cli.error("generate", deeper)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "safetensors format" in cli.error("generate", folder)


def test_the_window_gets_uses_tunes_and_deletes_a_model(hub, open_window, monkeypatch):  # noqa: F811
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    window = open_window("sample:chinese")
    registry, tab = window.workspace.registry, driving.go_to(window, "generate")
    models = tab.findChild(ModelPicker).models
    models.choose(None)
    models.activated.emit(models.currentIndex())
    dialog = window.findChild(Catalogue)
    assert {"SmolLM2-135M-Instruct", "distilgpt2"} < {base.title for base in dialog.rows}
    assert not hub.requests
    for name in ("own/absent", "own/tiny"):
        dialog.name.setText(name)
        driving.click(dialog.get_named)
        driving.settle(window)
        assert dialog.notice.isVisible() == (name == "own/absent")
    assert not dialog.isVisible()

    # The typed space is left to the model, whose tokens begin with theirs.
    expected = api.load("hf:own/tiny").generate("the tide", temperature=0, length=12)
    assert driving.write(window, "the tide ", temperature=0, length=12) == expected

    setup = driving.go_to(window, "train").setup
    setup.start_from.choose(str(registry.chosen))
    setup.start_from.activated.emit(0)
    assert setup.experiment().settings.kind.pretrained
    run = driving.train(window, model="pretrained", steps=2)
    assert run, window.train.notice.words.text()
    assert run.name == "tiny + LoRA on chinese"
    assert run.baselines
    assert not window.train.curves.plot.levels
    text = window.workspace.corpus.blocks[0].text
    assert all(moment.sample[:4] in text for moment in run.manifest.moments)
    assert all(len(moment.sample) > 4 for moment in run.manifest.moments)

    Catalogue.show_for(window, registry)
    driving.click(dialog.rows[Published("own/tiny")].delete)
    driving.settle(window)
    assert not Published("own/tiny").cache.exists()
    hub.requests.clear()
    registry.choose(run.folder.path)
    driving.settle(window)
    assert "not on this computer" in window.notice.words.text()
    assert not hub.requests
    driving.click(window.notice.button)
    driving.settle(window)
    assert registry.model.origin.name == run.name


@pytest.mark.slow
def test_distilgpt2_by_name_writes_and_scores_as_in_transformers():
    try:
        finish(download.fetch(Published("distilbert/distilgpt2")))
    except StudioError as error:
        pytest.skip(error.cause)
    model = api.load("hf:distilbert/distilgpt2")
    reference = Reference(Published("distilbert/distilgpt2").folder())
    prefix = "The Time Traveller"
    expected = reference.tokenizer.decode(reference.greedy(prefix, 6))
    assert model.generate(prefix, temperature=0, length=6) == prefix + expected
    best = np.exp(reference.log_probs(reference.tokenizer(prefix).input_ids)[-1].max())
    assert model.next_tokens(prefix)[0][1] == pytest.approx(best, abs=1e-4)
    forget_weights()


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_the_next_character_is_summed_over_tokens_and_over_bytes(folders, kind):
    check_against_brute_force(open_model(folders[kind]).model, " the月")
