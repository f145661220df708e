"""A library as token ids, with a way back from any id to the text as written."""

import functools
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from lmstudio.base.arrays import Bools, Ints, chunks
from lmstudio.base.arrays import ranges as positions
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.fitting import cuts_alike, erased, fit_to_selection, idle_options
from lmstudio.text.numbering import Numbering
from lmstudio.text.options import PAIRING, TextOptions
from lmstudio.text.reading.documents import Blocks
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.formats.tables.table import MOST_FIELDS
from lmstudio.text.reading.gathering import line_by_line
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.selection import selected
from lmstudio.text.reading.sources import Source
from lmstudio.text.tokenizers.protocol import Span, Tokenizer
from lmstudio.text.vocabulary import EOS, Vocabulary, id_type, rank, renumber, special_tokens

_LONG = 256  # tokens; shorter ranges are cheaper to index together than to slice one by one


@dataclass(frozen=True, eq=False)
class Corpus:
    library: Library
    options: TextOptions
    tokenizer: Tokenizer
    types: Vocabulary  # every distinct token, before any pruning
    counts: Ints  # [types]
    ids: Ints  # [tokens], into `types`
    blocks: Blocks
    block_starts: Ints  # [blocks + 1] position of each block's first token
    starts: Ints  # [documents + 1] position of each document's first token
    whole: "Corpus | None" = None  # before the filter, if that has been cut into tokens too

    @property
    def name(self) -> str:
        return self.library.source.name

    @property
    def language(self) -> str | None:
        """As given or detected; None where that is unclear."""
        return self.tokenizer.language

    @property
    def is_taught(self) -> bool:
        """Whether training takes it as questions and answers."""
        return takes_pairs(self.library, self.options)

    def remarks(self) -> list[str]:
        return self.library.remarks() + idle_options(self.options, self.tokenizer)

    @property
    def file_starts(self) -> Ints:
        """[files + 1] position of each file's first token."""
        return self.starts[self.library.documents.file_starts]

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

    def gather(self, ranges: Ints) -> Ints:
        """The ids in each of `ranges`, [n, 2] starts and stops, one after another."""
        parts = [self.ids[:0]]
        for part in chunks(len(ranges), 4096):
            starts, stops = ranges[part].T
            if (stops - starts).mean() > _LONG:
                parts += [self.ids[start:stop] for start, stop in ranges[part]]
            else:
                parts.append(self.ids[positions(starts, stops)])
        return np.concatenate(parts)

    def encode(self, vocabulary: Vocabulary) -> Ints:
        """The text in another vocabulary's ids."""
        return renumber(self.ids, vocabulary.encode(self.types.tokens))

    def streams(self, vocabulary: Vocabulary) -> list[Ints]:
        """Each file as a model reads it, with a token after each row."""
        ids, starts = self.encode(vocabulary), self.starts
        firsts = self.library.documents.file_starts.tolist()
        streams = []
        for file, first, after in zip(self.library.files, firsts, firsts[1:], strict=False):
            own = ids[starts[first] : starts[after]]
            if file.rows and (end := self.row_end(vocabulary)) is not None:
                stops = starts[first + 1 : after + 1]
                own = np.insert(own, stops[stops > starts[first:after]] - starts[first], end)
            streams.append(own)
        return streams

    def row_end(self, vocabulary: Vocabulary) -> int | None:
        """What follows a row: <eos>, or for a model that has learnt none, what it has instead."""
        tokenizer = self.tokenizer
        if tokenizer.lines or not self.library.has_rows:
            return None
        marks = [tokenizer.end_mark] if tokenizer.rows else ["\n", " "] * tokenizer.keeps_spaces
        return next((vocabulary.index[mark] for mark in marks if mark in vocabulary.index), None)

    def ends_a_row(self, stops: Ints) -> Bools:
        order = stops.argsort()  # searching in order is several times as fast
        after = np.empty_like(order)
        after[order] = self.starts.searchsorted(stops[order])
        return np.asarray(
            (self.starts[after] == stops) & self.library.documents.are_rows[after - 1]
        )

    def with_row_ends(self, ids: Ints, ranges: Ints, vocabulary: Vocabulary) -> Ints:
        """`ids` are those of `ranges`, [ranges, 2], one after another."""
        if (end := self.row_end(vocabulary)) is None:
            return ids
        starts, stops = ranges.T
        return np.insert(ids, (stops - starts).cumsum()[self.ends_a_row(stops)], end)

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


def takes_pairs(library: Library, options: TextOptions) -> bool:
    return library.has_pairs and not options.column if options.pairs is None else options.pairs


def load_corpus(
    source: Source,
    options: TextOptions,
    tokenizer: Tokenizer | None = None,
    loaded: Corpus | None = None,
    keep_whole: bool = False,
) -> Task[Corpus]:
    """What can be taken from a corpus that is already `loaded` is not read again. With
    `keep_whole`, what a filter leaves out is tokenized too, so that the next filter is quick."""
    library = yield from load_library(source, options, loaded)
    if keep_whole and library.selection and not options.max_tokens:
        known = loaded and (loaded.whole or loaded)
        loaded = loaded if known and _is_alike(known, library.whole, options) else None
        loaded = loaded or (yield from build_corpus(library.whole, options.unselected()))
    return (yield from build_corpus(library, options, tokenizer, loaded))


