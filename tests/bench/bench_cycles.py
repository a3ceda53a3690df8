"""The CPU time that reaches the same noise as Cycles, that of a short animation, and the memory of a forest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from measure import MILLION, Bench, Failure, Figure, Run
from pictures import SCENES, copy_scenes, read_channels

SEEDS = 1, 2
DARK = 0.01  # keeps nearly black pixels from dominating the relative noise
FLYBY_FRAMES = 24


@dataclass(frozen=True)
class Scene:
    name: str
    width: int
    height: int
    samples: int
    times_faster: float
    tolerance: float = 0.01  # of the mean brightness
    megabytes: float | None = None


STILLS = (
    Scene("cornell", 128, 128, 64, 4),
    Scene("spheres", 128, 128, 64, 3.5, tolerance=0.03),  # Cycles' metal loses energy
    Scene("marble", 240, 136, 64, 5, tolerance=0.03),  # its noise is another pattern
    Scene("forest", 240, 136, 16, 1.8, megabytes=150),
)
FLYBY = Scene("flyby", 160, 90, 4, 2)


def run_anim(bench: Bench, scene: Scene, seed: int, output: str) -> Run:
    return bench.run_once(bench.anim, f"{scene.name}.anim", "-q", "--size", f"{scene.width}x{scene.height}",
                          "--samples", scene.samples, "--seed", seed, "--threads", 2, "-o", output)


def run_cycles(bench: Bench, scene: Scene, seed: int, output: str) -> Run:
    return bench.blender(SCENES / "cycles_scenes.py", scene.name, scene.width, scene.height, scene.samples, seed,
                         output)


def reported_seconds(cycles: Run) -> float:
    result = re.search(r"^result (\S+)$", cycles.output, re.MULTILINE)
    if not result:
        raise Failure(f"Blender gave no time:\n{cycles.output}")
    return float(result[1])


def noise_and_brightness(bench: Bench, program: str) -> tuple[float, float]:
    """The relative variance of one render, from the two that differ in their seed alone, and their mean."""
    first, second = (read_channels(bench, f"{program}{seed}.pfm") for seed in SEEDS)
    variance = sum((a - b) ** 2 / 2 / ((a + b) ** 2 / 4 + DARK) for a, b in zip(first, second, strict=True))
    if not variance > 0:
        raise Failure(f"the seed changes nothing in {program}")
    return variance / len(first), (sum(first) + sum(second)) / (2 * len(first))


def still_figures(bench: Bench, scene: Scene) -> Iterator[Figure]:
    pairs = [(run_anim(bench, scene, seed, f"anim{seed}.pfm"), run_cycles(bench, scene, seed, f"cycles{seed}.pfm"))
             for seed in SEEDS]
    our_noise, our_mean = noise_and_brightness(bench, "anim")
    their_noise, their_mean = noise_and_brightness(bench, "cycles")
    if not abs(our_mean / their_mean - 1) < scene.tolerance:
        raise Failure(f"{scene.name} is {our_mean / their_mean:.3f} times as bright as in Cycles")
    ours = sum(anim.cpu_seconds for anim, _ in pairs) / len(pairs)
    theirs = sum(reported_seconds(cycles) for _, cycles in pairs) / len(pairs)
    yield Figure(f"{scene.name}: CPU time", ours, "s")
    yield Figure(f"{scene.name}: speed over Cycles' at equal noise", their_noise * theirs / (our_noise * ours), "times",
                 at_least=scene.times_faster)
    if scene.megabytes:
        anim, cycles = pairs[0]
        yield Figure(f"{scene.name}: peak memory", anim.peak_bytes / MILLION, "MB", at_most=scene.megabytes)
        yield Figure(f"{scene.name}: Blender's peak memory", cycles.peak_bytes / MILLION, "MB")


def figures(bench: Bench) -> Iterator[Figure]:
    copy_scenes(bench)
    for scene in STILLS:
        yield from still_figures(bench, scene)
    ours, theirs = run_anim(bench, FLYBY, 1, "anim/####.png"), run_cycles(bench, FLYBY, 1, "cycles")
    for program in "anim", "cycles":
        if len(list((bench.folder / program).glob("*.png"))) != FLYBY_FRAMES:
            raise Failure(f"{program} did not write {FLYBY_FRAMES} frames")
    yield Figure("flyby: CPU time", ours.cpu_seconds, "s")
    yield Figure("flyby: speed over Cycles'", theirs.cpu_seconds / ours.cpu_seconds, "times",
                 at_least=FLYBY.times_faster)
