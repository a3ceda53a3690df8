"""Glass, translucency and bump, against closed forms."""

import math

import support

GLOW = "material: Material { color: 0, specular: 0, emission: 1 }"
LIGHTS_FROM_BELOW = ("Sun { direction: (0, 1, 0), intensity: pi }\nSun { direction: (0, 1, 0), intensity: 0.001 }",
                     "Lamp { translate: (0, -10, 0), intensity: 50 * pi }\n"
                     "Lamp { translate: (0.01, -10, 0), intensity: 50 * pi, radius: 0.1 }")


def from_above(samples=64, x=0, height=0.5, view=0.01, more=""):
    camera = f"Camera {{ translate: ({x}, {height}, 0), look_at: ({x}, 0, 0), ortho: {view} }}\n"
    return support.film(16, samples, more) + camera


def material(properties):
    return f"material: Material {{ {properties} }}"


class Glass(support.AnimTest):
    def test_white_keeps_its_energy(self):
        scene = support.film(16, 64, "bounces: 200") + "Camera { translate: (0, 0, 5), ortho: 1.4 }\nSky { color: 1 }\n"
        for properties in ("transmission: 1, roughness: 0", "transmission: 1, roughness: 0.3",
                           "transmission: 1, roughness: 1, ior: 2.4", "transmission: 0.5, metallic: 0.3",
                           "translucency: 0.5", "specular: 0, bump: 0.1 * noise(@pos * 8)"):
            with self.subTest(properties):
                image = self.render(scene + f"Sphere {{ {material('color: 1, ' + properties)} }}")
                self.assertClose(image.mean(), 1, 0.01)

    def test_a_slab_passes_what_fresnel_leaves(self):
        for ior in (1, 1.5, 2.4):
            glass = material(f"color: (1, 0.5, 0), transmission: 1, roughness: 0, ior: {ior}")
            image = self.render(from_above(256, more="bounces: 30") + f"Box {{ size: (9, 0.2, 9), {glass} }}\n"
                                f"Plane {{ translate: (0, -1, 0), {GLOW} }}")
            reflected = ((ior - 1) / (ior + 1)) ** 2
            passed = (1 - reflected) / (1 + reflected)
            self.assertClose(image.mean(), (passed, passed / 4, 0), 0.005)

    def test_water_bends_a_ray_by_snells_law(self):
        reach = math.tan(math.asin(math.sin(math.pi / 4) / 1.33))
        image = self.render(support.film(8) + "Camera { translate: (-1, 1, 0), look_at: (0, 0, 0), ortho: 0.001 }\n"
                            f"Plane {{ {material('color: 1, transmission: 1, roughness: 0, ior: 1.33')} }}\n"
                            f"Rect {{ size: 0.01, translate: ({reach}, -1, 0), {GLOW} }}")
        self.assertClose(image.mean(), 1 - 0.0277, 0.005)

    def test_ior_sets_the_sheen(self):
        for ior in (1, 2):
            image = self.render(from_above() + f"Sky {{ color: 1 }}\n"
                                f"Plane {{ {material(f'color: 0, roughness: 0, ior: {ior}')} }}")
            self.assertClose(image.mean(), ((ior - 1) / (ior + 1)) ** 2, 1e-4)

    def test_frosted_glass_is_lit_from_behind(self):
        # Head on, the BTDF is (1 - F) D eta^2 / (eta - 1)^2, where D is 1 / (pi alpha^2). Little is shadowed.
        for light in LIGHTS_FROM_BELOW:
            image = self.render(from_above() + f"{light}\n"
                                f"Plane {{ {material('color: 1, transmission: 1, roughness: 0.5')} }}")
            self.assertClose(image.mean(), 0.96 * 16 * 9, 2)

    def test_light_with_a_size_reaches_the_floor_through_glass(self):
        sheet = material("color: (1, 0.5, 0), transmission: 1, roughness: 0, ior: 1")
        for light in ("Sun { direction: (0, -1, 0), intensity: pi, angle: 60 }",
                      "Lamp { translate: (0, 4, 0), intensity: 16 * pi, radius: 2 }"):
            image = self.render(from_above(256) + f"{light}\nPlane {{ translate: (0, 1, 0), {sheet} }}\n"
                                f"Plane {{ {material('color: 0.5, specular: 0')} }}")
            self.assertClose(image.mean(), (0.5, 0.25, 0), 0.02)


