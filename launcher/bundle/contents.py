"""The files that are copied into the bundle, each by its place there."""

import importlib.metadata
import importlib.util
import py_compile
import re
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from launcher.project import Project

Files = dict[str, Path]

FROZEN = ("pyside6-essentials", "shiboken6")  # PyInstaller knows which parts of Qt are needed
_QT_FOR_PYQTGRAPH = ("QtOpenGL", "QtOpenGLWidgets", "QtSvg", "QtTest")
_UNUSED = (
    "../*",  # commands
    "*/__pycache__/*",
    "*.dist-info/*/*",  # licences, which go into the notices; some are too deep for Windows
    "*.dist-info/direct_url.json",
    *(f"*.{ending}" for ending in ("a", "cpp", "cuh", "h", "hpp", "lib", "pdb", "pxd", "pyx")),
    *(f"{package}/*tests/*" for package in ("mpmath", "networkx", "numpy", "scipy", "sympy")),
    "onnx/backend/test/*",
    "pyqtgraph/examples/*",
    "torch/bin/*",
    "torch/include/*",
    "torch/share/*",
    "torch/test/*",
)
_USED_AFTER_ALL = ("torch/bin/torch_shm_manager",)


def distributions(requirements: Iterable[str]) -> dict[str, Distribution]:
    """The installed packages that these need, directly or not, on this system."""
    found: dict[str, Distribution] = {}
    waiting, seen = [(line, "") for line in requirements], set()
    while waiting:
        line, extra = waiting.pop()
        wanted = Requirement(line)
        if (line, extra) in seen or (
            wanted.marker and not wanted.marker.evaluate({"extra": extra})
        ):
            continue
        seen.add((line, extra))
        package = found[canonicalize_name(wanted.name)] = importlib.metadata.distribution(
            wanted.name
        )
        waiting += [
            (need, each) for need in package.requires or () for each in ("", *wanted.extras)
        ]
    return dict(sorted(found.items()))


def package_files(package: Distribution) -> Files:
    return {
        place: Path(str(file.locate()))
        for file in package.files or ()
        if (place := file.as_posix()) in _USED_AFTER_ALL
        or not any(fnmatch(place, pattern) for pattern in _UNUSED)
    }


def own_files(project: Project) -> Files:
    """The same as in the wheel."""
    wheel = project.settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    folders = {name: name for name in wheel["packages"]} | wheel["force-include"]
    return {
        (Path(place) / file.relative_to(project.root / name)).as_posix(): file
        for name, place in folders.items()
        for file in [project.root / name, *(project.root / name).rglob("*")]
        if file.is_file() and "__pycache__" not in file.parts
    }


def qt_modules(own: Files) -> list[str]:
    source = "".join(file.read_text("utf-8") for file in own.values() if file.suffix == ".py")
    used = {*re.findall(r"PySide6(?:\.| import )(Qt\w+)", source), *_QT_FOR_PYQTGRAPH}
    return [f"PySide6.{name}" for name in sorted(used)]


def bytecode(files: Files, cache: Path, pool: ProcessPoolExecutor) -> Files:
    """An installed app cannot write its own, and would compile torch anew at every start."""
    compiled, jobs = {}, []
    for place, source in files.items():
        if source.suffix == ".py":
            name = Path(importlib.util.cache_from_source(place)).as_posix()
            compiled[name] = cache / name
            if not compiled[name].exists():
                jobs.append(pool.submit(_compile, str(source), str(compiled[name]), place))
    for job in jobs:
        job.result()
    return {name: file for name, file in compiled.items() if file.exists()}


def _compile(source: str, target: str, place: str) -> None:
    """A file that is only a template, or is for a newer Python, is passed over."""
    undated = py_compile.PycInvalidationMode.UNCHECKED_HASH  # packing changes the dates
    py_compile.compile(source, target, place, invalidation_mode=undated, quiet=2)
