import numpy as np
import pytest

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.inference.embedding_map import commonest, embedding_map, find_token
from lmstudio.runs.saved import open_model
from lmstudio.runs.store.folder import RunFolder
from lmstudio.runs.store.snapshots import MOST, Snapshots
from tests.support import random_network

NONE = np.zeros(0, int)


def directions(vectors):
    return vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)


def test_the_map_is_the_first_two_principal_components_and_every_frame_shares_them():
    model = random_network("gru", "".join(map(chr, range(0x4E00, 0x4E00 + 700))), embedding=30)
    vectors, ids = model.core.embeddings(), commonest(model)
    earlier = np.random.default_rng(1).integers(-127, 127, (600, 30), np.int8)
    found = embedding_map(model, ids, np.array([5, 650]), {7: earlier})
    assert (found.ids.tolist(), found.steps) == ([*range(600), 650], [7])
    centred = directions(vectors[:600]) - directions(vectors[:600]).mean(axis=0)
    strengths = np.linalg.svd(centred)[1] ** 2
    assert found.explained == pytest.approx(strengths[:2].sum() / strengths.sum(), rel=0.01)
    axes = np.linalg.lstsq(centred, found.frames[1, :600])[0]
    assert axes.T @ axes == pytest.approx(np.eye(2), abs=1e-4)
    before = directions(earlier) @ axes
    assert found.frames[0, :600] == pytest.approx(before - before.mean(axis=0), abs=1e-4)
    assert np.isnan(found.frames[:, 600, 0]).tolist() == [True, False]  # it was not recorded
    assert found.at(0.5)[:600] == pytest.approx(found.frames[:, :600].mean(axis=0), abs=1e-6)


def test_an_embedding_of_one_number_still_has_a_map():
    model = random_network("gru", embedding=1)
    assert np.isfinite(embedding_map(model, commonest(model), NONE, {}).at(0)).all()


def test_a_search_finds_a_token_as_the_model_reads_it_or_says_that_there_is_none():
    model = random_network("gru", "the cat sat", options={"tokens": "word"})
    assert model.vocabulary.tokens[find_token(model, "the cat")] == "cat"
    with pytest.raises(StudioError, match="no token “dog”"):
        find_token(model, "dog")


def test_snapshots_are_bounded_and_denser_early_on():
    snapshots, embeddings = Snapshots(), np.ones((5000, 256), np.float32)
    for step in range(0, 3_000_000, 7):
        if snapshots.is_due(step):
            snapshots.add(step, embeddings)
    steps = list(snapshots.by_step)
    assert (len(steps), steps[0], steps[-1] > 2_000_000) == (MOST, 0, True)
    assert (np.diff(steps[1:], 2) > 0).all()
    assert len(snapshots.to_bytes()) < 4_100_000


@pytest.mark.parametrize("embedding", [6, 0])
def test_a_run_records_its_embeddings_and_goes_on_doing_so_when_resumed(tmp_path, embedding):
    sizes = {"model": "rnn-tanh", "hidden": 8, "embedding": embedding, "batch": 2, "device": "cpu"}
    run = tmp_path / "run"
    api.train(text="the river ran by the mill, and a cat sat. " * 30, out=run, steps=6, **sizes)
    sixth = open_model(run, "latest").model.core.embeddings()
    api.resume(run, steps=10)
    snapshots = open_model(run, "latest").snapshots
    assert list(snapshots) == [0, 1, 2, 3, 4, 6, 8, 11, 15]
    assert directions(snapshots[6]) == pytest.approx(directions(sixth), abs=0.01)
    assert directions(snapshots[0]) != pytest.approx(directions(sixth), abs=0.01)
    api.export_run(run, out=tmp_path / "model.safetensors")
    assert b"directions" not in (tmp_path / "model.safetensors").read_bytes()
    RunFolder(run).snapshots_path.write_bytes(b"damaged")
    assert open_model(run).snapshots == {}
