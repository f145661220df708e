"""The manual's commands and examples run, in order, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import lmstudio

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    found = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            found.append(block)
        elif language == "sh":
            commands = re.findall(
                r"^(?:lmstudio|python3 run.py) (?!test|bundle)(\w.*)", block, re.MULTILINE
            )
            found += [shlex.split(command, comments=True) for command in commands]
    return found


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        if isinstance(example, str):
            exec(example, {})
        else:
            assert cli(*example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_documented():
    page = (ROOT / "docs" / "python-api.md").read_text("utf-8")
    members = [name for name in vars(lmstudio.Model) if not name.startswith("_")]
    assert [name for name in [*lmstudio.__all__, *members] if f"`{name}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        text = (page.parent / (file or page.name)).read_text("utf-8").lower()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
