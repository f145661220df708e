"""A fine-tuned model as a folder in the hub's format, with its adapters merged into its weights."""

import json
import re
import shutil
import zlib
from pathlib import Path
from typing import cast

from lmstudio.base.errors import StudioError
from lmstudio.base.files import staging, writing
from lmstudio.base.hub import CONFIG, Published, weight_files
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.export.chat_template import end_marks, template_of
from lmstudio.inference.model import TextModel
from lmstudio.models.pretrained.catalogue import CATALOGUE
from lmstudio.text.reading.sources import printable
from lmstudio.text.tokenizers.pretrained import LOADING, PretrainedTokenizer

_CARD, _STAMP = "README.md", b"<!-- Language Model Studio (checksum %08x) -->\n"
_STAMPED = re.compile(rb"<!-- Language Model Studio \(checksum [0-9a-f]{8}\) -->\n")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # looking into a folder can leave these


def write_merged(out: Path, model: TextModel) -> Task[None]:
    """In float32, since fewer bits would round away much of what the adapters add."""
    import safetensors
    import torch

    from lmstudio.models.pretrained.loading import merged, module_of

    tokenizer = cast(PretrainedTokenizer, model.tokenizer)
    base, label, done = tokenizer.base, tr("Writing {name}", name=out.name), 0
    if out.resolve() == base.folder().resolve():
        raise StudioError(
            tr("This model was fine-tuned from {out}, and needs it as it is.", out=out),
            tr("Choose another name."),
        )
    module = module_of(base, 0, {})
    for name, tensor in merged(base, model.weights):
        module.get_parameter(name).data = tensor
        done += tensor.numel()
        yield Progress(label, done / model.size / 2)
    with LOADING:
        from transformers import AutoTokenizer, GenerationConfig

        own = AutoTokenizer.from_pretrained(
            base.folder(), local_files_only=True, trust_remote_code=False
        )
    ends = [model.vocabulary.index[mark] for mark in end_marks(tokenizer)]
    module.generation_config = GenerationConfig(eos_token_id=ends, pad_token_id=ends[0])
    module.config.dtype, own.chat_template = torch.float32, template_of(tokenizer)
    for settings in (vars(module.config), own.init_kwargs):
        settings.pop("auto_map", None)  # it names code that is not in this folder
    with staging(out.resolve()) as folder:
        try:
            module.save_pretrained(folder)
        except safetensors.SafetensorError as error:  # as it reports a full disk
            raise OSError(str(error)) from error
        own.save_pretrained(folder)
        for name in weight_files(folder):  # safetensors lets only their owner read them
            shutil.copymode(folder / CONFIG, folder / name)
        for terms in base.folder().glob("LICENSE*"):
            shutil.copyfile(terms, folder / terms.name)
        card = _model_card(printable(out.name), base).encode()
        (folder / _CARD).write_bytes(card)
        (folder / _CARD).write_bytes(card + _STAMP % _checksum(folder))
        yield Progress(label, 1)


def is_free(folder: Path) -> bool:
    """Whether nothing is there, or an export in which no file has been changed or added."""
    with writing(folder):
        if not folder.is_dir():
            return not folder.exists()
        if not (folder / _CARD).is_file():
            return all(path.name in _LITTER for path in folder.iterdir())
        stamp = _STAMPED.search((folder / _CARD).read_bytes())
        return bool(stamp and stamp[0] == _STAMP % _checksum(folder))


def licence_of(base: Published) -> str:
    """As the hub writes it, from the catalogue or the model's own card. Empty if neither says."""
    for offered in CATALOGUE:
        if offered.base.name == base.name:
            return offered.licence.lower().replace(" ", "-")
    card = base.folder() / _CARD
    found = card.is_file() and re.search(rb"^license: *['\"]?([\w.-]+)", card.read_bytes(), re.M)
    return found[1].decode() if found else ""


def _checksum(folder: Path) -> int:
    total = 0
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name in _LITTER:
            continue
        total = zlib.crc32(path.name.encode(errors="replace"), total)
        if path.name == _CARD:
            total = zlib.crc32(_STAMPED.sub(b"", path.read_bytes()), total)
        elif path.is_file():
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    total = zlib.crc32(block, total)
    return total


def _model_card(name: str, base: Published) -> str:
    licence, origin = licence_of(base), base.name if base.on_hub else base.title
    facts = {"library_name": "transformers", "pipeline_tag": "text-generation"}
    facts |= {"base_model": base.name * base.on_hub, "license": licence}
    heading = "".join(f"{key}: {json.dumps(value)}\n" for key, value in facts.items() if value)
    title, origin = (re.sub(r"[][\\`*_<>&#|~]", r"\\\g<0>", each) for each in (name, origin))
    terms = f"is {licence}" if licence else "was not among its files: look it up before sharing"
    return f"""---
{heading}---

# {title}

This is {origin}, fine-tuned with LoRA in Language Model Studio, with the adapters merged in.
The licence of that model applies to this one too. It {terms}.

```python
from transformers import pipeline

chat = pipeline("text-generation", {"./" + name!r})
print(chat([{{"role": "user", "content": "Hello"}}])[0]["generated_text"][-1]["content"])
```

"""
