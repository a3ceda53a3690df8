"""Marker files, written here from known paths, and skeletons fitted to them."""

import math
import random
import re
import struct

import support

INTEL, DEC, MIPS = 84, 85, 86
ARM = """let arm = Joint { name: "a", Joint { name: "side", translate: (0, 0, 0.5) }
  Joint { name: "b", translate: (0, 1, 0), axis: (0, 0, 1), limits: (0, 100)
    Joint { name: "c", translate: (0, 1, 0) } } }
fn place(motion, joint, t) = at(locate(Rig { skeleton: motion.skeleton, motion: motion }, joint).translate, t)
"""


def arm_at(t):
    """The joints a, side, b and c of ARM as it travels, swings and bends."""
    swing, bend = 0.8 * math.sin(2 * t), 0.9 + 0.6 * math.sin(3 * t)
    b = (t - math.sin(swing), math.cos(swing), 0)
    return [(t, 0, 0), (t, 0, 0.5), b, (b[0] - math.sin(swing + bend), b[1] + math.cos(swing + bend), 0)]


def trc(names, frames, rate=10, units="mm"):
    """A frame is a list of points, with None for a gap."""
    rows = [["PathFileType", 4, "(X/Y/Z)", "take.trc"], ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
            [rate, rate, len(frames), len(names), units], ["Frame#", "Time", "\t\t\t".join(names)],
            ["", "", *(f"{axis}{i + 1}" for i in range(len(names)) for axis in "XYZ")], []]
    rows += [[i + 1, i / rate, *(x for p in frame for x in p or [""] * 3)] for i, frame in enumerate(frames)]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def c3d(frames, processor, scale):
    """Markers A and B at 10 frames a second, in centimetres, with three analog samples in each frame."""
    order = ">" if processor == MIPS else "<"

    def words(*numbers):
        return struct.pack(f"{order}{len(numbers)}h", *map(round, numbers))

    def real(number):
        packed = struct.pack(order + "f", number * 4 if processor == DEC else number)
        return packed[2:] + packed[:2] if processor == DEC else packed

    def entry(name, group, body):
        return struct.pack("bb", len(name), group) + name + words(len(body) + 3) + body + b"\0"

    header = b"\2\x50" + words(2, 3, 1, len(frames), 0) + real(scale) + words(3, 1) + real(10)
    parameters = bytes([1, 0x50, 1, processor]) + entry(b"LABELS", 1, b"\xff\2\4\2A   B   ")
    parameters += entry(b"POINT", -1, b"") + entry(b"UNITS", 1, b"\xff\1\2cm") + entry(b"RATE", 1, b"\4\0" + real(10))
    numbers = [x for frame in frames for part in [*((*p, 0) if p else (0, 0, 0, -1) for p in frame), (7, 7, 7)]
               for x in part]
    data = b"".join(map(real, numbers)) if scale < 0 else words(*(x / scale for x in numbers))
    return header.ljust(512, b"\0") + parameters.ljust(512, b"\0") + data


