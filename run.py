#!/usr/bin/env python3
"""Start Language Model Studio from a checkout, making its environment first if need be.

python3 run.py              open the app
python3 run.py test         run the tests; further arguments go to pytest
python3 run.py ARGUMENTS    the command line, as in `python3 run.py stats sample:stories`
"""

import compileall
import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"


def prepare(extras: str) -> None:
    """Install what is missing. A stamp records what was installed, and from which list."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT) + TORCH.encode()
    digest = hashlib.sha256(recipe).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    if (
        PYTHON.exists()
        and stamp.exists()
        and stamp.read_text() in (digest + extras, digest + "[dev]")
    ):
        return
    print("Setting up the environment in .venv. This happens once.", file=sys.stderr)
    try:
        if not (PYTHON.exists() and stamp.exists()):
            venv.create(
                ENVIRONMENT, with_pip=True, clear=not PYTHON.exists(), symlinks=os.name != "nt"
            )
    except (OSError, subprocess.CalledProcessError, SystemExit) as error:
        sys.exit(
            f"Could not make {ENVIRONMENT} ({error}). Check that the folder can be written to; on "
            "Debian or Ubuntu, also install python3-venv."
        )
    # The pin also accepts a GPU build of the same version that the user has put in.
    install = [str(PYTHON), "-m", "pip", "install", TORCH, "--editable", f".{extras}"]
    if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(
            "The packages could not be installed; pip says why above. Check the connection, and "
            "that torch supports this system (see README.md)."
        )
    compileall.compile_dir(ROOT / "lmstudio", quiet=2)  # so that the first start is quick too
    stamp.write_text(digest + extras)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file must run on older ones, to say so)
        sys.exit("Language Model Studio needs Python 3.11 or later. Install one from python.org.")
    testing = arguments[:1] == ["test"]
    prepare("[dev]" if testing else "")
    command = [
        str(PYTHON),
        "-m",
        *(["pytest", *arguments[1:]] if testing else ["lmstudio", *arguments]),
    ]
    if testing:
        os.chdir(ROOT)
        if subprocess.run([str(PYTHON), "-m", "lmstudio.gui.system"]).returncode:
            return 1
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the child, which saves first
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
