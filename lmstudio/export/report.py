"""One self-contained HTML page about one run or several. All of the users' text is escaped."""

from collections.abc import Sequence
from itertools import cycle

from lmstudio.base.axes import SERIES
from lmstudio.base.display import byte_size, duration, figure, percent, perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.settings import describe
from lmstudio.export.chart import Curve, chart
from lmstudio.export.page import page, table, tag
from lmstudio.inference.replies import glimpse_of
from lmstudio.runs.saved import Run, SavedModel
from lmstudio.runs.sharing import Disclosure
from lmstudio.runs.store.manifest import CorpusRecord
from lmstudio.text.options import CLEANINGS, UNITS, TextOptions
from lmstudio.training.settings import TrainSettings

_MOST_FILES = 50


def report_html(models: Sequence[SavedModel], notes: str = "") -> str:
    runs = [saved.run for saved in models if saved.run]
    if len(runs) < len(models):
        raise StudioError(
            tr("An exported model has no curves to report. Name its run folder instead.")
        )
    title = runs[0].name if len(runs) == 1 else tr("{count} runs compared", count=len(runs))
    corpora = {run.manifest.corpus.fingerprint: run.manifest.corpus for run in runs}
    own_words = [notes] + [
        f"{run.name}: " * (len(runs) > 1) + run.notes.text for run in runs if run.notes.text
    ]
    sections = {
        tr("Notes"): "".join(tag("p", words, "notes") for words in own_words if words),
        tr("Results"): _results(runs, comparable=len(corpora) == 1),
        tr("Training curves"): _curves(runs, with_baselines=len(corpora) == 1),
        tr("Samples"): "".join(map(_samples, models)),
        tr("Settings"): _settings(runs),
        tr("Corpus"): "".join(map(_corpus, corpora.values())),
    }
    byline = tr("Language Model Studio · trained {created}", created=runs[0].manifest.created[:10])
    return page(title, byline, sections.items())


def disclose_report(runs: Sequence[Run]) -> Disclosure:
    names = []
    for run in runs:
        corpus = run.manifest.corpus
        names += [run.name, corpus.source.name, *(file.name for file in corpus.files[:_MOST_FILES])]
    words = tr(
        "The report has your notes on the runs, and quotes what the models wrote, which may be "
        "lines of their text. It names {names}.",
        names=listed(f"“{name}”" for name in dict.fromkeys(names)),
    )
    return Disclosure((words,))


def _perplexity(loss: float | None) -> str:
    return figure(None if loss is None else perplexity(loss))


def _results(runs: list[Run], comparable: bool) -> str:
    rows = []
    for run in runs:
        manifest, parameters = run.manifest, run.manifest.plan.architecture.parameters
        score = _perplexity(run.valid_loss)
        if not manifest.result:
            score += tr(" (so far, on a part)")
        unknown, seconds = percent(manifest.corpus.unknown_rate), duration(manifest.latest.seconds)
        rows.append((run.name, score, unknown, f"{parameters:,}" if parameters else "–", seconds))
    header = tr("Run"), tr("Held-out perplexity"), tr("Unknown"), tr("Parameters"), tr("Training")
    html = table(header, rows, "figures")
    if not comparable:
        note = tr(
            "These runs differ in text or vocabulary, so their perplexities cannot be ranked."
        )
        html += tag("p", note, "notes")
    return html + "".join(
        tag("p", f"{run.name}: " * (len(runs) > 1) + run.diagnosis().sentence) for run in runs
    )


def _curves(runs: list[Run], with_baselines: bool) -> str:
    curves = []
    for run, colour in zip(runs, cycle(SERIES), strict=False):
        for label, field in ((tr("held out"), "valid_loss"), (tr("training text"), "train_loss")):
            losses = ((point.seconds, getattr(point, field)) for point in run.history())
            if points := [(x, perplexity(loss)) for x, loss in losses if loss is not None]:
                name = f"{run.name}, {label}" if len(runs) > 1 else label.capitalize()
                curves.append(Curve(name, points, colour, faint=field == "train_loss"))
    first = next((run for run in runs if run.baselines), runs[0])
    baselines = first.baselines if with_baselines else ()
    losses_of = {b.title: first.baseline_loss(b) for b in baselines}
    levels = [(f"{name} {_perplexity(loss)}", perplexity(loss)) for name, loss in losses_of.items()]
    if not curves:
        return table(
            (tr("Baseline"), tr("Perplexity")),
            [(b.title, _perplexity(b.loss)) for b in baselines],
            "figures",
        )
    return chart(curves, tr("Seconds of training"), tr("Perplexity"), levels=levels)


def _samples(saved: SavedModel) -> str:
    assert saved.run
    stages = [
        (m.step, m.valid_loss, m.sample) for m in saved.run.moments() if m.step < saved.origin.step
    ]
    corpus = saved.run.manifest.corpus
    last = glimpse_of(saved.model, corpus.excerpt, corpus.watched[:1])[0]
    stages = [*stages[::2], (saved.origin.step, saved.origin.valid_loss, last)]
    html = tag("h3", saved.run.name)
    for step, loss, text in stages:
        stage = tr(
            "Step {step:,}, perplexity {perplexity}", step=step, perplexity=_perplexity(loss)
        )
        html += tag("p", stage, "quiet") + tag("blockquote", text)
    return html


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
    return table((tr("Setting"), *(run.name for run in runs)), rows, "settings")


def _corpus(record: CorpusRecord) -> str:
    options = record.options
    declared = describe(TextOptions)
    ticked = [
        name
        for name in ("lines", "fold_case", "words_only", "lemmas", "chapters")
        if getattr(options, name)
    ]
    about = sentences(
        tr(
            "Unit: {unit}. Cleaning: {cleaning}.",
            unit=tr(UNITS[options.tokens]).lower(),
            cleaning=tr(CLEANINGS[options.clean]).lower(),
        ),
        tr(
            "{train:,} tokens for training and {valid:,} held out.",
            train=record.train_tokens,
            valid=record.valid_tokens,
        ),
        tr("Options: {names}.", names=listed(declared[name].label for name in ticked))
        * bool(ticked),
        tr("Only where {conditions}.", conditions=listed(options.conditions()))
        * bool(options.where),
    )
    files = [(f.name, byte_size(f.size), f.sha256) for f in record.files[:_MOST_FILES]]
    if len(record.files) > _MOST_FILES:
        files.append((tr("and {count:,} more", count=len(record.files) - _MOST_FILES), "", ""))
    files.append((tr("All token ids together"), "", record.fingerprint))
    zipf = chart(
        [Curve(tr("Zipf plot of the tokens"), record.zipf, SERIES[0])],
        tr("Rank"),
        tr("Count"),
        log_x=True,
    )
    return (
        tag("h3", record.source.name)
        + tag("p", about)
        + zipf
        + table((tr("File"), tr("Size"), "SHA-256"), files, "hashes")
    )
