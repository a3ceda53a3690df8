"""Bodies and links in scripts, against closed forms."""

import math

from support import AnimTest, film

BALL = "Sphere { radius: 0.1 }"


def space(members, settings=""):
    return f"let w = Physics {{ gravity: (0, 0, 0)\n{settings}\n{members} }}\n"


def body(properties="", name="a"):
    return f'Body {{ name: "{name}"\n{properties}\n{BALL} }}\n'


class BodyTest(AnimTest):
    def values(self, script, *expressions):
        script += 'fn place(t, name = "a") = at(locate(w, name), t)\n' + "".join(f"print({e})\n" for e in expressions)
        printed = self.anim("run", self.write("scene.anim", script)).stdout
        return [float(word.strip("(),")) for word in printed.split()]

    def x(self, script, *times):
        return self.values(script, *(f"place({t}).translate.x" for t in times))


class Bodies(BodyTest):
    def test_velocity_and_spin_between_steps(self):
        script = space(body("velocity: (2, 0, 0), spin: (0, 90, 0)"), "rate: 10, start: 1")
        self.assertClose(self.x(script, 0, 1.25), [0, 0.5], 1e-9)
        self.assertClose(self.values(script, "place(2) * (1, 0, 0)"), [2, 0, -1], 1e-3)

    def test_forces(self):
        for properties, want in [("mass: 2, force: (6 * time, 0, 0)", 0.5),
                                 ("translate: (1, 0, 0), force: -@pos", math.cos(1)),
                                 ("velocity: (1, 0, 0), force: -@velocity", 1 - math.exp(-1)),
                                 ("mass: if time < 0.5 { 1 } else { 1e6 }, force: (1, 0, 0)", 0.375)]:
            self.assertClose(self.x(space(body(properties)), 1), want, 0.01)

    def test_friction_that_comes_on(self):
        script = ("let w = Physics { Collider { friction: 1, Plane {} }\n"
                  'Body { name: "a", translate: (0, 0.1, 0), velocity: (2, 0, 0), Box { size: (1, 0.2, 1) }\n'
                  "friction: if time < 1 { 0 } else { 0.25 } } }\n")
        self.assertClose(self.x(script, 2), 2 + 4 / 9.81, 0.02)

    def test_release(self):
        keyed = "translate: (time * time + time, 0, 0), velocity: (1, 0, 0), release: "
        self.assertClose(self.x(space(body(keyed + "1")), 0.5, 2), [0.75, 6], 0.01)
        self.assertClose(self.x(space(body(keyed + "0")), 1), 2, 0.01)

    def test_scale_and_what_rides_along(self):
        script = space('Group { translate: (1, 0, 0), scale: 2, '
                       + body('velocity: (1, 0, 0), Group { name: "tip", translate: (0, 1, 0) }') + "}",
                       "translate: (0, 0, 5)")
        self.assertClose(self.values(script, 'place(1, "tip").translate', "bounds(at(w, 1)).max"),
                         [2, 2, 5, 2.2, 0.2, 5.2], 1e-6)

    def test_impacts_from_both_sides(self):
        script = space(body("velocity: (2, 0, 0), bounce: 1") + body("translate: (1.2, 0, 0)", "b"),
                       "translate: (0, 3, 0)")
        script += 'let a = impacts(w, "a", until: 1)\nlet b = impacts(w, "b", until: 1)\nassert(a[0].other == "b")\n'
        self.assertClose(self.values(script, "len(a)", "a[0].time", "a[0].speed", "a[0].point", "a[0].normal.x",
                                     "b[0].normal.x", 'len(impacts(w, "a", until: 0.4))', 'place(1, "b").translate.x'),
                         [1, 0.5, 2, 1.1, 3, 0, -1, 1, 0, 2.2], 0.02)

    def test_a_body_sweeps_a_particle_along(self):
        script = space('Body { visible: false, translate: (-1, 0, 0), velocity: (1, 0, 0), bounce: 1, Box {} }\n'
                       "Particles { burst: 1, life: 9 }")
        self.assertClose(self.values(script, "points(at(w, 1))[0].x"), 2 * (1 - 0.48), 0.03)

    def test_motion_blur_and_a_camera_inside(self):
        scene = film((20, 2), 64, "shutter: 1, fps: 1") + space(
            'Body { velocity: (4, 0, 0), translate: (-4, 0, 0), Box { material: Material { unlit: true, color: 1 } }\n'
            "RIDER }", "start: -1") + "w\nSky { color: 0 }\n"
        camera = "Camera { translate: (0, 0, 5), ortho: 0.5 }"
        self.assertClose(self.render(scene.replace("RIDER", "") + camera).mean(0.3, 0, 0.7, 1), 0.25, 0.03)
        self.assertClose(self.render(scene.replace("RIDER", camera)).mean(0.45, 0, 0.55, 1), 1, 0.01)

    def test_in_a_tape_on_many_threads(self):
        script = space(body("velocity: (0.5, 0, 0)")) + film(64, 1) + \
            'Canvas { color: at(spring(locate(w, "a").translate.x, 50, 1), @uv.x * 2) }'
        image = self.render(script, "--threads", 4)
        self.assertClose([image.at(x, 9)[0] for x in (16, 48)], [16.5 / 64, 48.5 / 64], 0.01)


