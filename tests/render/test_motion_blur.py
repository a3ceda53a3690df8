"""Motion blur against closed forms. The shutter is open from -0.5 s to 0.5 s, and glow shows coverage."""

import math

import support

GLOW = "material: Material { color: 0, specular: 0, emission: 1 }"
MATTE = "material: Material { color: 0.5, specular: 0 }"
ABOVE = "Camera { translate: (0, 0.1, 0), look_at: (0, 0, 0), ortho: 0.001 }\n"
SQUARE = "faces: [[0, 1, 2, 3]]"


def film(size=16, samples=256, more=""):
    return support.film(size, samples, "fps: 1, shutter: 1, " + more)


def front(height, more=""):
    return f"Camera {{ translate: (0, 0, 20), ortho: {height}, {more} }}\n"


class Shapes(support.AnimTest):
    def test_a_sliding_box_covers_each_point_for_its_share_of_the_time(self):
        image = self.render(film() + front(4) + f"Box {{ translate: (2 * time, 0, 0), {GLOW} }}")
        for x in range(16):
            distance = abs((x + 0.5) / 4 - 2)
            self.assertClose(image.mean(x / 16, 0.375, (x + 1) / 16, 0.625), min(0.5, max(0, 1.5 - distance) / 2), 0.02)

    def test_an_orbiting_dot_sweeps_a_ring_however_many_turns_it_makes(self):
        for turns in (1, 2, 8):
            dot = f"Sphere {{ translate: (3, 0, 0), radius: 0.5, {GLOW} }}"
            image = self.render(film(32) + front(8) + f"Group {{ rotate: rotate_z({360 * turns} * time)\n{dot} }}")
            for y in range(32):
                for x in range(32):
                    if abs(math.hypot(x - 15.5, y - 15.5) / 4 - 3) > 0.7:
                        self.assertEqual(image.at(x, y)[0], 0)
            for window in ((0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1)):
                self.assertClose(image.mean(*window), math.pi * 0.25 / 64, 0.0008)

    def test_a_group_used_twice_follows_its_arc(self):
        pair = f"Sphere {{ translate: (3, 0, 0), radius: 0.5, {GLOW} }}\nBox {{ translate: (-3, 0, 0), {GLOW} }}"
        image = self.render(film() + front(8) + f"let pair = Group {{ {pair} }}\n"
                            "Group { translate: (99, 0, 0)\npair }\nGroup { rotate: rotate_z(360 * time)\npair }")
        self.assertClose(image.mean(right=0.5), (math.pi * 0.25 + 1) / 64, 0.001)

    def test_a_growing_radius_blurs(self):
        image = self.render(film() + front(4) + f"Sphere {{ radius: 1 + 2 * time, {GLOW} }}")
        self.assertClose(image.mean(), math.pi * 4 / 3 / 16, 0.003)

    def test_moving_points_follow_their_curve(self):
        right = "1 + cos(tau * time)"
        points = f"[(0, -2, 0), ({right}, -2, 0), ({right}, 2, 0), (0, 2, 0)]"
        image = self.render(film() + front(4) + f"Mesh {{ points: {points}, {SQUARE}, {GLOW} }}")
        # The mean of acos(x - 1) / pi, over x from 0 to 1 and from 1 to 2.
        self.assertClose(image.mean(left=0.5, right=0.75), 1 - 1 / math.pi, 0.005)
        self.assertClose(image.mean(left=0.75), 1 / math.pi, 0.005)

    def test_normals_follow_moving_points(self):
        x, z = "9 * cos(tau / 3 * time)", "9 * sin(tau / 3 * time)"
        points = f"[(-{x}, -9, -{z}), ({x}, -9, {z}), ({x}, 9, {z}), (-{x}, 9, -{z})]"
        for smooth in ("true", "false"):
            image = self.render(film(4) + front(1) + f"Mesh {{ points: {points}, {SQUARE}, smooth: {smooth}, "
                                "material: Material { color: 0, specular: 0, emission: @normal.z } }")
            self.assertClose(image.mean(), math.sin(math.pi / 3) / (math.pi / 3), 0.003)

    def test_a_plane_rises(self):
        image = self.render(film(4) + front(1) + "Plane { rotate: (90, 0, 0), translate: (0, 0, time), "
                            "material: Material { color: 0, specular: 0, emission: @world.z * @world.z } }")
        self.assertClose(image.mean(), 1 / 12, 0.002)

    def test_textures_stick(self):
        look = "material: Material { color: 0, specular: 0, emission: @pos.x * @pos.x }"
        points = ", ".join(f"({x} + time, {y}, 0)" for x, y in ((-2, -2), (2, -2), (2, 2), (-2, 2)))
        for shape in ("Box { size: 4, translate: (time, 0, 0)", f"Mesh {{ points: [{points}], {SQUARE}"):
            self.assertClose(self.render(film(4) + front(0.01) + f"{shape}, {look} }}").mean(), 1 / 12, 0.002)

    def test_moving_shapes_do_not_shade_themselves(self):
        points = ", ".join(f"({x}, {y}, {x} * time + 0.3 * time)" for x, y in ((-2, -2), (2, -2), (2, 2), (-2, 2)))
        for shape in ("Sphere { radius: 2 + time", "Box { size: 3", "Plane { pivot: (0, -1, 0)",
                      f"Mesh {{ points: [{points}], {SQUARE}"):
            for far in (0, 1000):
                image = self.render(film(8, 64) + f"Sky {{ color: 1 }}\nGroup {{ translate: ({far}, 0, {far})\n"
                                    f"{front(0.5)}{shape}, rotate: (50 + 20 * time, 10 * time, 0), {MATTE} }} }}")
                self.assertClose(image.mean(), 0.5, 0.004)

    def test_a_shadow_blurs(self):
        image = self.render(film(4, more="bounces: 1") + ABOVE +
                            f"Sun {{ direction: (0, -1, 0), angle: 0, intensity: pi }}\nPlane {{ {MATTE} }}\n"
                            "Box { translate: (4 * time, 3, 0), color: 0 }")
        self.assertClose(image.mean(), 0.5 * 0.75, 0.01)

    def test_a_shape_may_flatten_and_turn_inside_out(self):
        image = self.render(film() + front(4) + f"Box {{ scale: (8 * time, 4, 1), {GLOW} }}")
        self.assertClose(image.mean(), 0.5, 0.005)


