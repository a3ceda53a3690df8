"""The manual page as man shows it, and the completions as each shell offers them."""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest

import support


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"there is no {program}")


@needs("man")
class ManualPage(support.AnimTest):
    def test_has_every_command_flag_limit_and_variable(self):
        self.write("anim.1", self.anim("help", "--man").stdout)
        shown = subprocess.run(["man", "--warnings", "-l", "anim.1"], cwd=self.folder, capture_output=True, text=True,
                               env={"PATH": os.environ["PATH"], "MANWIDTH": "200"}, timeout=support.TIMEOUT)
        if "minimized" in shown.stdout:
            self.skipTest("this system has only a stand-in for man")
        self.assertEqual(shown.stderr, "")
        page = " ".join(shown.stdout.split())
        for command in re.findall(r"^  (\w+)  ", self.anim("help").stdout, re.MULTILINE):
            usage, details, rows = self.anim("help", command).stdout.replace("`", "").split("\n\n", 2)
            self.assertIn(" ".join((usage.removeprefix("Usage: ").removesuffix("[FLAGS]") + details).split()), page)
            for row in re.findall(r"^  .*", rows, re.MULTILINE):
                self.assertIn(" ".join(row.split()), page)
        manual = (support.PROJECT / "docs/commands.md").read_text()
        for variable in re.findall(r"^\| `([A-Z]+_[A-Z_]+)` \|", manual, re.MULTILINE):
            self.assertIn(variable, page)


# What is typed before Tab, and the line after it.
CASES = {
    "anim ren": "anim render",
    "anim sce": "anim scene.anim",
    "anim help prev": "anim help preview",
    "anim check sce": "anim check scene.anim",
    "anim check my": r"anim check my\ film.anim",
    "anim check sho": "anim check shots/",
    "anim eval sce": "anim eval sce",
    "anim scene.anim --dra": "anim scene.anim --draft",
    "anim sheet scene.anim --gh": "anim sheet scene.anim --ghost",
    "anim render scene.anim --gh": "anim render scene.anim --gh",
    "anim render scene.anim -o not": "anim render scene.anim -o notes.png",
    "anim render scene.anim --output=not": "anim render scene.anim --output=notes.png",
    "anim render --samples sce": "anim render --samples sce",
    "anim render --draft sce": "anim render --draft scene.anim",
    "anim run --limit tri": "anim run --limit triangles=",
    "anim run --limit=tri": "anim run --limit=triangles=",
}


class Completions(support.AnimTest):
    def setUp(self):
        super().setUp()
        for name in ("scene.anim", "scene.png", "my film.anim", "notes.png", "shots/one.anim"):
            self.write(name, "")

    def assert_completes(self, shell, setup):
        """Types at a real terminal. The setup makes Ctrl-T print the line between << and >>, and clear it."""
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "dumb"}
        with subprocess.Popen(shell, cwd=self.folder, env=env, stdin=inside, stdout=inside, stderr=inside,
                              start_new_session=True) as process:
            os.close(inside)

            def type_keys(keys, answer):
                os.write(terminal, keys.encode())
                seen = ""
                while not (found := re.search(answer, seen)):
                    self.assertTrue(select.select([terminal], [], [], support.TIMEOUT)[0], seen)
                    seen += os.read(terminal, 4096).decode()
                return found

            try:
                type_keys(f". ./{self.write('.setup', setup)}; PS1=rea''dy\n", "ready")
                lines = {typed: type_keys(f"{typed}\t\x14", "<<(.*)>>")[1].strip() for typed in CASES}
            finally:
                process.kill()
        self.assertEqual(lines, CASES)

    @needs("bash")
    def test_bash(self):
        self.assert_completes(["bash", "--norc", "-i"], self.anim("help", "--bash").stdout + r"""
            show() { echo "<<$READLINE_LINE>>"; READLINE_LINE=; }
            bind -x '"\C-t": show'""")

    @needs("zsh")
    def test_zsh(self):
        self.write(".functions/_anim", self.anim("help", "--zsh").stdout)
        self.assert_completes(["zsh", "-f", "-i"], r"""
            fpath=($PWD/.functions $fpath); autoload compinit; compinit -u -D
            show() { print -r "<<$BUFFER>>"; BUFFER=; }
            zle -N show; bindkey -e '^T' show""")

    @needs("fish")
    def test_fish(self):
        script = self.anim("help", "--fish").stdout + "for line in $argv; echo (complete -C $line | cut -f 1)[1]; end"
        done = subprocess.run(["fish", "--no-config", self.write(".setup", script), *CASES], cwd=self.folder,
                              env={"PATH": os.environ["PATH"], "HOME": str(self.folder)}, capture_output=True,
                              text=True, timeout=support.TIMEOUT)
        self.assertEqual(done.stderr, "")
        offers = [offer.replace(" ", r"\ ") for offer in done.stdout.splitlines()]
        lines = {typed: f"{typed.rsplit(' ', 1)[0]} {offer}" if offer else typed for typed, offer in zip(CASES, offers)}
        self.assertEqual(lines, CASES)
