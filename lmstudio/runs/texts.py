"""The text of a run: reading and splitting it, and finding it again later."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Task
from lmstudio.inference.model import TextModel
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.manifest import CorpusRecord, FileRecord, Manifest
from lmstudio.text.conversation import PAIRS
from lmstudio.text.corpus import Corpus, build_corpus, load_library, takes_pairs
from lmstudio.text.dataset import Dataset, split_corpus
from lmstudio.text.holding_out import SPLIT_VERSION
from lmstudio.text.options import PAIRING, TextOptions
from lmstudio.text.pairs import split_pairs
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.formats import has_markup, is_structured
from lmstudio.text.reading.formats.extracted import Remark
from lmstudio.text.reading.formats.plain import EncodingUnclear
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.selection import selected_alike
from lmstudio.text.reading.sources import Source
from lmstudio.text.tokenizers.protocol import Tokenizer

TextOf = Callable[[SavedModel], Task[Dataset | None]]  # `training_text`, or one that remembers
_INEXACT = mark(
    "The files of this run are unchanged, but this version reads some of their text "
    "differently. The run goes on from its checkpoint, and is no longer exact."
)


def options_for(model: TextModel, options: TextOptions) -> TextOptions:
    """With whatever a model's own tokenizer and vocabulary settle."""
    own = model.tokenizer
    settled: dict[str, Any] = own.options() | {"shuffle": options.shuffle and own.lines}
    if own.pretrained:  # it can take each line as a row
        settled |= {"lines": options.lines, "shuffle": options.shuffle}
    return dataclasses.replace(options, **settled, min_freq=None, max_vocab=None)


def options_to_train(options: TextOptions, library: Library) -> TextOptions:
    """A list is learnt item by item and in no order, unless the options say otherwise."""
    if options.pairs:
        return dataclasses.replace(options, lines=None, shuffle=None)
    if options.lines is False or not library.looks_like_a_list():
        return options
    return dataclasses.replace(options, lines=True, shuffle=options.shuffle is not False)


def read_to_train(
    source: Source, options: TextOptions, loaded: Corpus | None = None
) -> Task[tuple[Library, TextOptions]]:
    """Questions and answers are learnt as pairs, unless the options say otherwise."""
    library = yield from load_library(source, options, loaded)
    if takes_pairs(library, options) and not options.pairs:
        options = dataclasses.replace(options, pairs=True)
        library = yield from read_library(source, options)
    return library, options_to_train(options, library)


def _tokenizer_to_train(own: Tokenizer, options: TextOptions, library: Library) -> Tokenizer:
    """A saved model's, with what it is about to learn of rows and conversations."""
    if own.pretrained:
        rows = not options.pairs and bool(library.has_rows or options.lines)
        return msgspec.structs.replace(own, rows=rows, one_line_rows=bool(options.lines))
    if options.pairs and not own.has_end:
        raise StudioError(
            tr("The model to start from has no mark that could end an answer."),
            tr("Start from random weights or from a pretrained model."),
            **{"from": None},
        )
    return own


def _split(
    corpus: Corpus,
    seed: int,
    held: Corpus | None,
    model: TextModel | None,
    version: int = SPLIT_VERSION,
) -> Task[Dataset]:
    vocabulary = model.vocabulary if model else None
    if not corpus.options.pairs:
        return (yield from split_corpus(corpus, seed, held, vocabulary, version))
    taught = msgspec.structs.replace(corpus.tokenizer, form=PAIRS)
    corpus = dataclasses.replace(corpus, tokenizer=taught)
    return (yield from split_pairs(corpus, seed, held, vocabulary))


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
    library, options = yield from read_to_train(source, options, loaded)
    tokenizer = _tokenizer_to_train(model.tokenizer, options, library) if model else None
    corpus = yield from build_corpus(library, options, tokenizer, loaded)
    held = None
    if valid:
        whole = dataclasses.replace(options, max_tokens=None, pairs=bool(options.pairs))
        other = selected_alike((yield from read_library(valid, whole.unselected())), whole)
        held = yield from build_corpus(other, whole, corpus.tokenizer)
    if model:
        model.vocabulary.require_readable(corpus.encode(model.vocabulary), corpus.name)
    if held:
        known = model.vocabulary if model else corpus.types
        known.require_readable(held.encode(known), held.name)
    return (yield from _split(corpus, seed, held, model))


class CorpusMissing(StudioError):
    """The text of a run is gone or has changed."""


