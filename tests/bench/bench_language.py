"""Calls, vector arithmetic and a texture's formula, beside the same work in Lua."""

import math
from collections.abc import Iterator

from measure import Bench, Failure, Figure, Run
from pictures import read_channels

CALLS = """fn fib(n) = if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
print(fib(34))
"""
CALLS_IN_LUA = """local function fib(n)
  if n < 2 then return n else return fib(n - 1) + fib(n - 2) end
end
print(fib(34.0))
"""

VECTORS = "print(fold(0..3e6, (1, 0, 0), fn(p, i) { normalize(p + cross(p, (0, 1, 0)) * 0.001) }).x)\n"
VECTORS_IN_LUA = """local Vector = {}
local function vector(x, y, z) return setmetatable({ x, y, z }, Vector) end
function Vector.__add(u, v) return vector(u[1] + v[1], u[2] + v[2], u[3] + v[3]) end
function Vector.__mul(v, s) return vector(v[1] * s, v[2] * s, v[3] * s) end
local function cross(u, v)
  return vector(u[2] * v[3] - u[3] * v[2], u[3] * v[1] - u[1] * v[3], u[1] * v[2] - u[2] * v[1])
end
local function normalize(v) return v * (1 / math.sqrt(v[1] * v[1] + v[2] * v[2] + v[3] * v[3])) end
local p, axis = vector(1, 0, 0), vector(0, 1, 0)
for _ = 1, 3000000 do p = normalize(p + cross(p, axis) * 0.001) end
print(p[1])
"""

TEXTURE = """Film { size: (512, 512), samples: 1 }
Canvas { color: iterate(500, @uv.y, fn(x) { (3 + @uv.x) * x * (1 - x) }) }
"""
TEXTURE_IN_LUA = """local side, total = 512, 0
for row = 0.5, side do
  for column = 0.5, side do
    local rate, x = 3 + column / side, row / side
    for _ = 1, 500 do x = rate * x * (1 - x) end
    total = total + x
  end
end
print(total / side ^ 2)
"""


def compare(name: str, ours: Run, result: float, lua: Run, tolerance: float, target: float) -> Iterator[Figure]:
    if not math.isclose(result, float(lua.output), rel_tol=tolerance):
        raise Failure(f"{name}: anim's result is {result}, but Lua's is {lua.output}")
    yield Figure(f"{name}: CPU time", ours.cpu_seconds, "s")
    yield Figure(f"{name}: speed over Lua's", lua.cpu_seconds / ours.cpu_seconds, "times", at_least=target)


def figures(bench: Bench) -> Iterator[Figure]:
    for name, script, in_lua, target in ("calls", CALLS, CALLS_IN_LUA, 1), ("vectors", VECTORS, VECTORS_IN_LUA, 10):
        ours, lua = bench.in_turn((bench.anim, "run", bench.write("work.anim", script)),
                                  ("lua5.4", bench.write("work.lua", in_lua)))
        yield from compare(name, ours, float(ours.output), lua, 1e-6, target)
    ours, lua = bench.in_turn((bench.anim, bench.write("work.anim", TEXTURE), "-q", "-o", "texture.pfm"),
                              ("lua5.4", bench.write("work.lua", TEXTURE_IN_LUA)))
    channels = read_channels(bench, "texture.pfm")
    # The map is chaotic and anim's pixels are single floats, so only the means can agree.
    yield from compare("texture", ours, sum(channels) / len(channels), lua, 0.01, 20)
