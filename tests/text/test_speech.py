"""Subtitles and chats."""

import random

import pytest

from tests.text.files import groups_of, library_at, texts_of, zipped

SPOKEN = "Où est le café ?\n- À côté de l’hôtel.\n1984\nDéjà fermé, hélas.\n"
SRT = """1
00:00:01,000 --> 00:00:02,500 X1:10 X2:20 Y1:1 Y2:2
{\\an8}<font color="#ff0000"><i>Où est le café ?</i></font>
- À côté de l’hôtel.

2
00:00:03,000 --> 00:00:04,000
1984


3
0:00:05.0-->0:00:06.0
<B>Déjà</B> fermé, hélas."""
VTT = """WEBVTT - a film
Kind: captions

STYLE
::cue { color: red }

NOTE a remark
on two lines

opening
00:01.000 --> 00:02.500 align:start position:10%
<v.loud Anne Marie>Où est <c.red>le café</c> ?</v>
- &Agrave; c&#244;té de l’hôtel.

NOTE more

00:00:03.000 --> 00:00:04.000
<ruby>1984<rt>year</rt></ruby>

last one
00:05.000 --> 00:06.000
Déjà <00:05.500><lang fr>fermé</lang>, hélas.
"""
ASS = r"""[Script Info]
Title: Not speech
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Default,Arial,20

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,Déjà {\k20}fermé,\hhélas.
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,Not shown
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Anne,0,0,0,,{\pos(1,2)}Où est le café ?\N- À côté de l’hôtel.
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 100 0{\p0}
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,1984
Dialogue: 1,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\blur3}1984
"""  # noqa: E501
SBV = "0:00:01.000,0:00:02.500\n" + SPOKEN.replace("1984", "\n0:00:03.000,0:00:04.000\n1984")
FILMS = {"srt": SRT, "vtt": VTT, "ass": ASS, "sbv": SBV}


@pytest.mark.parametrize("ending", FILMS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_subtitles_give_their_speech_however_they_were_saved(read, ending, newline, encoding):
    data = FILMS[ending].replace("\n", newline).encode(encoding)
    assert texts_of(read(f"film.{ending}", data)) == [SPOKEN]


@pytest.mark.parametrize("seed", range(10))
def test_any_speech_comes_back_from_between_the_cues(read, seed):
    chance = random.Random(seed)
    lines = ["42", "a < b and c > d", "At 10:00:00 sharp", "NOTE this", "R&D", "{sic}", "好", "<3"]
    cues = [chance.choices(lines, k=chance.randint(1, 3)) for _ in range(20)]
    content = "".join(
        f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n"
        + "\n".join(cue)
        + "\n" * chance.randint(2, 3)
        for n, cue in enumerate(cues, 1)
    )
    assert texts_of(read("t.srt", content)) == ["".join(f"{line}\n" for c in cues for line in c)]


def test_automatic_captions_that_roll_upwards_are_counted_once(read):
    content = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nopen<00:00.500><c> the</c>\n\n"
        "00:02.000 --> 00:02.010\nopen the\n \n\n"
        "00:02.010 --> 00:04.000\nopen the\nred<00:03.000><c> door</c>\n"
    )
    assert texts_of(read("t.vtt", content)) == ["open the\nred door\n"]


@pytest.mark.parametrize("ending", FILMS)
def test_subtitles_without_cues_are_plain_text_with_a_remark(read, ending):
    library = read(f"t.{ending}", "Only prose.")
    assert texts_of(library) == ["Only prose."]
    assert "No subtitles" in library.remarks()[0]


@pytest.mark.parametrize(
    ("stamp", "media"),
    [
        ("3/12/24, 6:05\u202fPM - ", "<Media omitted>"),
        ("[12/03/2024, 18:05:01] ", "\u200eimage omitted"),
        ("\u200e[3/12/24, 6:05:01\u202fPM] ", "\u200e<attached: 00000012-PHOTO-2024-03-12.jpg>"),
        ("12/03/2024,\u00a018:05\u00a0-\u00a0", "null"),
        ("12.03.24, 18:05 - ", "<Medien ausgeschlossen>"),
        ("[12.03.24, 18:05:01] ", "\u200eBild weggelassen"),
        ("12/3/24, 6:05 p. m. - ", "<Multimedia omitido>"),
        ("12/03/2024 à 18:05 - ", "<Médias omis>"),
        ("12/03/2024 18.05 - ", "IMG-20240312-WA0001.jpg (file terlampir)"),
        ("2024/3/12 下午6:05 - ", "<省略影音内容>"),
        ("[2024/3/12 晚上6:05:01] ", "\u200e图像已忽略"),
        ("2024/03/12 18:05 - ", "<メディアなし>"),
        ("2024. 3. 12. 오후 6:05 - ", "<미디어 파일 제외됨>"),
        ("2024-03-12, 6:05 p.m. - ", "This message was deleted"),
        ("١٢\u200f/٣\u200f/٢٠٢٤، ٦:٠٥ م - ", "<تم استبعاد الوسائط>"),
    ],
)
def test_a_chat_from_any_phone_gives_its_messages(read, stamp, media):
    lines = [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        'Anna changed the subject to "Plans: March"',
        "Anna: see you at 8: the usual place\n\nbring 12/03/2024 notes",
        f"李明: {media}",
        "\u202a+44 7700 900123\u202c: ok <3 <This message was edited>",
        "Anna added 李明",
        "李明: 好的",
    ]
    library = read("chat.txt", "".join(f"{stamp}{line}\r\n" for line in lines))
    assert texts_of(library) == [lines[2].removeprefix("Anna: "), "ok <3", "好的"]
    assert groups_of(library) == ["Anna", "+44 7700 900123", "李明"]


def test_a_chat_may_come_zipped_with_its_pictures(save):
    chat = "[12/03/2024, 18:05:01] Anna: hello\n[13/03/2024, 09:00:00] Ben: hi\n"
    path = save(
        "Chat.zip", zipped({"_chat.txt": chat, "1.jpg": b"\xff\xd8", "2.webp": b"RIFF\0\0"})
    )
    assert groups_of(library_at(path)) == ["Anna", "Ben"]
    assert groups_of(library_at(path, group="date")) == ["12/03/2024", "13/03/2024"]
    assert texts_of(library_at(path, plain=True)) == [chat]


def test_a_diary_or_a_log_is_no_chat(read):
    for line in ("12/03/2024, 18:05 - Rain all day.\n", "2024-03-12 18:05 - ERROR: no disk\n"):
        assert texts_of(read("t.txt", line * 5)) == [line * 5]


@pytest.mark.parametrize(
    "content",
    [SRT, VTT, ASS, '{"text": "soup"}\n', '[\n {"a": 1}]', "<?xml version='1.0'?><a/>"],
    ids=range(6),
)
def test_markup_under_another_ending_is_remarked_on(read, content):
    library = read("t.txt", content)
    assert texts_of(library) == [content]
    assert "plain text" in library.remarks()[0]
