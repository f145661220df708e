"""Writes docs/lessons.md from the lessons that the window shows."""

from pathlib import Path

from lmstudio.lessons.page import manual_page

if __name__ == "__main__":
    page = Path(__file__).resolve().parents[1] / "docs" / "lessons.md"
    page.write_text(manual_page(), "utf-8", newline="\n")
