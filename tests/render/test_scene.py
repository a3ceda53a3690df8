"""The tree's meaning in pictures: inheritance, instancing, clocks, and the automatic camera and light."""

import math

import support
from support import film

GLOW = "let glow = Material { color: 0, specular: 0, emission: @color }\n"
FLAT = "Camera { translate: (0, 0, 5), ortho: 2 }\n"
# Fills a quarter of the FLAT view when it is placed at (+-0.5, +-0.5).
TILE = "let tile = Rect { rotate: rotate_x(90) }\n"


def quarters(image):
    """Top left, top right, bottom left, bottom right."""
    return [image.mean(x, y, x + 0.5, y + 0.5) for y in (0, 0.5) for x in (0, 0.5)]


class Inheritance(support.AnimTest):
    def test_color_reads_its_parents(self):
        image = self.render(film(8, 4) + GLOW + FLAT + TILE + """
            Group { material: glow, color: (0.2, 0.4, 0.6)
              Group { translate: (-0.5, 0.5, 0), tile }
              Group { translate: (0.5, 0.5, 0), color: @color * 2, tile }
              Group { translate: (-0.5, -0.5, 0), color: 1, tile } }
            Group { translate: (0.5, -0.5, 0), material: glow, tile }""")
        for got, want in zip(quarters(image), [(0.2, 0.4, 0.6), (0.4, 0.8, 1.2), 1, 0.8]):
            self.assertClose(got, want, 1e-5)

    def test_thousands_of_balls_keep_their_own_colors(self):
        # Each fills a pixel. One sample gives fewer paths than there are balls, and two give more.
        script = GLOW + FLAT + """
            for i in 0..64 { for j in 0..64 { for depth in 0..2 { if depth == 0 or i == 0 {
              Sphere { radius: 0.0155, material: glow, color: (i, j, 1 + depth)
                translate: ((i - 31.5) / 32, (31.5 - j) / 32, -depth) } } } } }"""
        for samples in (1, 2):
            image = self.render(film(64, samples) + script)
            seen = [(x, y, image.at(x, y)) for x in range(64) for y in range(64) if image.at(x, y)[2] > 0]
            for x, y, (red, green, blue) in seen:
                self.assertClose((red / blue, green / blue), (x, y), 1e-3)
            self.assertClose(image.mean()[2], math.pi * (0.0155 * 32) ** 2, 0.03)

    def test_a_few_rays_find_the_nearest_of_many_balls(self):
        # Each pixel has a heap of balls, whose front one covers it. A far ball crowds the rest into one cell.
        script = film(8, 1) + GLOW + FLAT + """
            for k in 0..101 { for i in 0..8 { for j in 0..8 {
              let depth = (k * 37 + 50) % 101
              Sphere { radius: 0.18, material: glow, color: (i, j, 1 + depth)
                translate: ((i - 3.5) / 4, (3.5 - j) / 4, -depth / 4) } } } }
            """
        images = [self.render(script + far) for far in ("", "Sphere { translate: (1e6, 0, 0) }")]
        for x in range(8):
            for y in range(8):
                self.assertClose(images[0].at(x, y), images[1].at(x, y), 1e-6)
                self.assertClose(images[0].at(x, y)[2], 1, 1e-5)
                self.assertClose(images[0].at(x, y)[:2], (x, y), 1.001)

    def test_a_shared_group_takes_the_paint_of_each_use(self):
        image = self.render(film(8, 4) + GLOW + FLAT + TILE + """
            let pair = Group { Group { translate: (0, 0.5, 0), tile }
              Group { translate: (0, -0.5, 0), color: 1, tile } }
            for i in 0..2 { Group { material: glow, color: 0.25 * (i + 1), translate: (i - 0.5, 0, 0), pair } }""")
        self.assertClose([quarter[0] for quarter in quarters(image)], (0.25, 0.5, 1, 1), 1e-5)

    def test_mesh_colors_replace_the_inherited_one(self):
        image = self.render(film(8, 64) + GLOW + FLAT + """
            Group { material: glow, color: 9
              Mesh { points: [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], faces: [[0, 1, 2, 3]]
                colors: [0, 1, 1, 0] } }""")
        self.assertClose([quarter[0] for quarter in quarters(image)], (0.25, 0.75, 0.25, 0.75), 0.01)

    def test_each_point_has_its_radius_and_color(self):
        image = self.render(film(16, 64) + GLOW + FLAT + """
            Points { material: glow, points: [(-0.5, 0.5), (0.5, -0.5)], radius: [0.5, 0.25], colors: [1, (0, 2, 0)]
              color: @color * 2 }""")
        for got, want in zip(quarters(image), [math.pi / 2, 0, 0, (0, math.pi / 4, 0)]):
            self.assertClose(got, want, 0.01)

    def test_pos_is_in_the_shapes_own_space(self):
        scene = film(8, 4) + GLOW + "Camera { translate: (0, 0, 50), ortho: 0.001 }\n"
        self.assertClose(self.render(scene + "Sphere { radius: 3, scale: 2, material: glow, color: @pos.z }").mean(),
                         3, 1e-3)
        self.assertClose(self.render(scene + "Box { size: 4, scale: 2, material: glow, color: @world.z }").mean(),
                         4, 1e-3)

    def test_mesh_normals_and_uvs_are_used(self):
        scene = film(4, 16) + GLOW + FLAT + """Mesh { material: glow, faces: [[0, 1, 2]], %s
            points: [(-9, -9, 0), (9, -9, 0), (0, 9, 0)] }"""
        tilted = "normals: for i in 0..3 { (3, 0, 4) }, color: @normal"
        self.assertClose(self.render(scene % tilted).mean(), (0.6, 0, 0.8), 1e-4)
        mapped = "uvs: for i in 0..3 { (0.3, 0.7) }, color: (@uv.x, @uv.y, 0)"
        self.assertClose(self.render(scene % mapped).mean(), (0.3, 0.7, 0), 1e-4)

    def test_a_smooth_ridge_has_the_mean_normal(self):
        image = self.render(film(4, 16) + GLOW + """Camera { translate: (0, 0, 5), ortho: 0.001 }
            Mesh { material: glow, color: @normal.z, smooth: true, faces: [[0, 1, 4, 3], [1, 2, 5, 4]]
              points: for y in [-1, 1] { for x in -1..2 { (x, y, -abs(x)) } } }""")
        self.assertClose(image.mean(), 1, 1e-3)


