"""Lua functions called with signals: what they can serve as, what they can reach, and how they fail."""

import support
from support import film

EXTENSION = """local M = {}
function M.stripe(uv) if uv.x < 0.25 then return 1 end return 0 end
function M.late(x) if x > 0.9 then error("too far") end return x end
function M.fickle(x) if x > 0.9 then return anim.vec3(1, 1, 1) end return x end
function M.spin(x) while x > 0.9 do pcall(function() while true do end end) end return x end
local seen = 0
function M.count(x) if x > 0.9 then seen = seen + 1 end return seen end
function M.leak(x) if x > 0.9 then last = x end return x end
function M.store(x, list) if x > 0.9 then list[1] = x end return list[1] end
function M.words(x) return "many" end
function M.grain(uv) return anim.noise(uv * 9) * 0.5 + 0.5 end
function M.stretch(p, by) return anim.vec3(p.x, p.y * by, p.z) end
function M.square(u) return u * u end
function M.push(age) if age < 100 then return anim.vec3(4, 0, 0) end return anim.vec3(0, 0, 0) end
function M.stall(age) if age > 0.9 then error("stalled") end return anim.vec3(age, 0, 0) end
function M.pick(x, list, options) return list[math.floor(x) + 1] * options.gain end
function M.adder(n) return function(x) return x + n end end
function M.apply(f, x) return f(x) end
function M.turn(q, v) return q * v end
function M.spun(t) return anim.rotate_y(t * 90) end
function M.positive(x) return x > 0 end
function M.choose(flag) return flag and 3 or 4 end
local noise, vec3, up = anim.noise, anim.vec3, anim.vec3(0, 1, 0)
local Class = {}
Class.__index = Class
function Class:twice(x) return x * self.factor end
local object = setmetatable({ factor = 2 }, Class)
function math.half(x) return x / 2 end
function shared(x) return x + 1 end
function M.reach(x) return object:twice(math.half(shared(x))) + up.y + vec3(0, noise(x), 0).x + #("ab"):upper() end
local waiting = coroutine.create(print)
function M.resume(x) return coroutine.resume(waiting) end
function M.lazy(age) return anim.vec3(require("gain") + 0 * age, 0, 0) end
return M
"""
IMPORT = 'import "ext.lua" as ext\n'


