"""`anim farm`, with a mock of sbatch. tests/farm/ has the real one."""

import json
import os
import random
import shutil
import subprocess
import sys
import unittest

import farm_support
from farm_support import AWKWARD

# Runs each job at once and, like the real one, exits with 0 whatever becomes of it.
SBATCH = r"""
import json, os, re, subprocess, sys
script = sys.stdin.buffer.read().decode()
with open("calls", "a+") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
    calls.seek(0)
    job = 100 + len(calls.readlines())
if "\r\n" in script or os.environ.get("REFUSE") == str(job):
    sys.exit("sbatch: error: no")
print(f"Welcome\n{job};cluster", flush=True)
directives = dict(re.findall(r"#SBATCH --(\S+?)=(.*)", script.split("\nset ")[0]))
for task in range(int(directives.get("array", "0-0")[2:]) + 1):
    if os.environ.get("LOSE") in (f"{job}_{task}", "all"):
        continue
    with open(re.sub("%[jA]", str(job), directives["output"]).replace("%a", str(task)), "w") as log:
        subprocess.run(["/bin/sh", "-c", script], cwd="/", stdout=log, stderr=log,
                       env={"PATH": os.environ["PATH"], "SLURM_ARRAY_TASK_ID": str(task), "SLURM_CPUS_ON_NODE": "1",
                            "SLURM_JOB_ID": str(job), "SLURM_ARRAY_JOB_ID": str(job)})
"""


