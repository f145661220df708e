"""The licences of all that the bundle holds, in one file."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution
from pathlib import Path

from launcher.bundle import HERE, TITLE, WORK
from launcher.project import ROOT

FILE = WORK / "Licences.txt"
_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = (
    "Qt and PySide6 are used, unchanged, under the GNU Lesser General Public License, version 3. "
    "Their source is at https://download.qt.io/official_releases/. They are separate libraries in "
    "the app's PySide6 folder, and you may replace them."
)


def write(packages: dict[str, Distribution], libraries: list[Path]) -> None:
    pythons = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    sections = {
        TITLE: _read([ROOT / "LICENSE"]),
        f"Python {sys.version.split()[0]}": _read(
            file for folder in pythons for file in folder.glob("LICENSE*.txt")
        ),
        "Qt": f"{_QT}\n\n{_read(sorted((HERE / 'licences').iterdir()))}",
        **{
            f"{package.name} {package.version}": licence_of(package)
            for package in (*packages.values(), importlib.metadata.distribution("pyinstaller"))
        },
        **dict(_from_debian(libraries)),
    }
    rule = "=" * 80
    text = "".join(f"{rule}\n{title}\n{rule}\n\n{body}\n\n" for title, body in sections.items())
    FILE.write_text(text, "utf-8")


def licence_of(package: Distribution) -> str:
    about = package.metadata
    classified = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
    stated = [*about.get_all("License-Expression", []), *about.get_all("License", []), *classified]
    files = [
        Path(str(file.locate()))
        for file in package.files or ()
        if _LICENCE.search(file.as_posix()) and file.suffix not in (".py", ".pyc", ".pyi")
    ]
    return "\n".join([*stated, "", _read(files)])


def _from_debian(libraries: list[Path]) -> Iterator[tuple[str, str]]:
    """The libraries that were taken from the Linux that built the bundle."""
    names = [f"*/{file.name}" for file in libraries if file.parent.match("lib/*-linux-gnu")]
    if names and shutil.which("dpkg-query"):
        owners = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True)
        for name in sorted(set(re.findall(r"(?m)^[\w.+-]+(?=:)", owners.stdout))):
            yield name, _read(Path("/usr/share/doc", name).glob("copyright"))


def _read(files: Iterable[Path]) -> str:
    return "\n\n".join(dict.fromkeys(file.read_text("utf-8", "replace") for file in files))