class Time(support.AnimTest):
    def test_a_clock_reaches_transforms_and_paint_beneath_but_not_paint_above(self):
        image = self.render(film(8, 4) + GLOW + FLAT + TILE + """
            Group { material: glow, color: (time, 0, 0)
              at(Group { translate: (time - 3.5, 0.5, 0), color: @color + (0, time, 0), tile }, time * 2) }""",
                            "--time", 2)
        self.assertClose(quarters(image)[1], (2, 4, 0), 1e-5)

    def test_the_last_visible_camera_is_used(self):
        scene = film(4, 1) + GLOW + FLAT + """if time > 1 { Camera { translate: (9, 0, 5), ortho: 2 } }
            Box { size: 4, material: glow, color: 1 }"""
        self.assertClose(self.render(scene, "--time", 0).mean(), 1, 1e-6)
        self.assertClose(self.render(scene, "--time", 2).mean(), 0, 1e-6)

    def test_mesh_points_may_move(self):
        scene = film(16, 16) + GLOW + FLAT + """Mesh { material: glow, color: 1, faces: [[0, 1, 2, 3]]
            points: [(-1, -1, 0), (time, -1, 0), (time, 1, 0), (-1, 1, 0)] }"""
        self.assertClose(self.render(scene, "--time", 0.5).mean(), 0.75, 1e-3)

    def test_every_frame_is_the_same_alone(self):
        self.write("a.anim", """Film { size: (40, 24), samples: 4, duration: 1s, fps: 4 }
            let pair = Group { Sphere { radius: 0.4 }, Box { translate: (0, 1, 0), color: 0.5 + noise(@pos, w: time) } }
            for i in 0..3 { Group { translate: (i * 2, 0, 0), pair } }
            Group { translate: (time, 0, 2), pair }
            if time > 0.4 { Cylinder { color: (time, 0, 0) } }
            Mesh { points: [(0, 0, 3), (1, 0, 3), (0, 1 + time, 3)], faces: [[0, 1, 2]] }
            Plane { translate: (0, -1, 0) }""")
        self.anim("a.anim", "-o", "all/#.pfm", "--threads", 3)
        for frame in (1, 3):
            self.anim("a.anim", "-o", "one/#.pfm", "--frames", frame, "--threads", 1)
            self.assertEqual(self.read(f"one/{frame}.pfm"), self.read(f"all/{frame}.pfm"))