class Emitters(support.AnimTest):
    FLOOR = film(8, 256, "bounces: 1") + ABOVE + f"Plane {{ {MATTE} }}\n"

    def test_a_small_passing_ball_lights_the_floor_with_little_noise(self):
        for emission in ("1e4", "1e4 + 0 * noise(@pos)"):
            image = self.render(self.FLOOR + "Sphere { radius: 0.01, translate: (2 * time, 1, 0), "
                                f"material: Material {{ color: 0, specular: 0, emission: {emission} }} }}")
            # The mean of (1 + x^2)^-1.5, for x from -1 to 1.
            for pixel in image.pixels():
                self.assertClose(pixel, 0.5 / math.sqrt(2), 0.005)

    def test_a_turning_panel_lights_the_floor_while_it_faces_it(self):
        points = "[(-0.01, 0, -0.01), (0.01, 0, -0.01), (0.01 + 0.01 * time, 0, 0.01), (-0.01, 0, 0.01)]"
        for shape in ("Rect { size: 0.02", f"Mesh {{ points: {points}, {SQUARE}"):
            image = self.render(self.FLOOR + f"{shape}, translate: (0, 1, 0), rotate: (360 * time, 0, 0), "
                                "material: Material { color: 0, specular: 0, emission: 1e4 } }")
            self.assertClose(image.mean(), 0.5 * 4 / math.pi ** 2, 0.003)

    def test_a_large_ball_is_not_counted_twice(self):
        image = self.render(self.FLOOR + f"Sphere {{ radius: 1 + time, translate: (0, 2, 0), {GLOW} }}")
        self.assertClose(image.mean(), 0.5 * (1 + 1 / 12) / 4, 0.001)


class Cameras(support.AnimTest):
    def test_a_panning_camera_sees_a_post_for_its_share_of_the_turn(self):
        image = self.render(film(8) + "Camera { rotate: (0, 300 * time, 0), fov: 1 }\n"
                            f"Box {{ translate: (0, 0, -1.5), size: (2, 9, 1), {GLOW} }}")
        self.assertClose(image.mean(), 90 / 300, 0.005)

    def test_a_zoom_blurs(self):
        image = self.render(film() + f"Camera {{ fov: 90 + 60 * time }}\nBox {{ translate: (0, 0, -1.5), {GLOW} }}")
        # The mean of (0.5 / tan(a))^2 for a from 30 to 60 degrees.
        self.assertClose(image.mean(), 0.25 * ((3 ** 0.5 - 3 ** -0.5) / (math.pi / 6) - 1), 0.004)

    def test_what_rides_with_the_camera_is_sharp(self):
        image = self.render(film(8, 16) + f"Group {{ translate: (5 * time, 0, 0)\n{front(2)}Box {{ {GLOW} }} }}")
        self.assertClose(image.mean(0.25, 0.25, 0.75, 0.75), 1, 0.002)
        self.assertClose(image.mean(), 0.25, 0.002)


class Frames(support.AnimTest):
    def test_visibility_goes_by_the_frame_under_any_clock(self):
        shapes = (f"Group {{ if time < 3 {{ Box {{ size: 9, {GLOW} }} }} else "
                  f"{{ Box {{ translate: (2 * (time - 3), 0, 0), {GLOW} }} }} }}")
        self.assertClose(self.render(film(4) + front(0.5) + f"at({shapes}, 2 * time + 3)").mean(), 0.25, 0.01)

    def test_a_value_that_is_nan_before_the_start_holds(self):
        image = self.render(film(4) + front(0.01) + f"Box {{ translate: (sqrt(time), 0, 0), {GLOW} }}")
        self.assertClose(image.mean(), 0.75, 0.01)

    def test_what_is_still_during_the_shutter_is_as_without_one(self):
        scene = front(4) + f"Sphere {{ translate: (max(time, 1), 0, 0), {GLOW} }}"
        self.assertEqual(self.render(film(8, 4) + scene).rows, self.render(support.film(8, 4) + scene).rows)

    def test_a_frame_is_the_same_alone_and_in_a_sequence(self):
        self.write("scene.anim", film(16, 4, "duration: 3") + front(4) + "Box { rotate: (0, 0, 200 * time * time) }\n"
                   "Mesh { points: [(0, 0, 1), (time, 0, 1), (0, 2, 1)], faces: [[0, 1, 2]] }")
        self.anim("render", "scene.anim", "-o", "all/####.pfm")
        self.anim("render", "scene.anim", "-o", "one/####.pfm", "--frames", "2")
        self.assertEqual(self.read("all/0002.pfm"), self.read("one/0002.pfm"))
