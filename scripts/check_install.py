"""Install the project outside the checkout, from a wheel and from a git URL, and use it there.

Each new environment borrows this one's dependencies, so torch is not fetched again.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IS_INSTALLED = "import sys, lmstudio; assert lmstudio.__file__.startswith(sys.prefix)"


def check(requirement, folder):
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    python, command = (Path(paths["scripts"]) / name for name in ("python", "lmstudio"))
    pip("--python", folder, "install", "--no-deps", requirement)
    (Path(paths["purelib"]) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = os.environ | {
        "LMSTUDIO_HOME": str(folder / "home"),
        "QT_QPA_PLATFORM": "offscreen",
        "PYTHONPATH": "",
    }
    for arguments in (
        [python, "-c", IS_INSTALLED],
        [command, "train", "sample:stories", "--steps", "60", "--out", "run"],
        [command, "generate", "run", "--prefix", "The ", "--length", "60"],
        [command, "export", "run", "--out", "report.html"],
        [command, "--self-test"],
    ):
        subprocess.run(arguments, cwd=folder, env=environment, check=True)


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        pip("wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
        check(next(scratch.glob("*.whl")), scratch / "from-wheel")
        check(f"git+{ROOT.as_uri()}", scratch / "from-git")
    print("The wheel and the git URL both install and run.")
