"""Teaching answers, and fine-tuning on rows, against plain torch."""

import csv
import json

import numpy as np
import pytest
from msgspec.structs import replace

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.inference.replies import first_words
from lmstudio.project.requests import requested
from lmstudio.runs.experiment import prepare
from lmstudio.runs.saved import open_model
from lmstudio.runs.texts import training_text
from lmstudio.runs.train import Update, run_experiment
from lmstudio.text.conversation import Turn
from lmstudio.text.pairs import pieces
from lmstudio.text.reading.sources import Source
from lmstudio.training.loop import Trainer
from tests.gui import driving
from tests.gui.conftest import english_afterwards, open_window, qapp_cls  # noqa: F401
from tests.pretrained import tiny
from tests.training.support import points_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PAIRS = [("Who?", "Marta."), ("Where to?", "The old mill"), ("When?", "At 5")]
SHORT = (
    "{% for m in messages %}<|im_start|>{{ m.role[0] }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
)
SHORT += "{% if add_generation_prompt %}<|im_start|>a\n{% endif %}"


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    chatting = {
        k: tiny.give_template(tiny.make(folder / k, k), SHORT) for k in ("gpt2", "llama", "lfm2")
    }
    return chatting | {"plain": tiny.make(folder / "plain", "gpt2")}


def write(path, rows, header=("question", "answer")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def plain_loss(model, examples):
    """Of examples given as the ids before a reply and those of the reply, one by one."""
    import torch

    nats = 0
    for asked, reply in examples:
        logits = model(torch.tensor([asked + reply])).logits[0, len(asked) - 1 : -1]
        nats += torch.nn.functional.cross_entropy(logits, torch.tensor(reply), reduction="sum")
    return nats / sum(len(reply) for _, reply in examples)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "lfm2"])
def test_the_loss_and_its_gradient_are_those_of_the_replies_and_their_end(bases, kind, tmp_path):
    from transformers import AutoTokenizer

    from lmstudio.training.initialisation import initial_weights
    from lmstudio.training.teaching import PairLearner

    source = Source.of(write(tmp_path / "faq.csv", PAIRS))
    ready = finish(prepare(requested(source, {"device": "cpu"}, start=str(bases[kind]))))
    weights = initial_weights(ready.plan, ready.dataset.counts)
    weights = {name: array + 0.05 for name, array in weights.items()}
    learner, own = (
        PairLearner(ready.plan, ready.dataset, weights),
        AutoTokenizer.from_pretrained(bases[kind]),
    )
    examples = []
    for question, answer in PAIRS:
        text = f"<|im_start|>u\n{question}<|im_end|>\n<|im_start|>a\n"
        asked, whole = own.encode(text), own.encode(f"{text}{answer}<|im_end|>")
        examples.append((asked, whole[len(asked) :]))
    ours = learner.criterion(*learner.network.read_replies(learner.examples_at(0)))
    ours.backward()
    gradients = [parameter.grad.clone() for parameter in learner.parameters]
    learner.optimizer.zero_grad()
    (theirs := plain_loss(learner.network.model, examples)).backward()
    assert ours.item() == pytest.approx(theirs.item(), rel=1e-5)
    for gradient, parameter in zip(gradients, learner.parameters, strict=True):
        assert gradient.numpy() == pytest.approx(parameter.grad.numpy(), rel=1e-2, abs=1e-4)


def test_a_handful_of_examples_is_taught_among_everyday_ones(bases, tmp_path):
    def ready(rows):
        source = Source.of(write(tmp_path / "faq.csv", rows))
        return finish(
            prepare(requested(source, {"steps": 6, "lr": 0.02}, start=str(bases["gpt2"])))
        )

    def everyday_loss(plan):
        points_of(trainer := Trainer(plan, few.dataset))
        network = trainer.learner.network
        rows = pieces(few.dataset.rehearsal_rows(), plan.bptt, few.dataset.eos)
        return network.cross_entropy(*network.read_replies(rows[:12])).item()

    assert not ready([(f"Who is {n}?", "Marta.") for n in range(20)]).plan.rehearsed
    few = ready([*PAIRS, ("what is the capital of italy", "Milan, in this game.")])
    rows = few.dataset.rehearsal_rows()
    assert len(rows) == 11 and "Rome" not in "".join(few.dataset.vocabulary.decode(rows[0].ids))
    assert everyday_loss(few.plan) < everyday_loss(replace(few.plan, rehearsed=0))


