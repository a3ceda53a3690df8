"""Every property that `anim doc` lists changes the picture. The rows are in tests/property_table.py."""

import json
import shutil

import support
from cli.test_animated_models import arm, face
from property_table import TABLE, VIEW

NOTICEABLE = 4  # levels of a PNG, so that rounding alone does not pass for an effect
# Kinds that draw surfaces, each by code of its own, and what they must all take as a Group does.
DRAWN = ("Box Cylinder Cone Capsule Torus Rect Disc Mesh Points Surface Tube Lathe Extrude Text Implicit Morph "
         "Instances Lod Impostor Rig").split()
COMMON = {"translate": "(0.5, 0.3, 0)", "rotate": "(40, 0, 45)", "scale": 0.5, "visible": "false",
          "color": "(0, 1, 0)", "material": "Material { emission: 1 }", "deform": "@pos / 2", "displace": 0.3}


def layout(frames):
    return [(frame.size, len(frame.at(0, 0))) for frame in frames]


def differ(frames, others):
    if layout(frames) != layout(others):
        return True
    return any(abs(a - b) >= NOTICEABLE for frame, other in zip(frames, others)
               for pixel, twin in zip(frame.pixels(), other.pixels()) for a, b in zip(pixel, twin))


class Properties(support.AnimTest):
    def frames(self, trial, values):
        properties = ", ".join(f"{name}: {value}" for name, value in values.items())
        script = VIEW + trial.scene.replace("$", f"\n{properties}\n")
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        when = () if trial.time is None else ("--time", trial.time)
        self.anim("render", self.write("a.anim", script), "-o", "out/#.png", "--threads", 1, *when)
        return [support.read_png(path) for path in sorted((self.folder / "out").iterdir())]

    def try_kind(self, kind):
        if kind == "Model":
            self.write("arm.glb", arm().glb())
            self.write("face.glb", face().glb())
        for trial in TABLE[kind]:
            plain = self.frames(trial, trial.given)
            for name, values in trial.changes.items():
                seen = [plain]
                for value in values if isinstance(values, list) else [values]:
                    with self.subTest(f"{kind}.{name}: {value}"):
                        changed = self.frames(trial, {**trial.given, name: value})
                        self.assertTrue(all(differ(changed, other) for other in seen), "it changes nothing")
                        seen.append(changed)

    def test_the_common_properties_work_on_every_kind_of_surface(self):
        for kind in DRAWN:
            trial = TABLE[kind][0]
            plain = self.frames(trial, trial.given)
            for name, value in COMMON.items():
                with self.subTest(f"{kind}.{name}"):
                    self.assertTrue(differ(self.frames(trial, {**trial.given, name: value}), plain))

    def test_every_property_has_a_row(self):
        kinds = [entry for entry in json.loads(self.anim("doc", "--json").stdout) if entry["sort"] == "kind"]
        listed = {(kind["name"], member["name"]) for kind in kinds
                  for member in kind["members"] if not member["common"]}
        self.assertEqual({(kind, name) for kind in TABLE for trial in TABLE[kind] for name in trial.changes}, listed)

    def test_a_value_that_changes_nothing_is_noticed(self):
        trial = TABLE["Sphere"][0]
        self.assertFalse(differ(self.frames(trial, {}), self.frames(trial, {"radius": 1})))


for each in TABLE:
    setattr(Properties, f"test_{each}", lambda self, kind=each: self.try_kind(kind))
