"""Choosing an export by the file's ending."""

import json
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.files import REPORT_OPENING, replacing, staging, write_bytes, writing
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.export import checksum, merged, modelfile, script
from lmstudio.export.report import disclose_report, report_html
from lmstudio.export.web_page import web_page
from lmstudio.inference.model import TextModel
from lmstudio.models.architecture import Architecture
from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.models.protocol import HasCounts
from lmstudio.runs.saved import SavedModel, is_saved_model, open_model
from lmstudio.runs.sharing import Disclosure, disclose_model, public_name, shared_bytes
from lmstudio.runs.texts import reload_dataset
from lmstudio.text.reading.sources import printable

FORMATS = {
    ".safetensors": mark("Model"),
    ".onnx": mark("ONNX network"),
    ".arpa": mark("ARPA n-grams"),
    ".gguf": mark("GGUF for Ollama, llama.cpp and LM Studio"),
    ".hf": mark("Folder for transformers"),
    ".peft": mark("LoRA adapter for peft"),
    ".py": mark("PyTorch script and its text"),
    ".html": mark("HTML report"),
}
PAGE = "page"  # an .html that runs a network. Every other format goes by its ending.
# What stands near the start of a file that an export may replace.
_MARKS = {
    ".safetensors": rb'"lmstudio":"\{',
    ".peft": rb'"producer":"Language Model Studio"',
    ".gguf": rb"^GGUF.*general.quantized_by.{12}Language Model Studio",
    ".onnx": rb"^\x08.\x12\x15Language Model Studio",  # its producer
    ".arpa": rb"\\data\\\s+ngram +1 *=",
    ".py": b"^# " + script.MAKER.encode() + rb" \(checksum [0-9a-f]{8}\)",
    ".html": b"^" + re.escape(REPORT_OPENING.encode()),
    ".pt": b"^PK.*" + script.MAKER.encode(),  # the text beside a script
}
_KENLM_ORDER = 6  # the highest that KenLM loads, unless it is compiled for more
_LIMITS = {
    PAGE: mark(
        "A web page runs the networks that this app trains. Choose the run of one of those."
    ),
    ".gguf": mark(
        "llama.cpp has no design like this model's. Fine-tune a pretrained model, or export this "
        "one as .safetensors."
    ),
    ".hf": mark(
        "transformers has no design like this model's. Fine-tune a pretrained model, or export "
        "this one as .safetensors."
    ),
    ".peft": mark("peft's format holds only the adapters of a fine-tuned pretrained model."),
    ".py": mark(
        "A script trains a recurrent network, a window network or a transformer. Choose a "
        "run of one of those."
    ),
    ".onnx": mark(
        "ONNX holds the networks that this app trains. Export this model as .safetensors."
    ),
    ".arpa": mark("ARPA holds Kneser-Ney count models only. Export this one as .safetensors."),
}


def unfit_for(ending: str, architecture: Architecture) -> str:
    """Why a format cannot hold a model, if it cannot."""
    if architecture.unexportable:
        return architecture.unexportable
    return "" if ending in architecture.exports else tr(_LIMITS.get(ending, ""))


def why_not(kind: str, saved: SavedModel) -> str:
    """As `unfit_for`, with what only the saved model itself can tell."""
    if reason := unfit_for(kind, saved.model.architecture):
        return reason
    if kind == ".py" and not saved.run:
        cause = tr("A model file does not say how it was trained.")
        return sentences(cause, tr("Export the run that it came from."))
    if kind == ".py" and saved.run and saved.run.manifest.plan.examples:
        cause = tr("The script trains on running text, and this run was taught answers.")
        return sentences(cause, tr("Choose a run on running text."))
    if kind == ".gguf":
        from lmstudio.export.gguf import describe

        try:
            describe(saved.model)
        except StudioError as error:
            return str(error)
    return ""


def format_of(out: Path, page: bool = False) -> str:
    if page and out.suffix.lower() != ".html":
        raise StudioError(tr("A web page's name must end in .html."), tr("Choose another name."))
    return PAGE if page else out.suffix.lower()


def files_of(out: Path) -> list[Path]:
    """All that an export to `out` writes."""
    if out.suffix.lower() == ".gguf":
        return [out, modelfile.path_for(out)]
    return [out, script.text_path(out)] if out.suffix.lower() == ".py" else [out]


def disclose(ending: str, runs: Sequence[Path], checkpoint: str | None = None) -> Task[Disclosure]:
    """What the user should know before `export` writes a file with this ending, or a PAGE."""
    yield Progress(tr("Loading the models"))
    models = [open_model(path, checkpoint) for path in runs]
    if ending == ".html":
        return disclose_report([saved.run for saved in models if saved.run])
    if len(models) != 1 or ending not in (*FORMATS, PAGE) or why_not(ending, models[0]):
        return Disclosure()  # `export` says why not
    saved = models[0]
    if ending == ".py":
        words = tr(
            "The export is of a script and its text. The second file ends in .text.pt, and all of "
            "{name} can be read from it.",
            name=saved.run.manifest.corpus.source.name if saved.run else "",
        )
        return Disclosure((words,), not saved.origin.text)
    said = yield from disclose_model(saved)
    if ending in (".safetensors", PAGE) and (name := public_name(saved)):
        said += Disclosure((tr("The file gives the model's name as “{name}”.", name=name),))
    if ending == ".arpa" and cast(HasCounts, saved.model.core).order > _KENLM_ORDER:
        words = tr(
            "KenLM, as it is usually built, loads no order above {most}. Count a lower order, or "
            "build KenLM with a higher KENLM_MAX_ORDER.",
            most=_KENLM_ORDER,
        )
        said += Disclosure((words,), needs_a_yes=True)
    return said


