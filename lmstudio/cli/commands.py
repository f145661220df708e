"""One function for each command."""

from argparse import Namespace
from typing import Any

from lmstudio.base.display import counted, duration, figure, percent, visible
from lmstudio.base.errors import StudioError, flag
from lmstudio.base.places import user_path
from lmstudio.cli.attribute import attribute as attribute
from lmstudio.cli.chat import Talk
from lmstudio.cli.stats_text import stats_lines
from lmstudio.cli.terminal import answer_lines, note, print_json, visible_line, with_progress
from lmstudio.export import formats
from lmstudio.export.corpus_report import write_corpus_report
from lmstudio.inference.beam import beam_search
from lmstudio.inference.sampling import (
    SampleSettings,
    Token,
    continue_text,
    sample_items,
    write_text,
)
from lmstudio.inference.scoring import read_as, score_files, sliding_note, total
from lmstudio.project.file import write_study
from lmstudio.project.marking import mark_class
from lmstudio.project.requests import requested, requested_study
from lmstudio.runs import train as training
from lmstudio.runs.experiment import SHORTER_RUN, prepare, quote
from lmstudio.runs.judging import rank_models
from lmstudio.runs.mix import mix_run
from lmstudio.runs.resume import resume_run
from lmstudio.runs.saved import Run, SavedModel, fetch_named, open_model
from lmstudio.runs.store.folder import RunFolder
from lmstudio.runs.texts import read_to_score
from lmstudio.stats.report import corpus_remarks, corpus_report
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.records import Diverged
from lmstudio.training.settings import TrainSettings
from lmstudio.training.torchrun import process_group


def stats(given: Namespace) -> None:
    second = Source.of(*given.reference) if given.reference else None
    study = requested_study(Source.of(*given.corpus), vars(given), given.query, second)
    corpus, reference = with_progress(study.load())
    note(*corpus_remarks(corpus, study.options, reference))
    report = with_progress(corpus_report(corpus, study.options, study.queries, reference))
    if given.save:
        write_study(user_path(given.save), study)
    if given.report:
        with_progress(write_corpus_report(user_path(given.report), study, corpus, reference))
    if given.json:
        print_json(report)
    else:
        print("\n".join(stats_lines(report, by_character=study.text.tokens == "char")))


def train(given: Namespace) -> None:
    with process_group() as leading:
        if not leading:
            return
        run = with_progress(_resumed(given) if given.resume else _fresh(given))
    _print_run(run, given.json)
    if run.manifest.status == "diverged":
        raise Diverged(run.summary()["steps"])


def mix(given: Namespace) -> None:
    out = user_path(given.out) if given.out else None
    run = with_progress(mix_run(user_path(given.run), out, *_texts(given), given.name))
    _print_run(run, given.json)


def _texts(given: Namespace) -> tuple[Source | None, Source | None]:
    """The text to train on and the held-out one, as far as they are named."""
    source = Source.of(*given.corpus) if given.corpus else None
    return source, Source.of(given.valid) if given.valid else None


def _print_run(run: Run, as_json: bool) -> None:
    summary = run.summary()
    if as_json:
        print_json(summary)
    else:
        corpus = run.manifest.corpus
        print(f"{run.name}: {counted(summary['steps'], 'step')} in {duration(summary['seconds'])}")
        for line in answer_lines(run.manifest):
            print(line)
        if corpus.valid_tokens:
            print(
                f"Held-out perplexity {figure(summary['valid_perplexity'])} on "
                f"{counted(corpus.valid_tokens, 'token')}, {percent(corpus.unknown_rate)} of "
                "them unknown"
            )
        note(sliding_note(run.manifest.plan.architecture))
        print(summary["diagnosis"])
        print(f"Saved in {run.folder.path}")
    if run.diagnosis().longer:
        further = " ".join(flag(*each) for each in run.as_much_again().changed().items())
        note(f"Train longer: lmstudio train --resume {quote(str(run.folder.path))} {further}")


def _fresh(given: Namespace) -> training.Training:
    source, valid = _texts(given)
    if not source:
        raise StudioError(
            "There is nothing to train on.", "Name a file, a folder or sample:stories."
        )
    start = str(user_path(given.start)) if given.start else None
    with_progress(fetch_named(start))
    experiment = requested(source, vars(given), valid, given.name, start)
    note(*experiment.remarks())
    if out := user_path(given.out) if given.out else None:
        RunFolder(out).require_unused()  # before the slow part
    prepared = with_progress(prepare(experiment))
    if wait := prepared.long_wait():
        note(f"{wait} For a smaller run, press Ctrl+C and give --seconds {SHORTER_RUN}.")
    return training.run_experiment(prepared, out)


def _resumed(given: Namespace) -> training.Training:
    if given.out or given.start or TextOptions.pick(vars(given)).changed():
        raise StudioError(
            "A resumed run keeps its folder and its text options.",
            "Leave out --out, --from and those options, or start a new run with --from.",
        )
    changes = TrainSettings.pick(vars(given))
    return resume_run(user_path(given.resume), changes, *_texts(given), given.name)


