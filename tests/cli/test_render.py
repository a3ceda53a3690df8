"""The render command: which frames, to which files, with which settings."""

import json
import random
import resource

import support

STILL = "Film { size: (16, 10), samples: 2 }\nSphere {}\n"
# Every pixel of a frame holds its time.
CLOCK = support.film((4, 2), 1, "duration: 3s, fps: 4") + "Camera {}\nSky { color: time }\n"


class Names(support.AnimTest):
    def test_default_for_a_still(self):
        done = self.anim(self.write("shots/take #2.anim", STILL))
        self.assertEqual((done.stdout, done.stderr), ("take #2.png\n", ""))
        self.assertEqual(support.read_png(self.folder / "take #2.png").size, (16, 10))
        self.assertIn("sRGB", support.png_chunks(self.folder / "take #2.png"))

    def test_default_for_an_animation(self):
        self.assertEqual(self.anim("render", self.write("a#.anim", CLOCK)).stdout, "a#/####.png (12 frames)\n")
        self.assertEqual(self.files(), ["a#.anim"] + [f"a#/{frame:04}.png" for frame in range(12)])

    def test_defaults_for_one_frame(self):
        self.assertEqual(self.anim(self.write("a.anim", CLOCK), "--frames", 3).stdout, "a/0003.png\n")
        self.assertEqual(self.anim("a.anim", "--time", 1).stdout, "a.png\n")
        self.assertEqual(self.anim("-", stdin=STILL).stdout, "scene.png\n")

    def test_patterns(self):
        self.write("a.anim", CLOCK)
        for pattern, name in (("x/y/#.png", "x/y/11.png"), ("f_###.PNG", "f_011.PNG"), ("%05d.pfm", "00011.pfm"),
                              ("%d.png", "11.png"), ("#1/%s%n###.png", "#1/%s%n011.png"), ("##/a.png", "11/a.png")):
            self.assertEqual(self.anim("a.anim", "--frames", 11, "-o", pattern).stdout, name + "\n")
            self.assertIn(name, self.files())

    def test_signs_in_names_that_are_not_the_frame(self):
        self.write("take#1/a.anim", CLOCK)
        for pattern, name in (("take#1/a.png",) * 2, ("100%done.png",) * 2, ("f_###_#2.png", "f_011_#2.png")):
            self.assertEqual(self.anim("take#1/a.anim", "--frames", 11, "-o", pattern).stdout, name + "\n")

    def test_a_picture_that_the_script_reads_is_not_overwritten(self):
        self.anim(self.write("wood.anim", STILL))
        texture = self.read("wood.png")
        self.write("wood.anim", 'Film { size: 8, duration: 0.1s }\nSphere { color: image("wood.png") }')
        for command in (["wood.anim", "--time", 0], ["sheet", "wood.anim", "-o", "./wood.png"],
                        ["plot", "wood.anim", "time", "-o", "wood.png"]):
            self.assertIn("which the script reads", self.anim(*command, status=1).stderr)
            self.assertEqual(self.read("wood.png"), texture)

    def test_standard_output_gets_only_the_picture(self):
        self.anim(self.write("a.anim", STILL + "print(5)"))
        for target in ("-", "/dev/stdout"):
            with open(self.folder / "piped", "wb") as piped:
                self.assertEqual(self.anim("a.anim", "-o", target, stdout=piped).stderr, "5\n")
            self.assertEqual(self.read("piped"), self.read("a.png"))


class Frames(support.AnimTest):
    def test_any_list_gives_its_frames_at_their_times(self):
        self.write("a.anim", CLOCK)
        chance = random.Random(1)
        for trial in range(5):
            ranges = [sorted((chance.randrange(12), chance.randrange(12))) for _ in range(2)]
            single = chance.randrange(12)
            wanted = {single}.union(*(range(first, last + 1) for first, last in ranges))
            text = ",".join([f"{first}-{last}" for first, last in ranges] + [str(single)])
            done = self.anim("a.anim", "--frames", text, "-o", f"{trial}/#.pfm", "--stats", "-")
            self.assertEqual(json.loads(done.stdout)["frames"], len(wanted))
            times = {int(path.stem): support.read_pfm(path).at(0, 0)[0] for path in self.folder.glob(f"{trial}/*")}
            self.assertEqual(times, {frame: frame / 4 for frame in wanted})

    def test_time_between_frames(self):
        self.assertClose(self.render(CLOCK, "--time", "0.3s").mean(), 0.3, 1e-6)

    def test_past_the_end(self):
        self.assertIn("the last is 11", self.anim(self.write("a.anim", CLOCK), "--frames", "9-12", status=1).stderr)
        self.assertEqual(self.files(), ["a.anim"])

    def test_threads_change_nothing(self):
        self.write("a.anim", STILL + "Film { duration: 1s, fps: 4 }\nBox { translate: (time, 0, 1) }")
        for threads in (1, 3):
            self.anim("a.anim", "--threads", threads, "-o", f"{threads}/#.png")
        frames = [self.read(f"1/{frame}.png") for frame in range(4)]
        self.assertEqual([self.read(f"3/{frame}.png") for frame in range(4)], frames)
        self.assertEqual(len(set(frames)), 4)


