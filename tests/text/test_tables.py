"""Delimited text and workbooks."""

import datetime
import io
import json
import random

import openpyxl
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.text.reading.formats.tables import text_column
from lmstudio.text.reading.formats.tables import workbook as workbooks
from tests.text.files import INPUTS, as_csv, groups_of, library_at, texts_of, zipped

TEXTS = [
    'Le café était très bon; "parfait", même',
    "Crème brûlée trop sucrée,\nhélas | dommage",
    "À côté de l’hôtel, déjà fermé",
]
TABLE = [["id", "stars", "avis"], *([n, n % 2 + 4, text] for n, text in enumerate(TEXTS))]
SOUP, BREAD = "The soup was warm and good", "Cold bread, and a long wait"


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def repeated_row():
    cell = f"<table:table-cell><text:p>{'a' * 1000}</text:p></table:table-cell>"
    row = f'<table:table-row table:number-rows-repeated="99999">{cell}</table:table-row>'
    return zipped({"content.xml": row})


def repeated_string():
    strings, sheet = f"<si><t>{'a' * 30_000}</t></si>", '<c t="s"><v>0</v></c>' * 3000
    return zipped({"xl/sharedStrings.xml": strings, "xl/worksheets/sheet1.xml": sheet})


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_the_same_however_it_was_saved(read, separator, newline, encoding):
    text = as_csv(TABLE, delimiter=separator, lineterminator="\n").replace("\n", newline)
    library = read("t.CSV", text.encode(encoding), group="Stars")
    assert (texts_of(library), groups_of(library)) == (TEXTS, ["4", "5", "4"])


@pytest.mark.parametrize("seed", range(40))
def test_any_cells_come_back_whatever_stands_around_them(read, seed):
    chance = random.Random(seed)
    parts = [
        "soup",
        "warm",
        "the",
        " ",
        " ",
        ", ",
        ";",
        '"',
        '""',
        "\n",
        "\t",
        "|",
        "\\",
        "图书",
        "5",
    ]
    texts = [f"We {''.join(chance.choices(parts, k=chance.randint(0, 12)))} ate" for _ in range(12)]
    order = chance.sample(range(3), 3)
    rows = [["id", "date", "text"], *([n, f"2024-01-{n + 1:02}", t] for n, t in enumerate(texts))]
    rows = [[row[place] for place in order] for row in rows]
    for _ in range(chance.randint(0, 3)):
        rows.insert(chance.randrange(len(rows) + 1), chance.choice([[], ["", "", ""]]))
    title = chance.choice(
        [[], [["Reviews"]], [["Made on", "2024-02-01"], []], [["All, sorted", "", ""]]]
    )
    dialect = {"delimiter": chance.choice(",;\t|"), "quoting": chance.choice([0, 1])}
    assert texts_of(read("t.csv", as_csv(title + rows, **dialect))) == texts


@pytest.mark.parametrize(
    "content",
    [
        f'sep=;\nid;text\n1;{SOUP}\n2;"{BREAD}"',
        f',review,label\n0,{SOUP},1\n1,"{BREAD}",0\n',
        f"ham\t{SOUP}\nspam\t{BREAD}\n",
        f'"0","14678","Mon Apr 06","ann","{SOUP}"\n"4","14679","Mon Apr 06","ben","{BREAD}"\n',
        f'Timestamp,What did you think of the food?\n1/2/24 9:00,{SOUP}\n1/2/24 9:05,"{BREAD}"',
        f'Id,Score,Summary,Text\n1,5,Good soup all round,{SOUP}\n2,1,Not again for me,"{BREAD}"',
        f"id, text\n1, {SOUP}\n2, {BREAD}\n",
        f'id, text, stars\n1, "{SOUP}", 5\n2, "{BREAD}", 1\n',
        f"text\n{SOUP}\n{BREAD}\n",
        f'# exported 2024-01-05\n# rows: 2\nid,text\n1,{SOUP}\nid,text\n2,"{BREAD}"\nTotal,\n',
        f'id,text,url\n1,{SOUP},https://example.org/a/long/address/of/a/page\n2,"{BREAD}",\n',
        f'编号,评分,评论内容\n1,5,{SOUP}\n2,1,"{BREAD}"\n',
        f'Id,Q1\nId,And the food?\n{{"ImportId":1}},{{"ImportId":2}}\n1,{SOUP}\n2,"{BREAD}"',
        f'id,text,,\n1,{SOUP},,\n2,"{BREAD}",,\n,,,\n',
    ],
    ids=[
        *("separator line", "index", "no header", "all quoted", "form", "summary", "typed"),
        *("spaced", "one column", "comments", "addresses", "chinese", "survey", "padded"),
    ],
)
def test_exports_of_many_programs_give_their_text(read, content):
    assert texts_of(read("t.csv", content)) == [SOUP, BREAD]