def reload_dataset(
    manifest: Manifest, model: TextModel, source: Source | None = None, valid: Source | None = None
) -> Task[Dataset]:
    """The text that a run was trained on, from where it was or from `source`, checked."""
    record = manifest.corpus
    options, valid_source = options_for(model, record.options), valid or record.valid_source
    options = dataclasses.replace(options, pairs=bool(options.pairs))

    def read(options: TextOptions) -> Task[Dataset]:
        corpus = yield from _recorded(source or record.source, options, record.files, model)
        held = None
        if valid_source:
            whole = dataclasses.replace(options, max_tokens=None)
            held = yield from _recorded(valid_source, whole, record.valid_files, model)
        seed = manifest.plan.seed
        return (yield from _split(corpus, seed, held, model, record.split))

    def read_as_then() -> Task[Dataset]:
        """Its kind of file may have been read as plain text, in a guessed encoding even."""
        plain = dataclasses.replace(options, plain=True, column=None, group=None)
        try:
            dataset = yield from read(options)
        except StudioError as error:
            if not isinstance(error.__cause__, EncodingUnclear):
                raise
            return (yield from read(plain))
        if dataset.fingerprint() == record.fingerprint or options.pairs:
            return dataset
        earlier = yield from read(plain)
        return earlier if earlier.fingerprint() == record.fingerprint else dataset

    try:
        dataset = yield from read_as_then()
    except StudioError as error:
        if source or valid:
            raise
        raise CorpusMissing(
            tr("A text of this run is no longer where it was. {cause}", cause=error.cause),
            tr("Name its present place when you resume."),
        ) from error
    if dataset.fingerprint() == record.fingerprint:
        return dataset
    if _has_the_same_files(dataset, record):
        return dataclasses.replace(dataset, notice=_INEXACT)
    raise CorpusMissing(
        tr(
            "{name} is not the text that this run was trained on; it differs or has changed.",
            name=(source or record.source).name,
        ),
        tr("Give the original, or start a new run from this one."),
        **{"from": None},
    )


def _recorded(
    source: Source, options: TextOptions, records: tuple[FileRecord, ...], model: TextModel
) -> Task[Corpus]:
    """Without the files that have come to a folder since. A file may have been renamed or saved
    again; if both, it cannot be told from a new one, and all are kept."""
    library = yield from read_library(source, options.unselected())
    by_bytes = {file.sha256: file for file in library.files}
    by_name = {file.name: file for file in library.files}
    by_both = {(file.name, file.sha256): file for file in library.files}
    found = [
        by_both.get((each.name, each.sha256)) or by_bytes.get(each.sha256) or by_name.get(each.name)
        for each in records
    ]
    if not (found and all(found)):
        return (yield from build_corpus(selected_alike(library, options), options, model.tokenizer))
    # The files are those that a filter kept, so it is needed only for their rows and chapters.
    files = (
        dataclasses.replace(f, name=each.name) for f, each in zip(found, records, strict=True) if f
    )
    library = dataclasses.replace(library, files=tuple(files))
    chosen = selected_alike(library, options)
    if len(chosen.files) < len(library.files):
        chosen = selected_alike(library, dataclasses.replace(options, where=None))
    return (yield from build_corpus(chosen, options, model.tokenizer))


def _has_the_same_files(dataset: Dataset, record: CorpusRecord) -> bool:
    def same(corpus: Corpus, records: tuple[FileRecord, ...]) -> bool:
        return [file.sha256 for file in corpus.library.files] == [each.sha256 for each in records]

    held = dataset.valid_corpus
    if not same(dataset.corpus, record.files) or bool(held) != bool(record.valid_source):
        return False
    if not held or record.valid_files:
        return not held or same(held, record.valid_files)
    # Nothing says whether the validation text has changed, so a reader must be the likely cause.
    files = (*dataset.corpus.library.files, *held.library.files)
    return len(dataset.train) != record.train_tokens or any(has_markup(f.name) for f in files)


def read_to_score(saved: SavedModel, source: Source, options: TextOptions) -> Task[Library]:
    """As the run read its own text, unless the options say otherwise."""
    own = saved.run.manifest.corpus.options if saved.run else TextOptions()
    if options.strip_boilerplate is None:
        cleaned = TextOptions(clean=saved.model.tokenizer.cleaning)
        options = dataclasses.replace(options, strip_boilerplate=cleaned.drops_boilerplate)
    left_open = not (options.plain or options.column)
    if left_open and own.pairs and options.pairs is None:
        for named in ({name: getattr(own, name) for name in PAIRING}, {"pairs": True}):
            with suppress(StudioError):  # another text need not have those columns, or any pairs
                return (yield from read_library(source, dataclasses.replace(options, **named)))
    options = dataclasses.replace(options, pairs=bool(options.pairs))
    if left_open and own.column:
        with suppress(StudioError):  # another text need not have that column
            as_trained = dataclasses.replace(options, column=own.column)
            return (yield from read_library(source, as_trained))
    if not left_open or own.column or not own.plain:
        return (yield from read_library(source, options))
    library = yield from read_library(source, dataclasses.replace(options, plain=True))
    remark = Remark(
        tr("This run reads tables, JSON, XML and subtitles as plain text, as it did in training."),
        tr("Name a column to score that alone."),
        column=None,
    )
    structured = any(is_structured(file.name) for file in library.files)
    return dataclasses.replace(library, general=library.general + (remark,) * structured)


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


def why_no_text(saved: SavedModel) -> str:
    """The cause, when `training_text` finds none."""
    if saved.run:
        return tr("The training text has moved or changed.")
    return tr("This model did not come with its training text.")
