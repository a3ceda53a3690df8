"""Khronos' validator finds no error in what `anim export` writes. It is here because it needs Node.js."""

import json
import subprocess
from pathlib import Path

import export_scenes as scenes
import support


class Validator(support.AnimTest):
    def test_exports_are_valid(self):
        scripts = {name: scenes.script(name) for name in scenes.SCENES}
        scripts["empty"] = "Group {}"
        scripts["again"] = scenes.FILM + 'Model { file: "skin.glb", clip: 0 }\nModel { file: "textures.glb" }'
        for name, script in scripts.items():
            self.anim("export", self.write(f"{name}.anim", script))
        files = [f"{name}.glb" for name in scripts]
        done = subprocess.run(["node", Path(__file__).with_name("validate_gltf.js"), *files], cwd=self.folder,
                              stdout=subprocess.PIPE, timeout=support.TIMEOUT, check=True)
        self.maxDiff = None
        self.assertEqual(json.loads(done.stdout), {name: [] for name in files})
        for name, key in ("textures", "images"), ("skin", "skins"), ("bodies", "animations"), ("morphs", "animations"):
            self.assertIn(key, scenes.glb_json(self.read(f"{name}.glb")), name)
