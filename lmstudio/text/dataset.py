"""Splitting a corpus into the text a model learns from and the text it is tested on."""

import functools
import hashlib
import itertools
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.copies import SHORTEST_COPY, are_copied, passage_tokens, token_widths
from lmstudio.text.corpus import Corpus
from lmstudio.text.holding_out import SPLIT_VERSION, divide, lengths
from lmstudio.text.reading.documents import File
from lmstudio.text.reading.gathering import in_memory
from lmstudio.text.reading.library import Library
from lmstudio.text.vocabulary import EOS, UNK, Vocabulary, rank, renumber

WORD_LIMIT = 30_000  # the automatic vocabulary limit; the output layer grows with it


@dataclass(frozen=True, eq=False)
class Dataset:
    corpus: Corpus
    vocabulary: Vocabulary
    train: Ints
    valid: Ints  # empty if all that could be held out is a copy of the rest
    counts: Ints  # [vocabulary] in the training part
    train_ranges: Ints  # [pieces, 2] where in the corpus `train` came from, in its order
    valid_ranges: Ints  # the same for `valid`; empty when that is a text of its own
    valid_corpus: Corpus | None = None
    valid_starts: tuple[int, ...] = (0,)  # where in `valid` each file of that text begins
    version: int = SPLIT_VERSION
    notice: str = ""  # on how it differs from what a resumed run was trained on

    @property
    def eos(self) -> int | None:
        tokenizer = self.corpus.tokenizer
        return self.vocabulary.index[tokenizer.end_mark] if tokenizer.has_end else None

    @functools.cached_property
    def seams(self) -> Ints:
        """The positions in `train` at which a new file, row or shuffled line begins."""
        sizes = lengths(self.train_ranges)
        if self.corpus.row_end(self.vocabulary) is not None:
            sizes = sizes + self.corpus.ends_a_row(self.train_ranges[:, 1])
        return np.asarray(np.cumsum(sizes) - sizes)

    @property
    def scored_tokens(self) -> int:
        """Those of the held-out part on which the loss is taken."""
        return len(self.valid)

    @property
    def unknown_rate(self) -> float:
        return float(self.vocabulary.are_unknown(self.valid).sum() / max(len(self.valid), 1))

    def fingerprint(self) -> str:
        """The same exactly when a model would see the same ids, wherever the files now are."""
        digest = hashlib.sha256("\0".join(self.vocabulary.tokens).encode())
        for ids in (self.train, self.valid):
            digest.update(np.ascontiguousarray(ids, ids.dtype.newbyteorder("<")).data)
        return digest.hexdigest()

    def remarks(self) -> list[str]:
        """How the texts were read, where that is not obvious."""
        held = self.valid_corpus
        remarks = self.corpus.remarks() + (held.library.remarks() if held else [])
        is_list = self.corpus.library.looks_like_a_list() or self.corpus.tokenizer.pretrained
        if self.corpus.options.shuffle and is_list:
            remarks.append(tr("It is learnt as a list: one item to a line, in mixed order."))
        if held and (left_out := len(self.corpus.ids) - int(lengths(self.train_ranges).sum())):
            remarks.append(
                tr(
                    "The documents that are in both texts, {count:,} tokens, are not trained on.",
                    count=left_out,
                )
            )
        return remarks + [self.notice] * bool(self.notice)

    def document_of(self, train_position: int) -> str:
        piece = int(np.searchsorted(self.seams, train_position, "right")) - 1
        corpus = self.corpus
        return corpus.library.documents.name(corpus.document_at(self.train_ranges[piece, 0]))

    def held_out_text(self) -> str:
        """The held-out part as written, for models that read text in other ways."""
        if own := self.valid_corpus:
            return "".join(block.text + "\n" * block.closed for block in own.blocks)
        return self._as_written(self.valid_ranges)

    def held_out_library(self, name: str) -> Library:
        """The same as a library, in which rows are still rows."""
        corpus, held = self.corpus, self.valid_ranges
        if self.valid_corpus:
            return self.valid_corpus.library
        is_row = corpus.ends_a_row(held[:, 1])
        files: list[File] = []
        if is_row.any():
            files.append(in_memory(name, [corpus.passage(*row) for row in held[is_row].tolist()]))
        if not is_row.all():
            files.append(in_memory(name, self._as_written(held[~is_row])))
        return Library(corpus.library.source, tuple(files), ())

    def _as_written(self, ranges: Ints) -> str:
        corpus = self.corpus
        if corpus.options.shuffle:
            ids = corpus.gather(ranges)
            return corpus.tokenizer.decode(corpus.types.decode(ids))
        gap = "" if corpus.tokenizer.keeps_spaces and not corpus.tokenizer.has_end else "\n"
        return gap.join(corpus.passage(start, stop) for start, stop in ranges)


