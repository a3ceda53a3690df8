"""Skinning against Embree's rebuild, the memory of a crowd, and a long capture."""

import math
from collections.abc import Iterator

from measure import LINEAR, MILLION, Bench, Failure, Figure

JOINTS = 20

LIMB = """param skinning = "linear"
Film { size: (16, 16), samples: 1, duration: 1, fps: 60 }
Camera { translate: (0, 2, 10) }
fn chain(i) = Joint { name: "j" + str(i), translate: (0, 0.5 * min(i, 1), 0), if i < 8 { chain(i + 1) } }
Rig {
  skeleton: chain(0), skinning: skinning
  motion: { j2: rotate_z(40 * time), j4: rotate_y(90 * time), j6: rotate_x(60 * time) }
  Capsule { radius: 0.25, height: 4, translate: (0, 2, 0), detail: 0.012 }
}
"""

CROWD = """import "figures"
Film { size: (320, 180), samples: 1, duration: 1 }
Camera { translate: (0, 15, 45), look_at: (0, 0, 0) }
Instances {
  count: 1000, on: Rect { size: (60, 60) }, spacing: 1
  rotation: (0, 360 * random(@index), 0), delay: random(@index + 0.5)
  Mannequin { motion: walk(travel: false) }
}
"""


def skin_figures(bench: Bench) -> Iterator[Figure]:
    """Both times come from one run, long enough that finding the weights in its first frame adds little."""
    script = bench.write("limb.anim", LIMB)
    for skinning in "linear", "dual":
        stats = bench.stats(script, "-D", f"skinning={skinning}")
        own = stats["script_seconds"] + stats["build_seconds"] - stats["embree_seconds"]
        yield Figure(f"{skinning} skinning over Embree's rebuild", own / stats["embree_seconds"], at_most=1)
    first = bench.stats(script, "--frames", 0)
    yield Figure("100,000 points: first frame, with automatic weights", first["build_seconds"], "s")


def write_capture(bench: Bench, frames: int) -> None:
    rows = ["0 0 0 " + " ".join(f"{30 * math.sin(i / 16 + j):.4f}" for j in range(3 * JOINTS)) + "\n"
            for i in range(100)]
    turns = "Zrotation Xrotation Yrotation"
    with open(bench.folder / "capture.bvh", "w") as file:
        file.write(f"HIERARCHY\nROOT j0\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {turns}\n")
        file.writelines(f"JOINT j{i}\n{{\nOFFSET 0 1 0\nCHANNELS 3 {turns}\n" for i in range(1, JOINTS))
        file.write("End Site\n{\nOFFSET 0 1 0\n}\n" + "}\n" * JOINTS + f"MOTION\nFrames: {frames}\nFrame Time: 0.01\n")
        file.writelines(rows[i % len(rows)] for i in range(frames))


def load_capture(bench: Bench, frames: int) -> float:
    write_capture(bench, frames)
    script = bench.write("load.anim", 'print(round(load_motion("capture.bvh").duration * 100) + 1)')
    run = bench.run(bench.anim, "run", script)
    if run.output.strip() != str(frames):
        raise Failure(f"expected a count of {frames} frames:\n{run.output}")
    return run.seconds


def figures(bench: Bench) -> Iterator[Figure]:
    yield from skin_figures(bench)
    short, long = load_capture(bench, 10_000), load_capture(bench, 100_000)
    yield Figure("BVH of 100,000 frames: loading", long, "s")
    yield Figure("BVH: loading over that of 10,000 frames", long / short, "times", at_most=LINEAR)
    crowd = bench.stats(bench.write("crowd.anim", CROWD), "--frames", "0-2")
    yield Figure("1,000 walking mannequins: peak memory", crowd["peak_bytes"] / MILLION, "MB", at_most=1000)
