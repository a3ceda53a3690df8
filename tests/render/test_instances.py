"""Instances in pictures. The view is 4 m wide, and a row's copies stand at the middles of its four columns."""

import math

import support

FRONT = "Camera { translate: (0, 0, 20), ortho: 4 }\n"
ROW = "count: 4, position: (@index - 1.5, 0, 0)"
COLUMN = "count: 4, position: (0, 1.5 - @index, 0)"
TILE = "Box { size: 1.001 }"


def glow(formula):
    return f"material: Material {{ color: 0, specular: 0, emission: {formula} }}"


class Shading(support.AnimTest):
    def grid(self, scene):
        return self.render(support.film(12, 1) + FRONT + scene)

    def test_materials_read_the_index_and_the_tint(self):
        image = self.grid(f"Instances {{ {ROW}, tint: (0, 2 * @index, 0), {glow('@color + (@index, 0, 0)')}, "
                          "Box { size: (1, 4, 1) }, Box { size: (1, 4, 1), color: @color / 2 }, variant: @index }")
        for i, green in enumerate((0, 1, 4, 3)):
            self.assertClose(image.at(3 * i + 1, 5), (i, green, 0), 1e-5)

    def test_the_index_is_the_innermost_and_the_tint_is_inherited(self):
        inner = f"Instances {{ {COLUMN}, {TILE} }}"
        for more in "", "deform: @pos,", "deform: @pos, detail: 1,":
            image = self.grid(f"Instances {{ {ROW}, {more} tint: (0, @index, 0), "
                              f"{glow('@color + (@index, 0, 0)')}, {inner} }}")
            for x in range(4):
                for y in range(4):
                    self.assertClose(image.at(3 * x + 1, 3 * y + 1), (y, x, 0), 1e-5)

    def test_an_inner_tint_wins(self):
        image = self.grid(f"Instances {{ {ROW}, tint: 9, {glow('@color')}, "
                          f"Instances {{ {COLUMN}, tint: @index, {TILE} }} }}")
        self.assertClose([image.at(4, 3 * y + 1)[0] for y in range(4)], range(4), 1e-5)

    def test_a_delay_holds_back_colours(self):
        image = self.grid(f"at(Instances {{ {ROW}, delay: @index, Box {{ size: (1, 4, 1), {glow('time')} }} }}, 5)")
        self.assertClose([image.at(3 * x + 1, 5)[0] for x in range(4)], (5, 4, 3, 2), 1e-5)


class Light(support.AnimTest):
    def test_lamps_and_emitters_light_the_floor_from_each_copy(self):
        floor = ("Camera { translate: (0, 0.1, 0), look_at: (0, 0, 0), ortho: 0.001 }\n"
                 "Plane { material: Material { color: 0.5, specular: 0 } }\n")
        # Each gives 25 per steradian, from 5 m away at a cosine of 0.8.
        bulb = f"Sphere {{ radius: 0.1, {glow('@color')} }}"
        for variant in "Lamp { intensity: 25, color: 1, radius: 0 }", bulb:
            image = self.render(support.film(4, 64) + floor + "Instances { count: 2, tint: 2500 / pi, "
                                f"position: (6 * @index - 3, 4, 0), {variant} }}")
            self.assertClose(image.mean(), 2 * 0.8 * 0.5 / math.pi, 0.005)

    def test_volumes_are_copied(self):
        image = self.render(support.film(8, 64) + FRONT + "Sky { color: 1 }\nInstances { count: 3, "
                            "position: (0, 0, 2 * @index), Volume { size: (9, 9, 1), density: 0.4, albedo: 0 } }")
        self.assertClose(image.mean(), math.exp(-1.2), 0.025)


class Blur(support.AnimTest):
    def test_copies_blur_however_they_come_to_move(self):
        slide = "(2 * time, 0, 0)"
        for motion in (f"position: {slide}, Box {{}}", f"Box {{ translate: {slide} }}",
                       f"Box {{ deform: @pos + {slide} }}",
                       f"on: Rect {{ size: (0.001, 0.001), translate: {slide} }}, Box {{}}"):
            image = self.render(support.film(8, 256, "fps: 1, shutter: 1") + FRONT +
                                f"Instances {{ count: 2, {glow(1)}, {motion} }}")
            for x in range(8):
                covered = min(0.5, max(0, 1.5 - abs((x + 0.5) / 2 - 2)) / 2)
                self.assertClose(image.mean(x / 8, 0.375, (x + 1) / 8, 0.625), covered, 0.03)


class Limits(support.AnimTest):
    def test_too_many_copies_are_refused(self):
        for scene in ("Instances { count: 1e12, Box {} }", "Instances { count: 1e12 + time, Box {} }",
                      "iterate(5, Box {}, fn(n) { Instances { count: 1000, n } })"):
            self.assertIn("--limit instances", self.anim("check", self.write("many.anim", scene), status=1).stderr)
