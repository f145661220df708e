"""Language Model Studio. The names in `__all__` are the public API; see docs/python-api.md.

Importing this loads neither torch nor Qt.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lmstudio.api import (
        Model,
        attribute,
        export_run,
        load,
        mark,
        mix,
        rank,
        resume,
        statistics,
        train,
    )
    from lmstudio.base.errors import StudioError


__version__ = "0.1.0"
__all__ = [
    "Model",
    "StudioError",
    "attribute",
    "export_run",
    "load",
    "mark",
    "mix",
    "rank",
    "resume",
    "statistics",
    "train",
]

# torch's threads spin while they wait for each other. If another program holds one of the cores,
# a long spin keeps the awaited thread from running. These are read once, when torch loads.
os.environ.setdefault("GOMP_SPINCOUNT", "20000")
os.environ.setdefault("KMP_BLOCKTIME", "1")
# Unless this is set before it loads, onnxruntime reports on its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("lmstudio.api"), name)
    raise AttributeError(f"module 'lmstudio' has no attribute {name!r}")
