"""A long film needs no more memory than a short one."""

import json

import support

# Everything repeats or is bounded, so a late frame holds as much as an early one, but no two frames are alike.
SCENE = """Film { size: (4, 4), samples: 1, bounces: 1, duration: 20s, fps: 100 }
Camera { translate: (sin(time), 1, 6), look_at: (0, 0, 0) }
Sphere { translate: spring((sin(time), 0, 0), 2, 0.5), color: noise(@pos + time) }
Box { deform: @pos * (1 + 0.3 * sin(time + @pos.y)), detail: 1 }
per_frame(fn(t) { Cone { height: 2 + sin(t), color: @uv.x * t, name: str(t) } })
let twig = lsystem {
  axiom F
  F -> F[+F]F
}
Turtle { system: twig, steps: 1.5 + 0.4 * sin(time), angle: 20 + time, seed: time }
let swing = simulate({ x: 1, v: 0 }, fn(s, t, dt) { { x: s.x + s.v * dt, v: s.v - s.x * dt } })
Sphere { translate: (swing(time).x, 2, 0), radius: 0.1 }
Physics {
  rate: 100
  Collider { Plane { translate: (0, -1, 0) } }
  Body { translate: (2, 0, 0), bounce: 1, Sphere { radius: 0.2 } }
  Cloth { pin: @pos.z < 0, Rect { detail: 1, translate: (sin(time), 1, 0) } }
  Particles { rate: 20, life: 0.3, velocity: random3(@index) }
}
"""


class Memory(support.AnimTest):
    def peak(self, frames):
        self.anim("render", self.write("a.anim", SCENE), "--frames", f"0-{frames - 1}", "-o", "f/#.pfm", "--threads", 1,
                  "--stats", "stats.json", env={"XDG_CACHE_HOME": str(self.folder / f"cache{frames}")})
        stats = json.loads(self.read("stats.json"))
        self.assertEqual(stats["frames"], frames)
        return stats["peak_bytes"]

    def test_is_flat_over_2000_frames(self):
        if "sanitize" in support.build_folder().name:
            self.skipTest("the sanitizer holds on to what is freed")
        self.assertLess(self.peak(2000) - self.peak(200), 4e6)  # the heap settles by about 2 MB
