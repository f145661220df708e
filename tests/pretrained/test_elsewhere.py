"""Weights outside transformers: in the 8-bit runner, in a GGUF file and in a merged folder."""

import itertools
import json
import os
import re
import shutil
import subprocess

import gguf
import numpy as np
import pytest

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.export.formats import export
from lmstudio.inference.sampling import glimpse
from lmstudio.runs.saved import open_model
from tests.pretrained import tiny

KINDS = ["gpt2", "llama", "qwen2"]
TEXT = "It's the  tide,\n\n1984: “月” WE'LL see.\n"
TURNS = [{"role": role, "content": "the tide"} for role in ("system", "user", "assistant", "user")]
needs_llama = pytest.mark.skipif(not shutil.which("llama-simple"), reason="needs llama.cpp")


def make_base(folder, kind, **changes):
    """Wide enough for blocks of 32. Only Qwen's has a matrix of its own for the output."""
    sizes = {"hidden_size": 64, "num_attention_heads": 4, "initializer_range": 0.15}
    if kind != "gpt2":
        sizes |= {"intermediate_size": 96, "num_key_value_heads": 2, "rope_theta": 500.0}
        sizes["tie_word_embeddings"] = kind == "llama"
    return tiny.make(folder, kind, **{"tokenizer": tiny._byte_level} | sizes | changes)


def make_adapter(base):
    """Its folder, and the model as peft runs it."""
    import peft
    import torch
    from transformers import AutoModelForCausalLM

    plain = AutoModelForCausalLM.from_pretrained(base)
    config = peft.LoraConfig(target_modules="all-linear", r=2, lora_alpha=1)
    config.init_lora_weights, config.fan_in_fan_out = False, plain.config.model_type == "gpt2"
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = peft.get_peft_model(plain, config).eval().requires_grad_(False)
    model.save_pretrained(folder := base.with_name("adapter"))
    return folder, model


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    bases = {kind: make_base(tmp_path_factory.mktemp("private") / kind, kind) for kind in KINDS}
    tiny.give_template(bases["qwen2"])
    (bases["qwen2"] / "README.md").write_text("---\nlicense: mit\n---\n")
    return {kind: make_adapter(base) for kind, base in bases.items()}


@pytest.fixture
def reads(monkeypatch):
    """How many tokens each call of an 8-bit graph is given."""
    from lmstudio.models.pretrained.quick import QuickRunner

    counts, read = [], QuickRunner._read
    monkeypatch.setattr(QuickRunner, "_read", lambda *a: counts.append(len(a[2])) or read(*a))
    return counts


def chances(reference, ids):
    import torch

    return reference(torch.tensor([list(map(int, ids))])).logits[0].softmax(-1).detach().numpy()


def quickly(model, ids, given=1):
    """The predictions after the first `given` ids, and after each later one."""
    stream = model.core.quick_stream(model.core.advance(model.start(), ids[:given]))
    return np.array([next(stream), *map(stream.send, ids[given:])])


@pytest.mark.parametrize("kind", KINDS)
def test_eight_bits_move_little_of_pefts_probability_also_as_the_window_slides(tuned, kind):
    folder, reference = tuned[kind]
    model = open_model(folder).model
    ids = model.encode(tiny.TEXT[:300])[:70]
    windows = [ids[: tiny.CONTEXT], ids[model.architecture.stride :]]
    early, late = (chances(reference, window) for window in windows)
    expected = np.concatenate([early, late[tiny.CONTEXT - len(ids) :]])
    moved = np.abs(np.exp(quickly(model, ids)) - expected).sum(1) / 2
    assert 1e-4 < moved.mean() < 0.02 and moved.max() < 0.05
    with reference.disable_adapter():
        assert np.abs(chances(reference, windows[0]) - early).sum(1).mean() / 2 > 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_a_seeds_text_does_not_depend_on_what_was_read_before(tuned, kind, reads):
    used, fresh = (open_model(tuned[kind][0]).model for _ in range(2))
    ids = used.encode(tiny.TEXT[:300])[:40]
    stepwise = quickly(used, ids)
    reads.clear()
    quickly(used, np.append(ids[:20], ids[:5]), 25)  # an edit of an earlier turn
    quickly(used, np.append(ids, ids[:6]), 46)  # and a later turn
    assert (quickly(used, ids, 30) == stepwise[29:]).all()
    assert reads[:3] == [5, 6, 1]
    assert (quickly(fresh, ids, 30) == stepwise[29:]).all()


