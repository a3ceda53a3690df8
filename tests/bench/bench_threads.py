"""What a second thread gains."""

from collections.abc import Iterator

from measure import Bench, Figure
from pictures import SCENES


def figures(bench: Bench) -> Iterator[Figure]:
    one, two = (bench.run(bench.anim, SCENES / "cornell.anim", "-q", "--samples", 32, "--threads", threads,
                          "-o", "cornell.png").seconds for threads in (1, 2))
    yield Figure("one thread", one, "s")
    yield Figure("speed of two threads over one", one / two, "times", at_least=1.85)
