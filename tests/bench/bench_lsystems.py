"""Rewriting: its speed beside Lua's, its growth with context, its memory, and refusing a grammar that explodes."""

from collections.abc import Iterator

from measure import LINEAR, Bench, Failure, Figure, Run

TREE = """let tree = lsystem { axiom A(1); A(x) : x > 0 -> F(x)[+A(x * 0.7)][-A(x * 0.6)] }
print(len(derive(tree, 20)))
"""
TREE_MODULES = 8 * 2**20 - 7

TREE_IN_LUA = """local word, open, close, plus, minus = { { "A", 1 } }, { "[" }, { "]" }, { "+" }, { "-" }
for _ = 1, 20 do
  local out, n = {}, 0
  for _, m in ipairs(word) do
    if m[1] == "A" and m[2] > 0 then
      local x = m[2]
      out[n + 1], out[n + 2], out[n + 3], out[n + 4], out[n + 5] = { "F", x }, open, plus, { "A", x * 0.7 }, close
      out[n + 6], out[n + 7], out[n + 8], out[n + 9] = open, minus, { "A", x * 0.6 }, close
      n = n + 9
    else n = n + 1; out[n] = m end
  end
  word = out
end
print(#word)
"""

# Every F looks past all the branches and ignored modules on both sides, which a plain search does in quadratic time.
COMB = """param teeth = 1
let comb = lsystem {
  ignore F
  axiom AT(teeth)B
  T(n) : n > 1 -> T(floor(n / 2))T(ceil(n / 2))
  T(n) -> F[C]
  A < F > B -> F
}
print(len(derive(comb, 32)))
"""


def having_derived(run: Run, modules: int) -> Run:
    if run.output.strip() != str(modules):
        raise Failure(f"expected a word of {modules} modules:\n{run.output}")
    return run


def derive_comb(bench: Bench, modules: int) -> Run:
    run = bench.run(bench.anim, "run", bench.write("comb.anim", COMB), "-D", f"teeth={modules // 4}")
    return having_derived(run, modules + 2)


def figures(bench: Bench) -> Iterator[Figure]:
    tree, lua = (having_derived(run, TREE_MODULES) for run in bench.in_turn(
        (bench.anim, "run", bench.write("tree.anim", TREE)), ("lua5.4", bench.write("tree.lua", TREE_IN_LUA))))
    yield Figure("tree of 8 million modules: rewriting", tree.cpu_seconds, "s")
    yield Figure("tree: speed over Lua's", lua.cpu_seconds / tree.cpu_seconds, "times", at_least=10)
    small, large = derive_comb(bench, 1_000_000), derive_comb(bench, 10_000_000)
    yield Figure("comb: rewriting at ten times the size", large.seconds / small.seconds, "times", at_most=LINEAR)
    yield Figure("comb: peak memory for each module", large.peak_bytes / 10_000_000, "bytes", at_most=24)
    script = bench.write("explosion.anim", "print(derive(lsystem { axiom F; F -> FFFF }, 40))")
    refusal = bench.run(bench.anim, "run", script, status=1)
    if "--limit modules" not in refusal.output:
        raise Failure(f"the limit on modules was not named:\n{refusal.output}")
    yield Figure("refusal of a grammar that explodes", refusal.seconds, "s", at_most=0.5)
