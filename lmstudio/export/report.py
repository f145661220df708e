"""One self-contained HTML page about one run or several. All of the users' text is escaped."""

from collections.abc import Sequence
from itertools import cycle

from lmstudio.base.axes import SERIES
from lmstudio.base.display import byte_size, duration, figure, percent, perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.export.chart import Curve, chart
from lmstudio.export.page import page, table, tag
from lmstudio.inference.sampling import glimpse
from lmstudio.runs.manifest import CorpusRecord
from lmstudio.runs.saved import Run, SavedModel
from lmstudio.text.options import CLEANINGS, UNITS, TextOptions
from lmstudio.training.settings import TrainSettings

_MOST_FILES = 50


def report_html(models: Sequence[SavedModel], notes: str = "") -> str:
    runs = [saved.run for saved in models if saved.run]
    if len(runs) < len(models):
        raise StudioError("An exported model has no curves to report. Name its run folder instead.")
    title = runs[0].name if len(runs) == 1 else f"{len(runs)} runs compared"
    corpora = {run.manifest.corpus.fingerprint: run.manifest.corpus for run in runs}
    own_words = [notes] + [
        f"{run.name}: " * (len(runs) > 1) + run.notes.text for run in runs if run.notes.text
    ]
    sections = {
        "Notes": "".join(tag("p", words, "notes") for words in own_words if words),
        "Results": _results(runs, comparable=len(corpora) == 1),
        "Training curves": _curves(runs, with_baselines=len(corpora) == 1),
        "Samples": "".join(map(_samples, models)),
        "Settings": _settings(runs),
        "Corpus": "".join(map(_corpus, corpora.values())),
    }
    byline = f"Language Model Studio · trained {runs[0].manifest.created[:10]}"
    return page(title, byline, sections.items())


def _perplexity(loss: float | None) -> str:
    return figure(None if loss is None else perplexity(loss))


def _results(runs: list[Run], comparable: bool) -> str:
    rows = [
        (
            run.name,
            _perplexity(run.valid_loss) + ("" if run.manifest.result else " (so far, on a part)"),
            percent(run.manifest.corpus.unknown_rate),
            f"{run.manifest.plan.architecture.parameters:,}"
            if run.manifest.plan.architecture.parameters
            else "–",
            duration(run.manifest.latest.seconds),
        )
        for run in runs
    ]
    html = table(
        ("Run", "Held-out perplexity", "Unknown", "Parameters", "Training"), rows, "figures"
    )
    if not comparable:
        html += tag(
            "p",
            "These runs differ in text or vocabulary, so their perplexities cannot be ranked.",
            "notes",
        )
    return html + "".join(
        tag("p", f"{run.name}: " * (len(runs) > 1) + run.diagnosis().sentence) for run in runs
    )


def _curves(runs: list[Run], with_baselines: bool) -> str:
    curves = []
    for run, colour in zip(runs, cycle(SERIES), strict=False):
        for label, field in (("held out", "valid_loss"), ("training", "train_loss")):
            losses = ((point.seconds, getattr(point, field)) for point in run.manifest.history)
            if points := [(x, perplexity(loss)) for x, loss in losses if loss is not None]:
                name = f"{run.name}, {label}" if len(runs) > 1 else label.capitalize()
                curves.append(Curve(name, points, colour, faint=label == "training"))
    baselines = next((run.baselines for run in runs if run.baselines), ()) if with_baselines else ()
    levels = [
        (f"{b.name} {_perplexity(b.curve_loss)}", perplexity(b.curve_loss)) for b in baselines
    ]
    if not curves:
        return table(
            ("Baseline", "Perplexity"),
            [(b.name, _perplexity(b.loss)) for b in baselines],
            "figures",
        )
    return chart(curves, "Seconds of training", "Perplexity", levels=levels)


def _samples(saved: SavedModel) -> str:
    assert saved.run
    stages = [
        (m.step, m.valid_loss, m.sample)
        for m in saved.run.manifest.moments
        if m.step < saved.origin.step
    ]
    stages = [*stages[::2], (saved.origin.step, saved.origin.valid_loss, glimpse(saved.model))]
    return tag("h3", saved.run.name) + "".join(
        tag("p", f"Step {step:,}, perplexity {_perplexity(loss)}", "quiet")
        + tag("blockquote", text)
        for step, loss, text in stages
    )


def _settings(runs: list[Run]) -> str:
    columns = []
    for run in runs:
        plan = run.manifest.plan
        values = {"preset": run.manifest.settings.preset} | plan.used_settings()
        if plan.architecture.as_trained.trainable:
            values |= {"device": plan.device, plan.budget.unit: plan.budget.end}
        columns.append(
            {name: f"{v:g}" if isinstance(v, float) else v for name, v in values.items()}
        )
    rows = [
        (declared.label, *(column.get(name, "–") for column in columns))
        for name, declared in describe(TrainSettings).items()
        if any(name in column for column in columns)
    ]
    return table(("Setting", *(run.name for run in runs)), rows)


def _corpus(record: CorpusRecord) -> str:
    options = record.options
    about = (
        f"Unit: {UNITS[options.tokens].lower()}{', by lines' * options.lines}. Cleaning: "
        f"{CLEANINGS[options.clean].lower()}. {record.train_tokens:,} tokens for training and "
        f"{record.valid_tokens:,} held out."
    )
    if ticked := [name for name in ("fold_case", "words_only", "lemmas") if getattr(options, name)]:
        about += f" Options: {', '.join(describe(TextOptions)[name].label for name in ticked)}."
    files = [(f.name, byte_size(f.size), f.sha256) for f in record.files[:_MOST_FILES]]
    if len(record.files) > _MOST_FILES:
        files.append((f"and {len(record.files) - _MOST_FILES:,} more", "", ""))
    files.append(("All token ids together", "", record.fingerprint))
    zipf = chart(
        [Curve("Zipf plot of the tokens", record.zipf, SERIES[0])], "Rank", "Count", log_x=True
    )
    return (
        tag("h3", record.source.name)
        + tag("p", about)
        + zipf
        + table(("File", "Size", "SHA-256"), files, "hashes")
    )
