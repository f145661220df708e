import ast
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from launcher import installer, pythons, torch_builds
from launcher.project import ROOT, Project
from launcher.pythons import Python
from launcher.torch_builds import Card


@pytest.mark.parametrize(
    ("python", "remedy"),
    [
        (Python("3.15", "win32", "amd64", ""), "Install Python 3.14"),
        (Python("3.9", "darwin", "arm64", "15.1"), "Install Python 3.14"),
        (Python("3.13", "win32", "win32", ""), "64-bit"),
        (Python("3.13", "darwin", "x86_64", "15.1"), "Intel"),
        (Python("3.13", "darwin", "arm64", "13.6"), "Update macOS"),
        (Python("3.12", "linux", "x86_64", "2.31"), "Update Linux"),
        (Python("3.14", "linux", "x86_64", "2.39", ordinary=False), "free-threaded"),
    ],
)
def test_an_unsupported_python_is_told_what_to_get(python, remedy):
    assert remedy in pythons.objection(python)


def test_the_usual_pythons_are_accepted():
    for system in (
        ("win32", "amd64", ""),
        ("darwin", "arm64", "26.0"),
        ("linux", "x86_64", "2.36"),
    ):
        assert [pythons.objection(Python(version, *system)) for version in ("3.11", "3.14")] == [
            ""
        ] * 2


def test_an_unsupported_python_hands_over_to_a_supported_one_or_stops(monkeypatch):
    monkeypatch.setattr(Python, "running", lambda: Python("3.15", "linux", "x86_64", "2.39"))
    monkeypatch.setattr(pythons, "become", lambda command: sys.exit(f"became {command[0]}"))
    monkeypatch.setattr(pythons, "_others", lambda: [["no-such-python"], [sys.executable]])
    with pytest.raises(SystemExit) as stop:
        pythons.require_supported()
    assert stop.value.code == f"became {sys.executable}"
    monkeypatch.setattr(pythons, "_others", list)
    with pytest.raises(SystemExit, match=r"this is 3\.15"):
        pythons.require_supported()


def test_an_old_python_can_read_as_far_as_its_refusal():
    for name in ("run.py", "launcher/__init__.py", "launcher/pythons.py"):
        assert ast.parse((ROOT / name).read_text("utf-8"), feature_version=(3, 7)).body


@pytest.mark.parametrize(
    ("listing", "builds"),
    [
        (b"581.29, 8.9\r\n", ["cu130", "cu132", "cu126"]),
        (b"550.54.15, 8.6\n", ["cu126"]),  # an older driver
        (b"581.29, 6.1\n", ["cu126"]),  # an older card
        (b"581.29, 12.0\n", ["cu130", "cu132"]),
        (b"470.10, 3.5\n", ["cpu"]),
        (b"No devices were found\n", ["cpu"]),
    ],
)
def test_the_build_suits_the_card_and_its_driver(monkeypatch, listing, builds):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listing))
    assert torch_builds.suitable_builds(torch_builds.nvidia_cards()) == builds


@pytest.mark.parametrize(
    ("system", "cards", "configured", "expected"),
    [
        ("linux", [], ["==2.13.0+cpu", "===2.13.0"], "==2.13.0+cpu"),
        ("linux", [], ["===2.13.0"], "==2.13.0+cpu from cpu"),  # that one brings CUDA
        ("linux", [Card(581, 8.9)], ["==2.13.0+cpu", "===2.13.0"], "===2.13.0"),
        ("win32", [], ["===2.13.0"], "===2.13.0"),
        ("win32", [Card(581, 8.9)], ["===2.13.0"], "==2.13.0+cu130 from cu130"),
        ("win32", [Card(581, 8.9)], ["==2.13.0+cu126"], "==2.13.0+cu126"),
        ("darwin", [], ["===2.13.0"], "===2.13.0"),
    ],
)
def test_what_pip_is_configured_with_comes_first(monkeypatch, system, cards, configured, expected):
    asked = []

    def pip(_, __, wanted, *elsewhere):
        wanted = wanted.removeprefix("torch")
        asked.append(f"{wanted} from {elsewhere[1].rpartition('/')[2]}" if elsewhere else wanted)
        found = elsewhere or wanted in configured
        return None if found else installer.Failure("No matching distribution")

    monkeypatch.setattr(installer, "install", pip)
    torch_builds.install(Path("python"), "2.13.0", torch_builds.suitable_builds(cards), system)
    assert asked[-1] == expected
    assert not any(" from " in earlier for earlier in asked[:-1])


def test_the_lock_has_a_version_that_suits_every_requirement():
    project, text = Project(), Project().lock.read_text("utf-8")
    pins = [Requirement(line) for line in text.splitlines() if not line.startswith("#")]
    extras = project.table["optional-dependencies"]
    wanted = {Requirement(line) for extra in extras for line in project.requirements(extra)}

    def is_locked(need):
        versions = [
            str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(need.name)
        ]
        return versions and all(version in need.specifier for version in versions)

    assert [str(need) for need in wanted if not is_locked(need)] == [], "run scripts/lock.py"
    assert not any(mark in text for mark in ("://", "+c", "nvidia-"))  # it suits any machine
