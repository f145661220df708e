"""Talking to a model: where a reply ends, what is read, and the terminal."""

import io
import json

import numpy as np
import pytest

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference import chat
from lmstudio.inference.sampling import SampleSettings, Token
from lmstudio.models.pretrained.model import PretrainedModel
from lmstudio.runs.saved import open_model
from lmstudio.text.conversation import Turn
from tests.pretrained import tiny

GREEDY = SampleSettings(temperature=0, length=8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Of Qwen2's design, with room for a few turns."""
    folder = tiny.give_template(tiny.make(tmp_path_factory.mktemp("talker"), "qwen2"))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 200}))
    return folder


def scripted(monkeypatch, model, names):
    """As if the model wrote these tokens."""
    spell, index = model.tokenizer.decoder(), model.vocabulary.index
    tokens = (Token(index[name], spell(name), 1) for name in names)
    monkeypatch.setattr(chat, "draw", lambda *_: tokens)
    pieces = []
    whole = finish(chat.reply(model, [Turn("user", "so")], SampleSettings()), pieces.append)
    return whole, [piece for piece in pieces if isinstance(piece, str)]


def test_replies_are_those_of_transformers(folder, cli):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    own, network = (
        AutoTokenizer.from_pretrained(folder),
        AutoModelForCausalLM.from_pretrained(folder),
    )
    said = ["--system", "be kind", "--say", "the tide?", "--say", "and then"]
    replies = cli.json("chat", folder, *said, "--temperature", 0, "--length", 8)["replies"]
    messages = [{"role": "system", "content": "be kind"}]
    for message, reply in zip(said[3::2], replies, strict=True):
        messages.append({"role": "user", "content": message})
        asked = own.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        ids = network.generate(**asked, max_new_tokens=8, do_sample=False)[0]
        written = own.decode(ids[asked["input_ids"].shape[1] :], skip_special_tokens=True)
        assert reply and reply == written.replace("\ufffd", "").strip()
        messages.append({"role": "assistant", "content": reply})
    with pytest.warns(UserWarning, match="cut off"):
        turns = "the tide?", replies[0], "and then"
        assert api.load(folder).chat(*turns, system="be kind", **vars(GREEDY)) == replies[1]


def test_generate_replies_to_a_question(folder):
    model, options = api.load(folder), vars(GREEDY)
    reply = finish(chat.reply(model._saved.model, [Turn("user", "the tide?")], GREEDY)).text
    assert model.generate("the tide?", **options).strip() == "the tide?\n" + reply
    assert model.generate("the tide?", count=1, **options)[0].strip() == "the tide?\n" + reply


def test_generate_is_never_silent_and_still_goes_on_from_a_story(folder, monkeypatch):
    model, predict = api.load(folder), PretrainedModel.predict
    raw = model.generate(
        "<|im_start|>user\nthe tide<|im_end|>\n<|im_start|>assistant\n", **vars(GREEDY)
    )
    story = model.generate("the tide", **vars(GREEDY))
    start, end = map(model.vocabulary.index, ("<|im_start|>", "<|end|>"))

    def silent(core, state):
        is_end = np.arange(len(model.vocabulary)) == end
        return predict(core, state) if start in state else np.where(is_end, 0.0, -30.0)

    monkeypatch.setattr(PretrainedModel, "predict", silent)
    answer = model.generate("the tide", **vars(GREEDY))
    assert story != answer == "the tide\n" + raw.partition("assistant\n")[2].lstrip()


def test_a_reply_has_whole_characters_and_ends_at_the_mark_of_the_template(folder, monkeypatch):
    model = open_model(folder).model
    names = [*model.tokenizer.split(" 茶 😊\n"), "<|im_end|>", "a"]
    assert len(names) > 9
    assert scripted(monkeypatch, model, names) == (chat.Reply("茶 😊"), ["茶", " 😊"])


