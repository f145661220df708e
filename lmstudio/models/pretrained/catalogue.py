"""The pretrained models that the window offers by name."""

from typing import NamedTuple

from lmstudio.base.hub import Published
from lmstudio.base.language import mark


class Offered(NamedTuple):
    base: Published
    about: str
    size: int = 0  # bytes to download
    licence: str = ""


FIRST_TO_TALK_TO = Offered(
    Published("HuggingFaceTB/SmolLM2-135M-Instruct"),
    mark("Chats in English, and is quick to teach. 135 million parameters."),
    272_000_000,
    "Apache 2.0",
)
CATALOGUE = (
    FIRST_TO_TALK_TO,
    Offered(
        Published("HuggingFaceTB/SmolLM2-360M-Instruct"),
        mark("Chats in English, better and more slowly. 360 million parameters."),
        727_000_000,
        "Apache 2.0",
    ),
    Offered(
        Published("Qwen/Qwen2.5-0.5B-Instruct"),
        mark(
            "Chats in Chinese, Japanese and English. 490 million parameters. "
            "Not tried with this app."
        ),
        1_000_000_000,
        "Apache 2.0",
    ),
    Offered(
        Published("HuggingFaceTB/SmolLM2-135M"),
        mark("The best English for its size. 135 million parameters."),
        272_000_000,
        "Apache 2.0",
    ),
    Offered(
        Published("distilbert/distilgpt2"),
        mark("The smallest and quickest: GPT-2 distilled to 82 million parameters. English."),
        356_000_000,
        "Apache 2.0",
    ),
    Offered(
        Published("Qwen/Qwen2.5-0.5B"),
        mark(
            "Writes Chinese, Japanese and English. 490 million parameters. Not tried with this app."
        ),
        1_000_000_000,
        "Apache 2.0",
    ),
)
