"""What all simulations share: where members may stand, and how a Physics is placed, copied and retimed."""

from support import AnimTest

FALL = "let world = Physics { Body { translate: (0, 10, 0), Box { size: 1 } } }\n"


class Membership(AnimTest):
    def refusal(self, script):
        self.write("scene.anim", script)
        return self.anim("check", "scene.anim", status=1).stderr

    def test_a_member_needs_a_physics(self):
        self.assertIn("scene.anim:1:9: error: `Collider` must be inside a `Physics`",
                      self.refusal("Group { Collider { visible: false, Box {} } }"))

    def test_so_does_one_from_per_frame(self):
        self.assertIn("must be inside a `Physics`", self.refusal("per_frame(fn(t) { Collider { Box {} } })"))

    def test_one_body_cannot_be_stopped(self):
        self.assertIn("cannot stop the clock of one Body", self.refusal("Physics { at(Body { Box {} }, 1) }"))


class Playback(AnimTest):
    def lowest(self, *nodes):
        self.write("scene.anim", FALL + "".join(f"print(bounds({node}).min.y)\n" for node in nodes))
        return [float(line) for line in self.anim("run", "scene.anim").stdout.split()]

    def test_what_is_above_changes_only_the_picture(self):
        fallen = 9.5 - 9.81 / 2
        heights = self.lowest("at(at(world, time / 4), 4)", "at(Group { scale: 2, world }, 1)",
                              "at(Group { translate: (0, 1, 0), deform: @pos * 3, detail: 1, world }, 1)",
                              "at(Instances { count: 2, position: (0, -7 * @index, 0), delay: @index, world }, 2)",
                              "at(Instances { count: 2, position: (0, -70 * @index, 0), delay: @index, world }, 2)")
        for got, want in zip(heights, [fallen, 2 * fallen, 3 * fallen + 1, 9.5 - 2 * 9.81, fallen - 70], strict=True):
            self.assertAlmostEqual(got, want, delta=0.07)  # a step's worth of error, scaled by up to 3

    def test_check_does_not_simulate_the_frames(self):
        self.write("scene.anim", "Film { duration: 4, fps: 1 }\n"
                                 "Physics { Body { force: (sqrt(2 - time), 0, 0), Box {} } }")
        self.anim("check", "scene.anim")
        self.anim("render", "scene.anim", "--time", "3", "--size", "4x4", "-o", "out.png", status=1)

    def test_check_answers_the_script_truly(self):
        self.write("scene.anim", FALL + "assert(bounds(at(world, 1)).min.y < 5)")
        self.anim("check", "scene.anim")
