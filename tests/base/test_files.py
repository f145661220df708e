import csv
import errno
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmstudio.base.axes import log_ticks, tick_label
from lmstudio.base.errors import StudioError
from lmstudio.base.files import replacing, write_bytes
from lmstudio.base.spreadsheet import as_text, write_csv
from lmstudio.base.tasks import finish


def shown_by_a_spreadsheet(cell):
    """Evaluates a formula that only joins string literals, and fails on any other."""
    if not cell.startswith("="):
        assert not cell.startswith(("+", "-", "@"))
        return cell
    piece = r'"(?:[^"]|"")*"|CHAR\(10\)'
    assert re.fullmatch(rf"=(?:{piece})(?:&(?:{piece}))*", cell)
    parts = re.findall(piece, cell)
    return "".join("\n" if part[0] == "C" else part[1:-1].replace('""', '"') for part in parts)


def test_tokens_in_a_csv_stay_text(tmp_path):
    tokens = ["=1+1", '"', "中", "007", "-", "@x", "TRUE", "1/2", " ", "\n", "word"]
    finish(write_csv(tmp_path / "t.csv", ["Token", "Count"], [(token, 3) for token in tokens]))
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [shown_by_a_spreadsheet(cell) for cell, _ in rows] == tokens
    assert [rows[n] for n in (0, 2, 3)] == [['="=1+1"', "3"], ["中", "3"], ['="007"', "3"]]


def test_only_what_a_spreadsheet_would_run_or_change_is_guarded():
    ordinary = ["the whale", "in 1851 he", "3 ships", "May", "true love", "5", "1984", ", and", "e"]
    assert list(map(as_text, ordinary)) == ordinary
    changed = ["=A1", " +x", "-a", "@b", "007", "1/2", "3.50", "1e5", "May 5", "TRUE", "1" * 16]
    assert [text for text in changed if as_text(text) == text] == []


@settings(derandomize=True, deadline=None)
@given(st.text('=+-@"&() \n1a中', max_size=300))
def test_any_text_is_shown_as_itself(text):
    assert shown_by_a_spreadsheet(as_text(text)) == text


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_bytes(tmp_path / "f", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StudioError, match="No space left"):
        write_bytes(tmp_path / "f", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"f": b"old"}


def test_log_ticks_are_plain_and_few_however_far_out():
    assert [tick_label(tick) for tick in log_ticks(0, 3, 5)] == ["1", "10", "100", "1,000"]
    assert 2 <= len(log_ticks(-1e9, 1e9, 8)) <= 10


@given(st.floats(-9, 9), st.floats(0.01, 30), st.integers(1, 12))
def test_a_log_axis_has_two_ticks_to_read_its_scale_from(low, span, most):
    assert 2 <= len(log_ticks(low, low + span, most)) <= max(most + 2, 6)


def test_the_next_writer_clears_what_a_killed_one_left_and_nothing_else(tmp_path):
    killed = (
        "import os, pathlib, sys; from lmstudio.base.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "a"], check=True)
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    kept = [".0123456789ab-00000000-7.partial", ".mine.partial"]  # another computer's; the user's
    for name in (*kept, ".0123456789ab.partial"):
        (tmp_path / name).touch()
    for name in (".mine.partial", ".0123456789ab.partial"):
        os.utime(tmp_path / name, (1e9, 1e9))
    with replacing(tmp_path / "slow"):
        write_bytes(tmp_path / "b", b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == [*kept, "b", "slow"]
