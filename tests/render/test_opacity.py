"""Opacity, unlit materials and a transparent film, against closed forms."""

import support
from support import film

FRONT = "Camera { translate: (0, 0, 50), ortho: 0.01 }\n"
# Sees the ground at the origin from under anything that hangs above it.
GROUND = """Camera { translate: (0, 0.5, 0.5), look_at: (0, 0, 0), fov: 0.1 }
    Plane { material: Material { color: 1, specular: 0 } }\n"""


def veil(opacity, place, more=""):
    return f"Rect {{ {place}, material: Material {{ color: 0, specular: 0, opacity: {opacity}, {more} }} }}\n"


def upright(z):
    return f"rotate: rotate_x(90), translate: (0, 0, {z})"


class BothRenderers:
    """What holds under the `renderer` of a subclass."""

    def film(self, samples=64, more=""):
        return film(8, samples, f'renderer: "{self.renderer}", {more}')

    def test_veils_multiply_and_cost_no_bounce(self):
        scene = self.film(more="bounces: 0") + FRONT + "Sky { color: 1 }\n"
        self.assertClose(self.render(scene + veil(0.5, upright(0)) + veil(0.25, upright(1))).mean(), 0.375, 1e-3)

    def test_hundreds_of_clear_leaves_hide_nothing(self):
        leaves = "for i in 0..300 { " + veil("step_at(@pos.x)", upright("i / 10")) + "}"
        scene = "let step_at = fn(x) { if x > 0 { 1 } else { 0 } }\n" + self.film(2) + FRONT + "Sky { color: 1 }\n"
        image = self.render(scene + leaves)
        self.assertClose(image.mean(right=0.5), 1, 1e-6)
        self.assertClose(image.mean(left=0.5), 0, 1e-6)

    def test_shadows_are_partial_and_free_of_noise(self):
        scene = self.film(1, "bounces: 1") + GROUND + "Sun { direction: (0, -1, 0), intensity: pi, angle: 0 }\n"
        image = self.render(scene + veil(0.5, "translate: (0, 1, 0)") + veil(0.2, "translate: (0, 2, 0)"))
        for pixel in image.pixels():
            self.assertClose(pixel, 0.4, 1e-4)

    def test_a_veil_beyond_a_lamp_casts_no_shadow(self):
        scene = self.film(1, "bounces: 1") + GROUND + "Lamp { translate: (0, 2, 0), intensity: 4 * pi }\n"
        image = self.render(scene + veil(0.5, "translate: (0, 1.5, 0)") + veil(1, "translate: (0, 2.5, 0)"))
        self.assertClose(image.mean(), 0.5, 1e-3)

    def test_an_emitter_shines_by_its_opacity(self):
        for opacity in ("0.25", "0.25 + 1e-6 * @pos.x"):
            with self.subTest(opacity):
                ball = f"""Sphere {{ translate: (0, 2, 0)
                    material: Material {{ color: 0, specular: 0, emission: 16, opacity: {opacity} }} }}"""
                self.assertClose(self.render(self.film(256) + GROUND + ball).mean(), 1, 0.02)

    def test_unlit_shows_its_color_directly_and_in_a_mirror(self):
        flat = "material: Material { color: (0.2, 0.4, 0.6), unlit: true }"
        scene = self.film(4, "bounces: 1") + FRONT + "Sky { color: 1 }\n"
        self.assertClose(self.render(scene + f"Sphere {{ {flat} }}").mean(), (0.2, 0.4, 0.6), 1e-6)
        mirror = f"Rect {{ {upright(0)}, material: Material {{ color: 0.5, metallic: 1, roughness: 0 }} }}\n"
        image = self.render(scene + mirror + f"Sphere {{ translate: (0, 0, 60), {flat} }}")
        self.assertClose(image.mean(), (0.1, 0.2, 0.3), 1e-3)

    def test_unlit_lights_nothing(self):
        ball = "Sky { color: 0 }\nSphere { translate: (0, 2, 0), material: Material { color: 1, unlit: true } }"
        self.assertClose(self.render(self.film() + GROUND + ball).mean(), 0, 0)

    def test_a_transparent_film_hides_the_sky_that_lights_the_scene(self):
        scene = self.film(more="transparent: true") + FRONT + "Sky { color: 1 }\n"
        self.assertClose(self.render(scene + "Sun { direction: (0, 0, 1), angle: 20 }").mean(), 0, 0)
        card = f"Rect {{ {upright(0)}, material: Material {{ color: 1, specular: 0, opacity: 0.25 }} }}"
        self.assertClose(self.render_png(scene + card).mean(), (255, 255, 255, 64), 1)


class Whitted(BothRenderers, support.AnimTest):
    renderer = "whitted"


class Path(BothRenderers, support.AnimTest):
    renderer = "path"

    def test_a_veil_dims_a_large_light_once(self):
        """Both ways of finding the light matter at this size, so their weights must still sum to 1."""
        light = """Sphere { translate: (0, 10, 0), radius: 8
            material: Material { color: 0, specular: 0, emission: 1 } }\n"""
        image = self.render(self.film(1024) + GROUND + light + veil(0.5, "translate: (0, 1.5, 0), size: 99"))
        self.assertClose(image.mean(), 0.5 * 0.8 ** 2, 0.005)
