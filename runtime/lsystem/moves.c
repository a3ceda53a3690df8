#include "runtime/lsystem/moves.h"

#include "runtime/math/affine.h"

#define NO_SEGMENT SIZE_MAX

// A fitted width as shares of the figure's size: bold where the detail allows, and never too thin for a small picture.
static const double BOLD = 1.0 / 120, FINE = 1.0 / 250;
// As shares of the longest segment: the most for a bold line, and for the usual width.
static const double CROWDED = 0.6, STUBBY = 0.25;

// What `[` saves.
typedef struct {
    double width;
    Float3 color;
    bool has_color;
    size_t palette_index;
    size_t segment; // the move that ends where the turtle is
} Style;

typedef struct {
    const Pen *pen;
    Moves *moves;
    Style style;
    ARRAY(Style) saved;
    size_t open_polygons;
    size_t cut_depth; // after `%`: one more than the brackets opened since
    bool sets_width, leaves_plane;
    const WordParameter *parameters; // of the module being read
    size_t parameter_count;
    const char *problem;
} Reader;

Vec3 unit_circle(double angle) {
    static const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
    double quarters = angle / 90;
    if (fabs(quarters) < 1e9 && quarters == (int)quarters) return axes[(unsigned)(int)quarters % 4];
    return (Vec3){cos(radians(angle)), sin(radians(angle)), 0};
}

static double number_or(Reader *reader, size_t index, double otherwise) {
    if (index >= reader->parameter_count) return otherwise;
    WordParameter parameter = reader->parameters[index];
    if (isfinite(parameter.number)) return parameter.number;
    reader->problem = parameter_is_thing(parameter) ? "needs a plain number" : "was given NaN or infinity";
    return otherwise;
}

static Thing first_thing(const Reader *reader) {
    if (!reader->parameter_count || !parameter_is_thing(reader->parameters[0])) return (Thing){.type = THING_OTHER};
    return reader->pen->identify(reader->pen->owner, reader->parameters[0]);
}

static Move *add(Reader *reader, Action action, double amount) {
    const Style *style = &reader->style;
    array_push(reader->moves, (Move){.amount = amount,
                                     .color = style->color,
                                     .share = 1,
                                     .action = (uint8_t)action,
                                     .has_color = style->has_color});
    return &array_last(reader->moves);
}

// Until the word ends, radii[1] is the widest start among the segment's followers, or negative for none.
static void add_segment(Reader *reader, bool adds_corner) {
    Move *move = add(reader, MOVE_DRAW, number_or(reader, 0, reader->pen->length));
    move->adds_corner = adds_corner;
    move->radii[0] = (float)(reader->style.width / 2);
    move->radii[1] = -1;
    if (reader->style.segment != NO_SEGMENT) {
        Move *parent = &reader->moves->items[reader->style.segment];
        if (move->radii[0] > parent->radii[1]) parent->radii[1] = move->radii[0];
    }
    reader->style.segment = reader->moves->count - 1;
}

static void add_turn(Reader *reader, Action action, double sign) {
    add(reader, action, sign * number_or(reader, 0, reader->pen->angle));
    reader->leaves_plane |= action != MOVE_TURN;
}

static void set_width(Reader *reader, double factor) {
    reader->style.width = fmax(number_or(reader, 0, reader->style.width * factor), 0);
    reader->sets_width |= reader->parameter_count > 0;
}

static void set_color(Reader *reader, Float3 color) {
    if (!float3_is_finite(color)) reader->problem = "was given NaN or infinity";
    reader->style.color = color;
    reader->style.has_color = true;
}

static void choose_color(Reader *reader, double index) {
    double count = (double)reader->pen->palette_count;
    if (count == 0) return;
    reader->style.palette_index = (size_t)fmod(fmod(index, count) + count, count);
    set_color(reader, reader->pen->palette[reader->style.palette_index]);
}

static void read_color(Reader *reader) {
    if (!reader->parameter_count) {
        choose_color(reader, (double)reader->style.palette_index + 1);
    } else if (parameter_is_thing(reader->parameters[0])) {
        Thing thing = first_thing(reader);
        set_color(reader, thing.color);
        if (thing.type != THING_COLOR) reader->problem = "needs a plain colour";
    } else {
        double red = number_or(reader, 0, 0);
        if (reader->parameter_count == 1 && reader->pen->palette_count && red == floor(red))
            choose_color(reader, red);
        else
            set_color(reader, to_float3((Vec3){red, number_or(reader, 1, red), number_or(reader, 2, red)}));
    }
}

static void read_place(Reader *reader) {
    Thing thing = first_thing(reader);
    if (thing.type == THING_NODE)
        add(reader, MOVE_PLACE, number_or(reader, 1, 1))->node = thing.node;
    else if (thing.type != THING_NOTHING)
        reader->problem = "needs a node made of shapes, as in `~(Sphere {})`";
}

static void read_restore(Reader *reader) {
    if (reader->saved.count)
        reader->style = array_pop(&reader->saved);
    else
        reader->problem = "closes a branch that no `[` opened";
    add(reader, MOVE_RESTORE, 0);
}

