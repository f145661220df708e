"""The form of a text in which people take turns: a play, or lines such as “Anna: Hello”."""

import re
from collections import Counter
from collections.abc import Sequence

from lmstudio.text.tokenizers.protocol import Form

# A name and a colon, or in a printed play capitals and a full stop on a line of their own.
_LABEL = re.compile(r"(\n+)([^\W\d][\w .'’-]{0,29}(?::[ \n]|：\n?)|[A-Z][A-Z ]{1,29}\.\n)")


def speakers_in(passages: Sequence[str]) -> Form | None:
    """Of the two who speak most, the user takes the part of the one who speaks first."""
    found = _LABEL.findall("\n" + " ".join(passages))
    labels = Counter(label for _, label in found)
    lines = sum(bool(line.strip()) for passage in passages for line in passage.split("\n"))
    again = sum(count for count in labels.values() if count > 2)
    chief = {label for label, count in labels.most_common(2) if count > 2}
    if len(chief) < 2 or again < lines / 10:
        return None
    user, assistant = (label for label in labels if label in chief)
    gap = Counter(gap for gap, _ in found).most_common(1)[0][0]
    return Form(user, gap, assistant, gap)
