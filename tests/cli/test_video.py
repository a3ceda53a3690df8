"""Videos, read back with ffmpeg."""

import json
import os
import resource
import signal
import subprocess
import time

import support

# A Canvas gets no tone mapping. Four stripes, 16 pixels each, that a wrong matrix or range would shift.
COLOURS = [(255, 0, 0), (32, 192, 64), (16, 16, 16), (240, 160, 255)]
STRIPES = """Film { size: (65, 17), samples: 1, duration: 3 / (30000 / 1001), fps: 30000 / 1001 }
let x = @uv.x * 65
Canvas { color: if x < 16 { #ff0000 } else if x < 32 { #20c040 } else if x < 48 { #101010 } else { #f0a0ff } }
"""
CLOCK = """param rate = 8
param length = 1
Film { size: (16, 16), samples: 1, duration: length, fps: rate }
Canvas { color: time }
"""
ENDLESS = "Film { size: (4000, 4000), samples: 1e6 }\nBox {}"


class VideoTest(support.AnimTest):
    def tool(self, *arguments):
        return subprocess.run(arguments, cwd=self.folder, check=True, input=b"", capture_output=True).stdout

    def decode(self, name, *flags):
        """The RGBA bytes of every frame."""
        return self.tool("ffmpeg", *flags, "-r", "1", "-i", name, "-vf", "scale=flags=accurate_rnd+full_chroma_int",
                         "-pix_fmt", "rgba", "-f", "rawvideo", "-")

    def gif_delays(self, name):
        """In hundredths of a second."""
        return [int.from_bytes(block[1:3], "little") for block in self.read(name).split(b"\x21\xf9\x04")[1:]]

    def fake_ffmpeg(self, script):
        self.write("bin/ffmpeg", "#!/bin/sh\n" + script)
        (self.folder / "bin/ffmpeg").chmod(0o755)
        return {"PATH": str(self.folder / "bin")}


class Pictures(VideoTest):
    def test_colours_come_back_at_an_odd_size_and_rate(self):
        for name, width, height in ("a.mp4", 66, 18), ("a.webm", 65, 17), ("a.gif", 65, 17):
            with self.subTest(name):
                self.anim(self.write("a.anim", STRIPES), "-o", name)
                data = self.decode(name)
                self.assertEqual(len(data), 3 * width * height * 4)
                for x, y, colour in (8, 8, 0), (24, 8, 1), (40, 8, 2), (56, 8, 3), (width - 1, height - 1, 3):
                    self.assertClose(data[(y * width + x) * 4:][:4], (*COLOURS[colour], 255), 4)
                if name != "a.gif":
                    stream = json.loads(self.tool("ffprobe", "-show_streams", "-of", "json", name))["streams"][0]
                    keys = "color_space color_range color_primaries color_transfer pix_fmt r_frame_rate"
                    self.assertEqual(" ".join(stream[key] for key in keys.split()),
                                     "bt709 tv bt709 iec61966-2-1 yuv420p 30000/1001")

    def test_transparency_is_kept_or_laid_over_black(self):
        self.write("a.anim", "Film { size: (32, 16), samples: 1, transparent: true, depth: 16 }\n"
                             "Canvas { color: #ffffff, opacity: if @uv.x < 0.5 { 0.25 } else { 1 } }")
        for name, flags, first, want in (("a.webm", ("-c:v", "libvpx-vp9"), 0, (255, 255, 255, 64)),
                                         ("a.gif", (), 3, (0,)), ("a.mp4", (), 0, (64, 64, 64, 255))):
            with self.subTest(name):
                self.anim("a.anim", "-o", name)
                data = self.decode(name, *flags)
                self.assertClose(data[first:4], want, 3)
                self.assertClose(data[-4:], 255, 3)

    def test_a_gif_keeps_time(self):
        self.anim(self.write("a.anim", CLOCK), "-o", "a.gif", "-D", "rate=24")
        delays = self.gif_delays("a.gif")
        self.assertEqual((len(delays), sum(delays), set(delays)), (24, 100, {4, 5}))
        self.anim("a.anim", "-o", "a.gif", "-D", "rate=60")
        self.assertEqual(self.gif_delays("a.gif"), [2] * 50)

    def test_any_name_works_and_holds_only_this_run(self):
        name = "-a:b 'c' \"d\" $(e) 100%d #2 é.GIF"
        self.anim(self.write("a.anim", CLOCK), "--output=" + name)
        self.assertEqual(self.anim("a.anim", "--output=" + name, "--frames", "4").stdout, name + "\n")
        self.assertEqual(self.files(), [name, "a.anim"])
        self.assertEqual(len(self.gif_delays(name)), 1)

    def test_shards_and_resume_give_the_video_of_one_run(self):
        self.anim(self.write("a.anim", CLOCK), "-o", "whole.gif", "-D", "length=0.5")
        self.anim("a.anim", "-o", "#.gif.frames/####.png", "--shard", "0/2", "-D", "rate=16")  # stale, and too many
        self.anim("a.anim", "-o", "#.gif.frames/####.png", "--shard", "1/2", "-D", "length=0.5")
        done = self.anim("a.anim", "-o", "#.gif", "--resume", "-D", "length=0.5")
        self.assertEqual((done.stdout, self.read("#.gif")), ("#.gif (4 frames, 2 kept)\n", self.read("whole.gif")))


