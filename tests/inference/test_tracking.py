import numpy as np
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.inspection import inspect_text
from lmstudio.inference.tracking import feature_values, rank_units, search_units
from lmstudio.models.protocol import Part
from tests.support import corpus_of, random_network


def tracked(text, *feature):
    values = feature_values(inspect_text(random_network("gru"), text), *feature)
    return "".join(str(int(value)) for value in values)


def test_what_units_might_track():
    text = 'ab "cd" e\nfg'
    assert tracked(text, "quotes") == "000111000000"
    assert tracked(text, "word") == "120012001012"
    assert tracked(text, "line") == "123456789012"
    assert tracked(text, "marked", (1, 3)) == "011000000000"


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ("“好。”她说", "111000"),
        ("说‘好’她说", "011000"),
        ("「はい」と『本』", "11100110"),
        ("‘I don’t’ go", "111111110000"),
        ("„ja“ er »so«", "111000001110"),
        ('end," he "a"', "000000000110"),  # a stretch may begin within a quotation
        ('"a\nb\n\nc "d"', "11110000110"),
    ],
)
def test_quotations_of_every_kind(text, inside):
    assert tracked(text, "quotes") == inside


def test_the_correlation_is_numpy_s_over_all_the_passages():
    model = random_network("lstm", layers=2)
    traces = [inspect_text(model, text).trace for text in ("a big cab hid a jig", "he fed a bee")]
    targets = [-3.0 * trace[1]["forget_gate"][:, 4] for trace in traces]
    (best, *others), tokens = finish(rank_units(zip(traces, targets, strict=True)))
    assert (best.part, tokens) == (Part(1, "forget_gate", 4), 31)
    for (layer, name, unit), correlation, _ in (best, *others):
        own = np.concatenate([trace[layer][name][:, unit] for trace in traces])
        assert correlation == pytest.approx(np.corrcoef(own, np.hstack(targets))[0, 1], abs=1e-4)
    with pytest.raises(StudioError, match="never changes"):
        finish(rank_units([(traces[0], np.ones(19))]))


def test_a_unit_that_is_wired_to_track_quotes_is_found_wherever_they_are(monkeypatch):
    monkeypatch.setattr("lmstudio.inference.tracking.TOKEN_LIMIT", 200)
    monkeypatch.setattr("lmstudio.inference.inspection.TOKEN_LIMIT", 200)
    text = "他说好。\n" * 100 + "“好，好。”他说。\n" * 100
    model = random_network("rnn-tanh", text, embedding=0, layers=1)
    for name, array in model.weights.items():
        array[3] *= not name.startswith("layers")
    model.weights["layers.0.weight_hh_l0"][3, 3] = 3  # it stays as the last mark has set it
    model.weights["layers.0.weight_ih_l0"][3, model.encode("“”\n")] = 9, -9, -9
    (best, *_), tokens = finish(search_units(model, "quotes", corpus_of(text)))
    assert (best.part, tokens) == (Part(0, "hidden", 3), 1400)
    assert (best.correlation, best.value) == pytest.approx((1, 1), abs=0.02)
    assert finish(search_units(model, "line", None)).tokens == 1600
