"""Overlays: where their shapes fall, how they pile up, and that the picture beneath neither affects nor feels them."""

import math

import support
from support import film

BLACK = "Canvas { color: 0 }\n"


def panel(more, size=4):
    """A square that faces the viewer."""
    return f"Rect {{ rotate: (90, 0, 0), size: {size}, {more} }}"


def veil(color, opacity, more=""):
    return panel(f"material: Material {{ color: {color}, opacity: {opacity} }}, {more}")


class Overlay(support.AnimTest):
    def centre_of(self, overlays, *flags):
        return self.render(film(5, 1) + BLACK + overlays, *flags).at(2, 2)

    def test_the_picture_spans_minus_one_to_one_in_y(self):
        square = panel("color: 1, translate: (1.5, 0.5, 0)", size=1)
        image = self.render(film((14, 7), 1) + BLACK + f"Overlay {{ {square} }}")
        for y in range(7):
            row = [0] * 10 + [0.5, 1, 1, 1]
            self.assertClose([pixel[0] for pixel in image.rows[y]], [x * min(max(3.5 - y, 0), 1) for x in row], 1e-6)

    def test_a_ball_has_its_area_on_any_threads(self):
        script = "Film { size: 50, samples: 1 }\n" + BLACK + "Overlay { Sphere { radius: 0.8, color: 1 } }"
        image = self.render(script, "--threads", 1)
        self.assertClose(image.mean(), math.pi * 0.16, 1e-3)
        self.assertGreater(len(set(image.pixels())), 20)
        self.assertEqual(self.render(script, "--threads", 3).rows, image.rows)

    def test_colours_come_out_as_written_whatever_the_film_and_lens(self):
        world = ('Film { size: 16, samples: 2, exposure: 2, tonemap: "filmic", denoise: true }\n'
                 "Camera { translate: (0, 0, 4), aperture: 1, focus: 1 }\nSphere {}\n")
        half = panel("color: #ff8803, translate: (-2, 0, 0), material: Material { metallic: 1 }")
        image = self.render_png(world + f"Overlay {{ {half} }}")
        self.assertEqual(set(image.pixels(right=0.4)), {(255, 0x88, 3)})
        for got, want in zip(image.pixels(left=0.6), self.render_png(world).pixels(left=0.6)):
            self.assertClose(got, want, 1)

    def test_it_is_no_part_of_framing_or_light(self):
        world = film(8, 2) + "Box {}\n"
        glowing = "Sphere { translate: (9, 0, 0), material: Material { emission: 50 } }"
        image = self.render(world + f"Overlay {{ {glowing}, per_frame(fn(t) {{ {glowing} }}) }}")
        self.assertEqual(image.rows, self.render(world).rows)

    def test_nearer_is_on_top_and_then_later(self):
        red, green = veil("(1, 0, 0)", 0.5), veil("(0, 1, 0)", 0.5)
        near_red = veil("(1, 0, 0)", 0.5, "translate: (0, 0, 0.001)")
        self.assertClose(self.centre_of(f"Overlay {{ {red}, {green} }}"), (0.25, 0.5, 0), 1e-6)
        self.assertClose(self.centre_of(f"Overlay {{ {near_red}, {green} }}"), (0.5, 0.25, 0), 1e-6)
        self.assertClose(self.centre_of(f"Overlay {{ {near_red} }}\nOverlay {{ {green} }}"), (0.25, 0.5, 0), 1e-6)

    def test_opacity_fades_it_as_one_picture(self):
        pile = panel("color: (1, 0, 0)") + ", Plane { rotate: (90, 0, 0), color: (0, 1, 0) }"
        script = f"Overlay {{ opacity: 0.5, Overlay {{ opacity: time, {pile} }} }}"
        self.assertClose(self.centre_of(script, "--time", 0.5), (0, 0.25, 0), 1e-6)

    def test_textures_and_emission(self):
        material = "Material { color: (0.5 + @world.x / 4, 0, 0), emission: (0, 0.25, 0), opacity: 0.5 + @pos.x / 4 }"
        image = self.render(film(5, 1) + BLACK + f"Overlay {{ {panel('material: ' + material)} }}")
        self.assertClose(image.at(4, 2), (0.49, 0.175, 0), 3e-3)

    def test_a_transparent_film_gets_its_alpha(self):
        half = veil("#ff8803", 0.4, "translate: (-2, 0, 0)")
        image = self.render_png(film(4, 1, "transparent: true") + f"Overlay {{ {half} }}")
        self.assertEqual(image.at(0, 1), (255, 0x88, 3, 102))
        self.assertEqual(image.at(3, 1)[3], 0)

    def test_it_follows_the_clock_from_frame_to_frame(self):
        script = (film(4, 1, "duration: 3, fps: 1") + BLACK +
                  "at(Overlay { deform: @pos + (time, 0, 0), visible: time != 0\n"
                  f"  per_frame(fn(t) {{ {panel('color: 0.5 + t / 4', size=2)} }}) }}, time - 1)")
        self.anim("render", self.write("scene.anim", script), "-o", "#.pfm")
        rows = [[pixel[0] for pixel in support.read_pfm(self.folder / f"{i}.pfm").rows[1]] for i in range(3)]
        self.assertClose(sum(rows, []), [0.25, 0.25, 0, 0] + [0] * 4 + [0, 0, 0.75, 0.75], 1e-6)

    def test_a_deformed_overlay_follows_what_moves_in_it(self):
        square = panel("color: 1, translate: (time - 1, 0, 0)", size=2)
        script = film(4, 1, "duration: 3, fps: 1") + BLACK + f"Overlay {{ deform: @pos * (1, 2, 1), {square} }}"
        self.anim("render", self.write("scene.anim", script), "-o", "#.pfm")
        self.assertClose([pixel[0] for pixel in support.read_pfm(self.folder / "2.pfm").rows[1]], (0, 0, 1, 1), 1e-6)
