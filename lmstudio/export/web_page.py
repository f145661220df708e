"""A network as one HTML file that writes by itself. The page's parts are in resources/page."""

import json
from html import escape
from string import Template
from typing import Any

import regex

from lmstudio.base.display import counted
from lmstudio.base.files import REPORT_OPENING
from lmstudio.base.language import language, tr
from lmstudio.base.places import bundled
from lmstudio.base.tasks import Task
from lmstudio.export import checksum
from lmstudio.export.packing import pack
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings
from lmstudio.models.neural.architecture import NetworkArchitecture

_ROOM = 3_940_000  # bytes for the model, so that the page stays under 4 MB
_SCRIPTS = ("graph", "text", "writing", "page")
_RULES = ("unit", "cleaning", "lines", "rows", "has_end", "version", "language", "merges")
_MARK = regex.compile(r"['\"‘’“”\p{Default_Ignorable_Code_Point}]")


def web_page(model: TextModel, title: str, room: int = _ROOM) -> Task[str]:
    network = model.architecture
    assert isinstance(network, NetworkArchitecture)
    graph, first = network.graph(model.weights), model.row_opening
    about = _described(model) | {"nodes": graph.nodes}
    arrays = graph.arrays | {
        "initial_state": graph.initial_state,
        "first": model.core.predict(model.start()) if first is None else first,
    }
    matrices = [name for name, array in model.weights.items() if array.ndim > 1]
    tables = {"embedding.weight", "decoder.weight"}
    layout, weights = yield from pack(arrays, matrices, tables, room - len(_json(about).encode()))
    words = {
        "title": title,
        "language": language(),
        "byline": tr(
            "{summary}, {parameters}. Made with Language Model Studio. It runs in this page, and "
            "sends nothing anywhere.",
            summary=network.summary,
            parameters=counted(network.parameters, "parameter"),
        ),
        "prefix": tr("Prefix"),
        "placeholder": tr("Type a beginning, or leave this empty"),
        "temperature": tr("Temperature"),
        "write": tr("Write"),
        "next": tr("Next token"),
        "legend": tr(
            "Filled: the chance of being drawn. Outline: the model's own probability. Tap a bar "
            "to choose it."
        ),
    }
    body = Template(_part("page.html")).substitute(
        {name: escape(text) for name, text in words.items()},
        model=_json(about | {"layout": layout}),
        weights=weights,
        code="\n".join(_part(f"{name}.js") for name in _SCRIPTS),
    )
    return checksum.stamped(f"{REPORT_OPENING}<!-- {checksum.BLANK} -->\n{body}")


def _described(model: TextModel) -> dict[str, Any]:
    tokenizer, usual = model.reader, SampleSettings()
    rules = {name: getattr(tokenizer, name) for name in (*_RULES, "fold_case", "words_only")}
    rules["apostrophe"] = tokenizer.decode(["a'a"])[1]
    rules["marks"] = sorted(filter(_MARK.match, model.alphabet))
    return {
        "tokens": model.vocabulary.tokens,
        "specials": model.vocabulary.specials,
        "opening": model.opening.tolist(),
        "tokenizer": rules,
        "settings": {name: getattr(usual, name) for name in ("temperature", "top_p", "length")},
        "words": {
            "write": tr("Write"),
            "stop": tr("Stop"),
            "cut": tr("cut off"),
            "failed": tr("This browser cannot run the model. Open the page in a newer one."),
        },
    }


def _json(value: object) -> str:
    """No token can close the element that holds it, and half a surrogate pair is spelled out."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return text.encode(errors="backslashreplace").decode()


def _part(name: str) -> str:
    return bundled(f"resources/page/{name}").read_text("utf-8")
