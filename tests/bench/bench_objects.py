"""From a script of many objects to its picture, beside POV-Ray."""

from collections.abc import Iterator

from measure import Bench, Figure

SPHERES = """param spheres = 100000
Film { size: (16, 16), samples: 1 }
for i in 0..spheres { Sphere { radius: 0.3, translate: 100 * random3(i), color: random3(-i) } }
"""

SPHERES_IN_POVRAY = """#version 3.7;
global_settings { assumed_gamma 1 }
#declare R = seed(1);
#for (I, 1, 100000)
  sphere { 0, 0.3 translate 100 * <rand(R), rand(R), rand(R)> pigment { rgb <rand(R), rand(R), rand(R)> } }
#end
"""


def figures(bench: Bench) -> Iterator[Figure]:
    ours, theirs = bench.in_turn((bench.anim, bench.write("spheres.anim", SPHERES), "-q"),
                                 ("povray", bench.write("spheres.pov", SPHERES_IN_POVRAY), "+W16", "+H16", "-D", "-GA"))
    yield Figure("100,000 spheres: CPU time", ours.cpu_seconds, "s")
    yield Figure("100,000 spheres: speed over POV-Ray's", theirs.cpu_seconds / ours.cpu_seconds, "times", at_least=5)
