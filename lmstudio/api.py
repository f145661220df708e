"""The public Python API. Options have the names of the command line's flags, with underscores."""

import functools
import numbers
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, overload

from lmstudio.authorship.case import attribute_study
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import user_path
from lmstudio.base.settings import require_known
from lmstudio.base.tasks import finish
from lmstudio.export.formats import disclose, export, format_of
from lmstudio.inference.blocks import lens_after
from lmstudio.inference.chat import reply
from lmstudio.inference.embedding_map import find_token, nearest
from lmstudio.inference.heads import measure_heads
from lmstudio.inference.holding import before_and_after, hold_of, short_sample
from lmstudio.inference.next_token import next_bars
from lmstudio.inference.precedents import Index
from lmstudio.inference.sampling import SampleSettings, read_prefix, sample_items, sample_text
from lmstudio.inference.scoring import score_library
from lmstudio.inference.tracking import search_units
from lmstudio.models.cells.file import read_equations
from lmstudio.project.marking import mark_class
from lmstudio.project.requests import requested, requested_study
from lmstudio.runs import train as training
from lmstudio.runs.explaining import explain_last, index_of
from lmstudio.runs.judging import rank_models
from lmstudio.runs.mix import mix_run
from lmstudio.runs.resume import resume_run
from lmstudio.runs.saved import Run, SavedModel, fetch_named, open_model
from lmstudio.runs.texts import read_to_score, training_text
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.report import corpus_remarks, corpus_report
from lmstudio.text.conversation import Turn
from lmstudio.text.dictionary_file import read_dictionary
from lmstudio.text.options import LINE_FLAGS, TextOptions
from lmstudio.text.reading.fields.about import read_about
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.settings import TrainSettings

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