def test_later_turns_read_only_what_is_new_and_the_oldest_are_dropped(folder, monkeypatch):
    model, read, forward = open_model(folder).model, [], PretrainedModel._forward

    def counting(core, ids, cache):
        read[-1] += len(ids)
        return forward(core, ids, cache)

    monkeypatch.setattr(PretrainedModel, "_forward", counting)
    turns, dropped = [Turn("system", "kind")], []
    for number in range(12):
        read.append(0)
        turns.append(Turn("user", f"tide {number}"))
        whole = finish(chat.reply(model, turns, GREEDY))
        turns.append(Turn("assistant", whole.text))
        dropped.append(whole.dropped)
    drops = np.diff(dropped, prepend=0) > 0
    assert 1 < drops.sum() < 6 and max(np.array(read)[~drops]) < 50
    seen = "".join(chat.tokens_of(model, turns, 8).tokens)
    assert "kind" in seen and f"tide {whole.dropped // 2}<" in seen
    assert f"tide {whole.dropped // 2 - 1}<" not in seen
    assert f"first {whole.dropped} turns" in whole.remark
    with pytest.raises(StudioError, match="at most 200"):
        finish(chat.reply(model, [Turn("user", "tide " * 200)], GREEDY))


PAIRS = [("is it tea?", "yes, green."), ("who came by?", "only Bo!")]


@pytest.mark.parametrize(
    ("name", "pattern", "options"),
    [
        ("play.txt", "ANNA:\n{}\n\nBEN:\n{}\n\n", {}),
        ("lines.txt", "安娜：{}\n本：{}\n", {}),
        ("prose.txt", "{}\n{}\n", {"lines": False}),
        ("words.txt", "{} {} ", {"tokens": "word"}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*For example")  # that it recites
def test_our_models_reply_in_the_form_of_their_text(tmp_path, name, pattern, options):
    text = "".join(pattern.format(*pair) for pair in PAIRS) * 12
    (tmp_path / name).write_text(text, "utf-8")
    order = 3 if "tokens" in options else 13
    run = api.train(tmp_path / name, model="ngram", order=order, **options)
    api.export_run(run, out=tmp_path / "model.safetensors")
    model = api.load(tmp_path / "model.safetensors")
    assert model.chat(PAIRS[0][0], temperature=0) == PAIRS[0][1]
    assert model.chat(*PAIRS[0], PAIRS[1][0], temperature=0) == PAIRS[1][1]


@pytest.mark.filterwarnings("ignore:It is learnt as a list")
def test_a_model_of_rows_replies_with_one():
    items = ["anna", "bo", "carla"]
    model = api.train(text="\n".join(items * 20), model="ngram", order=4, lines=True)
    assert model.chat("bo", temperature=0) in items


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"order": 13}, {"order": 4, "tokens": "word"}])
def test_a_reply_from_long_paragraphs_ends_with_a_sentence(options):
    said = "We all went up the hill to see Mrs. Bell."
    text = f"Where to?\n{said} Nobody was at home, so that was a long walk back for us.\n" * 12
    model = api.train(text=text, model="ngram", lines=False, **options)
    assert model.chat("Where to?", temperature=0, length=60) == said


def test_the_next_label_is_never_shown(tmp_path, monkeypatch):
    model = open_model(tiny.make(tmp_path / "base", "gpt2")).model
    whole, pieces = scripted(monkeypatch, model, " a\nQuest b\nQuestion: c")
    assert whole.text == "".join(pieces) == "a\nQuest b"


def test_typing_in_the_terminal(folder, cli, monkeypatch):
    flags = folder, "--temperature", 0, "--length", 4
    typed = "lost\n/new\none\n\ntwo\nthree\n/edit 2 four\n/retry\n/tokens\n/quit\nfive\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    _, output, errors = cli.run("chat", *flags, "--json")
    assert json.loads(output) == cli.json("chat", *flags, "--say", "one", "--say", "four")
    assert "<|im_end|>|↵|<|im_start|>" in errors
    assert "empty" in cli.error("chat", *flags, "--say", " ")


def test_the_same_weights_in_another_folder_bring_their_own_template(tmp_path):
    plain = tiny.make(tmp_path / "first" / "gpt2", "gpt2")
    chatting = tiny.give_template(tiny.make(tmp_path / "second" / "gpt2", "gpt2"))
    marks = [open_model(folder).model.tokenizer.marks for folder in (plain, chatting)]
    assert ["<|im_start|>" in each for each in marks] == [False, True]
