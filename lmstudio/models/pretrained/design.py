"""The designs that run outside transformers too: GPT-2, Llama and Qwen2.

Each is a few sizes and a list of tensors under GGUF's names. The 8-bit runner and the GGUF export
are both made from that.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lmstudio.base.arrays import Floats, Weights
from lmstudio.base.hub import Published

# What each design takes for granted. A model whose config says otherwise is some variant of it.
_ASSUMED: dict[str, dict[str, Any]] = {
    "gpt2": {
        "activation_function": "gelu_new",
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "add_cross_attention": False,
    },
    "llama": {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False},
    "qwen2": {"hidden_act": "silu", "use_sliding_window": False},
}


class Design(NamedTuple):
    name: str  # the same in transformers and in GGUF
    layers: int
    width: int
    inner: int  # the width within the feed-forward part
    heads: int
    kv_heads: int  # several heads may share their keys and values
    head_size: int
    positions: int
    epsilon: float  # of its norms
    rope_base: float  # of its rotary positions; 0 in GPT-2, which learns a table of positions


def design_of(config: Any) -> Design | None:
    """From transformers' config, if it describes one of these."""
    name = config.model_type
    if name not in _ASSUMED or any(getattr(config, k) != v for k, v in _ASSUMED[name].items()):
        return None
    layers, width, heads = config.num_hidden_layers, config.hidden_size, config.num_attention_heads
    size, positions = getattr(config, "head_dim", width // heads), config.max_position_embeddings
    if name == "gpt2":
        inner, epsilon = config.n_inner or 4 * width, config.layer_norm_epsilon
        return Design(name, layers, width, inner, heads, heads, size, positions, epsilon, 0)
    rope = dict(config.rope_parameters)
    base = float(rope.pop("rope_theta"))
    if rope != {"rope_type": "default"} or size * heads != width:
        return None
    inner, kv_heads = config.intermediate_size, config.num_key_value_heads
    epsilon = float(config.rms_norm_eps)
    return Design(name, layers, width, inner, heads, kv_heads, size, positions, epsilon, base)


def tensors(design: Design, base: Published, adapters: Weights) -> Iterator[tuple[str, Floats]]:
    """One at a time, with the adapters merged in. A matrix is [outputs, inputs]. There is no
    `output.weight` where that is the table of embeddings."""
    import gguf

    from lmstudio.models.pretrained.loading import merged

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[design.name.upper()], design.layers)
    for own, tensor in merged(base, adapters):
        name = str(names.get_name(own, try_suffixes=(".weight", ".bias")))
        transposed = design.name == "gpt2" and name.startswith("blk.")
        yield name, tensor.numpy().T if transposed else tensor.numpy()
