"""The colours that the library's plants take reach their leaves, bark and flowers."""

import support
from support import film


class Colours(support.AnimTest):
    def blue_pixels(self, plant):
        image = self.render('import "plants"\n' + film(96, 1) + "Sky { color: 1 }\n" + plant)
        return sum(blue > 1.5 * max(red, green) for red, green, blue in image.pixels())

    def test_each_colour_shows(self):
        for kind, settings, colours in (
            ("Tree", "steps: 4", "color bark"), ("Pine", "steps: 1", "bark"), ("Pine", "steps: 4", "color"),
            ("Bush", "steps: 1", "color bark"), ("Fern", "", "color"), ("Weed", "", "color bloom"),
            ("Flower", "", "color eye"), ("Sunflower", "florets: 9", "color"),
            ("Forest", "count: 1, variants: 1", "color"),
        ):
            for colour in colours.split():
                with self.subTest(kind=kind, colour=colour):
                    self.assertGreater(self.blue_pixels(f"{kind} {{ {colour}: #00f, {settings} }}"), 0)

    def test_nothing_is_blue_unless_asked(self):
        self.assertEqual(self.blue_pixels("Tree { steps: 4 }\nFlower { scale: 4 }"), 0)
