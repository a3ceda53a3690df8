#include "runtime/stage/turtle_words.h"

#include "lang/base/hash.h"
#include "runtime/lsystem/growth.h"
#include "runtime/stage/walk.h"
#include "runtime/vm/lsystem.h"

static void generation_destroy(Vm *vm, Asset *asset) {
    Generation *generation = (Generation *)asset;
    value_release(vm, generation->word);
    value_release(vm, generation->drawn);
    value_release(vm, generation->drawn_before);
    free(generation->drawn_starts);
    free(generation->next_starts);
    map_free(&generation->size_ratios);
}

static double seed_of(const Context *context, const Node *turtle) {
    Context frame = context_of_frame(context);
    return read_number(&frame, turtle, Turtle_seed);
}

static uint64_t digest_of(const Context *context, const Node *turtle, size_t steps) {
    uint64_t system = hash_pointer(KIND_Turtle, node_value(turtle, Turtle_system).object);
    return hash_mix(hash_mix(system, scalar(seed_of(context, turtle)).bits), steps);
}

// Rules may ask about shapes, and those queries must not tidy away what this walk is using.
static void begin_rules(const Context *context) { context->pass->studio->per_frame_calls++; }

static bool end_rules(const Context *context, bool ok) {
    context->pass->studio->per_frame_calls--;
    context->pass->failed |= !ok;
    return ok;
}

// Takes the word.
static Generation *generation_add(const Context *context, const Node *turtle, size_t steps, Value word) {
    Generation made = {.asset = {.destroy = generation_destroy, .source = node_value(turtle, Turtle_system)},
                       .digest = digest_of(context, turtle, steps),
                       .steps = steps,
                       .word = word};
    Vm *vm = context->pass->vm;
    begin_rules(context);
    if (!end_rules(context, word_for_drawing(vm, word, turtle->span, &made.drawn, &made.drawn_starts))) {
        value_release(vm, word);
        return NULL;
    }
    const Word *drawn = word_modules(made.drawn);
    made.asset.bytes = 3 * sizeof(WordModule) * drawn->module_count + 2 * sizeof(double) * drawn->parameter_count;
    Generation *generation = mem_copy(&made, 1, sizeof made);
    assets_add(&context->pass->studio->assets, made.digest, &generation->asset);
    return generation;
}

static bool derive(const Context *context, const Node *turtle, size_t steps, Value *word) {
    Vm *vm = context->pass->vm;
    Value system = node_value(turtle, Turtle_system);
    Span span = node_span(turtle, Turtle_steps);
    if (value_is_lsystem(system)) return lsystem_derive(vm, system, steps, seed_of(context, turtle), span, word);
    *word = value_retain(system);
    for (size_t i = 0; i < steps; i++) {
        Value old = *word;
        bool ok = word_advance(vm, old, span, word, NULL);
        value_release(vm, old);
        if (!ok) return false;
    }
    return true;
}

Generation *generation_of(const Context *context, const Node *turtle, size_t steps) {
    Generation *generation = assets_find(&context->pass->studio->assets, digest_of(context, turtle, steps));
    if (context->pass->failed) return NULL;
    if (generation) return generation;
    Value word;
    begin_rules(context);
    if (!end_rules(context, derive(context, turtle, steps, &word))) return NULL;
    return generation_add(context, turtle, steps, word);
}

static Generation *generation_after(const Context *context, const Node *turtle, Generation *generation) {
    size_t steps = generation->steps + 1;
    if (generation->next_starts) return generation_of(context, turtle, steps);
    Vm *vm = context->pass->vm;
    Value word;
    uint32_t *starts;
    begin_rules(context);
    if (!end_rules(context, word_advance(vm, generation->word, node_span(turtle, Turtle_steps), &word, &starts)))
        return NULL;
    generation->next_starts = starts;
    Generation *next = assets_find(&context->pass->studio->assets, digest_of(context, turtle, steps));
    if (!next) return generation_add(context, turtle, steps, word);
    value_release(vm, word);
    return next;
}

// A `per_frame` has every trait, whatever it turns out to hold.
static bool is_made_of_shapes(const Node *node) {
    const uint32_t others = TRAIT_FIXTURE | TRAIT_FILM | TRAIT_VOLUME | TRAIT_OVERLAY;
    return node->kind->is_placed && ((node->traits & TRAIT_PER_FRAME) || !(node->traits & others));
}

static Thing identify(const void *owner, WordParameter parameter) {
    Value value = word_thing(((const Generation *)owner)->drawn, parameter);
    if (value.type == TYPE_VEC3)
        return (Thing){THING_COLOR, .color = to_float3((Vec3){value.vector[0], value.vector[1], value.vector[2]})};
    if (value.type == TYPE_NODE && is_made_of_shapes(value.node)) return (Thing){THING_NODE, .node = value.node};
    return (Thing){.type = value.type == TYPE_NIL ? THING_NOTHING : THING_OTHER};
}

