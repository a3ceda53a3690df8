"""Rewriting, against a naive model of context, against the interpreter, and against the laws of chance."""

import random
import re
import statistics

import support

IGNORED = "+"


def random_tree(rng, depth=3):
    return "".join(f"[{random_tree(rng, depth - 1)}]" if depth and rng.random() < 0.3 else rng.choice("AB" + IGNORED)
                   for _ in range(rng.randrange(7)))


def branch_end(word, place):
    """The `]` of the branch that holds `place`, or the word's length."""
    while place < len(word) and word[place] != "]":
        place = branch_end(word, place + 1) + 1 if word[place] == "[" else place + 1
    return place


def path_to(word, place):
    path = word[:place]
    while "]" in path:
        path = re.sub(r"\[[^][]*\]", "", path)
    return path.replace("[", "").replace(IGNORED, "")


def is_followed_by(word, place, pattern):
    for wanted in pattern:
        place = branch_end(word, place + 1) if wanted == "]" else place + 1
        while place < len(word) and word[place] != wanted and word[place] in "[" + IGNORED:
            place = branch_end(word, place + 1) + 1 if word[place] == "[" else place + 1
        if word[place:place + 1] != wanted:
            return False
    return True


def random_number(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "k", "2", "0.5", "rand()", "rand(x, 3)"])
    form = rng.choice(["(_ + _)", "(_ - _)", "(_ * _)", "(_ / _)", "(_ % _)", "(_ ^ 2)", "(-_)", "min(_, _)",
                       "max(_, _)", "sin(_)", "sqrt(_)", "round(_)", "sign(_)", "log(_)", "atan2(_, _)", "fold(_, _)",
                       "(if _ < _ or _ >= 1 { _ } else { _ })", "(if _ != _ and not (_ > 2) { _ } else { _ })"])
    return re.sub("_", lambda _: random_number(rng, rng.randrange(depth)), form)


class Rewriting(support.AnimTest):
    def printed(self, *lines):
        return self.anim("run", self.write("a.anim", "\n".join(lines))).stdout.splitlines()

    def test_context_agrees_with_a_naive_search(self):
        rng, lines, wanted = random.Random(1), [], []
        for _ in range(400):
            word, symbol = "A" + random_tree(rng) + random_tree(rng), rng.choice("AB" + IGNORED)
            left = rng.choice(["", "", "A", "B", "AB"])
            right = rng.choice(["", "A", "BA", "[A]", "[B]A", "[A][B]", "A[[B]]", "[]B", "A]"])
            rule = f"{left or '*'} < {symbol} > {right or '*'} -> X"
            lines.append(f"print(derive(lsystem {{ ignore {IGNORED}; axiom {word}; {rule} }}, 1))")
            fits = [path_to(word, i).endswith(left) and is_followed_by(word, i, right) for i in range(len(word))]
            wanted.append("".join("X" if fit and module == symbol else module for module, fit in zip(word, fits)))
        self.assertGreater(sum("X" in word for word in wanted), 100)
        self.assertEqual(self.printed(*lines), wanted)

    def test_arithmetic_agrees_with_the_interpreter(self):
        rng = random.Random(2)
        formulas = [random_number(rng, 3) for _ in range(300)]
        # Only the interpreter can index a list.
        lines = [f"print(derive(lsystem {{ axiom A(1.5, -2)A(0, 3)A(2, 2); A(x, y) -> B({form % formula}) }}, 1))"
                 for formula in formulas for form in ("%s", "[%s][0]")]
        words = self.printed("let k = 1.25", "fn fold(a, b = 1) = if a > b { a - b } else { k }", *lines)
        self.assertEqual(len(words), len(lines))
        for formula, direct, interpreted in zip(formulas, words[::2], words[1::2]):
            self.assertEqual(direct, interpreted, formula)

    def test_weights_give_the_odds(self):
        word, = self.printed("print(derive(lsystem { axiom " + "W(2)" * 200,
                             "W(w) -> P : 1; W(w) -> Q : w; W(w) : w < 0 -> R : 9; W(w) -> S : 5 }, 1))")
        self.assertEqual(word.count("R"), 0)
        # Four standard deviations of 200 draws.
        self.assertClose([word.count(letter) for letter in "PQS"], [25, 50, 125], 27)

    def test_rand_is_uniform_and_repeats(self):
        system = "let s = lsystem { axiom A; A -> B(rand(2, 4), rand())A }"
        long, short, other = self.printed(system, *(f"print(derive(s, {n}))" for n in ("1000", "9", "9, seed: 1")))
        self.assertTrue(long.startswith(short[:-1]))
        self.assertNotEqual(short, other)
        first, second = zip(*((float(a), float(b)) for a, b in re.findall(r"\((.*?),(.*?)\)", long)))
        self.assertClose([min(first), statistics.mean(first), max(first)], [2, 3, 4], 0.07)
        self.assertClose(statistics.mean(second), 0.5, 0.04)
        self.assertClose(statistics.correlation(first, second), 0, 0.13)
