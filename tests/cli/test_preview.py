"""The server of `anim preview`, over HTTP."""

import http.client
import json
import signal
import subprocess
import time

from support import EXACT, AnimTest, environment, program, read_png

PATIENCE = 60
FILM = f"Film {{ size: (8, 8), samples: 1, {EXACT} }}\n"
MOVIE = f"Film {{ size: (8, 8), samples: 1, duration: 2s, fps: 4, {EXACT} }}\n"
RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
ENDLESS = "for i in 0..100000 { for k in 0..100000 { assert(i + k >= 0) } }\n"


class Preview(AnimTest):
    def start(self, script, *flags):
        self.process = subprocess.Popen([program(), "preview", self.write("scene.anim", script), *flags],
                                        cwd=self.folder, env=environment(), stdout=subprocess.PIPE, text=True)
        self.addCleanup(self.process.communicate)
        self.addCleanup(self.process.terminate)
        address = self.process.stdout.readline()
        self.assertRegex(address, r"^http://127\.0\.0\.1:\d+/\n$")
        self.port = int(address.split(":")[2].strip("/\n"))

    def ask(self, path, body=None, status=200, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            text = body if body is None or isinstance(body, str) else json.dumps(body)
            connection.request("GET" if body is None else "POST", path, text, headers)
            response = connection.getresponse()
            self.headers, content = response.headers, response.read()
        finally:
            connection.close()
        self.assertEqual(response.status, status, content)
        return json.loads(content) if self.headers["Content-Type"] == "application/json" else content

    def until(self, holds):
        state, deadline = self.ask("/state"), time.monotonic() + PATIENCE
        while not holds(state):
            self.assertLess(time.monotonic(), deadline, state)
            state = self.ask(f"/state?after={state['version']}")
        return state

    def settled(self):
        return self.until(lambda state: not state["busy"])

    def save(self, name, content, by_rename=False):
        run = self.settled()["run"]
        self.write("unsaved" if by_rename else name, content)
        if by_rename:
            (self.folder / "unsaved").replace(self.folder / name)
        return self.until(lambda state: state["run"] > run and not state["busy"])

    def colour(self, frame=0):
        self.settled()
        return read_png(self.folder / self.write("seen.png", self.ask(f"/picture?frame={frame}"))).at(4, 4)

    def test_sharpens_to_the_picture_that_render_gives(self):
        self.start("Film { size: (32, 18), samples: 24 }\nSphere {}")
        state = self.settled()
        self.assertEqual(state["pictures"], [[0, state["levels"], state["levels"]]])
        self.anim("render", "scene.anim", "-o", "out.png")
        self.assertEqual(self.ask("/picture?frame=0"), self.read("out.png"))

    def test_follows_saves_in_place_and_by_rename(self):
        self.start(FILM + "Sky { color: #f00 }")
        self.assertEqual(self.colour(), RED)
        for code, colour, by_rename in ("#0f0", GREEN, True), ("#00f", BLUE, True), ("#f00", RED, False):
            self.save("scene.anim", FILM + f"Sky {{ color: {code} }}", by_rename)
            self.assertEqual(self.colour(), colour)

    def test_follows_an_import_that_is_missing_at_first(self):
        self.start(FILM + 'import "look"\nSky { color: tint }')
        self.assertIn("cannot find `look.anim`", self.settled()["error"])
        for code, colour in ("#0f0", GREEN), ("#00f", BLUE):
            self.assertIsNone(self.save("look.anim", f"let tint = {code}", by_rename=True)["error"])
            self.assertEqual(self.colour(), colour)

    def test_follows_a_file_that_an_asset_names(self):
        self.write("wall.obj", "mtllib wall.mtl\nusemtl a\nv -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n")
        self.write("wall.mtl", "newmtl a\nKd 0 0 0\nKe 1 0 0\n")
        self.start(FILM + 'Camera { translate: (0, 0, 2) }\nSky { color: 0 }\nModel { file: "wall.obj" }')
        self.assertEqual(self.colour(), RED)
        self.save("wall.mtl", "newmtl a\nKd 0 0 0\nKe 0 1 0\n", by_rename=True)
        self.assertEqual(self.colour(), GREEN)

    def test_keeps_the_last_good_picture_under_an_error(self):
        self.start(FILM + "Sky { color: #f00 }")
        state = self.save("scene.anim", FILM + "Sky { color: missing }", by_rename=True)
        self.assertIn("scene.anim:2:14: error", state["error"])
        self.assertEqual((state["film"]["width"], len(state["pictures"]), self.colour()), (8, 1, RED))
        self.assertIsNone(self.save("scene.anim", FILM + "Sky { color: #0f0 }")["error"])

    def test_an_error_in_one_frame_leaves_the_others(self):
        self.start(MOVIE + "Sphere { radius: 1 / abs(time - 1) }\nCamera { translate: (0, 0, 9) }")
        state = self.settled()
        self.assertIn("radius", state["error"])
        self.assertEqual([picture[0] for picture in state["pictures"]], [0, 1, 2, 3, 5, 6, 7])

    def test_answers_and_stops_while_a_script_loops(self):
        self.start(ENDLESS)
        self.assertTrue(self.ask("/state")["busy"])
        self.write("scene.anim", FILM + "Sky { color: #0f0 }")
        self.until(lambda state: state["pictures"])
        self.assertEqual(self.colour(), GREEN)
        run = self.ask("/state")["run"]
        self.write("scene.anim", ENDLESS)
        self.until(lambda state: state["run"] > run)
        self.process.send_signal(signal.SIGINT)
        self.assertEqual(self.process.wait(5), 130)

    def test_abandons_a_slow_picture(self):
        self.start("Film { size: (64, 64), samples: 60000, tolerance: 0, duration: 1s }\nSphere {}")
        self.until(lambda state: any(level == 3 for _, level, _ in state["pictures"]))
        self.ask("/view", {"frame": 5, "ghosts": [9]})
        state = self.until(lambda state: len(state["pictures"]) == 3)
        self.assertEqual([picture[0] for picture in state["pictures"]], [0, 5, 9])
        self.assertEqual(state["pictures"][0][1], 3)

    def test_abandons_a_long_simulation(self):
        self.start(f"Film {{ size: (8, 8), samples: 1, duration: 16000s, {EXACT} }}\n"
                   "let count = simulate(0, fn(n, t, dt) { n + len(for i in 0..2000 { i }) * dt / 2000 })\n"
                   "Sky { color: if count(time) < 1 { #f00 } else { #00f } }")
        self.assertIsNone(self.until(lambda state: state["pictures"] or state["error"])["error"])
        self.ask("/view", {"frame": 380000})
        time.sleep(0.1)
        self.ask("/view", {"frame": 48})
        state = self.until(lambda state: [48, state["levels"]] in [picture[:2] for picture in state["pictures"]])
        self.assertIsNone(state["error"])
        self.assertEqual(read_png(self.folder / self.write("seen.png", self.ask("/picture?frame=48"))).at(4, 4), BLUE)

    def test_caches_every_frame_and_sharpens_the_chosen_one(self):
        self.start(MOVIE + "Sky { color: if time < 1 { #f00 } else { #00f } }")
        self.assertEqual([picture[0] for picture in self.settled()["pictures"]], list(range(8)))
        self.assertEqual(self.ask("/view", {"frame": 99})["frame"], 7)
        self.assertEqual((self.colour(0), self.colour(7)), (RED, BLUE))

    def test_the_cache_is_bounded_and_follows_the_playhead(self):
        self.start("Film { size: (128, 128), samples: 1, duration: 1000s, transparent: true }\n"
                   "Canvas { color: noise(@pixel * 0.7) * (1, 2, 3) }", "--limit", "memory=2000000")
        for frame in 0, 500:
            self.ask("/view", {"frame": frame})
            frames = [picture[0] for picture in self.settled()["pictures"]]
            self.assertEqual(frames, list(range(frame, frame + len(frames))))
            self.assertTrue(1 < len(frames) < 50, frames)

    def test_params(self):
        self.start(FILM + 'param tint = #f00\nparam n = 2\nparam on = true\nparam at = (1, 2, 3)\nparam s = "a"\n'
                   "param l = [1]\nSky { color: tint }", "-D", "n=3")
        self.assertEqual([(param["kind"], param["value"]) for param in self.settled()["params"]],
                         [("color", "#ff0000"), ("number", 3), ("bool", True), ("vec3", [1, 2, 3]), ("string", "a"),
                          ("other", None)])
        self.ask("/params", {"tint": "#0000ff", "n": -1e-7, "on": False, "at": [0, -1, 1e30]})
        self.assertEqual(self.colour(), BLUE)
        tint = self.settled()["params"][0]
        self.assertEqual((tint["default"], tint["set"]), ("#ff0000", True))
        self.ask("/params", {"tint": None})
        self.assertEqual(self.colour(), RED)
        self.assertIsNone(self.save("scene.anim", FILM + "param n = 2\nSky { color: #0f0 }")["error"])

    def test_params_are_only_literals(self):
        self.start(FILM + 'param n = 1\nparam tint = #f00\nparam at = (1, 2)\nparam s = ""\nparam l = [1]\n'
                   "Sky { color: if len(s) == 14 { #0f0 } else { tint } }")
        run = self.settled()["run"]
        for bad in ({"n": "1 + 1"}, {"tint": "#fff + 1"}, {"at": [1, "n"]}, {"at": [1, 2, 3]}, {"l": 1}, {"x": 1},
                    {"n": 2, "s": 2}, "[]", "{", '{"n": 1e999}'):
            self.ask("/params", bad, status=400)
        self.assertEqual(self.settled()["run"], run)
        self.ask("/params", {"s": '" + "{n}" \\\n#"'})
        self.assertEqual(self.colour(), GREEN)

    def test_curves(self):
        self.start(MOVIE + "let a = 3 * time\nlet b = (1, time)\nlet still = 2\nlet shade = @pos.x * time\nSky {}")
        found = self.ask("/curves")
        self.assertEqual(self.settled()["curves"], ["a", "b"])
        self.assertEqual((found["times"][0], found["times"][-1]), (0, 2))
        self.assertClose(found["curves"][0]["values"][0], [3 * t for t in found["times"]], 1e-9)
        self.assertClose(found["curves"][1]["values"][1], found["times"], 1e-9)

    def test_orbit(self):
        self.start(FILM + "Camera { translate: (0, 0, 5), look_at: (0, 0, 1), fov: 30 }\n"
                   "Sky { color: if @dir.x < -0.9 { #f00 } else if @dir.y < -0.9 { #0f0 } else { #000 } }")
        camera = self.settled()["camera"]
        self.assertClose([*camera["position"], *camera["target"], camera["fov"]], [0, 0, 5, 0, 0, 1, 30], 1e-9)
        for position, colour in ([4, 0, 0], RED), ([0, 4, 0], GREEN):
            self.ask("/camera", {"position": position, "target": [0, 0, 0]})
            self.assertEqual(self.colour(), colour)
        self.ask("/camera", {"position": [1, 1, 1], "target": [1, 1, 1]}, status=400)
        self.assertFalse(self.ask("/camera", {})["orbit"])
        self.assertEqual(self.colour(), BLACK)

    def test_serves_only_its_own_page(self):
        self.start(FILM)
        self.ask("/state", Host=f"localhost:{self.port}", Origin=f"http://localhost:{self.port}")
        self.assertIn("default-src 'none'", self.headers["Content-Security-Policy"])
        for host in "example.com", f"example.com:{self.port}", f"127.0.0.1:{self.port}.example.com", "127.0.0.1":
            self.ask("/state", status=403, Host=host)
        for origin in "http://example.com", "null", "http://127.0.0.1:1", f"https://127.0.0.1:{self.port}":
            self.ask("/view", {}, status=403, Origin=origin)
        for path in "/scene.anim", "/../scene.anim", str(self.folder / "scene.anim"), "/picture?frame=-1":
            self.ask(path, status=404)
        self.ask("/view", " " * 100000 + "{}", status=413)
        self.ask("/view", {"frame": -1}, status=400)

    def test_reports_a_port_in_use_and_a_missing_script(self):
        self.start(FILM)
        busy = self.anim("preview", "scene.anim", "--port", self.port, status=1)
        self.assertIn(f"cannot listen on port {self.port}", busy.stderr)
        self.assertIn("cannot read `other.anim`", self.anim("preview", "other.anim", status=1).stderr)
