"""Reading image files, and sampling them."""

import os
import random
import re
import struct

import support
from image_files import grey_jpeg, hdr, png, with_orientation

# 40 x 24 pixels, in quarters of these colours.
JPEG, PROGRESSIVE = ((support.PROJECT / "tests/cli/data" / name).read_bytes()
                     for name in ("quarters.jpg", "quarters_progressive.jpg"))
QUARTERS = {"r": (0xc0, 0x30, 0x20), "g": (0x20, 0xa0, 0x40), "b": (0x20, 0x40, 0xc0), "w": (0xe0, 0xe0, 0xe0)}


def noise(width, height, channels, levels, seed=1):
    draw = random.Random(seed).randrange
    return [[tuple(draw(levels) for _ in range(channels)) for _ in range(width)] for _ in range(height)]


class ImageTest(support.AnimTest):
    def numbers(self, script, *flags, name="a.anim"):
        printed = self.anim("run", self.write(name, script), *flags).stdout
        return [float(number) for number in re.findall(r"-?\d[\d.e+-]*", printed)]

    def texels(self, content):
        """The stored RGBA of every texel, in one list."""
        self.write("picture", content)
        return self.numbers("""let size = image_size("picture")
            for y in 0..size.y { for x in 0..size.x {
              let uv = (x + 0.5, size.y - y - 0.5) / size
              print(image("picture", uv, srgb: false, filter: "nearest"), image_alpha("picture", uv, "nearest"))
            } }""")

    def refusal(self, content, *flags):
        self.write("bad.png", content)
        message = self.anim("run", self.write("a.anim", '\nlet a = image("bad.png")'), *flags, status=1).stderr
        self.assertIn("a.anim:2:15: error: cannot read `bad.png`", message)
        return message


class Formats(ImageTest):
    def test_png_of_every_type_and_depth(self):
        layouts = {1: lambda g: (g, g, g, 1), 2: lambda g, a: (g, g, g, a), 3: lambda *c: (*c, 1), 4: lambda *c: c}
        for channels, depth in [(1, 1), (1, 2), (1, 4)] + [(c, d) for c in layouts for d in (8, 16)]:
            rows, top = noise(9, 5, channels, 2 ** depth), 2 ** depth - 1
            want = [x for row in rows for texel in row for x in layouts[channels](*(level / top for level in texel))]
            for interlaced in (False, True):
                with self.subTest(channels=channels, depth=depth, interlaced=interlaced):
                    self.assertClose(self.texels(png(rows, depth, interlaced)), want, 1e-7)

    def test_png_with_a_palette_or_a_clear_colour(self):
        indexed = png([[(1,), (0,)]], 2, palette=bytes([255, 0, 0, 0, 51, 255]), transparency=bytes([102]))
        self.assertClose(self.texels(indexed), [0, 0.2, 1, 1, 1, 0, 0, 0.4], 1e-7)
        keyed = png([[(0, 0, 255), (255, 0, 0)]], transparency=struct.pack(">3H", 0, 0, 255))
        self.assertEqual(self.texels(keyed), [0, 0, 1, 0, 1, 0, 0, 1])

    def test_hdr_flat_and_packed(self):
        rows = [[(r, g, 7, 130 + y) for r, g in row] for y, row in enumerate(noise(130, 3, 2, 256))]
        want = [x for row in rows for *colour, e in row for x in (*(c * 2 ** (e - 136) for c in colour), 1)]
        for packed in (False, True):
            self.assertEqual(self.texels(hdr(rows, packed)), want)

    def test_hdr_with_repeated_texels_or_other_axes(self):
        self.assertEqual(self.texels(hdr([[(4, 5, 6, 136), (1, 1, 1, 2)]], False, "-Y 1 +X 3")), [4, 5, 6, 1] * 3)
        rows = [[(red, 0, 0, 136) for red in row] for row in ((1, 2, 3), (4, 5, 6))]
        self.assertEqual(self.texels(hdr(rows, False, "+Y 2 +X 3"))[::4], [4, 5, 6, 1, 2, 3])
        self.assertEqual(self.texels(hdr(rows, False, "+X 2 +Y 3"))[::4], [3, 6, 2, 5, 1, 4])

    def assertQuarters(self, content, size, colours):
        self.write("a.jpg", content)
        got = self.numbers("""print(image_size("a.jpg"))
            for v in [0.8, 0.2] { for u in [0.2, 0.8] { print(255 * image("a.jpg", (u, v), srgb: false)) } }""")
        self.assertClose(got, [*size, *(level for name in colours for level in QUARTERS[name])], 5)

    def test_jpeg(self):
        for content in (JPEG, PROGRESSIVE, JPEG + b"what a camera appends"):
            self.assertQuarters(content, (40, 24), "rgbw")
        levels = range(200, 240, 4)
        self.assertClose(self.texels(grey_jpeg(levels))[:320:32], [level / 255 for level in levels], 1e-7)

    def test_jpeg_is_turned_as_its_exif_says(self):
        for value, colours in enumerate(["rgbw", "grwb", "wbgr", "bwrg", "rbgw", "brwg", "wgbr", "gwrb"], 1):
            with self.subTest(value):
                size = (40, 24) if value < 5 else (24, 40)
                self.assertQuarters(with_orientation(JPEG, value, "<>"[value % 2]), size, colours)


