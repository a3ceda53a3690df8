// anim's grammar for tree-sitter. It mirrors lang/parser.y; src/scanner.c has what depends on context in lang/lexer.re
// and lang/layout.c. It accepts every valid script, and leaves some mistakes for `anim check` to find.

const LEVELS = ['pipe', 'or', 'and', 'not', 'compare', 'range', 'add', 'multiply', 'negate', 'power', 'postfix', 'node'];
const PREC = Object.fromEntries(LEVELS.map((name, i) => [name, i + 1]));

/** @type {Record<string, string[]>} */
const SIGNS = {
  pipe: ['|>'],
  or: ['or'],
  and: ['and'],
  not: ['not'],
  compare: ['==', '!=', '<', '<=', '>', '>='],
  range: ['..'],
  add: ['+', '-'],
  multiply: ['*', '/', '%'],
  negate: ['-'],
  power: ['^'],
};

// What the formulas of an L-system may also use, so that rules can be copied from print.
/** @type {Record<string, string[]>} */
const PRINTED_SIGNS = {
  or: ['|', '||'],
  and: ['&', '&&'],
  not: ['!'],
  compare: ['=', '≠', '≤', '≥'],
  add: ['−', '–'],
  multiply: ['∗', '×', '·'],
  negate: ['−', '–'],
  power: ['∧'],
};

/** @type {(rules: Rule[]) => Rule} */
const oneOf = rules => (rules.length > 1 ? choice(...rules) : rules[0]);
/** @type {(rule: Rule) => Rule} */
const commas = rule => seq(repeat(seq(rule, ',')), optional(rule));
/** @type {(rule: Rule, lineBreak: Rule, ...marks: Rule[]) => Rule} */
const separated = (rule, lineBreak, ...marks) =>
  seq(repeat(choice(seq(rule, choice(lineBreak, ...marks)), ...marks)), optional(rule));
/** @type {($: Rules) => Rule} */
const items = $ => separated($._item, $._line_break, ',', ';');
/** @type {($: Rules) => Rule[]} */
const atoms = $ => [
  $.nil, $.boolean, $.number, $.string, $.color, $.identifier, $.attribute, $.body, $.function, $.keys, $.lsystem,
];

// The rules that scripts and formulas share, made once for each, with `prefix` before their names. Both kinds have
// the same names in the tree.
/** @type {(prefix: string, operand: string, moreSigns: typeof SIGNS) => { rules: Definitions, values: typeof atoms }} */
function operations(prefix, operand, moreSigns) {
  /** @type {($: Rules) => Rule} */
  const value = $ => $[operand];
  /** @type {($: Rules, name: string) => Rule} */
  const part = ($, name) => (prefix ? alias($[prefix + name], $[name]) : $[name]);
  /** @type {(level: string) => Rule} */
  const sign = level => field('operator', oneOf([...SIGNS[level], ...(moreSigns[level] || [])]));
  /** @type {($: Rules, level: string) => Rule} */
  const infix = ($, level) => seq(field('left', value($)), sign(level), field('right', value($)));
  /** @type {Definitions} */
  const rules = {
    unary: $ => choice(...['not', 'negate'].map(level => prec(PREC[level], seq(sign(level), value($))))),
    binary: $ => choice(
      ...['pipe', 'or', 'and', 'compare', 'range', 'add', 'multiply'].map(level => prec.left(PREC[level], infix($, level))),
      prec.right(PREC.power, infix($, 'power')),
    ),
    call: $ => prec(PREC.postfix, seq(field('function', value($)), part($, 'arguments'))),
    index: $ => prec(PREC.postfix, seq(value($), '[', value($), optional(','), ']')),
    member: $ => prec(PREC.postfix, seq(value($), '.', field('name', choice($.identifier, $.kind)))),
    parentheses: $ => seq('(', commas(value($)), ')'),
    list: $ => seq('[', commas(value($)), ']'),
    node: $ => choice(
      seq(field('kind', $.kind), $.body),
      prec(PREC.node, seq(field('module', value($)), '.', field('kind', $.kind), optional($._body_may_follow), $.body)),
    ),
    if: $ => seq('if', field('condition', value($)), $.body, optional(seq('else', choice($.body, part($, 'if'))))),
    for: $ => seq(
      'for', optional(seq(field('index', $.identifier), ',')), field('name', $.identifier), 'in', value($), $.body,
    ),
    arguments: $ => seq('(', commas(choice(value($), part($, 'named_argument'))), ')'),
    named_argument: $ => seq(field('name', $.identifier), ':', field('value', value($))),
  };
  return {
    rules: Object.fromEntries(Object.entries(rules).map(([name, rule]) => [prefix + name, rule])),
    values: $ => [...atoms($), ...Object.keys(rules).filter(name => !name.includes('argument')).map(name => part($, name))],
  };
}

