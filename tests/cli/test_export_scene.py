"""What `anim export` makes of each kind of thing in a scene, read back through Model or from the file's JSON."""

import re

import export_scenes
import support

FILM = "Film { duration: 1s, fps: 12 }\n"
ARM = 'Joint { name: "a", Joint { name: "b", translate: (0, 1, 0), tip: (0, 1, 0), Box { size: 0.5 } } }'
SKIN = ("Rig { skeleton: " + ARM + ", motion: { b: rotate_z(80 * time) }\n"
        "Capsule { radius: 0.2, height: 2, translate: (0, 1, 0), detail: 0.2 } }")
MORPH = 'Morph { weights: time, Box {}, Box { name: "tall", size: (1, 3, 1), translate: (1, 0, 0) } }'


class Scene(support.AnimTest):
    def export(self, shown, name="out.glb"):
        self.source = f"let shown = {shown}\n"
        self.warnings = self.anim("export", self.write("s.anim", FILM + self.source + "shown"), "-o", name).stderr
        return export_scenes.glb_json(self.read(name))

    def round_trip(self, shown, tolerance=1e-4):
        gltf = self.export(shown)
        clip = ", clip: 0" if "animations" in gltf else ""
        lines = [f"print(bounds(at({what}, {frame} / 12)).{side})" for frame in (0, 1, 5, 7, 11)
                 for side in ("min", "max") for what in ("back", "shown")]
        probe = self.source + f'let back = Model {{ file: "out.glb"{clip} }}\n' + "\n".join(lines)
        values = [[float(word) for word in re.findall(r"[-+.\de]+", line)]
                  for line in self.anim("run", self.write("probe.anim", probe)).stdout.splitlines()]
        self.assertEqual(len(values), len(lines))
        for got, want in zip(values[::2], values[1::2]):
            self.assertClose(got, want, tolerance)
        return gltf

    def test_hierarchy_and_only_the_tracks_that_change(self):
        gltf = self.round_trip('Group { name: "arm", rotate: rotate_y(300 * time)\n'
                               'Box { name: "hand", translate: (2, 0, 0) } }')
        names = [node.get("name") for node in gltf["nodes"]]
        self.assertEqual(gltf["nodes"][names.index("arm")]["children"], [names.index("hand")])
        self.assertEqual([channel["target"] for channel in gltf["animations"][0]["channels"]],
                         [{"node": names.index("arm"), "path": "rotation"}])

    def test_shear_mirror_and_flattening(self):
        self.round_trip("Instances { count: 1, scale: (1, 3, -2), Box { rotate: rotate_z(20 + 90 * time) } }")
        self.round_trip("Lod { distances: 9, Group { scale: (3, 1, 1), Box { rotate: rotate_z(20 + 90 * time) } } }")
        self.round_trip("Box { scale: (1, 2, 0.5 - time), rotate: rotate_x(40) }")

    def test_hiding_happens_on_its_frame(self):
        self.round_trip("Group { Box {}, Box { size: 3, visible: time > 0.4 and time < 0.5 } }")

    def test_copies_share_a_mesh(self):
        gltf = self.round_trip("Group { for i in 0..9 { Box { translate: (i, 0, 0) } } }")
        self.assertEqual((len(gltf["meshes"]), sum("mesh" in node for node in gltf["nodes"])), (1, 9))

    def test_bodies(self):
        self.round_trip("Physics { Collider { Box {} }, Body { translate: (0.6, 2, 0), Box {} } }")

    def test_skin_of_a_rig_and_then_of_a_model(self):
        self.assertIn("skins", self.round_trip(SKIN))
        self.export(SKIN, "first.glb")
        self.assertIn("skins", self.round_trip('Model { file: "first.glb", clip: 0, translate: (time, 0, 0) }'))

    def test_morph_and_then_that_of_a_model(self):
        self.assertEqual(len(self.round_trip(MORPH)["meshes"][0]["primitives"][0]["targets"]), 1)
        self.export(MORPH, "first.glb")
        self.round_trip('Model { file: "first.glb", morphs: { tall: 1 - time } }')
        self.assertEqual(self.warnings, "")

    def test_deforming_meshes_are_stored_by_frame(self):
        self.round_trip("Box { detail: 0.5, deform: @pos + (@pos.y * time, 0, 0) }")
        self.assertIn("frame by frame", self.warnings)
        self.round_trip('per_frame(fn(t) { if t < 0.5 { Box {} } else { Cone { height: 3 } } })')

    def test_patterns_go_to_a_texture_or_to_vertices(self):
        gltf = self.export("Sphere { color: (@pos.x + 0.5, 0.2, 0.2) }")
        self.assertIn("baseColorTexture", gltf["materials"][0]["pbrMetallicRoughness"])
        gltf = self.export("Box { color: (@pos.x + 0.5, 0.2, 0.2) }")
        self.assertIn("COLOR_0", gltf["meshes"][0]["primitives"][0]["attributes"])

    def test_patterns_look_the_same(self):
        view = support.film(12, 4) + "Camera { translate: (0, 0, 5), ortho: 0.6 }\n"
        for kind in "Sphere", "Box":
            shape = kind + " { material: Material { unlit: true, color: (@pos.x + 0.5, @pos.y + 0.5, @world.z / 2) } }"
            self.export(shape)
            pictures = []
            for shown in shape, 'Model { file: "out.glb" }':
                self.anim(self.write("view.anim", view + shown), "-o", "view.pfm")
                pictures.append(support.read_pfm(self.folder / "view.pfm"))
            for x, y in (1, 1), (10, 2), (5, 9):
                self.assertClose(pictures[1].rows[y][x], pictures[0].rows[y][x], 0.01)

    def test_losses_are_named(self):
        self.export("Group { Plane {}, Volume {}, Lamp {}, Box { color: time } }")
        for word in "Plane", "volumes", "lamps", "colours":
            self.assertIn(word, self.warnings)
