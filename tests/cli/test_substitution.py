"""`at` is substitution: on seeded random formulas, it gives what writing the new inputs in by hand gives."""

import random

import support

FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} / (2 + abs({})))", "sin({})", "min({}, {})", "lerp({}, {}, 0.3)",
         "noise(({}, {}, {}))", "length(({}, {}))", "smoothstep(-1, 1, {})", "(rotate_z({}) * ({}, {}, 1)).x",
         "(if {} < 0.123 {{ {} }} else {{ {} }})"]
LEAVES = ["t", "p.x", "p.y", "p.z"]
LAWS = """fn f{n}(t, p) = {f}
fn g{n}(t, p) = {g}
fn h{n}(t, p) = ({h}, t, p.x)
check({n}, f{n}, g{n}, h{n}, {t}, ({x}, {y}, {z}))
"""
CHECK = """fn check(n, f, g, h, t, p) {
  let signal = f(time, @pos)
  let clock = g(time, @pos)
  let place = h(time, @pos)
  let pairs = [
    [signal, f(t, p)],
    [at(signal, clock), f(g(t, p), p)],
    [at(signal, pos: place), f(t, h(t, p))],
    [at(signal, clock, pos: place), f(g(t, p), h(t, p))],
    [at(at(signal, clock), pos: place), f(g(t, h(t, p)), h(t, p))],
  ]
  print(n, for pair in pairs { near(at(pair[0], t, pos: p), pair[1], 1e-9) })
}
"""


def formula(draw, depth):
    if depth == 0:
        return draw.choice(LEAVES + [f"({draw.uniform(-2, 2):.3f})"])
    form = draw.choice(FORMS)
    return form.format(*(formula(draw, draw.randrange(depth)) for _ in range(form.count("{}"))))


class Substitution(support.AnimTest):
    def test_random_formulas(self):
        draw, count = random.Random(1), 300
        cases = [LAWS.format(n=n, **{name: formula(draw, 4) for name in "fgh"},
                             **{name: f"{draw.uniform(-2, 2):.4f}" for name in "txyz"}) for n in range(count)]
        lines = self.anim("run", self.write("a.anim", CHECK + "".join(cases))).stdout.splitlines()
        self.assertEqual(len(lines), count)
        for n, line in enumerate(lines):
            self.assertEqual(line, f"{n} [true, true, true, true, true]", cases[n])
