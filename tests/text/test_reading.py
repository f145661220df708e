import gzip
import os
import subprocess
import sys
import unicodedata
import zipfile

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.export.script import MAKER
from lmstudio.text.fitting import Erased
from lmstudio.text.reading import archives, sources
from lmstudio.text.reading.formats import plain
from tests.support import corpus_at, corpus_of, tokens_of
from tests.text.files import library_at, texts_of, zipped

FRENCH = (
    "Le garçon a mangé une crème brûlée près de la fenêtre.\nOù est l’hôtel ? À côté du café.\n" * 3
)
CHINESE = "我们喜欢语言，也喜欢在早上读书。\n今天的天气很好，大家都去公园散步了。\n" * 3


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding", "form"),
    [
        (FRENCH, "utf-8", "NFC"),
        (FRENCH, "utf-8", "NFD"),
        (FRENCH, "utf-8-sig", "NFC"),
        (FRENCH, "utf-16", "NFC"),
        (FRENCH, "cp1252", "NFC"),
        (FRENCH, "mac-roman", "NFC"),
        (CHINESE, "gbk", "NFC"),
    ],
    ids=lambda value: value[:9],
)
def test_one_text_saved_in_many_ways_reads_the_same(tmp_path, text, encoding, form, newline):
    data = unicodedata.normalize(form, text).replace("\n", newline).encode(encoding)
    corpus = corpus_at(saved(tmp_path / "t.txt", data))
    assert "".join(tokens_of(corpus)) == text
    assert data.decode(corpus.library.files[0].encoding) == data.decode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_come_late_in_a_large_file_are_read(tmp_path, encoding):
    text = "No accent in a line.\n" * 20_000 + FRENCH * 9
    corpus = corpus_at(saved(tmp_path / "t.txt", text.encode(encoding)))
    assert "".join(tokens_of(corpus)) == text


def test_accents_beyond_what_the_detector_reads_are_utf8_or_remarked_on(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "_SAMPLE_BYTES", 1000)
    text = "No accent in a line.\n" * 200 + FRENCH
    assert "".join(tokens_of(corpus_at(saved(tmp_path / "t.txt", text.encode())))) == text
    library = corpus_at(saved(tmp_path / "t.txt", text.encode("cp1252"))).library
    assert "choose another encoding" in library.remarks()[0]


def test_chinese_is_read_and_printed_under_the_c_locale(tmp_path):
    path = saved(tmp_path / "t.txt", CHINESE.encode("gbk"))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "lmstudio", "stats", path, "--top", "99"]
    assert "喜欢" in subprocess.check_output(command, env=environment).decode()


def test_the_user_can_choose_the_encoding(tmp_path):
    path = saved(tmp_path / "t.txt", "café".encode("mac-roman"))
    assert "".join(tokens_of(corpus_at(path, encoding="mac-roman"))) == "café"
    with pytest.raises(StudioError, match=r"not valid utf-8.*--encoding"):
        corpus_at(path, encoding="utf-8")
    with pytest.raises(StudioError, match="not a known encoding"):
        corpus_at(path, encoding="base64")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_after_a_megabyte_is_read(tmp_path, encoding):
    path = saved(tmp_path / "t.txt", ("we sat in the sun. " * 56_000 + "café").encode(encoding))
    corpus = corpus_at(path, tokens="whitespace")
    assert corpus.types.tokens[corpus.ids[-1]] == "café"


