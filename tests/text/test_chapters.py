"""Chapters from headings and from structure, and what only looks like them."""

import pytest

from lmstudio.text.reading.chapters.numbers import read_number
from lmstudio.text.reading.gathering import in_memory
from tests.conftest import CORPORA
from tests.text.files import library_at, texts_of, zipped

PROSE = "It was a long day by the river, and nobody came to the ferry until the evening fell.\n" * 6


def labels(text):
    return [chapter.label for chapter in in_memory("t", text).outline]


def book(*headings, body=PROSE):
    return "".join(f"{heading}\n\n{body}\n" for heading in headings)


@pytest.mark.parametrize(
    ("number", "spellings"),
    [
        (1, "1st|I|One|First|premier|PREMIÈRE|Erstes|primero|первая|一|１"),
        (3, "iii|Third|troisième|Drittes|tercero|третья|三"),
        (8, "VIII|eighth|huitième|Achtes|octavo|восьмая"),
        (17, "Seventeenth|dix-sept|Siebzehntes|diecisiete|decimoséptimo|семнадцатая|十七"),
        (
            21,
            "twenty-first|vingt et unième|Einundzwanzigstes|vigésimo primero|двадцать первая|廿一",
        ),
        (40, "XL|Fortieth|quarante|Vierzigstes|cuadragésimo|сороковая|四十"),
        (96, "ninety six|quatre-vingt-seize|sechsundneunzig|noventa y seis|九六"),
        (113, "CXIII|one hundred and thirteen|一百十三|一百一十三|一一三"),
    ],
)
def test_a_number_in_any_spelling(number, spellings):
    assert {read_number(each)[0] for each in spellings.split("|")} == {number}


@pytest.mark.parametrize(
    "headings",
    [
        "Chapter 1|Chapter 2|Chapter 3",
        "CHAPTER THE FIRST|CHAPTER THE SECOND|CHAPTER THE THIRD",
        "Chapter Twenty|Chapter Twenty-One|Chapter Twenty Two",
        "CHAPITRE PREMIER|CHAPITRE II|CHAPITRE III",
        "Erstes Kapitel|Zweittes Kapitel|Drittes Kapitel",
        "1. Kapitel|2. Kapitel|3. Kapitel",
        "Capítulo primero|Capítulo II|Capítulo III",
        "Глава первая|Глава вторая|Глава третья",
        "第一回|第二回|第三回",
        "第１話|第２話|第３話",
        "一|二|三",
        "第一|第二|第三",
        "第一卷 风起 第一章|第一卷 风起 第二章",
        "I|II|III",
        "1|2|3",
        "One|Two|Three",
        "BOOK I|BOOK II|BOOK III",
        "Prologue|Chapter 1|Chapter 2|Epilogue",
        "CHAPTER I|CHAPTER II|CHAPTER THE LAST",
        "Chapitre Ier|Chapitre II|Chapitre dernier",
        "Das erste Kapitel|Das zweite Kapitel|Drittes und letztes Kapitel",
        "Erstes Hauptstück|Zweites Hauptstück|Letztes Hauptstück",
        "Cap. I|Cap. II|CAPÍTULO ÚLTIMO",
        "ГЛАВА I|ГЛАВА II|ГЛАВА ПОСЛЕДНЯЯ",
        "一章|二章|三章",
        "第一夜|第二夜|第三夜",
    ],
)
@pytest.mark.parametrize("has_contents", [False, True])
def test_headings_are_found_and_their_table_of_contents_is_not(headings, has_contents):
    headings = headings.split("|")
    contents = "A Tale\n\nContents\n\n" + "\n\n".join(headings) + "\n\n\n"
    text = contents * has_contents + book(*headings)
    found = in_memory("t", text).outline
    assert [chapter.label for chapter in found] == headings
    assert found[0].start == len(contents.encode()) * has_contents


@pytest.mark.parametrize(
    "headings",
    [
        "Chapter 1, in which we meet|Chapter 2, in which we part",
        "Глава первая, в которой герой уезжает|Глава вторая, в которой идёт дождь",
        "第一章中秋|第二章说书人",
        "Capítulo I. Que trata de la condición del famoso hidalgo|Capítulo II. De su salida",
    ],
)
def test_titles_that_read_like_sentences_with_the_contents_at_the_back(headings):
    headings = headings.split("|")
    found = in_memory("t", book(*headings) + "\n".join(headings) + "\n").outline
    assert [chapter.number for chapter in found] == [1, 2]


def test_a_title_is_told_from_its_number():
    text = book("I. A Scandal", "II. The League", "III. A Case") + book("# no heading")
    assert [c[2:5] for c in in_memory("t", text).outline][1] == (2, "II", "The League")
    text = book("第一回 宴桃园", "第二回　怒鞭督邮", "第二回　怒鞭督邮", "第三回议温明")
    assert [c.title for c in in_memory("t", text).outline] == ["宴桃园", "怒鞭督邮", "议温明"]


@pytest.mark.parametrize(
    "line",
    [
        "Chapter 2 was the one that she liked best.",
        "Chapter Two I read twice.",
        "Chapter 2, he said, is dull",
        "Chapter 7",
        "Chapter and verse",
        "第二回合，两人又战了起来",
        "第二回他没有来。",
        "and when she had read all of this she turned back to\nChapter 2. It was dull",
    ],
)
def test_a_sentence_is_no_heading(line):
    for one, two, three in (
        ("Chapter 1", "Chapter 2", "Chapter 3"),
        ("第一回", "第二回", "第三回"),
    ):
        text = book(one, line, two, three)
        assert [c.start for c in in_memory("t", text).outline][1] == len(book(one, line).encode())


