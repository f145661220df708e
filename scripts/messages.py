"""Bring the catalogues in resources/locale up to date with the source, or start a new one.

python scripts/messages.py        update every language
python scripts/messages.py fr     update French, or start it
"""

import ast
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from lmstudio.base.language import english
from lmstudio.base.settings import Settings, describe
from lmstudio.text.languages import LANGUAGES
from lmstudio.text.reading import downloads

ROOT = Path(__file__).resolve().parents[1]
LOCALE = ROOT / "resources" / "locale"
MARKERS = {"tr": 1, "mark": 1, "tr_count": 2, "mark_count": 2}  # how many arguments are messages

Message = str | tuple[str, ...]


def sources() -> list[Path]:
    return sorted((ROOT / "lmstudio").rglob("*.py"), key=lambda path: path.parts)


def marked(tree: ast.AST) -> Iterator[Message]:
    """Babel's own reader sees into f-strings only from Python 3.12, so this reads the tree."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        arguments = call.args[: MARKERS.get(getattr(call.func, "id", ""), 0)]
        texts = tuple(each.value for each in arguments if isinstance(each, ast.Constant))
        if texts:
            yield texts if len(texts) > 1 else texts[0]


def declared(path: Path) -> Iterator[str]:
    """The words of the settings that a file declares."""
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for group in vars(importlib.import_module(name)).values():
        if isinstance(group, type) and issubclass(group, Settings):
            with english():
                settings = describe(group)
            for words in settings.values():
                yield from (words.label, words.help, words.unset, *(words.choices or {}).values())


def template() -> Catalog:
    """Every message, with the files that show it. Line numbers would change with each edit."""
    catalogue = Catalog(project="Language Model Studio", fuzzy=False)
    for path in sources():
        source = path.read_text(encoding="utf-8")
        place = [(path.relative_to(ROOT / "lmstudio").as_posix(), None)]
        settings = declared(path) if "= setting(" in source else ()
        for message in filter(None, (*marked(ast.parse(source)), *settings)):
            catalogue.add(message, locations=place)
    for name in LANGUAGES.values():
        catalogue.add(name, locations=[("text/languages.py", None)])
    for download in downloads.catalogue():
        for message in (download.title, download.credit):
            catalogue.add(message, locations=[("data/catalogue.json", None)])
    return catalogue


def update(code: str) -> Catalog:
    path = LOCALE / f"{code}.po"
    if path.exists():
        with path.open("rb") as file:
            catalogue = read_po(file, locale=code)
    else:
        catalogue = Catalog(code, project="Language Model Studio", fuzzy=False, header_comment="")
    catalogue.update(template(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags.discard("python-format")  # a % is only ever a per cent sign
    return catalogue


def save(catalogue: Catalog) -> None:
    with (LOCALE / f"{catalogue.locale_identifier}.po").open("wb") as file:
        write_po(file, catalogue, width=100, ignore_obsolete=True, include_lineno=False)


def untranslated(catalogue: Catalog) -> list[Message]:
    return [
        message.id
        for message in catalogue
        if message.id and not all(message.string if message.pluralizable else [message.string])
    ]


if __name__ == "__main__":
    for code in sys.argv[1:] or [path.stem for path in LOCALE.glob("*.po")]:
        save(catalogue := update(code))
        print(f"{code}.po: {len(untranslated(catalogue))} of {len(catalogue)} left to translate")