class Fixtures(support.AnimTest):
    GROUND = film(8, 16) + """Camera { translate: (0, 3, 3), look_at: (0, 0, 0), fov: 0.1 }
        Plane { material: Material { color: 1, specular: 0 } }\n"""

    def test_a_sun_turns_with_its_parent_and_inherits_no_color(self):
        sun = "Group { color: 0, rotate: rotate_z(60), Sun { direction: (0, -1, 0), intensity: pi } }"
        self.assertClose(self.render(self.GROUND + sun).mean(), math.cos(math.radians(60)), 0.005)

    def test_a_spot_shines_where_it_looks(self):
        spot = "Lamp { translate: (0, 1, 0), intensity: pi, cone: 30, look_at: (%s, 0, 0) }"
        self.assertClose(self.render(self.GROUND + spot % 0).mean(), 1, 0.005)
        self.assertClose(self.render(self.GROUND + spot % 1).mean(), 0, 1e-6)

    def test_skies_add_and_turn(self):
        image = self.render(film(4, 1) + """Camera { fov: 0.1 }
            Sky { color: 0.25, intensity: 2 }
            Sky { color: max(@dir.x, 0), rotate: rotate_y(90) }""")
        self.assertClose(image.mean(), 1.5, 1e-3)

    def test_a_later_film_adds_to_an_earlier_one(self):
        image = self.render("Film { size: (6, 4), samples: 9 }\nGroup { Film { samples: 1 } }\nSphere {}")
        self.assertEqual(image.size, (6, 4))

    def test_a_light_that_is_off_brings_no_studio(self):
        self.assertClose(self.render(film(4, 1) + "Sphere {}\nif time > 1 { Sun {} }").mean(), 0, 0)


class Framing(support.AnimTest):
    def covered(self, image):
        """The left, top, right and bottom of what is lit, as shares of the picture."""
        lit = [(x, y) for y in range(image.height) for x in range(image.width) if image.at(x, y)[0] > 0]
        xs, ys = zip(*lit)
        return min(xs) / image.width, min(ys) / image.height, (max(xs) + 1) / image.width, (max(ys) + 1) / image.height

    def test_a_scene_of_any_size_fills_most_of_the_picture(self):
        for size in (0.001, 1, 1000):
            with self.subTest(size):
                ball = f"Sphere {{ radius: {size}, translate: (5, 9, -3) * {size}, material: glow }}"
                self.assertClose(self.covered(self.render(film(50, 4) + GLOW + ball)), (0.1, 0.1, 0.9, 0.9), 0.03)

    def test_a_flat_scene_is_seen_face_on(self):
        image = self.render(film(50, 4) + GLOW + "Rect { size: (4, 2), material: glow, color: 1 }")
        self.assertClose(self.covered(image), (0.1, 0.3, 0.9, 0.7), 0.03)
        self.assertClose(image.mean(), 0.8 * 0.4, 0.005)

    def test_what_moves_stays_in_view(self):
        scene = film(40, 4, "duration: 1s") + GLOW + "Sphere { translate: (0, 9 * sin(pi * time), 0), material: glow }"
        self.assertGreater(self.covered(self.render(scene, "--time", 0.5))[1], 0.05)
        self.assertLess(self.covered(self.render(scene, "--time", 0))[3], 0.95)
