"""run, eval, check and dis, and how scripts are found."""

import os
import subprocess

import support


class Run(support.AnimTest):
    def test_prints_and_renders_nothing(self):
        done = self.anim("run", self.write("a.anim", "print(1)\nSphere {}"), "--threads", 1)
        self.assertEqual((done.stdout, done.stderr, self.files()), ("1\n", "", ["a.anim"]))

    def test_standard_input(self):
        self.write("here.anim", "let x = 7")
        self.assertEqual(self.anim("run", "-", stdin='import "here"\nprint(x)').stdout, "7\n")
        self.assertIn("<stdin>:1:7: error", self.anim("run", "-", stdin="print(nope)", status=1).stderr)

    def test_prints_come_before_the_error(self):
        done = self.anim("run", self.write("a.anim", "print(1)\nassert(false)"), status=1, stderr=subprocess.STDOUT)
        self.assertRegex(done.stdout, r"^1\na\.anim:2:\d+: error")

    def test_a_mistyped_colour_is_not_an_empty_block(self):
        done = self.anim("run", "-", stdin="let c = if true {\n  #ff880\n} else {\n  #added\n}\n", status=1)
        self.assertEqual(done.stderr.count("error"), 1)
        self.assertIn("2:3: error: `#ff880` is not a colour", done.stderr)

    def test_unknown_param(self):
        done = self.anim("run", self.write("a.anim", "param count = 1"), "-D", "cuont=2", status=1)
        self.assertIn("`count`", done.stderr)

    def test_limit(self):
        self.write("a.anim", "print(len(for i in 0..2000 { i }))")
        self.assertIn("--limit list=", self.anim("run", "a.anim", "--limit", "list=1000", status=1).stderr)
        self.assertEqual(self.anim("run", "a.anim", "--limit", "list=2e3").stdout, "2000\n")

    def test_source_limit(self):
        script = "# " + "x" * 200000
        self.write("a.anim", script)
        for name in ("a.anim", "-"):
            done = self.anim("run", name, "--limit", "source=100000", stdin=script, status=1)
            self.assertIn("--limit source=", done.stderr)

    def test_unreadable_scripts(self):
        self.write("shots/robot.anim", "")
        for name, message in (("shots/robto.anim", "did you mean `shots/robot.anim`?"), ("shots", "it is a folder"),
                              ("shots/robot", "did you mean `shots/robot.anim`?"), ("/dev/zero", "ordinary file")):
            self.assertIn(message, self.anim("run", name, status=1).stderr)

    def test_full_standard_output(self):
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write to standard output", self.anim("eval", 1, stdout=full, status=1).stderr)


class Eval(support.AnimTest):
    def test_values(self):
        for expression, value in (("6 * 7", "42"), ("-2", "-2"), ("-hypot", None), ("-(1, 2)", "(-1, -2)"),
                                  ('"a" + "b"', "ab"), ("ease_in_out(0.5)", "0.5")):
            done = self.anim("eval", expression, status=0 if value else 1)
            self.assertEqual(done.stdout, value + "\n" if value else "")

    def test_an_override_needs_a_param(self):
        self.assertEqual(self.anim("eval", "param x = 1; x", "-D", "x=2").stdout, "2\n")
        self.assertIn("no such `param`", self.anim("eval", 1, "-D", "x=2", status=1).stderr)

    def test_errors_are_located(self):
        self.assertIn("<eval>:1:5: error", self.anim("eval", "1 + nope", status=1).stderr)


class Check(support.AnimTest):
    def test_a_sound_scene_is_silent(self):
        done = self.anim("check", self.write("a.anim", "Film { duration: 1s }\nSphere { radius: 1 + time }"))
        self.assertEqual((done.stdout, done.stderr, self.files()), ("", "", ["a.anim"]))

    def test_finds_one_bad_frame(self):
        self.write("a.anim", "Film { duration: 4s, fps: 8 }\nBox { translate: (1 / (time - 1.625), 0, 0) }")
        self.assertRegex(self.anim("check", "a.anim", status=1).stderr, r"a\.anim:2:.*frame 13")

    def test_a_long_film_is_sampled_to_its_end(self):
        self.write("a.anim", "Film { duration: 1e7 }\nBox { translate: (sqrt(1e7 - 0.05 - time), 0, 0) }")
        self.assertIn("translate", self.anim("check", "a.anim", status=1).stderr)

    def test_goes_on_after_a_bad_file(self):
        names = self.write("a.anim", "nope"), self.write("b.anim", "Box { sise: 1 }"), self.write("c.anim", "Box {}")
        self.assertRegex(self.anim("check", *names, status=1).stderr, r"(?s)a\.anim:1:1.*b\.anim:1:7")


class Dis(support.AnimTest):
    def test_lists_without_running(self):
        self.assertIn("twice", self.anim("dis", self.write("a.anim", "fn twice(x) = 2 * x\nassert(false)")).stdout)

    def test_syntax_error(self):
        self.assertEqual(self.anim("dis", self.write("a.anim", "let = 1"), status=1).stdout, "")


class Imports(support.AnimTest):
    def run_script(self, text, name="shot/a.anim", **options):
        return self.anim("run", self.write(name, text), **options)

    def test_search_order(self):
        places = ("shot", "first", "second")
        for place in places:
            self.write(f"{place}/parts.anim", f'let place = "{place}"')
        for place in places:
            done = self.run_script('import "parts"\nprint(place)', env={"ANIM_PATH": ":absent:first::second/"})
            self.assertEqual(done.stdout, place + "\n")
            (self.folder / place / "parts.anim").unlink()

    def test_a_file_runs_once_by_any_path(self):
        self.write("shot/parts.anim", 'print("ran")')
        os.symlink("parts.anim", self.folder / "shot/link.anim")
        done = self.run_script('import "parts" as a\nimport "../shot/parts" as b\nimport "link" as c')
        self.assertEqual(done.stdout, "ran\n")

    def test_cycles(self):
        self.write("shot/b.anim", 'import "./a"')
        for text in ('import "b"', 'import "a"'):
            self.assertRegex(self.run_script(text, status=1).stderr, "cycle|circular")

    def test_a_script_may_share_its_name_with_a_library_file(self):
        done = self.run_script('import "prelude" as p\nprint(p.ease_in_out(1))', name="prelude.anim")
        self.assertEqual(done.stdout, "1\n")

    def test_the_prelude_cannot_be_replaced(self):
        self.write("prelude.anim", "assert(false)")
        self.assertEqual(self.run_script("print(1)", name="a.anim", env={"ANIM_PATH": "."}).stdout, "1\n")

    def test_hints(self):
        self.write("shot/lib/parts.anim", "")
        for name, hint in (("lib/prats", "`lib/parts`?"), ("prelud", "`prelude`?"), ("lib/parts.anim", "extension")):
            stderr = self.run_script(f'import "{name}"', status=1).stderr
            self.assertIn("shot/a.anim:1:", stderr)
            self.assertIn(hint, stderr)

    def test_folders_and_pipes_are_refused(self):
        self.write("shot/folder.anim/x", "")
        os.mkfifo(self.folder / "shot/pipe.anim")
        self.assertIn("it is a folder", self.run_script('import "folder"', status=1).stderr)
        self.assertIn("not an ordinary file", self.run_script('import "pipe"', status=1).stderr)
