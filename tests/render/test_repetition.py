"""Work that is saved or refused when a scene repeats itself."""

import support

VIEW = support.film(24, 1) + "Sky { color: 1 }\n"


class Repetition(support.AnimTest):
    def test_a_shared_group_is_framed_like_separate_ones(self):
        script = VIEW + """
            fn tree() { Group { for i in 0..5 { Sphere { translate: 4 * random3(i), color: 0 } } } }
            let shared = tree()
            for i in 0..30 { Group { translate: 9 * random3(i + 7), rotate: (0, 40 * i, 0), %s } }"""
        self.assertClose(self.render(script % "shared").mean(), self.render(script % "tree()").mean(), 0.004)

    def test_a_nested_crowd_is_framed_by_its_outermost_copies(self):
        script = VIEW + """
            let block = Box { size: 2, color: 0 }
            let speck = Instances { count: 300, on: Box { size: 0.1 }, Sphere { radius: 0.01 } }
            let filled = Group { block, Instances { count: 400, on: Box {}, speck } }
            Instances { count: 4, position: 9 * random3(@index), %s }"""
        self.assertClose(self.render(script % "filled").mean(), self.render(script % "block").mean(), 0.004)

    def test_crossings_count_against_the_triangle_limit(self):
        # Nearly all of this outline is covered many times, so it has few triangles for its crossings.
        self.write("knot.anim", """let turn = 100 * pi / 101
            print(bounds(Extrude { profile: for i in 0..101 { (cos(i * turn + 0.3), sin(i * turn + 0.3)) } }))""")
        self.anim("run", "knot.anim")
        refused = self.anim("run", "knot.anim", "--limit", "triangles=20000", status=1)
        self.assertIn("too many triangles", refused.stderr)
