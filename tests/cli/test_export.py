"""`anim export`: what it writes comes back through Model and load_motion."""

import math
import re
import struct

import export_scenes as scenes
import support


class ExportTest(support.AnimTest):
    def export(self, script, name, *flags, status=0):
        return self.anim("export", self.write("scene.anim", script), "-o", name, *flags, status=status)

    def numbers(self, prelude, *expressions):
        text = prelude + "\n" + "\n".join(f"print({expression})" for expression in expressions)
        lines = self.anim("run", self.write("probe.anim", text)).stdout.splitlines()
        return [[float(word) for word in re.findall(r"[-+.\de]+", line)] for line in lines]

    def assertSame(self, prelude, pairs, tolerance=1e-4):
        values = self.numbers(prelude, *(expression for pair in pairs for expression in pair))
        self.assertEqual(len(values), 2 * len(pairs))
        for got, want in zip(values[::2], values[1::2]):
            self.assertClose(got, want, tolerance)


class Models(ExportTest):
    def test_glb_has_the_bounds_of_each_frame(self):
        for name, source in scenes.SCENES.items():
            with self.subTest(name):
                self.export(scenes.script(name), "out.glb")
                clip = ", clip: 0" if "animations" in scenes.glb_json(self.read("out.glb")) else ""
                self.assertSame(f'{source}\nlet back = Model {{ file: "out.glb"{clip} }}',
                                [(f"bounds(at(back, {t})).{side}", f"bounds(at(shown, {t})).{side}")
                                 for t in (0, 0.5, 0.75) for side in ("min", "max")], 1e-3)

    def test_every_format_has_the_bounds_of_a_moment(self):
        for name in "out.glb", "odd name.obj", "out.ply", "out.STL":
            with self.subTest(name):
                self.assertEqual(self.export(scenes.script("hierarchy"), name, "--time", 0.6).stdout, name + "\n")
                self.assertSame(scenes.SCENES["hierarchy"],
                                [(f'bounds(Model {{ file: "{name}" }}).{side}', f"bounds(at(shown, 0.6)).{side}")
                                 for side in ("min", "max")])
        self.assertNotIn("animations", scenes.glb_json(self.read("out.glb")))

    def test_colours_come_back(self):
        view = support.film(8, 4) + "Camera { translate: (0, 0, 2), fov: 10 }\nSky { color: 1 }\n"
        for name in "out.glb", "out.obj", "out.ply":
            with self.subTest(name):
                self.export("Box { material: Material { color: (0.6, 0.2, 0.05), specular: 0 } }", name)
                self.assertClose(self.render(view + f'Model {{ file: "{name}" }}').mean(), (0.6, 0.2, 0.05), 0.06)

    def test_a_texture_stays_upright(self):
        view = support.film(8, 4) + "Camera { translate: (0, 0, 3), fov: 15 }\nSky { color: 1 }\n"
        box = "Box { material: Material { color: (@uv.x, @uv.y, 0), specular: 0 } }"
        want = self.render(view + box).mean(0, 0, 0.5, 0.5)
        for name in "out.glb", "out.obj", "out.ply":
            with self.subTest(name):
                self.export(box, name)
                self.assertClose(self.render(view + f'Model {{ file: "{name}" }}').mean(0, 0, 0.5, 0.5), want, 0.05)

    def test_instances_share_a_mesh(self):
        self.export(scenes.script("instances"), "out.glb")
        meshes = [node["mesh"] for node in scenes.glb_json(self.read("out.glb"))["nodes"] if "mesh" in node]
        self.assertEqual(meshes, [0] * 5)

    def test_camera(self):
        self.export("Film { size: (200, 100) }\nCamera { fov: 40 }\nBox {}", "out.glb")
        lens = scenes.glb_json(self.read("out.glb"))["cameras"][0]["perspective"]
        self.assertClose((lens["yfov"], lens["aspectRatio"]), (math.radians(40), 2), 1e-6)

    def test_a_mirrored_solid_faces_outwards(self):
        self.export("Box { size: (1, 2, 3), scale: (-1, 1, 1) }", "out.stl")
        volume = 0
        for facet in struct.iter_unpack("<12fH", self.read("out.stl")[84:]):
            a, b, c = facet[3:6], facet[6:9], facet[9:12]
            volume += sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3)) / 6
        self.assertClose(volume, 6, 1e-5)


class Motions(ExportTest):
    BACK = 'let back = Rig { skeleton: load_skeleton("out.bvh"), motion: load_motion("out.bvh") }\n'

    def assertJointsComeBack(self, source, joints=("shoulder", "elbow", "hand", "neck")):
        self.export(scenes.FILM + source + "\nshown", "out.bvh")
        self.assertSame(self.BACK + source,
                        [tuple(f'at(locate({rig}, "{joint}") * (0, 0, 0), {t})' for rig in ("back", "shown"))
                         for joint in joints for t in (0, 0.25, 0.75)])

    def test_reach_and_placement_are_baked(self):
        self.assertJointsComeBack(f"{scenes.ARM}let shown = Rig {{ skeleton: arm, {scenes.REACH}, scale: 2, "
                                  "translate: (time, 0, 0), rotate: rotate_x(360 * time) }")
        text = self.read("out.bvh").decode()
        self.assertIn("Frames: 4\nFrame Time: 0.25\n", text)
        self.assertEqual(text.count("CHANNELS 6"), 1)

    def test_bones_that_stretch(self):
        self.assertJointsComeBack(scenes.ARM + "let shown = Rig { skeleton: arm, scale: (1 + time, 1, -1) }")

    def test_several_roots_get_one(self):
        self.assertJointsComeBack('let shown = Rig { skeleton: [Joint { name: "root", translate: (1, 0, 0) }, '
                                  'Joint { name: "other", translate: (0, 2, 0) }] }', ("root", "other"))
        self.assertEqual(self.read("out.bvh").count(b"ROOT"), 1)

    def test_a_model_gives_its_skeleton(self):
        self.export(scenes.script("skin"), "skin.glb")
        self.assertJointsComeBack('let shown = Model { file: "skin.glb", clip: 0 }', ("elbow", "hand"))

    def test_the_first_visible_skeleton_is_taken(self):
        rigs = [f'Rig {{ skeleton: Joint {{ name: "{name}" }}, visible: {str(name != "a").lower()} }}'
                for name in "abc"]
        self.assertIn("has one skeleton", self.export("\n".join(rigs), "out.bvh").stderr)
        self.assertIn(b"ROOT b\n", self.read("out.bvh"))


class Mistakes(ExportTest):
    def test_nothing_is_written(self):
        many = "let peg = Box {}\nfor i in 0..20 { Group { translate: (i, 0, 0), peg } }"
        for script, name, flags, message in (("Box {}", "out.fbx", (), "must end in .glb"),
                                             ("Box {}", "out.bvh", (), "needs a skeleton"),
                                             ("Camera {}", "out.stl", (), "no surfaces"),
                                             ("Box {}", "scene.anim/out.glb", (), "cannot write"),
                                             (many, "out.obj", ("--limit", "triangles=100"), "240 triangles")):
            with self.subTest(name):
                self.assertIn(message, self.export(script, name, *flags, status=1).stderr)
                self.assertEqual(self.files(), ["scene.anim"])

    def test_an_input_is_not_overwritten(self):
        self.anim("export", self.write("box.anim", "Box {}"))
        self.assertIn("would overwrite", self.export('Model { file: "box.glb" }', "box.glb", status=1).stderr)
