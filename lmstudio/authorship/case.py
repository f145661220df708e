"""From what the user asks to the known documents and the unknown texts."""

from dataclasses import replace

import numpy as np

from lmstudio.authorship.known import known_in
from lmstudio.authorship.verdict import Attribution, judge
from lmstudio.base.arrays import Bools, Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.stats.delta import Text, with_words
from lmstudio.stats.groups import documents_named
from lmstudio.stats.keyness import load_reference
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.study import Study
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.reading.fields.field import BLANK
from lmstudio.text.reading.sources import Source

MOST_UNKNOWN = 1000


def attribute(corpus: Corpus, options: StatsOptions, source: Source | None) -> Task[Attribution]:
    """The groups are the candidates. Unknown are the texts of `source` and the disputed documents,
    or if there are none of either, the documents without a group."""
    filled, withheld = with_words(corpus), without_author(corpus)
    asked = withheld & (source is None)
    if options.disputed:
        asked = np.isin(np.arange(len(withheld)), _disputed(corpus, options.disputed))
    unknown = [(corpus, document) for document in filled[asked[filled]]]
    remarks = []
    if source:
        other = yield from load_reference(source, corpus)
        remarks = other.library.remarks()
        unknown += [(other, document) for document in with_words(other)]
        # A text that also lies in the corpus must not vouch for itself.
        theirs = {file.sha256 for file in other.library.files}
        copies = np.array([file.sha256 in theirs for file in corpus.library.files])
        withheld = withheld | copies[corpus.library.documents.files]
    if len(unknown) > MOST_UNKNOWN or ((source or options.disputed) and not unknown):
        raise StudioError(
            tr(
                "From 1 to {most:,} texts with words can be attributed at once, and these are "
                "{count:,}.",
                most=MOST_UNKNOWN,
                count=len(unknown),
            ),
            tr("Choose other texts."),
        )
    known = known_in(corpus, filled[~(withheld | asked)[filled]])
    texts = [(own.library.documents.name(n), Text.of(own, n)) for own, n in unknown]
    return replace((yield from judge(known, texts, options.method)), remarks=remarks)


def attribute_study(study: Study) -> Task[tuple[Corpus, Attribution]]:
    corpus = yield from load_corpus(study.source, study.text)
    return corpus, (yield from attribute(corpus, study.options, study.unknown))


def without_author(corpus: Corpus) -> Bools:
    documents = corpus.library.documents
    return np.asarray(np.array([name == BLANK for name in documents.group_names])[documents.groups])


def _disputed(corpus: Corpus, wanted: str) -> Ints:
    """A document, a group or a file by its name, or those that meet FIELD=VALUE."""
    documents = corpus.library.documents
    if named := [n for n in range(min(len(documents), 100_000)) if documents.name(n) == wanted]:
        return np.array(named)
    if "=" in wanted and wanted not in documents.group_names:
        return np.flatnonzero(documents.meeting(wanted, setting="disputed"))
    try:
        return documents_named(corpus, wanted)
    except StudioError as error:
        raise StudioError(error.cause, error.remedy, disputed=None) from None