@pytest.mark.parametrize(
    "header", [[], ["name"], ["Name"], ["姓名"], ["Pupils of 2024", "", "name"]]
)
def test_one_column_of_names_is_a_list(read, header):
    names = ["Ada", "Bo", "Mary Ann", "José", "O'Neil", "李明"]
    assert texts_of(read("t.csv", "\n".join(header + names))) == names


def test_a_quotation_mark_that_is_never_closed_swallows_no_rows(read):
    library = read("t.csv", f'id,text\n1,"{SOUP}\n2,Tea was fine\n3,"{BREAD}"\n')
    assert texts_of(library) == [SOUP, "Tea was fine", BREAD]
    assert "line 2" in " ".join(library.remarks())
    tabs = read("t.tsv", 'id\ttext\n1\t"Fine," she said\n2\ta 5" nail\n')
    assert texts_of(tabs) == ['"Fine," she said', 'a 5" nail']


def test_rows_with_too_many_cells_are_remarked_on(read):
    rows = f"1,{SOUP},5\n" * 5 + f"2,{BREAD},1\n"
    assert "more cells" in " ".join(read("t.csv", "id,text,stars\n" + rows).remarks())


def test_a_cell_may_hold_a_book(read):
    book = "A line of the book.\n" * 20_000 + "End"
    assert texts_of(read("t.csv", as_csv([["id", "text"], [1, book], [2, SOUP]]))) == [book, SOUP]


def test_an_unclear_column_gives_plain_text_and_a_remark_with_the_candidates(read):
    content = f'id,lunch,dinner\n1,{SOUP},"{BREAD}"\n2,"{BREAD}",{SOUP}\n'
    library = read("t.csv", content)
    assert texts_of(library) == [content]
    assert "“lunch”, “dinner”" in library.remarks()[0]
    assert texts_of(read("t.csv", content, column="DINNER")) == [BREAD, SOUP]
    assert texts_of(read("t.csv", content, column="2")) == [SOUP, BREAD]
    plain = read("t.csv", content, plain=True)
    assert (texts_of(plain), plain.remarks()) == ([content], [])


@pytest.mark.parametrize("option", ["column", "group"])
def test_a_column_that_is_not_there_is_refused_with_those_that_are(read, option):
    with pytest.raises(StudioError, match=rf"no \w+ “nope”.*“id”, “stars”.*--{option}"):
        read("t.csv", as_csv(TABLE), **{option: "nope"})


def test_a_table_saved_as_txt_is_remarked_on_and_read_once_its_column_is_named(read):
    content = as_csv(TABLE, delimiter="\t").replace("\nhélas", "").encode("utf-16")
    assert "looks like a table" in read("t.txt", content).remarks()[0]
    assert texts_of(read("t.txt", content, column="avis"))[0] == TEXTS[0]
    assert "not used" in read("t.txt", "Only prose.", column="avis").remarks()[0]


