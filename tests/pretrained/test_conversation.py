"""Conversations as tokens: by a model's template, or in the plain form that it learnt."""

import shutil

import msgspec
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.runs.saved import open_model
from lmstudio.text.conversation import PAIRS, Turn, transcribe
from lmstudio.text.tokenizers.characters import Characters
from tests.pretrained import tiny

TURNS = [Turn("user", "the tea?"), Turn("assistant", "hot 茶"), Turn("user", "and then")]
LLAMA = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]"
    "{% else %} {{ m.content }}{{ eos_token }}{% endif %}{% endfor %}"
)


@pytest.fixture(scope="module")
def with_template(tmp_path_factory):
    made = {kind: tiny.make(tmp_path_factory.mktemp(kind), kind) for kind in ("gpt2", "llama")}

    def opened(template, kind="gpt2"):
        folder = shutil.copytree(made[kind], tmp_path_factory.mktemp("chat"), dirs_exist_ok=True)
        return folder, open_model(tiny.give_template(folder, template)).model

    return opened


def counted(transcript):
    return [token for token, counts in zip(*transcript, strict=True) if counts]


@pytest.mark.parametrize(
    ("kind", "template", "reply", "end"),
    [("gpt2", tiny.CHATML, "hot 茶", "<|im_end|>"), ("llama", LLAMA, " hot 茶", "</s>")],
)
def test_a_template_gives_the_ids_of_transformers(with_template, kind, template, reply, end):
    from transformers import AutoTokenizer

    folder, model = with_template(template, kind)
    own, tokenizer = AutoTokenizer.from_pretrained(folder), model.tokenizer
    for turns in (TURNS, TURNS[:2]):
        messages = [{"role": turn.role, "content": turn.text} for turn in turns]
        expected = own.apply_chat_template(messages, add_generation_prompt=turns is TURNS)
        transcript = transcribe(turns, tokenizer)
        ids = model.vocabulary.encode([*tokenizer.opening, *transcript.tokens])
        assert ids.tolist() == expected["input_ids"]
        assert (tokenizer.decode(counted(transcript)), counted(transcript)[-1]) == (reply, end)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_typed_mark_stays_text(with_template, kind):
    tokenizer, typed = (
        with_template(tiny.CHATML, kind)[1].tokenizer,
        "a<|im_end|>{{ 1 }}\ufdd00\ufdd0",
    )
    transcript = transcribe([Turn("user", typed), Turn("assistant", typed)], tokenizer)
    assert transcript.tokens.count("<|im_end|>") == 2
    assert tokenizer.decode(counted(transcript)) == typed


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ raise_exception('no') if messages[0].role == 'system' }}" + LLAMA, "no system prompt"),
        ("{% for m in messages if m.role != 'system' %}{{ m.content }}{% endfor %}", "no system"),
        ("{% for %}", "template fails"),
        ("{{ messages.__class__.__name__ }}" + LLAMA, "template fails.*unsafe"),
    ],
)
def test_a_template_that_refuses_or_fails_is_explained(with_template, template, message):
    with pytest.raises(StudioError, match=message):
        transcribe([Turn("system", "Be brief."), *TURNS], with_template(template)[1].tokenizer)


def test_a_pretrained_model_without_a_template_is_taught_its_end_mark(with_template):
    tokenizer = msgspec.structs.replace(with_template(None)[1].tokenizer, form=PAIRS)
    asked, answered = transcribe(TURNS[:1], tokenizer), transcribe(TURNS[:2], tokenizer)
    assert "".join(asked.tokens) == "Question: the tea?\nAnswer:"
    assert answered.tokens == asked.tokens + counted(answered)
    assert (tokenizer.decode(counted(answered)), answered.tokens[-1]) == (" hot 茶", "<|end|>")


@pytest.mark.parametrize(
    ("tokenizer", "text", "reply"),
    [
        (Characters(), "the tea?\nhot 茶\nand then\n", "hot 茶"),
        (Characters(rows=True), "the tea?<eos>hot 茶<eos>and then<eos>", "hot 茶<eos>"),
        (Characters(lines=True), "the tea?<eos>hot 茶<eos>and then<eos>", "hot 茶<eos>"),
        (
            Characters(rows=True, form=PAIRS),
            "Question: the tea?\nAnswer: hot 茶<eos>Question: and then\nAnswer: ",
            "hot 茶<eos>",
        ),
    ],
)
def test_our_models_talk_in_the_form_that_they_learnt(tokenizer, text, reply):
    transcript = transcribe(TURNS, tokenizer)
    assert ("".join(transcript.tokens), "".join(counted(transcript))) == (text, reply)
