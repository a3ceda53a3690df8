"""Skies as lights: panoramas with a small sun, and daylight."""

import math
import statistics

import support
from image_files import hdr
from support import film

GROUND = """Camera { translate: (0, 1, 0), look_at: (0, 0, 0) }
    Plane { material: Material { color: 1, specular: 0 } }\n"""


class Panorama(support.AnimTest):
    def test_a_sun_of_one_texel_lights_without_bias_or_noise(self):
        width, height = 2048, 1024
        for column, row in ((700, 300), (0, 171)):
            rows = [[(128, 128, 128, 126)] * width] * height  # 1/8
            rows[row] = rows[row][:column] + [(128, 128, 128, 147)] + rows[row][column + 1:]  # 2^18
            self.write("sky.hdr", hdr(rows))
            from_zenith = math.pi * (row + 0.5) / height
            solid_angle = math.sin(from_zenith) * (math.pi / height) ** 2
            want = 1 / 8 + 2 ** 18 * solid_angle * math.cos(from_zenith) / math.pi
            image = self.render(film(32, 16) + GROUND + 'Sky { color: environment("sky.hdr") }')
            self.assertClose(image.mean(), want, 0.01 * want)
            self.assertLess(statistics.pstdev(pixel[0] for pixel in image.pixels()), 0.12 * want)


class Daylight(support.AnimTest):
    def test_a_moving_sun_gives_the_sky_of_a_still_one(self):
        def sky(time):
            script = f"Camera {{}}\nSky {{ color: daylight(rotate_x(20 * {time}) * (0, 0, 1)) }}"
            return self.render(film(8, 4) + script, "--time", 0.5).mean()

        self.assertClose(sky("time"), sky(0.5), 1e-4)
