import tempfile
from pathlib import Path

import numpy as np

from lmstudio.base.tasks import finish
from lmstudio.stats.query import find
from lmstudio.text.corpus import build_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.fields.field import PackedColumn
from lmstudio.text.reading.file import File, Rows
from lmstudio.text.reading.formats.extracted import Roles
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import Source
from tests.support import corpus_at, corpus_of


def words(text, **options):
    return corpus_of(text, **{"tokens": "word"} | options)


def books(*texts, **options):
    """One file for each text."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.txt").write_text(text, "utf-8")
        return corpus_at(folder, **{"tokens": "word"} | options)


def rows(*pairs, **options):
    """A table with a group and a text in each row."""
    texts = [f"{text}\n".encode() for _, text in pairs]
    groups = PackedColumn()
    groups.extend([group for group, _ in pairs])
    own = Rows(np.array(list(map(len, texts))), {"group": groups}, Roles("group"))
    file = File("t.csv", 0, "", "utf-8", 0, (b"".join(texts),), own)
    library = Library(Source(("t.csv",)), (file,), ())
    return finish(build_corpus(library, TextOptions(**{"tokens": "word"} | options)))


def hits_of(corpus, query):
    return finish(find(corpus, query))


def matches(corpus, query):
    hits = hits_of(corpus, query)
    stretches = zip(hits.starts, hits.stops, strict=True)
    return [" ".join(corpus.types.decode(corpus.ids[start:stop])) for start, stop in stretches]
