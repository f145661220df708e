"""The texts that the tabs open with, taken from what the model was trained on."""

import textwrap
from typing import NamedTuple

from lmstudio.text.corpus import Corpus

_LINES, _WIDTH = 3, 80


class Examples(NamedTuple):
    prefix: str  # to go on from
    passage: str  # to look inside the model with
    rivals: str  # a sentence, and below it the same tokens in worse orders


# In the manner of the bundled stories, and not among them.
ENGLISH = Examples(
    "The old woman ",
    '"Come in out of the rain," she said. He stood at the door and shook the water from his coat.\n'
    '"I cannot stay long," he said, "but I would like some tea." She put the kettle on the stove.',
    "There was nobody in the kitchen.\nThere was kitchen in the nobody.\n"
    "Kitchen nobody the was in there.",
)
CHINESE = Examples(
    "第二天早上，",
    "“外面下雨了，快进来吧。”她说。老人站在门口，没有说话。\n“我只坐一会儿。”他说。她给他倒了一杯茶。",
    "屋里一个人也没有。\n屋里也人一个没有。\n有没也人个一里屋。",
)
OF_SAMPLES: dict[tuple[str, ...], Examples] = {
    ("sample:stories",): ENGLISH,
    ("sample:chinese-stories",): CHINESE,
}


def excerpt_of(corpus: Corpus) -> str:
    """A few lines from the middle, where there is no title or licence."""
    block = corpus.blocks[corpus.block_at(len(corpus.ids) // 2)].text
    lines = [line for line in block.split("\n") if line.strip()]
    return "\n".join(_short_lines(lines[len(lines) // 2 :]))


def examples_from(excerpt: str) -> Examples:
    if not (lines := _short_lines(excerpt.split("\n"))):
        return ENGLISH
    line = max(lines, key=len)
    gap = " " * (len(line.split()) > 2)  # a name, or Chinese, is taken apart into characters
    parts = line.split() if gap else list(line)
    prefix = gap.join(parts[: min(len(parts) // 3 + 1, 3 if gap else 6)]) + gap
    swapped = [*parts[:1], *parts[1:-1][::-1], *parts[1:][-1:]]
    rivals = dict.fromkeys([line, gap.join(swapped), gap.join(parts[1::2] + parts[::2][::-1])])
    return Examples(prefix, "\n".join(lines), "\n".join(rivals))


def _short_lines(lines: list[str]) -> list[str]:
    beginnings = (textwrap.wrap(line.strip()[: 2 * _WIDTH], _WIDTH) for line in lines[: 9 * _LINES])
    return [wrapped[0] for wrapped in beginnings if wrapped][:_LINES]