class Model:
    """A trained model. Get one from `train`, `resume` or `load`. It can stand for its path."""

    def __init__(self, saved: SavedModel, path: Path) -> None:
        self._saved = saved
        self.path = path

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Model {self._saved.origin.name!r}>"

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self._saved.model.vocabulary.tokens

    @property
    def result(self) -> dict[str, Any] | None:
        """What `train --json` prints; None for an exported model or an unfinished run."""
        run = self._saved.run
        return run.summary() if run and run.manifest.result else None

    @overload
    def generate(self, prefix: str = "", *, count: None = None, **options: Any) -> str: ...

    @overload
    def generate(self, prefix: str = "", *, count: int, **options: Any) -> list[str]: ...

    def generate(
        self, prefix: str = "", *, count: int | None = None, **options: Any
    ) -> str | list[str]:
        """The prefix as given, then its continuation. With `count`, a list of so many."""
        require_known(options, SampleSettings)
        model, settings = self._saved.model, SampleSettings(**options)
        if count is None:
            return _text(prefix) + sample_text(model, prefix, settings)
        return finish(sample_items(model, _text(prefix), settings, count, options.get("length")))

    def chat(self, *turns: str, system: str = "", **options: Any) -> str:
        """The reply to the last of `turns`, which are your messages and its replies in turn."""
        require_known(options, SampleSettings)
        if len(turns) % 2 == 0 or not _text(turns[-1]).strip():
            raise StudioError(
                tr("There is no message to reply to."),
                tr("Give your messages and the replies in turn, and end with a message."),
            )
        said = [Turn("assistant" if n % 2 else "user", _text(each)) for n, each in enumerate(turns)]
        model, settings = self._saved.model, SampleSettings(**options)
        whole = finish(reply(model, [Turn("system", _text(system or "")), *said], settings))
        _warn([whole.remark])
        return whole.text

    def next_tokens(self, prefix: str = "", count: int = 10) -> list[tuple[str, float]]:
        """The likeliest next tokens with their probabilities."""
        if not isinstance(count, numbers.Integral) or count < 0:
            raise StudioError(
                tr("The count cannot be “{count}”.", count=count),
                tr("Give a whole number from 0 up."),
            )
        model = self._saved.model
        log_probs = model.core.predict(finish(read_prefix(model, _text(prefix))))
        bars = next_bars(model, log_probs, SampleSettings(), count)
        return [(bar.token, bar.probability) for bar in bars]

    def score(
        self,
        *paths: Paths,
        text: str = "",
        encoding: str | None = None,
        column: str | None = None,
        plain: bool = False,
        **selecting: Any,
    ) -> dict[str, Any]:
        """What `score --json` prints. It takes `where`, `chapters`, `about` and `edits` too."""
        require_known(selecting, TextOptions)
        model = self._saved.model
        source = _source(paths, model.respell(_text(text or "")))
        reading = _with_files(selecting, source)
        options = TextOptions(encoding=encoding, column=column, plain=plain, **reading)
        library = finish(read_to_score(self._saved, source, options))
        _warn(library.remarks())
        return finish(score_library(model, library)).summary(model)

    def logit_lens(self, text: str) -> list[list[tuple[str, float]]]:
        """A transformer's likeliest next tokens, by the embedding alone and after each layer."""
        return lens_after(self._saved.model, _text(text))

    def heads(self) -> list[dict[str, Any]]:
        """How far each head looks at the previous token, and continues a repeat."""
        return [head._asdict() | {"role": head.role} for head in measure_heads(self._saved.model)]

    def nearest_tokens(self, token: str) -> list[tuple[str, float]]:
        """The twenty whose embeddings are most like this one's, each with the cosine."""
        model = self._saved.model
        ids, cosines = nearest(model, find_token(model, _text(token)))
        return list(zip(model.vocabulary.decode(ids), cosines.tolist(), strict=True))

    def take_away(self, text: str, *parts: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Before and after holding parts, each (layer, quantity, unit) and perhaps a value."""
        require_known(options, SampleSettings)
        model = self._saved.model
        settings = SampleSettings(**vars(short_sample(model, 1)) | options)
        return finish(before_and_after(model, _text(text), map(hold_of, parts), settings))

    def find_units(self, feature: str) -> list[tuple[tuple[int, str, int | None], float]]:
        """The parts that best track "quotes", "line" or "word", each with its correlation."""
        dataset = finish(training_text(self._saved))
        corpus = dataset.corpus if dataset else None
        search = finish(search_units(self._saved.model, _text(feature), corpus))
        return [(match.part, match.correlation) for match in search.matches]

    def why(self, text: str) -> dict[str, Any]:
        """For the last token, the earlier ones that mattered, and like training passages."""
        index = self._index
        _warn([index] if isinstance(index, str) else [])
        return finish(explain_last(self._saved, _text(text), index))

    @functools.cached_property
    def _index(self) -> Index | str:
        return finish(index_of(self._saved))


def statistics(
    *paths: Paths,
    text: str = "",
    query: str | Iterable[str] | None = None,
    reference: Paths | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What `stats --json` prints."""
    require_known(options, TextOptions, StatsOptions)
    several = isinstance(query, Iterable) and not isinstance(query, str)
    queries = [] if query is None else list(map(_text, query if several else [query]))
    source = _source(paths, text)
    study = requested_study(source, _with_files(options, source), queries, _optional(reference))
    corpus, other = finish(study.load())
    _warn(corpus_remarks(corpus, study.options, other))
    return finish(corpus_report(corpus, study.options, study.queries, other))


def attribute(
    *paths: Paths, unknown: Paths = (), unknown_text: str = "", **options: Any
) -> dict[str, Any]:
    """What `attribute --json` prints. The groups of the texts at `paths` are the candidates."""
    require_known(options, TextOptions, StatsOptions)
    source = _source(paths)
    asked = _source([unknown], unknown_text) if unknown or unknown_text else None
    study = requested_study(source, _with_files(options, source), unknown=asked)
    corpus, found = finish(attribute_study(study))
    _warn([*corpus.remarks(), *found.remarks])
    return found.summary()


def train(
    *paths: Paths,
    text: str = "",
    out: PathLike | None = None,
    valid: Paths | None = None,
    start_from: PathLike | None = None,
    name: str = "",
    **options: Any,
) -> Model:
    """Train and save a run, and give its best model. `result["status"]` tells if it diverged."""
    require_known(options, TextOptions, TrainSettings)
    start = str(_path(start_from)) if start_from else None
    finish(fetch_named(start))
    source = _source(paths, text)
    options = _with_files(options, source)
    experiment = requested(source, options, _optional(valid), _text(name or ""), start)
    run, updates = _train(training.run_experiment(experiment, _path(out) if out else None))
    _warn(experiment.remarks() + updates[0].remarks())
    return load(run.folder.path)


def resume(
    run: PathLike, *paths: Paths, valid: Paths | None = None, name: str = "", **options: Any
) -> Model:
    """Go on with a run; with a budget, for that much longer. `paths` find a corpus that moved."""
    require_known(options, TrainSettings)
    places, changes = (_optional(_flat(paths)), _optional(valid)), TrainSettings(**options)
    _, updates = _train(resume_run(_path(run), changes, *places, _text(name or "")))
    _warn([update.dataset.notice for update in updates])
    return load(run)


def mix(
    run: PathLike,
    *paths: Paths,
    out: PathLike | None = None,
    valid: Paths | None = None,
    name: str = "",
) -> Model:
    """Save a run's network and a count model of its text as one. `paths` find a text that moved."""
    places = _optional(_flat(paths)), _optional(valid)
    mixed = finish(mix_run(_path(run), _path(out) if out else None, *places, _text(name or "")))
    return load(mixed.folder.path)


def load(path: PathLike, checkpoint: str | None = None) -> Model:
    """Open a run folder, an exported .safetensors model or a pretrained one. The model that
    hf:OWNER/NAME names is downloaded, if it is not on this computer yet."""
    finish(fetch_named(_path(path)))
    saved = open_model(_path(path), checkpoint)
    _warn([saved.notice])
    return Model(saved, _path(path))


def rank(*runs: Paths, on: Paths = (), text: str = "", **options: Any) -> dict[str, Any]:
    """What `rank --json` prints. With no text, the first model's held-out text is taken."""
    require_known(options, TextOptions)
    models = [load(run)._saved for run in _flat(runs)]
    source = _source([on], text)
    board, library = finish(
        rank_models(models, source, TextOptions(**_with_files(options, source)))
    )
    _warn(library.remarks())
    return board.summary()


def mark(
    *work: Paths,
    on: Paths = (),
    text: str = "",
    project: PathLike | None = None,
    marks: PathLike | None = None,
    out: PathLike | None = None,
    pages: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What `mark --json` prints. `work` is .lmwork files, their folders or zips of them."""
    require_known(options, TextOptions)
    source = _source([on], text)
    reading = TextOptions(**_with_files(options, source))
    files = (None if path is None else _path(path) for path in (project, marks, out, pages))
    summary, remarks = finish(mark_class(_source(work).paths, source, reading, *files))
    _warn(remarks)
    return summary


def export_run(
    *runs: Paths, out: PathLike, checkpoint: str | None = None, notes: str = "", page: bool = False
) -> None:
    """Write a run in the format that the ending of `out` names, or as a web `page` that runs it.
    Warns if it recites its text."""
    paths = list(map(user_path, _flat(runs)))
    said = finish(disclose(format_of(_path(out), page), paths, checkpoint))
    notice = finish(export(_path(out), paths, checkpoint, _text(notes or ""), page))
    _warn([str(said) * said.needs_a_yes, notice])


def _train(task: training.Training) -> tuple[Run, list[training.Update]]:
    """Runs it to its end. The list holds its first update, unless it had nothing left to do."""
    updates: list[training.Update] = []

    def listen(event: object) -> None:
        if isinstance(event, training.Update) and not updates:
            updates.append(event)

    return finish(task, listen), updates


def _optional(paths: Paths | None) -> Source | None:
    return _source([paths]) if paths else None


def _with_files(options: dict[str, Any], source: Source) -> dict[str, Any]:
    """`words`, `about` and `cell` are files, as for the flags. These and `where` and `edits` may
    also be lists of lines, and `cell` the equations themselves."""
    read: dict[str, Any] = {}
    for name in options.keys() & LINE_FLAGS:
        if isinstance(given := options[name], list | tuple):
            read[name] = "\n".join(map(_text, given))
        elif name == "words" and given is not None:
            read[name] = read_dictionary(_path(given))
        elif name == "about" and given is not None:
            read[name] = read_about(_path(given), source)
        elif name == "cell" and given is not None:
            typed = isinstance(given, str) and "=" in given and not os.path.exists(given)  # noqa: PTH110
            read[name] = printable(given) if typed else read_equations(_path(given))
    return options | read


def _source(paths: Sequence[Paths], text: str = "") -> Source:
    return Source(Source.of(*_flat(paths)).paths, _text(text or ""))


def _flat(given: Sequence[Any]) -> list[PathLike]:
    """Paths that were given one by one or in lists, each checked."""
    found: list[PathLike] = []
    for each in given:
        several = isinstance(each, Iterable) and not isinstance(each, str | bytes)
        found += each if several else [each]
    for path in found:
        _path(path)
    return found


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike) or "\0" in os.fspath(given):
        raise StudioError(
            tr("{given!r:.80} is not a path.", given=given), tr("Give a str or a pathlib.Path.")
        )
    return user_path(given)


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise StudioError(tr("{given!r:.80} is not text.", given=given), tr("Give a str."))
    return given


def _warn(remarks: Sequence[str]) -> None:
    for remark in filter(None, remarks):
        warnings.warn(remark, stacklevel=3)