static void read_polygon_part(Reader *reader, Action action) {
    if (reader->open_polygons) {
        add(reader, action, 0);
        reader->open_polygons -= action == MOVE_FILL;
    } else if (action == MOVE_FILL) {
        reader->problem = "fills a polygon that no `{` started";
    }
}

static void read_module(Reader *reader, uint16_t symbol) {
    switch (symbol) {
    case 'F':
    case 'G': add_segment(reader, symbol == 'F'); break;
    case 'f':
        add(reader, MOVE_SKIP, number_or(reader, 0, reader->pen->length))->adds_corner = true;
        reader->style.segment = NO_SEGMENT;
        break;
    case '+': add_turn(reader, MOVE_TURN, 1); break;
    case '-': add_turn(reader, MOVE_TURN, -1); break;
    case '&': add_turn(reader, MOVE_PITCH, 1); break;
    case '^': add_turn(reader, MOVE_PITCH, -1); break;
    case '\\': add_turn(reader, MOVE_ROLL, 1); break;
    case '/': add_turn(reader, MOVE_ROLL, -1); break;
    case '|': add(reader, MOVE_TURN, 180); break;
    case '$':
        add(reader, MOVE_LEVEL, 0);
        reader->leaves_plane = true;
        break;
    case '[':
        array_push(&reader->saved, reader->style);
        add(reader, MOVE_SAVE, 0);
        break;
    case ']': read_restore(reader); break;
    case '{':
        reader->open_polygons++;
        add(reader, MOVE_OPEN, 0);
        break;
    case '.': read_polygon_part(reader, MOVE_CORNER); break;
    case '}': read_polygon_part(reader, MOVE_FILL); break;
    case '%': reader->cut_depth = 1; break;
    case '!': set_width(reader, reader->pen->taper); break;
    case '#': set_width(reader, reader->pen->taper > 0 ? 1 / reader->pen->taper : 1); break;
    case '\'': read_color(reader); break;
    case '~': read_place(reader); break;
    default: break;
    }
}

static bool is_cut(Reader *reader, uint16_t symbol) {
    if (!reader->cut_depth) return false;
    if (symbol == '[') reader->cut_depth++;
    if (symbol == ']') reader->cut_depth--;
    return reader->cut_depth > 0;
}

// For moves that stay in one plane.
static double fitted_width(const Moves *moves, double usual) {
    typedef struct {
        Vec3 position;
        double angle;
    } Pose;
    ARRAY(Pose) saved = {0};
    Pose pose = {0};
    Bounds box = {0};
    double longest = 0;
    for (size_t i = 0; i < moves->count; i++) {
        const Move *move = &moves->items[i];
        if (move->action == MOVE_TURN) pose.angle += move->amount;
        if (move->action == MOVE_SAVE) array_push(&saved, pose);
        if (move->action == MOVE_RESTORE && saved.count) pose = array_pop(&saved);
        if (move->action != MOVE_DRAW && move->action != MOVE_SKIP) continue;
        pose.position = vec3_step(pose.position, unit_circle(pose.angle), move->amount);
        bounds_include(&box, pose.position);
        longest = fmax(longest, fabs(move->amount));
    }
    array_free(&saved);
    double size = fmax(box.max.x - box.min.x, box.max.y - box.min.y);
    return fmax(fmin(usual, longest * STUBBY), fmax(size * FINE, fmin(size * BOLD, longest * CROWDED)));
}

static void settle_radii(Moves *moves, float factor) {
    for (size_t i = 0; i < moves->count; i++) {
        if (moves->items[i].action != MOVE_DRAW) continue;
        float *radii = moves->items[i].radii;
        radii[1] = factor * (radii[1] < 0 || radii[1] > radii[0] ? radii[0] : radii[1]);
        radii[0] *= factor;
    }
}

bool moves_read(const Word *word, const Pen *pen, Moves *moves, uint32_t *starts, WordFault *fault) {
    Reader reader = {.pen = pen, .moves = moves, .style = {.width = pen->width, .segment = NO_SEGMENT}};
    choose_color(&reader, 0);
    for (size_t i = 0, parameter = 0; i < word->module_count && !reader.problem; i++) {
        WordModule module = word->modules[i];
        if (starts) starts[i] = (uint32_t)moves->count;
        reader.parameters = module.parameter_count ? &word->parameters[parameter] : NULL;
        reader.parameter_count = module.parameter_count;
        parameter += module.parameter_count;
        if (!is_cut(&reader, module.symbol)) read_module(&reader, module.symbol);
        *fault = (WordFault){module.symbol, reader.problem};
    }
    if (starts) starts[word->module_count] = (uint32_t)moves->count;
    bool is_closed = !reader.saved.count && !reader.open_polygons;
    if (!reader.problem && !is_closed)
        *fault = reader.saved.count ? (WordFault){'[', "opens a branch that no `]` closes"}
                                    : (WordFault){'{', "starts a polygon that no `}` fills"};
    array_free(&reader.saved);
    if (reader.problem || !is_closed) return false;
    bool fits = pen->fits_width && !reader.sets_width && !reader.leaves_plane;
    settle_radii(moves, fits ? (float)(fitted_width(moves, pen->width) / pen->width) : 1);
    return true;
}
