"""Help, flags in general, and the exit statuses."""

import re

import support

COMMANDS = ("render", "preview", "run", "eval", "check", "plot", "sheet", "bake", "export", "farm", "doc", "fmt",
            "dis", "repl", "lsp")


class Help(support.AnimTest):
    def test_overview_lists_the_commands(self):
        for arguments in (("--help",), ("-h",), ("help",)):
            done = self.anim(*arguments)
            self.assertEqual(tuple(re.findall(r"^  (\w+)  ", done.stdout, re.MULTILINE)), COMMANDS)
            self.assertEqual(done.stderr, "")

    def test_each_command_lists_only_its_own_flags(self):
        for command in COMMANDS:
            text = self.anim(command, "--help").stdout
            self.assertIn(f"Usage: anim {command} ", text)
            self.assertEqual("--samples" in text, command in ("render", "sheet", "farm"))
            self.assertEqual(self.anim("help", command).stdout, text)

    def test_the_manual_has_every_flag_and_limit(self):
        manual = (support.PROJECT / "docs/commands.md").read_text()
        text = self.anim("render", "--help").stdout
        rows = [f"| `{name}` | {int(most):,} |" for name, most in re.findall(r"^  (\w+)=(\d+)", text, re.MULTILINE)]
        self.assertTrue(rows)
        mentions = [f"`{flag}" for flag in re.findall(r"--\w+", text)] + rows
        self.assertEqual([mention for mention in mentions if mention not in manual], [])

    def test_version(self):
        self.assertEqual(self.anim("--version").stdout, "anim 0.1.0\n")


class BadUsage(support.AnimTest):
    def refused(self, arguments, message):
        done = self.anim(*arguments.split(), status=2)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.stdout, "")

    def test_nearest_names(self):
        self.write("ball.anim", "")
        self.refused("rendr ball.anim", "did you mean `render`?")
        self.refused("ball", "did you mean `ball.anim`?")
        self.refused("ball.anim --sampels=4", "did you mean `--samples`?")
        self.refused("ball.anim -samples 4", "did you mean `--samples`?")
        self.refused("run ball.anim --limit lsit=4", "did you mean `list`?")

    def test_operands(self):
        self.refused("run", "no FILE")
        self.refused("run a.anim b.anim", "`b.anim`")
        self.refused("eval 1 + 2", "quotes")

    def test_flags(self):
        self.refused("run a.anim --draft", "no flag `--draft`")
        self.refused("a.anim --draft=yes", "takes no value")
        self.refused("a.anim -o", "-o PATH")
        self.refused("a.anim -o --draft", "-o PATH")
        self.refused("a.anim --time 1 --frames 2", "together")

    def test_values(self):
        for flag, values in {
            "--size": ("", "8", "8x", "0x8", "-8x8", "8x8x8", "99999999999x1"),
            "--samples": ("0", "1.5", "many", "1e30"),
            "--seed": ("-1", "4294967296"),
            "--threads": ("-1", "100000"),
            "--time": ("", "nan", "1e300", "1m"),
            "--frames": ("", "3-1", "1,", "-1", "1-", "1..3", "99999999999"),
            "--define": ("x", "=1"),
            "--limit": ("list", "list=0", "list=lots"),
            "--output": ("",),
        }.items():
            for value in values:
                self.refused(f"a.anim {flag}={value}", f"`{flag}` needs")


class Spellings(support.AnimTest):
    def test_of_a_value(self):
        self.write("a.anim", "param n = 1\nprint(n)")
        for flags in ("-D n=2", "-Dn=2", "--define n=2", "--define=n=2", "-D n=5 -D n=2"):
            self.assertEqual(self.anim("run", *flags.split(), "a.anim").stdout, "2\n")

    def test_two_dashes_end_the_flags(self):
        self.assertEqual(self.anim("run", "--", self.write("--help", "print(1)")).stdout, "1\n")