@pytest.mark.skipif(os.name == "nt", reason="links need special rights there")
def test_a_messy_folder_gives_its_texts_and_names_what_is_skipped(tmp_path):
    folder = tmp_path / "pile"
    for name in ("b10.txt", "B2.TXT", "deep/er/a.txt"):
        saved(folder / name, b"good text")
    saved(folder / "empty.txt", b"")
    saved(folder / "picture.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    saved(folder / ".hidden", b"secret")
    (folder / "loop").symlink_to(folder)
    (folder / "self").symlink_to(folder / "self")
    library = corpus_at(folder).library
    assert [document.name for document in library.files] == [
        "B2.TXT",
        "b10.txt",
        "deep/er/a.txt",
    ]
    reasons = {skipped.name: skipped.reason for skipped in library.skipped}
    assert reasons.keys() == {"empty.txt", "picture.txt", ".hidden", "loop", "self"}
    assert "empty" in reasons["empty.txt"]
    assert "not hold text" in reasons["picture.txt"]
    assert "hidden" in reasons[".hidden"]
    assert "already listed" in reasons["loop"]


def test_many_tiny_files_are_read_in_natural_order(tmp_path):
    for number in range(2500):
        (tmp_path / f"{number}.txt").write_bytes(b"w%d" % number)
    assert tokens_of(corpus_at(tmp_path, tokens="whitespace")) == [f"w{n}" for n in range(2500)]


@pytest.mark.parametrize("text", [CHINESE, CHINESE + "www"], ids=["all", "nearly all"])
def test_a_cleaning_that_erases_the_text_offers_another(text):
    with pytest.raises(Erased, match=r"erases.*--clean letters"):
        corpus_of(text, clean="textbook")


def test_a_large_file_on_one_line_is_counted_whole(tmp_path):
    path = saved(tmp_path / "t.txt", b"one two three four. " * 2_500_000)
    corpus = corpus_at(path, tokens="word", clean="textbook")
    assert corpus.counts.tolist() == [0] + [2_500_000] * 4


def test_a_file_past_the_limit_is_refused_before_reading(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(sources.SIZE_LIMIT + 1)
    with pytest.raises(StudioError, match=r"limit of 1\.2 GB"):
        corpus_at(tmp_path)


def test_the_limit_counts_what_an_archive_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "SIZE_LIMIT", 100_000)
    saved(tmp_path / "a.gz", gzip.compress(b"a " * 60_000))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a " * 60_000)
    for name in ("a.gz", "a.zip"):
        with pytest.raises(StudioError, match="after unpacking"):
            corpus_at(tmp_path / name)


def test_archives_hold_any_format_and_a_broken_one_is_listed(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ZIP", "w") as archive:
        archive.writestr("2.html.gz", gzip.compress(b"<p>two</p>"))
        archive.writestr("1.txt", "one")
        archive.writestr("__MACOSX/._1.txt", "junk")
    saved(tmp_path / "cut.gz", gzip.compress(b"three" * 99)[:-9])
    corpus = corpus_at(tmp_path, tokens="word")
    assert tokens_of(corpus) == ["one", "two"]
    assert [s.name for s in corpus.library.skipped] == ["a.ZIP/__MACOSX/._1.txt", "cut"]


def test_boilerplate_is_dropped_by_default_with_a_remark():
    book = (
        "Licence words\n*** START OF THE PROJECT GUTENBERG EBOOK A LONG\nTITLE ***\nThe story.\n"
        "End of the Project Gutenberg EBook of A\n*** END OF THIS PROJECT GUTENBERG EBOOK ***\n"
        "More\n"
    )
    corpus = corpus_of(book)
    assert "".join(tokens_of(corpus)) == "The story.\n"
    assert "licence were left out" in corpus.remarks()[0]
    assert "".join(tokens_of(corpus_of(book, strip_boilerplate=False))) == book
    assert "".join(tokens_of(corpus_of(book, clean="textbook"))).startswith("licence words")
    assert corpus_of("Plain.").remarks() == []


def test_books_that_were_joined_all_keep_their_stories():
    book = "Legal\n*END*THE SMALL PRINT! FOR ETEXTS*END*\n{}\nEnd of Project Gutenberg's Etext\n"
    assert tokens_of(corpus_of(book.format("a") + book.format("b"), tokens="word")) == ["a", "b"]


def test_real_books_lose_their_licence_and_credits_in_any_format(corpora):
    for name in ("formats/alice_pg11.epub", "formats/timemachine_pg35.htm", "timemachine_pg35.txt"):
        (text,) = texts_of(library_at(corpora / name))
        assert "Literary Archive" not in text
        assert len(text) > 140_000
    (cat,) = texts_of(library_at(corpora / "ja_i_am_a_cat.txt"))
    assert cat.startswith("一\n\n\u3000吾輩は猫である。")
    assert cat.rstrip().endswith("ありがたいありがたい。")


@pytest.mark.parametrize("pack", [lambda text: zipped({"a.txt": text}), gzip.compress])
def test_archives_in_an_archive_count_against_the_outer_one(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archives, "_SAFE_SIZE", 500_000)
    inner = pack(b"a " * 200_000)
    ending = "zip" if inner.startswith(b"PK") else "gz"
    saved(tmp_path / "bomb.zip", zipped({f"{n}.{ending}": inner for n in range(20)}))
    saved(tmp_path / "one.zip", zipped({f"1.{ending}": inner}))
    library = library_at(tmp_path)
    assert [file.name[:7] for file in library.files] == ["one.zip"]
    assert [(s.name, "unpacks to" in s.reason) for s in library.skipped] == [("bomb.zip", True)]


def test_an_exported_script_and_its_text_are_skipped_in_a_folder(tmp_path):
    saved(tmp_path / "model.py", f"# {MAKER}\nimport torch\n".encode())
    saved(tmp_path / "model.text.pt", b"PK")
    saved(tmp_path / "mine.py", b"import torch\n")
    assert [file.name for file in library_at(tmp_path).files] == ["mine.py"]


def test_the_samples_are_there():
    assert corpus_at("sample:stories").library.characters > 120_000
    assert corpus_at("sample:python").library.characters > 300_000
    assert corpus_at("sample:names").library.looks_like_a_list()
    assert not corpus_at("sample:chinese").library.looks_like_a_list()
    assert not corpus_at("sample:stories").library.looks_like_a_list()


def test_wrapped_chinese_prose_is_no_list_but_short_names_in_any_script_are():
    assert not corpus_of((CHINESE.replace("\n", "")[:38] + "\n") * 30).library.looks_like_a_list()
    for name in ("诸葛亮", "Анна Каренина", "रग्घू महतो"):
        assert corpus_of(f"{name}\n" * 30).library.looks_like_a_list()


def test_every_reference_corpus_reads(corpora):
    library = corpus_at(corpora, max_tokens=1).library
    assert library.skipped == ()
    texts = {document.name: b"".join(document.blocks).decode() for document in library.files}
    assert "Kurfürst" in texts["de_effi_briest_latin1.txt"]
    assert "话说天下大势" in texts["sanguo_gbk.txt"]
    assert "Alice was beginning to get very tired" in texts["formats/alice_pg11.epub"]
    assert "Walking on imported air" in texts["formats/single-paragraph.docx"]
    assert "Lorem ipsum dolor sit amet" in texts["formats/002-trivial-libre-office-writer.pdf"]


def test_a_stray_byte_costs_one_character_once_the_encoding_is_chosen(tmp_path):
    path = saved(tmp_path / "t.txt", CHINESE.encode() + b"\xe9 " + CHINESE.encode())
    assert "".join(tokens_of(corpus_at(path, encoding="utf-8"))) == f"{CHINESE}� {CHINESE}"


def test_a_stray_byte_in_chinese_is_never_silent(tmp_path):
    path = saved(tmp_path / "t.txt", CHINESE.encode() + b"\xe9 " + CHINESE.encode())
    saved(tmp_path / "good.txt", CHINESE.encode("gbk"))
    library = library_at(tmp_path)
    assert [file.name for file in library.files] == ["good.txt"]
    assert library.skipped[0].readings["utf-8"] == CHINESE.split()[0]
    assert "Places: 1." in corpus_at(path, encoding="utf-8").library.remarks()[0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["小说/第一章.txt", "小说/第二章.txt"]),
        ("gbk", ["红楼梦.txt"]),
        ("cp932", ["吾輩は猫である.txt", "資料/メモ.txt"]),
        ("cp850", ["Übersicht der Bücher.txt"]),
    ],
)
def test_names_in_a_zip_from_windows_are_read_in_their_code_page(tmp_path, encoding, names):
    raw = [name.encode(encoding) for name in names]
    stand_ins = [str(n).ljust(len(name), "#") for n, name in enumerate(raw)]
    data = zipped(dict.fromkeys(stand_ins, "soup"))
    for stand_in, name in zip(stand_ins, raw, strict=True):
        data = data.replace(stand_in.encode(), name)
    files = corpus_at(saved(tmp_path / "a.zip", data)).library.files
    assert {file.name for file in files} == {f"a.zip/{name}" for name in names}


def test_small_print_in_any_of_its_forms_is_boilerplate():
    book = (
        "Legal words\n***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\nMore\n"
        "*END THE SMALL PRINT! FOR PUBLIC DOMAIN EBOOKS*Ver.02/11/02*END*\nThe story.\n"
        "End of Project Gutenberg's Etext of A\n"
    )
    assert "".join(tokens_of(corpus_of(book, strip_boilerplate=True))) == "The story.\n"
