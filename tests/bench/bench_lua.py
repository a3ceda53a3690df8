"""What a texture costs in Lua, beside the same formula in .anim."""

from collections.abc import Iterator

from measure import Bench, Failure, Figure
from pictures import read_channels

SIDE = 1000
EXTENSION = """
local sin, sqrt, noise = math.sin, math.sqrt, anim.noise
return {
    rings = function(x, y) return 0.5 + 0.5 * sin(40 * sqrt(x * x + y * y) + 3 * sin(9 * x)) end,
    marble = function(uv) return 0.5 + 0.5 * sin(20 * uv.x + 4 * noise(uv * 8)) end,
}
"""
FORMULAS = (
    ("rings", "ext.rings(@uv.x, @uv.y)", "0.5 + 0.5 * sin(40 * length(@uv) + 3 * sin(9 * @uv.x))"),
    ("marble", "ext.marble(@uv)", "0.5 + 0.5 * sin(20 * @uv.x + 4 * noise(@uv * 8))"),
)


def draw(bench: Bench, color: str) -> tuple[float, memoryview]:
    """The nanoseconds that a pixel takes on one thread, and the picture's channels."""
    script = bench.write("texture.anim", f'import "ext.lua" as ext\nFilm {{ size: ({SIDE}, {SIDE}), samples: 1 }}\n'
                                         f"Canvas {{ color: {color} }}\n")
    seconds = bench.stats(script, "-o", "texture.pfm", "--threads", 1)["render_seconds"]
    return seconds / SIDE ** 2 * 1e9, read_channels(bench, "texture.pfm")


def figures(bench: Bench) -> Iterator[Figure]:
    bench.write("ext.lua", EXTENSION)
    for name, call, formula in FORMULAS:
        (in_lua, picture), (native, wanted) = draw(bench, call), draw(bench, formula)
        if any(abs(a - b) > 1e-3 for a, b in zip(picture[::97], wanted[::97])):
            raise Failure(f"{name} is another picture in Lua than in .anim")
        yield Figure(f"{name}: a pixel in .anim", native, "ns")
        yield Figure(f"{name}: a pixel in Lua", in_lua, "ns")
        yield Figure(f"{name}: Lua over .anim", in_lua / native, "times")
