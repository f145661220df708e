"""The tokenizer for a library, and the complaint when it would leave nothing of the text."""

import itertools
import re
import sys
from collections import Counter

import msgspec
import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.languages import LANGUAGES, detect_language
from lmstudio.text.lemmas import corrections, has_lemmas
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.library import Library
from lmstudio.text.speakers import speakers_in
from lmstudio.text.tokenizers import BY_UNIT
from lmstudio.text.tokenizers.boundaries import JAPANESE
from lmstudio.text.tokenizers.characters import Characters
from lmstudio.text.tokenizers.names import learn_names
from lmstudio.text.tokenizers.protocol import VERSION, Tokenizer
from lmstudio.text.tokenizers.subwords import PIECE, Subwords, learn_merges
from lmstudio.text.tokenizers.words import Whitespace, Words

_SUBWORD_SAMPLE = 4_000_000  # characters; more changes the merges very little
_WORD_SAMPLE = 1_000_000  # characters, at most, from which names and lemmas are learnt
_PASSAGES, _PASSAGE = 11, 2000  # how many tell the language, and the bytes in each


def fit_to_selection(
    library: Library, options: TextOptions, of_whole: Tokenizer | None = None
) -> Task[Tokenizer]:
    """A filter does not change how words are cut, unless it leaves another language. Subwords
    are learnt from what it leaves. `of_whole` spares the fitting to all that was read."""
    whole, fitted = library.whole, of_whole
    if len(library.documents) < len(whole.documents):
        known = {of_whole.language} if of_whole and not of_whole.lemmas else set()
        unknown = [library] if known else [library, whole]
        languages = known | {options.language or _language(e, _passages(e)) for e in unknown}
        if len(languages) > 1 or options.tokens == "subword" or options.clean == "textbook":
            whole, fitted = library, None
    fitted = fitted or (yield from fit_tokenizer(whole, options))
    rows = library.has_rows and not fitted.lines
    return msgspec.structs.replace(fitted, rows=rows, one_line_rows=_has_one_line_rows(library))


def cuts_alike(one: Tokenizer, other: Tokenizer) -> bool:
    same = {"rows": other.rows, "one_line_rows": other.one_line_rows}
    if type(one) is Characters and one.cleaning != "letters" and not one.fold_case:
        same |= {"language": other.language}  # type: ignore[dict-item]
    return msgspec.structs.replace(one, **same) == other


def fit_tokenizer(library: Library, options: TextOptions) -> Task[Tokenizer]:
    passages, kind = _passages(library), BY_UNIT[options.tokens]
    language = options.language or _language(library, passages)
    analysed = language == "ja" and kind is Words
    lemmas = options.lemmas and not kind.keeps_spaces and (analysed or has_lemmas(language or "en"))
    tokenizer = kind(
        options.clean,
        bool(options.lines),
        VERSION,
        language or ("en" if lemmas else None),
        options.fold_case,
        options.words_only,
        lemmas,
        words=None if kind.keeps_spaces else options.words,
    )
    if not (library.has_rows or options.lines):
        tokenizer = msgspec.structs.replace(tokenizer, form=speakers_in(passages))
    if tokenizer.cleaning == "textbook" and _mostly_another_script(library):
        raise erased(library, tokenizer)
    if isinstance(tokenizer, Subwords):
        merges = yield from _learn_subwords(tokenizer, library, options)
        return msgspec.structs.replace(tokenizer, merges=merges)
    if isinstance(tokenizer, Words) and options.clean == "none":
        apostrophes = re.findall(r"\w(['’])\w", "".join(passages))
        tokenizer = msgspec.structs.replace(tokenizer, apostrophe=max("'’", key=apostrophes.count))
    if isinstance(tokenizer, Words) and any(map(JAPANESE.search, passages)):
        names = yield from learn_names(map(tokenizer.clean, _sample(library)), language)
        tokenizer = msgspec.structs.replace(tokenizer, names=names)
    if isinstance(tokenizer, Whitespace) and lemmas and tokenizer.language != "ja":
        plain = msgspec.structs.replace(tokenizer, lemmas=False, fold_case=False)
        forms = Counter[str]()
        for text in _sample(library):
            forms.update(plain.split(text))
            yield Progress(tr("Finding lemmas"))
        own = yield from corrections(forms, tokenizer.language or "en")
        tokenizer = msgspec.structs.replace(tokenizer, own_lemmas=own)
    return tokenizer


