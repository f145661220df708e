"""The list from which a text's language is chosen."""

from lmstudio.text.corpus import Corpus
from lmstudio.text.languages import LANGUAGES


def language_choices(corpus: Corpus | None = None) -> dict[str | None, str]:
    """The first entry leaves it to detection, and names what that has found."""
    automatic = "auto"
    if corpus and corpus.options.language is None:
        automatic = f"auto: {LANGUAGES[corpus.language]}" if corpus.language else "auto: unclear"
    return {None: automatic, **dict(sorted(LANGUAGES.items(), key=lambda entry: entry[1]))}
