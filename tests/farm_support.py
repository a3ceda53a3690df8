"""What the tests of `anim farm` share, whether sbatch is a mock or the real one."""

import subprocess

import support

# Six frames, each different, of a simulation and a parameter.
SHOT = """param shade = 0.5
param label = "plain"
print(label)
Film { size: (16, 12), samples: 2, fps: 6, duration: 1s }
Camera {}
Sky { color: (shade, time, 0.2) }
let height = simulate(0, fn(y, t, dt) { y + dt })
Sphere { translate: (0, height(time), 0) }
"""
AWKWARD = "it's \"a\" $(touch x) `touch y` $HOME; 5%j \\ *\n#SBATCH --hold\r\nend"


class FarmTest(support.AnimTest):
    env = {}

    def setUp(self):
        super().setUp()
        self.write("shot.anim", SHOT)

    def farm(self, *arguments, **options):
        return self.anim("farm", *arguments, env=self.env, **options)

    def frames(self, folder):
        return {path.name: path.read_bytes() for path in (self.folder / folder).glob("*.png")}

    def assertSameAsLocal(self, folder, *flags):
        self.anim("render", "shot.anim", "-o", "local/####.png", *flags)
        self.assertTrue(self.frames("local"))
        self.assertEqual(self.frames(folder), self.frames("local"))

    def log(self, step):
        return "".join(path.read_bytes().decode() for path in sorted(self.folder.glob(f"farm-logs/{step}-*.log")))

    def follow_advice(self, report):
        """Runs the command that a report ends with, as someone would who pasted it into a shell."""
        command = report.split("finishes the work: ")[1]
        done = subprocess.run(["/bin/sh", "-c", command], cwd=self.folder, env=support.environment(**self.env),
                              capture_output=True, text=True, timeout=support.TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr)
