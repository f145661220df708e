"""The texts that are always at hand, named `sample:NAME`."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.language import language, mark, tr
from lmstudio.base.places import bundled

PREFIX = "sample:"
RECALL_KEYS = "ABCDEFGH"
RECALL_GAP = 14

Files = list[tuple[str, bytes]]


@dataclass(frozen=True)
class Sample:
    title: str
    files: Callable[[], Files]
    suggested: dict[str, Any] = field(default_factory=dict)  # text options that suit it


def _bundled(pattern: str) -> Callable[[], Files]:
    return lambda: [
        (path.name, path.read_bytes()) for path in sorted(bundled("data").glob(pattern))
    ]


def _python_manual() -> Files:
    from pydoc_data.topics import topics  # large, so loaded only when asked for

    return [("python-manual.txt", "\n".join(dict.fromkeys(topics.values())).encode())]


def _recall() -> Files:
    """Lines such as `C..............=C`: the last letter is certain only if the first is kept."""
    keys = random.Random(0).choices(RECALL_KEYS, k=4000)
    return [("recall.txt", "".join(f"{key}{'.' * RECALL_GAP}={key}\n" for key in keys).encode())]


SAMPLES = {
    "stories": Sample(mark("Short stories (model-written)"), _bundled("stories/*.txt")),
    "chinese": Sample(mark("A Chinese story (model-written)"), _bundled("chinese.txt")),
    "chinese-stories": Sample(
        mark("Short stories in Chinese (model-written)"), _bundled("chinese-stories/*.txt")
    ),
    "names": Sample(
        mark("Invented names (model-written)"),
        _bundled("names.txt"),
        {"lines": True, "shuffle": True},
    ),
    "pairs": Sample(
        mark("Questions and answers (model-written)"), _bundled("pairs.csv"), {"pairs": True}
    ),
    "python": Sample(mark("The Python manual"), _python_manual),
    "recall": Sample(mark("Recall task (generated)"), _recall, {"lines": True, "shuffle": False}),
}


def first_sample() -> str:
    """The text that the app opens on. Its model is data/NAME.safetensors."""
    return "chinese-stories" if language() == "zh" else "stories"


def sample_files(address: str) -> Files:
    name = address.removeprefix(PREFIX).lower()
    if name not in SAMPLES:
        known = ", ".join(PREFIX + name for name in SAMPLES)
        raise StudioError(
            tr("There is no sample called “{name}”. Choose one of {known}.", name=name, known=known)
        )
    return SAMPLES[name].files()