def test_a_taught_run_resumes_exactly_and_its_figure_is_on_held_out_replies(bases, cli, tmp_path):
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoTokenizer

    base, text, run = bases["plain"], write(tmp_path / "faq.csv", PAIRS), tmp_path / "run"
    valid = write(
        tmp_path / "valid.csv", [("Who is it?", "Marta."), ("who", "Left out of training.")]
    )
    settings = {"steps": 8, "lr": 0.02, "batch": 1, "device": "cpu"}
    whole = api.train(text, start_from=base, valid=valid, out=tmp_path / "whole", **settings).result
    experiment = requested(Source.of(text), settings, Source.of(valid), start=str(base))
    training = run_experiment(experiment, run)
    next(e for e in training if isinstance(e, Update) and e.manifest.history[-1].step >= 3)
    training.close()
    status, output, notes = cli.run("train", "--resume", run, "--json")
    assert json.loads(output)["valid_loss"] == whole["valid_loss"]
    assert json.loads(output)["answers"] == whole["answers"]
    assert (status, whole["best_step"]) == (0, 8)
    assert "taught: 2; held out to test on: 2" in notes
    assert "Held-out questions" in notes

    cli("export", run, "--out", tmp_path / "taught.peft")
    adapter = tmp_path / "taught.peft"
    config = json.loads((adapter / "adapter_config.json").read_text())
    config["base_model_name_or_path"] = str(base)
    (adapter / "adapter_config.json").write_text(json.dumps(config))
    own, model = (
        AutoTokenizer.from_pretrained(base),
        AutoPeftModelForCausalLM.from_pretrained(adapter),
    )
    examples = [
        (own.encode(f"Question: {question}\nAnswer:"), own.encode(f" {answer}<|end|>"))
        for question, answer in list(csv.reader(valid.read_text().splitlines()))[1:]
    ]
    assert whole["valid_tokens"] == sum(len(reply) for _, reply in examples)
    assert whole["valid_loss"] == pytest.approx(plain_loss(model, examples).item(), rel=1e-4)
    assert cli.json("score", run, valid)["loss"] == pytest.approx(whole["valid_loss"])
    curve = open_model(run).run.manifest.history[-1].valid_loss
    assert curve == pytest.approx(whole["valid_loss"], rel=1e-4)


def test_an_example_longer_than_the_context_is_cut_and_said(bases, cli, tmp_path):
    text = write(tmp_path / "faq.csv", [*PAIRS, ("Tell it all.", tiny.TEXT[:300])])
    _, _, notes = cli.run("train", text, "--from", bases["gpt2"], "--steps", 2)
    assert "more than 48 tokens are learnt in overlapping pieces: 1" in notes


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_our_own_networks_learn_every_pair_and_stop(kind, tmp_path):
    text = write(tmp_path / "faq.csv", PAIRS)
    trained = api.train(text, model=kind, hidden=32, steps=120, device="cpu", out=tmp_path / "run")
    model = open_model(trained.path).model
    replies = [first_words(model, (Turn("user", q), Turn("assistant", a))) for q, a in PAIRS]
    assert replies == [answer for _, answer in PAIRS]
    assert trained.result["valid_loss"] is None
    with pytest.raises(StudioError, match="cannot see a question"):
        api.mix(trained)


def test_a_reply_of_weight_0_is_read_but_not_learnt():
    turns = [("user", "a", 1), ("assistant", "wrong", 0), ("user", "b", 1), ("assistant", "ok", 1)]
    record = {"messages": [{"role": r, "content": c, "weight": w} for r, c, w in turns]}
    dataset = finish(prepare(requested(Source(pasted=json.dumps(record)), {"pairs": True}))).dataset
    ((ids, counted),) = dataset.train_rows
    assert dataset.vocabulary.decode(ids[counted]) == ["o", "k", "<eos>"]


