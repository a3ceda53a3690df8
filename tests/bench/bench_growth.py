"""CPU time and memory at ten times the pixels, frames, objects and triangles."""

from collections.abc import Iterator

from bench_objects import SPHERES
from measure import LINEAR, NO_GROWTH, Bench, Figure

BALL = """param area = 1
param frames = 0
Film { size: (round(250 * sqrt(area)), round(200 * sqrt(area))), samples: 4, tolerance: 0, duration: frames / 24 }
Camera { translate: (0, 3, 1), look_at: (0, 0, 0), fov: 40 }
Sky {}
Rect { size: (100, 100) }
Sphere { radius: 0.3, translate: (0.1 * sin(time), 0.3, 0) }
"""

SHEET = """param rows = 100
Film { size: (16, 16), samples: 1 }
Camera { translate: (0.5, 1, 2), look_at: (0.5, 0, 0.5) }
Surface { point: (@uv.x, 0.05 * sin(20 * @uv.x) * sin(20 * @uv.y), @uv.y), divisions: (500, rows) }
"""

# The name, the script, its parameter, that parameter's value in the small job, and the most that memory may grow by.
JOBS = (
    ("100,000 pixels", BALL, "area", 2, LINEAR),
    ("5 frames", BALL, "frames", 5, NO_GROWTH),
    ("50,000 objects", SPHERES, "spheres", 50_000, LINEAR),
    ("200,000 triangles", SHEET, "rows", 200, LINEAR),
)


def figures(bench: Bench) -> Iterator[Figure]:
    for name, text, parameter, size, memory in JOBS:
        script = bench.write("job.anim", text)
        small, large = bench.in_turn(*((bench.anim, script, "-q", "-D", f"{parameter}={n}") for n in (size, 10 * size)))
        yield Figure(f"ten times {name}: CPU time", large.cpu_seconds / small.cpu_seconds, "times", at_most=LINEAR)
        yield Figure(f"ten times {name}: memory", large.peak_bytes / small.peak_bytes, "times", at_most=memory)
