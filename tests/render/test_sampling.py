"""The lens, spots, roulette and adaptive sampling in whole pictures, against closed forms."""

import math
import statistics

import support
from support import film

GLOW = "material: Material { color: 0, specular: 0, emission: %s }"
MATTE = "Plane { material: Material { color: 1, specular: 0 } }\n"


def adaptive(size, samples, tolerance):
    return film(size, samples) + f"Film {{ tolerance: {tolerance} }}\n"


def share_lit(image):
    return statistics.fmean(pixel[0] > 0 for pixel in image.pixels())


class Lens(support.AnimTest):
    def test_a_parallel_view_ignores_distance(self):
        for z in (0, -100):
            scene = film(32, 16) + "Camera { translate: (0, 0, 5), ortho: 4 }\n"
            image = self.render(scene + f"Sphere {{ translate: (0, 0, {z}), {GLOW % 1} }}")
            self.assertClose(image.mean(), math.pi / 16, 1e-3)

    def test_defocus_spreads_a_ball_over_the_circle_of_confusion(self):
        """Halfway to the plane of focus, the lens's radius of 0.5 and twice the ball's add up, in a view 2 high."""
        scene = film(64, 256) + f"Sphere {{ radius: 0.05, translate: (0, 0, -5), {GLOW % 1} }}\n"
        lens = "Camera { fov: 2 * degrees(atan(0.1)), aperture: 0.5, focus: %s }"
        blurred, sharp = self.render(scene + lens % 10), self.render(scene + lens % 5)
        self.assertClose(share_lit(blurred), math.pi * 0.6 ** 2 / 4, 0.025)  # its faint rim may get no sample
        self.assertClose(sharp.centre(), 1, 0.2)
        self.assertClose(blurred.mean(), math.pi * 0.1 ** 2 / 4, 2e-4)


class Spot(support.AnimTest):
    VIEW = film(64, 16) + MATTE + "Camera { translate: (0, 5, 0), look_at: (0, 0, 0), ortho: 2 }\n"
    SPOT = "Lamp { translate: (0, 1, 0), look_at: (0, 0, 0), intensity: 1, cone: 60, softness: %s }"

    def test_a_hard_spot_gives_the_power_of_its_cone(self):
        power = 2 * math.pi * (1 - math.cos(math.radians(30)))
        self.assertClose(self.render(self.VIEW + self.SPOT % 0).mean(), power / math.pi / 4, 2e-4)

    def test_softness_dims_the_rim_and_not_the_middle(self):
        hard, soft = (self.render(self.VIEW + self.SPOT % softness) for softness in (0, 0.5))
        self.assertClose(soft.centre(), hard.centre(), 1e-6)
        self.assertLess(soft.at(49, 32)[0], 0.2 * hard.at(49, 32)[0])


class Roulette(support.AnimTest):
    def test_faint_paths_keep_their_light(self):
        """In a closed room that glows all over, each bounce adds the next power of the walls' colour."""
        room = """for turn in [(0, 0, 0), (180, 0, 0), (90, 0, 0), (-90, 0, 0), (0, 0, 90), (0, 0, -90)] {
            Group { rotate: turn, Rect { size: 12, translate: (0, -6, 0)
              material: Material { color: (0.1, 0.5, 0.1), specular: 0, emission: 1 } } } }"""
        image = self.render(film(32, 64) + "Film { bounces: 3 }\nCamera { translate: (0, 0, 1) }\n" + room)
        self.assertClose(image.mean(), (1.111, 1.875, 1.111), 0.005)


class Tolerance(support.AnimTest):
    def test_soft_light_keeps_its_mean_and_meets_the_tolerance(self):
        """A ball of light, radius 0.5 at distance 1 and seen face on, gives a quarter of its radiance."""
        scene = MATTE + f"""Camera {{ translate: (0, 0.2, 1), look_at: (0, 0, 0), fov: 0.1 }}
            Sphere {{ translate: (0, 1, 0), radius: 0.5, {GLOW % 4} }}"""
        values = [pixel[0] for pixel in self.render(adaptive(32, 1024, 0.01) + scene).pixels()]
        self.assertClose(statistics.fmean(values), 1, 0.003)
        self.assertLess(statistics.pstdev(values), 0.015)

    def test_rare_light_is_not_lost(self):
        """Stripes far finer than a pixel fill a hundredth of the sky, so most pixels miss them in their first round."""
        scene = "Camera {}\nSky { color: if fract(@dir.x * 3000) < 0.01 { 100 } else { 0 } }"
        self.assertClose(self.render(adaptive(128, 64, 0.01) + scene).mean(), 1, 0.1)
