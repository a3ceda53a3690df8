"""What a Turtle looks like, and the mistakes in its words."""

import support

STAGE = support.film(16, 4) + "Camera { translate: (0, 0, 5), fov: 5 }\nSky { color: 0 }\n"
FLAT = "material: Material { unlit: true }, translate: (0, -0.5, 0), width: 0.8"
PALETTE = "palette: [(1, 0, 0), (0, 1, 0), (0, 0, 1)]"


class Turtle(support.AnimTest):
    def seen(self, axiom, more="", *flags):
        return self.render(f"{STAGE}Turtle {{ system: lsystem {{ axiom {axiom} }}, {FLAT}, {more} }}", *flags).centre()

    def test_colours(self):
        for axiom, more, want in [
            ("F", "color: (0, 1, 1)", (0, 1, 1)),
            ("'((1, 0, 1))F", "color: (0, 1, 1)", (1, 0, 1)),
            ("['(1, 0, 1)f(9)F]F", "color: (0, 1, 1)", (0, 1, 1)),
            ("'(0.5)F", "", 0.5),
            ("F", PALETTE, (1, 0, 0)),
            ("''''F", PALETTE, (0, 1, 0)),
            ("'(2)F", PALETTE, (0, 0, 1)),
            ("'f(0.5)~(Sphere {})", PALETTE, (0, 1, 0)),
            ("''+f-{.f-f(2)-f}", PALETTE, (0, 0, 1)),
        ]:
            with self.subTest(axiom=axiom):
                self.assertClose(self.seen(axiom, more), want, 1e-4)

    def test_a_placed_node_moves_on_a_still_plant(self):
        axiom = "~(Sphere { color: 1, translate: (9 - 9 * time, 0.5, 0) })"
        self.assertClose(self.seen(axiom, "", "--time", "0"), 0, 1e-4)
        self.assertClose(self.seen(axiom, "", "--time", "1"), 1, 1e-4)

    def test_a_repeated_plant_keeps_its_colours(self):
        plant = f"Turtle {{ system: lsystem {{ axiom F(0.1)'f(0.4)~(Box {{}}) }}, {FLAT}, {PALETTE} }}"
        row = "for i in 0..20 { Group { translate: (3 * i - 9, 0, 0), plant } }"
        self.assertClose(self.render(f"{STAGE}let plant = {plant}\n{row}").centre(), (0, 1, 0), 1e-4)

    def test_a_flat_figure_is_legible_with_no_settings(self):
        koch = "Turtle { system: lsystem { axiom F--F--F; F -> F+F--F+F }, steps: 4, angle: 60, color: (1, 0, 0) }"
        pixels = self.render(support.film(160, 4) + koch).pixels()
        self.assertGreater(sum(red > 1.5 * blue for red, _, blue in pixels), 250)

    def test_mistakes(self):
        for body, message in [
            ("system: lsystem { axiom F]F }", r":1:47: error: .*`\]` closes a branch"),
            ("system: lsystem { axiom F[F }", r"`\[` opens a branch"),
            ("system: lsystem { axiom F(\"a\") }", "`F` needs a plain number"),
            ("system: lsystem { axiom +(1 / 0) }", "NaN or infinity"),
            ("system: lsystem { axiom F(1e300) }", "overflow"),
            ("system: lsystem { axiom ~(Lamp {}) }", "needs a node made of shapes"),
            ("system: lsystem { axiom '(true) }", "needs a plain colour"),
            ("system: derive(lsystem { axiom F }, 1), seed: 2", "has its `seed` already"),
            ("system: lsystem { axiom F; F -> FF }, steps: 12", "too many triangles"),
        ]:
            with self.subTest(body=body):
                script = self.write("bad.anim", f"print(count(Turtle {{ {body} }}))")
                done = self.anim("check", script, "--limit", "triangles=1000", status=1)
                self.assertRegex(done.stderr, message)
