#!/usr/bin/env python3
"""Prints each figure beside its target. A topic is a file bench_TOPIC.py here, whose figures(bench) yields Figures."""

import argparse
import importlib
import multiprocessing
import sys
import tempfile
from pathlib import Path

from measure import Bench, Failure, Figure
from record import record

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs" / "performance.md"


def row(figure: Figure) -> str:
    verdict = "" if not figure.target() else "ok" if figure.is_met() else "MISSED"
    return f"  {figure.name:<60} {figure.number():>8} {figure.unit:<5} {figure.target():<14} {verdict}".rstrip()


def run_topic(topic: str, build: Path, runs: int, page: Path | None) -> bool:
    """True if every target is met. A topic that fails leaves its table on the page as it was."""
    print(topic, flush=True)
    figures = []
    with tempfile.TemporaryDirectory(prefix="anim-bench-") as folder:
        try:
            for figure in importlib.import_module(f"bench_{topic}").figures(Bench(build / "anim", Path(folder), runs)):
                print(row(figure), flush=True)
                figures.append(figure)
            if page:
                record(page, topic, figures)
        except (Failure, OSError) as error:
            print(f"  FAILED: {error}", flush=True)
            return False
    return all(figure.is_met() for figure in figures)


def main() -> int:
    topics = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"run only the topics that hold one of these: {', '.join(topics)}")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the folder that make built into")
    parser.add_argument("--runs", type=int, default=3, help="take the fastest of this many runs (default: 3)")
    parser.add_argument("--record", action="store_true", help="rewrite each topic's table in docs/performance.md")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    for word in options.words:
        if not any(word in topic for topic in topics):
            parser.error(f"no topic holds `{word}`; there are: {', '.join(topics)}")

    chosen = [topic for topic in topics if not options.words or any(word in topic for word in options.words)]
    page = PAGE if options.record else None
    # A child's peak memory starts from its parent's, so no topic may run in a process that another has grown.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = [pool.apply(run_topic, (topic, options.build.resolve(), options.runs, page)) for topic in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
