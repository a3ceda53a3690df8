"""The geometry of OBJ, PLY, STL, FBX and Collada files: clean, as other programs write them, and damaged."""

import random
import re

import support
from mesh_files import binary_fbx, binary_stl, collada, fbx_records, obj, ply, text_fbx, text_stl

# A pyramid whose top is off centre, so that swapped axes show.
PYRAMID = ([(0, 0, 0), (2, 0, 0), (2, 0, 4), (0, 0, 4), (0.5, 1.5, 1)],
           [(0, 1, 2, 3), (1, 0, 4), (2, 1, 4), (3, 2, 4), (0, 3, 4)])
# Triangles, bounds, and the distance and normal at which a ray from above meets the face x + y = 2.
MEASURES = [6, 0, 0, 0, 2, 1.5, 4, 4.5, 0.5 ** 0.5, 0.5 ** 0.5, 0]
MEASURE = """fn measure(model) {
  let hit = raycast(model, (1.5, 5, 2), (0, -1, 0))
  print(count(model).triangles, bounds(model).min, bounds(model).max, hit.distance, hit.normal)
}
"""
OBJ, PLY, STL = obj(*PYRAMID), ply(*PYRAMID), text_stl(*PYRAMID)
DAE, FBX = collada(*PYRAMID), fbx_records(*PYRAMID)


def as_saved(text):
    windows = text.replace("\n", "\r\n")
    return [text, windows, text.replace("\n", "\r"), text.rstrip(), "\ufeff" + windows, windows + "\x1a",
            ("\ufeff" + windows).encode("utf-16-le"), ("\ufeff" + text).encode("utf-16-be"), text.encode("utf-16-le"),
            text.replace(" ", " \t").replace("\n", " \n\n")]


