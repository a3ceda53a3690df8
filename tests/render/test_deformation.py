"""Deformed shapes in pictures: their normals, seams, texture coordinates and blur."""

import math

import support

FRONT = "Camera { translate: (0, 0, 20), ortho: 4 }\nSky { color: 0 }\n"
GLOW = "material: Material { color: 0, specular: 0, emission: 1 }"
BLURRED = support.film(16, 128, "fps: 1, shutter: 1") + FRONT  # open from -0.5 s to 0.5 s


def showing(formula):
    return f"material: Material {{ unlit: true, color: {formula} }}"


class Deformation(support.AnimTest):
    def assertShowsNothing(self, shape, error, tolerance):
        """`error` is a formula on the surface of `shape`, which has to be in view."""
        image = self.render(support.film(32, 1) + FRONT + f"Group {{ {showing(f'({error}, 1, 0)')}\n{shape} }}")
        self.assertGreater(image.mean()[1], 0.1)
        self.assertLess(max(pixel[0] for pixel in image.pixels()), tolerance)

    def test_a_stretched_sphere_has_the_normals_of_an_ellipsoid(self):
        # Its pole and the seam of its @uv face the camera.
        shape = "Group { deform: @pos * (1.8, 1, 0.6), Sphere { rotate: rotate_x(120) } }"
        self.assertShowsNothing(shape, "distance(@normal, normalize(@world / (1.8 * 1.8, 1, 0.6 * 0.6)))", 0.03)

    def test_a_twisted_box_has_the_normals_of_a_helicoid_and_keeps_its_creases(self):
        normal = "twist((0, @pos.y, 1), 20) * (1, 0, 1) + (0, radians(20) * @pos.x, 0)"
        error = f"if @pos.z > 0.49999 {{ distance(@normal, normalize({normal})) }} else {{ 0 }}"
        self.assertShowsNothing("Box { size: (2, 3, 1), deform: twist(@pos, 20) }", error, 0.02)

    def test_pos_stays_at_rest_and_deformed_goes_along(self):
        box = "Box { size: (1, 2, 3), translate: (-1, 0, 0), deform: @pos * (2, 1, 1) }"
        shape = f"Group {{ deform: @pos + (1.5, 0, 0), {box} }}"
        self.assertShowsNothing(shape, "distance(@pos, (@world - (0.5, 0, 0)) / (2, 1, 1))", 1e-4)
        self.assertShowsNothing(shape, "distance(@deformed, @world + (1, 0, 0))", 1e-4)

    def test_no_light_gets_in_at_a_seam(self):
        # The formulas differ across every seam of @uv and every crease.
        bumps = "displace: 0.2 * @uv.x + 0.1 * @uv.y, deform: @pos + 0.1 * @normal * @uv.x, detail: 0.4"
        cube = ("Mesh { points: for i in 0..24 { corners[order[i]] }, "
                "faces: for i in 0..6 { [4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3] } }")
        lists = ("let corners = for z in [-1, 1] { for y in [-1, 1] { for x in [-1, 1] { (x, y, z) } } }\n"
                 "let order = [0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6]\n")
        ball = "Surface { point: rotate_y(360 * @uv.x) * (sin(pi * @uv.y), cos(pi * @uv.y), 0), divisions: (12, 8) }"
        for shape in ("Sphere {}", "Box { size: 2 }", "Box { size: 2, round: 0.3 }", "Cylinder {}", "Cone {}",
                      "Capsule {}", "Torus { translate: (1, 0, 0), thickness: 0.5 }", ball, cube,
                      "Lathe { profile: [(0, -1), (1, -1), (0.5, 1), (0, 1)] }",
                      "Extrude { profile: [(-1, -1), (2, -1), (-1, 2)] }",
                      "Tube { points: [(0, -1, 0), (0, 1, 0), (1, 2, 0)], radius: 0.5 }"):
            with self.subTest(shape):
                image = self.render(support.film(8, 16, "bounces: 4") + lists + "Camera {}\nSky { color: 1 }\n"
                                    f"Group {{ {bumps}, color: 1\n{shape} }}")
                self.assertEqual(image.mean(), [0, 0, 0])

    def test_a_deforming_mesh_blurs_along_its_curve(self):
        # The right side is at 1 + cos(tau t), so x is covered for acos(x - 1) / pi of the time.
        stretch = "(@pos + (0.5, 0, 0)) * (1 + cos(tau * time), 1, 1)"
        image = self.render(BLURRED + f"Box {{ size: (1, 9, 1), detail: 9, deform: {stretch}, {GLOW} }}")
        for x in range(9, 15):
            self.assertClose(image.mean(x / 16, 0, (x + 1) / 16, 1), math.acos((x + 0.5) / 4 - 3) / math.pi, 0.03)

    def test_a_growing_displacement_blurs(self):
        image = self.render(BLURRED + f"Sphere {{ displace: time, {GLOW} }}")
        self.assertClose(image.mean(), math.pi * (1 + 1 / 12) / 16, 0.003)

    def test_a_shape_that_stretches_beneath_a_deformer_blurs(self):
        square = "Mesh { points: [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], faces: [[0, 1, 2, 3]] }"
        for shape in ("Box { size: 2 }", square):
            for detail in (0, 0.3):
                with self.subTest(shape=shape, detail=detail):
                    image = self.render(BLURRED + f"Group {{ deform: @pos, detail: {detail}, {GLOW}\n"
                                        f"Group {{ scale: (1.5 + time, 2, 0.1), {shape} }} }}")
                    self.assertClose(image.mean(right=0.25), 0.5, 0.02)

    def test_a_deformer_that_grows_beneath_a_detail_blurs(self):
        box = "Box { scale: 1 + time / 2, deform: @pos * (3 + 2 * time, 9, 1) / (1 + time / 2) }"
        image = self.render(BLURRED + f"Group {{ detail: 0.1, {GLOW}, {box} }}")
        self.assertClose(image.mean(right=0.125), 0.25, 0.02)

    def test_threads_do_not_change_the_picture(self):
        script = (support.film(16, 1) + FRONT + "Sphere { displace: 0.3 * fbm(3 * @pos), deform: twist(@pos, 50), "
                  + showing("abs(@normal)") + " }")
        self.assertEqual(self.render(script, "--threads", 1).rows, self.render(script, "--threads", 5).rows)