def test_groups_are_shared_between_files_and_count_upwards(save, tmp_path):
    save("a.csv", "text,stars\nsoup,10\ntea, 9 \ncake,\n")
    save("b.jsonl", '{"text": "bread", "stars": 9}')
    library = library_at(tmp_path, column="text", group="stars")
    assert library.documents.group_names == ("9", "10", "(blank)")
    assert groups_of(library) == ["10", "9", "(blank)", "9"]
    assert groups_of(library_at(tmp_path, column="text")) == ["a.csv"] * 3 + ["b.jsonl"]


@pytest.mark.parametrize("name", ["titled.xls", "titled.ods"])
def test_older_and_open_workbooks_are_read(name):
    library = library_at(INPUTS / name, group="stars")
    assert texts_of(library) == ["Warm soup, café", "冷たいパン\nand tea"]
    assert groups_of(library) == ["5", "1"]


def test_sheets_with_the_text_column_are_read_and_the_others_are_named(read):
    day = datetime.datetime(2024, 1, 5)
    data = workbook(
        about=[["Made by", "the shop"]],
        first=[
            [],
            [None, "Reviews"],
            [],
            [None, "day", "text"],
            [None, day, SOUP],
            [],
            [None, day, 42],
        ],
        second=[["text", "day"], ["Tea_x000D_\nand cake", 4.5]],
        hidden=[["text", "day"], ["Unseen", 1]],
    )
    library = read("t.xlsx", data, group="day")
    assert texts_of(library) == [SOUP, "42", "Tea\nand cake"]
    assert groups_of(library) == ["2024-01-05", "2024-01-05", "4.5"]
    assert "“about”" in " ".join(library.remarks())


def test_a_workbook_as_plain_text_has_a_line_to_a_row(read):
    assert texts_of(read("t.xlsx", workbook(a=[["a", 1], [], ["b"]]), plain=True)) == ["a\t1\nb\n"]


