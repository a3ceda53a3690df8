"""What the rendering topics share: the scenes in rendering/, and reading a picture."""

import shutil
import sys
from pathlib import Path

from measure import Bench

SCENES = Path(__file__).resolve().parent / "rendering"


def copy_scenes(bench: Bench) -> None:
    """Into the bench's folder, with the tree that two of them load."""
    for script in SCENES.glob("*.anim"):
        shutil.copy(script, bench.folder)
    bench.run_once(sys.executable, "-B", SCENES / "make_tree.py")


def read_channels(bench: Bench, name: str) -> memoryview:
    """Every float of a little-endian PFM."""
    return memoryview((bench.folder / name).read_bytes().split(b"\n", 3)[3]).cast("f")
