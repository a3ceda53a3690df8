"""Fonts that are named by their file."""

from pathlib import Path

import support

SCRIPT = 'print(round(bounds(Text { text: "H", font: "type/mine.ttf", size: 4096 }).max))'


class FontFiles(support.AnimTest):
    def setUp(self):
        super().setUp()
        installed = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None)
        if not installed:
            self.skipTest("DejaVu Sans is not under /usr/share/fonts")
        self.font = installed.read_bytes()
        self.script = self.write("film/title.anim", SCRIPT)

    def test_a_file_is_found_beside_the_script(self):
        self.write("film/type/mine.ttf", self.font)
        self.assertEqual(self.anim("run", self.script).stdout, "(1138, 1493, 0)\n")

    def test_a_file_that_is_cut_short_is_named(self):
        for length in (0, 100, 30000, len(self.font) // 2):
            self.write("film/type/mine.ttf", self.font[:length])
            self.assertRegex(self.anim("run", self.script, status=1).stderr, r"title.anim:1:44: error: .*mine\.ttf")
