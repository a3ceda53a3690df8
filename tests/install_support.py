"""Runs the Makefile's installing goals on the program that is being tested, and tries what they give."""

import shutil
import subprocess

import support

FILES = {"bin/anim", "share/bash-completion/completions/anim", "share/fish/vendor_completions.d/anim.fish",
         "share/anim/docs/tutorial.md", "share/anim/examples/boids.lua", "share/anim/examples/assets/planet.jpg"}


class InstallTest(support.AnimTest):
    def run_program(self, *arguments, cwd=None):
        env = {name: value for name, value in support.environment().items() if not name.startswith("MAKE")}
        done = subprocess.run(arguments, cwd=cwd or self.folder, env=env, capture_output=True, text=True,
                              timeout=support.TIMEOUT, umask=0o077)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def make(self, *arguments):
        build = self.folder / "build"
        if not build.exists():
            build.mkdir()
            (build / "anim").symlink_to(support.program())
            shutil.copy(support.build_folder() / "config.mk", build)
        self.run_program("make", f"BUILD={build}", f"--old-file={build}/anim", *arguments, cwd=support.PROJECT)

    def assert_works(self, prefix):
        for name in FILES:
            self.assertTrue((prefix / name).is_file(), name)
        self.assertEqual([path for path in prefix.rglob("*") if path.stat().st_mode & 0o026 != 0o004], [])
        self.run_program(prefix / "bin/anim", prefix / "share/anim/examples/mapping.anim", "--time", "0",
                         "--size", "16x8", "--samples", "1", "-o", "out.png")
        self.assertEqual(support.read_png(self.folder / "out.png").size, (16, 8))
