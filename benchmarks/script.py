"""How near an exported script comes to its run: `python -m benchmarks.script [CASE...]`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = {
    "default": "sample:stories",
    "words": "sample:stories --tokens word",
    "chinese": "sample:chinese-stories",
    "transformer": "sample:stories --model transformer --hidden 64 --steps 600",
    "muon": "sample:stories --model gru --optimizer muon --hidden 64 --steps 400",
    "window": "sample:stories --model window --optimizer adam --hidden 64 --steps 400",
    "textbook": "sample:stories --preset textbook --hidden 64 --epochs 60",
    "classic": "sample:stories --preset classic --hidden 48 --embedding 48",
}


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main():
    print("| Case | Run | Script | Ratio | Lines |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            run, script = Path(folder, "run"), Path(folder, "train.py")
            trained = python(
                "-m", "lmstudio", "train", *CASES[name].split(), "--out", run, "--json"
            )
            python("-m", "lmstudio", "export", run, "--out", script)
            ours, its = json.loads(trained)["valid_perplexity"], float(python(script).split()[-1])
            lines = len(script.read_text("utf-8").splitlines())
            print(f"| {name} | {ours:.2f} | {its:.2f} | {its / ours:.3f} | {lines} |", flush=True)


if __name__ == "__main__":
    main()
