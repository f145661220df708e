"""What both of the bundle's programs run."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # on Windows, a program without a console has none
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if sys.platform == "linux":  # a browser or file manager must not load the bundle's libraries
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

    from lmstudio.cli.main import main

    sys.exit(main())
