import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.runs.comparisons import LESSONS, differences, sweep
from lmstudio.runs.experiment import Experiment, run_experiment
from lmstudio.runs.leaderboard import leaderboard
from lmstudio.runs.saved import open_model, training_text
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.support import corpus_of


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
    assert [
        place for place, _ in finish(leaderboard([bigram, cleaned], held_out(bigram))).places
    ] == [1, 1]


def test_an_excerpt_of_the_training_text_is_flagged():
    saved = counted()
    excerpt = finish(training_text(saved)).corpus.passage(300, 900)
    assert (
        finish(leaderboard([saved], corpus_of(excerpt).library)).places[0][1].seen
        == "trained on 100.0% of this text"
    )


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.title)
def test_a_lesson_varies_one_setting(lesson):
    first, *others = (vars(experiment.settings) for experiment in lesson.experiments())
    assert [{name for name in first if first[name] != other[name]} for other in others] == [
        {lesson.setting}
    ] * (len(lesson.values) - 1)


def test_the_gated_cell_of_the_recall_lesson_remembers_a_typed_letter():
    model = open_model(finish(run_experiment(LESSONS[-1].experiments()[-1])).folder.path).model
    greedy = SampleSettings(temperature=0, length=18)
    assert [sample_text(model, key, greedy).split()[0][-2:] for key in "ABCDEFGH"] == [
        f"={key}" for key in "ABCDEFGH"
    ]


def test_a_sweep_holds_the_rest_equal():
    base = Experiment(
        Source.of("sample:names"), TextOptions(), TrainSettings(steps=2, device="cpu")
    )
    plan = finish(run_experiment(base)).manifest.plan
    runs = [finish(run_experiment(each)) for each in sweep(base, plan, "hidden", "8, 200")]
    assert differences([run.manifest for run in runs]) == ["hidden 8", "hidden 200"]
    assert [each.settings.lr for each in sweep(base, plan, "lr", "0,002 0.01; 1e-1")] == [
        0.002,
        0.01,
        0.1,
    ]
    with pytest.raises(StudioError, match="two or more"):
        sweep(base, plan, "lr", "0,002")
