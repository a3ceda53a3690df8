"""editors/vim and editors/emacs, in the real Vim, Neovim and Emacs."""
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODE = ROOT / "editors/emacs/anim-mode.el"

SAMPLE = r'''param wind = 4 # a remark
#abcd is no colour
fn twice(x) = 2.5 * sin(x + time)
node Arm(length = 1) {
  Sphere { radius: @pos.x, color: #f80, name: "a\"# {" }
}
let plant = lsystem {
  module Leaf # declared {
  #ignore +-
  axiom A(1)
  p1 : A(s) : s > 0.05 -> //[#(7)F\(30){ .f.f } ...
      Leaf'(#3c7a2c)]#G
  B < C -> [[{ ...
        } : 8
  Leaf => ~(Box { size: 9 })
  D -> E}K
}
let weed = lsystem { axiom F; F -> {.F}Q : 2}
let after = [
  #123456,
]
let sum = 1
  + max(6,
        7)
if sum > 1
    and sum < 3 {
  if wind > 2 { Box {} }
  # otherwise
  else { Plane {} }
}
'''
# The text to find (its first character is judged), Vim's group, and Emacs's face.
TOKENS = [
    ("param", "Keyword", "keyword"), ("# a remark", "Comment", "comment-delimiter"), ("is no", "Comment", "comment"),
    ("twice", "Function", "function-name"), ("2.5", "Number", "constant"), ("sin", "Builtin", "builtin"),
    ("time", "Constant", "constant"), ("Arm", "Kind", "type"), ("Sphere", "BuiltinKind", "type"),
    ("radius", "Property", "property"), ("@pos", "Attribute", "attribute"), ("#f80", "Color", "color"),
    ('# {"', "String", "string"), ("lsystem", "Keyword", "keyword"), ("module", "RuleKeyword", "keyword"),
    ("declared", "RuleComment", "comment"), ("#ignore", "RuleKeyword", "keyword"), ("axiom", "RuleKeyword", "keyword"),
    ("p1", "Label", "constant"), ("0.05", "Number", "constant"), ("-> //", "Arrow", "keyword"),
    ("//", "Module", "module"), ("[#", "Module", "module"), ("#(7", "Module", "module"), ("7)", "Number", "constant"),
    ("\\(", "Module", "module"), ("{ .f", "Module", "module"), ("} ...", "Module", "module"),
    ("...", "Continuation", "keyword"), ("Leaf'", "Module", "module"), ("#3c7", "Color", "color"),
    ("#G", "Module", "module"), ("< C", "Arrow", "keyword"), ("} : 8", "Module", "module"),
    ("8\n", "Number", "constant"), ("Box", "BuiltinKind", "type"), ("size", "Property", "property"),
    ("}K", "Module", "module"), ("let weed", "Keyword", "keyword"), ("axiom F", "RuleKeyword", "keyword"),
    ("Q", "Module", "module"), ("let after", "Keyword", "keyword"), ("#123456", "Color", "color"),
]
# The library's plants have the longest rules.
SCRIPTS = sorted(ROOT.glob("examples/*.anim")) + [ROOT / "stdlib/plants.anim"]


