"""What a checkout asks to have installed."""

import hashlib
import re
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Project:
    root: Path = ROOT

    @property
    def lock(self) -> Path:
        return self.root / "launcher" / "lock.txt"

    @property
    def settings(self) -> dict[str, Any]:
        return tomllib.loads((self.root / "pyproject.toml").read_text("utf-8"))

    @property
    def table(self) -> dict[str, Any]:
        return dict(self.settings["project"])

    @property
    def version(self) -> str:
        return _after('__version__ = "', self.root / "lmstudio" / "__init__.py")

    @property
    def torch_version(self) -> str:
        return _after("torch==", self.lock)

    def requirements(self, extra: str = "") -> list[str]:
        table = self.table
        return [*table["dependencies"], *(table["optional-dependencies"][extra] if extra else ())]

    def digest(self, extra: str = "") -> str:
        """Changes with anything that calls for installing again."""
        recipe = (str(self.root), self.requirements(extra), self.lock.read_text("utf-8"))
        return hashlib.sha256(ascii(recipe).encode()).hexdigest()

    def write_pointer(self, folder: Path) -> Path:
        """A wheel that makes this checkout importable and gives it its command.

        pip's editable install would write the path in a way that Windows reads in the local code
        page, so that Chinese letters in it stop Python from starting. Here it is escaped.
        """
        table = self.table
        stem = f"{table['name'].replace('-', '_')}-{self.version}"
        commands = "".join(f"{name} = {target}\n" for name, target in table["scripts"].items())
        about = {
            "METADATA": f"Metadata-Version: 2.1\nName: {table['name']}\nVersion: {self.version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": f"[console_scripts]\n{commands}",
            "RECORD": f"checkout.pth,,\n{stem}.dist-info/entry_points.txt,,\n"
            + "".join(f"{stem}.dist-info/{name},,\n" for name in ("METADATA", "WHEEL", "RECORD")),
        }
        path = folder / f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("checkout.pth", f"import sys; sys.path.append({str(self.root)!a})\n")
            for name, text in about.items():
                wheel.writestr(f"{stem}.dist-info/{name}", text)
        return path


def _after(start: str, file: Path) -> str:
    return str(re.findall(rf"(?m)^{start}([\w.]+)", file.read_text("utf-8"))[0])
