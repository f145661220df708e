"""Which stretches of a corpus are held out: the end of each book, and whole rows of a table."""

import math

import numpy as np

from lmstudio.base.arrays import Ints, chunks
from lmstudio.text.corpus import Corpus

HELD_OUT_SHARE = 0.1

_LONG = 256  # tokens; shorter stretches are cheaper to index together than to slice one by one

Parts = tuple[Ints, Ints]  # [stretches, 2] to train on, and the same to hold out


def divide(corpus: Corpus, seed: int, hold_out: bool) -> Parts:
    total, share = len(corpus.ids), corpus.options.held_out
    wanted = math.ceil(round(total * (share or HELD_OUT_SHARE), 6)) * hold_out
    if share is None:
        wanted = min(wanted, corpus.tokenizer.held_out_limit)
    random = np.random.RandomState(seed)  # a stream that is frozen
    documents = np.column_stack([corpus.starts[:-1], corpus.starts[1:]])
    is_row = corpus.library.documents.are_rows & (np.diff(corpus.starts) > 0)
    if np.count_nonzero(is_row) > 1:
        rows, books = documents[is_row], documents[~is_row]
        of_rows = -(-wanted * int(lengths(rows).sum()) // total)
        train, valid = _whole(rows[random.permutation(len(rows))], of_rows)
        starts, ends = _ends(corpus, books, wanted - of_rows)
        return np.concatenate([train, starts]), np.concatenate([valid, ends])
    if corpus.options.shuffle and len(edges := _edges(corpus)) > 2:
        lines = np.column_stack([edges[:-1], edges[1:]])
        lines = lines[random.permutation(len(lines))]
        held = min(max(round(len(lines) * wanted / total), hold_out), len(lines) - 1)
        return lines[held:], lines[:held]
    return _ends(corpus, documents, wanted)


def lengths(stretches: Ints) -> Ints:
    return stretches[:, 1] - stretches[:, 0]


def gather(ids: Ints, stretches: Ints) -> Ints:
    parts = [ids[:0]]
    for part in chunks(len(stretches), 4096):
        some, sizes = stretches[part], lengths(stretches[part])
        if sizes.mean() > _LONG:
            parts += [ids[start:stop] for start, stop in some]
        else:
            parts.append(
                ids[np.repeat(some[:, 1] - sizes.cumsum(), sizes) + np.arange(sizes.sum())]
            )
    return np.concatenate(parts)


def _whole(rows: Ints, wanted: int) -> Parts:
    """The first rows that come to about `wanted` tokens, but none that is far too long alone."""
    sizes = lengths(rows)
    fitting = np.flatnonzero(sizes <= max(2 * wanted, sizes.min()))
    count = 1 + int(np.abs(sizes[fitting].cumsum() - wanted).argmin()) if wanted else 0
    held = fitting[: min(count, len(rows) - 1)]
    return np.delete(rows, held, axis=0), rows[held]


def _ends(corpus: Corpus, books: Ints, wanted: int) -> Parts:
    """Each gives up its end. Rounding the running total is fair to tiny files too."""
    starts, stops = books.T
    running = np.append(0, lengths(books).cumsum())
    cuts = stops - np.diff(running * wanted // max(running[-1], 1))
    if corpus.eos is not None and wanted:
        cuts = _at_line_ends(_edges(corpus), starts, stops, cuts, wanted)
    train, valid = np.column_stack([starts, cuts]), np.column_stack([cuts, stops])
    return train[cuts > starts], valid[stops > cuts]


def _edges(corpus: Corpus) -> Ints:
    """Where a line or a document may be cut from the next."""
    return np.union1d(corpus.starts, np.flatnonzero(corpus.ids == corpus.eos) + 1)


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