def test_only_drawing_at_random_is_rounded(tuned, reads):
    model = api.load(folder := tuned["llama"][0])
    model.generate("the", length=5, temperature=0), model.generate("the", length=5, top_k=1)
    model.score(text=TEXT), model.next_tokens("the"), glimpse(open_model(folder).model)
    assert not reads
    assert model.generate("the", length=9, seed=1) == model.generate("the", length=9, seed=1)
    assert reads and os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 2.0}}),
        ("llama", {"attention_bias": True}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 4, "max_window_layers": 0}),
        ("gpt2", {"activation_function": "relu"}),
        ("mistral", {}),
    ],
)
def test_a_variant_runs_exactly_and_is_no_gguf_but_merges(kind, changes, tmp_path, cli):
    from transformers import AutoModelForCausalLM

    folder, reference = make_adapter(make_base(tmp_path / "base", kind, **changes))
    model = open_model(folder).model
    expected = chances(reference, ids := model.encode(TEXT)[:12])
    assert np.exp(quickly(model, ids)) == pytest.approx(expected, abs=1e-5)
    assert "Export it as .hf" in cli.error("export", folder, "--out", tmp_path / "a.gguf")
    cli("export", folder, "--out", tmp_path / "a.hf")
    merged = AutoModelForCausalLM.from_pretrained(tmp_path / "a.hf")
    assert chances(merged, ids) == pytest.approx(expected, abs=1e-5)


def test_a_merged_folder_chats_in_its_form_and_names_its_base_and_no_path(tuned, tmp_path, cli):
    from transformers import AutoTokenizer, GenerationConfig

    for kind in ("llama", "qwen2"):
        cli("export", tuned[kind][0], "--out", tmp_path / f"{kind}.hf")
    plain, chat = (AutoTokenizer.from_pretrained(tmp_path / f"{k}.hf") for k in ("llama", "qwen2"))
    assert plain.apply_chat_template(TURNS, tokenize=False, add_generation_prompt=True) == (
        "the tide\nQuestion: the tide\nAnswer: the tide\n\nQuestion: the tide\nAnswer:"
    )
    assert chat.chat_template == tiny.CHATML
    ends = GenerationConfig.from_pretrained(tmp_path / "qwen2.hf").eos_token_id
    assert chat.convert_ids_to_tokens(ends) == ["<|im_end|>", "<|end|>"]
    card = (tmp_path / "qwen2.hf" / "README.md").read_text()
    assert 'license: "mit"' in card and "This is qwen2, fine-tuned" in card
    cli("export", tuned["qwen2"][0], "--out", tmp_path / "a.gguf")
    written = [*tmp_path.glob("*.hf/*"), tmp_path / "a.gguf", tmp_path / "Modelfile"]
    assert not [path for path in written if re.search(b"private|pytest-", path.read_bytes())]


def test_an_export_replaces_only_its_own_unchanged_files(tuned, tmp_path, cli):
    folder, out = tuned["llama"][0], tmp_path / "a.hf"
    for name in ("notes.txt", "README.md", "model.safetensors"):
        for _ in range(2):
            cli("export", folder, "--out", out)
        with (out / name).open("ab") as file:
            file.write(b"mine")
        assert "of your own" in cli.error("export", folder, "--out", out)
        shutil.rmtree(out)
    cli("export", folder, "--out", out)
    assert "needs it as it is" in cli.error("export", make_adapter(out)[0], "--out", out)

    for name in ("a.gguf", "a.gguf", "my 'b' #2.gguf"):
        cli("export", folder, "--out", tmp_path / name)
    assert "\nFROM ./a.gguf\n" in (tmp_path / "Modelfile").read_text()
    assert "\nFROM ./my 'b' #2.gguf\n" in (tmp_path / "my 'b' #2.Modelfile").read_text()
    with (tmp_path / "Modelfile").open("a") as file:
        file.write("SYSTEM mine\n")
    assert "a.Modelfile" in cli("export", folder, "--out", tmp_path / "a.gguf")
    assert "SYSTEM mine" in (tmp_path / "Modelfile").read_text()
    (tmp_path / "c.Modelfile").write_text("FROM mine")
    (tmp_path / "d.gguf").write_text("GGUF of another")
    for name in ("c.gguf", "d.gguf"):
        assert "of your own" in cli.error("export", folder, "--out", tmp_path / name)
    assert "unusual space" in cli.error("export", folder, "--out", tmp_path / "a\u3000b.gguf")


