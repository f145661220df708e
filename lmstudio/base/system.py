"""This computer and this installation, as a bug report needs them."""

import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata

import psutil

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr

_PACKAGES = ("torch", "numpy", "pyqtgraph", "tokenizers", "transformers", "onnx")
_LIBRARY_NOT_LOADED = (126, 127, 1114)  # Windows' numbers: not found, too old, failed to start


def system_details(version: str, more: Mapping[str, str]) -> str:
    """Nothing in it names the user or a file. It stays in English, for those who read reports."""
    memory = psutil.virtual_memory()
    facts = {
        "Language Model Studio": version + " (bundle)" * hasattr(sys, "frozen"),
        "System": platform.platform(),
        "Cores": f"{psutil.cpu_count(logical=False)} ({psutil.cpu_count()} threads)",
        "Memory": f"{memory.total / 1e9:.1f} GB, {memory.available / 1e9:.1f} GB free",
        "Python": platform.python_version(),
    }
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            facts[name] = metadata.version(name)
    return "".join(f"{name}: {value}\n" for name, value in (facts | dict(more)).items())


def missing_runtime(error: Exception) -> StudioError | None:
    """What a Windows without the Visual C++ runtime, or with an old one, means by this error."""
    if getattr(error, "winerror", None) in _LIBRARY_NOT_LOADED or "DLL load failed" in str(error):
        return StudioError(
            tr("Windows could not load a library ({error}).", error=error),
            tr(
                "Install the Microsoft Visual C++ runtime from "
                "https://aka.ms/vc14/vc_redist.x64.exe, then start the app again."
            ),
        )
    return None
