"""`simulate` where a scene uses it: in tapes, on many threads, under physics, and when it goes wrong."""

import support

RAMP = "let ramp = simulate(0, fn(x, t, dt) { x + dt }, rate: 500)\n"
CANVAS = support.film((64, 64), 1) + "Canvas { color: %s }"
PUSHED = """let push = simulate(0, %s, rate: 1000)
let world = Physics { gravity: (0, 0, 0), Body { name: "b", force: (push(time), 0, 0), Sphere {} } }
print(at(locate(world, "b") * (0, 0, 0), 2).x)"""


class Simulate(support.AnimTest):
    def refused(self, script, place, message, *command):
        done = self.anim(*(command or ["run"]), self.write("scene.anim", script), status=1)
        self.assertRegex(done.stderr, rf"scene\.anim:{place}:\d+: error: ")
        self.assertIn(message, done.stderr)
        self.assertEqual(done.stderr.count("error: "), 1, done.stderr)

    def test_each_pixel_has_its_own_time_on_any_number_of_threads(self):
        # The second simulation reads a spring that follows the first, while other threads read that spring too.
        script = (RAMP + "let trailing = spring(ramp(time), 5, 1)\n"
                  "let copy = simulate(0, fn(x, t, dt) { at(trailing, t + dt) }, rate: 200)\nlet t = 2 + 4 * @uv.x\n"
                  + CANVAS % "(ramp(t), at(trailing, t), copy(t))")
        image = self.render(script, "--threads", "4")
        lag = 1 / (5 * 3.14159265)
        for x in (0, 20, 63):
            t = 2 + 4 * (x + 0.5) / 64
            self.assertClose(image.at(x, 40), (t, t - lag, t - lag), 1e-4)
        self.assertEqual(self.render(script, "--threads", "1").rows, image.rows)

    def test_steps_on_other_threads_while_the_script_waits(self):
        script = RAMP + "let sheet = Rect { detail: 0.005, displace: ramp(20 * (@pos.z + 0.5)) }\n"
        done = self.anim("run", self.write("scene.anim", script + "print(bounds(sheet).max.y)"), "--threads", "4")
        self.assertClose(float(done.stdout), 20, 1e-3)

    def test_cached_physics_notices_another_step(self):
        for push in (1, 3):
            script = PUSHED % f"fn(x, t, dt) {{ {push} }}"
            self.assertClose(float(self.anim("run", self.write("scene.anim", script)).stdout), 2 * push, 0.02 * push)

    def test_a_step_in_lua(self):
        self.write("rules.lua", """return { step = function(s, t, dt)
            if t > 50 then error("too late") end
            return { x = s.x + 2 * dt, at = s.at + anim.vec3(0, dt, 0), none = {} } end }""")
        script = 'import "rules.lua" as rules\nlet f = simulate({ x: 0, at: (1, 0, 0), none: [] }, rules.step)\n'
        image = self.render(script + CANVAS % "f(8 * @uv.x).at + (0, 0, f(1.25).x)", "--threads", "4")
        self.assertClose(image.at(31, 5), (1, 8 * 31.5 / 64, 2.5), 1e-5)
        done = self.anim("render", self.write("scene.anim", script + CANVAS % "f(60 + time).x"), status=1)
        self.assertRegex(done.stderr, r"(?s)rules\.lua:2.*too late.*scene\.anim:2")

    def test_cached_physics_notices_another_step_in_lua(self):
        self.write("scene.anim", 'import "rules.lua" as rules\n' + PUSHED % "rules.step")
        for push in (1, 3):
            self.write("rules.lua", f"return {{ step = function() return {push} end }}")
            self.assertClose(float(self.anim("run", "scene.anim").stdout), 2 * push, 0.02 * push)

    def test_mistakes_in_a_script(self):
        for state, step, use, line, message in [
            ("[1]", "if t < 1 { s } else { s + [2] }", "at(f(time), 2)", 1, "from a list of 1 to a list of 61"),
            ("{ a: 1 }", "{ b: 1 }", "f(time)", 1, "from a record { a } to a record { b }"),
            ("{ a: [1] }", "{ a: [(1, 2)] }", "f(time)", 1, "`state.a[0]` changes from a number to a vec2"),
            ('"a"', '"b"', "f(time)", 1, 'from "a" to "b"'),
            ("[1, 1]", "[1, sqrt(1 - t)]", "f(2)", 1, "`state[1]` of this simulation is not a number"),
            ("0", "s + time", "f(1)", 1, "not a signal"),
            ("time", "s", "f(1)", 1, "not a signal"),
            ("0", "s.nothing", "f(1)", 1, "in the step from 0 s"),
            ("0", "s", "f(1e12)", 2, "simulation"),
            ("0", "s", "at(f(time), 1e300)", 2, "simulation"),
            ("0", "s", "f(sqrt(-1))", 2, "NaN"),
            ("0", "s", 'f("soon")', 2, "must be a number"),
            ("0", "s", "f(1, 2)", 2, "one argument"),
        ]:
            with self.subTest(step=step, use=use):
                self.refused(f"let f = simulate({state}, fn(s, t, dt) {{ {step} }})\nprint({use})", line, message)
        self.refused("let f = simulate(0, fn(s, t, dt) { s }, rate: 0)", 1, "`rate` must be")
        self.refused("fn step(s, t, dt) = f(t)\nlet f = simulate(0, step)\nprint(f(1))", 1, "its own state")

    def test_a_failure_while_rendering_leaves_no_picture(self):
        late = "let f = simulate(0, fn(s, t, dt) { if t > 1 { s.nothing } else { s } })\n"
        for scene in (CANVAS % "f(3 * @uv.y)", support.film(8, 1) + "Sphere { radius: 1 + spring(f(time + 2)) }",
                      support.film(32, 1) + "Sphere { material: Material { color: f(3 * @uv.y) } }"):
            with self.subTest(scene=scene):
                self.refused(late + scene, 1, "in the step from", "render", "--threads", "4", "-o", "out.png")
                self.assertEqual(self.files(), ["scene.anim"])
