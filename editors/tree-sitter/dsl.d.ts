// The globals that `tree-sitter generate` gives a grammar, as far as grammar.js uses them.
type Rule = { type: string } | string | RegExp;
type Rules = Record<string, Rule>;
type Definitions = Record<string, ($: Rules) => Rule>;
type Precedence = (level: number | Rule, rule?: Rule) => Rule;

declare function alias(rule: Rule, name: Rule): Rule;
declare function choice(...rules: Rule[]): Rule;
declare function field(name: string, rule: Rule): Rule;
declare function optional(rule: Rule): Rule;
declare function repeat(rule: Rule): Rule;
declare function repeat1(rule: Rule): Rule;
declare function seq(...rules: Rule[]): Rule;
declare const prec: Precedence & Record<"left" | "right" | "dynamic", Precedence>;
declare const token: ((rule: Rule) => Rule) & { immediate(rule: Rule): Rule };
declare function grammar(definition: {
  name: string;
  rules: Definitions;
  word?: ($: Rules) => Rule;
  conflicts?: ($: Rules) => Rule[][];
  externals?: ($: Rules) => Rule[];
  extras?: ($: Rules) => Rule[];
  inline?: ($: Rules) => Rule[];
  supertypes?: ($: Rules) => Rule[];
}): object;
