"""`anim doc`, `anim check --json`, and the files that are generated from the tables."""
import json
import re
import subprocess
import sys

import support


class Doc(support.AnimTest):
    def entries(self, *operands):
        return json.loads(self.anim("doc", "--json", *operands).stdout)

    def test_names_properties_and_groups(self):
        for name, wanted in [("Sphere", "radius: number = 1"), ("fbm", "octaves"), ("@uv", "@uv: vec2"),
                             ("Camera.fov", "Camera.fov: number = 40"), ("noise", "turbulence"), ("keys", "signal"),
                             ("materials", 'import "materials": glass'), ("gold", 'Needs `import "materials"`')]:
            self.assertIn(wanted, self.anim("doc", name).stdout)

    def test_the_overview_has_only_public_libraries(self):
        text = self.anim("doc").stdout
        self.assertIn("plants", text)
        self.assertNotIn("show", text)
        self.anim("doc", "show.picture", status=1)

    def test_an_unknown_name_gets_a_near_one_and_spares_the_others(self):
        done = self.anim("doc", "Sphere.raduis", "fbm", status=1)
        self.assertIn("did you mean `Sphere.radius`?", done.stderr)
        self.assertIn("octaves", done.stdout)

    def test_a_script_and_its_imports_are_read_but_not_run(self):
        self.write("lib/parts.anim", "# A six-sided bolt.\nnode Bolt(length = 2) { Box {} }\n")
        self.write("lib/gears.anim", "let teeth = 12 # On each wheel.\n")
        self.write("lib/a.anim", 'import "parts"\nimport "gears" as g\nassert(false)\n# Doubles.\nfn twice(x) = 2 * x\n'
                                 "fn _secret() = 1\n")
        self.assertIn("A six-sided bolt.", self.anim("doc", "lib/a.anim", "Bolt").stdout)
        self.assertIn("On each wheel.", self.anim("doc", "g.teeth", "lib/a.anim").stdout)
        self.assertEqual([(entry["signature"], entry["help"], entry["line"]) for entry in self.entries("lib/a.anim")],
                         [("twice(x)", "Doubles.", 5)])

    def test_bad_scripts(self):
        self.write("broken.anim", "\nlet = (")
        for script, message in [("broken.anim", "broken.anim:2:"), ("absent.anim", "absent.anim"),
                                (self.write("a.anim", 'import "broken"'), "broken.anim:2:"),
                                (self.write("b.anim", 'import "nowhere"'), "b.anim:1:")]:
            self.assertIn(message, self.anim("doc", script, status=1).stderr)

    def test_json_of_a_property_and_of_a_group(self):
        [fov] = self.entries("Camera.fov")
        self.assertEqual([fov[key] for key in ("sort", "type", "default", "varies_with", "file")],
                         ["property", "number", "40", ["time"], None])
        names = [entry["name"] for entry in self.entries("noise")]
        self.assertEqual((names.count("noise"), names.count("fbm")), (1, 1))

    def test_every_public_name_has_help(self):
        entries = self.entries()
        self.assertEqual([entry["name"] for entry in entries if not entry["help"]], [])
        libraries = {path.stem for path in support.PROJECT.glob("stdlib/*.anim")} - {"show"}
        self.assertEqual({entry["group"] for entry in entries if entry["file"]}, libraries)


class CheckJson(support.AnimTest):
    def check(self, *files, status=1):
        return json.loads(self.anim("check", "--json", *files, status=status).stdout)

    def test_prints_stay_out_of_the_list(self):
        done = self.anim("check", "--json", self.write("a.anim", 'print("hello")\nSphere {}'))
        self.assertEqual((json.loads(done.stdout), done.stderr), ([], "hello\n"))

    def test_an_error_is_placed_in_characters(self):
        self.assertEqual(self.check(self.write("a.anim", '\nSphere { name: "é😀", raduis: 2 }')), [{
            "file": "a.anim", "line": 2, "column": 22, "end": {"line": 2, "column": 28}, "severity": "error",
            "message": "`Sphere` has no property `raduis`", "hint": "did you mean `radius`?", "calls": [], "notes": []
        }])

    def test_an_error_in_the_library_is_shown_at_the_users_call(self):
        [error] = self.check(self.write("a.anim", 'import "fractals"\nfn f() { koch_points("x") }\nlet a = f()'))
        self.assertEqual((error["file"], error["line"]), ("a.anim", 2))
        self.assertEqual([(call["name"], call["line"]) for call in error["calls"]], [("koch_points", 2), ("f", 3)])

    def test_several_files_share_one_list(self):
        absent, broken = self.check("absent\udcff.anim", self.write("a.anim", "let = 1"))
        self.assertEqual([absent[key] for key in ("file", "line", "column", "end")], [None] * 4)
        self.assertIn("absent\ufffd.anim", absent["message"])
        self.assertEqual(broken["file"], "a.anim")


class Generated(support.AnimTest):
    def generate(self, *flags):
        command = [sys.executable, "-B", support.PROJECT / "editors/generate.py", support.program(), *flags]
        return subprocess.run(command, capture_output=True, text=True, env=support.environment())

    def test_nothing_is_stale(self):
        done = self.generate("--check")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_templates_are_filled_and_changes_are_noticed(self):
        self.write("editors/x/words.in", r"({{kinds:\|}}) {{attributes: }} {{properties:,}}")
        self.assertEqual(self.generate("--project", self.folder).returncode, 0)
        for words in (r"\|Sky\|Smoke\|", " pos ", ",radius,"):
            self.assertIn(words, self.read("editors/x/words").decode())
        self.write("editors/x/words", "edited")
        self.write("docs/reference/gone.md", "")
        done = self.generate("--project", self.folder, "--check")
        self.assertEqual((done.returncode, re.findall(r"(\S+) is stale", done.stderr)),
                         (1, ["editors/x/words", "docs/reference/gone.md"]))
        self.assertEqual(self.read("editors/x/words"), b"edited")
