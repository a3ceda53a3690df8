"""Volumes in pictures, against closed forms."""

import math

import support
from support import film

# Sees the middle of a default Volume, which is 2 metres deep.
FRONT = "Camera { translate: (0, 0, 5), ortho: 1 }\n"
WHITE = "Sky { color: 1 }\n"


class BothRenderers:
    """What has one answer however it is drawn."""

    def seen(self, scene, more="", camera=FRONT, samples=None):
        settings = film(8, samples or self.samples, f'renderer: "{self.renderer}", {more}')
        return self.render(settings + camera + scene).mean()

    def test_absorbs_by_beers_law(self):
        for volume, depth in [
            ("density: 0.5", 1),
            ("density: 0.5, size: (2, 2, 3)", 1.5),
            ("density: 0.5, scale: (-1, 1, 0.5)", 0.5),
            ("density: 0.5, size: (1, 2, 4), rotate: (0, 90, 0)", 0.5),
            ("density: 0.5, size: 12", 5.5),  # the camera is inside
            ("density: 0.5, size: (2, 2, 0)", 0),
            ("density: 1.5 * @pos.z ^ 2", 1),
            ("density: 0.5 * @pos.z ^ 2, resolution: 2", 0.5),  # straight between -1, 0 and 1
            ("density: @pos.z", 0.5),  # none where it is negative
        ]:
            with self.subTest(volume):
                self.assertClose(self.seen(WHITE + f"Volume {{ albedo: 0, {volume} }}"), math.exp(-depth), 0.01)

    def test_overlapping_volumes_add_up(self):
        scene = "Volume { albedo: 0, density: 0.25 }\nVolume { albedo: 0, density: 0.3 + 0.2 * @pos.z, scale: 1.5 }"
        self.assertClose(self.seen(WHITE + scene), math.exp(-0.5 - 0.9), 0.01)

    def test_a_surface_inside_is_seen_through_what_is_before_it(self):
        scene = """Volume { albedo: 0, density: 1 }
            Rect { size: 2, rotate: (90, 0, 0), material: Material { color: 0, specular: 0, emission: 1 } }"""
        self.assertClose(self.seen(scene), math.exp(-1), 0.01)

    def test_emission_is_integrated_and_replaces_the_studio_light(self):
        self.assertClose(self.seen("Volume { density: 0, emission: (1, 2, 0) }"), (2, 4, 0), 1e-4)
        self.assertClose(self.seen("Volume { density: 1, albedo: 0, emission: 1 }"), 1 - math.exp(-2), 0.01)
        ramps = "Volume { density: 1, albedo: 0, emission: (1 - @pos.z, 1 + @pos.z, 0) }"
        self.assertClose(self.seen(ramps), (1 - 3 * math.exp(-2), 1 + math.exp(-2), 0), 0.01)

    def test_casts_a_shadow(self):
        scene = """Sun { direction: (0, -1, -1), intensity: pi * sqrt(2), angle: 0 }
            Plane { rotate: (90, 0, 0), material: Material { color: 1, specular: 0 } }
            Volume { translate: (0, 3, 3), size: (4, 1, 4), albedo: 0, density: 1 + @pos.y }"""
        self.assertClose(self.seen(scene, "bounces: 1"), math.exp(-math.sqrt(2)), 0.01)

    def test_scatters_once_by_albedo_and_anisotropy(self):
        # Light from behind the camera goes in and comes straight back, through the same depth twice.
        for g in (0, 0.5, -0.3):
            scene = f"""Sun {{ direction: (0, 0, -1), intensity: 4 * pi, angle: 0 }}
                Volume {{ anisotropy: {g}, albedo: (1, 0.5, 0.25 + 0 * @pos.x) }}"""
            back = (1 - g * g) / (1 + g) ** 3 * (1 - math.exp(-4)) / 2
            self.assertClose(self.seen(scene, "bounces: 1"), (back, back / 2, back / 4), 0.01)

    def test_alpha_is_its_opacity(self):
        settings = film(8, self.samples, f'renderer: "{self.renderer}", transparent: true')
        image = self.render_png(settings + FRONT + "Volume { density: 0.5 }")
        self.assertClose(image.mean()[3] / 255, 1 - math.exp(-1), 0.01)


