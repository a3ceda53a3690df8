// Derives words: drives the rewriter, runs the formulas that are more than arithmetic, and keeps to the limits.
#include "runtime/vm/collections.h"
#include "runtime/vm/formulas.h"
#include "runtime/vm/words.h"

// What a pass over a word counts as towards the limit on steps, besides one for each module.
enum { STEPS_PER_PASS = 32 };

// The formula that is running, for `rand`.
typedef struct Draws {
    uint64_t key;
    uint32_t formula, count;
} Draws;

typedef struct {
    Vm *vm;
    Lsystem *system;
    Span span;
    double seed;
    size_t steps;    // taken so far
    bool is_drawing; // in this pass
    size_t bytes;    // in the word that is being read, unless a value holds it
    Things things;   // of that word, then those made for the next
    Map shared;      // the things made in this pass, by a digest of the formula and what it read
    ARRAY(Value) arguments;
} Derivation;

static bool builtin_rand(Vm *vm, const Value *args, Value *result) {
    Draws *draws = vm->interpreter->draws;
    if (!draws) {
        vm_error(vm, "`rand` works only while a rule is being applied");
        return diag_hint(vm->host.diags, "elsewhere, use `random(key)`");
    }
    double number = formula_draw(draws->key, draws->formula, draws->count++, args[0].number, args[1].number);
    *result = value_number(scalar(number).number);
    return true;
}

static const Builtin rand_row = {"rand", "(lo: plain number = 0, hi: plain number = 1) -> number",
                                 "A random number from lo up to hi.", builtin_rand};

static void prepare(Vm *vm, Lsystem *system) {
    if (system->rewriter) return;
    const List *closures = system->closures.list;
    system->arithmetic = formulas_translate(vm, system->ruleset, closures);
    system->rewriter = rewriter_create(system->ruleset, &system->arithmetic);
    system->rand = native_create(vm, &rand_row);
    system->parameters_read = mem_alloc(list_count(closures), sizeof *system->parameters_read);
    for (size_t i = 0; i < list_count(closures); i++)
        system->parameters_read[i] = formula_parameters(list_get(closures, i));
}

static bool call_formula(Derivation *d, const FormulaCall *call, Value *result) {
    d->arguments.count = 0;
    for (size_t i = 0; i < call->parameter_count; i++)
        array_push(&d->arguments, parameter_value(&d->things, call->parameters[i]));
    array_push(&d->arguments, d->system->rand);
    Interpreter *interpreter = d->vm->interpreter;
    Draws draws = {.key = call->key, .formula = call->formula}, *outer = interpreter->draws;
    interpreter->draws = &draws;
    Value closure = list_get(d->system->closures.list, call->formula);
    bool succeeded = vm_call(d->vm, closure, d->arguments.items, d->arguments.count, result);
    interpreter->draws = outer;
    return succeeded;
}

static bool check_result(Vm *vm, Span span, FormulaRole role, Value value) {
    if (value.type == TYPE_SIGNAL) return vm_signal_error(vm, span, "an L-system rule", value);
    if (role == FORMULA_CONDITION && value.type != TYPE_BOOL) {
        error_about_value(vm, span, "the condition of a rule must be a bool, not %s", value);
        return value.type == TYPE_NUMBER &&
               diag_hint(vm->host.diags, "a weight goes after the successor, as in `A -> B : 2`");
    }
    if (role != FORMULA_WEIGHT) return true;
    if (value.type != TYPE_NUMBER)
        return error_about_value(vm, span, "the weight of a rule must be a number, not %s", value);
    return (value.number >= 0 && isfinite(value.number)) ||
           vm_error_at(vm, span, "the weight of a rule must be finite and 0 or more, not %g",
                       scalar(value.number).number);
}

static uint64_t call_digest(const Derivation *d, const FormulaCall *call) {
    uint64_t digest = hash_mix(0, call->formula), read = d->system->parameters_read[call->formula];
    for (size_t i = 0; i < call->parameter_count; i++)
        if (read & parameter_bit(i)) digest = hash_mix(digest, call->parameters[i].bits);
    return digest;
}

// A formula that reads the same again gives the very same thing, so that equal nodes are drawn as instances.
static bool evaluate(void *context, const FormulaCall *call, WordParameter *result) {
    Derivation *d = context;
    const RuleFormula *formula = &d->system->ruleset->formulas[call->formula];
    bool may_share = call->role == FORMULA_ARGUMENT && !formula->uses_rand;
    uint64_t digest = may_share ? call_digest(d, call) : 0;
    const MapEntry *known = may_share ? map_find(&d->shared, digest) : NULL;
    if (known) {
        *result = parameter_of_thing(known->number);
        return true;
    }
    Value value;
    if (!call_formula(d, call, &value)) return false;
    if (!check_result(d->vm, formula->span, call->role, value)) {
        value_release(d->vm, value);
        return false;
    }
    if (call->role == FORMULA_CONDITION) {
        result->number = value.boolean;
    } else if (value.type == TYPE_NUMBER) {
        result->number = scalar(value.number).number;
    } else {
        if (may_share) map_insert(&d->shared, digest)->number = d->things.count;
        *result = parameter_of_thing(d->things.count);
        array_push(&d->things, value);
    }
    return true;
}

static bool check_limit(const Derivation *d, Limit limit, double amount) {
    return limit_check(d->vm->host.limits, limit, amount, d->vm->host.diags, d->span) || error_add_calls(d->vm);
}