def split_corpus(
    corpus: Corpus,
    seed: int = 0,
    valid: Corpus | None = None,
    vocabulary: Vocabulary | None = None,
    version: int = SPLIT_VERSION,
) -> Task[Dataset]:
    """A `valid` text is held out in place of a part. A given `vocabulary` is used as it is."""
    yield Progress(tr("Holding out text"))
    train_ranges, valid_ranges = divide(corpus, seed, valid, version)
    train = corpus.gather(train_ranges)
    if valid and version > 1:
        _require_unseen(valid, corpus, train)
    if len(train) < 2 or not (valid or len(valid_ranges) or len(train) > 2):
        raise StudioError(
            tr(
                "{name} is too short: training needs 3 tokens and it has {count}. Add text, or "
                "use characters as the unit.",
                name=corpus.name,
                count=len(corpus.ids),
            )
        )
    if vocabulary is None:
        vocabulary = _training_vocabulary(corpus, train)
    yield Progress(tr("Holding out text"))
    new_ids = vocabulary.encode(corpus.types.tokens)
    train = renumber(train, new_ids)
    train = corpus.with_row_ends(train, train_ranges, vocabulary)
    if valid:
        held = valid.streams(vocabulary)
    else:
        ids = new_ids[corpus.gather(valid_ranges)]
        held = [corpus.with_row_ends(ids, valid_ranges, vocabulary)]
    starts = tuple(itertools.accumulate(map(len, held[:-1]), initial=0))
    counts = tally(train, len(vocabulary))
    return Dataset(
        corpus,
        vocabulary,
        train,
        np.concatenate(held),
        counts,
        train_ranges,
        valid_ranges,
        valid,
        starts,
        version,
    )


def _require_unseen(valid: Corpus, corpus: Corpus, train: Ints) -> None:
    held, length = valid.encode(corpus.types).astype(train.dtype), passage_tokens(corpus)
    if len(held) >= 4 * length:
        copied = are_copied(held, train, length).mean() > 0.5
    else:  # too short to be told by its passages
        is_long = token_widths(corpus)[held].sum() >= SHORTEST_COPY
        # Its last token may be a line end that an editor has added.
        copied = is_long and held[:-1].tobytes() in train.tobytes()
    if copied or not len(train):
        raise StudioError(
            tr(
                "{name} is mostly a copy of the training text, so it cannot test a model.",
                name=valid.name,
            ),
            tr("Hold out other text, or let a part of the training text be held out."),
            valid=None,
        )


def _training_vocabulary(corpus: Corpus, train: Ints) -> Vocabulary:
    ranked, counts, _ = rank(corpus.types.tokens, corpus.types.specials, train)
    if corpus.tokenizer.rows and EOS not in ranked.tokens[: ranked.specials]:
        others = [n for n, token in enumerate(ranked.tokens) if n and token != EOS]
        ranked, counts = Vocabulary((UNK, EOS, *ranked.decode(others)), 2), counts[[0, 0, *others]]
    min_freq, max_vocab = corpus.options.min_freq, corpus.options.max_vocab
    # Words seen once stand in for the unseen ones, unless the text has its own <unk> or is so
    # short that little else would be left.
    prunable = not counts[0] and (counts == 1).sum() < 0.5 * len(train)
    if min_freq is None and prunable and not corpus.tokenizer.keeps_spaces:
        min_freq, max_vocab = 2, max_vocab or WORD_LIMIT
    vocabulary = ranked.pruned(counts, min_freq, max_vocab)
    if len(vocabulary) == vocabulary.specials:
        raise StudioError(
            tr("Pruning turns every token into <unk>."),
            tr("Lower the minimum count or raise the vocabulary limit."),
            min_freq=None,
            max_vocab=None,
        )
    return vocabulary
