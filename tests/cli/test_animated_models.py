"""Skins, morph targets and clips of model files, against poses worked out by hand."""

import math
import re

import support
from gltf_writer import Gltf

HALF = math.sqrt(0.5)
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh>{points}
<vertices id="v"><input semantic="POSITION" source="#points"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_controllers><controller id="c"><skin source="#g">
<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>{names}{binds}{weights}
<joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
<vertex_weights count="3"><input semantic="JOINT" source="#names" offset="0"/>
<input semantic="WEIGHT" source="#weights" offset="1"/><vcount>1 1 1</vcount><v>0 0 0 0 0 0</v></vertex_weights>
</skin></controller></library_controllers>
<library_animations><animation id="rise">{times}{keys}
<sampler id="s"><input semantic="INPUT" source="#times"/><input semantic="OUTPUT" source="#keys"/></sampler>
<channel source="#s" target="bone/move.Z"/></animation></library_animations>
<library_visual_scenes><visual_scene id="scene">
<node id="bone" sid="bone" name="bone" type="JOINT"><translate sid="move">0 0 1</translate></node>
<node id="skin"><instance_controller url="#c"><skeleton>#bone</skeleton></instance_controller></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


def source(name, text, params="X", kind="float"):
    array, count = "Name" if kind == "name" else "float", len(text.split())
    stride = 16 if kind == "float4x4" else len(params)
    return (f'<source id="{name}"><{array}_array id="{name}-a" count="{count}">{text}</{array}_array>'
            f'<technique_common><accessor source="#{name}-a" count="{count // stride}" stride="{stride}">'
            + "".join(f'<param name="{p}" type="{kind}"/>' for p in params) + "</accessor></technique_common></source>")


def animate(gltf, node, path, values, times=(0, 2), curve="LINEAR"):
    sampler = {"input": gltf.accessor(list(times)), "output": gltf.accessor(values), "interpolation": curve}
    gltf.add("animations", name="Wave", samplers=[sampler],
             channels=[{"sampler": 0, "target": {"node": node, "path": path}}])
    return gltf


def arm():
    """The corner (1, 0, 0) is shared by `root` and, in a second set, `tip`. The clip turns `tip` a quarter."""
    gltf = Gltf()
    sets = {"JOINTS_0": gltf.accessor([(0, 0, 0, 0)] * 3, "B"), "WEIGHTS_0": gltf.accessor([(1, 0, 0, 0)] * 3),
            "JOINTS_1": gltf.accessor([(1, 0, 0, 0)] * 3, "B"),
            "WEIGHTS_1": gltf.accessor([(0, 0, 0, 0), (255, 0, 0, 0), (0, 0, 0, 0)], "B", normalized=True)}
    gltf.add("nodes", name="root", children=[1])
    gltf.add("nodes", name="tip", children=[2])
    gltf.add("nodes", name="end", translation=[1, 0, 0])
    gltf.add("nodes", mesh=gltf.mesh(attributes=sets), skin=gltf.add("skins", joints=[0, 1]))
    return animate(gltf, 1, "rotation", [(0, 0, 0, 1), (0, 0, HALF, HALF)])


def face():
    gltf = Gltf()
    mesh = gltf.mesh(targets=[{"POSITION": gltf.accessor([offset] * 3)} for offset in ((0, 0, 4), (0, 8, 0))])
    gltf.json["meshes"][mesh]["extras"] = {"targetNames": ["smile", "frown"]}
    return animate(gltf, gltf.add("nodes", mesh=mesh), "weights", [0, 0, 1, 0.5])