class Translucency(support.AnimTest):
    LEAF = "color: 0.8, specular: 0, translucency: 0.25"

    def test_passes_its_share_of_light_from_behind(self):
        for light in LIGHTS_FROM_BELOW + (f"Rect {{ size: 1000, translate: (0, -1, 0), {GLOW} }}",):
            image = self.render(from_above() + f"{light}\nPlane {{ {material(self.LEAF)} }}")
            self.assertClose(image.mean(), 0.2, 0.004)

    def test_reflects_the_rest(self):
        image = self.render(from_above() + "Sun { direction: (0, -1, 0), intensity: pi }\n"
                            f"Plane {{ {material(self.LEAF)} }}")
        self.assertClose(image.mean(), 0.6, 0.002)

    def test_a_glowing_leaf_does_not_light_itself(self):
        image = self.render(from_above() + f"Rect {{ rotate: (180, 0, 0), {material(self.LEAF + ', emission: 1')} }}")
        self.assertClose(image.mean(), 0, 1e-4)


class Bump(support.AnimTest):
    def assert_slope(self, shape, bump, slope, **camera):
        """The shape's top is at y = 0, and must be shaded as if it rose along X."""
        scene = from_above(4, **camera) + "Sun { direction: (0.6, -0.8, 0), intensity: pi, angle: 0 }\n"
        image = self.render(scene + f"Group {{ {material('color: 1, specular: 0, bump: ' + bump)}\n{shape} }}")
        self.assertClose(image.mean(), (0.8 + 0.6 * slope) / math.hypot(1, slope), 0.004)

    def test_follows_positions_on_every_kind_of_surface(self):
        for shape in ("Plane {}", "Rect { size: (3, 7) }", "Box { size: (5, 2, 1), translate: (0, -1, 0) }",
                      "Sphere { radius: 3, translate: (0, -3, 0) }"):
            for bump in ("-0.5 * @pos.x", "-0.5 * @world.x"):
                with self.subTest(shape=shape, bump=bump):
                    self.assert_slope(shape, bump, -0.5)

    def test_follows_the_other_inputs(self):
        self.assert_slope("Plane {}", "-0.5 * @uv.x", -0.5)
        self.assert_slope("Rect { size: 4 }", "-2 * @uv.x", -0.5)
        self.assert_slope("Sphere { translate: (0, -1, 0), rotate: (-90, 0, 0) }", "-pi * @uv.x", -0.5)
        self.assert_slope("Sphere { radius: 2, translate: (0, -2, 0) }", "-@normal.x", -0.5)
        self.assert_slope("Rect { size: 4 }", "0.5 * @edge", -0.5, x=1.5)

    def test_height_is_in_the_shapes_own_metres(self):
        self.assert_slope("Rect { scale: 5 }", "-0.5 * @pos.x", -0.5)
        self.assert_slope("Rect { scale: (4, 2, 1) }", "-0.5 * @pos.x", -0.25)
        self.assert_slope("Rect { scale: (-1, 1, 1) }", "0.5 * @pos.x", -0.5)
        self.assert_slope("Sphere { scale: (4, 2, 1), translate: (0, -2, 0) }", "-0.5 * @pos.x", -0.25)

    def test_holds_from_millimetres_to_kilometres(self):
        self.assert_slope("Plane {}", "-0.00005 * sin(@pos.x * 10000)", -0.5, height=0.005, view=1e-6)
        self.assert_slope("Plane {}", "-0.5 * sin(@pos.x - 2000)", -0.5, x=2000)
