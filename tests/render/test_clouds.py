"""Points as one cloud of balls: as lights, in motion, and in shaders."""

import math

import support
from support import film

GLOW = "let glow = Material { color: 0, specular: 0, emission: @color }\n"
FLAT = "Camera { translate: (0, 0, 5), ortho: 2 }\n"
# Looks at the origin of a white floor, from below the lights.
FLOOR = ("Plane { material: Material { color: 1, specular: 0 } }\n"
         "Camera { translate: (0, 0.5, 0), rotate: rotate_x(-90), ortho: 0.001 }\n")


class Clouds(support.AnimTest):
    def test_each_ball_is_a_light(self):
        # A ball gives a white floor its radiance times cos(angle) (radius / distance)^2.
        want = 1e4 * (0.02 / 2) ** 2, 1e4 * 0.8 * (0.04 / 2.5) ** 2, 0
        for drift in ("0", "time * 0.01"):
            image = self.render(film(8, 64, "shutter: 1") + GLOW + FLOOR + f"""
                Points {{ material: glow, scale: 2, points: [({drift}, 1, 0), (0.75, 1, 0)], radius: [0.01, 0.02]
                  colors: [(1e4, 0, 0), (0, 1e4, 0)] }}""")
            self.assertClose(image.mean(), want, 0.05)

    def test_balls_blur_along_their_own_ways(self):
        image = self.render(film(16, 64, "fps: 1, shutter: 1") + GLOW + FLAT + """
            Points { material: glow, color: 1, points: [(0.5 + 2 * time, 0.5), (0.5, -0.5)], radius: 0.25 }""")
        disc = math.pi / 16
        self.assertClose(image.mean(0, 0, 0.5, 0.5), disc / 4, 0.005)  # for a quarter of the shutter
        self.assertClose(image.mean(0.5, 0.5, 1, 1), disc, 0.005)

    def test_pos_is_from_the_centre_of_the_ball(self):
        image = self.render(film(8, 4) + GLOW + """Camera { translate: (4, 0, 50), ortho: 0.001 }
            Points { material: glow, scale: 2, points: [(2, 0, 7)], radius: 3, color: @pos + 1 }""")
        self.assertClose(image.mean(), (1, 1, 4), 1e-3)

    def test_index_numbers_the_balls(self):
        image = self.render(film(16, 4) + GLOW + FLAT + """
            Points { material: glow, points: [(9, 9), (-0.5, 0), (0.5, 0)], radius: 0.5, color: @index }""")
        self.assertClose([image.at(4, 8)[0], image.at(12, 8)[0]], (1, 2), 1e-5)
