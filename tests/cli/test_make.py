"""What the Makefile does about missing packages. Its apt-get and sudo are stand-ins that record their arguments."""

import os
import subprocess

import support

# A compiler that is not there can find no header either.
MISSING = "gcc libc6-dev .*libpng-dev .*libembree-dev"


class Packages(support.AnimTest):
    def make(self, *arguments, user=0):
        record = f'echo "${{0##*/}} $*" >> "{self.folder}/calls"'
        for name, body in (("apt-get", record), ("sudo", record), ("id", f"echo {user}")):
            (self.folder / self.write(f"bin/{name}", f"#!/bin/sh\n{body}\n")).chmod(0o755)
        self.write("calls", "")
        done = subprocess.run(["make", f"BUILD={self.folder}/build", "CC=no-such-compiler", *arguments],
                              cwd=support.PROJECT, env={"PATH": f"{self.folder}/bin:{os.environ['PATH']}"},
                              capture_output=True, text=True, timeout=support.TIMEOUT)
        return done, self.read("calls").decode().splitlines()

    def test_plain_make_names_them_and_installs_nothing(self):
        done, calls = self.make()
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, f"{MISSING}.*make deps")
        self.assertEqual(calls, [])

    def test_deps_uses_sudo_only_when_not_root(self):
        for user, program in ((0, "apt-get"), (1000, "sudo")):
            done, calls = self.make("deps", user=user)
            self.assertRegex(done.stdout, MISSING)
            self.assertRegex(calls[-1], f"^{program} .*install .*{MISSING} .*libcmocka-dev")
