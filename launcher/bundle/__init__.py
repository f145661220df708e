"""Building an app that needs no Python. This runs in an environment of its own, with PyInstaller.

PyInstaller supplies Python, its standard library and Qt. Every other package is copied whole, so
that no data file or late import can be missed, and a new dependency needs no change here.
"""

from launcher.project import ROOT

TITLE = "Language Model Studio"
COMMAND = "lmstudio"
HERE = ROOT / "launcher" / "bundle"
WORK = ROOT / "build" / "bundle"
DIST = ROOT / "dist"
