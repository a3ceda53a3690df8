"""Shards, resuming, and what is left after a render is stopped."""
import os
import resource
import signal
import subprocess
import time

from support import AnimTest, environment, png_chunks, program, read_pfm

FILM = "Film { size: (8, 6), samples: 1, duration: 1s, fps: 5 }\n"
SHOT = FILM + "param tint = 0.5\nparam lift = 0\nSphere { color: (tint, time, lift) }\n"
LONG = "Film { size: (64, 48), samples: 1, duration: 9000s }\nSphere { radius: 1 + sin(time) / 2 }\n"
EVERY = [0, 1, 2, 3, 4]


def hdr(level):
    """A Radiance image of one grey pixel, of level / 128."""
    return b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n" + bytes([level, level, level, 129])


class JobTest(AnimTest):
    def frames(self, folder="f"):
        return sorted((self.folder / folder).glob("[0-9]*"))

    def resume(self, *flags, script="shot.anim", output="f/#.png"):
        """Gives the numbers of the frames that were written."""
        for path in self.frames():
            os.utime(path, (0, 0))
        self.anim(script, "--resume", "-o", output, *flags)
        return [int(path.stem) for path in self.frames() if path.stat().st_mtime]

    def assertFollows(self, name, content, *flags):
        """Frames are kept until the file is changed, and then the last is rendered again."""
        self.assertEqual(self.resume(*flags), EVERY)
        self.assertEqual(self.resume(*flags), [])
        self.write(name, content)
        self.assertIn(4, self.resume(*flags))


class Shards(JobTest):
    def test_shards_make_up_the_whole(self):
        self.write("shot.anim", SHOT)
        for kind in ("png", "exr", "pfm"):
            self.anim("shot.anim", "-o", f"whole_{kind}/#.{kind}")
            for shard in range(2):
                self.anim("shot.anim", "--shard", f"{shard}/2", "-o", f"{kind}/#.{kind}")
            self.assertEqual([path.read_bytes() for path in self.frames(kind)],
                             [path.read_bytes() for path in self.frames(f"whole_{kind}")])

    def test_a_shard_is_of_the_chosen_frames(self):
        self.write("shot.anim", SHOT)
        self.assertEqual(self.resume("--shard", "7/9"), [])
        self.assertEqual(self.resume("--frames", "0,2-4", "--shard", "1/2"), [2, 4])
        self.assertEqual(self.resume(), [0, 1, 3])

    def test_bad_shards(self):
        self.write("shot.anim", SHOT)
        for text in ("3/3", "0/0", "-1/2", "1", "1/2x", "1/99999999999"):
            self.assertIn("I/N", self.anim("shot.anim", "--shard", text, status=2).stderr)
        self.assertIn("--shard", self.anim("shot.anim", "--shard", "0/2", "-o", "a.mp4", status=1).stderr)