const script = operations('', '_expression', {});
const formula = operations('_formula_', '_formula', PRINTED_SIGNS);

module.exports = grammar({
  name: 'anim',

  // In the order of Token in src/scanner.c.
  externals: $ => [
    $._line_break,
    $.color,
    $._rules_open,
    $._rules_close,
    $._rule_end,
    $.symbol,
    $._declared_name,
    $.label,
    $._axiom,
    $._ignore,
    $._declare,
    $.arrow,
    $.continuation,
    $._continued_break,
    $._body_may_follow,
    $._recovering,
  ],

  extras: $ => [/[ \t\r\n\v\f\u00a0\u2007\u202f\ufeff]/, $.comment, $.continuation, $._continued_break],

  word: $ => $.identifier,

  rules: {
    source_file: items,
    body: $ => seq('{', items($), '}'),

    _item: $ => choice($.let, $.param, $.import, $.function_definition, $.node_definition, $.property, $._expression),
    let: $ => seq('let', field('name', $.identifier), '=', field('value', $._expression)),
    param: $ => seq('param', field('name', $.identifier), '=', field('value', $._expression)),
    import: $ => seq('import', field('path', $.string), optional(seq('as', field('name', $.identifier)))),
    function_definition: $ =>
      seq('fn', field('name', $.identifier), $.parameters, choice(seq('=', field('value', $._expression)), $.body)),
    node_definition: $ => seq('node', field('name', $.kind), optional($.parameters), $.body),
    parameters: $ => seq('(', commas($.parameter), ')'),
    parameter: $ => seq(field('name', $.identifier), optional(seq('=', field('default', $._expression)))),
    property: $ => seq(
      field('key', choice($._expression, $.kind)), ':', field('value', $._expression),
      optional(seq('via', field('easing', $._expression))),
    ),

    _expression: $ => choice(...script.values($)),
    ...script.rules,
    function: $ => seq('fn', $.parameters, $.body),
    keys: $ => seq('keys', optional($.arguments), $.body),

    lsystem: $ => seq('lsystem', $.rules),
    rules: $ => seq(alias($._rules_open, '{'), separated($._statement, $._rule_end, ';'), alias($._rules_close, '}')),
    _statement: $ => seq(optional($.label), choice($.axiom, $.ignore, $.declaration, $.rule)),
    axiom: $ => seq(alias($._axiom, 'axiom'), $.word),
    ignore: $ => seq(alias($._ignore, 'ignore'), $.word),
    declaration: $ => seq(alias($._declare, 'module'), repeat1(choice(alias($._declared_name, $.symbol), ','))),
    rule: $ => seq(
      optional(seq(field('left', $.word), '<')),
      field('predecessor', $.word),
      optional(seq('>', field('right', $.word))),
      optional(seq(':', field('condition', choice('*', '∗', $._formula)))),
      $.arrow,
      optional(field('successor', $.word)),
      optional(seq(':', field('weight', $._formula))),
    ),
    word: $ => repeat1($.module),
    module: $ => seq($.symbol, optional(alias($._formula_parentheses, $.arguments))),
    _formula: $ => choice(...formula.values($)),
    ...formula.rules,

    nil: () => 'nil',
    boolean: () => choice('true', 'false'),
    number: () => /(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?s?/,
    string: $ => seq('"', repeat(choice(token.immediate(prec(1, /[^"\\\n]+/)), $.escape)), token.immediate('"')),
    escape: () => token.immediate(/\\[^\n]/),
    identifier: () => /[a-z]\w*|_?[A-Z]([A-Z0-9_]\w*)?|_([a-z0-9_]\w*)?/,
    kind: () => /_?[A-Z][a-z]\w*/,
    attribute: () => /@[A-Za-z_]\w*/,
    comment: () => /#[^\n]*/,
  },
});
