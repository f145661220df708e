"""Whether the locked packages exist for this Python, and finding another if they do not.

Pythons from 3.7 on run this file in order to be told so, which limits its syntax. Run as a script,
it answers with its exit status.
"""

from __future__ import annotations

import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

VERSIONS = ("3.14", "3.13", "3.12", "3.11")  # those that the locked torch is built for
OLDEST_MACOS = (14,)
OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}
_MACHINES = {"win32": ("amd64",), "darwin": ("arm64",), "linux": tuple(OLDEST_GLIBC)}
_GET = (
    f"Install Python {VERSIONS[0]} from https://www.python.org/downloads/ (it may be in the list "
    "below the newest), and run the same command again. This Python can stay."
)


class Python(NamedTuple):
    version: str
    system: str
    machine: str  # what Python was built for, which under emulation is not the processor
    release: str  # of macOS, or of glibc
    ordinary: bool = True  # 64-bit CPython with its global lock

    @classmethod
    def running(cls) -> Python:
        windows = sys.platform == "win32"
        return cls(
            ".".join(platform.python_version_tuple()[:2]),
            sys.platform,
            sysconfig.get_platform().rpartition("-")[2] if windows else platform.machine(),
            platform.mac_ver()[0] or platform.libc_ver()[1],
            platform.python_implementation() == "CPython"
            and sys.maxsize > 2**32
            and not sysconfig.get_config_var("Py_GIL_DISABLED"),
        )


def objection(python: Python) -> str:
    """Why the app cannot be installed for this Python, and what to get. Empty if it can."""
    release = tuple(int(part) for part in python.release.split(".") if part.isdigit())
    if python.machine not in _MACHINES.get(python.system, ()):
        if python.system == "win32":
            return f"PyTorch needs the Python called “Windows installer (64-bit)”. {_GET}"
        if python.system == "darwin":
            return (
                "This Python is for Intel processors, and PyTorch is no longer made for Intel "
                f"Macs. If this Mac has Apple silicon: {_GET}"
            )
        return f"PyTorch is not made for {python.system} on {python.machine}. Use another computer."
    # A Python built for an old macOS is told 10.16 by every newer one.
    if python.system == "darwin" and (11,) <= release < OLDEST_MACOS:
        return f"PyTorch needs macOS {OLDEST_MACOS[0]}, and this is {python.release}. Update macOS."
    if python.system == "linux" and release < OLDEST_GLIBC[python.machine]:
        glibc = ".".join(map(str, OLDEST_GLIBC[python.machine]))
        return f"Qt needs a Linux with glibc {glibc} or later, as Ubuntu 24.04 has. Update Linux."
    if python.version not in VERSIONS:
        return (
            f"Language Model Studio needs Python {VERSIONS[-1]} to {VERSIONS[0]}, and this is "
            f"{python.version}. {_GET}"
        )
    if not python.ordinary:
        return f"The app needs the ordinary 64-bit Python, not PyPy or a free-threaded one. {_GET}"
    return ""


def require_supported() -> None:
    """`py` and `python3` go on meaning the newest Python after an older one is installed."""
    why_not = objection(Python.running())
    if not why_not:
        return
    for command in _others():
        if is_supported(command):
            become([*command, *sys.argv])
    sys.exit(why_not)


def is_supported(command: list[str]) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        asked = subprocess.run(
            [*command, "-I", __file__], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        return asked.returncode == 0
    return False


def _others() -> Iterator[list[str]]:
    if sys.platform == "win32" and shutil.which("py"):
        # Asked for a version that it lacks, `py` may download it; so ask only for its list.
        listed = subprocess.run(["py", "-0p"], capture_output=True, text=True, errors="replace")
        for line in listed.stdout.splitlines():
            drive = line.find(":\\") - 1
            if drive >= 0:
                yield [line[drive:].strip(" *")]
    for name in (*(f"python{version}" for version in VERSIONS), "python3", "python"):
        for folder in os.get_exec_path():
            found = shutil.which(name, path=folder)
            if found and Path(folder).name != "WindowsApps":  # those may open the Store
                yield [found]


def become(command: list[str]) -> NoReturn:
    """Let another program take this one's place."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the child, which saves first
    sys.exit(subprocess.run(command).returncode)


if __name__ == "__main__":
    sys.exit(objection(Python.running()) or 0)
