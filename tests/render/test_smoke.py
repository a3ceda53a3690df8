"""Smoke in pictures, against closed forms."""

import math

import support
from support import film

STAGE = film(8, 64) + "Camera { translate: (0, 0, 5), ortho: 1 }\nSky { color: 1 }\n"
PUFF = "source: if length(@pos) < 0.3 and time < 0.1 { 30 } else { 0 }"


class Smoke(support.AnimTest):
    def picture(self, smoke, time, physics=""):
        script = STAGE + f"Physics {{\n{physics}\nSmoke {{ resolution: 16, {smoke} }} }}"
        return self.render(script, "--time", str(time))

    def test_still_smoke_gathers_fades_and_glows(self):
        for smoke, time, light in [
            ("albedo: 0", 0.5, math.exp(-1)),
            ("albedo: 0, density: 30", 1 / 120, math.exp(-0.5)),  # between two steps
            ("albedo: 0, density: 1 + @pos.z, size: (2, 2, 1.2)", 0.5, math.exp(-0.6)),
            ("albedo: 0, fade: 2", 0.5, math.exp(math.exp(-1) - 1)),
            ("density: 0, emission: 2", 0.5, 3),
        ]:
            with self.subTest(smoke):
                self.assertClose(self.picture("source: 1, buoyancy: 0, " + smoke, time).mean(), light, 0.02)

    def test_buoyancy_wind_and_colliders_move_it(self):
        paddle = "Collider { visible: false, Box { size: (0.3, 1, 1), translate: (time - 0.5, 0, 0) } }"
        for smoke, physics, side in [
            ("buoyancy: 1", "", {"bottom": 0.5}),
            ("buoyancy: -1", "", {"top": 0.5}),
            ("buoyancy: 0", "wind: (-0.6, 0, 0)", {"right": 0.5}),
            ("buoyancy: 0", "wind: (0.6 + 0.1 * @pos.y, 0, 0)", {"left": 0.5}),
            ("buoyancy: 0", paddle, {"left": 0.5}),
        ]:
            with self.subTest(smoke + physics):
                image = self.picture(f"albedo: 0, {PUFF}, {smoke}", 0.6, physics)
                self.assertLess(image.mean(**side)[0], image.mean()[0] - 0.03)

    def test_vorticity_changes_the_flow(self):
        calm, wild = (self.picture(f"albedo: 0, {PUFF}, vorticity: {amount}", 0.7).pixels() for amount in (0, 20))
        self.assertGreater(max(abs(a[0] - b[0]) for a, b in zip(calm, wild)), 0.05)

    def test_mistakes_are_located(self):
        for smoke, message in [
            ("resolution: 8, source: sqrt(0.5 - time + 0 * @pos.x)", r"`source` gives NaN or infinity at 0\.508"),
            ("resolution: 8, source: 1, buoyancy: 1e12", "too fast to simulate at"),
            ("resolution: 4000", "voxels"),
        ]:
            with self.subTest(smoke):
                script = self.write("scene.anim", STAGE + f"Physics {{ Smoke {{ {smoke} }} }}")
                done = self.anim("render", script, "-o", "out.pfm", "--time", "1", status=1)
                self.assertRegex(done.stderr, r"scene\.anim:\d+:\d+: error: .*" + message)
