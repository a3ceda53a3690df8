"""Every example, and every script in the manual, is free of errors and warnings."""

import re

import support


class Scripts(support.AnimTest):
    """Gets a test for each example and each page, so that they run side by side."""

    def render_example(self, example):
        done = self.anim(example, "-q", "--time", 1, "--size", "32x18", "--samples", 2, "-o", "out.png")
        self.assertEqual(done.stderr, "")
        self.assertGreater(len(set(support.read_png(self.folder / "out.png").pixels())), 20)

    def check_page(self, page):
        text = page.read_text()
        for script in re.findall(r"^```anim\n(.*?)^```", text, re.S | re.M):
            with self.subTest(script=script[:40]):
                self.assertEqual(self.anim("check", self.write("page.anim", script)).stderr, "")
        for link in re.findall(r"\]\(([\w./]+\.(?:md|png|jpg|gif))[#)]", text):
            self.assertTrue((page.parent / link).exists(), f"{page.name} links to {link}")


def add_test(method, path):
    setattr(Scripts, f"test_{method.__name__}_{path.stem}", lambda self: method(self, path))


for example in support.PROJECT.glob("examples/*.anim"):
    add_test(Scripts.render_example, example)
for page in [support.PROJECT / "README.md", *support.PROJECT.glob("docs/*.md")]:
    add_test(Scripts.check_page, page)
