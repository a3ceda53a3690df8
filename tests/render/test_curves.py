"""A turtle's branches in pictures: as lights, in motion, bent, and under shaders."""

import math

import support
from support import film

GLOW = "let glow = Material { color: 0, specular: 0, emission: @color }\n"
STEM = "let stem = lsystem { axiom F }\n"
FLAT = "Camera { translate: (0, 0, 5), ortho: 2 }\n"
# Crosses the FLAT view from bottom to top, and covers a quarter of it.
POLE = "system: stem, translate: (0, -2, 0), length: 4"


class Curves(support.AnimTest):
    def test_a_glowing_rod_lights_the_floor(self):
        # Radiance L, radius r, at height 1 and reaching 1 each way: a white floor has L r (1 / 2 + 1 / pi).
        rod = "Turtle { system: stem, length: %s, width: 0.002, translate: (1, 1, 0), rotate: rotate_z(90) }"
        shared = "let pair = Group { %s, Box { size: 0.01, translate: (0, -9, 0) } }\n" % (rod % 2)
        for before, lamp in (("", rod % 2), ("", rod % "2 + time * 0.001"),
                             (shared, "pair, Group { translate: (0, -9, 0), pair }"),
                             ("", "Instances { count: 1, %s }" % (rod % 2))):
            image = self.render(film(8, 64, "shutter: 1") + GLOW + STEM + before + """
                Plane { material: Material { color: 1, specular: 0 } }
                Camera { translate: (0, 0.5, 0), rotate: rotate_x(-90), ortho: 0.001 }
                Group { material: glow, color: 1000, %s }""" % lamp)
            self.assertClose(image.mean(), 1 / 2 + 1 / math.pi, 0.04)  # a tube of twelve sides is 1% thinner

    def test_a_white_stem_vanishes_in_a_white_sky(self):
        for more in ("", "scale: (-1, 1, 0.3)", "deform: @pos"):
            image = self.render(film(8, 16) + STEM + FLAT + f"""Sky {{ color: 1 }}
                Turtle {{ {POLE}, width: 2, material: Material {{ color: 1, specular: 0 }}, {more} }}""")
            self.assertClose(image.mean(), 1, 0.02)

    def test_width_is_blurred_over_the_shutter(self):
        image = self.render(film(16, 64, "fps: 1, shutter: 1") + STEM + FLAT + f"""Sky {{ color: 1 }}
            Turtle {{ {POLE}, width: 1 + 2 * time, material: Material {{ color: 0, specular: 0 }} }}""")
        self.assertClose([image.mean(0, 0, 0.25, 1)[0], image.mean(0.25, 0, 0.5, 1)[0]], (0.75, 0.25), 0.02)

    def test_opacity_reads_the_distance_along(self):
        image = self.render(film(16, 16) + STEM + FLAT + f"""Sky {{ color: 1 }}
            Turtle {{ {POLE}, width: 1
              material: Material {{ color: 0, specular: 0, opacity: if @uv.y > 2 {{ 1 }} else {{ 0 }} }} }}""")
        self.assertClose([image.mean(0, 0, 1, 0.5)[0], image.mean(0, 0.5, 1, 1)[0]], (0.5, 1), 0.02)

    def test_bump_tilts_the_normal(self):
        def brightness(slope):
            return self.render(film(4, 4) + STEM + f"""Camera {{ translate: (0, 0, 5), ortho: 0.001 }}
                Lamp {{ translate: (0, 0, 100), intensity: 1e4 }}
                Turtle {{ {POLE}, width: 1, material: Material {{ color: 1, specular: 0, bump: {slope} * @uv.y }} }}
                """).mean()[0]
        self.assertClose(brightness(1) / brightness(0), math.sqrt(0.5), 0.02)
