"""How soon the REPL is ready, and how soon it shows a picture."""

import os
import pty
import subprocess
import time
from collections.abc import Iterator

from measure import Bench, Failure, Figure

PROMPT = b"anim> "
LEAST_RUNS = 5  # these times are short, and so noisy


def read_to_prompt(terminal: int) -> bytes:
    seen = b""
    while PROMPT not in seen:
        try:
            more = os.read(terminal, 65536)
        except OSError:
            more = b""
        if not more:
            raise Failure(f"the REPL ended without a prompt\n{seen!r}")
        seen += more
    return seen


def visit(bench: Bench) -> tuple[float, float]:
    """The seconds until the first prompt, and then those from `:show` to the next."""
    terminal, child = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(bench.folder), "XDG_CACHE_HOME": str(bench.folder)}
    start = time.perf_counter()
    with subprocess.Popen([bench.anim], cwd=bench.folder, env=env, stdin=child, stdout=child, stderr=child) as process:
        os.close(child)
        try:
            read_to_prompt(terminal)
            ready = time.perf_counter()
            os.write(terminal, b":show Sphere {}\r")
            picture = read_to_prompt(terminal)
            shown = time.perf_counter()
        finally:
            process.kill()
            os.close(terminal)
    if b"error" in picture or len(picture) < 1000:
        raise Failure(f"`:show` gave no picture\n{picture!r}")
    return ready - start, shown - ready


def figures(bench: Bench) -> Iterator[Figure]:
    runs = range(max(bench.runs, LEAST_RUNS))
    lua = min(bench.run_once("lua5.4", "-e", "").seconds for _ in runs)
    # `--version` does nothing but load the libraries, beyond what starting any program costs.
    libraries = (min(bench.run_once(bench.anim, "--version").seconds for _ in runs)
                 - min(bench.run_once("true").seconds for _ in runs))
    visits = [visit(bench) for _ in runs]
    yield Figure('lua5.4 -e ""', 1000 * lua, "ms")
    yield Figure("loading the shared libraries", 1000 * libraries, "ms")
    yield Figure("the first prompt", 1000 * min(prompt for prompt, _ in visits), "ms",
                 at_most=round(1000 * (5 * lua + libraries), 1))
    yield Figure(":show Sphere {}", min(show for _, show in visits), "s", at_most=0.333)
