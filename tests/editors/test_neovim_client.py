"""The language server with a real client: headless Neovim."""

import json
import subprocess

import support


class NeovimClient(support.AnimTest):
    def test_diagnoses_follows_an_edit_explains_and_formats(self):
        self.write("a b.anim", 'let   size=2\nSphere { name: "é😀", raduis: size }\n')
        self.write("client.lua", (support.PROJECT / "tests/editors/neovim_client.lua").read_text())
        env = support.environment(ANIM=str(support.program()), XDG_STATE_HOME=str(self.folder))
        subprocess.run(["nvim", "--headless", "--clean", "-n", "a b.anim", "-c", "luafile client.lua"], cwd=self.folder,
                       env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=support.TIMEOUT, check=True)
        seen = json.loads(self.read("seen.json"))
        self.assertIsNone(seen.get("problem"))
        self.assertEqual(seen["underlined"], "raduis")
        self.assertIn("radius", seen["hover"])
        self.assertEqual(seen["definition"], 0)
        self.assertEqual(seen["lines"], ["let size = 2", 'Sphere { name: "é😀", radius: size }'])