static bool check_memory(const Derivation *d, size_t more) {
    size_t own = d->bytes + word_bytes(0, 0, d->things.count) + d->shared.capacity * sizeof(MapEntry);
    return check_limit(d, LIMIT_MEMORY, (double)(d->vm->bytes + own + more));
}

static bool keep_going(void *context) {
    const Derivation *d = context;
    const Host *host = &d->vm->host;
    if (host->interrupted && *host->interrupted) return vm_error_at(d->vm, d->span, "interrupted");
    return check_memory(d, 0);
}

static bool error_too_long(const Derivation *d, size_t module_count) {
    Vm *vm = d->vm;
    vm_error_at(vm, d->span, "too many modules in a word: %zu %s step %zu, and the `modules` limit is %.12g",
                module_count, d->is_drawing ? "to draw" : "at", d->steps, vm->host.limits->most[LIMIT_MODULES]);
    diag_note(vm->host.diags, d->system->ruleset->span, "these are its rules");
    return diag_hint(vm->host.diags, "take fewer steps, or raise the limit with `--limit modules=N`");
}

static bool allow(void *context, size_t module_count, size_t parameter_count) {
    const Derivation *d = context;
    if ((double)module_count > d->vm->host.limits->most[LIMIT_MODULES]) return error_too_long(d, module_count);
    if (module_count > REWRITE_MOST_ITEMS || parameter_count > REWRITE_MOST_ITEMS)
        return vm_error_at(d->vm, d->span, "step %zu has more modules or parameters than a word can hold", d->steps);
    Interpreter *interpreter = d->vm->interpreter;
    interpreter->steps += (double)(module_count + STEPS_PER_PASS);
    return check_limit(d, LIMIT_STEPS, interpreter->steps - interpreter->fuel) &&
           check_memory(d, word_bytes(module_count, parameter_count, 0)) && keep_going(context);
}

// Keeps only the things that the new word names, and renumbers them.
static void drop_unused_things(Derivation *d, Word *word) {
    if (!d->things.count) return;
    Things kept = {0};
    size_t *ordinals = mem_zeroed(d->things.count, sizeof *ordinals); // from 1
    for (size_t i = 0; i < word->parameter_count; i++) {
        if (!parameter_is_thing(word->parameters[i])) continue;
        size_t old = parameter_thing_index(word->parameters[i]);
        if (!ordinals[old]) {
            array_push(&kept, value_retain(d->things.items[old]));
            ordinals[old] = kept.count;
        }
        word->parameters[i] = parameter_of_thing(ordinals[old] - 1);
    }
    free(ordinals);
    things_free(d->vm, &d->things);
    map_free(&d->shared);
    d->things = kept;
}

// All of a derivation is one run, for the limit on steps.
static Derivation derivation_begin(Vm *vm, Lsystem *system, double seed, Span span) {
    if (!vm->interpreter->entry_count++) guards_reset(vm->interpreter);
    prepare(vm, system);
    return (Derivation){.vm = vm, .system = system, .span = span, .seed = seed};
}

// Takes the word.
static bool derivation_end(Derivation *d, bool succeeded, Word word, Value *out) {
    if (succeeded) {
        *out = word_create(d->vm, d->system, d->seed, d->steps, word, d->things);
    } else {
        word_free(&word);
        things_free(d->vm, &d->things);
    }
    map_free(&d->shared);
    array_free(&d->arguments);
    d->vm->interpreter->entry_count--;
    return succeeded;
}

// Writes the axiom if there is no `word`.
static bool take_pass(Derivation *d, const Word *word, Word *out, uint32_t **starts) {
    RewriteHost host = {d, evaluate, allow, keep_going};
    RewritePass pass = {d->seed, d->steps, d->is_drawing};
    if (word && !d->is_drawing) d->steps++;
    bool succeeded = word ? rewrite(d->system->rewriter, word, pass, &host, out, starts)
                          : rewrite_axiom(d->system->rewriter, d->seed, &host, out);
    if (succeeded) drop_unused_things(d, out);
    return succeeded;
}

bool lsystem_derive(Vm *vm, Value system, size_t steps, double seed, Span span, Value *word) {
    Derivation d = derivation_begin(vm, (Lsystem *)system.opaque, seed, span);
    Word latest = {0}, spare = {0};
    bool succeeded = take_pass(&d, NULL, &latest, NULL);
    while (succeeded && d.steps < steps) {
        d.bytes = word_bytes(latest.module_count, latest.parameter_count, 0);
        Word next = spare;
        succeeded = take_pass(&d, &latest, &next, NULL);
        spare = latest;
        latest = next;
    }
    word_free(&spare);
    return derivation_end(&d, succeeded, latest, word);
}

static bool rewrite_once(Vm *vm, Value word, bool is_drawing, Span span, Value *out, uint32_t **starts) {
    const WordValue *old = (const WordValue *)word.opaque;
    Derivation d = derivation_begin(vm, old->system, old->seed, span);
    d.steps = old->steps;
    d.is_drawing = is_drawing;
    for (size_t i = 0; i < old->things.count; i++) array_push(&d.things, value_retain(old->things.items[i]));
    Word next = {0};
    bool succeeded = take_pass(&d, &old->word, &next, starts);
    return derivation_end(&d, succeeded, next, out);
}

bool word_advance(Vm *vm, Value word, Span span, Value *next, uint32_t **starts) {
    return rewrite_once(vm, word, false, span, next, starts);
}

bool word_for_drawing(Vm *vm, Value word, Span span, Value *drawn, uint32_t **starts) {
    return rewrite_once(vm, word, true, span, drawn, starts);
}
