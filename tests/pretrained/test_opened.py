"""Pretrained models opened up, against hooks in transformers itself."""

import msgspec
import numpy as np
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.blocks import read_stretch
from lmstudio.inference.inspection import inspect_text
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import HEAD, Hold, Part
from lmstudio.runs.saved import open_model
from tests.pretrained import tiny

TEXT = "the tide is out"
PARTS = {  # the list of blocks, and in one of those what merges the heads, and feed-forward
    "gpt2": ("transformer.h", "attn.c_proj", "mlp"),
    "llama": ("model.layers", "self_attn.o_proj", "mlp"),
    "qwen2": ("model.layers", "self_attn.o_proj", "mlp"),
    "gpt_neo": ("transformer.h", "attn.attention.out_proj", "mlp"),
    "lfm2": ("model.layers", "self_attn.out_proj", "feed_forward"),
    "gemma3": ("model.language_model.layers", "self_attn.o_proj", "post_feedforward_layernorm"),
}


def first(output):
    return output[0] if isinstance(output, tuple) else output


def log_probs(reference, ids):
    logits = reference(ids, use_cache=False).logits
    return logits[0].log_softmax(-1).detach().numpy()


def opened(folder):
    import transformers

    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt").input_ids
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, use_kernels=False)
    return open_model(folder).model, reference, ids


@pytest.mark.parametrize("kind", PARTS)
def test_the_stream_the_lens_and_held_parts_are_what_hooks_give(tmp_path, kind):
    import torch

    model, reference, ids = opened(tiny.make(tmp_path / kind, kind, use_cache=True))
    own, blocks = model.encode(TEXT), reference.get_submodule(PARTS[kind][0])
    merge, feed = map(blocks[1].get_submodule, PARTS[kind][1:])
    seen = {}
    for part in (blocks[0], blocks[1], feed):
        part.register_forward_hook(lambda part, _, x: seen.update({part: first(x).detach()}))
    plain = log_probs(reference, ids)[-len(own) :]
    found = model.core.blocks(own, 2)
    after, fed = (seen[part][0, 2 - len(own) :].numpy() for part in (blocks[1], feed))
    assert found[1].after == pytest.approx(after, abs=1e-3)
    assert found[1].between == pytest.approx(after - fed, abs=1e-3)

    def skip_to_the_end(_, __, x):
        return (seen[blocks[0]], *x[1:]) if isinstance(x, tuple) else seen[blocks[0]]

    with blocks[-1].register_forward_hook(skip_to_the_end):
        early = log_probs(reference, ids)[2 - len(own) :]
    assert model.core.lens(found[0].after) == pytest.approx(early, abs=1e-3)

    def hold_a_unit(_, __, x):
        first(x)[..., 5] = 3

    merge.register_forward_pre_hook(lambda _, x: x[0].index_fill(-1, torch.arange(8, 16), 0))
    blocks[0].register_forward_hook(hold_a_unit)
    expected = log_probs(reference, ids)[-len(own) :]
    assert np.abs(expected - plain).max() > 0.1
    model.core.predict(own)  # what this leaves in the cache must not serve the held model
    held = model.core.holding([Hold(Part(1, HEAD, 1)), Hold(Part(0, "hidden", 5), 3)])
    for core, rows in ((held, expected), (model.core, plain)):
        assert core.predict(own) == pytest.approx(rows[-1], abs=1e-3)
        scores = core.score(core.start(), own)[0][1:]
        assert scores == pytest.approx(rows[np.arange(len(own) - 1), own[1:]], abs=1e-3)
        blocks = core.blocks(own, 0)
        assert core.lens(blocks[-1].after) == pytest.approx(rows, abs=1e-3)
        assert all(block.between is not None for block in blocks)
    assert (HEAD in model.core.holdable()[0]) == (kind != "lfm2")  # which begins by convolving


def test_a_held_head_is_obeyed_in_quick_writing_and_with_adapters(tmp_path):
    base = open_model(tiny.make(tmp_path / "wide", "llama", hidden_size=128, intermediate_size=128))
    architecture, noise = (
        msgspec.structs.replace(base.model.architecture, rank=2),
        np.random.default_rng(0),
    )
    weights = {n: noise.normal(0, 0.3, s).astype("f") for n, s in architecture.shapes().items()}
    model = TextModel(architecture, weights, base.model.tokenizer, base.model.vocabulary)
    ids, module = model.encode(TEXT), architecture.network().load(weights).model

    def silence(_, given):
        given[0][..., :64] = 0

    import torch

    module.model.layers[0].self_attn.o_proj.register_forward_pre_hook(silence)
    with torch.no_grad():
        expected = log_probs(module, torch.tensor([[1, *ids.tolist()]]))[-1]
    held = model.core.holding([Hold(Part(0, HEAD, 0))])
    assert next(held.quick_stream(ids)) == pytest.approx(expected, abs=1e-2)
    assert held.lens(held.blocks(ids, 0)[-1].after)[-1] == pytest.approx(expected, abs=1e-2)
    assert np.abs(model.core.predict(ids) - expected).max() > 0.5


def test_the_flow_is_refused_where_attention_and_feed_forward_work_side_by_side(tmp_path):
    model = open_model(tiny.make(tmp_path / "neox", "gpt_neox")).model
    stretch = finish(read_stretch(inspect_text(model, TEXT), 3, range(3, 4)))
    assert all(block.attention is not None for block in stretch.blocks)
    with pytest.raises(StudioError, match="this picture could be wrong"):
        stretch.additions(3)