class Settings(support.AnimTest):
    def test_flags_equal_film_properties(self):
        plain = self.render(STILL).rows
        for flags, settings in (("--size 5x7", "size: (5, 7)"), ("--samples 3", "samples: 3"), ("--seed 9", "seed: 9")):
            flagged = self.render(STILL, *flags.split()).rows
            self.assertEqual(flagged, self.render(STILL + f"Film {{ {settings} }}").rows)
            self.assertNotEqual(flagged, plain)

    def test_draft(self):
        self.assertEqual(self.render("Film { size: (17, 10) }\nBox {}", "--draft").rows,
                         self.render("Film { size: (9, 5), samples: 4, bounces: 1 }\nBox {}").rows)
        self.assertEqual(self.render(STILL, "--draft", "--size", "6x6").size, (6, 6))

    def test_size_is_limited(self):
        done = self.anim(self.write("a.anim", STILL), "--size", "100000x100000", status=1)
        self.assertIn("--limit pixels=", done.stderr)

    def test_stats(self):
        self.anim(self.write("a.anim", STILL), "--stats", "logs/stats.json")
        stats = json.loads(self.read("logs/stats.json"))
        self.assertEqual(list(stats), ["frames", "script_seconds", "build_seconds", "embree_seconds", "render_seconds",
                                       "rays", "peak_bytes"])
        self.assertEqual(stats["frames"], 1)
        self.assertGreaterEqual(stats["rays"], 16 * 10 * 2)
        self.assertGreater(stats["peak_bytes"], 1e6)
        self.assertGreater(stats["render_seconds"], 0)

    def test_stats_give_embrees_share_of_the_build(self):
        self.anim(self.write("a.anim", STILL + "Torus {}"), "--stats", "stats.json")
        stats = json.loads(self.read("stats.json"))
        self.assertTrue(0 < stats["embree_seconds"] < stats["build_seconds"], stats)

    def test_nan_is_one_warning(self):
        self.write("a.anim", "Film { size: (8, 8), samples: 1, duration: 1s }\nSphere { color: sqrt(@pos.x - 9) }")
        stderr = self.anim("a.anim").stderr
        self.assertRegex(stderr, r"a\.anim:2:\d+: warning: .*NaN")
        self.assertEqual(stderr.count("warning:"), 1)


class Faults(support.AnimTest):
    def test_bad_paths_are_found_before_rendering(self):
        self.write("a.anim", CLOCK + "Film { size: (4000, 4000), samples: 1e6 }\nBox {}")  # would never finish
        self.write("taken/5.png/x", "")
        before = self.files()
        for flags, message in (("-o one.png", "one_####.png"), ("-o #.xyz", ".png, .exr or .pfm"),
                               ("-o a.anim/#.png", "Not a directory"), ("-o taken", "taken/####.png"),
                               ("-o new/", "new/####.png"), ("-o taken/#.png", "taken/5.png"),
                               ("--stats taken", "Is a directory"), ("--stats ./a.anim", "overwrite")):
            self.assertIn(message, self.anim("a.anim", *flags.split(), status=1).stderr)
        self.assertEqual(self.files(), before)

    def test_bad_input_leaves_old_frames(self):
        self.write("a/0000.png", "precious")
        for mistake in ("nope", "Box { translate: (sqrt(2 - time), 0, 0) }"):
            self.assertEqual(self.anim(self.write("a.anim", CLOCK + mistake), status=1).stdout, "")
            self.assertEqual((self.files(), self.read("a/0000.png")), (["a.anim", "a/0000.png"], b"precious"))

    def test_running_out_of_room(self):
        def cap_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.write("a.anim", STILL + "Film { size: (120, 90), duration: 1s }")
        for threads, extension in ((1, "png"), (2, "png"), (2, "pfm")):
            old = self.write(f"0.{extension}", "precious")
            before = self.files()
            done = self.anim("a.anim", "-o", f"#.{extension}", "--threads", threads, status=1, preexec_fn=cap_files)
            self.assertEqual(done.stderr.count(f"cannot write `{old}`: File too large"), 1)
            self.assertEqual((self.files(), self.read(old)), (before, b"precious"))
