"""Definitions, references, rename and the outline. In a script, `$` marks the cursor and `?` the expected answer."""

import pathlib
import urllib.parse

import lsp_client

SHAPES = "fn grow(size, by = 2) = size * by\nnode Arm(length = 1) { Sphere { radius: length } }\nlet _own = 1\n"


def place(text, mark):
    before = text[:text.index(mark)].replace("$", "").replace("?", "").split("\n")
    return lsp_client.position(len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)


def path_of(uri):
    return pathlib.Path(urllib.parse.unquote(urllib.parse.urlparse(uri).path))


def edited(text, edits):
    lines = text.split("\n")
    for edit in sorted(edits, key=lambda edit: -edit["range"]["start"]["character"]):
        start, end = edit["range"]["start"], edit["range"]["end"]
        line = lines[start["line"]]
        lines[start["line"]] = line[:start["character"]] + edit["newText"] + line[end["character"]:]
    return "\n".join(lines)


class Navigation(lsp_client.LspTest):
    def setUp(self):
        super().setUp()
        (self.folder / "shapes.anim").write_text(SHAPES)

    def reply(self, method, marked, **more):
        uri = self.open("a.anim", marked.replace("$", "").replace("?", ""))
        return self.client.request(f"textDocument/{method}",
                                   {"textDocument": {"uri": uri}, "position": place(marked, "$"), **more})

    def test_definitions_follow_the_scoping_rules(self):
        for marked in [
            'let s = "\U0001f332"; let ?a = 1; print("\U0001f332", $a)',
            "let a = 1\nfn f(?a) = a$",
            "let ?a = 1\nfn f() { let a = $a; a }",
            "fn f() = $late\nlet ?late = 1",
            "$g()\nfn ?g() = nil",
            "fn f() { fn ?g(n) = $g(n); g }",
            "fn f(?a, b = $a) = b",
            "let ?b = 1\nfn f(a = $b, b = 2) = a",
            "let ?i = [1]\nfor i in $i { }",
            "for ?i, x in [1] { print($i) }",
            "1 |> f($by: 2)\nfn f(a, ?by) = nil",
            "let f = fn(?by) { by }\nlet g = f\ng($by: 1)",
            "node Arm(?n = 1) { }\nArm { if true { $n: 2 } }",
            "node Arm(?n = 1) { }\nlet arm = Arm { }\nprint(arm.$n)",
            "node ?Arm { $children }",
            "let ?t = 1\nlet k = keys { if true { $t: 1 } }",
            "let ?t = 1\nlet r = { ($t): 1 }",
            "let s = 1\nlet l = lsystem {\n axiom A(1)\n B(?s) < A(t) : t > 0 -> F($s)\n}",
            "let l = lsystem {\n A(s) -> F\n axiom A($s)\n}\nlet ?s = 1",
            "let l = lsystem {\n module ?Leaf\n axiom F$Leaf\n}",
            "let l = lsystem {\n axiom F$X\n ?X -> FX\n}",
            "fn f(?r) {\n  Sphere { radius: max($r, \nlet b = 2",
            "let ?a = (1 +\nlet b = $a *",
            "let length = $length((1, 2))",
            "let t = 1\nlet r = { $t: 1 }",
            "let radius = 1\nSphere { $radius: radius }",
            "if true { let a = 1 }\nprint($a)",
            'import "shapes"\nprint($_own)',
            'import "shapes" as m\n$grow(1)',
            "# $nothing",
        ]:
            with self.subTest(marked):
                found = self.reply("definition", marked)["result"]
                self.assertEqual(found and found["range"]["start"], place(marked, "?") if "?" in marked else None)

    def test_definitions_in_other_files(self):
        (self.folder / "tools.lua").write_text("local M = {}\nfunction M.twice(x) return 2 * x end\nreturn M\n")
        for marked, file, start in [
            ('import "shapes"\n$grow(1)', "shapes.anim", "grow(size"),
            ('import "shapes" as m\nm.grow(1, $by: 3)', "shapes.anim", "by = 2"),
            ('import "shapes" as m\nm.$Arm { }', "shapes.anim", "Arm("),
            ('import "shapes" as m\nm.Arm { $length: 2', "shapes.anim", "length = 1"),
            ('import "sha$pes"', "shapes.anim", "fn grow"),
            ('import "plants"\n$Bush { }', "plants.anim", "Bush("),
            ("print($ease_in_out(1))", "prelude.anim", "ease_in_out"),
            ('import "tools.lua" as t\nt.$twice(1)', "tools.lua", "twice(x)"),
            ('import "tools.lua" as t\nt.$computed', "tools.lua", "local M"),
        ]:
            with self.subTest(marked):
                found = self.reply("definition", marked)["result"]
                path, at = path_of(found["uri"]), found["range"]["start"]
                self.assertEqual(path.name, file)
                self.assertEqual(path.read_text().split("\n")[at["line"]][at["character"]:][:len(start)], start)

    def test_references_and_highlights(self):
        marked = 'import "shapes"\nprint($grow(1))\nfn f(grow) = grow\nprint(grow(2))'
        for with_definition, more in [(False, []), (True, [("shapes.anim", 0)])]:
            found = self.reply("references", marked, context={"includeDeclaration": with_definition})["result"]
            self.assertEqual(sorted((path_of(one["uri"]).name, one["range"]["start"]["line"]) for one in found),
                             [("a.anim", 1), ("a.anim", 3)] + more)
        found = self.reply("documentHighlight", "let a = 1\nfn f(a) = a\nprint($a)")["result"]
        self.assertEqual([(one["range"]["start"]["line"], one["kind"]) for one in found], [(0, 3), (2, 2)])

    def test_rename_reaches_importers_that_are_not_open(self):
        (self.folder / "sub").mkdir()
        far = 'import "../shapes" as m\nlet length = 2\nm.Arm { length: length }\n'
        (self.folder / "sub/far.anim").write_text(far)
        (self.folder / "other.anim").write_text("node Arm(length = 1) { }\n")
        marked = 'import "shapes"\nArm { $length: length((1, 2)) }'
        self.assertEqual(self.reply("prepareRename", marked)["result"]["range"], lsp_client.span(1, 6, 1, 12))
        changes = self.reply("rename", marked, newName="reach")["result"]["changes"]
        texts = {"a.anim": marked.replace("$", ""), "shapes.anim": SHAPES, "sub/far.anim": far}
        self.assertEqual(set(changes), {self.uri(name) for name in texts})
        self.assertEqual([edited(text, changes[self.uri(name)]) for name, text in texts.items()],
                         ['import "shapes"\nArm { reach: length((1, 2)) }', SHAPES.replace("length", "reach"),
                          far.replace("length:", "reach:")])

    def test_rename_in_rules(self):
        marked = "let l = lsystem {\n module Leaf\n axiom F$Leaf(1)\n Leaf(s) -> [Leaf(s)]\n}"
        edits = self.reply("rename", marked, newName="Petal")["result"]["changes"][self.uri("a.anim")]
        text = marked.replace("$", "")
        self.assertEqual(edited(text, edits), text.replace("Leaf", "Petal"))

    def test_rename_refuses(self):
        for marked, name, reason in [
            ("let $a = 1", "for", "keyword"),
            ("let $a = 1", "a b", "not a name"),
            ("let $a = 1", "", "not a name"),
            ("let $a = 1", "Big", "only a kind"),
            ("node $Arm { }", "arm", "cannot name a kind"),
            ("let $a = 1\nlet b = 2", "b", "already defined"),
            ("fn f($a, b) = 1", "b", "already defined"),
            ("let $a = 1\nfn f(b) = a + b", "b", "would change"),
            ("let b = 1\nfn f($a) = a + b", "b", "would change"),
            ("let $a = 1\nprint(sin(a))", "sin", "would change"),
            ("node Arm($n = 1) { }\nArm { scale: 2 }", "scale", "would change"),
            ('import "shapes"\n$grow(1)', "_grow", "would change"),
            ("$sin(1)", "wave", "built in"),
            ("$ease_in_out(1)", "soft", "library"),
            ('import "$shapes"', "forms", "file"),
            ("let l = lsystem { axiom F; $F -> FF }", "G", "turtle"),
            ("let a = 1$", "b", "no name"),
        ]:
            with self.subTest(marked, name=name):
                self.assertIn(reason, self.reply("rename", marked, newName=name)["error"]["message"])

    def test_outline_of_unfinished_code(self):
        def names(entries):
            return [(entry["name"], entry["kind"], *names(entry["children"])) for entry in entries]

        uri = self.open("a.anim",
                        "param n = 1\nnode Arm(size) {\n  let r = \n  fn f(x) = x\nGroup { for i in 0..n { Box {")
        self.assertEqual(names(self.client.about("documentSymbol", uri)),
                         [("n", 14), ("Arm", 5, ("size", 7), ("r", 13), ("f", 12)), ("Group", 19, ("Box", 19))])
