"""The package that `make deb` builds."""

import install_support


class Package(install_support.InstallTest):
    def test_the_package_names_all_that_it_needs(self):
        self.make("deb-file")
        package, = self.folder.glob("build/anim_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends")
        for name in ("libembree", "libfreetype", "liblua", "libassimp", "libmicrohttpd", "fonts-dejavu-core"):
            self.assertRegex(depends, f"(^|, ){name}")
        self.assertNotIn("-dev", depends)
        self.assertEqual(self.run_program("dpkg-deb", "--field", package, "Recommends"), "ffmpeg\n")
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.assert_works(self.folder / "root/usr")
        self.assertLessEqual({"root/usr/share/man/man1/anim.1.gz", "root/usr/share/zsh/vendor-completions/_anim"},
                             set(self.files()))