def export(
    out: Path,
    runs: Sequence[Path],
    checkpoint: str | None = None,
    notes: str = "",
    page: bool = False,
) -> Task[str]:
    """Gives a notice if a damaged checkpoint had to be passed over."""
    ending = format_of(out, page)
    if ending not in (*FORMATS, PAGE):
        raise StudioError(
            tr("The ending of {name} picks the format.", name=out.name),
            tr("End it in one of {formats}.", formats=", ".join(FORMATS)),
        )
    if not runs:
        raise StudioError(tr("There is nothing to export."), tr("Name a run."))
    if len(runs) > 1 and ending != ".html":
        raise StudioError(
            tr("Only a report can hold several runs."), tr("Export the models one at a time.")
        )
    if ending == ".safetensors" and out.exists() and is_saved_model(out.parent):
        raise StudioError(
            tr("{out} belongs to a run, which would be damaged.", out=out),
            tr("Export to another place."),
        )
    yield Progress(tr("Writing {name}", name=out.name))
    models = [open_model(path, checkpoint) for path in runs]
    saved = models[0]
    if taken := _in_the_way(out, out.suffix.lower()):
        raise StudioError(
            tr("{path} is a file of your own, or an export that you have changed.", path=taken),
            tr("Choose another name, or delete it first."),
        )
    if reason := why_not(ending, saved):
        raise StudioError(reason)
    name = public_name(saved) or printable(out.stem)
    if ending == ".html":
        write_bytes(out, report_html(models, notes).encode())
    elif ending == PAGE:
        write_bytes(out, (yield from web_page(saved.model, name)).encode())
    elif ending == ".arpa":
        yield from write_arpa(out, saved.model)
    elif ending == ".gguf":
        from lmstudio.export.gguf import write_gguf

        yield from write_gguf(out, saved.model)
    elif ending == ".hf":
        yield from merged.write_merged(out, saved.model)
    elif ending == ".peft":
        write_adapter(out, saved.model)
    elif ending == ".py":
        yield from write_script(out, saved)
    elif ending == ".safetensors":
        write_bytes(out, shared_bytes(saved, name))
    else:
        write_bytes(out, onnx_bytes(saved.model))
    return saved.notice


def _in_the_way(out: Path, ending: str) -> Path | None:
    """Something of the user's own that an export to `out` would replace."""
    if ending == ".hf":
        return None if merged.is_free(out) else out
    if ending == ".gguf" and not modelfile.is_free(beside := modelfile.path_for(out), out):
        return beside
    marked = out / "adapter_model.safetensors" if ending == ".peft" and out.is_dir() else out
    files = [(marked, ending)] + [(script.text_path(out), ".pt")] * (ending == ".py")
    return next((path for path, kind in files if is_users_own(path, kind)), None)


def is_users_own(path: Path, ending: str) -> bool:
    """Whether replacing it would lose something: it is no export of ours, or has been edited."""
    with writing(path):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            opening = file.read(4096)
        if opening and not re.search(_MARKS[ending], opening, re.DOTALL):
            return True
        return ending in (".py", ".html") and checksum.was_edited(path.read_bytes())


def write_script(path: Path, saved: SavedModel) -> Task[None]:
    assert saved.run
    dataset = yield from reload_dataset(saved.run.manifest, saved.model)
    with replacing(script.text_path(path)) as text:  # it appears only if the script does
        text.write(script.text_bytes(dataset))
        text.flush()
        write_bytes(path, script.script_source(saved.run.manifest, path).encode())


def write_adapter(out: Path, model: TextModel) -> None:
    """A folder that is there already keeps its other files."""
    with nullcontext(out) if out.is_dir() else staging(out) as folder:
        folder.mkdir(exist_ok=True)
        for name, content in model.architecture.adapter_files(model.weights).items():
            write_bytes(folder / name, content)


def write_arpa(path: Path, model: TextModel) -> Task[None]:
    assert isinstance(model.core, HasCounts)
    with replacing(path) as file:
        for piece in model.core.arpa(model.vocabulary.tokens):
            file.write(piece.encode())
            yield Progress(tr("Writing {name}", name=path.name))


def onnx_bytes(model: TextModel) -> bytes:
    from lmstudio.export.onnx import onnx_file

    assert isinstance(model.architecture, NetworkArchitecture)
    metadata = {
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokenizer": json.dumps(msgspec.to_builtins(model.tokenizer)),
    }
    return onnx_file(model.architecture.graph(model.weights), model.architecture.summary, metadata)