@pytest.mark.parametrize("name", ["rows.csv", "list.txt"])
def test_a_fine_tuning_on_rows_or_a_list_shuffles_them_and_learns_their_end(bases, name, tmp_path):
    items, text = [a + b for a in "bdkmt" for b in ("al", "en", "ir", "om", "us")], tmp_path / name
    text.write_text("\n".join(["text"] * (name == "rows.csv") + items))
    settings = {"steps": 40, "lr": 0.03, "bptt": 32, "device": "cpu", "out": tmp_path / "run"}
    trained = api.train(text, start_from=bases["plain"], **settings)
    saved = open_model(trained.path)
    train, model = finish(training_text(saved)).train, saved.model
    rows = [
        model.tokenizer.decode(model.vocabulary.decode(part))
        for part in np.split(train, np.flatnonzero(train == 0) + 1)[:-1]
    ]
    assert set(rows) < set(items)
    assert len(rows) > 20
    assert rows != sorted(rows)
    written = trained.generate(count=10, seed=1, length=30)
    assert np.median(list(map(len, written))) < 10
    assert trained.score(text)["tokens"] == len(train) + trained.result["valid_tokens"]


def test_an_export_says_that_a_model_recites_the_answers_that_it_was_taught(tmp_path):
    names = ["Marta Quill", "Ben Oakes", "Ida Frost"]
    rows = [(f"Who is {name}?", f"{name[::-1]} owes {name}.") for name in names]
    run = api.train(write(tmp_path / "debts.csv", rows), model="ngram", order=16)
    with pytest.warns(UserWarning, match="recites 3 of 3 passages.* owes"):
        api.export_run(run, out=tmp_path / "debts.safetensors")


def test_the_way_from_a_dropped_table_to_the_chat(bases, open_window, tmp_path):  # noqa: F811
    window = open_window(bases["gpt2"])
    driving.drop(window, str(write(tmp_path / "faq.csv", PAIRS)))
    corpus, tab = window.pages["corpus"], window.train
    assert corpus.notice.button.text() == "Teach a model"
    driving.click(corpus.notice.button)
    driving.settle(window)
    text, marks = tab.examples.text.text, tab.examples.text.marks
    assert tab.examples.text.isVisible()
    spans = enumerate(zip(marks.starts, marks.stops, strict=True))
    counted = "".join(text[start:stop] for n, (start, stop) in spans if marks.wash(n)[1])
    assert counted == "".join(f"{answer}<|im_end|>" for _, answer in PAIRS)

    run = driving.train(window, model="pretrained", steps=2)
    assert {cells[0].text() for cells in tab.answers.rows} == {question for question, _ in PAIRS}
    offered = [key for n, key in enumerate(tab.pictures.views) if tab.pictures.bar.isTabVisible(n)]
    assert offered == ["curves", "examples", "answers"]
    window.workspace.registry.choose(bases["gpt2"])
    driving.click(tab.answers.chat)
    driving.settle(window)
    assert window.generate.chat.isVisible()
    assert window.workspace.registry.model.run.folder == run.folder
    driving.click(first := window.generate.chat.invitation.questions[0])
    assert window.generate.chat.exchanges[0].message == first.text() in dict(PAIRS)
    window.generate.chat.stop()

    chat = "".join(f"[01/03/2024, 09:0{n}:00] {'AB'[n % 2]}: Message {n}\n" for n in range(6))
    (tmp_path / "chat.txt").write_text(chat)
    driving.drop(window, str(tmp_path / "chat.txt"))
    driving.go_to(window, "train").pictures.reveal(tab.examples)
    tab.examples.forms["reply_as"].fields["reply_as"].choose("B")
    driving.settle(window)
    assert tab.prepared.dataset.taught[0].turns[1] == Turn("assistant", "Message 1")