class Sampling(ImageTest):
    def test_srgb_is_decoded_before_filtering_and_never_in_hdr(self):
        self.write("a.png", png([[(0,), (128,)]]))
        self.write("deep.png", png([[(128 * 257,)]], 16))
        self.write("a.hdr", hdr([[(128, 0, 0, 128)]], False))
        got = self.numbers('for f in ["a.png", "deep.png", "a.hdr"] { print(image(f, (0.5, 0.5)).r) }')
        self.assertClose(got, [0.2158605 / 2, 0.2158605, 0.5], 1e-6)

    def test_wraps(self):
        self.write("a.png", png([[(0,), (51,), (102,), (255,)]]))
        for wrap, want in (("repeat", [0.4, 0.5, 0.5, 0.2]), ("clamp", [0, 0, 1, 1]), ("mirror", [0.2, 0, 1, 0.4])):
            script = f'for u in [-0.375, 0, 1, 1.375] {{ print(image("a.png", (u, 0), false, wrap: "{wrap}").r) }}'
            self.assertClose(self.numbers(script), want, 1e-6)

    def test_a_clear_texel_leaves_no_fringe(self):
        self.write("a.png", png([[(255, 0, 0, 255), (0, 255, 0, 0)]]))
        got = self.numbers('print(image("a.png", (0.625, 0.5)), image_alpha("a.png", (0.625, 0.5)))')
        self.assertClose(got, [1, 0, 0, 0.25], 1e-6)

    def test_a_panorama_is_centred_on_minus_z_and_has_no_seam(self):
        self.write("a.hdr", hdr([[(x, y, 0, 136) for x in (2, 4, 8, 16)] for y in (1, 3)], False))
        got = self.numbers("""for d in [(0, 0, -1), (2, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 9, -1), (0, -9, -1)] {
            print(environment("a.hdr", d).xy) }""")
        self.assertClose(got, [6, 2, 12, 2, 9, 2, 3, 2, 6, 1, 6, 3], 1e-5)

    def test_batches_agree_with_plain_values(self):
        self.write("a.png", png(noise(7, 5, 4, 256)))
        shade = 'fn shade(uv) = image("a.png", uv * 3 - 1, wrap: "mirror") + image_alpha("a.png", uv)\n'
        image = self.render(shade + support.film(20, 1) + "Canvas { color: shade(@uv) }")
        want = self.numbers(shade + "for y in 0..20 { for x in 0..20 { print(shade((x + 0.5, 19.5 - y) / 20)) } }")
        self.assertClose([channel for pixel in image.pixels() for channel in pixel], want, 1e-4)

    def test_any_coordinate_is_safe(self):
        self.write("a.png", png([[(255,)] * 3] * 3))
        for wrap in ("repeat", "clamp", "mirror"):
            script = f'for u in [1e30, -1e-30, 1 / 0, 0 / 0] {{ print(image("a.png", (u, -u), wrap: "{wrap}").r) }}'
            self.assertEqual(self.anim("run", self.write("a.anim", script)).stdout.split(), ["1", "1", "nan", "nan"])

    def test_unknown_options_are_errors(self):
        for option in ("filter", "wrap"):
            done = self.anim("run", self.write("a.anim", f'let a = image("a.png", {option}: "odd")'), status=1)
            self.assertIn(f"`{option}` must be", done.stderr)


