"""`anim fmt`: the style, what it does to files, and that it never changes a script's meaning."""

import random
import re

import support

# Name: (as written, as formatted).
STYLE = {
    "operators": ("let   a=-1+2*- b^2|>f\nlet c=not(a<b)and a-1>=0\n",
                  "let a = -1 + 2 * -b ^ 2 |> f\nlet c = not (a < b) and a - 1 >= 0\n"),
    "brackets": ("Box{size:( 1,2 ) ;x:f (a : 1) [ 0 ] . y,r:{ }}", "Box { size: (1, 2); x: f(a: 1)[0].y, r: {} }\n"),
    "headers": ("fn f (a=1)=fn (x){keys (over:x){0s:1 via g}}",
                "fn f(a = 1) = fn(x) { keys(over: x) { 0s: 1 via g } }\n"),
    "dots_stay_apart": ("f(0 .. 9, 0 .. .5, 1 .x)", "f(0..9, 0 .. .5, 1 .x)\n"),
    "strings_and_colours": ('f("a  ,b # c",#fff)#note  ', 'f("a  ,b # c", #fff) #note\n'),
    "nesting": ("A1(Group {\n\tBox {\nx: [\n1,\n      ]\n    }\n })",
                "A1(Group {\n  Box {\n    x: [\n      1,\n    ]\n  }\n})\n"),
    "hanging_arguments": ("node Arm(a,\nb) {\nf(1,\n2)\n}", "node Arm(a,\n         b) {\n  f(1,\n    2)\n}\n"),
    "far_bracket": ("f" * 60 + "(1,\n2)", "f" * 60 + "(1,\n  2)\n"),
    "continuation": ("let a = 1\n- 2 *\n3\n-4", "let a = 1\n  - 2 *\n  3\n-4\n"),
    "else": ("if a { 1 }\n  else { 2 }\nlet b = if a { 1 }\nelse { 2 }",
             "if a { 1 }\nelse { 2 }\nlet b = if a { 1 }\n  else { 2 }\n"),
    "long_condition": ("if a\nand b {\nc\n}", "if a\n    and b {\n  c\n}\n"),
    "brace_on_its_own_line": ("Box\n  {\nx: 1\n}", "Box\n{\n  x: 1\n}\n"),
    "blank_lines": ("\n\na\n\n\n\nBox {\n\nb\n \nc\n\n}\n\n", "a\n\nBox {\n  b\n\n  c\n}\n"),
    "comments": ("  # top\nBox {\n# first\nb\n# last\n}\n   # end",
                 "# top\nBox {\n  # first\n  b\n  # last\n}\n# end\n"),
    "trailing_comments": ('a   # one\nf("é")   # two\n         # more\n\nb    # apart\n' + "c" * 40 + " # far",
                          'a      # one\nf("é") # two\n       # more\n\nb # apart\n' + "c" * 40 + " # far\n"),
    "rules": ("lsystem{axiom F;B<A(s)>C:s>1&!x->F[+F]//A( s/2 )   B:2 }",
              "lsystem { axiom F; B < A(s) > C : s > 1 & !x -> F[+F]//A(s / 2) B : 2 }\n"),
    "rules_as_printed": ("lsystem {\nmodule Leaf ,Bud\nω : A\np1 : A:*→{.F.}−#(2)   # why\nB->#F\n}",
                         "lsystem {\n  module Leaf, Bud\n  ω : A\n  p1 : A : * → {.F.}−#(2) # why\n  B ->#F\n}\n"),
    "long_rules": ("lsystem {\nA -> F...\n[+F ...\nA] ...\nB\nB -> F\n}",
                   "lsystem {\n  A -> F ...\n    [+F ...\n      A] ...\n    B\n  B -> F\n}\n"),
    "nothing": (" \n\n", ""),
}


class Style(support.AnimTest):
    def test_each_case(self):
        self.anim("fmt", *(self.write(f"{name}.anim", messy) for name, (messy, _) in STYLE.items()))
        for name, (_, tidy) in STYLE.items():
            with self.subTest(name):
                self.assertEqual(self.read(f"{name}.anim").decode(), tidy)
        self.anim("fmt", "--check", *self.files())

    def test_examples_and_library_are_formatted(self):
        scripts = [*support.PROJECT.glob("examples/**/*.anim"), *support.PROJECT.glob("stdlib/*.anim")]
        done = support.run_anim(["fmt", "--check", *scripts], self.folder)
        self.assertEqual((done.returncode, done.stdout), (0, ""), "run `anim fmt` on these")