class AnimatedModels(support.AnimTest):
    def ask(self, file, expression, status=0):
        name = self.write("m.dae", file) if isinstance(file, str) else self.write("m.glb", file.glb())
        return self.anim("run", self.write("a.anim", f'let f = "{name}"\nprint({expression})'), status=status)

    def assertGives(self, file, expression, want):
        printed = self.ask(file, expression).stdout
        self.assertClose(map(float, re.findall(r"-?[\d.]+(?:e-?\d+)?", printed)), want, 1e-4)

    def test_each_way_of_posing_a_skin(self):
        for pose, want in [("", (1, 0, 0)), ('clip: "Wave"', (0.5, 0.5, 0)),
                           ('clip: 0, skinning: "dual"', (HALF, HALF, 0)), ("motion: load_motion(f)", (0.5, 0.5, 0)),
                           ("clip: 0, motion: { tip: rotate_z(-90) }", (0.5, -0.5, 0)),
                           ("clip: 0, motion: { root: rotate_z(90) }", (-0.5, 0.5, 0)),
                           ('reach: [Reach { joint: "end", target: (0, 0, 1), chain: 1 }]', (0.5, 0, 0.5))]:
            with self.subTest(pose):
                self.assertGives(arm(), f"points(at(Model {{ file: f\n{pose} }}, 9))[1]", want)

    def test_locate_follows_the_clip(self):
        self.assertGives(arm(), 'at(locate(Model { file: f, clip: 0 }, "end") * (0, 0, 0), 1)', (HALF, HALF, 0))

    def test_what_a_file_holds(self):
        said = self.ask(arm(), "Model { file: f }.skeleton.name, load_skeleton(f).name, Model { file: f }.clips[0], "
                               "load_motion(f).duration").stdout
        self.assertEqual(said.split(), ["root", "root", "Wave", "2"])

    def test_curves(self):
        # Hermite at a half: the mean of the ends, plus an eighth of the span times the difference of the tangents.
        for curve, keys, want in [("STEP", [1, 3], 1), ("LINEAR", [1, 3], 2), ("CUBICSPLINE", [9, 1, 6, 2, 3, 9], 3)]:
            gltf = Gltf()
            animate(gltf, gltf.add("nodes", mesh=gltf.mesh()), "translation", [(0, 0, z) for z in keys], curve=curve)
            self.assertGives(gltf, "bounds(at(Model { file: f, clip: 0 }, 1)).min.z", [want])

    def test_morphs(self):
        for pose, want in [("clip: 0", (0, 2, 2)), ("morphs: { frown: time }", (0, 8, 0)),
                           ("clip: 0, morphs: { smile: -1 }", (0, 2, -4))]:
            self.assertGives(face(), f"points(at(Model {{ file: f, {pose} }}, 1))[0]", want)

    def test_a_skinned_and_animated_collada_file(self):
        text = COLLADA.format(
            points=source("points", "0 0 0 1 0 0 0 1 0", "XYZ"), names=source("names", "bone", kind="name"),
            binds=source("binds", "1 0 0 0 0 1 0 0 0 0 1 -1 0 0 0 1", kind="float4x4"), weights=source("weights", "1"),
            times=source("times", "0 2"), keys=source("keys", "1 5"))
        self.assertGives(text, "bounds(Model { file: f }).max, bounds(at(Model { file: f, clip: 0 }, 1)).max",
                         (1, 1, 0, 1, 1, 2))
        unbound = re.sub("<bind_shape_matrix>.*</bind_shape_matrix>", "", text)
        self.assertIn("bind_shape_matrix", self.ask(unbound, "Model { file: f }", status=1).stderr)

    def test_unknown_names(self):
        for file, pose, message in [(arm(), 'clip: "wave"', "`Wave`"), (arm(), "clip: 1", "numbered 0 to 0"),
                                    (arm(), "motion: { tipp: rotate_z(1) }", "tip"),
                                    (face(), "morphs: { smil: 1 }", "`smile`"),
                                    (face(), 'morphs: { smile: "a" }', "must be a number")]:
            self.assertIn(message, self.ask(file, f"Model {{ file: f, {pose} }}", status=1).stderr)

    def test_damaged_clips(self):
        two = [(0, 0, 0)] * 2
        for arguments, message in [((two, (1, 0)), "go backwards"), ((two, (0, 1, 2)), "need 3 values"),
                                   (([(0, math.nan, 0)] * 2,), "not finite"), ((two, (0, 1), "BEZIER"), "BEZIER")]:
            self.assertIn(message, self.ask(animate(arm(), 0, "scale", *arguments), "Model { file: f }", 1).stderr)
