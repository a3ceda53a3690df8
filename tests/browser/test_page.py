"""The page of `anim preview`, used through a browser. Starting one is slow, so each test is a whole visit."""

import contextlib
import re
import shlex
import subprocess

import support
from chromium import END, ENTER, HOME, LEFT, RIGHT, SELECT_ALL, SHIFT, Chromium

BLACK, WHITE, RED, GREEN, BLUE = [0, 0, 0], [255, 255, 255], [255, 0, 0], [0, 255, 0], [0, 0, 255]

# The view spans -4 to 4, and at frame n the white box is at x = n - 3.
SLIDE = """
Film { size: (128, 64), duration: 2s, fps: 4, samples: 2, tonemap: "none" }
let slide = keys { 0s: -3, 1.5s: 3 }
Camera { translate: (0, 0, 10), look_at: (0, 0, 0), ortho: 4 }
Sky { color: 0 }
Box { size: 0.8, translate: (slide, 0, 0), material: Material { color: 0, emission: 1 } }
"""

PARAMS = """
param gain = 1
param lit = true
param tint = #ff0000
param shift = (0, 0, 0)
param label = "<b>bold</b>"
print(gain, lit, shift, label)
Film { size: (64, 64), samples: 1, tonemap: "none" }
Canvas { color: if lit { tint * gain } else { #0000ff } }
"""


class Page(support.AnimTest):
    @contextlib.contextmanager
    def visit(self, script):
        command = [support.program(), "preview", self.write("scene.anim", script), "--port", "0", "--threads", "1"]
        with subprocess.Popen(command, cwd=self.folder, env=support.environment(), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as self.server:
            try:
                addresses = (re.search(r"http://\S+", line) for line in self.server.stdout)
                address = next(filter(None, addresses))[0]
                with Chromium() as self.page:
                    self.page.open(address)
                    yield self.page
                    self.assertEqual(self.page.complaints(), [])
                    loaded = self.page.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
                    self.assertEqual([name for name in loaded if not name.startswith(address)], [])
            finally:
                self.server.kill()

    def pixel(self, across=0.5):
        return self.page.evaluate(f"[...$('#picture').getContext('2d').getImageData($('#picture').width * {across}, "
                                  "$('#picture').height / 2, 1, 1).data]")

    def wait_for_colour(self, colour, across=0.5):
        """Allows for dither and JPEG."""
        self.page.wait(lambda: self.pixel(across),
                       lambda seen: all(abs(a - b) < 24 for a, b in zip(seen, colour + [255])))

    def test_timeline_curves_ghosts_and_camera(self):
        with self.visit(SLIDE) as page:
            page.wait_for_text("#status", "Sharp")
            self.wait_for_colour(WHITE, 1 / 8)
            page.wait_for_text("#curves code", "-3")
            page.wait_for_text("#cached", "8 of 8 cached")

            for keys, frame in (END + LEFT, 6), (LEFT, 5), (HOME, 0), (SHIFT + RIGHT, 4):
                page.type(keys)
                self.assertEqual(page.text("#frame"), f"frame {frame}")
                self.assertEqual(page.text("#curves code"), str(frame - 3))
                self.wait_for_colour(WHITE, (frame + 1) / 8)

            page.type(" ")
            page.wait(lambda: page.text("#frame"), lambda seen: seen in ("frame 0", "frame 1", "frame 2"))  # it loops
            page.drag("#scrubber", (-300, 0), (-75, 0))
            self.assertEqual((page.text("#time"), page.evaluate("$('#play').ariaPressed")), ("0.75s", "false"))

            page.type(SELECT_ALL + "1", "#ghost-step")
            page.click("#show-ghosts")
            page.wait(lambda: self.pixel(2 / 8), lambda seen: seen[2] > seen[0] + 30)  # the past is blue
            page.wait(lambda: self.pixel(6 / 8), lambda seen: seen[0] > seen[2] + 30)
            self.wait_for_colour(WHITE)
            page.type("gc")
            self.wait_for_colour(BLACK, 2 / 8)
            self.assertEqual(page.text("#curves"), "")

            page.type(HOME + "d" * 18)  # a quarter turn, after which the box's track points at the camera
            code = "Camera {\n  translate: (10, 0, 0)\n  look_at: (0, 0, 0)\n  ortho: 4\n}"
            page.wait_for_text("#camera", code)
            self.wait_for_colour(WHITE)
            page.call("/permissions", {"descriptor": {"name": "clipboard-read"}, "state": "granted"})
            page.click("#copy-camera")
            page.wait(lambda: page.evaluate("navigator.clipboard.readText()"), lambda seen: seen == code)
            self.anim("check", self.write("pasted.anim", SLIDE + code))
            page.click("#reset-camera")
            self.wait_for_colour(WHITE, 1 / 8)
            page.drag("#picture", (0, 0), (0, 60))
            page.wait(lambda: re.search(r"translate: \(0, [1-9]", page.text("#camera")))

    def test_params_saves_and_errors(self):
        with self.visit(PARAMS) as page:
            self.wait_for_colour(RED)
            self.assertEqual(page.text("#timeline"), "")
            self.assertEqual(page.evaluate("$('[name=label]').value"), "<b>bold</b>")

            page.type(HOME, "[name=gain][type=range]")
            self.wait_for_colour(BLACK)
            page.wait_for_text("#flags", "-D gain=0")
            page.click("[title='Reset gain']")
            self.wait_for_colour(RED)
            page.evaluate("Object.assign($('[type=color]'), {value: '#00ff00'}).dispatchEvent(new Event('input'))")
            self.wait_for_colour(GREEN)
            page.click("[name=lit]")
            self.wait_for_colour(BLUE)
            page.type(SELECT_ALL + "2.5" + ENTER, "[aria-label='shift y']")
            page.type(SELECT_ALL + "it's <i>$HOME" + ENTER, "[name=label]")
            flags = page.wait(lambda: page.text("#flags"), lambda seen: "HOME" in seen)
            self.assertEqual(self.anim("run", "scene.anim", *shlex.split(flags)).stdout,
                             "1 false (0, 2.5, 0) it's <i>$HOME\n")

            self.write("scene.anim", PARAMS + 'let bad = missing + "<img src=x>"')
            page.wait(lambda: "<img src=x>" in page.text("#error"))
            self.assertIn("scene.anim:10:11", page.text("#error"))
            self.assertIsNone(page.evaluate("$('img, b, i')"))
            self.wait_for_colour(BLUE)

            self.write("scene.anim", PARAMS.replace("#0000ff", "#ffffff"))
            self.wait_for_colour(WHITE)  # `lit` is still off
            page.wait_for_text("#problem", "")
            page.click("#reset-params")
            self.wait_for_colour(RED)
            page.wait(lambda: page.evaluate("$('[name=lit]').checked"))

            self.server.kill()
            page.wait_for_text("#status", "Disconnected")
