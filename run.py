#!/usr/bin/env python3
"""Start Language Model Studio from a checkout, making or mending its environment first.

python3 run.py              open the app
python3 run.py test         run the tests; further arguments go to pytest
python3 run.py bundle       build, in dist/, an app that needs no Python
python3 run.py ARGUMENTS    the command line, as in `python3 run.py stats sample:stories`
"""

import sys

if sys.version_info < (3, 7):  # noqa: UP036 (too old even to read the launcher)
    sys.exit("Language Model Studio needs Python 3.11 to 3.14. Get 3.14 from python.org.")

if __name__ == "__main__":
    from launcher import pythons

    pythons.require_supported()  # or start again with one that is

    from launcher.commands import main

    sys.exit(main(sys.argv[1:]))
