"""Every catalogue is complete, current and safe to fill in."""

import re
import runpy
from string import Formatter

import polib
import pytest

from lmstudio.base.language import languages, offered, tr, tr_count
from lmstudio.base.places import bundled

TRANSLATED = languages()[1:]


def entries(code):
    """Each message with each of its translations."""
    for entry in polib.pofile(str(bundled(f"resources/locale/{code}.po"))):
        for text in entry.msgstr_plural.values() or [entry.msgstr]:
            yield entry.msgid_plural or entry.msgid, text


def placeholders(text):
    return sorted(field[1:] for field in Formatter().parse(text) if field[1] is not None)


@pytest.mark.parametrize("code", TRANSLATED)
def test_no_message_lacks_a_translation_and_none_is_left_over(code, request):
    script = runpy.run_path(str(request.config.rootpath / "scripts" / "messages.py"))
    catalogue = script["update"](code)
    assert len(catalogue) > 1000
    assert script["untranslated"](catalogue) == []
    assert list(catalogue.obsolete) == []


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_translation_keeps_its_placeholders_and_quoted_code(code):
    for english, text in entries(code):
        assert placeholders(text) == placeholders(english), english
        assert sorted(re.findall("`.+?`", text)) == sorted(re.findall("`.+?`", english)), english


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_lesson_names_controls_as_the_window_does(code):
    known = dict(entries(code))
    for english, text in known.items():
        wanted = [known[name] for name in re.findall(r"\*\*(.+?)\*\*", english)]
        assert sorted(re.findall(r"\*\*(.+?)\*\*", text)) == sorted(wanted), english


def test_chinese_has_the_terms_of_the_book(monkeypatch):
    monkeypatch.setenv("LMSTUDIO_LANGUAGE", "zh")
    terms = ("Token", "Vocabulary", "Perplexity", "Hidden", "Sequential", "Clipping")
    assert list(map(tr, terms)) == ["词元", "词表", "困惑度", "隐状态", "顺序分区", "梯度裁剪"]
    assert tr_count("{count:,} token", "{count:,} tokens", 1200) == "1,200 个词元"


@pytest.mark.parametrize(
    ("name", "code"), [("zh_CN.UTF-8", "zh"), ("ZH-Hans", "zh"), ("xx_XX", "en"), ("C", "en")]
)
def test_a_systems_name_for_a_language_is_understood(name, code):
    assert offered(name) == code


def test_reports_and_errors_are_translated(monkeypatch, cli, tmp_path):
    monkeypatch.setenv("LMSTUDIO_LANGUAGE", "zh")
    run, out = tmp_path / "run", tmp_path / "run.html"
    cli("train", "sample:chinese", "--steps", 2, "--hidden", 8, "--out", run)
    cli("export", run, "--out", out)
    page = out.read_text(encoding="utf-8")
    assert '<body lang="zh">' in page
    assert "<h2>训练曲线</h2>" in page
    assert "没有文件或文件夹" in cli.error("stats", tmp_path / "nowhere.txt")