class Markers(support.AnimTest):
    def numbers(self, script):
        done = self.anim("check", self.write("s.anim", script))
        return [float(x) for x in re.findall(r"-?\d[\d.e+-]*", done.stdout)]

    def error(self, script):
        return self.anim("check", self.write("s.anim", script), status=1).stderr

    def assert_reads(self, content, metres):
        self.write("take", content)
        got = self.numbers('let m = load_markers("take")\nprint(at(m.A, 0.05), at(m.B, 0.1), at(m.B, 9))')
        self.assertClose(got, [x * metres for x in (1.5, -2, 3, 20, 5, -6.5, 30, 5, -6.5)], 1e-6)

    FRAMES = [[(1, -2, 3), (10, 5, -6.5)], [(2, -2, 3), None], [(3, -2, 3), (30, 5, -6.5)]]

    def test_trc_as_other_programs_save_it(self):
        text = trc("AB", self.FRAMES)
        for content in (text, "\ufeff" + text.replace("\n", "\t\t\r\n"), text.encode("utf-16"), text.rstrip(),
                        text.replace("\t", ","), text.replace("\t", ";").replace(".", ","),
                        re.sub(r"\t+\n", "\r", text), re.sub(r"([^\t\n]+)", r'"\1"', text),
                        re.sub(r"(?m)^2\t.*\n", r"\g<0>\g<0>", text),
                        text.replace("3\t\t\t\n", "3\tNaN\tNaN\tNaN\n").replace("\t", " ")):
            with self.subTest(content):
                self.assert_reads(content, 0.001)

    def test_c3d_of_every_processor_and_number(self):
        for processor in (INTEL, DEC, MIPS):
            for scale in (-0.5, 0.5):
                with self.subTest(processor=processor, scale=scale):
                    self.assert_reads(c3d(self.FRAMES, processor, scale), 0.01)

    def test_damage_is_located(self):
        text, binary = trc("AB", self.FRAMES), c3d(self.FRAMES, INTEL, -1)
        for content, message in ((text.replace("\t30\t", "\t3o\t"), "line 9: expected a number in column 6"),
                                 (text.replace("mm", "ells"), "line 3: expected Units"), ("", "line 1"),
                                 (text[:text.index("\t10\t5")], "line 7: the row is cut short"),
                                 (text.replace("\t30\t", "\t1,030\t"), "line 9: the numbers have both points and"),
                                 (text.replace("\t0.2\t", "\t0.05\t"), "line 9: the time goes back"),
                                 (binary[:-5], "after 2 of 3 frames"), (binary[:530], "offset 5"),
                                 (binary[:515] + b"\1" + binary[516:], "offset 515")):
            self.write("take", content)
            self.assertIn(message, self.error('load_markers("take")'))

    def test_random_damage_never_crashes(self):
        chance = random.Random(1)
        for whole in (trc("AB", self.FRAMES).encode(), c3d(self.FRAMES, DEC, -1)) * 10:
            damaged = bytearray(whole)
            for _ in range(3):
                damaged[(chance.choice((0, 512)) + chance.randrange(200)) % len(whole)] = chance.randrange(256)
            self.write("take", bytes(damaged))
            done = support.run_anim(["check", self.write("s.anim", 'let m = load_markers("take")')], self.folder)
            self.assertIn(done.returncode, (0, 1))

    def test_zeros_are_a_gap_unless_the_marker_passes_the_origin(self):
        self.write("take", trc("AB", [[(2, 0, 0), (-1, 0, 0)], [(0, 0, 0)] * 2, [(2.1, 0, 0), (3, 0, 0)]], units="m"))
        got = self.numbers('let m = load_markers("take")\nprint(at(m.A, 0.1).x, at(m.B, 0.1).x)')
        self.assertClose(got, [2.05, 0], 1e-6)

    def test_doubts_are_warnings(self):
        text = trc("AB", self.FRAMES)
        for content, message in ((text.replace("10\t10\t3", "20\t20\t3"), "DataRate, 20, but its times make that 10"),
                                 (text[:text.index("\t30\t")], "may be cut short")):
            self.write("take", content)
            self.assertIn(message, self.anim("check", self.write("s.anim", 'let m = load_markers("take")')).stderr)

    def test_a_wrong_frame_count_is_a_warning(self):
        self.write("take", trc("AB", self.FRAMES).replace("10\t3\t2", "10\t7\t2"))
        done = self.anim("check", self.write("s.anim", 'let m = load_markers("take")'))
        self.assertIn("NumFrames is 7, but there are 3", done.stderr)

    def worst_miss(self, frames, fit, names=("a", "side", "b", "c")):
        self.write("take", trc(names, frames, 100, "m"))
        got = self.numbers(ARM + f'let take = load_markers("take")\nlet fit = {fit}\n'
                           'for i in 1..20 { for j in ["a", "side", "b", "c"] { print(place(fit, j, i / 10)) } }')
        want = [p for i in range(1, 20) for p in arm_at(i / 10)]
        return max(math.dist(p, got[3 * i:3 * i + 3]) for i, p in enumerate(want))

    TAKE = [arm_at(i / 100) for i in range(201)]

    def test_a_clean_take_is_followed_closely(self):
        for fit in ("fit_skeleton(take, skeleton: arm)", "fit_skeleton(take)"):
            self.assertLess(self.worst_miss(self.TAKE, fit), 1e-3)

    def test_other_markers_place_a_joint_through_a_long_gap(self):
        frames = [[a, side, None if 30 < i < 170 else b, c] for i, (a, side, b, c) in enumerate(self.TAKE)]
        self.assertLess(self.worst_miss(frames, "fit_skeleton(take, skeleton: arm)"), 0.03)

    def test_noise_is_reduced(self):
        chance = random.Random(2)
        frames = [[[x + chance.gauss(0, 0.01) for x in p] for p in frame] for frame in self.TAKE]
        self.assertLess(self.worst_miss(frames, "fit_skeleton(take, skeleton: arm)"), 0.015)  # jitter is 0.017 RMS

    def test_map_goes_either_way_and_units_are_matched(self):
        frames = [[[x / 100 for x in p] for p in frame] for frame in self.TAKE]
        fit = 'fit_skeleton(take, skeleton: arm, map: { p: "a", b: "q", c: ["r"] })'
        self.assertLess(self.worst_miss(frames, fit, ("p", "side", "q", "r")), 2e-3)

    def test_offsets_of_markers_on_the_skin_are_learnt(self):
        def cluster(b, c):
            middle, across = [(p + q) / 2 for p, q in zip(b, c)], (c[1] - b[1], b[0] - c[0], 0)
            return [[m + k * x + z for m, x, z in zip(middle, across, (0, 0, lift))]
                    for k, lift in ((0.1, 0), (-0.1, 0.05), (0, -0.1))]
        frames = [[a, side, b, *cluster(b, c)] for a, side, b, c in self.TAKE]
        fit = 'fit_skeleton(take, skeleton: arm, map: { b: ["p", "q", "r"] })'
        self.assertLess(self.worst_miss(frames, fit, ("a", "side", "b", "p", "q", "r")), 0.02)

    def test_signals_serve_as_markers_and_hinges_keep_their_limits(self):
        got = self.numbers(ARM + """let points = { a: (0, 0, 0), b: (0, 1, 0)
  c: (0, 1, 0) + rotate_z(60 * time) * (0, 1, 0) }
let fit = fit_skeleton(points, skeleton: arm, duration: 2.5)
print(fit.duration, place(fit, "c", 1.5), distance(place(fit, "a", 2.5), place(fit, "c", 2.5)))""")
        self.assertClose(got, [2.5, -1, 1, 0, 2 * math.cos(math.radians(50))], 2e-3)

    def test_mistakes_are_named(self):
        for arguments, message in (("{ z: (0, 0, 0) }, skeleton: arm", "no marker is named like a joint"),
                                   ('{ tip: (0, 0, 0) }, skeleton: arm, map: { tipp: "c" }', "did you mean `tip`"),
                                   ("{ a: 1 }", "must be a vec3"), ("{ a: @pos }", "nothing but time")):
            self.assertIn(message, self.error(ARM + f"fit_skeleton({arguments})"))
