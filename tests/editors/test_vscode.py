"""The TextMate grammar under vscode-textmate and bat, the extension under a stand-in for VS Code, and its package."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import support

EDITORS = support.PROJECT / "editors"
COMMENT, COLOR = "comment.line.number-sign", "constant.other.color"
MODULE, TURTLE, NUMBER = "entity.name.tag.module", "keyword.operator.turtle", "constant.numeric"


def output(*command, stdin="", **env):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=support.TIMEOUT,
                          env=support.environment(**env))
    assert done.returncode == 0, done.stderr
    return done.stdout


def node(script, *arguments, stdin=""):
    return json.loads(output("node", Path(__file__).parent / script, *arguments, stdin=stdin,
                             NODE_PATH=str(EDITORS / "node_modules")))


def tokenize(scripts):
    return node("textmate.js", stdin=json.dumps(scripts))


class Grammar(unittest.TestCase):
    def assertScopes(self, cases):
        """Each script closes all it opens, and every token with a text that is named has the scope given."""
        for (script, wanted), result in zip(cases.items(), tokenize(list(cases))):
            with self.subTest(script):
                found = {text: {scope for token, scope in result["tokens"] if token == text} for text in wanted}
                self.assertEqual(found, {text: {scope} for text, scope in wanted.items()})
                self.assertEqual(result["open"], 0)

    def test_code(self):
        self.assertScopes({
            "[#fff, #12ab9F] #face it": {"#fff": COLOR, "#12ab9F": COLOR, "#face it": COMMENT},
            "#abcx {\n#fadé\n# fff": {"#abcx {": COMMENT, "#fadé": COMMENT, "# fff": COMMENT},
            r'"# {\n" + x': {"# {": "string.quoted.double", r"\n": "constant.character.escape", "x": "variable.other"},
            "Sphere { radius: radius2, mine: m.Tree {} }": {
                "Sphere": "support.class", "radius": "support.type.property-name", "radius2": "variable.other",
                "mine": "variable.other.member", "Tree": "entity.name.type"},
            "sin(@pos.x * pi) + own(MAX) + m.cos(1)": {
                "sin": "support.function", "@pos": "variable.language.attribute", "x": "variable.other.member",
                "pi": "support.constant", "own": "entity.name.function", "MAX": "variable.other",
                "cos": "entity.name.function"},
            "for i in 0..12 { [.5, 2s, 1e-3, 1..n] }": {
                "for": "keyword.control", "..": "keyword.operator", "12": NUMBER, ".5": NUMBER, "2s": NUMBER,
                "1e-3": NUMBER, "n": "variable.other"},
            "fn twice(a) = nil // no": {"fn": "storage.type", "twice": "entity.name.function",
                                        "nil": "constant.language", "// no": "invalid.illegal.comment"},
        })

    def test_rules(self):
        rules = {
            "axiom F; F -> F[+F]//F ": {"axiom": "keyword.control", "F": MODULE, "/": TURTLE, "[": TURTLE},
            "A -> #(2)F#F #(3)G # note {\n": {"#": TURTLE, "2": NUMBER, "G": MODULE, "# note {": COMMENT},
            "A -> '(#f80)F #fff\n": {"#f80": COLOR, "#fff": COMMENT},
            "A -> { .F{.G}. } B ": {".": TURTLE, "B": MODULE},
            "A -> {F\nB -> F}G\n": {"B": MODULE, "G": MODULE},
            "A -> {F ... # more\n  G } B\n": {"# more": COMMENT, "B": MODULE},
            "A(s) : s > 1 & s < 3 -> B : 2}{": {"s": "variable.other", ">": "keyword.operator", "B": MODULE},
            "B < C > D => ~(Sphere { radius: 1 })E ": {
                "<": "keyword.control.context", "=>": "keyword.control.arrow", "Sphere": "support.class", "E": MODULE},
            "\n#ignore: +F\nω : A\np1 : A → −B\n": {
                "#ignore:": "keyword.control", "ω :": "keyword.control", "p1 :": "entity.name.label", "−": TURTLE},
            "module Leaf, Bud": {"module": "keyword.control", "Leaf": MODULE, "Bud": MODULE},
            "A -> F(1\nB -> G\n": {"G": MODULE},
        }
        self.assertScopes({f"lsystem {opening}{text}}}\nBox {{}}": {**wanted, "Box": "support.class"}
                           for text, wanted in rules.items() for opening in ("{", "# why\n{ ")})

    def test_every_example_and_library_file(self):
        paths = [path for folder in ("examples", "stdlib") for path in (support.PROJECT / folder).rglob("*.anim")]
        self.assertTrue(paths)
        for path, result in zip(paths, tokenize([path.read_text(encoding="utf-8") for path in paths])):
            with self.subTest(path.name):
                self.assertEqual(result["open"], 0)
                self.assertEqual([text for text, scope in result["tokens"] if scope.startswith("invalid") or
                                  scope in ("source", "meta.lsystem") and text.strip("()[]. ")], [])

    def test_bat_reads_the_sublime_form(self):
        bat = shutil.which("batcat") or "bat"
        script = "# one\nlsystem { A -> {.F} #(7)// ... # two\n  G }\nBox { color: #fff } # three\nBox { size: 7 }\n"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "syntaxes").mkdir()
            Path(folder, "syntaxes/anim.sublime-syntax").write_text(output(sys.executable, EDITORS / "sublime.py"))
            output(bat, "cache", "--build", "--source", folder, "--target", folder)
            painted = output(bat, "--no-config", "--color=always", "--plain", "--file-name=a.anim", stdin=script,
                             BAT_CACHE_PATH=folder)
        runs = [(text.strip(), color) for color, text in re.findall(r"\x1b\[([\d;]+)m([^\x1b]+)", painted)]
        color = dict(runs)
        self.assertEqual({color["# two"], color["# three"]}, {color["# one"]})
        self.assertEqual({shade for text, shade in runs if text in ("7", "#fff")}, {color["7"]})
        self.assertEqual(color["G"], color["A"])
        self.assertEqual(len({color[text] for text in ("# one", "7", "A", "Box")}), 4)


class Extension(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def host(self, command="anim.render", script="Film { size: (8, 8) }", settings=None, **changes):
        """What the extension did, as lists of details by event."""
        file = self.folder / "it's a $HOME; shot.anim"
        file.write_text(script)
        events = node("vscode_host.js", json.dumps({
            "command": command, "file": str(file), "trusted": True, "cancel": False,
            "settings": {"path": str(support.program()), **(settings or {})}, **changes}))
        return {kind: [event[1:] for event in events if event[0] == kind] for kind, *_ in events}

    def test_starts_restarts_and_stops_the_server(self):
        start = [{"command": str(support.program()), "args": ["lsp"]}]
        self.assertEqual(self.host("anim.restartServer"), {"start": [start, start], "stop": [[], []]})

    def test_saves_renders_and_opens_a_still(self):
        events = self.host(script='print("first")\nFilm { size: (8, 8) }')
        picture = self.folder / "it's a $HOME; shot.png"
        self.assertIn("save", events)
        self.assertEqual(events["execute"], [["vscode.open", str(picture), "beside"]])
        self.assertTrue(picture.exists())

    def test_draft_and_arguments(self):
        events = self.host("anim.renderDraft", settings={"renderArguments": ["-o", "a b.pfm"]})
        self.assertEqual(support.read_pfm(self.folder / "a b.pfm").size, (4, 4))
        self.assertEqual(events["information"], [[f"Rendered {self.folder}/a b.pfm"]])

    def test_shows_a_mistake(self):
        events = self.host(script="Sphere { raduis: 1 }")
        self.assertIn("raduis", str(events["output"]))
        self.assertLessEqual({"show", "error"}, set(events))

    def test_explains_why_it_cannot_render(self):
        for reason, changes in {"anim.path": {"settings": {"path": str(self.folder / "absent")}},
                                "trusted": {"trusted": False}, "saved": {"file": None}}.items():
            self.assertIn(reason, self.host(**changes)["error"][0][0])
        self.assertEqual(list(self.folder.glob("*.png")), [])

    def test_cancelling_stops_the_render(self):
        events = self.host(script="Film { samples: 4096, tolerance: 0 }\nSphere {}", cancel=True)
        self.assertEqual({"error", "execute"} & set(events), set())
        self.assertEqual(list(self.folder.glob("*.png")), [])

    def test_package_holds_all_that_it_needs(self):
        with zipfile.ZipFile(support.build_folder() / "anim.vsix") as package:
            manifest = package.read("extension/package.json").decode()
            named = re.findall(r'"\./([^"]+)"', manifest)
            self.assertEqual(len(named), 3)
            self.assertLessEqual({f"extension/{name}" for name in named}, set(package.namelist()))
            self.assertNotIn('require("vscode-languageclient', package.read("extension/extension.js").decode())