class Faults(VideoTest):
    def test_what_is_missing_is_found_before_rendering(self):
        self.write("a.anim", ENDLESS)
        self.assertIn("needs ffmpeg", self.anim("a.anim", "-o", "a.mp4", env={"PATH": "bin"}, status=1).stderr)
        env = self.fake_ffmpeg("echo ' V..... libx264rgb  H.264'")
        self.assertIn("no `libx264` encoder", self.anim("a.anim", "-o", "a.mp4", env=env, status=1).stderr)
        self.assertIn("16384", self.anim("a.anim", "-o", "a.mp4", "--size", "20000x2", status=1).stderr)
        self.assertIn("Not a directory", self.anim("a.anim", "-o", "a.anim/a.mp4", status=1).stderr)

    def test_a_failure_is_told_in_its_own_words(self):
        env = self.fake_ffmpeg('[ "$2" = -encoders ] && echo " gif " && exit; echo half; echo out of ink >&2; exit 1')
        self.write("a.gif", "older")
        for size in "16x16", "400x400":  # the socket holds all of the one, and not a frame of the other
            done = self.anim(self.write("a.anim", CLOCK), "-o", "a.gif", "--size", size, env=env, status=1)
            self.assertEqual(done.stderr.count("ffmpeg failed: out of ink"), 1, done.stderr)
        self.assertEqual((self.files(), self.read("a.gif")), (["a.anim", "a.gif", "bin/ffmpeg"], b"older"))

    def test_a_full_disk_leaves_the_older_file(self):
        self.write("a.anim", CLOCK)
        for name in "a.mp4", "a.gif":
            done = self.anim("a.anim", "-o", self.write(name, "older"), status=1,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)))
            self.assertIn("File too large", done.stderr)
            self.assertEqual(self.read(name), b"older")
        self.assertEqual(len(self.files()), 3)

    def test_a_signal_leaves_the_older_file(self):
        self.write("a.anim", CLOCK)
        self.write("a.mp4", "older")
        for number, status in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
            self.assertEqual(self.files(), ["a.anim", "a.mp4"])
            with subprocess.Popen([support.program(), "a.anim", "-o", "a.mp4", "-D", "length=9000", "--quiet"],
                                  cwd=self.folder, env=support.environment()) as job:
                while len(os.listdir(self.folder)) < 3 and job.poll() is None:
                    time.sleep(0.01)
                job.send_signal(number)
            self.assertEqual((job.returncode, self.read("a.mp4")), (status, b"older"))
