"""What every topic uses: timing a program, reading anim's statistics, and a figure with its target."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
MILLION = 1_000_000
LINEAR = 12  # the most that ten times the size may cost, allowing for caches and noise
NO_GROWTH = 1.2  # the same, for a cost that should not depend on the size


class Failure(Exception):
    """A measured program failed, or did not do the work that it was given."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    def number(self) -> str:
        return f"{self.value:.0f}" if self.value >= 99.95 or isinstance(self.value, int) else f"{self.value:#.3g}"

    def target(self) -> str:
        limits = ("at least", self.at_least), ("at most", self.at_most)
        return ", ".join(f"{words} {limit:g}" for words, limit in limits if limit is not None)

    def is_met(self) -> bool:
        return ((self.at_most is None or self.value <= self.at_most)
                and (self.at_least is None or self.value >= self.at_least))


@dataclass(frozen=True)
class Run:
    seconds: float  # by the wall clock
    cpu_seconds: float
    peak_bytes: int
    output: str  # standard output and error together


@dataclass(frozen=True)
class Bench:
    """Programs run in `folder`, which starts empty. Each measurement is the fastest of `runs`."""

    anim: Path
    folder: Path
    runs: int

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def run_once(self, *command: object, status: int = 0) -> Run:
        words = [str(word) for word in command]
        with tempfile.TemporaryFile("w+", errors="replace") as log, tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            process = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       env={**os.environ, "XDG_CACHE_HOME": cache})
            _, ending, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ending)
            log.seek(0)
            output = log.read()
        if process.returncode != status:
            raise Failure(f"`{' '.join(words)}` ended with status {process.returncode}\n{output}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES, output)

    def run(self, *command: object, status: int = 0) -> Run:
        return min((self.run_once(*command, status=status) for _ in range(self.runs)), key=lambda run: run.seconds)

    def in_turn(self, *commands: Sequence[object]) -> list[Run]:
        """Each command's run of least CPU time. They alternate, so that a slow spell of the machine hits them all."""
        rounds = [[self.run_once(*command) for command in commands] for _ in range(self.runs)]
        return [min((runs[i] for runs in rounds), key=lambda run: run.cpu_seconds) for i in range(len(commands))]

    def blender(self, script: Path, *arguments: object) -> Run:
        """One run. Blender takes its Python from the first on the path, and needs the system's."""
        return self.run_once("env", f"PATH=/usr/bin{os.pathsep}{os.environ['PATH']}", "blender", "-b",
                             "--factory-startup", "--python-exit-code", 1, "--python", script, "--", *arguments)

    def stats(self, script: str, *flags: object) -> dict[str, float]:
        """What `--stats` says of rendering the script with that name."""
        def render() -> tuple[float, dict[str, float]]:
            run = self.run_once(self.anim, "render", script, "-q", "--stats", "stats.json", *flags)
            return run.seconds, json.loads((self.folder / "stats.json").read_text())

        return min((render() for _ in range(self.runs)), key=lambda result: result[0])[1]
