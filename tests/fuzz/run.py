#!/usr/bin/env python3
"""Runs the fuzzers side by side. Each starts by replaying its inputs in regressions/."""

import argparse
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import seeds  # noqa: E402
import support  # noqa: E402

# A brief run makes this many tries, from at most so many seeds.
BRIEF_RUNS = {"syntax": 1000, "script": 100, "models": 2000, "motion": 2000, "pictures": 2000}
BRIEF_SEEDS = 30
MOST_BYTES = 4096
NUMBERS = ["-1", "0", "1e-320", "1e38", "1e308", "65536", "2147483648", "4294967295", "9007199254740993"]


def dictionary(patterns):
    sources = b"".join(seeds.files(*patterns)).decode()
    words = re.findall(r'"(\w+)"', sources) + re.findall(r"^\s*[A-Z_]+\((\w+),", sources, re.MULTILINE)
    return "".join(f'"{word}"\n' for word in sorted({*words, *NUMBERS}) if word.isascii() and len(word) < 64)


def prepare(name, folder, is_brief):
    """Fills folder/seeds, and writes folder/words."""
    make_seeds, patterns = seeds.SEEDS[name]
    inputs = [seed.encode() if isinstance(seed, str) else seed for seed in make_seeds()]
    if is_brief:
        inputs = random.Random(1).sample(inputs, min(len(inputs), BRIEF_SEEDS))
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for part in ("seeds", "corpus"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(inputs + seeds.files(f"tests/fuzz/regressions/{name}/*")):
        (folder / "seeds" / f"{index:04}").write_bytes(content)
    (folder / "words").write_text(dictionary(patterns))


def fuzz(name, build, seconds):
    """Whether nothing was found. A timed run adds to a corpus that later ones go on from."""
    folder = build / "fuzz" / name
    prepare(name, folder, not seconds)
    extent = [f"-max_total_time={seconds}", "corpus"] if seconds else [f"-runs={BRIEF_RUNS[name]}", "-seed=1"]
    done = subprocess.run([build / "tests/fuzz" / name, f"-max_len={MOST_BYTES}", "-timeout=60", "-dict=words",
                           "-reload=0", f"-artifact_prefix={folder}/", *extent, "seeds"],
                          cwd=folder, env=support.environment(), capture_output=True, text=True, errors="replace")
    lines = done.stderr.splitlines()
    story = [line for line in lines if not re.match(r'#\d+\t|"|INFO|###', line)] if done.returncode else lines[-1:]
    print(f"{'FAILED ' if done.returncode else ''}fuzz/{name}: " + "\n    ".join(story), flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"run only these of: {', '.join(seeds.SEEDS)}")
    parser.add_argument("--build", type=Path, required=True, help="the folder of the sanitised build")
    parser.add_argument("--seconds", type=int, help="how long each runs; without it, briefly and with a fixed seed")
    options = parser.parse_args()
    names = options.names or list(seeds.SEEDS)
    if unknown := set(names) - set(seeds.SEEDS):
        parser.error(f"there is no fuzzer named {min(unknown)}")
    with ThreadPoolExecutor(len(names)) as threads:
        outcomes = list(threads.map(lambda name: fuzz(name, options.build.resolve(), options.seconds), names))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
