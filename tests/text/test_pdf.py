import pytest

from tests.support import corpus_at, tokens_of
from tests.text.files import pdf_with, stream, texts_of


def page(*lines):
    """Each line is its height above the foot of the page, and its text."""
    return b"".join(b"BT /F 12 Tf 20 %d Td (%s) Tj ET " % line for line in lines)


def mapped(characters):
    """A font in which the letters A, B, C and so on stand for these."""
    pairs = (
        b"<%02X> <%s>" % (65 + n, c.encode("utf-16-be").hex().encode())
        for n, c in enumerate(characters)
    )
    table = b"begincmap %d beginbfchar %s endbfchar endcmap" % (len(characters), b" ".join(pairs))
    return {"font": b"/ToUnicode 3 0 R", "extra": stream(table)}


@pytest.fixture
def words(read):
    return lambda *pages, **font: " ".join(
        texts_of(read("t.pdf", pdf_with(*pages, **font)))[0].split()
    )


def test_the_documents_own_spelling_decides_on_a_hyphen_at_a_line_end(words):
    first = page((300, b"A long-term plan to cooperate is long-"), (286, b"term, so we co-"))
    assert words(first, page((300, b"operate now."))) == (
        "A long-term plan to cooperate is long-term, so we cooperate now."
    )


def test_heads_that_alternate_and_feet_with_numbers_are_left_out(words):
    bodies = [b"Rain fell", b"on the", b"hill and", b"the sea", b"all day", b"long."]
    pages = [
        page((380, [b"A History", b"Ann Miller"][n % 2]), (300, body), (20, b"Page %d of 6" % n))
        for n, body in enumerate(bodies, 1)
    ]
    assert words(*pages) == "Rain fell on the hill and the sea all day long."


def test_an_accent_that_is_drawn_over_a_letter_joins_it(words):
    content = b"BT /F 12 Tf 20 300 Td [(Se\\230) 440 (nor, voil\\140) 440 (a \\140x)] TJ ET"
    assert words(content) == "Señor, voilà `x"


def test_look_alike_and_control_characters_become_what_was_meant(words):
    assert words(page((300, b"ABCDE")), **mapped("⼈⻓\x03ﬁ\x07")) == "人长fi"


def test_an_arabic_ligature_is_read_in_its_order(words):
    assert words(page((300, b"ABC")), **mapped(["م", "لا", "س"])) == "سلام"


def test_a_japanese_word_may_run_over_a_line_end(save):
    path = save("t.pdf", pdf_with(page((300, b"ABC"), (286, b"DEFG")), **mapped("私は図書館へ。")))
    assert "図書館" in tokens_of(corpus_at(path, tokens="word"))