static bool read_moves(const Context *context, const Node *turtle, const Generation *generation, Pen pen, Moves *moves,
                       uint32_t *starts) {
    const Word *word = word_modules(generation->drawn);
    double bytes = (double)word->module_count * sizeof(Move);
    if (!pass_check_limit(context->pass, LIMIT_MEMORY, bytes, node_span(turtle, Turtle_steps))) return false;
    pen.identify = identify;
    pen.owner = generation;
    WordFault fault;
    if (moves_read(word, &pen, moves, starts, &fault)) return true;
    Span span = word_symbol_span(generation->drawn, fault.symbol);
    return pass_error(context->pass, span.start ? span : turtle->span, "after %zu step%s, a `%c` %s", generation->steps,
                      generation->steps == 1 ? "" : "s", fault.symbol, fault.problem);
}

bool generation_moves(const Context *context, const Node *turtle, const Generation *generation, Pen pen, Moves *moves) {
    return read_moves(context, turtle, generation, pen, moves, NULL);
}

// A node's look apart from its size, and the box that gives the size.
typedef struct {
    Visitor visitor;
    uint64_t look;
    Bounds box;
} Likeness;

static void liken_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context;
    Likeness *likeness = (Likeness *)visitor;
    const Paint *paint = placed->paint;
    uint64_t look = hash_mix(hash_mix(likeness->look, placed->node->span.start), solid_triangles(placed->solid));
    look = hash_mix(look, paint->material ? paint->material->span.start : 0);
    likeness->look = hash_bytes(look, paint->color, sizeof paint->color);
    solid_extend(placed->solid, &placed->transform, &likeness->box);
}

// At time 0 and in a pass of its own, so that the answer is the same whichever frame asks.
static double size_ratio_of(const Context *context, const Node *before, const Node *after) {
    Pass pass;
    Context root = pass_begin(&pass, context->pass->vm, 0, 0);
    Likeness old = {{.shape = liken_shape}, 0, BOUNDS_EMPTY}, new = old;
    walk_node(&root, before, &old.visitor);
    walk_node(&root, after, &new.visitor);
    context->pass->failed |= pass.failed;
    if (old.look != new.look || bounds_is_empty(&old.box) || bounds_is_empty(&new.box)) return 0;
    double size = vec3_length(vec3_sub(old.box.max, old.box.min));
    double ratio = size / vec3_length(vec3_sub(new.box.max, new.box.min));
    double gap = vec3_length(vec3_step(old.box.min, new.box.min, -ratio)) +
                 vec3_length(vec3_step(old.box.max, new.box.max, -ratio));
    return gap <= 1e-3 * size ? ratio : 0;
}

typedef struct {
    const Context *context;
    Generation *next;
} Grower;

static double size_ratio(void *owner, const void *before, const void *after) {
    Grower *grower = owner;
    if (grower->context->pass->failed) return 0;
    uint64_t pair = hash_pointer(hash_pointer(0, before), after);
    const MapEntry *known = map_find(&grower->next->size_ratios, pair);
    if (known) return (WordParameter){.bits = known->number}.number;
    WordParameter ratio = {.number = size_ratio_of(grower->context, before, after)};
    map_insert(&grower->next->size_ratios, pair)->number = ratio.bits;
    return ratio.number;
}

// Gives where the moves of each module of an earlier word start. `to_word` leads from that word to this generation's,
// or is NULL if they are the same.
static uint32_t *read_parts(const Context *context, const Node *turtle, const Generation *generation, Pen pen,
                            const uint32_t *to_word, size_t part_count, Moves *moves) {
    uint32_t *to_moves = mem_alloc(word_modules(generation->drawn)->module_count + 1, sizeof *to_moves), *parts = NULL;
    if (read_moves(context, turtle, generation, pen, moves, to_moves)) {
        parts = mem_alloc(part_count + 1, sizeof *parts);
        for (size_t i = 0; i <= part_count; i++)
            parts[i] = to_moves[generation->drawn_starts[to_word ? to_word[i] : i]];
    }
    free(to_moves);
    return parts;
}

Generation *generation_grow(const Context *context, const Node *turtle, Generation *generation, Pen pen, double share,
                            Moves *moves) {
    Generation *next = generation_after(context, turtle, generation);
    if (!next) return NULL;
    // The ratios are kept by address, so the nodes that they were measured on must stay.
    if (next->drawn_before.type == TYPE_NIL || next->drawn_before.object != generation->drawn.object) {
        map_free(&next->size_ratios);
        value_release(context->pass->vm, next->drawn_before);
        next->drawn_before = value_retain(generation->drawn);
    }
    size_t count = word_modules(generation->word)->module_count;
    Moves before = {0}, after = {0};
    uint32_t *old = read_parts(context, turtle, generation, pen, NULL, count, &before);
    uint32_t *new = read_parts(context, turtle, next, pen, generation->next_starts, count, &after);
    Growth growth = {&before, &after, old, new, count, size_ratio, &(Grower){context, next}};
    if (old && new) growth_blend(&growth, share, moves);
    free(old);
    free(new);
    array_free(&before);
    array_free(&after);
    return context->pass->failed ? NULL : next;
}
