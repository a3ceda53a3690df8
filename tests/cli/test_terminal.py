"""Colour, the progress bar, and stopping a run."""

import contextlib
import os
import pty
import signal
import subprocess
import time

import support

ENDLESS = "Film { size: (256, 256), samples: 1e6, tolerance: 0 }\nSphere {}"


class Terminal(support.AnimTest):
    def on_terminal(self, *arguments, **options):
        """What a short run writes to standard error, when that is a terminal."""
        screen, device = pty.openpty()
        self.addCleanup(os.close, screen)
        self.anim(*arguments, stderr=device, **options)
        os.close(device)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that it has ended
            while chunk := os.read(screen, 4096):
                shown += chunk
        return shown.decode()

    def test_colour(self):
        self.assertIn("\033[", self.on_terminal("eval", "nope", status=1))
        self.assertNotIn("\033", self.anim("eval", "nope", status=1).stderr)
        for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            self.assertNotIn("\033", self.on_terminal("eval", "nope", status=1, env=env))

    def test_progress_is_drawn_and_erased(self):
        self.write("a.anim", "Film { size: (8, 8), samples: 1, duration: 1s, fps: 3 }\nSphere {}")
        self.assertRegex(self.on_terminal("a.anim"), r"(?s)0%  frame 1 of 3.*\r\033\[K$")
        self.assertEqual(self.on_terminal("a.anim", "-q"), "")
        self.assertRegex(self.on_terminal("bake", "a.anim"), r"(?s)0%  frame 1 of 3.*\r\033\[K$")
        self.assertEqual(self.on_terminal("bake", "a.anim", "-q"), "")


class Stopping(support.AnimTest):
    def start(self, *arguments, stderr=subprocess.PIPE):
        job = subprocess.Popen([support.program(), *arguments], cwd=self.folder, env=support.environment(),
                               stdout=subprocess.PIPE, stderr=stderr)
        self.addCleanup(job.communicate)
        self.addCleanup(job.kill)
        return job

    def stop(self, job, number=signal.SIGINT):
        job.send_signal(number)
        _, stderr = job.communicate(timeout=5)  # half a second on a machine that is not busy
        self.assertEqual((job.returncode, stderr or b""), (128 + number, b""))

    def test_between_frames(self):
        self.write("a.anim", "Film { size: (32, 32), samples: 1, duration: 1e5 }\nSphere {}")
        for number in (signal.SIGINT, signal.SIGTERM):
            folder = self.folder / number.name
            job = self.start("a.anim", "-o", folder / "#.png")
            deadline = time.monotonic() + support.TIMEOUT
            while not (folder / "3.png").exists() and job.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            self.stop(job, number)
            self.assertEqual({support.read_png(path).size for path in folder.iterdir()}, {(32, 32)})

    def test_within_a_frame_that_shows_its_time_left(self):
        screen, device = pty.openpty()
        self.addCleanup(os.close, screen)
        job = self.start(self.write("a.anim", ENDLESS), stderr=device)
        os.close(device)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 4096)
            self.assertLess(len(shown), 20000)
        self.stop(job)
        self.assertEqual(self.files(), ["a.anim"])

    def test_in_a_script(self):
        job = self.start("run", self.write("a.anim", "for i in 0..1e8 { print(i) }"))
        self.assertEqual(job.stdout.readline(), b"0\n")
        self.stop(job)

    def test_while_rewriting(self):
        # The long line fills the output's buffer, so it arrives before the script ends.
        script = 'print(0..5000)\nprint(derive(lsystem { axiom A; A -> AB }, 1e9))'
        job = self.start("run", self.write("a.anim", script), "--limit", "steps=1e15")
        self.assertEqual(job.stdout.read(2), b"[0")
        time.sleep(0.05)
        self.stop(job)

    def test_while_waiting_for_input(self):
        os.mkfifo(self.folder / "a.anim")
        job = self.start("run", "a.anim")
        with open(self.folder / "a.anim", "w"):
            self.stop(job)

    def test_when_the_reader_leaves(self):
        job = self.start("run", self.write("a.anim", "for i in 0..1e8 { print(i) }"))
        job.stdout.close()
        self.assertEqual(job.wait(support.TIMEOUT), 128 + signal.SIGPIPE)
