#include "runtime/cli/describe.h"

#include "lang/base/utf8.h"
#include "lang/lexer.h"
#include "runtime/cli/text_graph.h"
#include "runtime/math/quat.h"
#include "runtime/scene/property.h"
#include "runtime/stage/motion_value.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"
#include "runtime/vm/lsystem.h"

#include <string.h>

enum {
    LEAST_COLUMNS = 40,
    LONG_LINES = 4,    // that a string, a word or a list of numbers may fill
    MOST_ITEMS = 12,   // of a list or record, or children of a node
    MOST_NODES = 40,   // in a tree
    DEEPEST_NODE = 10, // likewise
    LONGEST_CHAR = 4,  // in bytes
};

typedef struct {
    Vm *vm;
    size_t columns;
    int nodes_left;
    Text *out;
} View;

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

// The bytes at the start of a text that fit in so many cells.
static size_t fitting_length(const char *chars, size_t cells) {
    size_t length = 0;
    for (size_t used = 0; chars[length];) {
        Utf8Char next = utf8_decode(chars + length);
        used += utf8_width(next.code) == 2 ? 2 : 1;
        if (used > cells) break;
        length += next.length;
    }
    return length;
}

static bool fits(const Text *line, size_t cells) { return fitting_length(text_chars(line), cells) == line->length; }

// Adds a line, cut to so many cells, and leaves it empty. Gives whether it was whole.
static bool flush_line(const View *view, Text *line, size_t cells) {
    bool is_whole = fits(line, cells);
    text_add_bytes(view->out, text_chars(line), is_whole ? line->length : fitting_length(line->chars, cells - 3));
    text_add(view->out, is_whole ? "\n" : "...\n");
    text_free(line);
    return is_whole;
}

// As `print` writes an item of a list, so a string is in quotes. Stops once the line is too long to be shown.
static void add_value(const View *view, Value value, Text *line) {
    Text text = {0};
    Value list = list_create(view->vm, 1);
    list_push(view->vm, list.list, value_retain(value));
    value_print(view->vm, list, view->columns * LONG_LINES * LONGEST_CHAR + 2, &text);
    text_add_bytes(line, text.chars + 1, text.length - 2);
    value_release(view->vm, list);
    text_free(&text);
}

static bool show_plainly(const View *view, Value value, size_t lines) {
    Text line = {0};
    add_value(view, value, &line);
    return flush_line(view, &line, view->columns * lines);
}

// Six figures, without what rounding has left in a component beside much larger ones.
static void add_vector(Vec3 v, Text *out) {
    double parts[] = {v.x, v.y, v.z}, noise = 1e-12 * vec3_length(v);
    for (int i = 0; i < 3; i++)
        text_format(out, "%s%.6g", i ? ", " : "(", isfinite(noise) && fabs(parts[i]) <= noise ? 0 : parts[i]);
    text_add(out, ")");
}

static void add_rotation(Quat unit, Text *out) {
    Vec3 turn = quat_to_turn(unit);
    double angle = vec3_length(turn);
    if (!(angle > 1e-12)) {
        text_add(out, "no turn");
        return;
    }
    text_format(out, "%.6g degrees about the axis ", angle * 180 / M_PI);
    add_vector(vec3_scale(turn, 1 / angle), out);
}

static void show_quat(const View *view, Value value) {
    Scalar c[MAX_WIDTH];
    value_scalars(view->vm, value, c);
    Quat q = {c[0].number, c[1].number, c[2].number, c[3].number};
    double length = sqrt(quat_dot(q, q));
    show_plainly(view, value, LONG_LINES);
    if (!isfinite(length) || length == 0) return;
    text_add(view->out, "  ");
    add_rotation(quat_normalize(q), view->out);
    if (fabs(length - 1) > 1e-6) text_format(view->out, ", with length %.6g", length);
    text_add(view->out, "\n");
}

static bool is_same_axis(Vec3 a, Vec3 b) { return vec3_length(vec3_sub(a, b)) <= 1e-9 * vec3_length(a); }

static void show_transform(const View *view, Value value) {
    Scalar c[MAX_WIDTH];
    value_scalars(view->vm, value, c);
    Vec3 columns[4];
    for (size_t i = 0; i < 4; i++) columns[i] = (Vec3){c[3 * i].number, c[3 * i + 1].number, c[3 * i + 2].number};
    Trs parts = trs_from_affine(&(Affine){columns[0], columns[1], columns[2], columns[3]});
    Affine rebuilt = trs_to_affine(&parts);
    Text *out = view->out;
    if (is_same_axis(columns[0], rebuilt.x) && is_same_axis(columns[1], rebuilt.y) &&
        is_same_axis(columns[2], rebuilt.z)) {
        text_add(out, "transform\n  translate: ");
        add_vector(parts.translate, out);
        text_add(out, "\n  rotate: ");
        add_rotation(parts.rotate, out);
        text_add(out, "\n  scale: ");
        add_vector(parts.scale, out);
    } else {
        static const char *const names[] = {"x", "y", "z", "origin"};
        text_add(out, "transform that is more than a move, a turn and a scale");
        for (size_t i = 0; i < 4; i++) {
            text_format(out, "\n  %s: ", names[i]);
            add_vector(columns[i], out);
        }
    }
    text_add(out, "\n");
}

