"""Keyboards give straight quotation marks and books have curly ones, or the other way round."""

import re
from collections.abc import Container

_CURLY = {"'": "‘’", '"': "“”"}
_STRAIGHT = {curly: straight for straight, pair in _CURLY.items() for curly in pair}
_MARK = re.compile("['\"‘’“”]")


def match_quotes(text: str, alphabet: Container[str]) -> str:
    """Swap each mark that the alphabet lacks for its twin, if it has that. No place moves."""

    def known_form(found: re.Match[str]) -> str:
        mark, before = found[0], text[max(found.start() - 1, 0) : found.start()]
        opens = before.strip() in ("", "(", "[")
        twin = _STRAIGHT.get(mark) or _CURLY[mark][0 if opens else 1]
        return twin if mark not in alphabet and twin in alphabet else mark

    return _MARK.sub(known_form, text)