@pytest.mark.parametrize("name", ["a.gguf", "a.hf"])
def test_a_cancelled_or_failed_export_leaves_nothing(tuned, tmp_path, name, monkeypatch):
    def no_room(*_, **__):
        raise OSError(28, "No space left on device")

    (place := tmp_path / "place").mkdir()
    task = export(place / name, [tuned["gpt2"][0]])
    list(itertools.takewhile(lambda _: not any(place.iterdir()), task))
    task.close()
    assert not any(place.iterdir())
    monkeypatch.setattr("gguf.GGUFWriter.write_tensors_to_file", no_room)
    monkeypatch.setattr("transformers.PreTrainedTokenizerBase.save_pretrained", no_room)
    with pytest.raises(StudioError, match="No space"):
        finish(export(place / name, [tuned["gpt2"][0]]))
    assert not any(place.iterdir())


def test_a_model_of_ours_is_refused_with_a_remedy(tmp_path, cli):
    cli("train", "sample:names", "--model", "ngram", "--out", tmp_path / "run")
    for name in ("a.gguf", "a.hf"):
        assert "Fine-tune a pretrained" in cli.error("export", tmp_path / "run", "--out", name)


def test_gguf_and_its_modelfile_say_how_to_chat(tuned, tmp_path, cli):
    cli("export", tuned["qwen2"][0], "--out", tmp_path / "a.gguf")
    file = gguf.GGUFReader(tmp_path / "a.gguf")
    fields = {
        name.removeprefix("tokenizer."): each.contents() for name, each in file.fields.items()
    }
    assert (fields["chat_template"], fields["ggml.pre"]) == (tiny.CHATML, "qwen2")
    assert fields["ggml.tokens"][fields["ggml.eos_token_id"]] == "<|im_end|>"
    assert {each.tensor_type.name for each in file.tensors if len(each.shape) == 2} == {"Q8_0"}
    recipe = (tmp_path / "Modelfile").read_text()
    assert 'PARAMETER stop """<|im_end|>"""' in recipe
    assert r'{{ "<|im_start|>system\n" }}{{ .System }}{{ "<|im_end|>\n<|im_start|>user\n"' in recipe
    assert r'"user" }}{{ .Content }}{{ "<|im_end|>\n<|im_start|>assistant\n" }}' in recipe


@needs_llama
@pytest.mark.parametrize("kind", KINDS)
def test_llama_cpp_cuts_a_text_and_goes_on_with_it_as_transformers_does(tuned, kind, tmp_path, cli):
    import torch
    from transformers import AutoTokenizer

    def run(program, *options):
        command = [program, "-m", out, *options]
        return subprocess.run(command, input=TEXT.encode(), capture_output=True, check=True).stdout

    (folder, reference), out = tuned[kind], tmp_path / "a.gguf"
    cli("export", folder, "--out", out)
    tokenizer = AutoTokenizer.from_pretrained(folder.with_name(kind))
    assert json.loads(run("llama-tokenize", "--stdin", "--ids")) == tokenizer.encode(TEXT)
    ids = torch.tensor([tokenizer.encode("the tide is out")])
    expected = tokenizer.decode(reference.generate(ids, max_new_tokens=6, do_sample=False)[0])
    written = run("llama-simple", "-n", "6", "the tide is out").decode(errors="replace")
    assert written.strip() == expected.strip()
