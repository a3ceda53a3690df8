"""Every script in the manual runs and prints what its comments say, and every link and picture leads somewhere.

A Lua block that starts with `-- NAME.lua` is saved under that name for the scripts of its page.
"""

import re

import support

README = support.PROJECT / "README.md"
DOCS = support.PROJECT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
# The files that the manual's scripts expect a reader to have, each with a script that `anim export` makes it from.
WALKER = 'import "figures"\nFilm { duration: 1.5s, fps: 12 }\nMannequin { motion: walk() }'
EXPORTS = {"walk.bvh": WALKER, "hero.glb": WALKER, "statue.obj": "Cone {}"}


def blocks(page, language):
    return [text for label, text in BLOCK.findall(page.read_text()) if label == language]


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    found = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)
    for link in found:
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


class Scripts(support.AnimTest):
    """Gets a test for each page, so that they run side by side."""

    def provide_files(self, page):
        scripts = "".join(blocks(page, "anim"))
        for name, script in EXPORTS.items():
            if f'"{name}"' in scripts:
                self.anim("export", self.write("source.anim", script), "-o", name)
        self.write("walk.trc", (support.PROJECT / "examples/assets/walk.trc").read_bytes())
        for extension in blocks(page, "lua"):
            if name := re.match(r"-- (\w+\.lua)\n", extension):
                self.write(name[1], extension)

    def run_page(self, page):
        self.provide_files(page)
        for script in blocks(page, "anim"):
            with self.subTest(script=script[:60]):
                done = self.anim("check", self.write("page.anim", script))
                self.assertEqual(done.stderr, "")
                printed = ", ".join(done.stdout.splitlines())
                for promised in re.findall(r"\bprint\(.*[)}] +# (.*)", script):
                    self.assertIn(f", {promised}, ", f", {printed}, ")
        for transcript in blocks(page, "console"):
            with self.subTest(transcript=transcript[:60]):
                prompt = re.compile(r"^(?:anim>|  \.\.\.) (.*\n)", re.M)
                done = self.anim("repl", stdin="".join(prompt.findall(transcript)), env={"LC_ALL": "C.UTF-8"})
                self.assertEqual((done.stdout, done.stderr), (prompt.sub("", transcript), ""))


for path in PAGES:
    if blocks(path, "anim") or blocks(path, "console"):
        setattr(Scripts, f"test_{path.stem}", lambda self, page=path: self.run_page(page))


class Pages(support.AnimTest):
    def test_every_block_names_its_language(self):
        """A script without a label would go untested."""
        self.assertEqual([page.name for page in PAGES if blocks(page, "")], [])

    def test_links_lead_to_files_and_headings(self):
        broken = [f"{page.name}: {target.name}#{anchor}" for page in [README, *DOCS.rglob("*.md")]
                  for target, anchor in links(page) if not target.exists() or anchor and anchor not in anchors(target)]
        self.assertEqual(broken, [])

    def test_every_picture_is_shown(self):
        shown = {target for page in PAGES for target, _ in links(page)}
        self.assertEqual(set((DOCS / "images").iterdir()) - shown, set())

    def test_the_readme_lists_every_page(self):
        self.assertEqual(set(PAGES) - {README} - {target for target, _ in links(README)}, set())

    def test_the_readme_shows_the_script_of_its_picture(self):
        _, script = (support.PROJECT / "examples/ripple.anim").read_text().split("\n", 1)
        self.assertEqual(blocks(README, "anim"), [script])
