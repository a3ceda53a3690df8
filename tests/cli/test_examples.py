"""Every example, and every script in the manual, is free of errors and warnings."""

import re

import support


class Scripts(support.AnimTest):
    def test_examples_render(self):
        examples = sorted(support.PROJECT.glob("examples/*.anim"))
        self.assertTrue(examples)
        for example in examples:
            with self.subTest(example.name):
                done = self.anim(example, "-q", "--time", 1, "--size", "32x18", "--samples", 2, "-o", "out.png")
                self.assertEqual(done.stderr, "")
                self.assertGreater(len(set(support.read_png(self.folder / "out.png").pixels())), 20)

    def test_scripts_in_the_manual_check(self):
        pages = [support.PROJECT / "README.md", *sorted(support.PROJECT.glob("docs/*.md"))]
        scripts = [(page.name, script) for page in pages
                   for script in re.findall(r"^```anim\n(.*?)^```", page.read_text(), re.S | re.M)]
        self.assertTrue(scripts)
        for page, script in scripts:
            with self.subTest(page=page, script=script[:40]):
                self.assertEqual(self.anim("check", self.write("page.anim", script)).stderr, "")
