"""Every example renders without a warning, and has its picture in the gallery."""

import runpy
import subprocess
import sys

import support

DOCS = support.PROJECT / "docs"
EXAMPLES = support.PROJECT / "examples"
GALLERY = runpy.run_path(str(DOCS / "gallery.py"))


class Scripts(support.AnimTest):
    """Gets a test for each example, so that they run side by side."""

    def render_example(self, example):
        done = self.anim(example, "-q", "--time", 1, "--size", "32x18", "--samples", 2, "-o", "out.png")
        self.assertEqual(done.stderr, "")
        self.assertGreater(len(set(support.read_png(self.folder / "out.png").pixels())), 20)

    def test_short_film_passes_check(self):
        self.assertEqual(self.anim("check", EXAMPLES / "film" / "film.anim").stderr, "")


for example in EXAMPLES.glob("*.anim"):
    setattr(Scripts, f"test_render_example_{example.stem}", lambda self, path=example: self.render_example(path))


class Gallery(support.AnimTest):
    def rebuild(self, *names):
        command = [sys.executable, "-B", DOCS / "gallery.py", "--into", self.folder, support.program(), *names]
        return subprocess.run(command, capture_output=True, text=True, env=support.environment(),
                              timeout=support.TIMEOUT)

    def test_no_example_is_missing(self):
        examples = {script.relative_to(EXAMPLES).parts[0].removesuffix(".anim") for script in EXAMPLES.rglob("*.anim")}
        self.assertEqual(sorted(picture.name for picture in GALLERY["PICTURES"]), sorted(examples))

    def test_the_page_is_current(self):
        self.assertEqual((DOCS / "gallery.md").read_text(), GALLERY["page"](), "run `make gallery ONLY=NAME`")

    def test_the_pictures_are_small(self):
        self.assertLess(sum(path.stat().st_size for path in (DOCS / "images").iterdir()), 15e6)
        self.assertLess((DOCS / "images/ripple.gif").stat().st_size, 1.5e6)

    def test_a_name_picks_one_picture(self):
        done = self.rebuild("stereogram")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.files(), ["gallery.md", "images/stereogram.jpg"])
        self.assertTrue(self.read("images/stereogram.jpg").startswith(b"\xff\xd8"))

    def test_an_unknown_name_is_refused(self):
        done = self.rebuild("stereogram", "teapot")
        self.assertEqual((done.returncode, self.files()), (2, []))
        self.assertIn("no example named teapot", done.stderr)
