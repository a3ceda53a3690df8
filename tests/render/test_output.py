"""What becomes of the traced light: alpha, depth, OpenEXR and denoising."""

import itertools
import math
import struct
import zlib

import support
from support import film

BALL = "Camera { translate: (0, 0, 5) }\nSphere { material: Material { color: 0, specular: 0, emission: #c84 } }"
SOFT_SHADOW = ("Camera { translate: (0, 2, 5), look_at: (0, 0, 0) }\nSky { color: 1 }\n"
               "Plane { translate: (0, -1, 0) }\nSphere { color: #c84 }")


def read_exr(data, width, height):
    """The A, B, G and R of a ZIP-compressed file of up to 16 rows, which are one block."""
    assert data.startswith(b"\x76\x2f\x31\x01")
    start = 8
    while data[start]:
        start = data.index(0, data.index(0, start) + 1) + 1
        start += 4 + int.from_bytes(data[start:start + 4], "little")
    block = data[int.from_bytes(data[start + 1:start + 9], "little") + 8:]
    halves = bytes(itertools.accumulate(zlib.decompress(block), lambda before, step: (before + step - 128) % 256))
    whole = bytes(itertools.chain(*zip(halves, halves[len(halves) // 2:])))
    lines = list(struct.iter_unpack(f"<{width}f", whole))
    return support.Image([list(zip(*lines[4 * y:4 * y + 4])) for y in range(height)])


class Formats(support.AnimTest):
    def test_alpha_is_straight(self):
        for flags in ((), ("--denoise",)):
            image = self.render_png(film(32, 64, "transparent: true") + BALL, *flags)
            self.assertEqual(image.at(0, 0), (0, 0, 0, 0))
            self.assertEqual(image.at(16, 16), (0xcc, 0x88, 0x44, 255))
            rim = [pixel for pixel in image.pixels() if 0 < pixel[3] < 255]
            self.assertGreater(len(rim), 30)
            for pixel in rim:
                self.assertClose(pixel[:3], (0xcc, 0x88, 0x44), 4 if flags else 0)

    def test_sixteen_bits(self):
        image = self.render_png(film(2, 1, "depth: 16, transparent: true") +
                                "Canvas { color: (0.001, 0.5, 1), opacity: 0.25 }")
        half = round(65535 * (1.055 * 0.5 ** (1 / 2.4) - 0.055))
        self.assertEqual(set(image.pixels()), {(round(65535 * 0.01292), half, 65535, 16384)})

    def test_exr_is_linear_and_premultiplied(self):
        script = film((16, 8), 1, "transparent: true") + "Canvas { color: (@pixel.x, @pixel.y, 100), opacity: 0.5 }"
        self.anim(self.write("a.anim", script), "-o", "a.exr")
        image = read_exr(self.read("a.exr"), 16, 8)
        self.assertEqual(image.at(0, 0), (0.5, 50, 3.75, 0.25))
        self.assertEqual(image.at(15, 7), (0.5, 50, 0.25, 7.75))
        self.assertEqual(self.files(), ["a.anim", "a.exr"])


class Denoising(support.AnimTest):
    def test_lowers_the_error_and_keeps_the_mean(self):
        truth = self.render(film(48, 256) + SOFT_SHADOW)
        raw, clean = (self.render(film(48, 4) + SOFT_SHADOW, *flags) for flags in ((), ("--denoise",)))
        raw_error, clean_error = (sum(math.dist(a, b) ** 2 for a, b in zip(image.pixels(), truth.pixels()))
                                  for image in (raw, clean))
        self.assertLess(clean_error, raw_error / 2)
        self.assertClose(clean.mean(), truth.mean(), 0.01)
        self.assertEqual(self.render(film(48, 4, "denoise: true") + SOFT_SHADOW).rows, clean.rows)

    def test_a_broken_library_gives_way_to_the_built_in_filter(self):
        built_in = self.render(film(16, 4, "denoise: true") + SOFT_SHADOW)
        self.write("lib/libOpenImageDenoise.so.2", "not a library")
        self.anim("scene.anim", "-o", "b.pfm", env={"ANIM_DENOISER": "", "LD_LIBRARY_PATH": str(self.folder / "lib")})
        self.assertEqual(support.read_pfm(self.folder / "b.pfm").rows, built_in.rows)
