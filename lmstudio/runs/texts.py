"""The text of a run: reading and splitting it, and finding it again later."""

import dataclasses

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Task
from lmstudio.inference.model import TextModel
from lmstudio.runs.manifest import Manifest
from lmstudio.runs.saved import SavedModel
from lmstudio.text.corpus import Corpus, load_corpus
from lmstudio.text.dataset import Dataset, split_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source


def options_for(model: TextModel, options: TextOptions) -> TextOptions:
    """With whatever a model's own tokenizer and vocabulary settle."""
    own = model.tokenizer
    return dataclasses.replace(
        options,
        tokens=own.unit,
        clean=own.cleaning,
        lines=own.lines,
        shuffle=options.shuffle and own.lines,
        min_freq=None,
        max_vocab=None,
    )


def load_dataset(
    source: Source,
    options: TextOptions,
    seed: int = 0,
    valid: Source | None = None,
    model: TextModel | None = None,
    loaded: Corpus | None = None,
) -> Task[Dataset]:
    """Read and split a text. With a model, its own tokenizer and vocabulary are used."""
    options = options_for(model, options) if model else options
    corpus = yield from load_corpus(source, options, model.tokenizer if model else None, loaded)
    held = None
    if valid:
        whole = dataclasses.replace(options, max_tokens=None)
        held = yield from load_corpus(valid, whole, corpus.tokenizer)
    return (yield from split_corpus(corpus, seed, held, model.vocabulary if model else None))


class CorpusMissing(StudioError):
    """The text of a run is gone or has changed."""


def reload_dataset(
    manifest: Manifest, model: TextModel, source: Source | None = None, valid: Source | None = None
) -> Task[Dataset]:
    """The text that a run was trained on, from where it was or from `source`, checked."""
    record = manifest.corpus
    try:
        dataset = yield from load_dataset(
            source or record.source,
            record.options,
            manifest.plan.seed,
            valid or record.valid_source,
            model,
        )
    except StudioError as error:
        if source or valid:
            raise
        raise CorpusMissing(
            f"A text of this run is no longer where it was. {error.cause}",
            "Name its present place when you resume.",
        ) from error
    if dataset.fingerprint() != record.fingerprint:
        raise CorpusMissing(
            f"{(source or record.source).name} is not the text that this run was trained on; it "
            "differs or has changed.",
            "Give the original, or start a new run from this one.",
            **{"from": None},
        )
    return dataset


def training_text(saved: SavedModel) -> Task[Dataset | None]:
    """What a model was trained on, or None if that is no longer there."""
    try:
        if saved.run:
            return (yield from reload_dataset(saved.run.manifest, saved.model))
        if origin := saved.origin.text:
            source = Source(origin.samples)
            dataset = yield from load_dataset(
                source, origin.options, origin.seed, None, saved.model
            )
            return dataset if dataset.fingerprint() == origin.fingerprint else None
    except StudioError:
        pass
    return None
