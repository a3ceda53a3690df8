"""Lod chooses by the frame's camera, and an Impostor looks like what it stands for."""

import math

import support

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)
LEVELS = """
let flat = Material { unlit: true }
node Levels(distances = [10, 20]) {
  Lod {
    distances: distances, material: flat
    Box { color: (1, 0, 0) }; Box { color: (0, 1, 0) }; Box { color: (0, 0, 1) }
  }
}
Sky { color: 0 }
"""


def camera(z, height=1):
    return f"Camera {{ translate: (0, 0, {z}), ortho: {height} }}\n"


class Lod(support.AnimTest):
    def assertRow(self, script, colors, *flags, more=""):
        """The picture is a row of unit cells, seen from z = 0."""
        image = self.render(support.film((4 * len(colors), 4), 2, more) + LEVELS + script, *flags)
        for i, color in enumerate(colors):
            self.assertClose(image.at(4 * i + 2, 2), color, 1e-5)

    def test_each_use_of_a_shared_group_chooses(self):
        self.assertRow(camera(0) + """
            let pair = Group { Levels { distances: [10, 20, 30] }; Box { translate: (0, 5, 0) } }
            for i in 0..4 { Group { pair; translate: (i - 1.5, 0, -5 - 10 * i) } }""", [RED, GREEN, BLUE, 0])

    def test_distances_are_the_worlds_under_scale_and_deform(self):
        self.assertRow(camera(0) + "Group { translate: (0, 0, -15), scale: 4, deform: @pos, detail: 1, Levels {} }",
                       [GREEN])

    def test_chooses_again_as_the_camera_moves_in_any_order(self):
        script = self.write("a.anim", support.film(4, 1, "duration: 4, fps: 1") + LEVELS
                            + camera("[5, 15, 25, 5][time]") + "at(Levels {}, 0)")
        self.anim("render", script, "-o", "f%d.pfm")
        for frame, color in enumerate([RED, GREEN, BLUE, RED]):
            self.assertClose(support.read_pfm(self.folder / f"f{frame}.pfm").mean(), color, 1e-5)

    def test_a_choice_holds_through_the_shutter(self):
        self.assertRow(camera(0) + """
            Lod { distances: 10, material: flat, color: 1, translate: (0, 0, -9.9 - 4 * time)
                  Box {}; Box { translate: (9, 0, 0) } }""", [1], more="duration: 1, fps: 1, shutter: 1")

    def test_each_copy_chooses(self):
        self.assertRow(camera(0) + """
            Instances { count: 4, position: (@index - 1.5, 0, -5 - 10 * @index), Levels { distances: [10, 20, 30] } }
            """, [RED, GREEN, BLUE, 0])

    def test_copies_choose_by_where_the_lod_is_within_them(self):
        self.assertRow(camera(0) + """
            Instances {
              count: 2, position: (@index - 0.5, 0, -5 - 10 * @index)
              Group { Levels { translate: (0, 0, -10) }; Levels { translate: (0, 3, 0) } }
            }""", [GREEN, BLUE])

    def test_stretched_copies_of_copies_choose(self):
        self.assertRow(camera(0) + """
            Instances {
              count: 2, position: (2 * @index - 1, 0, -5 - 10 * @index), scaling: (1, 1, 5)
              Instances { count: 2, position: (@index - 0.5, 0, -2 * @index), Levels {} }
            }""", [RED, GREEN, GREEN, BLUE])

    def test_a_copys_choice_holds_through_the_shutter(self):
        self.assertRow(camera(0) + """
            Instances {
              count: 2, position: (@index - 0.5, 0, -9.9 - 4 * time - 9 * @index), material: flat, color: 1
              Lod { distances: 10, Box {}, Box { translate: (9, 0, 0) } }
            }""", [1, 0], more="duration: 1, fps: 1, shutter: 1")


