"""Completion, hover, signature help and colour swatches. In each script, `¦` marks the cursor."""

import random

import lsp_client
from support import PROJECT


class AssistTest(lsp_client.LspTest):
    def ask(self, method, text):
        before, after = text.split("¦")
        uri = self.open("a.anim", before + after)
        return self.ask_at(method, uri, before)

    def ask_at(self, method, uri, before):
        line = before.rsplit("\n", 1)[-1]
        position = {"line": before.count("\n"), "character": len(line.encode("utf-16-le")) // 2}
        return self.client.about(method, uri, position=position)

    def offers(self, text):
        return [item["textEdit"]["newText"] for item in self.ask("completion", text)]

    def hover(self, text):
        return self.ask("hover", text)["contents"]["value"]


class Completion(AssistTest):
    def test_what_is_offered_and_what_is_not(self):
        for text, wanted, unwanted in [
            ("Torus {\n  thi¦\n", "thickness: ", "fov: "),
            ("Torus { radius: 1, ¦ }", "thickness: ", "radius: "),
            ("Torus { ¦\n radius: 1 }", "translate: ", "radius: "),
            ("Torus { rad¦: 1 }", "radius", "radius: "),
            ("Torus { radius: ¦", "sin", "thickness: "),
            ("Torus { for i, x in [1] { if x > 0 { ¦", "thickness: ", "fov: "),
            ("Torus { Camera { fov: sin(1 }\n ¦", "thickness: ", "fov: "),
            ("Torus { Camera { ¦", "fov: ", "thickness: "),
            ("node Arm(reach = 1) { Box {} }\nArm { ¦", "reach: ", "size: "),
            ("node Arm(reach = 1) { ¦", "translate: ", "reach: "),
            ('import "plants" as p\np.¦', "Bush", "sin"),
            ('import "plants" as p\np.Bush { ¦', "steps: ", "Bush"),
            ('import "plants"\n¦', "Bush", "radius: "),
            ('import "pl¦', 'plants"', "sin"),
            ('import "pl¦"', "plants", "prelude"),
            ('Film { tonemap: "¦" }', "none", "sin"),
            ("Film { tonemap: ¦", '"none"', '"box"'),
            ('keys(repeat: "¦', 'mirror"', 'step"'),
            ("Sphere { color: sin(@¦", "@uv", "sin"),
            ("Sphere { radius: 1 + ¦", "time", "@uv"),
            ("Sphere { radius: at(@¦", "@uv", "time"),
            ("fbm(@pos, ¦", "octaves: ", "p: "),
            ("@pos |> fbm(¦", "octaves: ", "p: "),
            ("fn f(a, b) = a\nf(b: 1, ¦", "a: ", "b: "),
            ("fn f(hidden) = 1\nfn g(shown) {\n  sho¦", "shown", "hidden"),
            ("let ball = Sphere {}\nprint(ball.¦", "radius", "sin"),
            ("let r = { wide: 1 }\nprint(r.¦", "wide", "sin"),
            ("print(@uv.¦", "y", "z"),
            ("¦", "lsystem", "Bush"),
        ]:
            with self.subTest(text):
                offers = self.offers(text)
                self.assertIn(wanted, offers)
                self.assertNotIn(unwanted, offers)

    def test_nothing_is_offered_where_no_known_name_can_stand(self):
        for text in ["# si¦", "let si¦", "fn f(a, si¦", "print(1.¦", 'print("si¦")', "lsystem { axiom F¦"]:
            self.assertEqual(self.offers(text), [], text)

    def test_the_whole_word_is_replaced(self):
        span = self.ask("completion", 'Sphere { name: "😀", color: @p¦o }')[0]["textEdit"]["range"]
        self.assertEqual((span["start"]["character"], span["end"]["character"]), (28, 31))


class Hover(AssistTest):
    def test_help(self):
        for text, wanted in [
            ("Sph¦ere {", "radius"),
            ("let radius = 2\nSphere { rad¦ius: ", "Sphere.radius: number = 1"),
            ("Sphere { rad¦ius: 1 }", "May vary with `time`"),
            ("fbm(1, oct¦aves: 2", "fbm.octaves"),
            ("print(@u¦v", "Texture coordinates"),
            ("# Twice as much.\nfn sin(x, by = 2) = x * by\nprint(s¦in(", "sin(x, by = 2)\n```\n\nTwice as much."),
            ("fn f() {\n  let k = 3 # The gain.\n  ¦k\n}", "The gain."),
            ('import "plants" as p\np.Bu¦sh {', "Bush {"),
            ('import "pla¦nts"', "`Bush`"),
        ]:
            with self.subTest(text):
                self.assertIn(wanted, self.hover(text))

    def test_what_a_name_varies_with(self):
        uri = self.open("a.anim", "let wave = sin(time + @pos.x)\n")
        self.client.evaluated(uri)
        self.assertIn("varies with `time, @pos`", self.ask_at("hover", uri, "let w")["contents"]["value"])

    def test_comments_strings_and_fields_have_none(self):
        for text in ["# s¦in", 'print("s¦in")', "let r = { s¦in: 1 }"]:
            self.assertIsNone(self.ask("hover", text), text)


class SignatureHelp(AssistTest):
    def test_the_active_parameter(self):
        for call, index in [("f(¦", 0), ("f((1, 2), [3, ¦", 1), ("1 |> f(¦", 1), ("1\n  |> f(2, ¦)", 2),
                            ("f(c: ¦", 2), ("f(sin(1), ¦c: 2)", 2), ("f(c: 1, a: 2 + ¦", 0)]:
            found = self.ask("signatureHelp", "fn f(a, b, c = 3) = a\n" + call)
            self.assertEqual((found["signatures"][0]["label"], found["activeParameter"]), ("f(a, b, c = 3)", index))

    def test_the_rest_go_to_one_parameter(self):
        self.assertEqual(self.ask("signatureHelp", "print(1, 2, ¦")["activeParameter"], 0)

    def test_none_outside_a_call(self):
        for text in ["sin(1)¦", "fn sin(¦", "print(Sphere { ¦"]:
            self.assertIsNone(self.ask("signatureHelp", text), text)


class Swatches(AssistTest):
    def test_colours_are_found_and_written(self):
        uri = self.open("a.anim", 'print(#f03, "#fff", rgb(1, 0.4, 0), rgb(time, 0, 0), #336699 # #fff')
        found = self.client.about("documentColor", uri)
        self.assertEqual([[swatch["color"][c] for c in ("red", "green", "blue")] for swatch in found],
                         [[1, 0, 0.2], [1, 0.4, 0], [0.2, 0.4, 0.6]])
        labels = [[way["label"] for way in self.client.about("colorPresentation", uri, **swatch)]
                  for swatch in found[:2]]
        self.assertEqual(labels, [["#ff0033", "rgb(1, 0, 0.2)"], ["rgb(1, 0.4, 0)", "#ff6600"]])


class UnfinishedExamples(AssistTest):
    def test_every_offset_of_a_stretch_is_answered(self):
        chance = random.Random(9)
        for path in chance.sample(sorted(PROJECT.glob("examples/*.anim")), 4):
            text = path.read_text(encoding="utf-8")
            start = chance.randrange(len(text))
            text = text[start:start + 100] if chance.random() < 0.5 else text[:start + 100]
            uri = self.open("a.anim", text)
            self.assertIsInstance(self.client.about("documentColor", uri), list)
            for offset in range(max(len(text) - 100, 0), len(text) + 1):
                self.ask_at("hover", uri, text[:offset])
                self.ask_at("signatureHelp", uri, text[:offset])
                if offset % 5 == 0:
                    self.assertIsInstance(self.ask_at("completion", uri, text[:offset]), list)