def test_delimited_text_that_calls_itself_a_workbook_is_read(read):
    assert texts_of(read("t.xls", as_csv(TABLE, delimiter="\t"))) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.xlsx", lambda: workbook(a=TABLE)[:900], "not a complete workbook"),
        ("locked.xlsx", lambda: b"\xd0\xcf\x11\xe0" + bytes(2000), "locked"),
        ("cut.xls", lambda: (INPUTS / "titled.xls").read_bytes()[:1500], "not a complete"),
        ("tight.xlsx", lambda: zipped({"xl/a.xml": bytes(60_000_000)}), "unpacks to"),
        ("repeated.ods", repeated_row, "unpacks to"),
        ("repeated.xlsx", repeated_string, "unpacks to"),
        ("wide.csv", lambda: "a," * 20_000 + "\n" + "b," * 20_000, "columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_table_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(StudioError, match=cause):
        read(name, content())


@pytest.mark.parametrize("corner", ["CL1048576", "XFD1048576", "C900000", "XFD9000"])
def test_a_stray_cell_costs_no_memory(read, monkeypatch, corner):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in TABLE:
        book.active.append(row)
    book.active[corner] = "stray"
    book.save(data)
    spans, grid = [], workbooks._grid
    monkeypatch.setattr(workbooks, "_grid", lambda s: spans.append(s.height * s.width) or grid(s))
    assert texts_of(read("t.xlsx", data.getvalue(), column="avis"))[:3] == TEXTS
    assert spans[0] <= 20


def test_a_wide_table_is_judged_from_few_rows(read, monkeypatch):
    rows = [["text", *(f"c{n}" for n in range(9999))], *[[SOUP, *["7"] * 9999]] * 60]
    judged, letters = [], text_column._letters
    monkeypatch.setattr(text_column, "_letters", lambda cell: judged.append(0) or letters(cell))
    assert texts_of(read("t.csv", as_csv(rows))) == [SOUP] * 60
    assert len(judged) <= 10 * 10_000


ANSWERS = [SOUP, BREAD, "Tea was fine, and so was the cake", "We will come again next week"]


@pytest.mark.parametrize(
    "stamp", ["6/13/2023 18:05:15", "2023/06/13 6:05:15 午後 GMT+9", "2023/06/13 下午 6:05:15"]
)
@pytest.mark.parametrize(
    "header",
    [
        [["タイムスタンプ", "Number", "Tell us about your meal. Please be specific."]],
        [["StartDate", "Progress", "Q2"], ["Date de début", "Progression", "Et le repas ?"]],
        [["Start Date", "Respondent ID", "And the food?"], ["", "", "Open-Ended Response"]],
        [["Startdatum", "Befragten-ID", "Und das Essen?"], ["", "", "Offene Antwort"]],
        [["when", "age", "text"], ["t", "c", "s"], ["", "", "meta include=True"]],
        [["when", "age", "text"], ["time", "continuous", "string"], ["", "", ""]],
    ],
    ids=["forms", "qualtrics", "surveymonkey", "translated", "orange", "orange without roles"],
)
def test_no_row_of_a_header_is_an_answer(read, header, stamp):
    rows = header + [[stamp, n, text] for n, text in enumerate(ANSWERS)]
    assert texts_of(read("t.csv", as_csv(rows))) == ANSWERS


def test_a_first_row_with_gaps_is_no_header(read):
    rows = [
        ["age", "stars", "text"],
        ["", "NA", "Soup?"],
        *([n, n, t] for n, t in enumerate(ANSWERS)),
    ]
    assert texts_of(read("t.csv", as_csv(rows))) == ["Soup?", *ANSWERS]


def test_a_missing_answer_is_no_text_but_a_quoted_one_is(read):
    content = f'region,comment\nNA,{SOUP}\nEU,NA\nEU,"NA"\nEU,"EU,NA,""NA"",Asia"\n'
    library = read("t.csv", content, group="region")
    assert texts_of(library) == [SOUP, "NA", 'EU,NA,"NA",Asia']
    assert groups_of(library)[0] == "NA"


@pytest.mark.parametrize("separator", ",\t")
def test_two_stray_quotation_marks_swallow_no_rows(read, separator):
    texts = ["Soup", '"Warm soup', "Cold bread", "Hot tea", 'A nail of 5"', "Cake"]
    rows = ["id;text;label", *(f"{n};{text};keep" for n, text in enumerate(texts))]
    found = texts_of(read("t.tsv", "\n".join(rows).replace(";", separator)))
    assert [text.strip('"') for text in found] == [text.strip('"') for text in texts]


def test_html_in_cells_goes_and_what_only_looks_like_it_stays(read):
    typed = ["if a<b and c>d use a <div>", "R&D &nothing; <3 <unk>"]
    cells = ['<p>See <a href="x">caf&eacute;</a>s</p><p>1 &lt; 2</p>', *typed]
    content = json.dumps([{"text": cell} for cell in cells])
    assert texts_of(read("t.json", content)) == ["See cafés\n\n1 < 2", *typed]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "page",
    [
        "<html><style>td {}</style><table><tr><td><table><tr><td colspan=2>Report</td></tr>"
        "<tr><th>shop<th>text<tr><td rowspan=2>Quay<td>Warm <b>soup</b><br>and tea<tr><td>Café"
        "</table></table>",
        '<?xml version="1.0"?><Workbook><Worksheet><Table><Row><Cell><Data>shop</Data></Cell>'
        "<Cell><Data>text</Data></Cell></Row><Row><Cell><Data>Quay</Data></Cell><Cell><Data>"
        'Warm soup&#10;and tea</Data></Cell></Row><Row><Cell ss:Index="2"><Data>Café</Data></Cell>'
        "</Row></Table></Worksheet></Workbook>",
    ],
    ids=["html", "excel 2003"],
)
def test_a_web_page_that_calls_itself_a_workbook_is_read(read, page, encoding):
    assert texts_of(read("t.xls", page.encode(encoding))) == ["Warm soup\nand tea", "Café"]
