#include "runtime/stage/turtle_node.h"

#include "lang/base/hash.h"
#include "runtime/lsystem/turtle.h"
#include "runtime/stage/turtle_words.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/lsystem.h"

// Keeps a sample within the step that its frame is in, with every part still there.
static const double LEAST_SHARE = 1e-6;

// What a drawing depends on, besides the word.
typedef struct {
    Pen pen;
    Vec3 tropism;
    double share; // of the way to the next step
} Settings;

// A Drawing, with its shapes as solids.
typedef struct {
    Asset asset;
    Solid *branches[2], *polygons[2]; // each may be NULL; index 1 has colours of its own
    Ornaments ornaments;
    double weight; // of the ornaments
    Holds holds;   // the solids, and the words that own the ornaments' nodes
} Figure;

static void figure_destroy(Vm *vm, Asset *asset) {
    (void)vm;
    array_free(&((Figure *)asset)->ornaments);
    holds_release(&((Figure *)asset)->holds);
}

// The caller frees the pen's palette.
static Pen read_pen(const Context *context, const Node *node) {
    Value list = node_value(node, Turtle_palette);
    size_t count = list.type == TYPE_LIST ? list_count(list.list) : 0;
    Float3 *palette = count ? mem_alloc(count, sizeof *palette) : NULL;
    for (size_t i = 0; i < count; i++)
        palette[i] = to_float3(read_item(context, node, Turtle_palette, list_get(list.list, i)));
    return (Pen){.angle = read_number(context, node, Turtle_angle),
                 .length = read_number(context, node, Turtle_length),
                 .width = read_number(context, node, Turtle_width),
                 .taper = read_number(context, node, Turtle_taper),
                 .fits_width = !node_property(node, Turtle_width),
                 .palette = palette,
                 .palette_count = count};
}

static uint64_t settings_digest(uint64_t digest, const Settings *settings) {
    const Pen *pen = &settings->pen;
    const double numbers[] = {pen->angle, pen->length, pen->width, pen->taper, pen->fits_width, settings->share};
    digest = hash_bytes(hash_bytes(digest, numbers, sizeof numbers), &settings->tropism, sizeof settings->tropism);
    return hash_bytes(digest, pen->palette, pen->palette_count * sizeof *pen->palette);
}

// Takes the shape. Its solid may have outlived an earlier figure.
static Solid *keep_shape(const Context *context, const Node *node, Figure *figure, uint64_t digest, Shape shape) {
    if (!shape.mesh && !shape.curves) return NULL;
    Solid *solid = solid_find(context, digest);
    if (solid) {
        mesh_destroy((Mesh *)shape.mesh);
        curves_destroy((Curves *)shape.curves);
    } else {
        solid = solid_add(context, digest, shape, node);
    }
    holds_add(&figure->holds, &solid->asset);
    return solid;
}

// Takes the drawing.
static Figure *figure_add(const Context *context, const Node *node, uint64_t digest, Drawing *drawing) {
    Figure *figure = mem_alloc(1, sizeof *figure);
    *figure = (Figure){.asset = {.destroy = figure_destroy, .bytes = drawing->ornaments.count * sizeof(Ornament)},
                       .ornaments = drawing->ornaments};
    for (size_t i = 0; i < COUNT_OF(figure->branches); i++) {
        Shape branches = {SHAPE_CURVES, .curves = drawing->branches[i]};
        Shape polygons = {SHAPE_MESH, .mesh = drawing->polygons[i]};
        figure->branches[i] = keep_shape(context, node, figure, hash_mix(digest, 2 * i), branches);
        figure->polygons[i] = keep_shape(context, node, figure, hash_mix(digest, 2 * i + 1), polygons);
    }
    for (size_t i = 0; i < figure->ornaments.count; i++)
        figure->weight += ((const Node *)figure->ornaments.items[i].node)->weight;
    assets_add(&context->pass->studio->assets, digest, &figure->asset);
    return figure;
}

// A segment costs about as much memory as a triangle, and so does a polygon's corner.
static bool check_size(const Context *context, const Node *node, const Moves *moves) {
    double pieces = 0, ornaments = 0;
    for (size_t i = 0; i < moves->count; i++) {
        const Move *move = &moves->items[i];
        pieces += move->action == MOVE_DRAW || move->action == MOVE_CORNER || move->adds_corner;
        ornaments += move->action == MOVE_PLACE;
    }
    Span span = node_span(node, Turtle_steps);
    return pass_check_limit(context->pass, LIMIT_TRIANGLES, pieces, span) &&
           pass_check_limit(context->pass, LIMIT_INSTANCES, ornaments, span);
}

static Figure *figure_create(const Context *context, const Node *node, Generation *generation, const Settings *settings,
                             uint64_t digest) {
    Moves moves = {0};
    Generation *next = generation;
    if (settings->share > 0)
        next = generation_grow(context, node, generation, settings->pen, settings->share, &moves);
    else
        generation_moves(context, node, generation, settings->pen, &moves);
    Figure *figure = NULL;
    if (check_size(context, node, &moves)) {
        Drawing drawing = turtle_draw(&moves, settings->tropism);
        if (drawing.is_finite) {
            figure = figure_add(context, node, digest, &drawing);
            holds_add(&figure->holds, &generation->asset);
            holds_add(&figure->holds, &next->asset);
        } else {
            drawing_free(&drawing);
            pass_error(context->pass, node->span, "this Turtle's lengths or widths overflow");
        }
    }
    array_free(&moves);
    return figure;
}

