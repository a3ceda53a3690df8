"""The geometry of glTF files, and what is said about damaged ones."""

import json
import math
import os
import random
import re
import struct

import support
from gltf_writer import TRIANGLE, Gltf, png

SQUARE_STRIP = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
QUARTER_TURN_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]


def triangle(**node):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(indices=gltf.accessor([0, 1, 2], "H")), **node)
    return gltf


def sparse(gltf, indexes, values):
    return {"count": len(indexes), "indices": {"bufferView": gltf.view(bytes(indexes)), "componentType": 5121},
            "values": {"bufferView": gltf.view(b"".join(struct.pack("<3f", *value) for value in values))}}


def skinned():
    """A triangle whose corners follow one joint, the other, and both."""
    gltf = Gltf()
    influences = {"JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 3, "B"),
                  "WEIGHTS_0": gltf.accessor([(255, 0, 0, 0), (0, 255, 0, 0), (51, 51, 0, 0)], "B", normalized=True)}
    binds = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, z, 1) for z in (0, -1)]
    joints = [gltf.add("nodes", translation=[0, 0, 2], children=[1]), gltf.add("nodes", translation=[0, 0, 5])]
    skin = gltf.add("skins", joints=joints, inverseBindMatrices=gltf.accessor(binds))
    gltf.add("nodes", mesh=gltf.mesh(attributes=influences), skin=skin, translation=[100, 0, 0])
    return gltf


class GltfTest(support.AnimTest):
    def run_model(self, file, script="", *flags, status=0):
        """`file` is a Gltf, or the name of a file that has been written. The script sees it as `m`."""
        name = file if isinstance(file, str) else self.write("m.glb", file.glb())
        return self.anim("run", self.write("a.anim", f'let m = Model {{ file: "{name}" }}\n{script}'), *flags,
                         status=status)

    def assertGives(self, file, expression, want):
        printed = self.run_model(file, f"print({expression})").stdout
        flat = [x for item in want for x in (item if isinstance(item, tuple) else [item])]
        self.assertClose(map(float, re.findall(r"-?[\d.]+(?:e-?\d+)?", printed)), flat, 1e-6)

    def assertRefused(self, file, message, *flags):
        said = self.run_model(file, "", *flags, status=1).stderr
        self.assertRegex(said, r"a\.anim:1:23: error: cannot read `m\.gl")
        self.assertIn(message, said)


