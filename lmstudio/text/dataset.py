"""Splitting a corpus into the text a model learns from and the text it is tested on."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Ints, tally
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.corpus import Corpus
from lmstudio.text.joining import join
from lmstudio.text.vocabulary import Vocabulary, rank, renumber

HELD_OUT_SHARE = 0.1
HELD_OUT_LIMIT = 200_000
WORD_LIMIT = 30_000  # the automatic vocabulary limit; the output layer grows with it


@dataclass(frozen=True, eq=False)
class Dataset:
    corpus: Corpus
    vocabulary: Vocabulary
    train: Ints
    valid: Ints
    counts: Ints  # [vocabulary] in the training part
    train_ranges: Ints  # [pieces, 2] where in the corpus `train` came from, in its order
    valid_ranges: Ints  # the same for `valid`; empty when that is a text of its own
    valid_corpus: Corpus | None = None

    @property
    def eos(self) -> int | None:
        return self.vocabulary.index["<eos>"] if self.corpus.tokenizer.lines else None

    @property
    def seams(self) -> Ints:
        """The positions in `train` at which a new file or shuffled line begins."""
        lengths = self.train_ranges[:, 1] - self.train_ranges[:, 0]
        return np.asarray(np.cumsum(lengths) - lengths)

    @property
    def unknown_rate(self) -> float:
        return float(np.mean(self.valid == 0))

    def fingerprint(self) -> str:
        """The same exactly when a model would see the same ids, wherever the files now are."""
        digest = hashlib.sha256("\0".join(self.vocabulary.tokens).encode())
        for ids in (self.train, self.valid):
            digest.update(np.ascontiguousarray(ids, ids.dtype.newbyteorder("<")).data)
        return digest.hexdigest()

    def remarks(self) -> list[str]:
        """What would make a held-out figure mislead."""
        library, held = self.corpus.library, self.valid_corpus
        remarks = self.corpus.remarks() + (held.library.remarks() if held else [])
        if library.has_boilerplate():
            remarks.append(
                "The text still has its Project Gutenberg header and licence; "
                "--strip-boilerplate drops them."
            )
        trained_on = {file.sha256 for file in library.files}
        return remarks + [
            f"{file.name} is also trained on, so the held-out perplexity will look too good."
            for file in (held.library.files[:5] if held else ())
            if file.sha256 in trained_on
        ]

    def document_of(self, train_position: int) -> str:
        piece = int(np.searchsorted(self.seams, train_position, "right")) - 1
        corpus = self.corpus
        return corpus.library.documents.name(corpus.document_at(self.train_ranges[piece, 0]))

    def held_out_text(self) -> str:
        """The held-out part as written, for models that read text in other ways."""
        if own := self.valid_corpus:
            return "".join(block.text + "\n" * block.closed for block in own.blocks)
        corpus = self.corpus
        if corpus.options.shuffle:
            ids = _gather(corpus.ids, self.valid_ranges)
            return join(corpus.types.decode(ids), corpus.tokenizer)
        gap = "" if corpus.tokenizer.keeps_spaces and not corpus.tokenizer.lines else "\n"
        return gap.join(corpus.passage(start, stop) for start, stop in self.valid_ranges)


def split_corpus(
    corpus: Corpus,
    seed: int = 0,
    valid: Corpus | None = None,
    vocabulary: Vocabulary | None = None,
) -> Task[Dataset]:
    """With `valid`, all of the corpus is trained on. A given `vocabulary` is used as it is."""
    yield Progress("Holding out text")
    train_ranges, valid_ranges = _ranges(corpus, seed, hold_out=valid is None)
    train = _gather(corpus.ids, train_ranges)
    if len(train) < 2 or not (valid or len(valid_ranges)):
        raise StudioError(
            f"{corpus.name} is too short: training needs 3 tokens and it has {len(corpus.ids)}. "
            "Add text, or use characters as the unit."
        )
    if vocabulary is None:
        vocabulary = _training_vocabulary(corpus, train)
    yield Progress("Holding out text")
    new_ids = vocabulary.encode(corpus.types.tokens)
    train = renumber(train, new_ids)
    held = valid.encode(vocabulary) if valid else new_ids[_gather(corpus.ids, valid_ranges)]
    counts = tally(train, len(vocabulary))
    return Dataset(corpus, vocabulary, train, held, counts, train_ranges, valid_ranges, valid)


def _training_vocabulary(corpus: Corpus, train: Ints) -> Vocabulary:
    ranked, counts, _ = rank(corpus.types.tokens, corpus.types.specials, train)
    min_freq, max_vocab = corpus.options.min_freq, corpus.options.max_vocab
    # Words seen once stand in for the unseen ones, unless the text has its own <unk> or is so
    # short that little else would be left.
    prunable = not counts[0] and (counts == 1).sum() < 0.5 * len(train)
    if min_freq is None and prunable and not corpus.tokenizer.keeps_spaces:
        min_freq, max_vocab = 2, max_vocab or WORD_LIMIT
    vocabulary = ranked.pruned(counts, min_freq, max_vocab)
    if len(vocabulary) == vocabulary.specials:
        raise StudioError(
            "Pruning turns every token into <unk>. Lower the minimum count (--min-freq) or "
            "raise the vocabulary limit (--max-vocab)."
        )
    return vocabulary


def _ranges(corpus: Corpus, seed: int, hold_out: bool) -> tuple[Ints, Ints]:
    total, share = len(corpus.ids), corpus.options.held_out
    wanted = math.ceil(round(total * (share or HELD_OUT_SHARE), 6)) * hold_out
    if share is None:
        wanted = min(wanted, HELD_OUT_LIMIT)
    edges = corpus.starts  # where a sentence or document may be cut from the next
    if corpus.eos is not None:
        edges = np.union1d(edges, np.flatnonzero(corpus.ids == corpus.eos) + 1)
    if corpus.options.shuffle and len(edges) > 2:
        lines = np.column_stack([edges[:-1], edges[1:]])
        lines = lines[
            np.random.RandomState(seed).permutation(len(lines))
        ]  # a stream that is frozen
        held = min(max(round(len(lines) * wanted / total), hold_out), len(lines) - 1)
        return lines[held:], lines[:held]
    # Each document gives up its end. Rounding the running total is fair to tiny files too.
    starts, stops = corpus.starts[:-1], corpus.starts[1:]
    cuts = stops - np.diff(corpus.starts * wanted // total)
    if corpus.eos is not None and hold_out:
        cuts = _at_line_ends(edges, starts, stops, cuts, wanted)
    train, valid = np.column_stack([starts, cuts]), np.column_stack([cuts, stops])
    return train[cuts > starts], valid[stops > cuts]


def _at_line_ends(edges: Ints, starts: Ints, stops: Ints, cuts: Ints, wanted: int) -> Ints:
    """Move each cut to a line end, passing what that gains or loses on to the next document."""
    moved, owed = cuts.copy(), 0
    for document, (start, stop, cut) in enumerate(zip(starts, stops, cuts, strict=True)):
        aim = min(max(cut - owed, start), stop)
        after = np.searchsorted(edges, aim)
        nearest = min(edges[max(after - 1, 0)], edges[after], key=lambda edge: abs(edge - aim))
        moved[document] = nearest
        owed += nearest - cut
    held = (stops - moved).sum()
    return moved if wanted / 2 <= held <= wanted * 2 else cuts  # a few long lines must be cut


def _gather(ids: Ints, ranges: Ints) -> Ints:
    return np.concatenate([ids[:0], *(ids[start:stop] for start, stop in ranges)])