class Farm(farm_support.FarmTest):
    def setUp(self):
        super().setUp()
        (self.folder / self.write("bin/sbatch", f"#!{sys.executable} -S\n{SBATCH}")).chmod(0o755)
        self.env = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def calls(self):
        return [json.loads(line) for line in self.read("calls").splitlines()]

    def test_dry_run_prints_three_scripts_and_changes_nothing(self):
        before = self.files()
        text = self.farm("shot.anim", "-o", "f/####.png", "--dry-run", "--threads", 3, "-Dshade=1", "--draft").stdout
        bake, render, finish = text.split("#!/bin/sh\n")[1:]
        self.assertIn(" bake shot.anim --threads=3 --define=shade=1\n", bake)
        for part in ("#SBATCH --array=0-5\n", "#SBATCH --cpus-per-task=3\n", "--draft", "--resume", "--shard="):
            self.assertIn(part, render)
        self.assertIn("--finish", finish)
        self.assertEqual(self.files(), before)

    def test_a_shell_reads_any_text_back(self):
        chance = random.Random(1)
        letters = "'\"\\$`(){}[]*?~#!&|;<>=%, \t\r\naé"
        words = ["-J", *("".join(chance.choices(letters, k=chance.randrange(8))) for _ in range(300))]
        with open(self.folder / "scripts", "wb") as scripts:
            self.farm("shot.anim", "--dry-run", "--", *words, stdout=scripts)
        quoted = self.read("scripts").split(b" --finish -- ")[1]
        heard = subprocess.run([b"/bin/sh", b"-c", b"printf '%s\\0' " + quoted], cwd=self.folder, capture_output=True)
        self.assertEqual(heard.stdout.decode().split("\0")[:-1], words)
        self.assertNotIn(b"\r\n", quoted)

    def test_jobs_are_chained_and_get_the_options(self):
        self.env["LOSE"] = "all"
        done = self.farm("shot.anim", "--", "-p", "big", f"--comment={AWKWARD}")
        common = ["--parsable", "-p", "big", f"--comment={AWKWARD}"]
        self.assertEqual(self.calls(),
                         [common, [*common, "--dependency=afterany:101"], [*common, "--dependency=afterany:102"]])
        self.assertEqual(done.stdout, "bake: job 101\nrender: job 102\nfinish: job 103\n")

    def test_flags_and_awkward_names_carry_through(self):
        self.folder /= AWKWARD
        self.write("shot.anim", farm_support.SHOT)
        flags = ("-D", f"label={AWKWARD}", "-Dshade=0.9", "--size=10x8", "--samples", 3, "--seed", 7, "--frames=0-2,5")
        self.farm(self.write(f"{AWKWARD}.anim", farm_support.SHOT), "-o", f"{AWKWARD}/%04d.png", "--shards", 2,
                  "--wait", *flags)
        self.assertSameAsLocal(AWKWARD, *flags)
        self.assertIn(AWKWARD + "\n", self.log("bake"))
        self.assertIn("(4 frames)", self.log("finish"))
        self.assertEqual({"x", "y"} & set(self.files()), set())

    def test_a_lost_task_is_reported_with_the_command_that_finishes(self):
        self.env["LOSE"] = "102_1"
        report = self.farm("shot.anim", "-o", f"{AWKWARD[:20]}/####.png", "--shards", 3, "--wait", "-Dshade=0.1",
                           "--", "-p", "big", status=1).stderr
        for text in (report, self.log("finish")):
            self.assertIn("2 of 6 frames", text)
            self.assertIn(" -- -p big", text)
        kept = {path: path.stat().st_ino for path in (self.folder / AWKWARD[:20]).glob("*.png")}
        self.follow_advice(report)
        self.assertSameAsLocal(AWKWARD[:20], "-Dshade=0.1")
        self.assertEqual([path.stat().st_ino for path in kept], list(kept.values()))

    def test_finish_knows_stale_and_broken_frames(self):
        self.anim("render", "shot.anim", "--resume")
        self.farm("shot.anim", "--finish")
        self.anim("render", "shot.anim", "--frames", "1-2", "-Dshade=0")
        self.write("shot/0005.png", self.read("shot/0005.png")[:-20])
        self.assertRegex(self.farm("shot.anim", "--finish", status=1).stderr, r"3 of 6 frames .*: 1-2,5\n")

    @unittest.skipUnless(shutil.which("ffmpeg"), "needs ffmpeg")
    def test_video(self):
        self.env["LOSE"] = "102_0"
        arguments = ("shot.anim", "-o", "a film.mp4", "--shards", 2, "--wait")
        self.farm(*arguments, status=1)
        self.assertNotIn("a film.mp4", self.files())
        self.write("a film.mp4", "an earlier run's")
        self.env["LOSE"] = "106_0"
        report = self.farm(*arguments, status=1).stderr
        self.assertIn("did not write `a film.mp4`", report)
        self.follow_advice(report)
        self.assertEqual(self.read("a film.mp4")[4:8], b"ftyp")
        self.assertSameAsLocal("a film.mp4.frames")

    def test_missing_sbatch(self):
        self.env["PATH"] = str(self.folder / "nothing")
        self.assertIn("`sbatch` is not on the PATH", self.farm("shot.anim", status=1).stderr)
        self.assertFalse((self.folder / "farm-logs").exists())

    def test_a_refused_job_names_those_already_queued(self):
        self.env.update(REFUSE="103", LOSE="all")
        report = self.farm("shot.anim", status=1).stderr
        self.assertIn("sbatch: error: no", report)
        self.assertIn("`scancel 101 102`", report)

    def test_mistakes_are_found_before_anything_is_submitted(self):
        self.write("bad.anim", "Sphere { radius: nothing }")
        for arguments, status, message in (
            ("bad.anim", 1, "bad.anim:1:"), ("-", 1, "file"), ("shot.anim -o one.png", 1, "one file"),
            ("shot.anim -o f#.txt", 1, "must end in"), ("shot.anim --frames 9", 1, "no frame 9"),
            ("shot.anim --time 1", 1, "`--time`"), ("shot.anim --stats s.json", 1, "`--stats`"),
            ("shot.anim --frames 1 -o -", 1, "standard output"), ("shot.anim --shards 0", 2, "`--shards` needs"),
            ("shot.anim -- --array=1-2", 1, "--shards"), ("shot.anim -- -D shade=1", 1, "before `--`"),
            ("shot.anim -- job.sh", 1, "`job.sh`"), ("shot.anim --finish --dry-run", 1, "together"),
        ):
            self.assertIn(message, self.farm(*arguments.split(), status=status).stderr)
        self.assertNotIn("calls", self.files())
