"""Runs a script of tests/lang/ and compares what happens with what its comments expect.

    # expect: TEXT                        the next line of standard output
    # expect error at column N: TEXT      an error at this line and column whose message holds TEXT; also `warning`
    # expect stderr: TEXT                 a hint, a note, or a diagnostic that lies outside this file
    # flags: ARGS                         more arguments for anim
    # command: check                      the command, in place of `run`

A diagnostic that nothing expects is a failure.
"""

import difflib
import re
import shlex

import support

EXPECTATION = re.compile(r"# expect(?: (stderr)| (error|warning) at column (\d+))?: ?(.*?)\s*(?=# expect|$)")
SETTING = re.compile(r"# (flags|command): (.*)")
DIAGNOSTIC = re.compile(r"^(?:(\S.*?):(\d+):(\d+): |anim: )?(error|warning): (.*)$", re.MULTILINE)


class Expectations:
    def __init__(self, path):
        self.output, self.diagnostics, self.stderr = [], [], []
        self.settings = {"command": "run", "flags": ""}
        for number, line in enumerate(path.read_text("utf-8", "replace").split("\n"), 1):
            self.settings.update(SETTING.findall(line))
            for stderr, severity, column, text in EXPECTATION.findall(line):
                if severity:
                    self.diagnostics.append(((path.name, str(number), column, severity), text))
                else:
                    (self.stderr if stderr else self.output).append(text)


def diagnostic_problems(expected, stderr):
    awaited = list(expected.diagnostics)
    for found in DIAGNOSTIC.finditer(stderr):
        *place, message = found.groups()
        match = next((each for each in awaited if each[0] == tuple(place) and each[1] in message), None)
        if match:
            awaited.remove(match)
        elif not any(text in found[0] for text in expected.stderr):
            yield f"unexpected: {found[0]}"
    for (_, line, column, severity), text in awaited:
        yield f"missing {severity} at {line}:{column}: {text}"
    # A quoted source line holds the expectation itself, which must not count as meeting it.
    unquoted = re.sub(r"# expect.*", "", stderr)
    yield from (f"missing from stderr: {text}" for text in expected.stderr if text not in unquoted)


def problems(path):
    """Lines that say what is wrong; none if the script passes."""
    expected = Expectations(path)
    done = support.run_anim([expected.settings["command"], path.name, *shlex.split(expected.settings["flags"])],
                            path.parent)
    output = [line.rstrip() for line in done.stdout.splitlines()]
    found = list(difflib.unified_diff(expected.output, output, "expected", "printed", lineterm=""))
    found += diagnostic_problems(expected, done.stderr)
    status = int(any(diagnostic[4] == "error" for diagnostic in DIAGNOSTIC.finditer(done.stderr)))
    if done.returncode != status:
        found.append(f"status {done.returncode}, not {status}")
    return found + done.stderr.splitlines() if found else []