static void show_signal(const View *view, Value signal, double seconds) {
    show_plainly(view, signal, LONG_LINES);
    if (value_inputs(signal) != READS(TIME) || text_graph(view->vm, signal, seconds, (int)view->columns, view->out))
        return;
    const Diags *diags = view->vm->host.diags;
    for (size_t i = 0; i < diags->list.count; i++) {
        if (diags->list.items[i].severity != SEVERITY_ERROR) continue;
        text_format(view->out, "  it has no graph: %s\n", diags->list.items[i].message);
        return;
    }
}

static void show_string(const View *view, Value value) {
    if (show_plainly(view, value, LONG_LINES)) return;
    size_t count = 0;
    for (size_t i = 0; i < value.string->length; i++) count += (value.string->chars[i] & 0xc0) != 0x80;
    text_format(view->out, "  %zu characters\n", count);
}

static void show_word(const View *view, Value word) {
    size_t count = word_modules(word)->module_count;
    if (count) show_plainly(view, word, LONG_LINES);
    text_format(view->out, "%sa word of %zu module%s\n", count ? "  " : "", count, plural(count));
}

static void show_motion(const View *view, Value motion) {
    show_plainly(view, motion, 1);
    Movement *movement = movement_of_value(view->vm, motion, (Span){0});
    Text line = {0};
    for (size_t i = 0; i < movement->names.count; i++)
        text_format(&line, "%s%s", i ? ", " : "  joints: ", movement->names.items[i]);
    if (line.length) flush_line(view, &line, view->columns * LONG_LINES);
    if (movement->rate > 0) text_format(view->out, "  %.6g samples a second\n", movement->rate);
    movement_release(movement);
}

static void show_collection(const View *view, Value value) {
    Text line = {0};
    add_value(view, value, &line);
    if (fits(&line, view->columns)) {
        flush_line(view, &line, view->columns);
        return;
    }
    size_t count = collection_count(value);
    bool is_record = value.type == TYPE_RECORD;
    if (!is_record && collection_get(value, 0).type <= TYPE_NUMBER) {
        flush_line(view, &line, view->columns * LONG_LINES);
        text_format(view->out, "  %zu item%s\n", count, plural(count));
        return;
    }
    text_free(&line);
    text_add(view->out, is_record ? "{\n" : "[\n");
    for (size_t i = 0; i < count && i < MOST_ITEMS; i++) {
        text_format(&line, "  %s%s", is_record ? record_name(value.record, i)->chars : "", is_record ? ": " : "");
        add_value(view, collection_get(value, i), &line);
        flush_line(view, &line, view->columns);
    }
    if (count > MOST_ITEMS) text_format(view->out, "  ... %zu more, of %zu\n", count - MOST_ITEMS, count);
    text_add(view->out, is_record ? "}\n" : "]\n");
}

static void add_property(const View *view, const char *name, Value value, const char *between, Text *out) {
    text_format(out, "%s%s: ", out->length ? between : "", name);
    add_value(view, value, out);
}

// What the script set on a node.
static void add_properties(const View *view, const Node *node, const char *between, Text *out) {
    const Record *arguments = node->kind->id == KIND_Custom ? node_value(node, Custom_arguments).record : NULL;
    for (size_t i = 0; arguments && i < record_count(arguments); i++)
        add_property(view, record_name(arguments, i)->chars, record_value(arguments, i), between, out);
    for (uint32_t i = 0; i < node->property_count; i++) {
        const PropertySpec *spec = &property_specs[node->properties[i].id];
        if (spec->kind != KIND_Custom) add_property(view, spec->name, node->properties[i].value, between, out);
    }
}

// A list, or nil.
static Value children_of(Vm *vm, const Node *node) {
    Value children = value_nil();
    if (node->kind->id == KIND_Retimed) {
        children = list_create(vm, 1);
        list_push(vm, children.list, value_retain(value_of(&node->children[0]->object)));
        return children;
    }
    Value name = value_string(vm, "children", strlen("children"));
    node_field(vm, node, name.string, &children);
    value_release(vm, name);
    return children;
}

// The root's properties get a line each if they need it; any other node has one line.
static void show_node_head(const View *view, const Node *node, bool has_children, Text *line) {
    bool is_root = line->length == 0;
    const char *name = node->kind->id == KIND_Retimed ? "at" : node_kind_name(node);
    Text properties = {0};
    add_properties(view, node, ", ", &properties);
    if (properties.length)
        text_format(line, "%s { %s }", name, properties.chars);
    else
        text_format(line, "%s%s", name, has_children ? "" : " {}");
    text_free(&properties);
    if (!is_root || fits(line, view->columns)) {
        flush_line(view, line, view->columns);
        return;
    }
    text_free(line);
    text_format(view->out, "%s {\n", name);
    add_properties(view, node, "\n", &properties);
    for (const char *at = text_chars(&properties); *at;) {
        const char *end = strchrnul(at, '\n');
        text_format(line, "  %.*s", (int)(end - at), at);
        flush_line(view, line, view->columns);
        at = end + (*end != 0);
    }
    text_add(view->out, "}\n");
    text_free(&properties);
}