def generate(given: Namespace) -> None:
    model, settings = _open(given, given.run).model, SampleSettings.pick(vars(given))
    if given.beam is not None:
        found = with_progress(beam_search(model, given.prefix, settings.length, given.beam))
        best = found[: 1 if given.count is None else max(given.count, 0)]
        end = "\n" if given.count and model.tokenizer.has_end else ""  # that of an item
        _print_samples([given.prefix + each.text.removesuffix(end) for each in best], given.json)
        return
    unknown = dict.fromkeys(
        span.token
        for span, token in zip(*model.read(given.prefix, closed=False), strict=True)
        if token == model.vocabulary.unknown
    )
    if unknown:
        note(
            "Unknown to the model, and read as <unk>: " + " ".join(map(visible, list(unknown)[:20]))
        )
    if given.count is not None:
        limit = vars(given).get("length")
        samples = with_progress(sample_items(model, given.prefix, settings, given.count, limit))
        _print_samples(samples, given.json)
    elif given.json:
        text = with_progress(write_text(model, given.prefix, settings))
        _print_samples([given.prefix + text], as_json=True)
    else:
        print(given.prefix, end="")
        for event in continue_text(model, given.prefix, settings):
            if isinstance(event, Token):
                print(event.text, end="")
        print()


def _print_samples(samples: list[str], as_json: bool) -> None:
    if as_json:
        print_json({"samples": samples})
    elif samples:
        print(("\n\n" if any("\n" in each for each in samples) else "\n").join(samples))


def chat(given: Namespace) -> None:
    settings = SampleSettings.pick(vars(given))
    talk = Talk(_open(given, given.run).model, settings, given.system, quiet=given.json)
    for message in given.say or ():
        talk.say(message)
    if not given.say:
        talk.converse()
    if given.json:
        print_json({"replies": talk.replies})


def score(given: Namespace) -> None:
    if bool(given.paths) == (given.text is not None):
        raise StudioError("There must be one thing to score.", "Give files or a text.", text=None)
    saved = _open(given, given.run)
    model = saved.model
    source = Source.of(*given.paths) if given.paths else Source(pasted=model.respell(given.text))
    library = with_progress(read_to_score(saved, source, TextOptions.pick(vars(given))))
    note(*library.remarks())
    scores = with_progress(score_files(model, with_progress(read_as(model, library))))
    note(model.architecture.caveat, sliding_note(model.architecture))
    whole = total(scores.values())
    if given.json:
        print_json(whole.summary(model))
        return
    if len(scores) > 1:
        for number, each in scores.items():
            print(f"{figure(each.perplexity):>10}  {library.files[number].name}")
    print(
        f"Perplexity {figure(whole.perplexity)}, loss {figure(whole.loss)}, "
        f"{figure(whole.bits_per_character)} bits per character"
    )
    print(
        f"{counted(whole.tokens, 'token')}, {whole.unknown:,} unknown "
        f"({percent(whole.unknown_rate)})"
    )
    if whole.impossible:
        print(
            f"The model gives “{visible(whole.impossible)}” no chance at all. Smoothing prevents "
            "that."
        )


def rank(given: Namespace) -> None:
    models = [_open(given, run) for run in given.run]
    text = Source.of(*given.on), TextOptions.pick(vars(given))
    board, library = with_progress(rank_models(models, *text))
    note(*library.remarks())
    _print_ranking(board.summary(), "models", given.json)


def mark(given: Namespace) -> None:
    text = Source.of(*given.on), TextOptions.pick(vars(given))
    files = (
        path and user_path(path) for path in (given.project, given.marks, given.out, given.pages)
    )
    summary, remarks = with_progress(mark_class(Source.of(*given.work).paths, *text, *files))
    note(*remarks, *(f"{each['file']}: {each['cause']}" for each in summary["refused"]))
    _print_ranking(summary, "students", given.json)


def _print_ranking(summary: dict[str, Any], key: str, as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    print("  #  Bits/char  Perplexity  Name")
    for row in summary[key]:
        bits, perplexity = figure(row["bits_per_character"]), figure(row["perplexity"])
        lines = [row["name"], *row["notes"], *(f"“{each}”" for each in row.get("answers", ()))]
        if "total" in row:
            left = f", {row['unmarked']} to mark" * bool(row["unmarked"])
            lines[0] += (
                f" {row['number']}".rstrip() + f": {row['total']:g} / {summary['out_of']:g}{left}"
            )
        lines = list(map(visible_line, lines))
        print(f"{row['rank'] or '–':>3}{bits:>11}{perplexity:>12} ", f"\n{'':30}".join(lines))
    note(summary["explanation"])


def export(given: Namespace) -> None:
    paths, out = list(map(user_path, given.run)), user_path(given.out)
    kind, notes = formats.format_of(out, given.page), printable(given.notes)
    if said := str(with_progress(formats.disclose(kind, paths, given.checkpoint))):
        print(said)
    note(with_progress(formats.export(out, paths, given.checkpoint, notes, given.page)))
    print("Wrote", " and ".join(map(str, formats.files_of(out))))


def _open(given: Namespace, run: str) -> SavedModel:
    with_progress(fetch_named(run))
    saved = open_model(user_path(run), given.checkpoint)
    note(saved.notice)
    return saved