class Containers(GltfTest):
    def test_every_packaging_gives_the_same_points(self):
        gltf = triangle()
        self.write("my data/é 100%.bin", gltf.data)
        texts = [gltf.text(), "\ufeff" + gltf.text(), gltf.text("my%20data/%C3%A9%20100%25.bin"),
                 gltf.text(".\\MY DATA\\é 100%.BIN")]
        for content in [gltf.glb(), *texts]:
            self.assertGives(self.write("m.gltf", content), "points(m)", TRIANGLE)

    def test_a_buffer_that_is_missing_short_or_endless_is_named(self):
        name = self.write("m.gltf", triangle().text("b.bin"))
        self.assertRefused(name, "`b.bin`: No such file")
        os.mkfifo(self.folder / "b.bin")
        self.assertRefused(name, "`b.bin` is not an ordinary file")
        (self.folder / "b.bin").unlink()
        self.write("b.bin", bytes(20))
        self.assertRefused(name, "`b.bin` is cut short")

    def test_files_that_are_cut_short_are_refused(self):
        for whole in (triangle().glb(), triangle().text().encode()):
            for length in (5, 19, len(whole) // 2, len(whole) - 1):
                self.assertRefused(self.write("m.glb", whole[:length]), "cut short")

    def test_only_a_required_extension_is_refused(self):
        gltf = triangle()
        gltf.json["extensionsUsed"] = ["KHR_draco_mesh_compression"]
        self.assertGives(gltf, "count(m).triangles", [1])
        gltf.json["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_draco_mesh_compression"]
        self.assertRefused(gltf, "KHR_draco_mesh_compression")


class Accessors(GltfTest):
    def test_strided_and_normalised(self):
        gltf = Gltf()
        rows = [(-32768, 0, 0), (32767, 0, 0), (0, -32767, 0)]
        view = gltf.view(b"".join(struct.pack("<f3h2x", 9, *row) for row in rows), byteStride=12)
        points = gltf.add("accessors", bufferView=view, byteOffset=4, componentType=5122, normalized=True, count=3,
                          type="VEC3")
        gltf.add("nodes", mesh=gltf.mesh(points))
        self.assertGives(gltf, "points(m)", [(-1, 0, 0), (1, 0, 0), (0, -1, 0)])

    def test_sparse_over_data_and_over_zeros(self):
        for has_data in (True, False):
            gltf = Gltf()
            points = gltf.accessor(TRIANGLE, sparse=sparse(gltf, [0, 2], [(3, 4, 5), (6, 7, 8)]))
            if not has_data:
                del gltf.json["accessors"][points]["bufferView"]
            gltf.add("nodes", mesh=gltf.mesh(points))
            self.assertGives(gltf, "points(m)", [(3, 4, 5), (has_data, 0, 0), (6, 7, 8)])

    def test_what_is_out_of_range_is_refused(self):
        for kind, key, value, message in [
                ("accessors", "count", 6, "accessors[0]: it runs past"), ("accessors", "count", 2, "whole triangles"),
                ("accessors", "byteOffset", -4, "cannot be -4"), ("accessors", "type", "VEC9", "`type`"),
                ("accessors", "componentType", 5122, "unsigned"), ("bufferViews", "byteLength", 99, "past the end"),
                ("bufferViews", "byteStride", 1, "wider"), ("nodes", "mesh", 1, "uses meshes[1], but there are 1"),
                ("nodes", "children", [0], "its own ancestor"), ("nodes", "scale", [1], "must have 3 numbers")]:
            gltf = triangle()
            gltf.json[kind][0][key] = value
            self.assertRefused(gltf, message)

    def test_a_face_needs_its_vertices_and_they_must_be_finite(self):
        for points, message in [(TRIANGLE[:2], "uses vertex 2"), ([(math.nan, 0, 0)] * 3, "not a finite")]:
            gltf = Gltf()
            gltf.add("nodes", mesh=gltf.mesh(points, indices=gltf.accessor([0, 1, 2], "I")))
            self.assertRefused(gltf, message)

    def test_a_huge_count_is_refused_before_any_work(self):
        gltf = Gltf()
        gltf.add("nodes", mesh=gltf.mesh(gltf.add("accessors", componentType=5126, type="VEC3", count=3 * 10 ** 9)))
        self.assertRefused(gltf, "--limit triangles=1000000000")


class Meshes(GltfTest):
    def test_strips_and_fans_face_one_way(self):
        for mode, order in [(5, [0, 1, 2, 3]), (6, [0, 1, 3, 2])]:
            gltf = Gltf()
            gltf.add("nodes", mesh=gltf.mesh(SQUARE_STRIP, mode=mode, indices=gltf.accessor(order, "B")))
            hits = ", ".join(f"raycast(m, ({x}, {y}, 1), (0, 0, -1)).normal" for x, y in [(0.1, 0.3), (0.9, 0.7)])
            self.assertGives(gltf, f"count(m).triangles, {hits}", [2, (0, 0, 1), (0, 0, 1)])

    def test_lines_get_a_warning(self):
        gltf = triangle()
        gltf.add("nodes", mesh=gltf.mesh(mode=3))
        self.assertIn("warning: `m.glb`: its points and lines are left out", self.run_model(gltf).stderr)

    def test_unused_vertices_are_dropped(self):
        gltf = Gltf()
        gltf.add("nodes", mesh=gltf.mesh([(9, 9, 9), *TRIANGLE], indices=gltf.accessor([3, 1, 2], "B")))
        self.assertGives(gltf, "points(m)", TRIANGLE)

    def test_a_nodes_morph_weights_replace_its_meshs(self):
        gltf = Gltf()
        mesh = gltf.mesh(targets=[{"POSITION": gltf.accessor([(0, 0, 4)] * 3)}])
        gltf.json["meshes"][mesh]["weights"] = [0.25]
        gltf.add("nodes", mesh=mesh)
        gltf.add("nodes", mesh=mesh, weights=[0.75])
        self.assertGives(gltf, "bounds(m).min.z, bounds(m).max.z", [1, 3])

    def test_a_skin_is_placed_by_its_joints_alone(self):
        self.assertGives(skinned(), "points(m)", [(0, 0, 2), (1, 0, 6), (0, 1, 4)])


class Nodes(GltfTest):
    def test_transforms_compose_and_names_are_found(self):
        gltf = triangle(name="tip", translation=[1, 0, 0], rotation=QUARTER_TURN_Z, scale=[2, 3, 1])
        gltf.add("nodes", children=[0], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1])
        self.assertGives(gltf, 'points(m), locate(m, "tip") * (0, 0, 1)', [(1, 0, 5), (1, 2, 5), (-2, 0, 5), (1, 0, 6)])

    def test_only_the_default_scene_is_shown(self):
        gltf = triangle()
        gltf.add("scenes", nodes=[0])
        gltf.add("scenes", nodes=[gltf.add("nodes", mesh=0, translation=[0, 0, 7])])
        self.assertGives(gltf, "bounds(m).max.z", [0])
        gltf.json["scene"] = 1
        self.assertGives(gltf, "bounds(m).min.z", [7])

    def test_a_very_deep_tree(self):
        gltf = triangle()
        for child in range(20000):
            gltf.add("nodes", name="link", children=[child], translation=[0, 0, 1])
        self.assertGives(gltf, "bounds(m).max.z", [20000])

    def test_a_model_has_only_the_children_that_were_written(self):
        done = self.run_model(triangle(), 'print(m, len(Model { file: "m.glb", Box {} }.children))')
        self.assertEqual(done.stdout, 'Model { file: "m.glb" } 1\n')


class Mutations(GltfTest):
    def test_a_changed_value_is_read_or_refused(self):
        gltf, chance = skinned(), random.Random(4)
        gltf.add("textures", source=gltf.add("images", bufferView=gltf.view(png([[(1, 2, 3, 4)]]))))
        material = gltf.add("materials", alphaMode="MASK", pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
        target = {"POSITION": gltf.accessor(TRIANGLE, sparse=sparse(gltf, [1], [(1, 1, 1)]))}
        mesh = gltf.mesh(material=material, targets=[target], indices=gltf.accessor([0, 1, 2], "B"))
        gltf.add("scenes", nodes=[0, 2, gltf.add("nodes", mesh=mesh, weights=[1])])

        def slots(value):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield value, key
                if isinstance(item, (dict, list)):
                    yield from slots(item)

        for _ in range(int(os.environ.get("ANIM_MUTATIONS", 60))):
            document = json.loads(gltf.text())
            owner, key = chance.choice(list(slots(document)))
            owner[key] = chance.choice([None, "", [], {}, [None], -1, 0, 1, 2, 3, 0.5, 5121, 2 ** 31, 2 ** 32, 1e300])
            self.write("m.gltf", json.dumps(document))
            script = self.write("a.anim", 'print(bounds(Model { file: "m.gltf" }))')
            done = support.run_anim(["run", script], self.folder)
            self.assertTrue(done.returncode == 0 or (done.returncode == 1 and "m.gltf" in done.stderr),
                            f"{key} = {owner[key]}: {done.stderr}")
