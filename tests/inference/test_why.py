import numpy as np
import pytest
import torch

import lmstudio
from lmstudio.base.tasks import finish
from lmstudio.inference import precedents as searching
from lmstudio.inference.influence import swaps
from lmstudio.inference.model import TextModel
from lmstudio.inference.next_token import reread
from lmstudio.inference.precedents import build_index, longest_matches, precedents
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from lmstudio.text.dataset import split_corpus
from tests.support import corpus_of, count_model, random_network

TEXT = "".join(np.random.default_rng(0).choice(list("abcdefg hij"), 900))


def read(model, text):
    return finish(reread(model, model.encode(text, closed=False)))


def on(kind, dataset):
    """A random network with the dataset's own ids."""
    made = random_network(kind)
    return TextModel(made.architecture, made.weights, made.tokenizer, dataset.vocabulary)


@pytest.fixture(scope="module")
def dataset():
    return finish(split_corpus(corpus_of(TEXT)))


@pytest.mark.parametrize("kind", ["lstm", "transformer", "window"])
def test_a_swap_gives_what_the_torch_network_gives_for_the_swapped_text(kind, monkeypatch):
    monkeypatch.setattr("lmstudio.inference.influence.REACH", 6)
    model = random_network(kind)
    network, reading = model.architecture.network().load(model.weights), read(model, TEXT[:70])

    def predict(ids):
        features, _ = network.read(torch.tensor(ids)[:, None], network.empty_state(1))
        return network.logits(features[-1, 0]).softmax(0).detach().numpy()

    found, ids = list(swaps(reading, 67)), reading.ids.tolist()
    assert [swap.place for swap in found] == [66, 65, 64, 63, 62, 61][: model.architecture.reach]
    for n, instead, before, after in found:
        assert instead == next(t for t in np.argsort(-predict(ids[:n])) if t not in (0, ids[n]))
        wanted = [
            predict(text)[ids[67]] for text in (ids[:67], [*ids[:n], instead, *ids[n + 1 : 67]])
        ]
        assert [before, after] == pytest.approx(wanted, abs=1e-5)


def test_a_count_model_depends_on_its_context_alone():
    model = count_model("abx abx acy ", 2, "none")
    [swap] = swaps(read(model, "acy abx"), 6)
    assert (model.vocabulary.tokens[swap.instead], swap.weight) == ("c", 1)
    assert list(swaps(read(model, "a"), 0)) == []


@pytest.mark.parametrize("kind", ["gru", "transformer"])
def test_the_likest_passages_are_those_of_an_exact_search(kind, dataset, monkeypatch):
    monkeypatch.setattr(searching, "_STRETCH", 256)
    model = on(kind, dataset)
    reading = read(model, "a big cab hid")
    found = finish(precedents(finish(build_index(model, dataset)), reading, 12, 5))
    hidden = model.core.read(model.start(), dataset.train)[0]
    query = model.core.hidden(model.core.advance(model.start(), reading.ids[:12]))
    cosines = hidden @ query / np.linalg.norm(hidden, axis=1).clip(1e-9) / np.linalg.norm(query)
    assert [each.likeness for each in found] == pytest.approx(np.sort(cosines)[:-6:-1], abs=0.01)
    for each in found:
        assert each.likeness == pytest.approx(cosines[each.place], abs=0.01)
        assert each.before + each.token + each.after in TEXT
        assert each.token == model.vocabulary.tokens[dataset.train[each.place]]


def test_held_out_text_is_never_a_passage_and_a_copy_outside_the_index_is(dataset, monkeypatch):
    model = on("gru", dataset)
    held = "".join(dataset.vocabulary.decode(dataset.valid[:30]))
    found = finish(precedents(finish(build_index(model, dataset)), read(model, held), 29, 900))
    assert not any(held[-12:] in each.before + each.token + each.after for each in found)
    monkeypatch.setattr(searching, "_STRETCH", 128)
    monkeypatch.setattr(searching, "INDEX_BYTES", 5000)
    index = finish(build_index(model, dataset))
    assert index.vectors.nbytes + index.places.nbytes + index.lengths.nbytes <= 5000
    assert 250 not in index.places
    copied = finish(reread(model, dataset.train[200:251]))
    assert finish(precedents(index, copied, 50))[0].place == 250


def test_the_longest_matches_are_those_of_a_plain_search(dataset):
    train, context = dataset.train.tolist(), dataset.train[300:306].copy()
    context[0] = 0

    def shared(place):
        return max(n for n in range(7) if train[place - n : place] == context[6 - n :].tolist())

    places, lengths = finish(longest_matches(dataset, context, 9))
    assert (places[0], lengths[0]) == (306, 5)
    assert lengths.tolist() == sorted(map(shared, range(len(train))), reverse=True)[:9]
    assert len(finish(longest_matches(dataset, context[:0], 9))[0]) == 0


def test_the_api_explains_holds_and_finds(tmp_path):
    counts = lmstudio.train(text=TEXT, model="ngram", order=3, out=tmp_path / "run")
    found = counts.why(TEXT[400:412])
    assert (found["token"], [swap["back"] for swap in found["swaps"]]) == (TEXT[411], [1, 2])
    assert found["probability"] == pytest.approx(
        dict(counts.next_tokens(TEXT[400:411], 99))[TEXT[411]]
    )
    assert (found["passages"][0]["likeness"], found["passages"][0]["token"]) == (11, TEXT[411])
    network = lmstudio.Model(SavedModel(random_network("lstm"), Origin("untrained")), tmp_path)
    with pytest.warns(match="did not come with its training text"):
        assert network.why("a cab")["passages"] == []
    shut = network.take_away("a cab", (0, "output_gate", None), length=5)["after"]
    assert dict(shut["next_tokens"]) == pytest.approx(dict(network.next_tokens("")))
    for wrong in (
        lambda: counts.why(""),
        lambda: counts.find_units("quotes"),
        lambda: network.find_units("marked"),
        lambda: network.take_away("a", "hidden"),
        lambda: network.take_away("a", (0, "hidden", 1, "high")),
    ):
        with pytest.raises(lmstudio.StudioError):
            wrong()
