"""The tokenizer for a library, and the complaint when it would leave nothing of the text."""

from collections import Counter

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.library import Library
from lmstudio.text.options import TextOptions
from lmstudio.text.tokenizers import BY_UNIT
from lmstudio.text.tokenizers.protocol import Tokenizer
from lmstudio.text.tokenizers.subwords import PIECE, learn_merges

_SUBWORD_SAMPLE = 4_000_000  # characters; more changes the merges very little


def fit_tokenizer(library: Library, options: TextOptions) -> Task[Tokenizer]:
    plain = BY_UNIT[options.tokens](options.clean, options.lines)
    if plain.cleaning == "textbook" and _mostly_another_script(library):
        raise erased(library, plain)
    if options.tokens != "subword":
        return plain
    # Learn from the start of each file, which leaves out the ends that will be held out.
    share = min(0.98 - (options.held_out or 0.1), _SUBWORD_SAMPLE / library.characters)
    pieces: Counter[str] = Counter()
    for file in library.files:
        wanted = int(share * file.characters)
        for data in file.blocks:
            if wanted <= 0:
                break
            text = data.decode()[:wanted]
            wanted -= len(text)
            pieces.update(PIECE.findall(plain.clean(text)))
            yield Progress("Learning subwords")
    merges = yield from learn_merges(pieces, options.merges)
    return BY_UNIT[options.tokens](options.clean, options.lines, merges)


class Erased(StudioError):
    """A cleaning leaves nothing of a text; `remedy` is one that keeps it."""

    remedy = "none"


def _mostly_another_script(library: Library) -> bool:
    """A Chinese novel with one web address in it is erased as surely as one without."""
    stride = len(library.files) // 20 + 1
    middles = (file.blocks[len(file.blocks) // 2] for file in library.files[::stride])
    letters = [letter for data in middles for letter in data.decode()[:5000] if letter.isalpha()]
    return sum(map(str.isascii, letters)) < 0.1 * len(letters)


def erased(library: Library, tokenizer: Tokenizer) -> StudioError:
    if tokenizer.cleaning == "none":
        return StudioError(f"There are no tokens in {library.source.name}. Choose another text.")
    opening = library.files[0].blocks[0].decode()
    remedy = "letters" if any(map(str.isalpha, opening)) else "none"
    kept = "the letters a to z" if tokenizer.cleaning == "textbook" else "letters"
    error = Erased(
        f"The “{tokenizer.cleaning}” cleaning keeps only {kept}, which erases "
        f"{library.source.name}. Use the “{remedy}” cleaning (--clean {remedy}) to keep it."
    )
    error.remedy = remedy
    return error
