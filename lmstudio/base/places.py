"""Where the app's own files are, and where it keeps the user's."""

import os
from pathlib import Path

import platformdirs

HUB_PREFIX = "hf:"
_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(relative: str) -> Path:
    """A path under data/, docs/ or resources/, in an installed wheel or in a checkout."""
    installed = _PACKAGE / "_bundled"
    return (installed if installed.is_dir() else _PACKAGE.parent) / relative


def is_address(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().startswith(HUB_PREFIX)


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Absolute, with ~ expanded. pathlib would follow links, and raise on an unknown ~name."""
    if is_address(typed):  # hf:OWNER/NAME stands wherever a model's path can
        return Path(typed)
    return Path(os.path.abspath(os.path.expanduser(typed)))  # noqa: PTH100, PTH111


def home() -> Path:
    """Holds runs, downloads, window settings and the log. LMSTUDIO_HOME moves it."""
    chosen = os.environ.get("LMSTUDIO_HOME")
    if chosen:
        return user_path(chosen)
    return platformdirs.user_data_path("language-model-studio", appauthor=False)
