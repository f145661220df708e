"""The Export dialog, which asks where a model is going."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.export.formats import PAGE, why_not
from lmstudio.gui import actions, dialogs
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.layout import column, holding, label, named, quiet_text, scrolling
from lmstudio.runs.saved import open_model


class Destination(NamedTuple):
    title: str
    about: str
    needs: str  # shown in place of that, for a model that cannot go there


_NETWORK = mark("only for a network trained here from nothing.")
_TUNED = mark("only for a pretrained model that you have fine-tuned.")
DESTINATIONS = {  # by format
    PAGE: Destination(
        mark("A web page"),
        mark("One .html file that writes by itself, offline and on a phone too."),
        _NETWORK,
    ),
    ".gguf": Destination(
        mark("Ollama, llama.cpp and LM Studio"),
        mark("A .gguf file with its chat template, and a Modelfile beside it."),
        mark("only for a fine-tuned model of a design in the catalogue."),
    ),
    ".hf": Destination(
        mark("transformers, in Python"),
        mark("A folder with the whole model, its tokenizer and a model card."),
        _TUNED,
    ),
    ".peft": Destination(
        mark("peft, in Python"), mark("A small folder with only the LoRA adapter."), _TUNED
    ),
    ".safetensors": Destination(
        mark("This app, on another computer"),
        mark("A .safetensors file. Drop it on the window there."),
        "",
    ),
    ".py": Destination(
        mark("PyTorch, to read and change"),
        mark("A short script that trains the same network, with its whole text beside it."),
        mark("only for the run of a network trained here on running text."),
    ),
    ".onnx": Destination(
        mark("ONNX Runtime"), mark("An .onnx file with one step of the network."), _NETWORK
    ),
    ".arpa": Destination(
        mark("KenLM and speech recognisers"),
        mark("An .arpa file with the n-grams."),
        mark("only for a Kneser-Ney count model."),
    ),
}


def ask_and_export(parent: QWidget, path: Path, name: str, checkpoint: str | None = None) -> None:
    def look() -> dict[str, str]:
        saved = open_model(path, checkpoint)
        if reason := saved.model.architecture.unexportable:
            raise StudioError(reason)
        return {kind: why_not(kind, saved) for kind in DESTINATIONS}

    def ask(reasons: dict[str, str]) -> None:
        if kind := _ask_where(parent, name, reasons):
            actions.export_model(parent, path, kind, checkpoint)

    Jobs.of(parent).call("export", look, ask)


def _ask_where(parent: QWidget, name: str, reasons: dict[str, str]) -> str | None:
    """What applies comes first, and the rest says why it does not."""
    rows, group = column(gap=10), QButtonGroup()
    for number, (kind, place) in enumerate(DESTINATIONS.items()):
        if not reasons[kind]:
            title, about = tr(place.title), quiet_text(tr(place.about))
            choice = named(QRadioButton(title), title)
            choice.setChecked(not group.buttons())
            choice.setAccessibleDescription(about.text())
            group.addButton(choice, number)
            about.setIndent(25)
            rows.addLayout(column(choice, about, gap=0))
    others = column(label(tr("Not for this model"), "heading"), margin=12, gap=5)
    for kind, place in DESTINATIONS.items():
        if reasons[kind]:
            words = tr("{place}: {reason}", place=tr(place.title), reason=tr(place.needs))
            others.addWidget(named(quiet_text(words), words, reasons[kind]))
    whole = column(rows, holding(others, "card"), gap=16)
    page, width = scrolling(whole), 82 * parent.fontMetrics().horizontalAdvance("0")
    room = parent.screen().availableSize() * 0.75  # zoomed far, it scrolls
    page.setFixedSize(room.boundedTo(QSize(width, whole.totalHeightForWidth(width))))
    prompt = tr("Where is “{name}” going?", name=name)
    agreed = dialogs.ask(parent, tr("Export the model"), prompt, page)
    return list(DESTINATIONS)[group.checkedId()] if agreed else None
