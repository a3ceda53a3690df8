"""Input past each limit is refused by name, on a small allowance of memory and processor time."""

import re
import resource

import support

MOST_BYTES, MOST_SECONDS = 1 << 30, 10
RENDER = ["render", "-o", "out.png"]
LUA = 'return { spin = function() while true do end end, hoard = function() return ("x"):rep(1e9) end }'


def physics(member):
    return f"Physics {{ {member} }}"


# A limit's name, a script that passes it, and a lower value where the work is real up to the default.
PAST_A_LIMIT = [
    ("source", "#" * 16_000_001, None),
    ("nesting", "(" * 2000 + "1" + ")" * 2000, None),
    ("nesting", 'iterate(1e5, Joint { name: "a" }, fn(j) { Joint { name: "b", j } })', None),
    ("calls", "fn f(x) = 1 + f(x)\nf(1)", None),
    ("steps", "fn f(n) = if n == 0 { 0 } else { f(n - 1) + f(n - 1) }\nf(60)", 1e5),
    ("list", "print(len(iterate(60, [1], fn(s) { s + s })))", 1e5),
    ("string", 'print(len(iterate(60, "ab", fn(s) { s + s })))', 1e6),
    ("memory", "print(len(for i in 0..1e4 { [for j in 0..1e4 { j }] }))", 1e7),
    ("signal", "iterate(60, sin(time), fn(x) { at(x, time * 2) + at(x, time * 3 + 1) * time })", 1e4),
    ("modules", "let twice = lsystem {\n axiom F\n F -> F F\n}\nTurtle { system: twice, steps: 60 }", 1e5),
    ("triangles", "Sphere { displace: noise(@pos), detail: 1e-7 }", None),
    ("triangles", physics("Cloth { detail: 1e-7, Rect {} }"), None),
    ("triangles", "Tube { points: for i in 0..20000 { (i, 0) }, sides: 1024 }", None),
    ("instances", "Instances { count: 1e12, Box {} }", None),
    ("instances", "Impostor { Instances { count: 1e12, Box {} } }", None),
    ("particles", physics("Particles { burst: 1e15 }"), None),
    ("particles", physics("Particles { rate: 1e15 }"), None),
    ("voxels", "Volume { density: noise(@pos), resolution: 4096 }", None),
    ("voxels", physics("Smoke { source: 1, resolution: 4096 }"), None),
    ("simulation", physics("start: -1e9, Cloth { Rect {} }"), None),
    ("simulation", "print(simulate(0, fn(s, t, dt) { s + 1 })(1e12))", None),
    ("pixels", "Film { size: 1e6 }", None),
    ("pixels", "for i in 1..1000 { Impostor { Sphere { radius: i } } }", 1e5),
    ("lua_instructions", 'import "m.lua" as m\nm.spin()', 1e6),
    ("lua_memory", 'import "m.lua" as m\nm.hoard()', None),
]

# A script, its command, and the number in the error.
PAST_A_CAP = [
    ("Box { size: 1e300 }", ["export", "-o", "out.glb"], "1e+12"),
    ("Film { duration: 1e7 }\nBox {}", ["export", "-o", "out.glb"], "1,000,000"),
    ("Film { duration: 1e7 }\nBox {}", ["sheet", "--count", 2000], "1,024"),
    ("", ["plot", "0..1e7"], "100,000"),
    ("Film { duration: 1e9 }", RENDER, "1e+09"),
    ("print(fbm((1, 2, 3), 33))", RENDER, "32"),
    ('Text { text: iterate(20, "a", fn(s) { s + s }) }', RENDER, "1,000,000"),
    (physics("Cloth { Surface { point: (@uv.x, 0, @uv.y), divisions: 710, smooth: false } }"), RENDER, "1,000,000"),
    ("let wide = lsystem {\n axiom A(" + ", ".join("1" * 256) + ")\n}", RENDER, "255"),
]


def ration():
    if "sanitize" not in support.build_folder().name:  # a sanitizer is slow, and reserves terabytes of addresses
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


class Limits(support.AnimTest):
    def complaint(self, script, command, *flags):
        self.write("m.lua", LUA)
        self.write("a.anim", "Film { size: 8, samples: 1 }\n" + script)
        done = self.anim(command[0], "a.anim", *command[1:], "--threads", 1, *flags, status=1, preexec_fn=ration)
        self.assertEqual(self.files(), ["a.anim", "m.lua"])
        return done.stderr

    def test_every_limit_is_tried(self):
        names = re.findall(r"^  (\w+)=\d+", self.anim("render", "--help").stdout, re.MULTILINE)
        self.assertEqual(set(names), {name for name, *_ in PAST_A_LIMIT} | {"cache"})

    def test_each_limit_is_refused_with_its_flag(self):
        for name, script, lower in PAST_A_LIMIT:
            with self.subTest(script[:80]):
                flags = ["--limit", f"{name}={lower:.0f}"] if lower else []
                self.assertIn(f"--limit {name}=", self.complaint(script, RENDER, "--time", 0.1, *flags))

    def test_a_bake_must_fit_the_cache(self):
        script = "Film { duration: 0.1 }\n" + physics("Particles { burst: 100 }")
        self.assertIn("cache", self.complaint(script, ["bake"], "--limit", "cache=1"))

    def test_each_fixed_cap_is_refused_with_its_number(self):
        for script, command, number in PAST_A_CAP:
            with self.subTest(script[:80]):
                message = self.complaint(script, command).partition("\n")[0].partition("error")[2]
                self.assertIn(number.replace(",", ""), re.findall(r"\d[\de+]*", message))

    def test_bodies_all_in_one_place_are_refused(self):
        script = physics("for i in 0..3000 { Body { Sphere {} } }")
        self.assertIn("too many in the same place", self.complaint(script, RENDER, "--time", 0.1))

    def test_a_volume_from_per_frame_cannot_be_deformed(self):
        script = "Group { deform: @pos * 2, per_frame(fn(t) { Volume { density: 1 } }) }"
        self.assertRegex(self.complaint(script, RENDER), "a.anim:2:17: .*a Volume has none")