class Files(support.AnimTest):
    def test_check_lists_and_changes_nothing(self):
        done = self.anim("fmt", "--check", self.write("a.anim", "f( 1 )"), self.write("b.anim", "f(1)\n"), status=1)
        self.assertEqual((done.stdout, self.read("a.anim")), ("a.anim\n", b"f( 1 )"))

    def test_standard_input(self):
        self.assertEqual(self.anim("fmt", "-", stdin="f( 1 )").stdout, "f(1)\n")
        self.assertEqual(self.anim("fmt", "-", stdin="f( 1", status=1).stdout, "")

    def test_a_broken_file_is_untouched_and_the_rest_are_done(self):
        for broken in (b"let  = (", b"f( 1 )\n\0g(2)\n", b"f( 1 ) # a\0b\ng(2)\n"):
            done = self.anim("fmt", self.write("a.anim", broken), "none.anim", self.write("b.anim", "f( 1 )"), status=1)
            self.assertIn("a.anim", done.stderr)
            self.assertIn("none.anim", done.stderr)
            self.assertEqual((self.read("a.anim"), self.read("b.anim")), (broken, b"f(1)\n"))

    def test_mode_and_link_are_kept(self):
        script = self.folder / self.write("a.anim", "f( 1 )")
        script.chmod(0o750)
        (self.folder / "link.anim").symlink_to("a.anim")
        self.anim("fmt", "link.anim")
        self.assertEqual((self.read("a.anim"), script.stat().st_mode & 0o777), (b"f(1)\n", 0o750))
        self.assertEqual(self.files(), ["a.anim", "link.anim"])

    def test_encodings(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            for end in ("\n", "\r\n"):
                tidy = f'f("é"){end}g(){end}'
                self.anim("fmt", self.write("messy.anim", tidy.replace("(", " ( ").encode(encoding)),
                          self.write("tidy.anim", tidy.encode(encoding)))
                self.assertEqual(self.read("messy.anim"), tidy.encode())
                self.assertEqual(self.read("tidy.anim"), tidy.encode(encoding))


class Scribbler:
    """Writes scripts that compile. In a form, `_` is optional space, `~` may also break the line, and `$` ends one."""

    ATOMS = ["1", "2.5", "3s", "x", "time", "@pos_._x", "#fa0", '"a # b"', "{_}", "[~]"]
    FORMS = ["E_+~E", "E_-~E", "(E $- E)", "E_*~E", "E_^~E", "(_-_E)", "(~E_<~E~)", "(E_.. ~E)", "(not E $and E)",
             "(~E_,~E~)", "[~E_,~E_,~]", "max_(~E_,~E)", "x_[~E~]", "(E~|>~abs)", "{~a_:~E$b_:_E_;_c:E~}",
             "(if x~{~E~}~else~{~E~})", "(for i_,_j in x_{~E~})", "(fn_(_a_=_E_)~{~E~})", "Box~{~size_:_E~}",
             "(keys_(_over:E)_{~0_:_E$1:E via x~})", "(lsystem_{~axiom W$R$R_;_R $})"]
    RULES = ["A_->_W", "B_<_A_>_B_->_W_:_2", "A_(_s_)_:_s_>_1_&_!_(s=2)_→_W", "p1_:_B_=>_W", "A_:_*_->_*"]
    MODULES = ["F", "+", "//", "[_-F_]", "F_(_x_/_2_)", "{.F.}", "#(_1_)", "F ...\n_A", "F_!_(-_x)"]

    def __init__(self, seed):
        self.random = random.Random(seed)

    def expand(self, form, depth):
        pick = self.random.choice

        def replace(match):
            if match[0] == "E":
                nests = depth > 0 and self.random.random() < 0.7
                return self.expand(pick(self.FORMS if nests else self.ATOMS), depth - 1)
            return self.expand(pick({
                "_": ["", "", " ", "   ", "\t"],
                "~": ["_", "_", "_", "$"],
                "$": ["_\n_", "_\n_\n\n_", " _# note_\n_", "\n_# line\n_", " # one\n_# two\n_"],
                "R": self.RULES,
                "W": [pick(self.MODULES) + "_" + pick(self.MODULES)],
            }[match[0]]), depth)
        return re.sub(r"[E_~$RW]", replace, form)

    def script(self):
        return "let x = 1\n" + "".join(self.expand(f"_let v{i}_=~E$", 3) for i in range(20))


class Properties(support.AnimTest):
    def bytecode(self, name):
        return re.sub(r"line \d+ *", "", self.anim("dis", name).stdout)

    def test_is_idempotent_and_keeps_bytecode_and_comments(self):
        scripts = {self.write(f"{seed}.anim", text := Scribbler(seed).script()): text for seed in range(12)}
        before = {name: self.bytecode(name) for name in scripts}
        self.anim("fmt", *scripts)
        self.anim("fmt", "--check", *scripts)
        for name, messy in scripts.items():
            tidy = self.read(name).decode()
            self.assertNotEqual(tidy, messy)
            self.assertEqual("".join(tidy.split()), "".join(messy.split()))
            self.assertEqual(self.bytecode(name), before[name], name)
