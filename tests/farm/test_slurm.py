"""`anim farm` on the real Slurm that one_node.py starts: `make test-farm`."""

import os
import unittest

import farm_support


@unittest.skipUnless("ANIM_TEST_SLURM" in os.environ, "these jobs are not for your own cluster")
class RealSlurm(farm_support.FarmTest):
    def test_frames_are_those_of_a_local_run(self):
        self.folder /= "a 5%j \\ 'folder'"
        self.write("shot.anim", farm_support.SHOT)
        name, flags = farm_support.AWKWARD, ("-D", "shade=0.9", "-D", f"label={farm_support.AWKWARD}", "--seed", 3)
        self.farm("shot.anim", "-o", f"{name}/####.png", "--shards", 3, "--wait", *flags,
                  "--", "-p", "frames", "--export=NONE")
        self.assertSameAsLocal(name, *flags)
        self.assertEqual(self.log("render").count(name + "\n"), 3)
        self.assertIn("6 frames", self.log("finish"))

    def test_a_failed_task_is_reported(self):
        # Frame 4 has a folder of its own, and a file is in that folder's place.
        obstacle = self.folder / self.write("4", "")
        report = self.farm("shot.anim", "-o", "#/f.png", "--shards", 3, "--wait", status=1).stderr
        for text in (report, self.log("finish")):
            self.assertRegex(text, r"of 6 frames .*: (1,)?4")
        obstacle.unlink()
        self.follow_advice(report)
        self.assertEqual(len(list(self.folder.glob("?/f.png"))), 6)

    def test_a_refused_job_is_an_error(self):
        report = self.farm("shot.anim", "--", "--partition=absent", status=1).stderr
        self.assertIn("invalid partition", report)
        self.assertIn("did not accept", report)