class Paths(ImageTest):
    def test_a_path_starts_where_its_string_is_written(self):
        for width, folder in enumerate(["", "scene/", "scene/lib/"], 1):
            self.write(folder + "maps/a.png", png([[(0,)] * width]))
        self.write("scene/lib/tools.anim", """let own = "maps/"
            fn width(file) = image_size(file).x
            fn suffixed(stem) = [width(stem + ".png"), width(format("%s.png", stem)), width(join([stem, "png"], "."))]
            """)
        script = r"""import "lib/tools"
            param file = ""
            print(width("maps/a.png"), width("maps\\a.png"), width(format("maps/%s.png", "a")), suffixed("maps/a"))
            print(width(own + "a.png"), width(file))"""
        self.assertEqual(self.numbers(script, "-D", "file=maps/a.png", name="scene/main.anim"), [2] * 6 + [3, 1])

    def test_what_is_not_a_file(self):
        self.write("brick.png", png([[(0,)]]))
        os.mkfifo(self.folder / "pipe")
        for name, reason in (("Brick.png", "did you mean `brick.png`"), (".", "a folder"), ("pipe", "not an ordinary")):
            self.assertIn(reason, self.anim("run", self.write("a.anim", f'let a = image("{name}")'), status=1).stderr)


class Damage(ImageTest):
    WHOLE = [png(noise(9, 5, 3, 256)), JPEG, PROGRESSIVE, grey_jpeg([200] * 4), hdr(noise(9, 5, 4, 256)),
             hdr(noise(3, 3, 4, 256), False)]

    def test_cut_short(self):
        for whole in self.WHOLE:
            for length in (10, len(whole) // 2, len(whole) - 5, len(whole) - 1):
                self.assertIn("cut short", self.refusal(whole[:length]))

    def test_a_hole_in_the_data(self):
        for whole in self.WHOLE[:1] + [JPEG, grey_jpeg([200] * 12)]:
            self.assertRegex(self.refusal(whole[:-42] + whole[-18:]), "damaged|cut short")

    def test_random_damage_is_survived(self):
        draw = random.Random(2).randrange
        self.write("a.anim", 'print(image("bad", (0.9, 0.1)))')
        for whole in self.WHOLE * 10:
            content = bytearray(whole)
            content[draw(len(content))] = draw(256)
            self.write("bad", content)
            self.assertIn(support.run_anim(["run", "a.anim"], self.folder).returncode, (0, 1))

    def test_too_large(self):
        for content in (png([[(0,)]], size=(2 ** 30, 2 ** 30)), hdr([[]], False, "-Y 99999 +X 99999")):
            self.assertIn("--limit pixels=", self.refusal(content))
        self.assertIn("--limit pixels=960", self.refusal(JPEG, "--limit", "pixels=959"))

    def test_other_formats_are_named(self):
        for start, name in ((b"GIF89a", "GIF"), (b"RIFF\0\0\0\0WEBP", "WebP"), (b"II*\0", "TIFF"), (b"v/1\1", "EXR"),
                            (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"), (b"", "empty"),
                            (b"<html>", "not a PNG")):
            self.assertIn(name, self.refusal(start))
