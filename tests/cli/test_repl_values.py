"""How values print at the prompt."""

import math
import random
import re

from support import PROJECT, AnimTest


def dots(lines):
    """The (x, y) of every Braille dot to the right of a graph's axis, from the top left."""
    places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
    return {(2 * column + x, 4 * row + y)
            for row, line in enumerate(lines) for column, cell in enumerate(re.split("[┤│]", line)[1])
            for bit, (x, y) in enumerate(places) if cell != " " and (ord(cell) - 0x2800) >> bit & 1}


class Values(AnimTest):
    def shown(self, *entries):
        done = self.anim("repl", stdin="\n".join(entries) + "\n")
        self.assertEqual(done.stderr, "")
        return done.stdout.splitlines()

    def test_a_quat_gives_back_its_axis_and_angle(self):
        chance = random.Random(8)
        turns = [([chance.uniform(-1, 1) for _ in range(3)], chance.uniform(1, 179)) for _ in range(20)]
        lines = self.shown(*(f"axis_angle({tuple(axis)}, {angle})" for axis, angle in turns))
        self.assertEqual(len(lines), 40)
        for (axis, angle), line in zip(turns, lines[1::2]):
            figures = [float(figure) for figure in re.findall(r"-?\d[\d.e-]*", line)]
            self.assertClose(figures, [angle] + [part / math.hypot(*axis) for part in axis], 1e-3)

    def test_quats_that_are_no_plain_turn(self):
        self.assertEqual(self.shown("quat(2, 0, 0, 0)", "quat(0, 0, 0, 0)"),
                         ["quat(2, 0, 0, 0)", "  no turn, with length 2", "quat(0, 0, 0, 0)"])

    def test_a_transform_is_in_parts_unless_they_would_mislead(self):
        self.assertEqual(self.shown("transform((1, 2, 3), rotate_y(90), 2)"), [
            "transform", "  translate: (1, 2, 3)", "  rotate: 90 degrees about the axis (0, 1, 0)",
            "  scale: (2, 2, 2)"])
        self.assertIn("  y: (1, 1, 0)", self.shown("matrix((1, 0, 0), (1, 1, 0), (0, 0, 1))"))

    def test_the_graph_of_a_ramp_is_a_diagonal_that_ends_with_its_keys(self):
        title, *rows, axis = self.shown("keys { 0s: 3, 7s: 10 }")
        self.assertEqual(title, "<number signal of time>")
        self.assertEqual([rows[0].split()[0], rows[-1].split()[0], *axis.split()], ["10", "3", "0", "s", "7", "s"])
        drawn = dots(rows)
        width = 1 + max(x for x, _ in drawn)
        self.assertEqual({x for x, _ in drawn}, set(range(width)))
        for x, y in drawn:
            self.assertAlmostEqual(19 - y, 19 * x / width, delta=0.51)

    def test_other_signals(self):
        self.assertEqual(self.shown("@pos * time"), ["<vec3 signal of time and @pos>"])
        text = "\n".join(self.shown("(time, 5)", "time > 1", "sqrt(-1 - time)",
                                    "transform(rotate: rotate_y(10 * time))"))
        for wanted in (r"x +4 ┤", r"y +5 ┤ throughout", "true ┤", "not finite", r"degrees +40 ┤"):
            self.assertRegex(text, wanted)

    def test_a_node_is_a_tree(self):
        lines = self.shown("node Post(h = 2) { Box { size: h } }", 'Group { name: "a", Post {}, Sphere {} }')
        self.assertEqual(lines, ['Group { name: "a" }', "├─ Post { h: 2 }", "│  └─ Box { size: 2 }", "└─ Sphere {}"])

    def test_long_things_are_cut_short_and_counted(self):
        cases = {
            "0..100000": "100000 items",
            "for i in 0..100 { (i, i) }": "88 more, of 100",
            "Group { for i in 0..100 { Box {} } }": "88 more",
            'join(for i in 0..1000 { "é" }, "")': "1000 characters",
            "derive(lsystem { axiom F; F -> FF }, 12)": "a word of 4096 modules",
            "fn twice(n) = if n == 0 { Box {} } else { let a = twice(n - 1); Group { a, a } }\ntwice(18)": "more",
        }
        for entry, wanted in cases.items():
            text = "\n".join(self.shown(entry))
            self.assertIn(wanted, text)
            self.assertLess(len(text), 3000)

    def test_a_function_has_its_parameters(self):
        self.assertEqual(self.shown("fn f(a, # first\n  b = (1, 2)) = a", "f", "(fn(x) { x })", "rotate_x", '"a"'), [
            "fn f(a, b = (1, 2))", "fn(x)", "fn rotate_x(degrees: number) -> quat", '"a"'])

    def test_a_motion_has_its_joints(self):
        self.assertIn("  joints: hip, knee", self.shown("layer({ hip: rotate_x(time) }, { knee: rotate_x(5) })"))

    def test_every_library_function_has_help(self):
        names = [f"{path.stem}.{name}" for path in sorted((PROJECT / "stdlib").iterdir()) if path.stem != "show"
                 for name in re.findall(r"^#.*\n(?:fn|node) ([A-Za-z]\w*)", path.read_text(), re.MULTILINE)]
        text = " ".join(self.shown(*(f":doc {name}" for name in names)))
        self.assertEqual(text.count("`stdlib/"), len(names))
