"""The REPL, on a pipe and on a pseudo-terminal."""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import termios
import time

import support

PROMPT = "anim> "


class Piped(support.AnimTest):
    def repl(self, *lines, arguments=()):
        return self.anim("repl", *arguments, stdin="".join(line + "\n" for line in lines))

    def values(self, *lines, **options):
        done = self.repl(*lines, **options)
        self.assertEqual(done.stderr, "")
        return done.stdout.splitlines()


class Entries(Piped):
    def test_anim_alone_is_the_repl(self):
        self.assertEqual(self.anim(stdin="6 * 7").stdout, "42\n")

    def test_rebinding_leaves_earlier_functions_alone(self):
        self.assertEqual(self.values("let a = 1", "fn f() = a", "let a = a + 1", "f() + 10 * a", "nil", "_ + 1"),
                         ["21", "22"])

    def test_a_failed_entry_binds_nothing(self):
        done = self.repl("let a = 1", "let a = 2; assert(false)", "let a = (", ")", "b: 1", ":nope", ":load", "a",
                         ":quit", "5")
        self.assertEqual(done.stdout, "1\n")
        self.assertEqual(done.stderr.count("error:"), 5)

    def test_unfinished_lines_go_on(self):
        self.assertEqual(self.values("1 +", "2 # {", 'len("(")', "len([1,", "", "2])", "fn f(x)", "{", "x", "}", "f(4)",
                                     "let s = lsystem {", "axiom A", "A -> [A]", "}", "len(derive(s, 4))"),
                         ["3", "1", "2", "4", "9"])

    def test_a_hopeless_line_does_not_swallow_the_next(self):
        done = self.repl("(1 2", "7", '"open', "8", "}", "9", "Box {")
        self.assertEqual(done.stdout, "7\n8\n9\n")
        self.assertEqual(done.stderr.count("error:"), 4)

    def test_a_file_gives_its_names_and_takes_overrides(self):
        self.write("a.anim", "param n = 1\nlet _own = n * 2")
        self.assertEqual(self.values("_own", arguments=("a.anim", "-D", "n=4")), ["8"])

    def test_doc_knows_built_ins_and_entries(self):
        done = self.repl("fn mine(side = 3) = side", ":doc mine", ":doc Sphere.radius", ":doc Spere")
        self.assertRegex(done.stdout, r"(?s)mine\(side.*Sphere\.radius")
        self.assertIn("Sphere", done.stderr)

    def test_lua_keeps_its_globals(self):
        done = self.repl(":lua x = 20", ':lua error("oops")', ":lua x // 3")
        self.assertEqual(done.stdout, "6\n")
        self.assertIn("oops", done.stderr)

    def test_a_canvas_stands_in_the_scene(self):
        self.values("Canvas { color: #f00 }", ":render -o a.png --size 2x2")
        self.assertEqual(tuple(support.read_png(self.folder / "a.png").at(0, 0))[:3], (255, 0, 0))

    def test_save_spares_a_model_that_was_read(self):
        mesh = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
        self.write("part.obj", mesh)
        self.assertIn("would overwrite", self.repl('Model { file: "part.obj" }', ":save part.obj").stderr)
        self.assertEqual(self.read("part.obj"), mesh.encode())

    def test_time(self):
        self.assertRegex(self.repl(":time let a = 3", "a").stdout, r"^took [\d.]+ m?s\n3\n$")

    def test_render_takes_the_scene_or_an_expression(self):
        self.values(support.film(8, 1), "Film { samples: 2 }", "Camera {}", "Sky { color: 1 }", "Sky { color: 0.25 }",
                    ":render -o a.pfm",
                    ':render [Camera {}, Sky { color: 0.5 }] --size 4x2 --samples 1 -o "b c.pfm"')
        self.assertClose(support.read_pfm(self.folder / "a.pfm").mean(), 0.25, 1e-6)
        self.assertEqual(support.read_pfm(self.folder / "a.pfm").size, (8, 8))
        other = support.read_pfm(self.folder / "b c.pfm")
        self.assertEqual(other.size, (4, 2))
        self.assertClose(other.mean(), 0.5, 1e-6)


