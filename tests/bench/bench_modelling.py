"""Displacing a large surface, and loading a large OBJ."""

import math
import re
from collections.abc import Iterator

from measure import LINEAR, MILLION, Bench, Failure, Figure, Run

TERRAIN = """param cells = 1
Film { size: (16, 16), samples: 1 }
Camera { translate: (5, 8, 15), look_at: (5, 0, 5) }
Surface { point: (10 * @uv.x, 0, 10 * @uv.y), divisions: (cells, cells), displace: fbm(@pos, octaves: 6) }
"""


def terrain_stats(bench: Bench, vertices: int) -> dict[str, float]:
    stats = bench.stats(bench.write("terrain.anim", TERRAIN), "-D", f"cells={round(math.sqrt(vertices)) - 1}")
    return {**stats, "own_seconds": stats["script_seconds"] + stats["build_seconds"] - stats["embree_seconds"]}


def surface_figures(bench: Bench) -> Iterator[Figure]:
    small = terrain_stats(bench, MILLION)
    yield Figure("surface of a million vertices: evaluation", small["own_seconds"], "s")
    yield Figure("surface: Embree's build", small["embree_seconds"], "s")
    yield Figure("surface: evaluation over Embree's build", small["own_seconds"] / small["embree_seconds"], at_most=1)
    yield Figure("surface: peak memory", small["peak_bytes"] / MILLION, "MB")
    large = terrain_stats(bench, 10 * MILLION)
    for name, field in ("evaluation", "own_seconds"), ("memory", "peak_bytes"):
        yield Figure(f"surface: {name} at ten times the size", large[field] / small[field], "times", at_most=LINEAR)
    refusal = bench.run(bench.anim, "check", "terrain.anim", "-D", "cells=10000", status=1)
    if "--limit triangles" not in refusal.output:
        raise Failure(f"the limit on triangles was not named:\n{refusal.output}")
    yield Figure("surface: refusal of 200 million triangles", refusal.seconds, "s", at_most=0.5)


def write_grid(bench: Bench, triangles: int) -> None:
    """A rippled sheet, written a row at a time because a child's peak memory starts from its parent's."""
    columns = 1000
    rows = triangles // (2 * columns)
    with open(bench.folder / "grid.obj", "w") as file:
        for z in range(rows + 1):
            file.writelines(f"v {x / 97:.6f} {math.sin(x + z) / 50:.6f} {z / 97:.6f}\n" for x in range(columns + 1))
        for z in range(rows):
            near, far = z * (columns + 1) + 1, (z + 1) * (columns + 1) + 1
            file.writelines(f"f {near + x} {far + x} {near + x + 1}\nf {near + x + 1} {far + x} {far + x + 1}\n"
                            for x in range(columns))


def having_read(run: Run, triangles: int) -> Run:
    if not re.search(rf"\b{triangles}\b", run.output):
        raise Failure(f"expected a count of {triangles} triangles:\n{run.output}")
    return run


def load_grid(bench: Bench, triangles: int) -> Run:
    write_grid(bench, triangles)
    script = bench.write("load.anim", 'print(count(Model { file: "grid.obj" }).triangles)')
    return having_read(bench.run(bench.anim, "run", script), triangles)


def obj_figures(bench: Bench) -> Iterator[Figure]:
    small = load_grid(bench, MILLION)
    yield Figure("OBJ of a million triangles: loading", small.seconds, "s")
    for command in "assimp info grid.obj", "assimp info grid.obj --raw":
        peer = having_read(bench.run(*command.split()), MILLION)
        yield Figure(f"OBJ: loading over `{command}`", small.seconds / peer.seconds, at_most=1)
    yield Figure("OBJ: peak memory", small.peak_bytes / MILLION, "MB")
    large = load_grid(bench, 10 * MILLION)
    yield Figure("OBJ: loading at ten times the size", large.seconds / small.seconds, "times", at_most=LINEAR)
    yield Figure("OBJ: memory at ten times the size", large.peak_bytes / small.peak_bytes, "times", at_most=LINEAR)


def figures(bench: Bench) -> Iterator[Figure]:
    yield from surface_figures(bench)
    yield from obj_figures(bench)
