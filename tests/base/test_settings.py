import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import describe
from lmstudio.inference.sampling import SampleSettings
from lmstudio.stats.options import StatsOptions
from lmstudio.text.options import TextOptions
from lmstudio.training.settings import TrainSettings

TRAIN = describe(TrainSettings)


@pytest.mark.parametrize("typed", ["0,002", "0.002", "2e-3", " 2E-3 ", ",002"])
def test_a_rate_reads_the_same_however_it_is_typed(typed):
    assert TRAIN["lr"].parse(typed) == 0.002


@pytest.mark.parametrize("typed", ["10000", "10,000", "10.000", "10 000", "1e4"])
def test_a_whole_number_may_be_grouped(typed):
    assert TRAIN["steps"].parse(typed) == 10_000


@pytest.mark.parametrize(
    ("typed", "spellings"), [("1,800", "1800 or 1.800"), (" 12,500", "12500 or 12.500")]
)
def test_a_comma_that_could_be_either_is_refused_with_both_spellings(typed, spellings):
    with pytest.raises(StudioError, match=f"{spellings} \\(--seconds\\)"):
        TRAIN["seconds"].parse(typed)


@pytest.mark.parametrize(
    ("typed", "value"), [("1.500", 1.5), ("1,5", 1.5), ("0,500", 0.5), ("1800,125", 1800.125)]
)
def test_a_mark_that_can_only_be_decimal_is_read_so(typed, value):
    assert TRAIN["seconds"].parse(typed) == value


def test_a_choice_may_be_typed_in_any_case():
    assert TRAIN["model"].parse("LSTM") == "lstm"


@pytest.mark.parametrize(
    ("name", "typed", "remedy"),
    [
        ("lr", "nan", "a number from"),
        ("lr", "fast", "a number from"),
        ("seconds", "inf", "a number from"),
        ("hidden", "1.5", "a whole number from 1"),
        ("dropout", "1", "from 0 to 0.95"),
        ("model", "abacus", "one of lstm, gru"),
    ],
)
def test_a_bad_value_is_refused_with_its_flag_and_what_would_do(name, typed, remedy):
    with pytest.raises(StudioError, match=f"{remedy}.*--{name}"):
        TRAIN[name].parse(typed)


def test_two_budgets_are_refused():
    with pytest.raises(StudioError, match="one budget"):
        TrainSettings(seconds=3, steps=4)


@pytest.mark.parametrize("group", [TextOptions, TrainSettings, SampleSettings, StatsOptions])
def test_every_setting_explains_itself_in_a_sentence(group):
    assert all(len(each.help) > 20 and each.help.endswith(".") for each in describe(group).values())
