from dataclasses import replace

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.base.tasks import finish
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.runs.comparisons import CONTRASTS, Trend, differences, sweep, trend_of
from lmstudio.runs.experiment import Experiment, prepare
from lmstudio.runs.leaderboard import leaderboard
from lmstudio.runs.saved import open_model
from lmstudio.runs.texts import training_text
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.support import corpus_of

OPEN = (Source.of("sample:names"), TextOptions())
RECALL = CONTRASTS["recall"]


def counted(order=2, **options):
    experiment = Experiment(
        Source.of("sample:stories"),
        TextOptions(**options),
        TrainSettings(model="ngram", order=order),
    )
    return open_model(finish(run_experiment(experiment)).folder.path)


def held_out(saved):
    return corpus_of(finish(training_text(saved)).held_out_text()).library


def test_a_tiny_vocabulary_is_flagged_and_does_not_win():
    tiny, full = (counted(tokens="word", max_vocab=size) for size in (10, 5000))
    board = finish(leaderboard([tiny, full], held_out(full)))
    (_, first), (_, second) = board.places
    assert second.score.perplexity < first.score.perplexity
    assert (first.saved, board.by_perplexity) == (full, False)
    assert "differ in vocabulary" in board.explanation


def test_like_models_are_ranked_by_perplexity_and_other_cleanings_apart():
    bigram, fourgram, cleaned = counted(), counted(4), counted(clean="textbook")
    board = finish(leaderboard([bigram, fourgram], held_out(bigram)))
    assert ([standing.saved for _, standing in board.places], board.by_perplexity) == (
        [fourgram, bigram],
        True,
    )
    assert not any(standing.seen for _, standing in board.places)
    board = finish(leaderboard([cleaned, bigram], held_out(bigram)))
    assert [(place, each.saved) for place, each in board.places] == [(1, bigram), (None, cleaned)]


def test_a_model_that_drops_case_is_not_ranked_against_one_that_predicts_it():
    plain, folded = counted(), counted(fold_case=True)
    assert [place for place, _ in finish(leaderboard([plain, folded], held_out(plain))).places] == [
        1,
        None,
    ]
    assert differences([plain.run.manifest, folded.run.manifest])[1] == "fold case Yes"


def test_an_excerpt_of_the_training_text_is_flagged():
    saved = counted()
    excerpt = finish(training_text(saved)).corpus.passage(300, 900)
    assert (
        finish(leaderboard([saved], corpus_of(excerpt).library)).places[0][1].seen
        == "trained on 100.0% of this text"
    )


@pytest.mark.parametrize("contrast", CONTRASTS.values(), ids=lambda contrast: contrast.title)
def test_a_contrast_varies_one_setting(contrast):
    first, *others = (vars(experiment.settings) for experiment in contrast.experiments(*OPEN))
    assert [{name for name in first if first[name] != other[name]} for other in others] == [
        {contrast.setting}
    ] * (len(contrast.values) - 1)


@pytest.mark.slow
def test_the_gated_cell_of_the_recall_contrast_remembers_a_typed_letter():
    model = open_model(finish(run_experiment(RECALL.experiments(*OPEN)[-1])).folder.path).model
    greedy = SampleSettings(temperature=0, length=18)
    assert [sample_text(model, key, greedy).split()[0][-2:] for key in "ABCDEFGH"] == [
        f"={key}" for key in "ABCDEFGH"
    ]


def prepared(**settings):
    return finish(prepare(Experiment(*OPEN, TrainSettings(device="cpu", **settings))))


def test_a_sweep_holds_the_rest_equal():
    base = prepared(steps=2)
    runs = [finish(run_experiment(each)) for each in sweep(base, "hidden", "8, 200")[0]]
    assert differences([run.manifest for run in runs]) == ["hidden units 8", "hidden units 200"]
    trend = trend_of(runs[::-1])
    assert (trend.setting, trend.values) == ("hidden", [8, 200])
    assert trend.held_out == [run.summary()["valid_loss"] for run in runs]
    assert trend_of(runs[:1]) is None
    rates = sweep(base, "lr", "0,002 0.01; 1e-1")[0]
    assert [each.settings.lr for each in rates] == [0.002, 0.01, 0.1]
    with pytest.raises(StudioError, match="two or more"):
        sweep(base, "lr", "0,002")


@pytest.mark.parametrize("budget", [{}, {"seconds": 5}, {"epochs": 2}], ids=str)
def test_a_sweep_holds_the_number_of_steps_equal_and_says_so(budget):
    experiments, note = sweep(prepared(**budget), "batch", "4 16")
    first, second = (finish(prepare(each)).plan.budget for each in experiments)
    assert (first, first.unit) == (second, "steps")
    assert f"{first.end:,} steps" in note


def test_each_optimizer_of_a_sweep_gets_its_own_rate_and_decay():
    experiments, note = sweep(prepared(steps=50), "optimizer", "soap sgd")
    soap, sgd = (finish(prepare(each)).plan for each in experiments)
    assert sgd.weight_decay == 0 < soap.weight_decay
    assert (sgd.lr, sgd.architecture) == (3, soap.architecture)
    assert "weight decay" in note


@pytest.mark.parametrize(
    ("setting", "typed", "values"),
    [
        ("hidden", "16，64，256", [16, 64, 256]),
        ("hidden", "１６、６４；２５６", [16, 64, 256]),
        ("dropout", "0，0。2，０．５", [0, 0.2, 0.5]),
        ("dropout", "0,0.2,0.5", [0, 0.2, 0.5]),
        ("dropout", "0,1 0,3", [0.1, 0.3]),
        ("model", "ＧＲＵ，lstm", ["gru", "lstm"]),
    ],
)
def test_a_list_is_read_as_any_keyboard_types_it(setting, typed, values):
    assert describe(TrainSettings)[setting].parse_list(typed) == values


def test_a_trend_needs_one_text_and_one_setting_and_chooses_its_axis():
    first, second = counted().run, counted(3).run
    assert trend_of([second, first]).values == [2, 3]
    assert trend_of([first, counted(3, fold_case=True).run]) is None
    reseeded = replace(second.manifest, settings=replace(second.manifest.settings, seed=1))
    assert trend_of([first, replace(second, manifest=reseeded)]) is None
    spaced = ([16, 64, 256], [1e-4, 1e-3, 3e-3], [0, 0.2, 0.5], [1, 2, 3], ["gru", "lstm"])
    on_log = [Trend("lr", values, [], []).is_geometric for values in spaced]
    assert on_log == [True, True, False, False, False]
