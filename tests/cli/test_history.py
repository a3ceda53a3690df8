"""One history: the cache, what it is keyed by, and `anim bake`."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import support

PILE = """param drop = 1
param paint = 0.5
param fps = 4
Film { size: (16, 16), samples: 1, duration: 1s, fps: fps }
Camera { translate: (0, 1, 5) }
let pile = Physics {
  Collider { FLOOR }
  for i in 0..4 {
    Body { name: str(i), color: paint, translate: (0.1 * i, drop + 0.6 * i, 0), rotate: (9, 0, 20), Box { size: 0.4 } }
  }
}
pile
"""
PLAIN = PILE.replace("FLOOR", "Plane {}")
ASK = 'param times = [1]\nfor t in times { print(at(locate(pile, "0").translate, t) * 1e6) }'
SLAB = "v -9 {0} -9\nv -9 {0} 9\nv 9 {0} 9\nv 9 {0} -9\nf 1 2 3 4\n"


class History(support.AnimTest):
    def cached(self, *arguments, home="cache", **options):
        return self.anim(*arguments, env={"XDG_CACHE_HOME": str(self.folder / home)}, **options)

    def place(self, script, *flags, **options):
        return self.cached("run", "-", *flags, stdin=script + ASK, **options).stdout.splitlines()[-1]

    def entries(self):
        """Changes whenever a file is written, as that replaces it."""
        return {path: path.stat().st_ino for path in (self.folder / "cache/anim").iterdir()}

    def frame(self, *flags, name="out.pfm", **options):
        self.cached("render", "a.anim", "-o", name, *flags, **options)
        return self.read(name)

    def test_order_threads_and_fps_change_nothing(self):
        first = self.place(PLAIN, "--threads", 1)
        self.assertEqual(self.place(PLAIN, "--threads", 3, "-D", "times=[2, 0.1, 1]", home="other"), first)
        self.write("a.anim", PLAIN.replace("fps: fps", "fps: fps, shutter: 0"))
        self.assertEqual(self.frame("--frames", 3, home="slow"), self.frame("--frames", 6, "-D", "fps=8", home="fast"))

    def test_recolouring_keeps_the_cache(self):
        first, entries = self.place(PLAIN), self.entries()
        self.assertTrue(entries)
        dressed = PLAIN.replace("Plane {}", "Plane { material: Material { roughness: 0.1 } }")
        self.assertEqual(self.place("# a comment\nSphere {}\n" + dressed, "-D", "paint=0.1"), first)
        self.assertEqual(self.entries(), entries)

    def test_a_change_is_never_given_old_results(self):
        floors = ["Plane {}", "Plane { translate: (0, 0.1 * time, 0) }", "Plane { translate: (0, 0.2 * time, 0) }",
                  "Plane { translate: (0, 0.2 * sin(time), 0) }"]
        places = [self.place(PILE.replace("FLOOR", floor)) for floor in floors] + [self.place(PLAIN, "-D", "drop=2")]
        self.assertEqual(len(set(places)), len(places))

    def test_a_model_counts_by_its_contents(self):
        script = PILE.replace("FLOOR", 'Model { file: "floor.obj" }')
        self.write("floor.obj", SLAB.format(0))
        first, entries = self.place(script), self.entries()
        self.write("floor.obj", "# the same\n" + SLAB.format(0))
        self.assertEqual((self.place(script), self.entries()), (first, entries))
        self.write("floor.obj", SLAB.format(0.3))
        self.assertNotEqual(self.place(script), first)

    def test_damage_and_a_useless_folder_change_nothing(self):
        first = self.place(PLAIN)
        for path in self.entries():
            path.write_bytes(path.read_bytes()[:-9] + b"\x7f" * 9)
        self.assertEqual(self.place(PLAIN), first)
        self.assertEqual(self.place(PLAIN, home=self.write("file", "")), first)
        shutil.rmtree(self.folder / "cache")
        self.assertEqual(self.place(PLAIN, "--limit", "cache=1"), first)
        self.assertFalse((self.folder / "cache").exists())

    def test_the_cap_holds_for_two_processes(self):
        flags = ("-D", "times=[3, 1]", "--limit", "cache=100000")
        with ThreadPoolExecutor() as threads:
            places = list(threads.map(lambda _: self.place(PLAIN, *flags), range(2)))
        self.assertEqual(places, [self.place(PLAIN, home="other")] * 2)
        self.assertLessEqual(sum(path.stat().st_size for path in self.entries()), 150000)

    def test_a_render_finds_all_that_was_baked(self):
        self.write("a.anim", PLAIN)
        self.assertEqual(self.cached("bake", "a.anim", "-q").stdout, f"{self.folder}/cache/anim\n")
        entries = self.entries()
        self.assertGreater(len(entries), 1)
        self.assertEqual(self.frame("--frames", 3), self.frame("--frames", 3, home="other"))
        self.assertEqual(self.entries(), entries)

    def test_bake_says_why_it_cannot(self):
        self.write("a.anim", PLAIN)
        self.assertIn("cannot write to", self.cached("bake", "a.anim", home="a.anim", status=1).stderr)
        self.assertIn("--limit cache=", self.cached("bake", "a.anim", "--limit", "cache=9000", status=1).stderr)

    def test_memory_is_level_with_or_without_a_cache(self):
        if "sanitize" in support.build_folder().name:
            self.skipTest("the sanitizer holds on to what is freed")
        self.write("a.anim", "Film { size: (8, 8), samples: 1 }\n"
                   "Physics { gravity: (0, 0, 0), for i in 0..100 { Body { translate: (3 * i, 0, 0), Sphere {} } } }")

        def peak(time, *flags):
            self.frame("--time", time, "--stats", "stats.json", *flags)
            return json.loads(self.read("stats.json"))["peak_bytes"]

        self.assertLess(peak(20) - peak(2, "--limit", "cache=1"), 8e6)
        shutil.rmtree(self.folder / "cache")
        self.assertLess(peak(20, "--limit", "cache=1") - peak(2), 20e6)