def test_numbered_lists_and_pages_are_no_chapters():
    assert not labels(PROSE + "".join(f"{n}. Buy Milk\n\n" for n in range(1, 9)) + PROSE)
    assert not labels(book(*map(str, range(1, 9)), body=PROSE.lower()))
    assert not labels(book("Chapter 1"))
    assert not labels(book("1. All Hail", "3. Hark, Horses", "1. Let It Come", "2. Macbeth"))


def test_chapters_stay_distinct_when_their_numbers_start_again():
    first, second = book("Chapter I", "Chapter II"), book("Chapter I", "Chapter II")
    found = in_memory("t", f"PART ONE\n\n{first}PART TWO\n\n{second}").outline
    assert [(c.number, c.label) for c in found][1:3] == [
        (2, "PART ONE, Chapter II"),
        (3, "PART TWO, Chapter I"),
    ]
    assert labels(first + second)[2] == "Chapter I (2)"


def test_a_part_may_have_one_chapter_and_the_contents_may_list_the_parts():
    headings = ["BOOK I", "CHAPTER I-A MAN.", "BOOK II", "CHAPTER I Who Is It?", "CHAPTER II"]
    headings += ["CHAPTER III"]
    text = "".join(f"{each}\n\n{PROSE * each.startswith('C')}\n" for each in headings)
    found = in_memory("t", "\n".join(headings) + "\n\n" + text).outline
    assert [(c.part, c.title) for c in found[:2]] == [
        ("BOOK I", "A MAN."),
        ("BOOK II", "Who Is It?"),
    ]
    assert len(found) == 4
    long = "Que trata de la condición y ejercicio del famoso hidalgo don Quijote"
    assert labels(book(f"Capítulo I. {long}", f"Capítulo II. {long}")) == [
        "Capítulo I",
        "Capítulo II",
    ]


def test_a_long_preface_is_kept_and_a_title_page_is_not(tmp_path):
    for front, documents in (("A Tale\n\n", 2), (PROSE * 9 + "\n", 3)):
        (tmp_path / "t.txt").write_text(front + book("Chapter 1", "Chapter 2"))
        texts = texts_of(library_at(tmp_path / "t.txt", chapters=True))
        assert (len(texts), texts[-1]) == (documents, book("Chapter 2"))


TITLES = ["The Ferry", "A Storm", "Home"]
LINKS = "".join(f"<p>{title}</p>" for title in TITLES)


def epub(pages, **more):
    items = "".join(f'<item id="p{n}" href="{n}.xhtml"/>' for n in range(len(pages)))
    spine = "".join(f'<itemref idref="p{n}"/>' for n in range(len(pages)))
    return zipped(
        {"META-INF/container.xml": '<c><rootfile full-path="b.opf"/></c>'}
        | {"b.opf": f"<package>{items}{spine}</package>"}
        | {f"{n}.xhtml": f"<body>{page}</body>" for n, page in enumerate(pages)}
        | more
    )


def docx():
    def paragraph(text, style=""):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    body = [*map(paragraph, TITLES), *(paragraph(t, "Heading1") + paragraph(PROSE) for t in TITLES)]
    return zipped({"word/document.xml": f'<w:document xmlns:w="w">{"".join(body)}</w:document>'})


POINTS = "".join(
    f'<navPoint><navLabel><text>{t}</text></navLabel><content src="{2 * n + 1}.xhtml"/></navPoint>'
    for n, t in enumerate(TITLES)
)
STRUCTURED = {
    "t.html": f"<h1>A Tale</h1><h2>Contents</h2>{LINKS}"
    + "".join(f"<h2>{t}</h2><p>{PROSE}</p><h3>Later</h3><p>{PROSE}</p>" for t in TITLES),
    "t.md": book(*(f"## {title}" for title in TITLES)),
    "t.docx": docx(),
    "t.xml": f"<TEI><text><front><div>{LINKS}</div></front><body><div><head>Part 1</head>"
    + "".join(f'<div type="chapter"><head>{t}</head><p>{PROSE}</p></div>' for t in TITLES)
    + "</div></body><back><div><p>Notes</p></div></back></text></TEI>",
    "headings.epub": epub([LINKS, *(f"<h1>{t}</h1><p>{PROSE}</p>" for t in TITLES)]),
    "contents.epub": epub(
        [LINKS, *(page for t in TITLES for page in (f"<p>{t}</p><p>{PROSE}</p>", PROSE))],
        **{"toc.ncx": f"<ncx><navMap>{POINTS}</navMap></ncx>"},
    ),
}


@pytest.mark.parametrize("name", STRUCTURED)
def test_chapters_from_the_structure_of_a_file(tmp_path, name):
    content = STRUCTURED[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    library = library_at(tmp_path / name, chapters=True)
    assert list(library.documents.field("chapter").names) == TITLES
    for title, text in zip(TITLES, texts_of(library), strict=True):
        assert text.startswith(f"{title}\n\nIt was")
        assert text.strip().endswith("fell.")


@pytest.mark.skipif(not CORPORA.exists(), reason="needs the reference corpora")
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("sanguo_utf8.txt", 120),
        ("sanguo_gbk.txt", 120),
        ("de_effi_briest_latin1.txt", 36),
        ("ja_i_am_a_cat.txt", 11),
        ("timemachine_d2l.txt", 13),  # these three with their epilogue
        ("timemachine_pg35.txt", 17),
        ("formats/timemachine_pg35.htm", 17),
        ("formats/alice_pg11.epub", 12),
        ("tinyshakespeare.txt", 0),
        ("names.txt", 0),
    ],
)
def test_real_books(name, count):
    found = library_at(CORPORA / name).files[0].outline
    assert [chapter.number for chapter in found] == list(range(1, count + 1))
