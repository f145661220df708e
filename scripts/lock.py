"""Write launcher/lock.txt from pyproject.toml, and check that every system has wheels for it.

Versions that are locked already stay where they can. Arguments go to `uv pip compile`, so
`--upgrade` renews them all. To move torch, change TORCH, and the tables in the launcher with it.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from launcher import pythons
from launcher.project import Project

TORCH = "torch==2.13.0"
HEADER = "# The launcher's versions, for every system. scripts/lock.py writes this file.\n"
OF_ONE_BUILD = ("cuda-", "nvidia-", "triton==")  # each build of torch names its own
SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    *(f"{machine}-manylinux_{a}_{b}" for machine, (a, b) in pythons.OLDEST_GLIBC.items()),
)


def resolve(requirements, *options):
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--only-binary=:all:", "--quiet"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{pythons.OLDEST_MACOS[0]}.0"}
    done = subprocess.run(
        [*command, "--no-header", "--no-annotate", *options],
        input="\n".join(requirements),
        stdout=subprocess.DEVNULL,
        text=True,
        env=variables,
    )
    return done.returncode == 0


def main():
    project = Project()
    extras = project.table["optional-dependencies"]
    wanted = [TORCH, *(each for extra in extras for each in project.requirements(extra))]
    everywhere = ("--universal", "--python-version", pythons.VERSIONS[-1])
    if not resolve(wanted, *everywhere, "--output-file", project.lock, *sys.argv[1:]):
        sys.exit("The requirements of pyproject.toml cannot all be met.")
    lines = project.lock.read_text("utf-8").splitlines(keepends=True)
    pins = [line for line in lines if not line.startswith(OF_ONE_BUILD)]
    project.lock.write_text(HEADER + "".join(pins), "utf-8", newline="\n")
    with ThreadPoolExecutor(8) as pool:
        checks = {
            f"Python {version} on {system}": pool.submit(
                resolve, pins, "--no-deps", "--python-platform", system, "--python-version", version
            )
            for system in SYSTEMS
            for version in pythons.VERSIONS
        }
    lacking = [where for where, check in checks.items() if not check.result()]
    if lacking:
        sys.exit(f"Some locked version has no wheel for {', '.join(lacking)}.")
    print(f"{len(pins)} versions are locked, with wheels for every system and Python.")


if __name__ == "__main__":
    main()