class Editor:
    """What every editor must do. A subclass has `column` of TOKENS, and `styles` and `indent`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def start(self, *command):
        self.assertTrue(shutil.which(command[0]), f"{command[0]} is not installed")
        done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", timeout=120)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def assert_indents(self, texts):
        for name, text in texts.items():
            self.write(name, "".join(line.lstrip(" ") for line in text.splitlines(True)))
        self.indent(list(texts))
        wrong = []
        for name, text in texts.items():
            pairs = zip((self.folder / name).read_text(encoding="utf-8").split("\n"), text.split("\n"), strict=True)
            wrong += [f"{name}:{number}: {got}" for number, (got, wanted) in enumerate(pairs, 1) if got != wanted]
        self.assertFalse(wrong, "\n".join(wrong))

    def test_highlights(self):
        styles = self.styles(self.write("a.anim", SAMPLE))
        self.assertEqual([(token[0], styles[SAMPLE.index(token[0])], token[self.column]) for token in TOKENS
                          if styles[SAMPLE.index(token[0])] != token[self.column]], [])

    def test_indents_rules_and_continued_lines(self):
        self.assert_indents({"a.anim": SAMPLE})


class Neovim(Editor, unittest.TestCase):
    column = 1
    program = ("nvim",)

    def vim(self, names, *lines):
        self.write("test.vim", "\n".join([
            "set nocompatible encoding=utf-8 hidden nomore",
            f"let &rtp = {json.dumps(str(ROOT))} . '/editors/vim,' . &rtp",
            "filetype plugin indent on", *lines, "qall!"]))
        self.start(*self.program, "-u", "NONE", "-i", "NONE", "-n", "-es", "-V1", "-S", "test.vim", *names)

    def evaluate(self, name, expression, *lines):
        self.vim([], "syntax on", f"edit {name}", *lines, f"call writefile([json_encode({expression})], 'out')")
        return json.loads((self.folder / "out").read_text())

    def styles(self, name):
        lines = self.evaluate(name, "map(range(1, line('$')), {_, l -> map(range(1, col([l, '$'])),"
                                    " {_, c -> synIDattr(synID(l, c, 1), 'name')})})")
        return [group.removeprefix("anim") for line in lines for group in line]

    def indent(self, names):
        self.vim([], "args " + " ".join(names), "argdo silent execute 'normal! gg=G' | silent write")

    def test_sets_the_file_type(self):
        self.assertEqual(self.evaluate("new.anim", "[&filetype, &commentstring, &shiftwidth]"), ["anim", "# %s", 2])
        self.assertNotEqual(self.evaluate(self.write("unity.anim", "%YAML 1.1\n"), "&filetype"), "anim")

    def test_indents_while_typing(self):
        typed = r'execute "normal! iGroup {\rx: 1\r+ 2\rc: [\r#fff\r]\r}"'
        self.assertEqual(self.evaluate("new.anim", "getline(1, '$')", typed),
                         ["Group {", "  x: 1", "    + 2", "  c: [", "    #fff", "  ]", "}"])


class Vim(Neovim):
    program = ("vim",)

    def test_indents_as_the_formatter_does(self):
        self.assert_indents({f"{path.parent.name}_{path.name}": path.read_text(encoding="utf-8") for path in SCRIPTS})


class Emacs(Editor, unittest.TestCase):
    column = 2

    def emacs(self, form):
        return self.start("emacs", "-Q", "--batch", "-l", str(MODE), "-l", "json", "--eval", f"(progn {form})")

    def evaluate(self, name, form):
        return json.loads(self.emacs(f'(find-file "{name}") (princ (json-encode (progn {form})))').stdout)

    def styles(self, name):
        faces = self.evaluate(name, "(font-lock-ensure) (vconcat (mapcar (lambda (at) (get-text-property at 'face))"
                                    " (number-sequence 1 (buffer-size))))")
        return [(face or "").removeprefix("font-lock-").removeprefix("anim-").removesuffix("-face") for face in faces]

    def indent(self, names):
        self.emacs(f"(dolist (name '({' '.join(map(json.dumps, names))})) (with-temp-file name"
                   " (insert-file-contents name) (anim-mode) (indent-region (point-min) (point-max))))")

    test_indents_as_the_formatter_does = Vim.test_indents_as_the_formatter_does

    def test_lists_definitions(self):
        index = self.evaluate(self.write("a.anim", SAMPLE), "(require 'imenu) (mapcar (lambda (menu) (cons (car menu)"
                              " (vconcat (mapcar #'car (cdr menu))))) (funcall imenu-create-index-function))")
        self.assertEqual(index, {"Parameters": ["wind"], "Functions": ["twice"], "Kinds": ["Arm"],
                                 "Values": ["plant", "weed", "after", "sum"]})

    def test_comments_and_uncomments_a_colour(self):
        toggle = "(progn (comment-or-uncomment-region 1 (point-max)) (buffer-string))"
        self.assertEqual(self.evaluate(self.write("a.anim", "#fff\nadd\n"), f"(vector {toggle} {toggle})"),
                         ["# #fff\n# add\n", "#fff\nadd\n"])

    def test_compiles_and_passes_checkdoc_without_warnings(self):
        shutil.copy(MODE, self.folder)
        done = self.start("emacs", "-Q", "--batch", "--eval",
                          '(progn (byte-compile-file "anim-mode.el") (checkdoc-file "anim-mode.el"))')
        self.assertEqual(done.stderr, "")
        self.assertTrue((self.folder / "anim-mode.elc").exists())