class Saving(Piped):
    def test_random_rebindings_print_the_same_when_saved(self):
        chance = random.Random(8)
        lines = ["let a = 1", "let b = 2", "fn f(x) = abs(x)", "3"]
        for _ in range(120):
            sum_ = " + ".join(chance.choice(["a", "b", "_", "f(a)", "{ a: b }.a", "fn(a) { a + b }(1)", "nope"])
                              for _ in range(2))
            lines.append(chance.choice(["let a = (%s) %% 97", "let b = (%s) %% 89", "fn f(x) = x + %s",
                                        "(%s) %% 83 # note", "let abs = %s"]) % sum_)
        printed = self.repl(*lines, ":save s.anim").stdout.splitlines()[:-1]
        self.assertGreater(len(printed), 10)
        self.assertEqual(self.anim("run", "s.anim").stdout.splitlines(), printed)

    def test_kinds_files_and_imports_survive_a_move(self):
        self.write("parts/lib.anim", "let r = 2")
        self.write("parts/main.anim", 'import "lib"\nnode Ball { Sphere { radius: r } }\nBall {}')
        done = self.repl(":load parts/main.anim", "node Ball { Box {} }", "Ball {}", "r", ":save out/s.anim",
                         ":save parts/lib.anim")
        self.assertIn("would overwrite", done.stderr)
        self.assertIn(b"\nBall_1 {}\nnode Ball { Box {} }\nBall {}\n", self.read("out/s.anim"))
        self.assertEqual(self.anim("run", "out/s.anim").stdout, "2\n")


class OnTerminal(support.AnimTest):
    def start(self):
        self.terminal, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        env = support.environment(XDG_STATE_HOME=str(self.folder / "state"), HOME=str(self.folder), NO_COLOR="1")
        self.process = subprocess.Popen([support.program(), "repl", "--limit", "steps=1e15"], cwd=self.folder, env=env,
                                        stdin=child, stdout=child, stderr=child, start_new_session=True,
                                        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(child)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.type("", PROMPT)

    def type(self, keys, *awaited):
        """Types, and waits for each of the texts in turn."""
        os.write(self.terminal, keys.encode())
        seen, deadline = b"", time.monotonic() + 20
        for text in map(str.encode, awaited):
            while text not in seen:
                ready = select.select([self.terminal], [], [], max(deadline - time.monotonic(), 0))[0]
                self.assertTrue(ready, f"waited for {text!r} after {seen!r}")
                seen += os.read(self.terminal, 4096)
            seen = seen.partition(text)[2]

    def enter(self, keys, value=None):
        self.type(keys + "\r", "\n" if value is None else f"\n{value}\r\n", PROMPT)

    def test_editing_and_saved_history(self):
        self.start()
        self.enter("2 * 3\x1b[D1\x011", 156)
        self.enter('len("é\x7fab")', 2)
        self.type("max(4,\r", "  ... ")
        self.enter("5)", 5)
        self.type("\x04")
        self.assertEqual(self.process.wait(20), 0)
        self.start()
        self.enter("\x1b[A + 1", 6)
        self.assertIn("state/anim/history", self.files())

    def test_completion(self):
        self.write("some_file.anim", "let loaded = { field: 8 }\nnode Arm(reach = 1) {}")
        self.start()
        self.enter(":loa\tsom\t")
        self.enter("load\te\t.f\t", 8)
        self.enter("Spher\t { radi\t3 }.radius", 3)
        self.type("len([Arm {\r", "  ... ")
        self.enter("rea\t3 }])", 1)
        self.enter("at(@po\t.x, pos: (7, 0, 0))", 7)
        self.type("rotate_\t", "rotate_x", "rotate_y", PROMPT)

    def test_ctrl_c_loses_nothing(self):
        self.start()
        self.enter("let kept = 5")
        self.type('print("go" + "ing"); let kept = for i in 0..1e7 { for j in 0..1e7 { if j < 0 { j } } }\r', "going")
        self.type("\x03", "interrupted", PROMPT)
        self.type("Box {\r", "  ... ")
        self.type("\x03", PROMPT)
        time.sleep(0.6)  # past the time that other commands are given to stop
        self.enter("kept", 5)

    def test_reload_follows_files_and_survives_a_broken_one(self):
        self.write("lib.anim", "let a = 1")
        self.write("main.anim", 'import "lib"')
        self.start()
        self.enter(":load main.anim")
        self.enter("let b = a * 10")
        self.write("lib.anim", "let a = ")
        self.type(":reload\r", "nothing was reloaded", PROMPT)
        self.enter("b", 10)
        self.write("lib.anim", "let a = 2")
        self.enter(":reload")
        self.enter("b", 20)