def load_library(source: Source, options: TextOptions, loaded: Corpus | None) -> Task[Library]:
    if loaded and _reading(loaded, loaded.library.source, loaded.options) == _reading(
        loaded, source, options
    ):
        return selected(loaded.library, options)
    return (yield from read_library(source, options))


def _reading(loaded: Corpus, source: Source, options: TextOptions) -> tuple[object, ...]:
    is_wide = len(loaded.library.as_read.own_fields.columns) >= MOST_FIELDS - 1
    structure = options.column, options.plain, options.fields_named() if is_wide else None
    pairing = [getattr(options, name) for name in PAIRING]
    return source, options.encoding, options.drops_boilerplate, *structure, *pairing


def _is_alike(corpus: Corpus, library: Library, options: TextOptions) -> bool:
    """Whether it has all the documents of that library, cut into tokens as the options say."""
    own = corpus.library
    is_whole = own.whole is library and len(own.documents) == len(library.documents)
    return is_whole and corpus.options.unselected() == options.unselected()


def build_corpus(
    library: Library,
    options: TextOptions,
    tokenizer: Tokenizer | None = None,
    loaded: Corpus | None = None,
) -> Task[Corpus]:
    """Tokenize a library, with a model's own tokenizer if one is given."""
    same = loaded and loaded.library is library and loaded.options == options
    if loaded and same and tokenizer in (None, loaded.tokenizer):
        return loaded
    if tokenizer and tokenizer.pretrained and options.lines:  # it has no <eos> to end a line with
        files = tuple(line_by_line(file, in_order=not options.shuffle) for file in library.files)
        library = replace(library, files=files, selection=None)
        tokenizer = msgspec.structs.replace(tokenizer, lines=False)
    whole = loaded and (loaded.whole or loaded)
    if whole and (options.max_tokens or not _is_alike(whole, library.whole, options)):
        whole = None
    if tokenizer is None:
        tokenizer = yield from fit_to_selection(
            library, options, whole.tokenizer if whole else None
        )
    if whole and cuts_alike(tokenizer, whole.tokenizer):
        return (yield from _part_of(whole, library, options, tokenizer))
    specials = special_tokens(options)
    numbering, blocks = Numbering(tokenizer, specials), Blocks(library.files)
    firsts = blocks.firsts()
    parts, lengths, total = [], [], 0
    expected = sum(len(file.blocks) for file in library.files)
    for first, data, ends in blocks.batches():
        is_one = len(ends) == 1
        ids, counts = numbering.block(blocks[first]) if is_one else numbering.rows(data, ends)
        parts.append(ids.astype(id_type(len(numbering.index))))
        lengths.append(counts)
        total += len(ids)
        yield Progress(tr("Splitting into tokens"), len(parts) / expected)
        if options.max_tokens and total >= options.max_tokens:
            break
    if not total:
        raise erased(library, tokenizer)
    block_starts = np.concatenate([[0], *lengths]).cumsum()
    if options.max_tokens and total >= options.max_tokens:
        blocks.keep(int(block_starts.searchsorted(options.max_tokens)))
        block_starts = np.minimum(block_starts[: len(blocks) + 1], options.max_tokens)
    unranked = np.concatenate(parts)[: options.max_tokens]
    parts.clear()
    types, counts, new_ids = rank(list(numbering.index), len(specials), unranked)
    yield Progress(tr("Numbering tokens"))
    starts = block_starts.take(firsts, mode="clip")
    ranked = renumber(unranked, new_ids)
    cut = ranked, blocks, block_starts, starts
    return Corpus(library, options, tokenizer, types, counts, *cut, whole)


def _part_of(
    whole: Corpus, library: Library, options: TextOptions, tokenizer: Tokenizer
) -> Task[Corpus]:
    """What tokenizing a selection would give, taken from the tokens of all."""
    own = replace(whole, library=library, options=options, tokenizer=tokenizer, whole=whole)
    if len(library.documents) == len(whole.starts) - 1:
        return own
    yield Progress(tr("Numbering tokens"))
    kept, lengths = np.zeros(len(whole.starts) - 1, bool), np.diff(whole.starts)
    kept[library.documents.kept] = True
    runs = whole.starts[np.flatnonzero(np.diff(kept, prepend=False, append=False))].reshape(-1, 2)
    unranked = whole.gather(runs) if len(runs) < 10_000 else whole.ids[kept.repeat(lengths)]
    if not len(unranked):
        raise erased(library, tokenizer)
    types, counts, new_ids = rank(whole.types.tokens, whole.types.specials, unranked)
    in_blocks = np.diff(whole.block_starts)[kept.repeat(np.diff(whole.blocks.firsts()))]
    return replace(
        own,
        types=types,
        counts=counts,
        ids=renumber(unranked, new_ids),
        blocks=Blocks(library.files),
        block_starts=np.append(0, in_blocks.cumsum()),
        starts=np.append(0, lengths[kept].cumsum()),
    )
