"""Values, functions and errors that pass between a script and a Lua extension."""

import random

from support import AnimTest


class BridgeTest(AnimTest):
    def run_with(self, lua, script, status=0):
        """`lua` starts at line 2 of ext.lua, and `script` at line 2 of scene.anim."""
        self.write("ext.lua", f"local M = {{}}\n{lua}\nreturn M\n")
        return self.anim("run", self.write("scene.anim", f'import "ext.lua" as m\n{script}\n'), status=status)

    def assertPrints(self, lua, answers, before=""):
        printed = self.run_with(lua, before + "\n".join(f"print({code})" for code in answers)).stdout
        self.assertEqual(dict(zip(answers, printed.splitlines())), answers)

    def assertRefused(self, lua, script, *patterns):
        error = self.run_with(lua, script, status=1).stderr
        self.assertRegex(error, "(?s)" + ".*".join(patterns))


def random_literal(chance, depth):
    kind = chance.randrange(7 if depth else 5)
    if kind < 5:
        number = chance.uniform(-1e3, 1e3)
        return [repr(number), str(round(number)), "true", f'"é{number}"', f"({number}, 1, 2)"][kind]
    items = [random_literal(chance, depth - 1) for _ in range(chance.randrange(1, 4))]
    if kind == 5:
        return f"[{', '.join(items)}]"
    return "{ " + ", ".join(f"f{i}: {item}" for i, item in enumerate(items)) + " }"


class Values(BridgeTest):
    def test_any_value_comes_back_equal(self):
        chance = random.Random(8)
        literals = [random_literal(chance, 4) for _ in range(60)] + ["[]", "nil", "rotate_x(30)", "(1, 2)", "2 ^ 70"]
        self.assertPrints("function M.same(x) return x end", {f"m.same({x}) == {x}": "true" for x in literals})

    def test_lua_sees_its_own_types(self):
        self.assertPrints("function M.kind(x) return math.type(x) or type(x) end\nM.limit = 3\nM._self = M", {
            "m.kind(2)": "integer", "m.kind(2.5)": "float", "m.kind(0..3)": "table", "m.kind(sin)": "function",
            "m.kind(Box {})": "userdata", "m.limit": "3", "len(m)": "2", "m.kind": "fn kind"})

    def test_operators_and_fields(self):
        cases = {"-v * 2 + 1": "(-1, -3, -5)", "12 / v": "(12, 6, 4)", "v % 2": "(1, 0, 1)", "v // 2": "(0, 1, 1)",
                 "v ^ 2": "(1, 4, 9)", "v.zx": "(3, 1)", "v[1] + v.z + #v": "7", "v == anim.vec3(1, 2, 3)": "true",
                 "v == anim.vec2(1)": "false", "'at ' .. v": "at (1, 2, 3)", "anim.rotate_y(0).w": "1",
                 "anim.round(anim.rotate_z(90) * v)": "(-2, 1, 3)", "anim.Sphere{ radius = 4 }.radius": "4",
                 "anim.at(anim.time * v, 2)": "(2, 4, 6)"}
        lua = "M.all = {" + ", ".join(f"function(v) return {code} end" for code in cases) + "}"
        self.assertPrints(lua, {f"m.all[{i}]((1, 2, 3))": answer for i, answer in enumerate(cases.values())})

    def test_tables_that_cannot_cross(self):
        for body, message in [
            ("local t = {} t.a = { t } return t", r"`a\[1\]` of the result makes a cycle"),
            ("return { 1, nil, 3 }", "no item 2"),
            ("return { 1, size = 2 }", "mixes items with names, such as `size`"),
            ("return { [0] = 1 }", "the key 0"),
            ("return coroutine.create(print)", "is a coroutine"),
            ("return '\\xff'", "not UTF-8"),
            ("local t = {} for i = 1, 1e5 do t = { t } end return t", "levels deep"),
        ]:
            with self.subTest(body):
                self.assertRefused(f"function M.f() {body} end", "m.f()", r"ext\.lua:2", message, r"scene\.anim:2")
        self.assertRefused("function M.f(x) end", "m.f([1, nil])", "holds nil")

    def test_a_shared_table_is_read_once(self):
        self.assertPrints("function M.f() local t = {} for i = 1, 80 do t = { t, t } end return t end",
                          {"len(m.f())": "2"})


