"""A fine-tuned model as one GGUF file, which llama.cpp and the programs built on it run."""

import json
from pathlib import Path
from typing import Any, cast

import gguf
import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.errors import StudioError
from lmstudio.base.files import replacing, staging
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.export import modelfile
from lmstudio.export.chat_template import end_marks, template_of
from lmstudio.export.merged import licence_of
from lmstudio.inference.model import TextModel
from lmstudio.models.pretrained.checking import check_config
from lmstudio.models.pretrained.design import Design, design_of, tensors
from lmstudio.text.reading.sources import printable
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer

_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
# GGUF cannot describe how a text is cut before its bytes are merged. It can only name a way.
_PRE_TOKENIZERS: dict[str, list[dict[str, Any]]] = {
    "gpt-2": [_BYTES | {"use_regex": True}],
    "smollm": [{"type": "Digits", "individual_digits": True}, _BYTES | {"use_regex": True}],
    "qwen2": [{"pattern": {"Regex": _QWEN_WORDS}}, _BYTES | {"use_regex": False}],
}


def describe(model: TextModel) -> tuple[Design, str]:
    """Its design and the name of its pre-tokenizer. Raises StudioError if either is another."""
    tokenizer = cast(PretrainedTokenizer, model.tokenizer)
    base, backend = tokenizer.base, tokenizer.pieces.backend
    design = design_of(check_config(base, base.folder()).config)
    whole = json.loads(backend.pre_tokenizer.__getstate__()) if backend.pre_tokenizer else {}
    steps = whole.get("pretokenizers", [whole])
    for name, wanted in _PRE_TOKENIZERS.items():
        alike = (step | known == step for step, known in zip(steps, wanted, strict=True))
        if design and len(steps) == len(wanted) and all(alike):
            return design, name
    raise StudioError(
        tr(
            "GGUF is written for models that are built, and cut their text, like GPT-2, SmolLM2 "
            "or Qwen2.5. {title} is not one of those.",
            title=base.title,
        ),
        tr("Export it as .hf, and convert that folder with llama.cpp's convert_hf_to_gguf.py."),
    )


def write_gguf(out: Path, model: TextModel) -> Task[None]:
    """And its Modelfile. Neither appears until both are whole."""
    tokenizer = cast(PretrainedTokenizer, model.tokenizer)
    (design, pre_tokenizer), recipe = describe(model), modelfile.text_for(out, tokenizer)
    writer = gguf.GGUFWriter(None, design.name)
    writer.add_quantized_by("Language Model Studio")
    writer.add_name(printable(out.stem))
    writer.add_base_model_count(1)
    writer.add_base_model_name(0, tokenizer.base.title)
    writer.add_license(licence_of(tokenizer.base))
    _add_sizes(writer, design)
    _add_tokenizer(writer, model, tokenizer, pre_tokenizer)
    done, label = 0, tr("Writing {name}", name=out.name)
    for name, tensor in tensors(design, tokenizer.base, model.weights):
        _add_tensor(writer, design, name, tensor)
        done += tensor.size
        yield Progress(label, done / model.size)
    with replacing(modelfile.path_for(out)) as beside, staging(out) as partial:
        beside.write(recipe.encode())
        beside.flush()
        try:
            writer.write_header_to_file(partial)
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
        finally:
            writer.close()
        yield Progress(label, 1)


def _add_sizes(writer: gguf.GGUFWriter, design: Design) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(design.layers)
    writer.add_context_length(design.positions)
    writer.add_embedding_length(design.width)
    writer.add_feed_forward_length(design.inner)
    writer.add_head_count(design.heads)
    writer.add_head_count_kv(design.kv_heads)
    if design.name == "gpt2":
        writer.add_layer_norm_eps(design.epsilon)
    else:
        writer.add_layer_norm_rms_eps(design.epsilon)
        writer.add_rope_freq_base(design.rope_base)
        writer.add_rope_dimension_count(design.head_size)


def _add_tokenizer(
    writer: gguf.GGUFWriter, model: TextModel, tokenizer: PretrainedTokenizer, pre_tokenizer: str
) -> None:
    pieces, kinds = tokenizer.pieces, gguf.TokenType
    added = pieces.backend.get_added_tokens_decoder()
    tokens = [pieces.backend.id_to_token(number) for number in range(len(model.vocabulary))]
    types = [kinds.NORMAL if token else kinds.UNUSED for token in tokens]
    for number in added.keys() & range(len(tokens)):
        types[number] = kinds.CONTROL if added[number].special else kinds.USER_DEFINED
    merges = json.loads(pieces.backend.to_str())["model"].get("merges", [])
    writer.add_tokenizer_model("gpt2")  # its name for BPE over bytes
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([token or f"[PAD{number}]" for number, token in enumerate(tokens)])
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(pieces.opening[0] if pieces.opening else pieces.boundary)
    writer.add_add_bos_token(bool(pieces.opening))
    slots = (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id)
    for add, mark in zip(slots, end_marks(tokenizer), strict=False):
        add(model.vocabulary.index[mark])
    writer.add_chat_template(template_of(tokenizer))


def _add_tensor(writer: gguf.GGUFWriter, design: Design, name: str, tensor: Floats) -> None:
    if design.name == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
        # transformers rotates a head's two halves against each other, and llama.cpp neighbours.
        halves = tensor.reshape(-1, 2, design.head_size // 2, design.width)
        tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
    kind = gguf.GGMLQuantizationType.Q8_0
    if tensor.ndim == 1 or tensor.shape[1] % 32 or name == "position_embd.weight":
        kind = gguf.GGMLQuantizationType.F32
    elif design.name == "gpt2" and not name.startswith("blk."):
        kind = gguf.GGMLQuantizationType.F16  # in 8 bits this one moves 9% of the probability
    writer.add_tensor(name, gguf.quantize(np.ascontiguousarray(tensor), kind), raw_dtype=kind)
