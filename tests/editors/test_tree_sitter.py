"""The tree-sitter grammar, its queries and their installation, by the real command-line tool and by Neovim."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

from support import PROJECT, TIMEOUT

GRAMMAR = PROJECT / "editors/tree-sitter"
INSTALL = runpy.run_path(str(GRAMMAR / "install.py"))
SAMPLE = """\
fn twice(x) = sin(x) * pi # note
Sphere { radius: twice(@P.y), color: #f80 }
lsystem { axiom Q; Q -> [/]#(2) }
"""


class TreeSitter(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="anim-tree-sitter-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.tool = INSTALL["command_line_tool"]()
        INSTALL["generate"](cls.folder)
        shutil.copytree(GRAMMAR / "test", cls.folder / "test")
        shutil.copytree(GRAMMAR / "queries", cls.folder / "queries")
        (cls.folder / "sample.anim").write_text(SAMPLE)

    def call(self, *command, status=0):
        homes = {f"XDG_{name}_HOME": str(self.folder / name.lower()) for name in ("CACHE", "CONFIG", "DATA", "STATE")}
        result = subprocess.run(command, cwd=self.folder, env={**os.environ, **homes}, timeout=TIMEOUT,
                                stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def captures(self, query):
        """Pairs of a text and a capture, for captures within one line of the sample."""
        output = self.call(self.tool, "query", "--captures", query, "sample.anim")
        return [(text, name) for name, text in re.findall(r"capture: \d+ - ([\w.]+),.*text: `(.*)`", output)]

    def install(self, editor):
        self.call(sys.executable, "-B", GRAMMAR / "install.py", editor)

    def test_parses_every_valid_script(self):
        scripts = [path for folder in ("examples", "stdlib", "tests/lang")
                   for path in PROJECT.glob(f"{folder}/**/*.anim") if b"expect error" not in path.read_bytes()]
        self.assertGreater(len(scripts), 100)
        self.call(self.tool, "parse", "--quiet", *scripts)

    def test_a_mistake_leaves_the_next_item_whole(self):
        (self.folder / "broken.anim").write_text("let a = 1 2\nBox { size: 1 }\n")
        self.assertIn("(node [1, 0] - [1, 15]", self.call(self.tool, "parse", "broken.anim", status=1))

    def test_corpus(self):
        self.call(self.tool, "test")

    def test_highlights(self):
        found = dict(self.captures("queries/highlights.scm"))  # the last capture wins
        wanted = {"fn": "keyword.function", "twice": "function", "sin": "function.builtin", "pi": "constant.builtin",
                  "# note": "comment", "Sphere": "type.builtin", "radius": "property", "@P": "attribute",
                  "#f80": "string.special", "axiom": "keyword", "->": "keyword.operator", "[": "constructor",
                  "/": "constructor", "#": "constructor", "2": "number"}
        self.assertEqual({text: found.get(text) for text in wanted}, wanted)

    def test_other_queries(self):
        body = "{ radius: twice(@P.y), color: #f80 }"
        wanted = {"neovim/folds": (body, "fold"), "neovim/indents": (body, "indent.begin"),
                  "helix/indents": (body, "indent"), "helix/textobjects": ("sin(x) * pi", "function.inside"),
                  "zed/indents": (body, "indent"), "zed/brackets": ("{", "open"), "zed/outline": ("twice", "name")}
        for query in GRAMMAR.glob("queries/*/*.scm"):
            with self.subTest(query):
                self.assertIn(wanted[f"{query.parent.name}/{query.stem}"], self.captures(query))

    def test_neovim_loads_what_is_installed(self):
        self.install("neovim")
        script = ('lua local q = vim.treesitter.query; local query = (q.get or q.get_query)("anim", "highlights"); '
                  'local root = vim.treesitter.get_parser(0, "anim"):parse()[1]:root(); '
                  'for id in query:iter_captures(root, 0, 0, 3) do io.write(query.captures[id], " ") end')
        found = self.call("nvim", "--headless", "-n", "sample.anim", "-c", script, "-c", "quit").split()
        self.assertEqual([found.count(name) for name in ("function.builtin", "string.special")], [1, 1])

    def test_helix_keeps_other_languages_and_gets_anim_once(self):
        config = self.folder / "config/helix"
        config.mkdir(parents=True)
        (config / "languages.toml").write_text('[[language]]\nname = "c"')
        self.install("helix")
        self.install("helix")
        settings = tomllib.loads((config / "languages.toml").read_text())
        self.assertEqual([language["name"] for language in settings["language"]], ["c", "anim"])
        self.assertEqual(settings["language-server"]["anim"], {"command": "anim", "args": ["lsp"]})
        self.assertTrue((config / "runtime/grammars/anim.so").exists())
        self.assertIn(("2", "constant.numeric"), self.captures(config / "runtime/queries/anim/highlights.scm"))

    def test_zed_gets_a_commit_with_the_parser(self):
        self.install("zed")
        extension = self.folder / "data/anim/zed"
        source = tomllib.loads((extension / "extension.toml").read_text())["grammars"]["anim"]
        self.call("git", "clone", source["repository"], "clone")
        self.assertIn("tree_sitter_anim", self.call("git", "-C", "clone", "show", f"{source['rev']}:src/parser.c"))
        self.assertEqual(tomllib.loads((extension / "languages/anim/config.toml").read_text())["grammar"], "anim")
        self.assertIn(("y", "property"), self.captures(extension / "languages/anim/highlights.scm"))
