"""A tiny project, and package indexes on the disk, so that the real pip runs with no network."""

import os
import zipfile

import pytest

from launcher import torch_builds
from launcher.environment import Environment
from launcher.project import Project

PYPROJECT = """
[project]
name = "tiny-studio"
dependencies = ["torch>=2.11", "onnx"]
optional-dependencies = {}
scripts = {}
"""


class Index:
    def __init__(self, folder):
        self.folder, self.address = folder, folder.as_uri()
        folder.mkdir(parents=True)

    def offer(self, name, version, needs=""):
        (page := self.folder / name).mkdir(exist_ok=True)
        about = f"{name}-{version}.dist-info"
        files = {
            f"{name}/__init__.py": f"version = {version!r}",
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + f"Requires-Dist: {needs}\n" * bool(needs),
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{about}/RECORD"] = "".join(f"{file},,\n" for file in files)
        with zipfile.ZipFile(page / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for file, text in files.items():
                wheel.writestr(file, text)
        links = (f'<a href="{wheel.name}">{wheel.name}</a>' for wheel in page.glob("*.whl"))
        (page / "index.html").write_text("".join(links))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The one that pip is configured with. PyTorch's own is stood in for by the folder `whl`."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "PYTHONPATH"))]:
        monkeypatch.delenv(name)
    made = Index(tmp_path / "simple")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", made.address)
    monkeypatch.setenv("LMSTUDIO_TORCH_INDEX", (tmp_path / "whl").as_uri())
    monkeypatch.setattr(torch_builds, "nvidia_cards", list)
    return made


@pytest.fixture
def pytorch_index(tmp_path):
    return lambda build: Index(tmp_path / "whl" / build)


@pytest.fixture
def environment(tmp_path, index, monkeypatch):
    root = tmp_path / "语言模型 (1)"
    for name, text in {
        "pyproject.toml": PYPROJECT,
        "launcher/lock.txt": "onnx==1.0\ntorch==2.13.0\n",
        "lmstudio/__init__.py": '__version__ = "7.0"\n',
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.setattr("launcher.environment._ROOM", {"cpu": 1e6, "gpu": 2e6})
    return Environment(root / ".venv", Project(root))