def idle_options(options: TextOptions, tokenizer: Tokenizer) -> list[str]:
    """Remarks on what was asked for and could not be done."""
    if options.words and not tokenizer.words and not options.lemmas:
        return [tr("The dictionary holds whole words, so it has no effect with this unit.")]
    if not options.lemmas or tokenizer.lemmas:
        return []
    if tokenizer.keeps_spaces or not tokenizer.language:
        return [tr("Lemmas are forms of whole words, so they have no effect with this unit.")]
    name = tr(LANGUAGES[tokenizer.language])
    return [
        tr(
            "There is no list of lemmas for {name}, so words are counted as they are written.",
            name=name,
        )
    ]


def _passages(library: Library) -> list[str]:
    """Spread evenly over the text, and never overlapping."""
    blocks = library.blocks
    starts = np.array([0, *itertools.accumulate(map(len, blocks))])
    step = max(int(starts[-1]) // _PASSAGES + 1, _PASSAGE)
    passages = []
    for place in range(0, starts[-1], step):
        block = int(starts.searchsorted(place, "right")) - 1
        rest = blocks[block][place - starts[block] :][:_PASSAGE]
        joined = b"\n".join([rest, *(data[:_PASSAGE] for data in blocks[block + 1 : block + 50])])
        passages.append(joined[:_PASSAGE].decode(errors="ignore"))
    return passages


def _sample(library: Library) -> list[str]:
    """All of a novel, and of a larger text blocks that are spread evenly over it."""
    return [data.decode() for data in library.blocks[:: library.characters // _WORD_SAMPLE + 1]]


def _has_one_line_rows(library: Library) -> bool:
    line_ends = (data.count(b"\n") for data in library.blocks)
    return library.has_rows and sum(line_ends) < 2 * len(library.documents)


def _language(library: Library, passages: list[str]) -> str | None:
    if all(map(str.isascii, passages)) and library.looks_like_a_list():
        return None  # the detector is sure of some language even for a list of names
    return detect_language(passages)


def _learn_subwords(
    plain: Subwords, library: Library, options: TextOptions
) -> Task[tuple[tuple[str, str], ...]]:
    """From the start of each file, which leaves out the ends that will be held out."""
    share = min(0.98 - (options.held_out or 0.1), _SUBWORD_SAMPLE / library.characters)
    pieces: list[str] = []
    for file in library.files:
        wanted = int(share * file.characters)
        for data in file.blocks:
            if wanted <= 0:
                break
            text = data.decode()[:wanted]
            wanted -= len(text)
            pieces += map(sys.intern, PIECE.findall(plain.clean(text)))
            yield Progress(tr("Learning subwords"))
    return learn_merges(pieces, options.merges)


class Erased(StudioError):
    """A cleaning leaves nothing of a text. Its setting `clean` is one that keeps it."""


def _mostly_another_script(library: Library) -> bool:
    """A Chinese novel with one web address in it is erased as surely as one without."""
    stride = len(library.files) // 20 + 1
    middles = (file.blocks[len(file.blocks) // 2] for file in library.files[::stride])
    letters = [letter for data in middles for letter in data.decode()[:5000] if letter.isalpha()]
    return sum(map(str.isascii, letters)) < 0.1 * len(letters)


def erased(library: Library, tokenizer: Tokenizer) -> StudioError:
    if tokenizer.cleaning == "none":
        return StudioError(
            tr("There are no tokens in {name}. Choose another text.", name=library.source.name)
        )
    opening = library.files[0].blocks[0].decode()
    name, keeping = library.source.name, "letters" if any(map(str.isalpha, opening)) else "none"
    cause = (
        tr("The textbook's cleaning keeps only the letters a to z, which erases {name}.", name=name)
        if tokenizer.cleaning == "textbook"
        else tr("This cleaning keeps only letters, which erases {name}.", name=name)
    )
    return Erased(cause, tr("Use a cleaning that keeps the text."), clean=keeping)