class Impostor(support.AnimTest):
    def test_a_sphere_keeps_its_outline_and_its_colours_from_every_side(self):
        for eye, color in [("(0, 0, 9)", RED), ("(0, 0, -9)", BLUE), ("(5, 4, 6)", None)]:
            image = self.render(support.film(24, 8) + f"""
                Camera {{ translate: {eye}, look_at: (0, 0, 0), ortho: 4 }}; Sky {{ color: (0, 1, 0) }}
                let paint = Material {{ unlit: true, color: if @pos.z > 0 {{ (1, 0, 0) }} else {{ (0, 0, 1) }} }}
                Impostor {{ resolution: 32, Sphere {{ material: paint }} }}""")
            self.assertClose(1 - image.mean()[1], math.pi / 16, 0.02)
            if color:
                self.assertClose(image.centre(), color, 0.01)

    def test_takes_light_and_casts_a_shadow(self):
        image = self.render(support.film(16, 4, "bounces: 1") + """
            Camera { translate: (0, 9, 0), look_at: (0, 0, 0), ortho: 4 }
            Sun { direction: (1, -1, 0), intensity: pi * sqrt(2), angle: 0 }
            Group {
              material: Material { specular: 0 }
              Plane { color: 1 }
              Impostor { resolution: 8, Box { translate: (0, 0.5, 0), color: 0.5 } }
            }""")
        self.assertClose(image.centre(), 0.5, 0.01)
        self.assertClose(image.at(12, 8), 0, 0.01)
        self.assertClose(image.at(2, 8), 1, 0.01)

    def test_foliage_is_about_as_dense_and_as_bright(self):
        real, baked = (self.render(support.film(24, 8, "bounces: 3") + """
            Camera { translate: (4, 3, 6), look_at: (0, 0, 0), ortho: 2.2 }
            Sun { direction: (0.3, -1, -0.6), color: (0, 1, 0) }; Sky { color: (1, 0, 0) }
            let leaves = Instances {
              count: 4000, position: normalize(random3(@index) - 0.5) * random(@index, 1) ^ (1 / 3)
              rotation: 360 * random3(@index, 2), material: Material { color: (0, 0.3, 0), specular: 0 }
              Rect { size: 0.06 }
            }
            """ + drawn).mean() for drawn in ("leaves", "Impostor { resolution: 32, leaves }"))
        self.assertClose((1 - baked[0]) / (1 - real[0]), 1, 0.15)
        self.assertClose(baked[1] / real[1], 1, 0.2)

    def test_keeps_coverage_emission_and_inherited_colour(self):
        image = self.render(support.film((8, 4), 256) + camera(5) + """
            let veil = Material { color: 0, specular: 0, emission: 4, opacity: 0.5 }
            Impostor { resolution: 16, Rect { rotate: rotate_x(90), translate: (-0.5, 0, 0), material: veil } }
            Impostor {
              resolution: 8, color: (0.2, 0.4, 0.8), translate: (0.5, 0, 0)
              Box { material: Material { unlit: true, color: 0.1 + @color / 2 } }
            }""")
        self.assertClose(image.mean(right=0.5), 2, 0.1)
        self.assertClose(image.at(6, 2), (0.2, 0.3, 0.5), 1e-3)

    def test_resolution_blurs_what_is_finer(self):
        for resolution, light in [(8, 0.5), (64, 1)]:
            image = self.render(support.film(32, 1) + camera(5) + f"""
                let stripes = Material {{ unlit: true, color: floor(@pos.x * 16) % 2 }}
                Impostor {{ resolution: {resolution}, Rect {{ rotate: rotate_x(90), material: stripes }} }}""")
            self.assertClose(max(image.pixels()), light, 0.01)

    def test_is_a_variant_that_takes_a_tint(self):
        image = self.render(support.film((8, 4), 2) + camera(5) + """
            Instances {
              count: 2, position: (@index - 0.5, 0, 0), tint: (1 - @index, @index, 0)
              Impostor { resolution: 8, Box { material: Material { unlit: true } } }
            }""")
        self.assertClose(image.at(2, 2), RED, 1e-3)
        self.assertClose(image.at(6, 2), GREEN, 1e-3)

    def test_shows_time_zero_whatever_the_frame_and_the_threads(self):
        script = support.film(8, 2, "duration: 2, fps: 1, shutter: 0.5") + camera(5, 3) + """
            Impostor { resolution: 8, Sphere { radius: 1 - time / 2, color: 1 - time } }"""
        alone = self.render(script, "--frames", "1", "--threads", "1")
        self.anim("render", "scene.anim", "-o", "f%d.pfm", "--threads", "3")
        self.assertEqual(alone.rows, support.read_pfm(self.folder / "f1.pfm").rows)
        still = script.replace("1 - time / 2", "1").replace("1 - time", "1")
        self.assertEqual(alone.rows, self.render(still, "--frames", "1").rows)