class Functions(BridgeTest):
    def test_cross_both_ways(self):
        self.assertPrints("""function M.twice(f) return function(x) return f(f(x)) end end
                             function M.same(f) return f end
                             function M.gen(f) return coroutine.wrap(function() coroutine.yield(f(3)) end)() end""", {
            "m.twice(fn(x) { x * 3 })(2)": "18", "map([16, 81], m.twice(sqrt))": "[2, 3]",
            "m.twice(m.twice(fn(x) { x + 1 }))(0)": "4", "m.same(sqrt)": "fn sqrt",
            "m.gen(fn(x) { m.same(x) })": "3"})

    def test_named_arguments(self):
        self.assertPrints("""function M.scaled(x, by, plus) return x * (by or 1) + (plus or 0) end
                             M.last = anim.range(0, 6, { step = 2 })
                             M.mixed = anim.range{ 0, 6, step = 3 }
                             M.prelude = anim.anticipate(0.5, { amount = 0 })
                             M.record = anim.len{ x = 1, y = 2 }
                             function M.give(f) return f{ x = 5 } end""", {
            "m.scaled(2, plus: 5)": "7", "m.last": "[0, 2, 4]", "m.mixed": "[0, 3]", "m.prelude": "0.125",
            "m.record": "2", "m.give(fn(x) { x.x })": "5"})
        self.assertRefused("function M.f(size) end", "m.f(sise: 1)", "did you mean `size`")

    def test_in_lsystem_rules(self):
        system = "let s = lsystem {\n axiom A(1)\n A(x) : m.small(x) -> A(m.grow(x))\n}\n"
        self.assertPrints("function M.grow(x) return x * 3 end\nfunction M.small(x) return x < 20 end",
                          {"derive(s, 5)": "A(27)"}, system)

    def test_as_an_easing(self):
        self.assertPrints("function M.ease(u) return u * u end",
                          {"at(keys { 0s: 0, 2s: 8 via m.ease }, 1s)": "2"})

    def test_meshes_and_subtrees(self):
        self.assertPrints("""local v = anim.vec3
            M.mesh = anim.Mesh{ points = { v(0, 0, 0), v(2, 0, 0), v(0, 3, 0) }, faces = { { 0, 1, 2 } } }
            function M.lift(node) return anim.Group{ translate = v(0, 1, 0), { node, anim.Box{} } } end""",
                          {"bounds(m.mesh).max": "(2, 3, 0)", "bounds(m.lift(Box { scale: 2 })).max": "(1, 2, 1)"})

    def test_a_file_runs_once(self):
        self.write("other.anim", 'import "ext.lua" as e\nlet five = e.five')
        self.assertEqual(self.run_with("print('ran') M.five = 5", 'import "other"\nprint(five)').stdout, "ran\n5\n")


class Errors(BridgeTest):
    def test_show_the_lua_line_and_then_the_calls(self):
        self.assertRefused("function M.f()\n  error('no tea')\nend", "fn g() = m.f()\ng()",
                           r"ext\.lua:3:3: error: no tea", r"`f`, called at scene\.anim:2",
                           r"`g`, called at scene\.anim:3")

    def test_of_built_ins_and_kinds(self):
        for code, message in [("anim.sqrt('a')", "must be a number"), ("anim.sqrtt(2)", "did you mean `sqrt`"),
                              ("anim.Sphere{ radios = 1 }", "did you mean `radius`"),
                              ("anim.vec3(1).x = 2", "cannot be changed"), ("anim.vec3(1, 2)", "takes 3 numbers"),
                              ("anim.Group{ 5 }", "a node or a property")]:
            with self.subTest(code):
                self.assertRefused(f"function M.f()\n{code}\nend", "m.f()", r"ext\.lua:3", message, r"scene\.anim:2")

    def test_in_a_callback_show_both_files(self):
        self.assertRefused("function M.f(g) g() end", "m.f(fn() {\n[1][4] })", r"scene\.anim:3:\d+: error",
                           r"ext\.lua:2")

    def test_can_be_caught(self):
        self.assertPrints("function M.f() return (pcall(anim.sqrt, 'a')) end", {"m.f()": "false"})

    def test_of_the_import(self):
        self.assertRefused("x = = 1", "", r"ext\.lua:2", r"scene\.anim:1")
        self.assertRefused("M = nil", "", r"ext\.lua:3", "returns nothing")
        self.assertRefused("", 'import "ext.lua"', "needs a name")
        self.assertRefused("", 'import "gone.lua" as gone', "cannot find `gone.lua`")

    def test_endless_recursion_between_the_languages(self):
        self.assertRefused("function M.f(g) return g() + 1 end", "fn g() = m.f(g)\ng()", "overflow|limit")