class Whitted(BothRenderers, support.AnimTest):
    renderer, samples = "whitted", 1


class Paths(BothRenderers, support.AnimTest):
    renderer, samples = "path", 256

    def test_a_white_cloud_vanishes_in_a_furnace(self):
        cloud = "Volume { density: 2 + 2 * noise(@pos * 3), albedo: 1, anisotropy: 0.6, resolution: 24 }\n"
        glowing = """for turn in [(0, 0, 0), (180, 0, 0), (90, 0, 0), (-90, 0, 0), (0, 0, 90), (0, 0, -90)] {
            Group { rotate: turn, Rect { size: 12, translate: (0, -6, 0)
              material: Material { color: 0, specular: 0, emission: 1 } } } }"""
        for light in (WHITE, "Sky { color: 1 + 1e-4 * @dir.y }", glowing):
            with self.subTest(light):
                self.assertClose(self.seen(cloud + light, "bounces: 100"), 1, 0.02)

    def test_a_lamp_with_a_size_lights_it_as_a_point_does(self):
        lit = [self.seen(f"Volume {{ density: 0.5 }}\nLamp {{ translate: (0, 4, 0), intensity: 50, radius: {radius} }}")
               for radius in (0, 0.5)]
        self.assertClose(lit[1], lit[0], 0.03 * lit[0][0])

    def test_glow_and_absorption_balance(self):
        # Deep in a medium, radiance is the emission over the absorption.
        scene = "Volume { size: 100, density: 2, albedo: 0.5, emission: 3 }"
        self.assertClose(self.seen(scene, "bounces: 64"), 3, 0.06)


class Staging(support.AnimTest):
    def test_follows_its_clock(self):
        fading = "let fog = Volume { albedo: 0, density: time * (1 + @pos.z), resolution: 4 }\n"
        scene = film(8, 256) + FRONT + WHITE + fading + "at(fog, time / 2)"
        self.assertClose(self.render(scene, "--time", "1").mean(), math.exp(-1), 0.01)

    def test_is_blurred_by_the_shutter(self):
        # It covers the view for the second half of the shutter.
        scene = "Volume { size: (200, 2, 2), translate: (400 * time - 100, 0, 0), density: 0, emission: 1 }"
        self.assertClose(self.render(film(8, 256, "fps: 1, shutter: 1") + FRONT + scene).mean(), 1, 0.02)

    def test_denoising_smooths_a_veil_and_keeps_its_mean(self):
        image = self.render(film(32, 7, "denoise: true") + FRONT + "Sky { color: 0.3 }\nVolume { albedo: 0 }")
        self.assertClose([pixel[0] for pixel in image.pixels(0.2, 0.2, 0.8, 0.8)], 0.3 * math.exp(-2), 0.012)

    def test_nan_is_empty_and_earns_one_warning(self):
        scene = film(8, 256, "duration: 3, fps: 1") + FRONT + WHITE + "Volume { density: sqrt(@pos.z - 2 - time) }"
        done = self.anim("render", self.write("scene.anim", scene), "-o", "out_#.pfm")
        self.assertEqual(done.stderr.count("`density` gives NaN"), 1)
        self.assertClose(support.read_pfm(self.folder / self.files()[0]).mean(), 1, 1e-6)

    def test_the_automatic_camera_frames_it(self):
        image = self.render(film(16, 4) + "Volume { translate: (50, 9, 0), size: 0.1, density: 0, emission: 10 }")
        self.assertGreater(image.centre()[0], 0.9)
        self.assertEqual(image.at(0, 0), (0, 0, 0))

    def test_threads_do_not_change_the_picture(self):
        scene = film(24, 8) + "Sun {}\nPlane {}\nVolume { density: 4 * noise(@pos * 2), emission: @pos, resolution: 9 }"
        self.assertEqual(self.render(scene, "--threads", "1").rows, self.render(scene, "--threads", "3").rows)
