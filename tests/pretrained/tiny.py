"""Tiny random models in the hub's format. Their weights are large, so mistakes show."""

from unittest import mock

from lmstudio.base.places import bundled

TEXT = bundled("data/stories/low-water-at-five.txt").read_text(encoding="utf-8")
CONTEXT = 48


def _byte_level():
    """As GPT-2's: the mark between texts is id 0, and nothing is put before a text."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=["<|end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([TEXT], trainer)
    return tokenizer, {"bos_token": "<|end|>", "eos_token": "<|end|>"}


def _byte_fallback():
    """As Llama's: ▁ for a space, <0xE6> for a byte, and <s> before every text."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    tokens = ["</s>", "<s>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁etaoinsh", "▁t", "he"]
    numbers = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(numbers, [("▁", "t"), ("h", "e")], byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1),
        ]
    )
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer, {"bos_token": "<s>", "eos_token": "</s>"}


_LLAMA = {"intermediate_size": 24, "num_key_value_heads": 1}
_DESIGNS = {
    "gpt2": {},
    "llama": _LLAMA,
    "qwen2": _LLAMA,
    "mistral": _LLAMA | {"sliding_window": 8},
    "gpt_neox": {"intermediate_size": 24},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 8},
    "lfm2": _LLAMA | {"num_hidden_layers": 3, "layer_types": ["conv", "full_attention", "conv"]},
    "gemma3": _LLAMA | {"head_dim": 8, "sliding_window": 8, "pad_token_id": None},
    "qwen3_5": _LLAMA
    | {"head_dim": 8, "layer_types": ["linear_attention", "full_attention"]}
    | {f"linear_{part}_head_dim": 4 for part in ("key", "value")}
    | {f"linear_num_{part}_heads": 2 for part in ("key", "value")},
}
_EYE = {"hidden_size": 8, "intermediate_size": 8, "patch_size": 4}
_VISION = {  # these are published with a part for pictures
    "gemma3": _EYE | {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 64},
    "qwen3_5": _EYE | {"depth": 1, "num_heads": 2, "out_hidden_size": 16},
}


def make(folder, kind, tokenizer=None, **changes):
    import torch
    import transformers

    sizes = {
        "vocab_size": 324,  # more than the tokenizers have, as in Qwen
        "hidden_size": 16,
        "num_layers" if kind == "gpt_neo" else "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": CONTEXT,
        "initializer_range": 0.4,
        "bos_token_id": 0,
        "eos_token_id": 0,
    } | (_DESIGNS[kind] | changes)
    maker = transformers.AutoModelForCausalLM
    if kind in _VISION:
        sizes = {"text_config": sizes, "vision_config": _VISION[kind], "initializer_range": 0.4}
        maker = transformers.AutoModelForImageTextToText
    asking = "transformers.utils.import_utils.is_flash_attn_kernel_fallback_available"
    with torch.random.fork_rng(), mock.patch(asking, return_value=False):  # it would ask the hub
        torch.manual_seed(0)
        model = maker.from_config(transformers.AutoConfig.for_model(kind, **sizes))
        for name, parameter in model.named_parameters():
            if changes and (name.endswith("bias") or parameter.ndim == 1):  # they start all alike
                parameter.data += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder, max_shard_size="30KB" if kind == "llama" else "1GB")
    backend, marks = (tokenizer or (_byte_fallback if kind == "llama" else _byte_level))()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **marks).save_pretrained(folder)
    return folder


CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def give_template(folder, template=CHATML):
    """Makes a chat model of a tiny one. Its two new marks take spare ids."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    return folder
