"""Reading equations from a file. A request holds them, so that stored work needs no path."""

import re
from contextlib import suppress
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.files import read_file
from lmstudio.models.cells.reading import LONGEST, examine
from lmstudio.text.dictionary_file import read_dictionary
from lmstudio.text.reading.formats.plain import ENCODINGS, read_text


def read_equations(path: Path) -> str:
    """So short a text says little of its encoding. In the right one, most lines make sense."""
    if path.suffix.lower() in (".docx", ".odt", ".rtf"):
        return read_dictionary(path).rstrip()
    data, readings = read_file(path)[: 5 * LONGEST], []
    with suppress(UnicodeError):
        readings.append(data.decode("utf-8-sig"))
    with suppress(StudioError):
        readings.append("".join(read_text(data, None, ask=False).pieces))
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            readings.append(data.decode(encoding))
    best = min(readings, key=lambda text: -len(examine(text, 1, 1)[0].lines))
    return re.sub(r"\r\n?", "\n", best).rstrip()
