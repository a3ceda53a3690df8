"""The looks of the "city" library: colours, materials and lit windows, and its refusals."""

import support

HEAD = 'import "city"\n' + support.film(24, 4)
FACADE = "Camera { translate: (0, 16, 40), ortho: 12 }\nBuilding { floors: 10, setbacks: 0, %s }\n"


class City(support.AnimTest):
    def test_furniture_takes_a_colour_or_a_material(self):
        for kind in ("Table {", "Chair { cushion: nil,", "Shelf { fill: 0,"):
            with self.subTest(kind):
                scene = HEAD + "Sky { color: 1 }\n" + kind
                red, _, blue = self.render(scene + " color: (0, 0, 1) }").mean()[:3]
                self.assertGreater(blue, red + 0.002)
                red, _, blue = self.render(scene + " material: Material { emission: (9, 0, 0) } }").mean()[:3]
                self.assertGreater(red, blue + 0.05)

    def test_walls_take_a_colour(self):
        red, green, _ = self.render(HEAD + "Sky { color: 1 }\n" + FACADE % 'style: "brick", color: (0, 1, 0)').mean()
        self.assertGreater(green, 2 * red)

    def test_lit_is_the_share_of_windows_that_glow(self):
        def glow(lit, style="glass"):
            return self.render(HEAD + "Sky { color: 0 }\n" + FACADE % f'style: "{style}", lit: {lit}').mean()[0]

        self.assertEqual(glow(0), 0)
        # About 24 windows are in view, so the share has a deviation of 0.1.
        self.assertClose(glow("time + 0.5") / glow(1), 0.5, 0.25)
        self.assertLess(glow(1, "brick"), 0.5 * glow(1))

    def test_a_town_lights_its_windows(self):
        night = HEAD + "Sky { color: 0 }\nCity { size: 70, parks: 0, lit: %s }"
        self.assertEqual(self.render(night % 0).mean()[0], 0)
        self.assertGreater(self.render(night % 1).mean()[0], 0.01)

    def test_impossible_requests_name_the_parameter(self):
        for node, words in (('Building { style: "gothic" }', "`style` must be one of"),
                            ('Building { roof: "dome" }', "`roof` must be one of"),
                            ("Building { floors: 2.5 }", "`floors` must be a whole number"),
                            ("Building { floors: 2, setbacks: 2 }", "`setbacks` must be fewer"),
                            ("Table { size: (1, 0, 1) }", "`size` must be at least"),
                            ("City { size: 1e5 }", "`size` must cover at most"),
                            ("City { spacing: 5 }", "`spacing` must be at least"),
                            ("Shelf { shelves: 0 }", "`shelves` must be a whole number")):
            with self.subTest(node):
                done = self.anim("check", self.write("bad.anim", f'import "city"\n{node}'), status=1)
                self.assertIn(words, done.stderr)
                self.assertIn("bad.anim:2:", done.stderr)
