"""Flat pictures: where they are sampled, how they stack, and what they leave of a traced scene."""

import math

import support
from support import film


class Canvas(support.AnimTest):
    def test_one_sample_is_at_the_pixel_centre(self):
        image = self.render(film((37, 19), 1) + "Canvas { color: (@uv.x, @uv.y, @pixel.x + 100 * @pixel.y) }")
        for x, y in ((0, 0), (36, 18), (16, 2), (20, 17)):
            up = 18.5 - y
            self.assertClose(image.at(x, y), ((x + 0.5) / 37, up / 19, x + 0.5 + 100 * up), 1e-6)

    def test_edges_are_antialiased(self):
        image = self.render(film(4, 64) + "Canvas { color: if @pixel.x < 1.25 { 1 } else { 0 } }")
        self.assertClose([pixel[0] for pixel in image.rows[2]], (1, 0.25, 0, 0), 1e-6)

    def test_a_disc_has_its_area_on_any_threads(self):
        script = "Film { size: 50 }\nCanvas { color: if length(@uv - 0.5) < 0.4 { 1 } else { 0 } }"
        image = self.render(script, "--threads", 1)
        self.assertClose(image.mean(), math.pi * 0.16, 1e-3)
        self.assertEqual(self.render(script, "--threads", 3).rows, image.rows)

    def test_hex_colours_come_out_as_written(self):
        for samples in (1, 7, 64):
            image = self.render_png(f"Film {{ size: 20, exposure: 2, samples: {samples} }}\n"
                                    "Canvas { color: #ff8803 }")
            self.assertEqual(set(image.pixels()), {(255, 0x88, 3)})

    def test_later_ones_lie_on_top(self):
        image = self.render(film(2, 1) + "Canvas { color: (1, 0, 0) }\nCanvas { color: (0, 1, 0), opacity: 0.25 }\n"
                            "Canvas { visible: false }")
        self.assertClose(image.mean(), (0.75, 0.25, 0), 1e-6)

    def test_follows_its_clock_and_comes_and_goes(self):
        script = film(2, 1) + "at(Canvas { color: time }, time / 4)\nif time > 2 { Canvas { color: 0.1 } }"
        self.assertClose(self.render(script, "--time", 1).mean(), 0.25, 1e-6)
        self.assertClose(self.render(script, "--time", 3).mean(), 0.1, 1e-6)

    def test_opacity_is_alpha_on_a_transparent_film(self):
        image = self.render_png(film(2, 1, "transparent: true") + "Canvas { color: #48c, opacity: 0.2 }")
        self.assertEqual(set(image.pixels()), {(0x44, 0x88, 0xcc, 51)})

    def test_lies_over_the_tone_mapped_scene(self):
        scene = "Film { size: 8, samples: 1, exposure: 1 }\nCamera {}\nSky { color: 0.6 }\n"
        plain = self.render_png(scene)
        covered = self.render_png(scene + "Canvas { color: #fff, opacity: floor(2 * @uv.x) }")
        self.assertEqual(covered.pixels(right=0.5), plain.pixels(right=0.5))
        self.assertEqual(set(covered.pixels(left=0.5)), {(255, 255, 255)})

    def test_warns_only_if_shapes_never_show(self):
        for canvas, warnings in (("Canvas {}", 1), ("Canvas { opacity: 0.5 }", 0), ("if time < 1 { Canvas {} }", 0)):
            done = self.anim(self.write("a.anim", film(2, 1) + "Sphere {}\n" + canvas))
            self.assertEqual(done.stderr.count("hides the scene's shapes"), warnings, canvas)

    def test_nan_is_black_with_one_warning(self):
        script = film(40, 1, "duration: 0.2") + "Canvas { color: (sqrt(@uv.x - 0.5), 1, 1) }"
        done = self.anim(self.write("a.anim", script), "-o", "#.pfm")
        self.assertEqual(done.stderr.count("warning"), 1)
        self.assertIn("a.anim:2:", done.stderr)
        image = support.read_pfm(self.folder / "1.pfm")
        self.assertEqual(set(image.pixels(right=0.5)), {(0, 0, 0)})
        self.assertEqual(image.at(20, 0)[1], 1)

    def test_samples_stay_inside_the_picture(self):
        done = self.anim(self.write("a.anim", "Film { size: 4 }\nCanvas { color: sqrt(@uv.x * (1 - @uv.y)) }"))
        self.assertEqual(done.stderr, "")

    def test_the_stereogram_holds_its_shape(self):
        script = (support.PROJECT / "examples/stereogram.anim").read_text()
        dots, shape = self.render_png(script), self.render(script, "-D", "reveal=true")

        def matches(x, y, separation):
            return sum(math.dist(row[left], row[left + separation]) < 3 for row in dots.rows[y - 2:y + 3]
                       for left in range(x - separation // 2 - 3, x - separation // 2 + 4))

        places = [(x, y) for x in range(200, 780, 20) for y in range(50, 520, 20)]
        seen = [96 - max(range(70, 105), key=lambda separation: matches(x, y, separation)) for x, y in places]
        right = [abs(relief - 16 * shape.at(x, y)[0]) < 1.5 for relief, (x, y) in zip(seen, places)]
        self.assertGreater(sum(right), 0.95 * len(places))
        self.assertEqual(max(seen), 16)
