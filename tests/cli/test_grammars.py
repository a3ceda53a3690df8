"""How the rules of an L-system are read: their listing, their limits, and the notes on their errors."""

import support


class Grammars(support.AnimTest):
    def refused(self, text):
        return self.anim("check", self.write("a.anim", text), status=1).stderr

    def test_listing_shows_the_rules_as_read(self):
        script = "let s = lsystem { module Bud; ignore +; axiom Bud(1)A; Bud(x) < A : x > 0 -> [A] : 2; A => * }"
        listing = self.anim("dis", self.write("a.anim", script)).stdout
        self.assertIn("    ignore +\n    axiom Bud(fn #1) A\n", listing)
        self.assertIn("    Bud(r0) < A : fn #2 -> [ A ] : fn #3\n    A =>\n", listing)

    def test_brace_that_is_a_module_is_pointed_out(self):
        for rest in ("", "print(s)\n"):
            self.assertIn("1:26: note: this `}` is a module", self.refused("let s = lsystem { axiom F}\n" + rest))

    def test_too_many_parameters(self):
        self.assertIn("at most 255 parameters", self.refused(f"let s = lsystem {{ axiom A({'1,' * 256}) }}"))

    def test_too_many_names(self):
        names = " ".join(f"M{i}" for i in range(5000))
        self.assertIn("at most 3968 modules", self.refused(f"let s = lsystem {{ module {names}; axiom M4999 }}"))
