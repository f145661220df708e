import json
import random

import pytest

from lmstudio.base.errors import StudioError
from tests.text.files import groups_of, texts_of

SOUP, BREAD = "The soup was warm and good", "Cold bread, and a long wait"
RECORDS = [{"id": 1, "text": SOUP}, {"id": 2, "text": BREAD}]
EXPORTS = {
    "records": RECORDS,
    "strings": [SOUP, BREAD],
    "wrapped": {"status": "ok", "count": 2, "data": {"items": RECORDS}, "tags": ["a", "b"]},
    "by id": {"a1": {"body": SOUP, "stars": 5}, "b2": {"body": BREAD, "stars": 1}},
    "columns": {"id": {"0": 1, "1": 2}, "review": {"0": SOUP, "1": BREAD}},
    "lists": {"id": [1, 2], "review": [SOUP, BREAD]},
    "split": {"columns": ["id", "review"], "index": [0, 1], "data": [[1, SOUP], [2, BREAD]]},
    "grid": [["id", "text"], [1, SOUP], [2, BREAD]],
    "nested": {"data": {"children": [{"kind": "t1", "data": {"body": t}} for t in (SOUP, BREAD)]}},
    "gaps": [{"id": 1, "text": SOUP}, {"id": 2, "text": None}, None, {"id": 3}, {"text": BREAD}],
    "two lists": {"users": [{"name": "Ann"}, {"name": "Ben"}], "posts": RECORDS},
    "rich text": {
        "name": "Friends",
        "messages": [
            {"from": "Ann", "text": SOUP, "text_entities": [{"type": "plain", "text": SOUP}]},
            {
                "from": "Ben",
                "text": ["Cold ", {"type": "bold", "text": "bread"}, ", and a long wait"],
                "text_entities": [{"type": "plain", "text": BREAD}],
            },
        ],
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", EXPORTS)
def test_records_are_found_in_any_usual_shape(read, name, indent):
    assert texts_of(read("t.json", json.dumps(EXPORTS[name], indent=indent))) == [SOUP, BREAD]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_json_lines_read_the_same_however_they_were_saved(read, newline, encoding):
    texts = ["我们喜欢语言，也喜欢在早上读书。", "今天的天气很好，\n大家都去公园散步了。"]
    lines = [json.dumps({"id": n, "text": t}, ensure_ascii=False) for n, t in enumerate(texts)]
    assert texts_of(read("t.jsonl", newline.join(lines).encode(encoding))) == texts


@pytest.mark.parametrize("seed", range(12))
def test_any_strings_come_back_across_the_pieces_of_a_large_file(read, seed):
    chance = random.Random(seed)
    parts = ["soup " * 40, '"', "\\", "\n", "}", "]", ",", "é", "😂", "\u2028", "null", "\\u0041"]
    texts = [f"a{''.join(chance.choices(parts, k=chance.randint(0, 60)))}z" for _ in range(300)]
    records = [{"n": chance.random() * 1e9, "ok": True, "post": {"text": text}} for text in texts]
    escaped = {"ensure_ascii": seed % 2 == 0}
    if seed % 3:
        content = json.dumps(records, indent=chance.choice([None, 1]), **escaped)
    else:
        content = "\n".join(json.dumps(record, **escaped) for record in records)
    assert texts_of(read("t.json", content)) == texts


def test_a_nested_field_is_named_with_a_dot_or_by_its_end(read):
    content = json.dumps([{"text": SOUP, "user": {"name": "Ann"}}, {"text": BREAD, "user": None}])
    for name in ("user.name", "name"):
        assert groups_of(read("t.json", content, group=name)) == ["Ann", "(blank)"]


def test_the_turns_of_a_conversation_are_one_document(read):
    turns = [{"role": "user", "content": SOUP}, {"role": "assistant", "content": BREAD}]
    content = (json.dumps({"messages": turns}) + "\n") * 2
    assert texts_of(read("t.jsonl", content)) == [f"{SOUP}\n{BREAD}"] * 2


def test_one_record_is_one_document(read):
    assert texts_of(read("t.json", json.dumps({"text": SOUP, "tags": ["a", "b"]}))) == [SOUP]


def test_half_an_emoji_and_nan_are_put_up_with(read):
    assert texts_of(read("t.jsonl", '{"text": "so good \\ud83d", "stars": NaN}')) == ["so good ?"]


def test_a_broken_line_is_left_out_with_a_remark(read):
    first, second = map(json.dumps, RECORDS)
    library = read("t.jsonl", f"{first}\n{first[:-9]}\n{second}\n{second}\n{second[:20]}")
    assert texts_of(library) == [SOUP, BREAD, BREAD]
    assert "2, from line 2" in " ".join(library.remarks())


@pytest.mark.parametrize(
    "content", [json.dumps(RECORDS, indent=1)[:-9], "{'text': 'python'}", "[]", "prose"]
)
def test_what_has_no_records_is_read_as_plain_text_with_a_remark(read, content):
    library = read("t.json", content)
    assert texts_of(library) == [content]
    assert "plain text" in library.remarks()[0]


@pytest.mark.parametrize("depth", [150, 900, 200_000])
@pytest.mark.parametrize(("opening", "closing"), ["[]", ('{"a":', "}")])
def test_deep_nesting_is_refused(read, depth, opening, closing):
    with pytest.raises(StudioError, match="nested more than"):
        read("t.json", opening * depth + '"soup"' + closing * depth)
