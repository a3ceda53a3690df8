#!/usr/bin/env python3
"""Runs the unit programs, the scripts of tests/lang/ and the unittest files, on all processors."""

import argparse
import importlib
import os
import re
import subprocess
import sys
import time
import traceback
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import script_test
import support

TESTS = support.PROJECT / "tests"
# The tests in these folders need tools of their own, so they run only when a word names the folder.
ON_REQUEST = ("browser", "deb", "editors", "farm", "threads")


# A runner gives a Counter of "passed", "failed" and "skipped", and the story of any failure.

def run_unit_program(name):
    done = subprocess.run([support.build_folder() / "tests" / name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=support.TIMEOUT, env=support.environment(),
                          cwd=support.PROJECT)
    passed = done.stdout.count("[       OK ]")
    if done.returncode == 0 and passed:
        return Counter(passed=passed), ""
    story = re.sub(r"\[ RUN      \].*\n\[       OK \].*\n", "", done.stdout)
    return Counter(passed=passed, failed=1), f"{story}status {done.returncode}"


def run_script(name):
    problems = script_test.problems(TESTS / name)
    return Counter(["failed" if problems else "passed"]), "\n".join(problems)


def run_python_test(name):
    module, test = name.split(":")
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(test, load_module(module)).run(result)
    outcome = "failed" if not result.wasSuccessful() else "skipped" if result.skipped else "passed"
    return Counter([outcome]), "\n".join(f"{case}\n{story}" for case, story in result.errors + result.failures)


def load_module(name):
    return importlib.import_module(name.replace("/", "."))


def python_tests(module):
    for suite in unittest.defaultTestLoader.loadTestsFromModule(load_module(module)):
        for case in suite:
            yield ".".join(case.id().split(".")[-2:])


def find_tests(words):
    """Pairs of a runner and a name, the slower kinds first so that the processors finish together."""
    for path in sorted(TESTS.glob("*/test_*.py")):
        if path.parent.name in ON_REQUEST and not any(word.startswith(path.parent.name) for word in words):
            continue
        module = f"{path.parent.name}/{path.stem}"
        yield from ((run_python_test, f"{module}:{test}") for test in python_tests(module))
    for path in sorted(TESTS.glob("unit/*.c")):
        yield run_unit_program, f"unit/{path.stem}"
    for path in sorted(TESTS.glob("lang/**/[!_]*.anim")):
        yield run_script, str(path.relative_to(TESTS))


def run_test(test):
    runner, name = test
    start = time.monotonic()
    try:
        counts, story = runner(name)
    except Exception:  # a hang or a missing program fails one test, not the run
        counts, story = Counter(failed=1), traceback.format_exc(limit=0)
    return name, counts, story, time.monotonic() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only tests whose names hold one of these, such as lang/keys")
    parser.add_argument("--build", default=support.build_folder(), help="the folder that make built into")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every test with its time")
    options = parser.parse_args()
    os.environ["ANIM_BUILD"] = os.path.abspath(options.build)

    words = [word.removeprefix("tests/").removesuffix(".py").removesuffix(".c") for word in options.words]
    tests = [test for test in find_tests(words) if not words or any(word in test[1] for word in words)]
    total = Counter()
    with ProcessPoolExecutor() as processes:
        for name, counts, story, seconds in processes.map(run_test, tests):
            total += counts
            if counts["failed"]:
                print(f"FAILED {name}\n    " + story.rstrip().replace("\n", "\n    "), flush=True)
            elif options.verbose:
                print(f"{seconds:6.2f} s  {name}", flush=True)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
