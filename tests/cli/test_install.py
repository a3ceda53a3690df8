"""`make install`, `make uninstall` and `make deb`, given the program that is being tested."""

import re
import shutil
import subprocess
import unittest

import support

FILES = {"bin/anim", "share/bash-completion/completions/anim", "share/fish/vendor_completions.d/anim.fish",
         "share/anim/docs/tutorial.md", "share/anim/examples/boids.lua", "share/anim/examples/assets/planet.jpg"}


class Installing(support.AnimTest):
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

    def test_uninstall_takes_away_what_install_put_and_no_more(self):
        where = f"DESTDIR={self.folder}/a stage", "PREFIX=/opt"
        self.make("install", *where)
        self.assert_works(self.folder / "a stage/opt")
        self.assertIn(b".TH ANIM 1", self.read("a stage/opt/share/man/man1/anim.1"))
        self.assertIn(b"#compdef anim", self.read("a stage/opt/share/zsh/site-functions/_anim"))
        other = self.write("a stage/opt/share/anim/zed/extension.toml", "")
        self.make("uninstall", *where)
        self.assertEqual([name for name in self.files() if name.startswith("a stage")], [str(other)])

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "there is no dpkg-dev")
    def test_the_package_names_all_that_it_needs(self):
        self.make("deb-file")
        package, = self.folder.glob("build/anim_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends")
        for name in ("libembree", "libfreetype", "liblua", "libassimp", "libmicrohttpd", "fonts-dejavu-core"):
            self.assertRegex(depends, f"(^|, ){re.escape(name)}")
        self.assertNotIn("-dev", depends)
        self.assertEqual(self.run_program("dpkg-deb", "--field", package, "Recommends"), "ffmpeg\n")
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.assert_works(self.folder / "root/usr")
        self.assertLessEqual({"root/usr/share/man/man1/anim.1.gz", "root/usr/share/zsh/vendor-completions/_anim"},
                             set(self.files()))
