"""Scenes big enough for their work to be shared among threads. `make sanitize-threads` runs them under ThreadSanitizer,
which ends the program at a race. Each must also give the pictures that one thread gives."""

import support

OPTIONS = f"exitcode={support.SANITIZER_STATUS}:suppressions='{support.PROJECT / 'tests/threads/embree.supp'}'"
SET = """Film { size: (70, 40), samples: 2, bounces: 2, duration: 0.2, fps: 10 }
Camera { translate: (1, 1.5, 4), look_at: (0, 0, 0) }
Sun {}
"""
LUA = """local M = {}
function M.stripe(uv) return uv.x % 0.25 * 4 end
function M.bulge(p, t) return p * (1 + t * p.y) end
return M
"""


class Races(support.AnimTest):
    def check(self, scene, output="#.png"):
        self.write("a.anim", SET + scene)
        results = []
        for threads in (4, 1):
            folder = self.folder / str(threads)
            self.anim("render", "a.anim", "-o", folder / output, "--threads", threads,
                      env={"TSAN_OPTIONS": OPTIONS, "XDG_CACHE_HOME": f"{folder}.cache"})
            results.append([path.read_bytes() for path in sorted(folder.iterdir())])
        self.assertTrue(results[0])
        self.assertTrue(results[0] == results[1], "the pictures depend on the number of threads")

    def test_paths_lights_blur_and_denoising(self):
        self.check("""Film { denoise: true, shutter: 0.5 }
            Sky { color: 0.5 + 0.4 * noise(3 * @dir) }
            Lamp { translate: (0, 2, 0), radius: 0.2 }
            Plane { translate: (0, -1, 0), material: Material { bump: 0.1 * noise(@pos) } }
            Sphere { translate: (time, 0, 0), radius: 0.5, material: Material { transmission: 1 } }
            Box { translate: (-1, 0, 0), material: Material { emission: @uv.x, opacity: 0.5 } }
            Instances { count: 50, position: 2 * random3(@index), scaling: 0.1, tint: random3(@index), Torus {} }""")

    def test_flat_pictures_and_impostors(self):
        self.check("""Film { renderer: "whitted" }
            Impostor { resolution: 16, Torus {} }
            Canvas { color: noise(@pixel), opacity: 0.2 }
            Overlay { Text { text: "ab" } }""", "#.exr")

    def test_fields(self):
        self.check("""Sphere { displace: 0.1 * noise(3 * @pos + time), detail: 0.04 }
            Box { deform: @pos * (2 + time * @pos.y), detail: 0.02 }
            Surface { point: (@uv.x, sin(9 * @uv.y + time), @uv.y) }
            Implicit { distance: length(@pos) - 0.9 + time, resolution: 32 }
            Morph { weights: time, for r in 1..3 { Surface { point: (r * @uv.x, 1, @uv.y), divisions: (99, 99) } } }
            Volume { size: 3, resolution: 32, density: 1 + noise(@pos + time) }""")

    def test_skinning(self):
        self.check("""for way in ["linear", "dual"] {
              Rig {
                skeleton: Joint { name: "a", translate: (0, -1, 0), Joint { name: "b", translate: (0, 1, 0) } }
                motion: { b: rotate_z(30 + 200 * time) }, skinning: way
                Capsule { radius: 0.3, detail: 0.02 }
              }
            }""")

    def test_bodies_cloth_and_particles(self):
        self.check("""Physics {
              rate: 60, wind: (noise(@pos), 0, 1)
              Collider { Plane { translate: (0, -0.1, 0) } }
              Body { translate: (0, 0.3, 0), Box { size: 0.3 } }
              Cloth { pin: @pos.z < -0.9, Rect { size: 2, detail: 0.05, translate: (0, -0.08, 0) } }
              Particles { burst: 9000, velocity: 4 * random3(@index) - 2, force: -@pos, drag: 1 }
            }""")

    def test_smoke(self):
        self.check("""Film { size: (8, 8), bounces: 0 }
            Physics {
              rate: 20
              Smoke { resolution: 32, source: if length(@pos) < 0.9 { 20 } else { 0 } }
              Collider { Sphere { radius: 0.3 } }
            }""")

    def test_lua_for_each_sample(self):
        self.write("ext.lua", LUA)
        self.check("""import "ext.lua" as ext
            Sphere { color: ext.stripe(@uv), deform: ext.bulge(@pos, time), detail: 0.05 }
            Canvas { color: ext.stripe(@uv), opacity: 0.2 }""")

    def test_encoding_while_the_next_frame_is_drawn(self):
        self.write("a.anim", SET + "Film { duration: 1s }\nSphere { translate: (time, 0, 0) }")
        for output in ("f/#.png", "a.mp4", "a.gif"):
            self.anim("render", "a.anim", "-o", output, "--threads", 4, env={"TSAN_OPTIONS": OPTIONS})
        self.assertEqual(len(self.files()), 13)
