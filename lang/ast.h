// The syntax tree. All of it, names and strings included, lives in the arena given to the parser.
//
// Depth. A long chain is not nesting, so two kinds of edge may run to any length and must be walked with a loop:
//   - `left` of a link (ast_is_link): `a + b + c`, `f(1)(2)[3].x`, `x |> f |> g`. Push the links on an array until
//     `left` is no link, handle that innermost operand, then pop the links and apply each to the value so far.
//   - `branch.otherwise`, when it is another AST_IF: `else if`.
// Recursion over all other edges is safe: no path from the root has more of them than three times LIMIT_NESTING.
//
// The parser checks form only. Where an item may stand (`param` at the top level, `via` in `keys`), what kind of body
// a body is, repeated names and the order of arguments are the compiler's business.
#pragma once

#include "lang/base/source.h"
#include "lang/inputs.h"

typedef struct Ast Ast;

typedef struct {
    const char *text; // NUL-terminated; NULL where a name is optional and absent
    Span span;
} AstName;

// Nodes joined by their `next`: `for (const Ast *item = list.first; item; item = item->next)`.
typedef struct {
    Ast *first, *last;
    uint32_t count;
    uint32_t depth; // of the deepest
} AstList;

// The comment on each kind names the member of Ast that it uses.
typedef enum {
    AST_NIL,
    AST_BOOL,      // boolean
    AST_NUMBER,    // number; finite and never negative
    AST_STRING,    // string
    AST_COLOR,     // color
    AST_NAME,      // name; `time` is an ordinary name
    AST_ATTRIBUTE, // input
    AST_VECTOR,    // items, two or three
    AST_LIST,      // items
    AST_BODY,      // items: a file, or whatever stands between { and }
    AST_NODE,      // node
    AST_FUNCTION,  // function, without a name
    AST_IF,        // branch
    AST_FOR,       // loop
    AST_KEYS,      // keys
    AST_LSYSTEM,   // items, of the first four kinds that are only in an L-system
    AST_NEGATE,    // operand
    AST_NOT,       // operand

    // Links, which apply to `left`.
    AST_BINARY, // binary
    AST_CALL,   // call: `left(arguments)`, with no callee
    AST_PIPE,   // call: `left |> callee(arguments)`; `left |> callee` has no arguments
    AST_INDEX,  // operand: `left[operand]`
    AST_FIELD,  // name: `left.name`, which may be a kind

    // Only as the items of a body.
    AST_LET,      // binding
    AST_PARAM,    // binding
    AST_IMPORT,   // import
    AST_FN_DEF,   // function
    AST_NODE_DEF, // function, named by the kind
    AST_PROPERTY, // property

    AST_PARAMETER, // binding, in function.parameters; the value is its default, or NULL
    AST_ARGUMENT,  // binding, in call.arguments and keys.options; the name may be absent

    // Only in an L-system.
    AST_AXIOM,   // items, each an AST_MODULE
    AST_IGNORE,  // items, likewise
    AST_DECLARE, // items, each an AST_NAME
    AST_RULE,    // rule
    AST_MODULE,  // module
} AstKind;

typedef enum {
    AST_OP_OR,
    AST_OP_AND,
    AST_OP_EQUAL,
    AST_OP_NOT_EQUAL,
    AST_OP_LESS,
    AST_OP_LESS_EQUAL,
    AST_OP_GREATER,
    AST_OP_GREATER_EQUAL,
    AST_OP_RANGE,
    AST_OP_ADD,
    AST_OP_SUBTRACT,
    AST_OP_MULTIPLY,
    AST_OP_DIVIDE,
    AST_OP_MODULO,
    AST_OP_POWER,
} AstOperator;

// Its lists are of AST_MODULE, and empty where `*` is written. The arguments before the arrow are each an AST_NAME.
typedef struct {
    AstList left, right, successor;
    AstList predecessor;     // one module
    Ast *condition, *weight; // or NULL
    bool is_drawing;
} AstRule;

struct Ast {
    AstKind kind;
    Span span;              // the whole construct, with `left` and any parentheses around it
    uint32_t depth : 31;    // levels of nesting below here
    bool parenthesized : 1; // tells `(name): value`, whose key is computed, from `name: value`
    Ast *next;              // in an AstList
    Ast *left;              // of a link; otherwise NULL
    union {
        bool boolean;
        double number;
        struct {
            const char *chars; // UTF-8 with the escapes undone; NUL-terminated, and holds no other NUL
            uint32_t length;
        } string;
        uint8_t color[3]; // sRGB, as written
        AstName name;
        Input input;
        AstList items;
        Ast *operand;
        struct {
            AstOperator op;
            Span op_span;
            Ast *right;
        } binary;
        struct {
            Ast *callee;
            AstList arguments;
        } call;
        struct {
            Ast *module; // the `m` of `m.Kind { }`, or NULL
            AstName kind;
            Ast *body;
        } node;
        struct {
            AstName name;
            AstList parameters;
            Ast *body; // an AST_BODY, or any expression after `fn name(...) =`
        } function;
        struct {
            Ast *condition;
            Ast *then;      // an AST_BODY
            Ast *otherwise; // an AST_BODY, an AST_IF or NULL
        } branch;
        struct {
            AstName index; // may be absent
            AstName item;
            Ast *over;
            Ast *body;
        } loop;
        struct {
            AstList options;
            Ast *body;
        } keys;
        struct {
            AstName name;
            Ast *value;
        } binding;
        struct {
            AstName path;  // the string's contents, and the span of the string
            AstName alias; // may be absent
        } import;
        struct {
            Ast *key; // any expression; a bare word, even a kind, is an AST_NAME that is not parenthesized
            Ast *value;
            Ast *easing; // after `via`, or NULL
        } property;
        AstRule *rule;
        struct {
            AstName name; // in ASCII, however it was printed
            AstList arguments;
        } module;
    };
};

static inline bool ast_is_link(const Ast *node) { return node->left != NULL; }
