"""The public API, called as people call it by mistake or by habit."""

import pytest

import lmstudio
from lmstudio import StudioError

TEXT = "the cat sat on the mat. " * 40


@pytest.fixture
def model():
    return lmstudio.train(text=TEXT, hidden=8, batch=2, bptt=8, steps=3, device="cpu")


def test_a_model_can_stand_for_its_run(model, tmp_path):
    assert lmstudio.resume(model, steps=2).result["steps"] == 5
    assert lmstudio.load(model).path == model.path
    lmstudio.export_run(model, out=tmp_path / "m.safetensors")
    assert lmstudio.load(tmp_path / "m.safetensors").vocabulary == model.vocabulary
    further = lmstudio.train(text="a cat " * 99, start_from=model, batch=2, bptt=8, steps=1)
    assert further.vocabulary == model.vocabulary


def test_paths_may_come_in_a_list(model, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path, text in zip(paths, (TEXT, "the hat " * 50), strict=True):
        path.write_text(text)
    assert lmstudio.statistics(paths) == lmstudio.statistics(*paths)
    assert model.score(map(str, paths)) == model.score(*paths)
    assert lmstudio.train(paths[:1], valid=paths[1:], model="ngram").result["status"] == "finished"


def test_what_is_neither_path_nor_text_nor_count_is_refused_in_words(model, tmp_path):
    out = tmp_path / "report.html"
    takes_a_path = [
        *(lmstudio.load, lmstudio.resume, lmstudio.train, lmstudio.statistics, model.score),
        lambda wrong: lmstudio.export_run(wrong, out=out),
        lambda wrong: lmstudio.export_run(model, out=wrong),
    ]
    for wrong in (None, 3, b"bytes", [None], "nul\0"):
        for call in takes_a_path:
            with pytest.raises(StudioError, match="is not a path"):
                call(wrong)
    for wrong in (None, 3, b"bytes", ["a"]):
        for call in (model.generate, model.next_tokens, lambda text: model.score(text=text)):
            with pytest.raises(StudioError):
                call(wrong)
    for wrong in (None, -1, 2.5, "3"):
        with pytest.raises(StudioError, match="count"):
            model.next_tokens("the", wrong)


def test_statistics_warns_of_what_the_command_remarks_on(cli, tmp_path):
    (tmp_path / "good.txt").write_text(TEXT)
    (tmp_path / "empty.txt").write_text("")
    with pytest.warns(UserWarning, match="empty.txt") as warned:
        lmstudio.statistics(tmp_path)
    assert [str(each.message) for each in warned] == cli.run("stats", tmp_path)[2].splitlines()
