"""Questions and answers as people save them, and what is held out of them."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from lmstudio import api
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.classroom.assignment import open_assignment, plain_sheet, write_assignment
from lmstudio.lessons.runs import Material
from lmstudio.project.requests import requested
from lmstudio.runs.texts import load_dataset, read_to_train
from lmstudio.text.options import TextOptions
from lmstudio.text.pairs import Row, pieces
from lmstudio.text.reading.sources import Source

PAIRS = [("Who keeps the <b>key</b>?", "Marta, I think."), ("How many doors?", "12")]
TURNS = [[("user", question), ("assistant", answer)] for question, answer in PAIRS]


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def lines(records):
    return "\n".join(map(json.dumps, records))


def messages(turns, **more):
    return {"messages": [{"role": role, "content": text} for role, text in turns], **more}


def in_parts(turns):
    return messages((role, [{"type": "text", "text": text}]) for role, text in turns)


def sharegpt(turns):
    names = {"user": "human", "assistant": "gpt"}
    return {"id": "x1", "conversations": [{"from": names[r], "value": text} for r, text in turns]}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        library, _ = finish(read_to_train(Source.of(tmp_path / name), TextOptions(**options)))
        examples = (each for file in library.files for each in file.examples)
        return [[(turn.role, turn.text) for turn in each.turns] for each in examples]

    return read


LAYOUTS = {
    "plain.csv": table(["question", "answer"], *PAIRS),
    "titled.csv": table(
        ["Our FAQ"],
        [],
        ["No", "ANSWER", "Question:"],
        [1, *PAIRS[0][::-1]],
        [],
        [2, *PAIRS[1][::-1]],
    ),
    "chinese.csv": table(["常见问题表", ""], ["问题", "答案"], *PAIRS),
    "japanese.csv": table(["質問", "回答"], *PAIRS),
    "qualified.csv": table(["Customer question", "Our answer"], *PAIRS),
    "qualified_chinese.csv": table(["问题", "标准答案"], *PAIRS),
    "capitals.jsonl": lines([{"Role": r, "Content": text} for r, text in t] for t in TURNS),
    "letters.csv": table(["Q", "A"], *PAIRS, ["No answer here?", ""]),
    "completion.jsonl": lines({"prompt": q, "completion": f" {a}"} for q, a in PAIRS),
    "alpaca.json": json.dumps([{"instruction": q, "input": "", "output": a} for q, a in PAIRS]),
    "wrapped.json": json.dumps({"data": [{"Question": q, "Answer": a} for q, a in PAIRS]}),
    "messages.jsonl": lines(map(messages, TURNS)),
    "parts.jsonl": lines(map(in_parts, TURNS)),
    "sharegpt.json": json.dumps(list(map(sharegpt, TURNS)), indent=1),
    "lists.json": json.dumps([messages(turns)["messages"] for turns in TURNS]),
    "halves.jsonl": lines(
        {"prompt": messages(t[:1])["messages"], "completion": messages(t[1:])["messages"]}
        for t in TURNS
    ),
    "long.csv": table(["chat", "role", "content"], *([n, *t] for n in (0, 1) for t in TURNS[n])),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_taken_as_pairs_unasked(read, name):
    assert read(name, LAYOUTS[name]) == TURNS


def test_a_workbook_gives_the_pairs_of_every_sheet(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Notes", "Owner"])
    book.active.append(["Check these again in May", "Marta"])
    for question, answer in PAIRS:
        sheet = book.create_sheet()
        for row in (["Questions for the desk"], [], ["Question", "Answer"], [question, answer]):
            sheet.append(row)
    book.save(tmp_path / "faq.xlsx")
    dataset = finish(load_dataset(Source.of(tmp_path / "faq.xlsx"), TextOptions()))
    assert [tuple(turn.text for turn in each.turns) for each in dataset.taught] == PAIRS


def test_one_record_a_system_prompt_and_alpacas_input(read):
    whole = [("system", "Be brief."), *TURNS[0], *TURNS[1]]
    assert read("one.jsonl", lines([in_parts([*whole, ("user", "Unanswered?")])])) == [whole]
    record = {"instruction": "Translate.", "input": "Hund", "output": "dog", "system": "Be brief."}
    turns = [whole[0], ("user", "Translate.\n\nHund"), ("assistant", "dog")]
    assert read("one.json", json.dumps(record)) == [turns]


def test_one_instruction_for_many_inputs_gives_pairs_and_labelled_reviews_do_not(read):
    records = ({"instruction": "Double it.", "input": f"{n}", "output": 2 * n} for n in range(40))
    assert read("same.jsonl", lines(records))[7] == [
        ("user", "Double it.\n\n7"),
        ("assistant", "14"),
    ]
    reviews = ([f"kettle {n}", f"It broke after {n} days of use.", n % 5] for n in range(40))
    assert read("reviews.csv", table(["query", "text", "output"], *reviews)) == []


def test_unclear_columns_are_named_and_can_be_chosen(read):
    content = table(["Question", "Answer 1", "Answer 2"], *([q, "No idea.", a] for q, a in PAIRS))
    with pytest.raises(StudioError, match=r"“Answer 1”, “Answer 2” \(--answer\)"):
        read("two.csv", content)
    assert read("two.csv", content, answer="answer 2") == TURNS
    content = table(["Topic", "Asked", "Said"], *(["The old house", *pair] for pair in PAIRS))
    assert read("own.csv", content) == []
    assert read("own.csv", content, question="asked", answer="said") == TURNS
    content += "The barn,Who else?,Nobody\n"
    assert (
        read("own.csv", content, question="asked", answer="said", where="topic=the old house")
        == TURNS
    )
    with pytest.raises(StudioError, match=r"no column “x”.*“Topic”.*--question"):
        read("own.csv", content, question="x")
    with pytest.raises(StudioError, match=r"cannot be one column.*--answer"):
        read("own.csv", content, question="said", answer="Said")
    assert read("bare.csv", table(*PAIRS), pairs=True) == TURNS
    with pytest.raises(StudioError, match=r"no question that has an answer.*--no-pairs"):
        read("book.txt", "It was a dark night.", pairs=True)


def test_a_named_column_and_a_survey_are_running_text_and_statistics_count_words(read, tmp_path):
    assert read("faq.csv", LAYOUTS["plain.csv"], column="answer") == []
    assert read("faq.csv", LAYOUTS["plain.csv"], pairs=False) == []
    survey = table(["question", "answer"], *(["Why?", f"Reason {n}"] for n in range(40)))
    assert read("survey.csv", survey) == []
    even = table(["question", "answer"], ["who keeps bees", "marta keeps bees"])
    (tmp_path / "even.csv").write_text(even)
    assert api.statistics(tmp_path / "even.csv")["tokens"] == 6


CHAT = """[01/03/2024, 09:00:00] Ann Lee: Morning all
[01/03/2024, 09:01:00] Bo: Coffee?
[01/03/2024, 09:01:30] Bo Ray: Or tea?
[01/03/2024, 09:02:00] Ann Lee: Tea
[01/03/2024, 09:02:10] Ann Lee: please
[02/03/2024, 23:59:00] Bo: Still up?
[03/03/2024, 07:00:00] Ann Lee: Now I am
[03/03/2024, 07:05:00] Bo: Good
"""


def test_a_chat_is_learnt_as_one_senders_replies(read):
    assert read("chat.txt", CHAT) == []
    assert read("chat.txt", CHAT, reply_as="ann") == [
        [("user", "Coffee?\nOr tea?"), ("assistant", "Tea\nplease")],
        [("user", "Still up?"), ("assistant", "Now I am")],
    ]
    assert read("chat.txt", CHAT, reply_as="bo")[0][1] == ("assistant", "Coffee?")
    for options in ({"pairs": True}, {"reply_as": "Cy"}):
        with pytest.raises(StudioError, match=r"“Ann Lee”, “Bo”, “Bo Ray” \(--as\)"):
            read("chat.txt", CHAT, **options)


def split(rows, **options):
    source = Source(pasted=table(["question", "answer"], *rows))
    return finish(load_dataset(source, TextOptions(pairs=True, **options)))


def facts(count):
    return [
        (f"Who lives in room {n}?", f"The guest there is number {n * 7}.") for n in range(count)
    ]


def test_few_facts_are_all_taught_and_only_a_restated_one_is_held_out():
    assert len(split(facts(60)).taught) == 60
    assert not split([(f"Is {n} odd?", ["No", "Yes"][n % 2]) for n in range(60)]).tested
    dataset = finish(load_dataset(Source.of("sample:pairs"), TextOptions()))
    held = [each.turns[1] for each in dataset.tested]
    assert len(held) == len(set(held)) == 4
    assert len({each.turns[1] for each in dataset.taught}) == 12


def test_copies_stay_on_one_side():
    rows = facts(300)
    dataset = split(rows + [(question.upper(), "Nobody.") for question, _ in rows])
    taught, tested = (
        {e.turns[0].text.lower() for e in part} for part in (dataset.taught, dataset.tested)
    )
    assert (len(taught), len(tested), taught & tested) == (270, 30, set())
    assert len(split(facts(20), held_out=0.25).tested) == 5


@pytest.mark.parametrize("longest", [1, 2, 7, 39, 100])
def test_the_pieces_of_a_long_example_count_each_token_once(longest):
    ids = np.arange(1, 41)
    counted = (ids > 36) | (ids % 20 > 11) & (ids < 20)
    cut = pieces([Row(ids, counted)], longest, 0)
    assert [n for row in cut for n in row.ids[row.counted]] == ids[counted].tolist()
    assert all(len(row.ids) <= longest + 1 and not row.counted[0] for row in cut)
    assert all((np.diff(row.ids) == 1).all() for row in cut)


def test_a_corrected_reply_is_always_taught_in_place_of_the_files(tmp_path):
    (tmp_path / "faq.csv").write_text(table(["question", "answer"], *facts(20)))
    typed = lines([messages([("user", "who lives in room 3"), ("assistant", "Nobody.")])])
    source = Source((str(tmp_path / "faq.csv"),), typed)
    dataset = finish(load_dataset(source, TextOptions(pairs=True, held_out=0.9)))
    said = [[each.turns[1].text for each in part] for part in (dataset.taught, dataset.tested)]
    assert said[0].count("Nobody.") > 1
    assert facts(20)[3][1] not in said[0] + said[1]
    assert "Nobody." not in said[1]


def test_an_assignment_carries_the_pairs_and_no_other_column(tmp_path):
    rows = ([*pair, "A secret remark"] for pair in PAIRS)
    (tmp_path / "faq.csv").write_text(table(["Asked", "Said", "Private"], *rows))
    experiment = requested(Source.of(tmp_path / "faq.csv"), {"question": "Asked", "answer": "Said"})
    finish(
        write_assignment(
            tmp_path / "task.lmtask", Material(plain_sheet("Teach it", ""), experiment)
        )
    )
    given = open_assignment(tmp_path / "task.lmtask").experiment
    dataset = finish(load_dataset(given.source, given.options))
    assert [tuple(turn.text for turn in each.turns) for each in dataset.taught] == PAIRS
    assert "secret" not in Path(given.source.paths[0]).read_text()
