"""A library as token ids, with a way back from any id to the text as written."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import Library, read_library
from lmstudio.text.sources import Source
from lmstudio.text.subwords import PIECE, learn_merges
from lmstudio.text.tokenizer import Span, Tokenizer
from lmstudio.text.vocabulary import EOS, Vocabulary, id_type, rank, renumber, special_tokens

_SUBWORD_SAMPLE = 4_000_000  # characters; more changes the merges very little


@dataclass(frozen=True)
class Block:
    document: int
    data: bytes = field(repr=False)
    closed: bool  # the last of its document

    @property
    def text(self) -> str:
        return self.data.decode()


@dataclass(frozen=True, eq=False)
class Corpus:
    library: Library
    options: TextOptions
    tokenizer: Tokenizer
    types: Vocabulary  # every distinct token, before any pruning
    counts: Ints  # [types]
    ids: Ints  # [tokens], into `types`
    blocks: tuple[Block, ...]
    block_starts: Ints  # [blocks + 1] position of each block's first token
    starts: Ints  # [documents + 1] position of each document's first token

    @property
    def name(self) -> str:
        return self.library.source.name

    @property
    def eos(self) -> int | None:
        return self.types.tokens.index(EOS) if self.tokenizer.lines else None

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return self.types.pruned(self.counts, self.options.min_freq, self.options.max_vocab)

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def coverage(self) -> float:
        """The share of tokens that do not become <unk>."""
        return float(self.counts[1 : len(self.vocabulary)].sum() / len(self.ids))

    def encode(self, vocabulary: Vocabulary) -> Ints:
        """The text in another vocabulary's ids."""
        return renumber(self.ids, vocabulary.encode(self.types.tokens))

    def document_at(self, position: int) -> int:
        return int(np.searchsorted(self.starts, position, "right")) - 1

    def block_at(self, position: int) -> int:
        return int(np.searchsorted(self.block_starts, position, "right")) - 1

    def spans(self, block: int) -> list[Span]:
        """Where each token of a block stands in that block's text."""
        tokens = self.block_starts[block + 1] - self.block_starts[block]
        return self.tokenizer.spans(self.blocks[block].text, self.blocks[block].closed)[:tokens]

    def passage(self, start: int, stop: int) -> str:
        """Tokens `start` to `stop` of one document, as they were written."""
        parts = []
        for block in range(self.block_at(start), self.block_at(stop - 1) + 1):
            first, text = int(self.block_starts[block]), self.blocks[block].text
            begins, ends = start >= first, stop <= self.block_starts[block + 1]
            spans = self.spans(block) if begins or ends else []
            left = spans[start - first].start if begins else 0
            parts.append(text[left : spans[stop - 1 - first].stop if ends else None])
        return "".join(parts)


def load_corpus(
    source: Source,
    options: TextOptions,
    tokenizer: Tokenizer | None = None,
    loaded: Corpus | None = None,
) -> Task[Corpus]:
    """What can be taken from a corpus that is already `loaded` is not read again."""
    if not loaded or _reading(loaded.library.source, loaded.options) != _reading(source, options):
        library = yield from read_library(source, options)
    elif loaded.options == options and tokenizer in (None, loaded.tokenizer):
        return loaded
    else:
        library = loaded.library
    return (yield from build_corpus(library, options, tokenizer))


def _reading(source: Source, options: TextOptions) -> tuple[object, ...]:
    return source, options.encoding, options.strip_boilerplate