class Links(BodyTest):
    def test_motors(self):
        hinge = space(body() + 'Link { type: "hinge", between: ["a"], axis: (0, 0, 1), motor: 180 * time }')
        self.assertClose(self.values(hinge, "place(1) * (1, 0, 0)"), [0, 1, 0], 0.02)
        slider = body() + 'Link { type: "slider", between: ["a"], axis: (1, 0, 0), motor: 5, strength: 2, %s }'
        self.assertClose(self.x(space(slider % ""), 1), 1, 0.02)
        self.assertClose(self.x(space(slider % "limits: (0, 0.3)"), 1), 0.3, 0.01)

    def test_limits_are_degrees(self):
        for link in ['type: "hinge", axis: (0, 0, 1), limits: (-30, 30)', "axis: (0, -1, 0), limits: 30"]:
            script = space('Body { name: "a", translate: (0, -1, 0), force: (5, 0, 0), Box {} }\n'
                           f'Link {{ between: ["a"], anchor: (0, 0, 0), {link} }}')
            self.assertClose(self.x(script, 2), 0.5, 0.02)

    def test_a_small_bob_on_a_long_arm_keeps_time(self):
        period = 2 * math.pi * math.sqrt(2 / 9.81) * (1 + math.radians(10) ** 2 / 16)
        script = ('let w = Physics { Body { name: "a", translate: rotate_z(10) * (0, -2, 0), scale: 0.01, Sphere {} }\n'
                  'Link { between: ["a"], anchor: (0, 0, 0) } }\n')
        self.assertClose(self.x(script, 3.25 * period), 0, 0.005)

    def test_spring(self):
        script = space(body("translate: (2, 0, 0)")
                       + 'Link { type: "spring", between: ["a"], length: 1, stiffness: 4, damping: 4 }')
        self.assertClose(self.x(script, 1), 1 + 3 * math.exp(-2), 0.01)

    def test_each_use_of_a_kind_links_its_own_bodies(self):
        script = ("node Pair(push) {\n" + body("force: (push, 0, 0)", "front")
                  + body("translate: (-1, 0, 0)", "back") + 'Link { type: "fixed", between: ["front", "back"] } }\n'
                  + space("Pair { push: 0 }\nPair { push: 4, translate: (0, 5, 0) }"))
        self.assertClose(self.values(script, "bounds(at(w, 1)).min.x", "bounds(at(w, 1)).max.x"), [-1.1, 1.1], 0.02)


class Mistakes(AnimTest):
    def test_each_earns_one_located_message(self):
        lost = space(body("force: (sqrt(0.5 - time), 0, 0)"))
        nan = r':4:\d+: error: Body "a" has a `force` that is NaN or infinite at 0.504167 s'
        for script, message in [
            (space(body("mass: 0")), '`mass` of Body "a" must be more than 0'),
            (space(body("mass: 0.5 - time")) + "w", 'Body "a" has a `mass` .* at 0.5 s'),
            (space(body("translate: (time, 0, 0)")) + "w", r":4:\d+: error: .* needs a `release`"),
            (space("Body { Box {} }\nBody { Plane {} }") + "w", ":4:8: error: this Body holds an endless `Plane`"),
            (space(body(name="wheel") + 'Link { between: ["whel"] }') + "w", "did you mean `wheel`"),
            (space(body() + body() + 'Link { between: ["a"] }') + "w", 'more than one Body is named "a"'),
            (space('Link { type: "fixed", between: ["a"], motor: 1 }'), "no use for `motor`"),
            (space(body("translate: (1, 0, 0), force: @pos * 1e4")) + "w", r'Body "a" has .* at 0\.\d+ s'),
            (lost + "w", nan),
            (lost + 'print(at(spring(locate(w, "a").translate), 1))', nan),
            (lost + 'Sphere { translate: locate(w, "a").translate }', nan),
            (lost + 'Canvas { color: at(locate(w, "a").translate, @uv.x) }', nan),
        ]:
            with self.subTest(script):
                self.write("scene.anim", script + "\n" + film(8, 1))
                errors = self.anim("render", "scene.anim", "--time", 1, "-o", "out.png", status=1).stderr
                self.assertRegex(errors, message)
                self.assertEqual(errors.count("error:"), 1, errors)
                self.assertNotIn("out.png", self.files())
