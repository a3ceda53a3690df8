// The virtual machine: runs scripts and the functions that they make. Re-entrant, and on one thread.
// A function here that gives false has recorded an error.
#pragma once

#include "lang/base/limits.h"
#include "runtime/vm/builtin.h"
#include "runtime/vm/node.h"

#include <signal.h>

// `-D name=value`, where the value is an expression. For a `param` whose own value is a string, it may be bare text.
typedef struct {
    const char *name, *value;
} Override;

// What the VM needs from the program around it. All borrowed for the VM's life.
typedef struct {
    Sources *sources;
    Diags *diags;
    const Limits *limits;
    const BuiltinGroup *const *builtins;
    size_t builtin_group_count;
    const NodeApi *nodes;
    const Override *overrides;
    size_t override_count;
    bool trust;                               // Lua may reach outside its sandbox
    const volatile sig_atomic_t *interrupted; // optional: once it is set, running code fails soon
    void *context;
    // The source for `import "name"` in `importer`: the same pointer whenever it is the same file. NULL with an error
    // at `span` if there is none. `importer` is NULL for the prelude.
    const Source *(*load)(void *context, const Source *importer, const char *name, Span span);
    // One line from `print`, without its line break.
    void (*print)(void *context, const char *line, size_t length);
    struct Studio *studio; // for built-ins that ask about geometry
    // Optional. Runs the source that `load` gave for `import "name.lua" as m` at `span`, and gives the value of `m`.
    bool (*run_extension)(void *context, const Source *source, Span span, Value *out);
    struct Ledger *ledger; // optional: notes the files that are read, besides the script and its imports
} Host;

struct Vm {
    Host host;
    Graph *graph;
    size_t bytes;              // in live objects
    Span origins[INPUT_COUNT]; // where each input came into the signals that were last read
    ARRAY(Object *) dying;     // object_destroy's work list
    int nodes_printing;        // nodes that value_print is inside
    uint32_t opaques;          // made so far
    uint32_t script_opaques;   // made by the end of vm_run; 0 until then
    uint64_t files_digest;     // of the contents of the files that have been read, besides sources
    struct Interpreter *interpreter;
};

Vm *vm_create(const Host *host);
// Every value that the caller owns must have been released.
void vm_destroy(Vm *vm);

// Runs a main file and gives its scene, a Group. An override that matches no `param` is an error.
bool vm_run(Vm *vm, const Source *source, Value *scene);
// The value of a source that is a block, such as one expression. It sees the names of the main file, if one has run.
// If none has, it stands for one, and an override that matches no `param` is an error.
bool vm_eval(Vm *vm, const Source *source, Value *result);
// Compiles a source, loading what it imports, and lists its bytecode.
bool vm_disassemble(Vm *vm, const Source *source, Text *out);
// A top-level name of the prelude, even one that starts with `_`.
bool vm_prelude_value(Vm *vm, const char *name, Value *result);
// Borrows a top-level name of the main file, even after it failed. False, but no error, if the name got no value.
bool vm_main_value(const Vm *vm, const char *name, Value *result);
// Calls a function with positional arguments.
bool vm_call(Vm *vm, Value function, const Value *args, size_t count, Value *result);
// The same from inside an extern: on any thread that has locked the graph, and in the middle of any operation. An error
// that has no place of its own is put at `span`.
bool vm_call_aside(Vm *vm, Span span, Value function, const Value *args, size_t count, Value *result);
// The same, followed by the fields of `named` as named arguments. Of a kind, it makes a node: `named` has the
// properties and `args` the children.
bool vm_apply(Vm *vm, Value callee, const Value *args, size_t count, const Record *named, Value *result);
// What a name means in a file that defines and imports nothing: a value of the prelude, a built-in or a kind.
// False, but no error, if it means nothing. The prelude must have run.
bool vm_find_global(Vm *vm, const char *name, Value *result);
// Offers every name that vm_find_global knows.
void vm_suggest_global(Vm *vm, Suggestion *suggestion);

// The operation or call that is running; nowhere if none is.
Span vm_span(const Vm *vm);
// In a built-in: the argument for parameter `index`, or the call if it was left out.
Span vm_argument_span(const Vm *vm, size_t index);
// True while the sides of a signal condition run, and then `span` is the condition's.
bool vm_under_signal(const Vm *vm, Span *span);

// These record an error with the chain of calls, and return false. diag_hint and diag_note can add to it.
bool vm_error(Vm *vm, const char *format, ...) PRINTF_LIKE(2);
bool vm_error_at(Vm *vm, Span span, const char *format, ...) PRINTF_LIKE(3);
// "`subject` must be a number or a vec3, not a string"
bool vm_type_error(Vm *vm, Span span, const char *subject, Types wanted, Value found);
// For a signal where a plain value is needed: names the need (such as "a range"), where the signal came in, and the
// remedy.
bool vm_signal_error(Vm *vm, Span span, const char *need, Value signal);
// limit_check at the current place, with the chain of calls.
bool vm_check_limit(Vm *vm, Limit limit, double amount);
