"""The share of a render's CPU time that is spent inside Embree, by perf."""

import re
from collections.abc import Iterator

from bench_cycles import FLYBY, STILLS
from measure import Bench, Failure, Figure
from pictures import copy_scenes


def figures(bench: Bench) -> Iterator[Figure]:
    if "embree" not in bench.run_once("ldd", bench.anim).output:
        raise Failure("Embree is not a shared library in this build, so its time cannot be told from anim's")
    copy_scenes(bench)
    for scene in *STILLS, FLYBY:
        bench.run_once("perf", "record", "--quiet", "--no-buildid-cache", "--event", "cpu-clock:u", "--freq", 2000,
                       "--output", "perf.data", "--", bench.anim, f"{scene.name}.anim", "-q", "--threads", 2,
                       "--size", f"{scene.width}x{scene.height}", "--samples", scene.samples)
        report = bench.run_once("perf", "report", "--input", "perf.data", "--stdio", "--quiet", "--sort", "dso",
                                "--fields", "sample,dso").output
        samples = [(int(count), library) for count, library in re.findall(r"^ *(\d+) +(\S+)", report, re.MULTILINE)]
        inside = sum(count for count, library in samples if "embree" in library)
        if not samples:
            raise Failure(f"perf took no samples:\n{report}")
        yield Figure(f"{scene.name}: inside Embree", round(100 * inside / sum(count for count, _ in samples)), "%")
