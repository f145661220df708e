"""The three cleanings, in two steps that keep track of where each character came from.

`mask` lower-cases and blanks characters one for one, so positions stay put. `surplus` then
matches the blanks to delete. That is how a concordance finds a token's original spelling.
"""

import functools
import re
import string

import regex

_TEXTBOOK = bytes(
    ord(chr(code).lower() if chr(code) in string.ascii_letters + "\n" else " ")
    for code in range(256)
)
_NOT_IN_A_WORD = regex.compile(r"[^\p{L}\p{M}'\u200c\u200d \n]")
_OUTSIDE_A_WORD = regex.compile(
    r"(?<![\p{L}\p{M}])[\p{M}'\u200c\u200d]+|['\u200c\u200d]++(?![\p{L}\p{M}])"
)


def mask(text: str, cleaning: str) -> str:
    """A text of the same length with only what the cleaning keeps, spaces and line ends."""
    if cleaning == "textbook":
        return text.encode("ascii", "replace").translate(_TEXTBOOK).decode()
    if cleaning == "letters":
        text = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
        text = _NOT_IN_A_WORD.sub(" ", text.replace("’", "'"))
        return str(_OUTSIDE_A_WORD.sub(lambda stray: " " * len(stray[0]), text))
    return text


@functools.cache
def surplus(cleaning: str, lines: bool, closed: bool) -> re.Pattern[str]:
    """What to delete from a masked text. One that is not `closed` keeps a space at its end."""
    if cleaning == "none" and not lines:
        return re.compile(r"(?!)")
    rules = [r"(?<![^\n])\s+", r"(?<!\s)[^\S\n]++(?=\n)"]  # blank lines and the edges of lines
    if closed:
        rules.append(r"(?<!\s)[^\S\n]++\Z")
    if cleaning != "none":
        rules.append(r"(?<= ) +")
    if not lines:
        rules.append(r"\n")  # line ends that are still there join their lines with nothing between
    return re.compile("|".join(rules))
