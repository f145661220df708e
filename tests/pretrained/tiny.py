"""Tiny random models in the hub's format. Their weights are large, so mistakes show."""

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


def make(folder, kind):
    import torch
    import transformers

    llama = {"intermediate_size": 24, "num_key_value_heads": 1}
    own = {"gpt2": {}, "llama": llama, "mistral": llama | {"sliding_window": 8}}[kind]
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=324,  # more than the tokenizers have, as in Qwen
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=CONTEXT,
        initializer_range=0.4,
        bos_token_id=0,
        eos_token_id=0,
        **own,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(config)
    model.save_pretrained(folder, max_shard_size="30KB" if kind == "llama" else "1GB")
    backend, marks = _byte_fallback() if kind == "llama" else _byte_level()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **marks).save_pretrained(folder)
    return folder
