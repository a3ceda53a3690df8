"""`per_frame`, clocks on nodes, and springs over surfaces."""

import math

import support

GLOW = "material: Material { color: 0, specular: 0, emission: 1 }"
FRONT = "Camera { translate: (0, 0, 20), ortho: 4 }\n"
BLURRED = support.film(16, 64, "fps: 1, shutter: 1") + FRONT
CHANGING = """
let steady = Box { translate: (-1, time / 4, 0) }
per_frame(fn(t) {
  print("called", t)
  Group {
    steady
    for i in 0..t + 1 { Sphere { radius: 0.3, translate: (i / 2, time / 4, 0), color: hsv(90 * (t + i), 1, 1) } }
    Volume { translate: (0, -1, 0), density: t }
    Lamp { translate: (t, 3, 3) }
    Camera { translate: (time / 4, 0, 9) }
  }
})
"""


class PerFrame(support.AnimTest):
    def sequence(self, script, *flags, status=0):
        film = support.film(16, 4, "fps: 1, duration: 4, shutter: 0.5")
        return self.anim("render", self.write("film.anim", film + script), "-o", "f%d.pfm", *flags, status=status)

    def test_is_called_once_a_frame(self):
        calls = [line for line in self.sequence(CHANGING, "--frames", 2).stdout.splitlines() if "called" in line]
        self.assertEqual(calls, ["called 0", "called 2"])  # the first frame decides on the studio
        printed = self.sequence(CHANGING).stdout
        for t in range(4):
            self.assertIn(printed.count(f"called {t}"), (1, 2))  # the check before a sequence may try it too

    def test_a_frame_is_the_same_alone_and_in_a_sequence(self):
        self.sequence(CHANGING)
        self.anim("render", "film.anim", "--frames", 3, "-o", "alone.pfm")
        self.assertEqual(self.read("alone.pfm"), self.read("f3.pfm"))
        self.assertNotEqual(self.read("f2.pfm"), self.read("f3.pfm"))

    def test_looks_like_its_contents(self):
        for contents in ("Sphere {}", "Sphere {}, Sun {}", f"Box {{ {GLOW} }}", "Volume {}, Sky {}",
                         "Box {}, Camera { translate: (time, 0, 5) }", "Canvas { color: @uv.x }"):
            film = support.film(8, 4, "shutter: 1")
            with self.subTest(contents):
                self.assertEqual(self.render(film + f"per_frame(fn(t) {{ [{contents}] }})").rows,
                                 self.render(film + contents).rows)

    def test_the_first_frame_decides_on_the_studio(self):
        self.sequence(FRONT + "per_frame(fn(t) { if t < 1 { Sky { color: 1 } } })")
        self.assertClose(support.read_pfm(self.folder / "f0.pfm").mean(), 1, 1e-6)
        self.assertClose(support.read_pfm(self.folder / "f1.pfm").mean(), 0, 0)

    def test_its_argument_is_sharp_and_its_signals_blur(self):
        for time, share in (("t", 1), ("time", 0.5)):
            image = self.render(BLURRED + f"per_frame(fn(t) {{ Box {{ translate: (2 * {time}, 0, 0), {GLOW} }} }})")
            self.assertClose(image.mean(0.375, 0.375, 0.625, 0.625), share, 0.02)

    def test_an_error_names_the_frame_and_the_calls(self):
        errors = self.sequence("fn size(t) = [1, 2][t]\nper_frame(fn(t) { Box { size: size(t) } })", status=1).stderr
        for part in ("film.anim:2:", "at frame 2 (2 s)", "`size`", "called its function with 2"):
            self.assertIn(part, errors)

    def test_steps_and_memory_are_not_added_up_over_frames(self):
        script = support.film(2, 1, "fps: 100, duration: 3") + FRONT + (
            "per_frame(fn(t) { for i in 0..200 { Sphere { translate: (i, sin(time + t * i), 0) } } })")
        self.anim("render", self.write("long.anim", script), "-o", "f%d.pfm",
                  "--limit", "steps=2000", "--limit", "memory=2e6", "--limit", "signal=20000")


class Clocks(support.AnimTest):
    def test_blur_follows_the_clock(self):
        box = f"let box = Box {{ translate: (time, 0, 0), {GLOW} }}\n"
        for node, share in (("at(box, -2 * time)", 0.5), ("at(at(box, 4 * time - 4), 1 + time / 2)", 0.5),
                            ("at(box, 0)", 1), ("at(at(box, 0), 9 * time)", 1), ("at(at(box, time - 1), 1)", 1)):
            with self.subTest(node):
                self.assertClose(self.render(BLURRED + box + node).mean(0.375, 0.375, 0.625, 0.625), share, 0.02)

    def test_paint_keeps_the_clock_that_it_was_given_under(self):
        box = "Box { size: 9, material: Material { unlit: true, color: @color + (0, time, 0) } }"
        scene = f"at(Group {{ color: (time, 0, 0), at({box}, 2 * time) }}, 0.25 - time)"
        self.assertClose(self.render(support.film(4, 1) + FRONT + scene).mean(), (0.25, 0.5, 0), 1e-6)


class Springs(support.AnimTest):
    def test_time_may_vary_over_a_picture(self):
        script = support.film(96, 1) + "Canvas { color: at(spring(spring(time, 9, 1), 0.5, 0), 4 * @uv.x) }"
        image = self.render(script, "--threads", 4)
        self.assertEqual(image.rows, self.render(script, "--threads", 1).rows)
        fast, slow = 18 * math.pi, math.pi
        gain, lag = 1 / (1 + (slow / fast) ** 2), 2 * math.atan(slow / fast)
        for x in range(24, 96):
            t = (x + 0.5) / 24
            self.assertClose(image.at(x, x), t - 2 / fast - gain * math.sin(slow * t - lag) / slow, 1e-5)