// `line` has what goes before the node's own line, and `rails` what goes before those of its children.
static void show_tree(View *view, const Node *node, Text *line, const char *rails, int depth) {
    Value children = children_of(view->vm, node);
    size_t count = children.type == TYPE_LIST ? list_count(children.list) : 0, shown = 0;
    show_node_head(view, node, count > 0, line);
    view->nodes_left--;
    for (; shown < count && shown < MOST_ITEMS && view->nodes_left > 0 && depth < DEEPEST_NODE; shown++) {
        Value child = list_get(children.list, shown);
        if (child.type != TYPE_NODE) break;
        bool is_last = shown + 1 == count;
        Text deeper = {0};
        text_format(&deeper, "%s%s", rails, is_last ? "   " : "│  ");
        text_format(line, "%s%s", rails, is_last ? "└─ " : "├─ ");
        show_tree(view, child.node, line, deeper.chars, depth + 1);
        text_free(&deeper);
    }
    if (shown < count) {
        text_format(line, "%s└─ ... %zu more", rails, count - shown);
        flush_line(view, line, view->columns);
    }
    value_release(view->vm, children);
}

// Defaults are compiled into a function's code, so its parameters are copied from where it was written.
static void add_parameters(const Vm *vm, const Routine *routine, Text *out) {
    const Source *source = sources_locate(vm->host.sources, routine->span.start).source;
    if (!source) return;
    Tokens tokens = lex(source);
    const Token *token = tokens.items, *last = NULL;
    while (token->kind != TOKEN_END && token->span.start < routine->span.start) token++;
    while (token->kind == TOKEN_LPAREN) token++; // around a function without a name
    if (token->kind != TOKEN_END) token++;       // its name, or `fn`
    for (int depth = 0; token->kind != TOKEN_END && (depth || token->kind == TOKEN_LPAREN); token++) {
        if (token->kind == TOKEN_COMMENT || token->kind == TOKEN_NEWLINE) continue;
        bool hugs = !last || last->kind == TOKEN_LPAREN || token->kind == TOKEN_RPAREN;
        if (!hugs && last->span.end < token->span.start) text_add(out, " ");
        text_add_bytes(out, token_text(source, token), token_length(token));
        last = token;
        depth += token_has(token->kind, OPENS) - token_has(token->kind, CLOSES);
        if (!depth) break;
    }
    array_free(&tokens);
}

static void show_callable(const View *view, Value value) {
    const OpaqueClass *class = value.opaque->class;
    Text line = {0};
    add_value(view, value, &line);
    if (class == &native_class) {
        text_add(&line, ((const Native *)value.opaque)->row->signature);
    } else if (class == &closure_class || class == &script_kind_class) {
        add_parameters(view->vm, ((const Closure *)value.opaque)->routine, &line);
    } else if (class == &native_kind_class) {
        const Kind *kind = ((const NativeKind *)value.opaque)->kind;
        text_add(&line, "(");
        for (PropertyId id = kind->first; id < PROPERTY_COUNT && property_specs[id].kind == kind->id; id++)
            text_format(&line, "%s%s", id == kind->first ? "" : ", ", property_specs[id].name);
        text_add(&line, ")");
    }
    flush_line(view, &line, view->columns * LONG_LINES);
}

static void show(View *view, Value value, double seconds) {
    switch (value.type) {
    case TYPE_QUAT: show_quat(view, value); break;
    case TYPE_TRANSFORM: show_transform(view, value); break;
    case TYPE_SIGNAL: show_signal(view, value, seconds); break;
    case TYPE_STRING: show_string(view, value); break;
    case TYPE_LIST:
    case TYPE_RECORD: show_collection(view, value); break;
    case TYPE_NODE: show_tree(view, value.node, &(Text){0}, "", 0); break;
    case TYPE_FUNCTION:
    case TYPE_KIND: show_callable(view, value); break;
    default:
        if (value_is_word(value))
            show_word(view, value);
        else if (value_is_motion(value))
            show_motion(view, value);
        else
            show_plainly(view, value, LONG_LINES);
    }
}

void describe_value(Vm *vm, Value value, int columns, double seconds, Text *out) {
    View view = {vm, columns < LEAST_COLUMNS ? LEAST_COLUMNS : (size_t)columns, MOST_NODES, out};
    Diags earlier = *vm->host.diags;
    *vm->host.diags = (Diags){0};
    show(&view, value, seconds);
    diags_free(vm->host.diags);
    *vm->host.diags = earlier;
}
