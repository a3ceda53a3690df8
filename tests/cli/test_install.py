"""`make install` and `make uninstall`."""

import install_support


class Installing(install_support.InstallTest):
    def test_uninstall_takes_away_what_install_put_and_no_more(self):
        where = f"DESTDIR={self.folder}/a stage", "PREFIX=/opt"
        self.make("install", *where)
        self.assert_works(self.folder / "a stage/opt")
        self.assertIn(b".TH ANIM 1", self.read("a stage/opt/share/man/man1/anim.1"))
        self.assertIn(b"#compdef anim", self.read("a stage/opt/share/zsh/site-functions/_anim"))
        other = self.write("a stage/opt/share/anim/zed/extension.toml", "")
        self.make("uninstall", *where)
        self.assertEqual([name for name in self.files() if name.startswith("a stage")], [str(other)])