def build_corpus(
    library: Library, options: TextOptions, tokenizer: Tokenizer | None = None
) -> Task[Corpus]:
    """Tokenize a library, with a model's own tokenizer if one is given."""
    if tokenizer is None:
        tokenizer = yield from _fit_tokenizer(library, options)
        if tokenizer.cleaning == "textbook" and _mostly_another_script(library):
            raise _erased(library, tokenizer)
    specials = special_tokens(options)
    next_id = itertools.count(len(specials))
    index = defaultdict(next_id.__next__, {token: n for n, token in enumerate(specials)})
    blocks, parts, total = [], [], 0
    expected = sum(len(document.blocks) for document in library.documents)
    for block in _blocks(library):
        ids = _number(tokenizer, block, index)
        if options.max_tokens:
            ids = ids[: options.max_tokens - total]
        blocks.append(block)
        parts.append(ids.astype(id_type(len(index))))
        total += len(ids)
        yield Progress("Splitting into tokens", len(blocks) / expected)
        if total == options.max_tokens:
            break
    if not total:
        raise _erased(library, tokenizer)
    block_starts = np.cumsum([0, *map(len, parts)])
    unranked = np.concatenate(parts)
    parts.clear()
    types, counts, new_ids = rank(list(index), len(specials), unranked)
    yield Progress("Numbering tokens")
    owners = [block.document for block in blocks]
    starts = block_starts[np.searchsorted(owners, np.arange(len(library.documents) + 1))]
    ranked = renumber(unranked, new_ids)
    return Corpus(
        library, options, tokenizer, types, counts, ranked, tuple(blocks), block_starts, starts
    )


def _number(tokenizer: Tokenizer, block: Block, index: defaultdict[str, int]) -> Ints:
    """A block's tokens as ids, which `index` hands out as new tokens turn up."""
    if tokenizer.unit != "char":
        tokens = tokenizer.split(block.text, block.closed)
        return np.fromiter(map(index.__getitem__, tokens), np.uint32, len(tokens))
    # Characters are numbers already, so each distinct one is looked up only once.
    codes = np.frombuffer(tokenizer.clean(block.text, block.closed).encode("utf-32-le"), "<u4")
    table = np.bincount(codes)
    present = np.flatnonzero(table)
    table[present] = [index[EOS if tokenizer.lines and c == "\n" else c] for c in map(chr, present)]
    return table.take(codes)


def _blocks(library: Library) -> Iterator[Block]:
    for number, document in enumerate(library.documents):
        for place, data in enumerate(document.blocks, 1):
            yield Block(number, data, closed=place == len(document.blocks))


def _fit_tokenizer(library: Library, options: TextOptions) -> Task[Tokenizer]:
    plain = Tokenizer(options.tokens, options.clean, options.lines)
    if options.tokens != "subword":
        return plain
    # Learn from the start of each document, which leaves out the ends that will be held out.
    share = min(0.98 - (options.held_out or 0.1), _SUBWORD_SAMPLE / library.characters)
    pieces: Counter[str] = Counter()
    for document in library.documents:
        wanted = int(share * document.characters)
        for data in document.blocks:
            if wanted <= 0:
                break
            text = data.decode()[:wanted]
            wanted -= len(text)
            pieces.update(PIECE.findall(plain.clean(text)))
            yield Progress("Learning subwords")
    merges = yield from learn_merges(pieces, options.merges)
    return Tokenizer(options.tokens, options.clean, options.lines, merges)


class Erased(StudioError):
    """A cleaning leaves nothing of a text; `remedy` is one that keeps it."""

    remedy = "none"


def _mostly_another_script(library: Library) -> bool:
    """A Chinese novel with one web address in it is erased as surely as one without."""
    stride = len(library.documents) // 20 + 1
    middles = (
        document.blocks[len(document.blocks) // 2] for document in library.documents[::stride]
    )
    letters = [letter for data in middles for letter in data.decode()[:5000] if letter.isalpha()]
    return sum(map(str.isascii, letters)) < 0.1 * len(letters)


def _erased(library: Library, tokenizer: Tokenizer) -> StudioError:
    if tokenizer.cleaning == "none":
        return StudioError(f"There are no tokens in {library.source.name}. Choose another text.")
    opening = library.documents[0].blocks[0].decode()
    remedy = "letters" if any(map(str.isalpha, opening)) else "none"
    kept = "the letters a to z" if tokenizer.cleaning == "textbook" else "letters"
    error = Erased(
        f"The “{tokenizer.cleaning}” cleaning keeps only {kept}, which erases "
        f"{library.source.name}. Use the “{remedy}” cleaning (--clean {remedy}) to keep it."
    )
    error.remedy = remedy
    return error
