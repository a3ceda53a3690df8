"""Generated programs: random ones against Python's answer, and very large ones."""

import random

import support

TIMES = (-2, 0, 1, 3)


class Generator:
    """Makes an expression as a pair of texts, in .anim and in Python. Numbers stay whole, so both are exact."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def condition(self, names, depth):
        if depth > 0 and self.random.random() < 0.4:
            a, b = (self.condition(names, depth - 1) for _ in range(2))
            form = self.random.choice(["({} and {})", "({} or {})", "(not {} and {})"])
        else:
            a, b = (self.number(names, depth - 1) for _ in range(2))
            form = "({} " + self.random.choice(["<", "<=", ">", ">=", "==", "!="]) + " {})"
        return form.format(a[0], b[0]), form.format(a[1], b[1])

    def number(self, names, depth):
        if depth <= 0:
            leaf = self.random.choice([*names, *names, "2", "-3", "0"])
            return leaf, leaf
        self.count += 1
        name = f"v{self.count}"
        parts = {"a": self.number(names, depth - 1), "b": self.number(names, self.random.randrange(depth)),
                 "inner": self.number([*names, name], depth - 1), "test": self.condition(names, depth - 2)}
        forms = self.random.choice([
            ("({a} + {b})", "({a} + {b})"),
            ("({a} * {b} % 7)", "({a} * {b} % 7)"),
            ("(if {test} {{ {a} }} else {{ {b} }})", "({a} if {test} else {b})"),
            ("fn() {{ if {test} {{ {a} }} else {{ {b} }} }}()", "({a} if {test} else {b})"),
            ("{{ let {v} = {a}; {inner} }}", "(lambda {v}: {inner})({a})"),
            ("({a} |> fn({v}, w = {b}) {{ {inner} - w }}())", "((lambda {v}: {inner})({a}) - {b})"),
            ("{{ first: {a}, second: [{b}] }}.second[0]", "{b}"),
            ("sum(map([{a}, 1], fn({v}) {{ {inner} }}))", "sum({inner} for {v} in [{a}, 1])"),
            ("sum(for {v} in 0..2 {{ if {test} {{ {inner} }} else {{ {b} }} }})",
             "sum({inner} if {test} else {b} for {v} in range(2))"),
        ])
        return tuple(form.format(v=name, **{key: part[i] for key, part in parts.items()})
                     for i, form in enumerate(forms))


class Programs(support.AnimTest):
    def printed(self, script):
        return self.anim("run", self.write("script.anim", script)).stdout.split()

    def test_random_functions_agree_with_python_on_numbers_and_signals(self):
        for seed in range(40):
            ours, pythons = Generator(seed).number(["x"], 4)
            lines = "".join(f"print(f({t}), at(f(time), {t}))\n" for t in TIMES)
            wanted = [eval(pythons, {"x": t}) for t in TIMES for _ in range(2)]
            self.assertEqual([float(n) for n in self.printed(f"fn f(x) = {ours}\n{lines}")], wanted, f"seed {seed}")

    def test_long_list(self):
        items = ", ".join(f"{i} + 1" for i in range(100000))
        self.assertEqual(self.printed(f"print(sum([{items}]))"), ["5000050000"])

    def test_long_chains(self):
        chains = [" + ".join(["time"] * 20000), " and ".join(["time > 0"] * 20000), "time" + " |> abs" * 20000]
        self.assertEqual(self.printed("".join(f"print(at({chain}, 2))\n" for chain in chains)), ["40000", "true", "2"])

    def test_long_else_if(self):
        chain = "".join(f"if x == {i} {{ {2 * i} }} else " for i in range(20000))
        script = f"fn f(x) = {chain}{{ -1 }}\nprint(f(19999), f(0.5), at(f(time), 123))"
        self.assertEqual(self.printed(script), ["39998", "-1", "246"])

    def test_many_locals_and_captures(self):
        names = [f"v{i}" for i in range(30000)]
        lets = "".join(f"let {name} = x + {i}\n" for i, name in enumerate(names))
        script = f"fn f(x) {{\n{lets}fn() {{ {' + '.join(names)} }}\n}}\nprint(f(1)())"
        self.assertEqual(self.printed(script), ["450015000"])

    def test_many_nodes(self):
        boxes = "".join(f"Box {{ size: {i + 1} }}\n" for i in range(30000))
        self.assertEqual(self.printed(f"print(len(Group {{\n{boxes}}}.children))"), ["30000"])