class MeshFiles(support.AnimTest):
    def numbers(self, script):
        done = self.anim("run", self.write("a.anim", script))
        self.assertEqual(done.stderr, "")
        return [[float(x) for x in re.findall(r"-?\d[\d.e+-]*", line)] for line in done.stdout.splitlines()]

    def assertPyramids(self, extension, contents):
        names = [self.write(f"{i}{extension}", content) for i, content in enumerate(contents)]
        rows = self.numbers(MEASURE + "".join(f'measure(Model {{ file: "{name}" }})\n' for name in names))
        self.assertEqual(len(rows), len(names))
        for name, row in zip(names, rows):
            with self.subTest(name):
                self.assertClose(row, MEASURES, 1e-4)

    def complaint(self, name, content, *flags, status=1):
        self.write(name, content)
        script = self.write("a.anim", f'print(count(Model {{ file: "{name}" }}))')
        first_line = self.anim("run", script, *flags, status=status).stderr.partition("\n")[0]
        self.assertRegex(first_line, r"^a\.anim:1:\d+: ")
        return first_line

    def test_obj(self):
        def corners(form):
            return re.sub(r"(?m)^f.*", lambda face: re.sub(r"\d", form, face[0]), "vt 0 0\n" + OBJ)

        lines = OBJ.splitlines(keepends=True)
        self.assertPyramids(".obj", as_saved(OBJ) + [
            obj(*PYRAMID, first=-5), corners(r"\g<0>/1"), corners(r"\g<0>//"), "".join(lines[5:] + lines[:5]),
            OBJ.replace("f 1 2", "f 1 \\\r\n 2"), OBJ.replace("\n", " # note\n"), OBJ.replace("1.5", "+15.0E-001"),
            b"# W\xfcrfel\no W\xfcrfel\n" + OBJ.encode(), OBJ + "v 9 9 9\nl 1 6\n",
            re.sub(r"(?m)^v.*", r"\g<0> 1.0", OBJ), "vn -1.#IND00 nan -nan(ind)\n" + corners(r"\g<0>/1/1")])

    def test_obj_objects_are_named_and_count_back_from_their_own_vertices(self):
        points, faces = PYRAMID
        beside = [(x + 10, y, z) for x, y, z in points]
        self.write("m.obj", f"o left\n{obj(points, faces, -5)}o right one\n{obj(beside, faces, -5)}")
        self.assertEqual(self.numbers("""let model = Model { file: "m.obj" }
            assert(raycast(model, (1, 5, 1), (0, -1, 0)).name == "left")
            assert(raycast(model, (11, 5, 1), (0, -1, 0)).name == "right one")
            print(count(model).triangles)"""), [[12]])

    def test_a_concave_face_keeps_its_notch(self):
        dart = [(0, 0, 0), (2, 3, 0), (4, 0, 0), (2, 4, 0)], [(0, 1, 2, 3)]
        for name, content in (("m.obj", obj(*dart)), ("m.ply", ply(*dart))):
            self.assertEqual(self.numbers(f"""let model = Model {{ file: "{self.write(name, content)}" }}
                assert(raycast(model, (2, 1, 5), (0, 0, -1)) == nil)
                print(raycast(model, (2.1, 3.4, 5), (0, 0, -1)).distance)"""), [[5]])

    def test_ply(self):
        binary = [ply(*PYRAMID, order, color, real)
                  for order in "<>" for color, real in (((), "float"), ((10, 13, 26), "double"))]
        header, body = binary[0].split(b"end_header\n")
        self.assertPyramids(".ply", as_saved(PLY) + binary + [
            header.replace(b"\n", b"\r\n") + b"end_header\r\n" + body, binary[0] + b"\n",
            PLY.replace("vertex_indices", "vertex_index").replace("float", "float32").replace("uchar", "uint8"),
            PLY.replace("end_header", "element edge 1\nproperty int a\nproperty int b\nend_header") + "0 1\n"])

    def test_stl(self):
        points, faces = PYRAMID
        headers = b"", b"solid part", b"solid part\nfacet normal".ljust(80), b"ply", b"{"
        self.assertPyramids(".STL", as_saved(STL) + [binary_stl(*PYRAMID, header) for header in headers] + [
            STL.upper(), text_stl(*PYRAMID, name=""), text_stl(points, faces[:2]) + text_stl(points, faces[2:])])

    def test_the_content_tells_the_format(self):
        texts = [form for text in ("# made by hand\n" + OBJ, PLY, STL) for form in (text, text.encode("utf-16"))]
        self.assertPyramids(".txt", texts + [binary_stl(*PYRAMID)])

    def test_collada(self):
        points, faces = PYRAMID
        in_centimetres = [(100 * x, -100 * z, 100 * y) for x, y, z in points]
        self.assertPyramids(".dae", [
            DAE.replace("\n", "\r\n").encode("utf-16"), collada(in_centimetres, faces, up="Z_UP", metres=0.01),
            collada([(x - 7, y, z) for x, y, z in points], faces, translate=(7, 0, 0))])

    def test_fbx(self):
        points, faces = PYRAMID
        moved = fbx_records([(x - 7, y, z) for x, y, z in points], faces, translate=(7, 0, 0))
        self.assertPyramids(".fbx", [binary_fbx(moved), "\ufeff" + text_fbx(FBX).replace("\n", "\r\n")])

    def test_mistakes_are_explained(self):
        self.write("bad.mtl", "newmtl a\nKd red\n")
        for name, content, message in (
                ("m.obj", OBJ + "f 1 2 90\n", "line 11: a face uses vertex 90, but there are 5"),
                ("m.obj", OBJ + "f 1 2 -6\n", "line 11: a face uses vertex -6"),
                ("m.obj", obj(*PYRAMID, first=0), "line 6: .*count from 1"),
                ("m.obj", OBJ.replace(".", ","), "line 5: `0,5` has a decimal comma"),
                ("m.obj", OBJ.replace("1.5", "nan"), "line 5: expected a finite number"),
                ("m.obj", "mtllib bad.mtl\n" + OBJ, 'bad.mtl", line 2: expected a number'),
                ("m.obj", "", "empty"),
                ("m.obj", OBJ + "g a" + "\0" * 20 + "\n", "line 11: .*bytes that are not text"),
                ("m.gltf", '{"asset": {"version": "2.0"}}'.encode("utf-16"), "UTF-16"),
                ("m.obj", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
                ("m.obj", OBJ.replace(" ", "\u00a0"), "no-break space"),
                ("m.ply", PLY.replace("vertex 5", "vertex 4000000000"), "cut short"),
                ("m.ply", PLY.replace("face 5", "face 4"), "more in the file than its header counts"),
                ("m.ply", ply(PYRAMID[0], [(0, 1, 5)], ">"), "vertex 5, but there are 5"),
                ("m.ply", ply(PYRAMID[0], []), "5 points with no faces"),
                ("m.stl", binary_stl(*PYRAMID, b"solid")[:-50], "after 5 of its 6 triangles"),
                ("m.dae", DAE.replace("0 3 4</p>", "0 3 400000</p>"), "Assimp")):
            with self.subTest(message):
                self.assertRegex(self.complaint(name, content), f"{name}.*{message}")

    def test_doubts_are_warnings(self):
        for content, message in (("mtllib gone.mtl\n" + OBJ, "gone.mtl.*missing"),
                                 (OBJ[:OBJ.index("f 2")], "1 of its 5 vertices, so it may be cut short")):
            self.assertRegex(self.complaint("m.obj", content, status=0), f"warning: .*m.obj.*{message}")

    def test_lost_parts_are_warnings(self):
        node = "</instance_geometry>"
        for name, content, message in (
                ("m.stl", binary_stl(*PYRAMID)[:-100] + bytes(100), "byte 284 are all zeros"),
                ("m.dae", DAE.replace(node, node + '<instance_geometry url="#gone"/>'), "left out.*gone")):
            self.assertRegex(self.complaint(name, content, status=0), f"warning: .*{name}.*{message}")

    def test_a_part_may_list_the_vertices_of_the_whole(self):
        strays = "v 9 9 9\n" * 3
        self.write("m.obj", "v 0 0 0\nv 1 0 0\n" + strays + "v 0 1 0\n" + strays + "f 1 2 6\n")
        self.assertEqual(self.numbers('print(bounds(Model { file: "m.obj" }).max)'), [[1, 1, 0]])

    def test_triangles_are_limited(self):
        for name, content in (("m.obj", OBJ), ("m.ply", PLY), ("m.stl", STL), ("m.stl", binary_stl(*PYRAMID))):
            self.assertIn("triangles", self.complaint(name, content, "--limit", "triangles=5"))

    def test_a_file_that_is_cut_short_is_named(self):
        draw = random.Random(4)
        for name, content in (("m.ply", PLY), ("m.ply", ply(*PYRAMID, "<")), ("m.stl", STL), ("m.dae", DAE),
                              ("m.stl", binary_stl(*PYRAMID)), ("m.fbx", text_fbx(FBX)), ("m.fbx", binary_fbx(FBX))):
            for length in draw.sample(range(len(content) - 20), 3):
                self.assertIn(name, self.complaint(name, content[:length]))

    def test_assimp_cannot_take_anim_down(self):
        draw = random.Random(4)
        for name, content in (("m.dae", DAE.encode()), ("m.fbx", binary_fbx(FBX))) * 3:
            damaged = bytearray(content)
            for place in draw.sample(range(100, len(content) - 100), 40):
                damaged[place] = draw.randrange(256)
            self.assertIn(name, self.complaint(name, damaged))