class Resume(JobTest):
    def test_missing_damaged_and_misplaced_frames(self):
        self.write("shot.anim", SHOT)
        for kind in ("png", "exr", "pfm"):
            self.anim("shot.anim", "-o", f"f/#.{kind}")
            paths = self.frames()
            whole = [path.read_bytes() for path in paths]
            paths[0].rename(paths[1])
            paths[2].write_bytes(whole[2][:-1])
            paths[3].write_bytes(whole[3][:-1] + bytes([whole[3][-1] ^ 1]))
            self.assertEqual(self.resume(output=f"f/#.{kind}"), [0, 1, 2, 3])
            self.assertEqual([path.read_bytes() for path in paths], whole)
            (self.folder / "f").rename(self.folder / kind)

    def test_settings(self):
        self.write("shot.anim", SHOT)
        flags = ["--frames", 0]
        self.resume(*flags)
        for more in (["-Dtint=0.1"], ["--seed", 3], ["--samples", 2], ["--size", "4x4"], ["--draft"], ["--denoise"]):
            flags += more
            self.assertEqual(self.resume(*flags), [0], more)
        self.assertEqual(self.resume("--time", 0.01), [0])
        self.assertEqual(self.resume("--time", 0.02), [0])

    def test_what_does_not_change_the_picture(self):
        self.write("a/shot.anim", SHOT + 'Sky { color: image("sky.hdr", (0, 0)) }')
        self.write("a/sky.hdr", hdr(64))
        self.resume("-Dtint=0", "-Dlift=1", script="a/shot.anim")
        (self.folder / "a").rename(self.folder / "b")
        self.write("b/sky.hdr", hdr(64))
        self.assertEqual(self.resume("-Dlift=1", "-Dtint=0", "--threads", 1, script="b/shot.anim"), [])

    def test_script_and_import(self):
        self.write("shot.anim", 'import "part"\n' + SHOT)
        self.write("part.anim", "let unused = 1")
        self.assertFollows("part.anim", "let unused = 2")
        self.write("shot.anim", 'import "part"\n' + SHOT + "Box {}")
        self.assertEqual(self.resume(), EVERY)

    def test_image_of_a_late_frame(self):
        self.write("shot.anim", FILM + 'per_frame(fn(t) { Box { color: if t > 0.7 { image("a.hdr") } else { 1 } } })')
        self.write("a.hdr", hdr(64))
        self.assertFollows("a.hdr", hdr(32))

    def test_materials_of_a_model(self):
        self.write("shot.anim", FILM + 'Model { file: "a.obj" }')
        self.write("a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        self.assertFollows("a.mtl", "newmtl m\nKd 1 0 0\n")
        self.write("a.mtl", "newmtl m\nKd 0 1 0\n")
        self.assertEqual(self.resume(), EVERY)

    def test_files_that_lua_reads(self):
        self.write("shot.anim", 'import "ext.lua" as ext\n' + FILM + "per_frame(fn(t) { Box { size: ext.size() } })")
        for code, flags in (('require("da" .. "ta")', []), ('#io.open("data.lua"):read("a")', ["--trust"]),
                            ('#io.lines("data.lua")()', ["--trust"]), ('dofile("data.lua")', ["--trust"])):
            self.write("ext.lua", f"return {{ size = function() return {code} end }}")
            self.write("data.lua", "return 1")
            self.assertFollows("data.lua", "return 1.5", *flags)

    def test_a_stamp_too_large_for_an_attribute(self):
        self.write("shot.anim", 'import "ext.lua" as ext\n' + SHOT)
        self.write("ext.lua", 'for i = 1, 200 do pcall(require, ("m"):rep(200) .. i) end return {}')
        self.assertFollows("m" * 200 + "7.lua", "return 1")
        self.assertIn("f/.0.png.stamp", self.files())


class LateFilesInSimulations(JobTest):
    def assertSimulatesAgain(self, script, name, contents):
        """The script prints how far a particle has gone, which doubles with the second contents."""
        self.write("shot.anim", script)
        distances = []
        for content in (contents[0], contents[0], contents[1]):
            self.write(name, content)
            distances.append(float(self.anim("run", "shot.anim").stdout))
        self.assertGreater(distances[0], 0)
        self.assertEqual(distances[1], distances[0])
        self.assertAlmostEqual(distances[2] / distances[0], 2, places=3)

    @staticmethod
    def pushed_by(force):
        return f"let world = Physics {{ gravity: (0, 0, 0), Particles {{ burst: 1, life: 9, force: {force} }} }}\n"

    STEP = 'let s = simulate(0, fn(s, t, dt) { if t > 0.5 { image("a.hdr", (0, 0)).x } else { 0 } })\n'
    PRINT = "print(points(at(world, 4.5))[0].x)"

    def test_image_in_a_late_step(self):
        self.assertSimulatesAgain(self.STEP + self.pushed_by("(s(time), 0, 0)") + self.PRINT, "a.hdr",
                                  (hdr(32), hdr(64)))

    def test_computed_require(self):
        self.write("ext.lua", 'return { push = function(t) return t > 0.5 and require("ga" .. "in") or 0 end }')
        self.assertSimulatesAgain('import "ext.lua" as ext\n' + self.pushed_by("(ext.push(@age), 0, 0)") + self.PRINT,
                                  "gain.lua", ("return 1", "return 2"))

    def test_frames_from_a_baked_simulation_depend_on_its_files(self):
        film = "Film { size: (8, 6), samples: 1, duration: 5s, fps: 1 }\n"
        self.write("shot.anim", film + self.STEP + self.pushed_by("(s(time), 0, 0)") + "world")
        self.write("a.hdr", hdr(32))
        self.anim("bake", "shot.anim")
        self.assertFollows("a.hdr", hdr(64))


class Stopping(JobTest):
    def start(self, script):
        job = subprocess.Popen([program(), self.write("shot.anim", script), "-o", "f/#.png"], cwd=self.folder,
                               env=environment())
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        deadline = time.monotonic() + 60
        while len(self.frames()) < 3 and job.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        return job

    def test_ctrl_c_keeps_finished_frames(self):
        job = self.start(LONG)
        job.send_signal(signal.SIGINT)
        self.assertEqual(job.wait(5), 130)
        count = len(self.frames())
        self.assertEqual(len(self.files()), count + 1)
        self.assertEqual(self.resume("--frames", f"0-{count}"), [count])

    def test_a_kill_leaves_whole_frames(self):
        job = self.start(LONG)
        job.kill()
        job.wait()
        for path in self.frames():
            png_chunks(path)
        self.assertEqual(self.resume("--frames", "0-1"), [])
        self.assertEqual([name for name in self.files() if name.endswith(".tmp")], [])

    def test_temporaries_of_other_machines_go_by_age(self):
        old, fresh, other = (self.write(f"f/{name}.tmp", "") for name in (".anim-a-1-0", ".anim-b-1-0", "mine"))
        for name in (old, other):
            os.utime(self.folder / name, (0, 0))
        self.write("shot.anim", SHOT)
        self.resume()
        self.assertEqual([name for name in self.files() if name.endswith(".tmp")], [fresh, other])

    def test_a_full_disk_leaves_the_older_frames(self):
        self.anim(self.write("shot.anim", SHOT), "-o", "f/#.pfm")
        names = self.files()
        self.anim("shot.anim", "-o", "f/#.pfm", "--size", "64x64", status=1,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
        self.assertEqual(self.files(), names)
        self.assertEqual(read_pfm(self.frames()[0]).size, (8, 6))
        self.assertEqual(self.resume(output="f/#.pfm"), [])