class LuaSamples(support.AnimTest):
    def setUp(self):
        super().setUp()
        self.write("ext.lua", EXTENSION)

    def assertPrints(self, expected):
        script = IMPORT + "".join(f"print({expression})\n" for expression in expected)
        lines = self.anim("run", self.write("scene.anim", script)).stdout.splitlines()
        self.assertEqual(dict(zip(expected, lines)), expected)

    def test_texture(self):
        image = self.render(IMPORT + film((256, 2), 1) + "Canvas { color: ext.stripe(@uv) }", "--threads", 2)
        self.assertClose(image.mean(), 0.25, 1e-6)

    def test_noise_is_the_builtin_at_any_thread_count(self):
        script = IMPORT + film(80, 1) + "Canvas { color: %s }"
        alone, shared = (self.render(script % "ext.grain(@uv)", "--threads", count) for count in (1, 4))
        self.assertEqual(alone.rows, shared.rows)
        native = self.render(script % "noise(@uv * 9) * 0.5 + 0.5")
        # Lua computes in doubles, and a tape in floats.
        self.assertClose([pixel[0] for pixel in alone.pixels()], [pixel[0] for pixel in native.pixels()], 1e-5)

    def test_deformer_easing_and_force(self):
        world = "Physics { gravity: (0, 0, 0), Particles { burst: 1, life: 9, force: ext.push(@age) } }"
        self.assertPrints({
            "bounds(Box { deform: ext.stretch(@pos, 3) }).max": "(0.5, 1.5, 0.5)",
            "at(keys { 0s: 0, 2s: 8 via ext.square, 4s: 8 }, 1)": "2",
            f"round(points(at({world}, 1))[0].x * 10)": "20",
        })

    def test_types_of_arguments_and_results(self):
        self.assertPrints({
            "round(at(ext.turn(ext.spun(time), (1, 0, 0)), 1).z)": "-1",
            "at(ext.positive(time - 1), 2)": "true",
            "at(ext.choose(time > 1), 0)": "4",
            "at(ext.pick(time, [5, 6, 7], { gain: 2 }), 1.5)": "12",
            "at(ext.pick(0, [time, 6], { gain: time }), 3)": "9",
        })

    def test_functions_and_what_they_reach(self):
        self.assertPrints({
            "at(ext.adder(1)(time) * ext.adder(2)(time), 3)": "20",
            "at(ext.apply(ext.adder(5), time), 1)": "6",
            "at(ext.apply(fn(x) { x * 3 }, time), 2)": "6",
            "at(ext.apply(sqrt, time), 9)": "3",
            "at(ext.reach(time), 4)": "8",
        })

    def test_script_function_on_many_threads(self):
        script = IMPORT + film(80, 1) + "Canvas { color: ext.apply(fn(uv) { uv.x * 2 }, @uv) }"
        self.assertClose(self.render(script, "--threads", 4).mean(), 1, 1e-5)

    def test_a_bad_sample_is_one_error_and_no_picture(self):
        cases = {
            "late(@uv.x)": r"(?s)ext\.lua:3.*too far|too far.*ext\.lua:3",
            "fickle(@uv.x)": "gave a vec3.*a number",
            "spin(@uv.x)": "instruction",
            "count(@uv.x)": "changed `seen`",
            "leak(@uv.x)": "changed a global",
            "store(@uv.x, [1])": "changed a table",
            "words(@uv.x)": "not a string",
            "resume(@uv.x)": r"ext\.lua:32",
        }
        for call, message in cases.items():
            with self.subTest(call):
                self.write("scene.anim", IMPORT + film(96, 1) + f"Canvas {{ color: ext.{call} }}")
                errors = self.anim("render", "scene.anim", "-o", "out.png", "--threads", 3, "--limit",
                                   "lua_instructions=100000", status=1).stderr
                self.assertRegex(errors, message)
                self.assertIn("scene.anim:3", errors)
                self.assertEqual(errors.count("error:"), 1, errors)
                self.assertNotIn("out.png", self.files())

    def test_a_failed_force_is_not_cached(self):
        world = "Physics { Particles { burst: 1, life: 9, force: ext.stall(@age) } }"
        self.write("scene.anim", IMPORT + f"print(points(at({world}, 1)))")
        for _ in range(2):
            self.assertIn("stalled", self.anim("run", "scene.anim", status=1).stderr)

    def test_the_cache_follows_the_lua_source(self):
        world = "Physics { gravity: (0, 0, 0), Particles { burst: 1, life: 9, force: ext.push(@age) } }"
        self.write("scene.anim", IMPORT + f"print(round(points(at({world}, 2))[0].x))")

        def run():
            printed = self.anim("run", "scene.anim", env={"XDG_CACHE_HOME": str(self.folder / "cache")}).stdout
            return printed, [name for name in self.files() if name.startswith("cache")]

        first = run()
        self.assertEqual(first[0], "8\n")
        self.assertTrue(first[1])
        self.assertEqual(run(), first)
        self.write("ext.lua", EXTENSION.replace("vec3(4, 0, 0)", "vec3(2, 0, 0)"))
        self.assertEqual(run()[0], "4\n")

    def test_the_cache_follows_a_file_required_in_a_sample(self):
        world = "Physics { gravity: (0, 0, 0), Particles { burst: 1, life: 9, force: ext.lazy(@age) } }"
        for gain in (2, 3):
            self.write("gain.lua", f"return {gain}")
            self.assertPrints({f"round(points(at({world}, 2))[0].x)": str(2 * gain)})
