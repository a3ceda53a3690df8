"""The simulations in scenes/ beside the same ones in Blender, and their memory as the animation grows."""

import math
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import MILLION, NO_GROWTH, Bench, Failure, Figure, Run

SCENES = Path(__file__).resolve().parent / "scenes"


@dataclass(frozen=True)
class Scene:
    name: str
    title: str
    seconds: float
    times_faster: float
    tolerance: float | None  # in metres, between the heights that the two programs print; None if anim prints none


CONTESTS = (
    Scene("boxes", "1,000 boxes", 3, 1, 0.3),
    Scene("cloth", "cloth of 100 x 100", 1, 5, 0.3),
    Scene("particles", "a million particles", 1, 5, 0.1),
    Scene("smoke", "smoke of 64^3", 1, 2, None),
)


def run_blender(bench: Bench, scene: Scene) -> tuple[float, float]:
    """The seconds that it simulated for, and its height."""
    run = bench.blender(SCENES / "blender.py", scene.name, scene.seconds)
    result = re.search(r"^result (\S+) (\S+)$", run.output, re.MULTILINE)
    if not result:
        raise Failure(f"Blender gave no result for {scene.name}:\n{run.output}")
    return float(result[1]), float(result[2])


def bake(bench: Bench, scene: Scene, seconds: float, height: float | None = None) -> Run:
    """Into an empty cache. Then compares the outcome with Blender's height, if one is given."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as cache:
        anim = "env", f"XDG_CACHE_HOME={cache}", bench.anim
        script = SCENES / f"{scene.name}.anim", "-D", f"seconds={seconds}"
        run = bench.run_once(*anim, "bake", *script)
        if height is not None and scene.tolerance is not None:
            ours = float(bench.run_once(*anim, "run", *script, "-D", "report=true").output)
            if not abs(ours - height) <= scene.tolerance:
                raise Failure(f"{scene.name} ends at a height of {ours:.3f} m, but in Blender at {height:.3f} m")
    return run


def figures(bench: Bench) -> Iterator[Figure]:
    for scene in CONTESTS:
        theirs = ours = math.inf
        for _ in range(bench.runs):  # in turn, so that a slow spell of the machine falls on both
            seconds, height = run_blender(bench, scene)
            theirs, ours = min(theirs, seconds), min(ours, bake(bench, scene, scene.seconds, height).seconds)
        yield Figure(f"{scene.title}: Blender", theirs, "s")
        yield Figure(f"{scene.title}: anim", ours, "s")
        yield Figure(f"{scene.title}: speed over Blender's", theirs / ours, "times", at_least=scene.times_faster)
        short, long = (bake(bench, scene, seconds).peak_bytes for seconds in (2.5, 10))
        yield Figure(f"{scene.title}: peak memory", long / MILLION, "MB")
        yield Figure(f"{scene.title}: memory at four times the length", long / short, "times", at_most=NO_GROWTH)
