"""Whitted's method, against closed forms. One sample is exact, so most tolerances allow only for the field of view."""

import math

import support
from support import film

FILM = film(4, 1, 'renderer: "whitted"')
FRONT = "Camera { translate: (0, 0, 50), ortho: 0.001 }\n"
ABOVE = "Camera { translate: (0, 0.5, 0.5), look_at: (0, 0, 0), fov: 0.01 }\n"
GROUND = FILM + ABOVE + "Plane { material: Material { color: 1, specular: 0 } }\n"
GLOW = "material: Material { color: 0, specular: 0, emission: %s }"
GLASS = "material: Material { color: 1, transmission: 1, roughness: 0 }"


class Lights(support.AnimTest):
    def test_every_light_adds_from_its_centre(self):
        image = self.render(GROUND + """Sun { direction: (1, -1, 0), intensity: pi, angle: 40, color: (1, 0, 0) }
            Sun { direction: (0, -1, 0), intensity: pi, color: (1, 0, 0) }
            for i in 0..10 { Lamp { translate: (0, 2, 0), radius: 1, intensity: pi, color: (0, 1, 0) } }
            Lamp { translate: (0, 1, 0), intensity: pi, cone: 30, look_at: (1, 0, 0) }""")
        for pixel in image.pixels():
            self.assertClose(pixel, (1 + math.sqrt(0.5), 2.5, 0), 1e-3)

    def test_a_small_sun_in_the_sky_counts_wherever_it_is(self):
        # Two bands of harmonics give a beam of irradiance E as E (1 + 2 cos) / 4.
        for yaw in 0, 10, 20:
            sun = f"dot(@dir, rotate_y({yaw}) * (0.6, 0.8, 0)) > cos(radians(0.5))"
            radiance = 1 / (2 * (1 - math.cos(math.radians(0.5))))
            image = self.render(GROUND + f"Sky {{ color: if {sun} {{ {radiance} }} else {{ 0 }} }}")
            self.assertClose(image.mean(), 0.65, 0.03)

    def test_lights_that_are_left_out_get_a_warning(self):
        script = self.write("a.anim", GROUND + "Instances { count: 1025, position: (0, 2, 0), Lamp {} }")
        self.assertIn("only the 1024 brightest", self.anim(script).stderr)

    def test_a_wide_light_casts_a_hard_shadow(self):
        speck = "Sphere { translate: (0, 1, 0), radius: 0.01 }\n"
        for light in ("Sun { direction: (0, -1, 0), angle: 40 }", "Lamp { translate: (0, 3, 0), radius: 1 }",
                      f"Sphere {{ translate: (0, 3, 0), {GLOW % 1} }}"):
            with self.subTest(light):
                self.assertClose(self.render(GROUND + speck + light).mean(), 0, 0)

    def test_a_ball_and_a_panel_shine_as_points(self):
        self.assertClose(self.render(GROUND + f"Sphere {{ translate: (0, 4, 0), {GLOW % 16} }}").mean(), 1, 1e-3)
        panel = "Rect { translate: (0, 10, 0), rotate: rotate_x(%s), size: 0.1, " + GLOW % "10000 * pi" + " }"
        for tilt, want in ((180, 1), (120, 0.5), (0, 0)):
            self.assertClose(self.render(GROUND + panel % tilt).mean(), want, 1e-3)

    def test_a_closed_mesh_does_not_shadow_its_own_light(self):
        """A convex shape's mean outline is a quarter of its area."""
        box = f"Box {{ translate: (0, 10, 0), {GLOW % '100 * pi'} }}"
        self.assertClose(self.render(GROUND + box).mean(), 1.5, 1e-3)

    def test_the_sky_is_an_ambient_term(self):
        self.assertClose(self.render(GROUND + "Sky { color: 1 + 0.6 * @dir.y }").mean(), 1.4, 1e-3)

    def test_light_does_not_bleed(self):
        image = self.render(GROUND + """Sun { direction: (0, -1, 0), intensity: pi }
            Sphere { translate: (1.1, 1, 0), color: (1, 0, 0) }""")
        self.assertClose(image.mean(), 1, 1e-5)

    def test_a_highlight_lies_in_the_mirror_direction(self):
        scene = FILM + ABOVE + "Plane { material: Material { color: 0, roughness: 0 } }\nSun { direction: (0, -1, %s) }"
        self.assertGreater(self.render(scene % 1).mean()[0], 1)
        self.assertLess(self.render(scene % -1).mean()[0], 1e-3)


class Branches(support.AnimTest):
    def test_a_slab_reflects_and_transmits_as_fresnel_says(self):
        """Summed over the reflections inside it, a slab whose faces reflect R passes (1 - R) / (1 + R)."""
        image = self.render(FILM + FRONT + f"Box {{ {GLASS} }}\n"
                            "Sky { color: if @dir.z > 0 { (1, 0, 0) } else { (0, 1, 0) } }")
        self.assertClose(image.mean(), (0.08 / 1.04, 0.96 / 1.04, 0), 1e-3)

    def test_refraction_follows_snell(self):
        image = self.render(FILM + ABOVE + f"Plane {{ {GLASS} }}\n"
                            f"Plane {{ translate: (0, -1, 0), {GLOW % '(-@world.z, 1, 0)'} }}")
        shift, passed, _ = image.mean()
        self.assertClose(shift / passed, math.tan(math.asin(math.sqrt(0.5) / 1.5)), 1e-3)

    def test_white_materials_vanish_under_a_white_sky(self):
        scene = film(8, 1, 'renderer: "whitted", bounces: 64') + "Sky { color: 1 }\n"
        for material in ("roughness: 0", "roughness: 0.25", "metallic: 1", "metallic: 0.5, roughness: 0.2",
                         "transmission: 1, roughness: 0", "translucency: 0.5", "opacity: 0.5"):
            with self.subTest(material):
                image = self.render(scene + f"Sphere {{ material: Material {{ color: 1, {material} }} }}")
                self.assertClose([pixel[1] for pixel in image.pixels()], 1, 0.005)

    def test_one_sample_is_at_the_pixel_centre_whatever_the_seed(self):
        wall = f"Rect {{ size: 9, rotate: rotate_x(90), {GLOW % '@world.x + 2'} }}"
        for seed in (0, 1):
            image = self.render(f'Film {{ size: (4, 4), samples: 1, renderer: "whitted", seed: {seed} }}\n'
                                "Camera { translate: (0, 0, 5), ortho: 4 }\n" + wall)
            self.assertClose([pixel[0] for pixel in image.rows[1]], (0.5, 1.5, 2.5, 3.5), 1e-4)

    def test_a_deep_tree_of_rays_is_the_same_on_any_number_of_threads(self):
        scene = film(24, 4, 'renderer: "whitted", bounces: 1024')
        scene += f"for i in 0..6 {{ Sphere {{ radius: i + 1, {GLASS} }} }}"
        self.assertEqual(self.render(scene, "--threads", 1).rows, self.render(scene, "--threads", 3).rows)
