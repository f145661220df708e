"""Short ways to make corpora, datasets and models from a string."""

import numpy as np

from lmstudio.base.tasks import finish
from lmstudio.inference.model import TextModel
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.counts.levels import count_levels, to_weights
from lmstudio.models.families import KINDS
from lmstudio.models.sizes import Sizes, TextShape
from lmstudio.project.requests import requested
from lmstudio.text.corpus import load_corpus
from lmstudio.text.dataset import split_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source


def corpus_of(text, **options):
    return finish(load_corpus(Source(pasted=text), TextOptions(**options)))


def corpus_at(*paths, **options):
    return finish(load_corpus(Source.of(*paths), TextOptions(**options)))


def tokens_of(corpus):
    return corpus.types.decode(corpus.ids)


def dataset_of(text, **options):
    return finish(split_corpus(corpus_of(text, **options)))


def count_model(text, order, smoothing="kneser-ney", constants=(1.0, 1.0, 1.0), **options):
    """Counts all of the text."""
    corpus = corpus_of(text, **options)
    size = len(corpus.vocabulary)
    levels = finish(count_levels(corpus.encode(corpus.vocabulary), size, order, corpus.eos))
    architecture = Counts(
        vocabulary=size, eos=corpus.eos, order=order, smoothing=smoothing, constants=constants
    )
    return TextModel(architecture, to_weights(levels), corpus.tokenizer, corpus.vocabulary)


def random_network(kind, text="abcdefg hij", seed=0, options=None, **sizes):
    """An untrained network whose weights are large enough to tell mistakes apart."""
    corpus = corpus_of(text, **(options or {}))
    given = Sizes(**{"embedding": 5, "hidden": 7, "window": 3, "heads": 2, "bptt": 5} | sizes)
    given = given.over(Sizes(cell=EXAMPLES["gru"].text))
    architecture = KINDS[kind].sized(given, TextShape(0, len(corpus.vocabulary), corpus.eos))
    random = np.random.default_rng(seed)
    weights = {
        name: random.normal(0, 0.4, shape).astype(np.float32)
        for name, shape in architecture.shapes().items()
    }
    return TextModel(architecture, weights, corpus.tokenizer, corpus.vocabulary)


def read_experiment(path):
    return requested(Source.of(path), {})