// NULL on an error.
static const Figure *figure_of(const Context *context, const Node *node) {
    Context frame = context_of_frame(context);
    double steps = read_number(&frame, node, Turtle_steps), whole = floor(steps);
    Settings settings = {read_pen(context, node), read_vec3(context, node, Turtle_tropism), steps - whole};
    if (context->pass->is_sample && settings.share > 0)
        settings.share = fmin(fmax(read_number(context, node, Turtle_steps) - whole, LEAST_SHARE), 1 - LEAST_SHARE);
    Generation *generation = generation_of(context, node, (size_t)whole);
    Figure *figure = NULL;
    if (generation) {
        uint64_t digest = settings_digest(generation->digest, &settings);
        figure = assets_find(&context->pass->studio->assets, digest);
        if (!figure) figure = figure_create(context, node, generation, &settings, digest);
    }
    free((Float3 *)settings.pen.palette);
    return figure;
}

static void visit_shapes(const Context *context, const Node *node, const Figure *figure, Visitor *visitor) {
    Context own = *context;
    for (size_t i = 0; i < COUNT_OF(figure->branches) && !context->pass->failed; i++) {
        for (int c = 0; i == 1 && c < 3; c++) own.paint.color[c] = s_input(own.pass->vm->graph, INPUT_COLOR, c);
        Solid *branches = figure->branches[i];
        if (branches) {
            Placed placed = {branches,   own.transform, {1, 1, 1},
                             &own.paint, node,          branches->shape.curves->segment_count};
            visitor->shape(visitor, &own, &placed);
        }
        walk_solid(&own, node, figure->polygons[i], (Vec3){1, 1, 1}, visitor);
    }
}

static void visit_ornament(const Context *context, const Ornament *ornament, Visitor *visitor) {
    Context own = *context;
    own.transform = affine_mul(&context->transform, &ornament->transform);
    if (ornament->has_color) {
        own.paint.color[0] = scalar(ornament->color.x);
        own.paint.color[1] = scalar(ornament->color.y);
        own.paint.color[2] = scalar(ornament->color.z);
    }
    walk_node(&own, ornament->node, visitor);
}

void lower_turtle(const Context *context, const Node *node, Visitor *visitor) {
    Pass *pass = context->pass;
    // Rules can place Turtles without end, and only a walk finds out.
    size_t *nesting = &pass->studio->per_frame_nesting;
    *nesting += node->depth;
    const Figure *figure =
        pass_check_limit(pass, LIMIT_NESTING, (double)*nesting, node->span) ? figure_of(context, node) : NULL;
    if (figure && pass_check_limit(pass, LIMIT_INSTANCES, figure->weight, node->span)) {
        visit_shapes(context, node, figure, visitor);
        for (size_t i = 0; i < figure->ornaments.count && !pass->failed; i++)
            visit_ornament(context, &figure->ornaments.items[i], visitor);
    }
    *nesting -= node->depth;
}

static bool check_system(Vm *vm, const Node *node) {
    Value system = node_value(node, Turtle_system);
    if (value_is_lsystem(system)) return true;
    if (!value_is_word(system))
        return vm_error_at(vm, node_span(node, Turtle_system), "`system` must be an lsystem or a word, not %s",
                           described(system).text);
    if (!node_property(node, Turtle_seed)) return true;
    vm_error_at(vm, node_span(node, Turtle_seed), "a word has its `seed` already");
    return diag_hint(vm->host.diags, "give the seed to `derive`");
}

// The pass is not ended, since the script's own temporaries are still in use.
static bool adopt_ornaments(Vm *vm, Node *node) {
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    double steps = node_value(node, Turtle_steps).number;
    Generation *generation = generation_of(&root, node, (size_t)steps);
    Pen pen = {0};
    Moves moves = {0};
    if (generation && steps > floor(steps))
        generation_grow(&root, node, generation, pen, steps - floor(steps), &moves);
    else if (generation)
        generation_moves(&root, node, generation, pen, &moves);
    for (size_t i = 0; i < moves.count; i++) {
        if (moves.items[i].action != MOVE_PLACE) continue;
        const Node *placed = moves.items[i].node;
        node->weight += placed->weight;
        node->traits |= placed->traits & TRAIT_LIGHT;
        if (placed->traits & TRAIT_MOTION) node->traits |= TRAIT_MOTION | TRAIT_OWN_MOTION;
    }
    array_free(&moves);
    return !pass.failed && vm_check_limit(vm, LIMIT_INSTANCES, node->weight);
}

bool turtle_node_make(Vm *vm, const NodeBody *body, Value *out) {
    Value made;
    if (!scene_nodes.make(vm, &kinds[KIND_Turtle], body, &made)) return false;
    Node *node = made.node;
    bool is_fixed =
        node_value(node, Turtle_steps).type == TYPE_NUMBER && node_value(node, Turtle_seed).type == TYPE_NUMBER;
    if (check_system(vm, node) && (!is_fixed || !(node->traits & TRAIT_GEOMETRY) || adopt_ornaments(vm, node))) {
        *out = made;
        return true;
    }
    value_release(vm, made);
    return false;
}
