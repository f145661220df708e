"""python3 run.py bundle"""

import argparse

from launcher.bundle import DIST, freezing, packing
from launcher.installer import say
from launcher.project import Project

parser = argparse.ArgumentParser("run.py bundle", description="Build the app for this system.")
parser.add_argument("--unpacked", action="store_true", help="stop at the app's folder")
unpacked = parser.parse_args().unpacked

if not unpacked:
    packing.require_tools()
DIST.mkdir(exist_ok=True)
app = freezing.freeze()
say(f"The app is {app}")
if not unpacked:
    package = packing.pack(app, Project())
    say(f"It is packed in {package} ({package.stat().st_size / 1e6:.0f} MB)")
