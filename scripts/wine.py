"""Run run.py with a Windows Python under Wine. This is evidence about Windows, not a trial on it.

python3 scripts/wine.py test                    the tests, offscreen
python3 scripts/wine.py stats sample:stories    the command line
python3 scripts/wine.py bundle --unpacked       the Windows app's folder

It needs micromamba, and from Debian: wine wine64 gcc-mingw-w64-x86-64-win32 fonts-dejavu-core.
All that it makes is in build/wine. The checkout is copied to a long path with spaces and Chinese
letters, as an unzipped download may have.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREFIX = ROOT / "build" / "wine"
DRIVE = PREFIX / "drive_c"
SYSTEM, PYTHON = DRIVE / "windows" / "system32", DRIVE / "Python"
COPY = (
    DRIVE
    / "Downloads"
    / "语言模型 课程 (1)"
    / "language-model-studio-main"
    / ("long " * 6 + "path")
)
RUNTIME = ("msvcp140*.dll", "vcruntime140*.dll", "vcomp140.dll", "concrt140.dll", "ucrtbase.dll")

# Libraries written in Rust ask for this function, which Wine 8 lacks.
RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T n) {
    return SystemFunction036(to, n);
}
"""


def variables():
    native = ",".join(file.stem for pattern in RUNTIME for file in PYTHON.glob(pattern))
    return {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PIP_FIND"))} | {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": os.environ.get("WINEDEBUG", "-all"),
        "WINEDLLOVERRIDES": f"mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d;{native}=n,b",
        "WINEPATH": r"C:\Python;C:\Python\Library\bin",
        "LC_ALL": "C.UTF-8",
        "KMP_AFFINITY": "disabled",  # Wine's OpenMP is not to be trusted
        "OMP_NUM_THREADS": "1",
        "WINEQT_QPA_PLATFORM": "offscreen",  # Wine drops a variable that begins with QT_
        "HF_HUB_DISABLE_SYMLINKS": "1",  # Wine says that it has made a link, and makes none
        "HF_HUB_ETAG_TIMEOUT": "300",  # a socket there cannot hold as long a one as on Linux
    }


def wine(*command, folder=DRIVE):
    """Python under Wine starts only if its standard streams are pipes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *command], cwd=folder, env=variables(), **pipes) as process:
        process.stdin.close()
        while chunk := process.stdout.read1():
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
    return process.returncode


def compile_library(name, language, source, *libraries):
    file = PREFIX / f"{name}.{language}"
    file.write_text(source)
    compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-o", SYSTEM / f"{name}.dll"]
    subprocess.run([*compiler, file, *libraries], check=True)


def add_icu():
    """Qt uses the ICU that is part of Windows. conda-forge's has the same names, with a number."""
    icu = next(PYTHON.glob("Library/bin/icuuc?*.dll"))
    number = icu.stem.removeprefix("icuuc")
    for file in icu.parent.glob(f"icu*{number}.dll"):
        shutil.copy(file, SYSTEM)
    names = set(re.findall(rf"\0(u[a-z]*_\w+)_{number}(?=\0)", icu.read_bytes().decode("latin-1")))
    forwards = "".join(f"{name} = {icu.stem}.{name}_{number}\n" for name in sorted(names))
    compile_library("icuuc", "def", f"LIBRARY icuuc\nEXPORTS\n{forwards}")


def make_windows():
    DRIVE.mkdir(parents=True, exist_ok=True)
    if not (PYTHON / "python.exe").exists():
        create = ["micromamba", "create", "-y", "-q", "-p", PYTHON, "--platform", "win-64"]
        subprocess.run([*create, "-c", "conda-forge", "python=3.11", "icu"], check=True)
    wine("winecfg", "-v", "win10")
    for pattern in RUNTIME:  # as Microsoft's redistributable would
        for file in PYTHON.glob(pattern):
            shutil.copy(file, SYSTEM)
    for font in Path("/usr/share/fonts/truetype/dejavu").glob("DejaVuSans.ttf"):
        shutil.copy(font, DRIVE / "windows" / "Fonts")
    add_icu()
    compile_library("bcryptprimitives", "c", RANDOM_BYTES, "-ladvapi32")


def copy_checkout():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT).decode().split("\0")
    for folder in {Path(name).parts[0] for name in names if "/" in name}:
        shutil.rmtree(COPY / folder, ignore_errors=True)
    for name in names:
        if (ROOT / name).is_file():
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, COPY / name)


def main(arguments):
    needed = ("wine", "micromamba", "x86_64-w64-mingw32-gcc")
    if missing := [program for program in needed if not shutil.which(program)]:
        sys.exit(f"{', '.join(missing)} must be installed first.\n\n{__doc__}")
    if not (SYSTEM / "bcryptprimitives.dll").exists():
        make_windows()
    copy_checkout()
    return wine(PYTHON / "python.exe", "run.py", *arguments, folder=COPY)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
