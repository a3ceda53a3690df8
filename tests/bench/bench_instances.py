"""A million trees in a frame, and a meadow that sways."""

from collections.abc import Iterator

from measure import MILLION, Bench, Figure

FOREST = """param trees = 1
Film { size: (320, 180), samples: 1 }
Camera { translate: (0, 60, 0), look_at: (0, 0, -300) }
fn tree(seed) = Group {
  Cylinder { radius: 0.15, height: 6, translate: (0, 3, 0) }
  Instances {
    count: 3000, seed: seed, on: Sphere { radius: 2, translate: (0, 6, 0) }
    rotation: 360 * random3(@index), Rect { size: (0.2, 0.3) }
  }
}
Instances {
  count: trees, on: Rect { size: (6000, 6000) }, spacing: 3
  rotation: (0, 360 * random(@index), 0), tint: random3(@index)
  for seed in 0..8 { tree(seed) }
}
"""

MEADOW = """Film { size: (16, 16), samples: 1 }
Camera { translate: (0, 2, 10), look_at: (0, 0, 0) }
Instances {
  count: 200000, on: Rect { size: (20, 20) }, delay: random(@index), tint: random3(@index)
  Surface { point: (0.01 * @uv.x, 0.5 * @uv.y, 0), divisions: (1, 5), deform: bend(@pos, 60 * sin(time)) }
}
"""


def figures(bench: Bench) -> Iterator[Figure]:
    forest = bench.stats(bench.write("forest.anim", FOREST), "-D", f"trees={MILLION}")
    yield Figure("a million trees: peak memory", forest["peak_bytes"] / MILLION, "MB", at_most=1000)
    yield Figure("a million trees: scattering and building", forest["build_seconds"], "s")
    meadow = bench.stats(bench.write("meadow.anim", MEADOW))
    yield Figure("200,000 swaying blades: building a frame", meadow["build_seconds"], "s", at_most=0.5)
