#include "runtime/lsystem/turtle.h"

#include <string.h>

// What `[` saves.
typedef struct {
    Vec3 position, heading, left, up;
    double distance; // drawn since the root
} Pose;

// What is drawn with colours, or what is drawn without.
typedef struct {
    ARRAY(Knot) knots;
    ARRAY(Float3) knot_colors;
    ARRAY(float) distances;
    ARRAY(uint32_t) segments;
    ARRAY(Float3) points, point_colors;
    ARRAY(uint32_t) face_sizes;
} Sheet;

typedef struct {
    Pose pose;
    ARRAY(Pose) saved;
    ARRAY(Float3) corners;  // of all open polygons, the innermost last
    ARRAY(size_t) polygons; // where each starts in `corners`
    Sheet sheets[2];
    Drawing drawing;
} Turtle;

// Turns `a` towards `b`, by an angle given as a point of the unit circle.
static void turn(Vec3 *a, Vec3 *b, Vec3 angle) {
    Vec3 turned = vec3_step(vec3_scale(*a, angle.x), *b, angle.y);
    *b = vec3_step(vec3_scale(*b, angle.x), *a, -angle.y);
    *a = turned;
}

static void bend(Pose *pose, Vec3 tropism, double share) {
    Vec3 axis = vec3_cross(pose->heading, tropism);
    double length = vec3_length(axis);
    if (length == 0) return;
    axis = vec3_scale(axis, 1 / length);
    double c = cos(length * share), s = sin(length * share);
    Vec3 *vectors[] = {&pose->heading, &pose->left, &pose->up};
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        Vec3 v = *vectors[i];
        *vectors[i] = vec3_step(vec3_step(vec3_scale(v, c), vec3_cross(axis, v), s), axis, vec3_dot(axis, v) * (1 - c));
    }
}

// Left is already horizontal when the heading is vertical.
static void level(Pose *pose, double share) {
    Vec3 left = vec3_cross((Vec3){0, 1, 0}, pose->heading);
    if (vec3_length(left) < 1e-9) return;
    double angle = atan2(vec3_dot(left, pose->up), vec3_dot(left, pose->left));
    turn(&pose->left, &pose->up, unit_circle(degrees(angle) * share));
}

static Float3 position_of(Turtle *turtle) {
    Float3 position = to_float3(turtle->pose.position);
    turtle->drawing.is_finite &= float3_is_finite(position);
    return position;
}

static void add_knot(Turtle *turtle, const Move *move, int end) {
    Sheet *sheet = &turtle->sheets[move->has_color];
    Float3 at = position_of(turtle);
    turtle->drawing.is_finite &= isfinite(move->radii[end]) != 0;
    if (end == 0 && sheet->knots.count) {
        Knot last = array_last(&sheet->knots);
        if (float3_equal(at, (Float3){last.x, last.y, last.z}) && last.radius == move->radii[0] &&
            array_last(&sheet->distances) == (float)turtle->pose.distance &&
            (!move->has_color || float3_equal(array_last(&sheet->knot_colors), move->color)))
            return;
    }
    array_push(&sheet->knots, (Knot){at.x, at.y, at.z, move->radii[end]});
    array_push(&sheet->distances, (float)turtle->pose.distance);
    if (move->has_color) array_push(&sheet->knot_colors, move->color);
}

static void add_corner(Turtle *turtle, float share) {
    if (!turtle->polygons.count) return;
    Float3 corner = position_of(turtle);
    if (share < 1 && turtle->corners.count > array_last(&turtle->polygons))
        corner = float3_lerp(array_last(&turtle->corners), corner, share);
    array_push(&turtle->corners, corner);
}

static void go_forward(Turtle *turtle, const Move *move, Vec3 tropism) {
    Pose *pose = &turtle->pose;
    Sheet *sheet = &turtle->sheets[move->has_color];
    if (move->action == MOVE_DRAW) add_knot(turtle, move, 0);
    pose->position = vec3_step(pose->position, pose->heading, move->amount);
    if (move->adds_corner) add_corner(turtle, 1);
    if (move->action != MOVE_DRAW) return;
    pose->distance += fabs(move->amount);
    array_push(&sheet->segments, (uint32_t)sheet->knots.count - 1);
    add_knot(turtle, move, 1);
    bend(pose, tropism, move->share);
}

// A polygon takes the colour that is set when it is filled. Repeated corners are dropped, down to three.
static void fill(Turtle *turtle, const Move *move) {
    if (!turtle->polygons.count) return;
    size_t first = array_pop(&turtle->polygons), count = turtle->corners.count - first, kept = count;
    turtle->corners.count = first;
    if (count < 3) return;
    const Float3 *corners = turtle->corners.items + first;
    Sheet *sheet = &turtle->sheets[move->has_color];
    for (size_t i = 0; i < count; i++) {
        float gap = float3_length(float3_sub(corners[i], corners[(i + 1) % count]));
        if (kept > 3 && gap <= 1e-7f * float3_length(corners[i])) {
            kept--;
            continue;
        }
        array_push(&sheet->points, corners[i]);
        if (move->has_color) array_push(&sheet->point_colors, move->color);
    }
    array_push(&sheet->face_sizes, (uint32_t)kept);
}

static void place(Turtle *turtle, const Move *move) {
    const Pose *pose = &turtle->pose;
    Affine frame = {vec3_scale(pose->left, -1), pose->heading, pose->up, pose->position};
    frame = affine_scaled(&frame, (Vec3){move->amount, move->amount, move->amount});
    turtle->drawing.is_finite &= vec3_is_finite(pose->position);
    array_push(&turtle->drawing.ornaments, (Ornament){move->node, frame, move->color, move->has_color});
}

static void follow(Turtle *turtle, const Move *move, Vec3 tropism) {
    Pose *pose = &turtle->pose;
    switch ((Action)move->action) {
    case MOVE_DRAW:
    case MOVE_SKIP: go_forward(turtle, move, tropism); break;
    case MOVE_TURN: turn(&pose->heading, &pose->left, unit_circle(move->amount)); break;
    case MOVE_PITCH: turn(&pose->heading, &pose->up, unit_circle(-move->amount)); break;
    case MOVE_ROLL: turn(&pose->left, &pose->up, unit_circle(-move->amount)); break;
    case MOVE_LEVEL: level(pose, move->share); break;
    case MOVE_SAVE: array_push(&turtle->saved, *pose); break;
    case MOVE_RESTORE:
        if (turtle->saved.count) *pose = array_pop(&turtle->saved);
        break;
    case MOVE_OPEN: array_push(&turtle->polygons, turtle->corners.count); break;
    case MOVE_CORNER: add_corner(turtle, move->share); break;
    case MOVE_FILL: fill(turtle, move); break;
    case MOVE_PLACE: place(turtle, move); break;
    }
}

static Curves *branches_of(const Sheet *sheet) {
    size_t count = sheet->knots.count;
    if (!count) return NULL;
    Curves *curves = curves_create(count, sheet->segments.count);
    memcpy(curves->knots, sheet->knots.items, count * sizeof *curves->knots);
    memcpy(curves->distances, sheet->distances.items, count * sizeof *curves->distances);
    memcpy(curves->segments, sheet->segments.items, sheet->segments.count * sizeof *curves->segments);
    if (sheet->knot_colors.count) curves->colors = mem_copy(sheet->knot_colors.items, count, sizeof *curves->colors);
    return curves;
}

static Mesh *polygons_of(const Sheet *sheet) {
    size_t count = sheet->points.count;
    if (!count) return NULL;
    uint32_t *corners = mem_alloc(count, sizeof *corners);
    for (size_t i = 0; i < count; i++) corners[i] = (uint32_t)i;
    Faces faces = {sheet->face_sizes.items, corners, sheet->face_sizes.count};
    Mesh *mesh = mesh_from_faces(sheet->points.items, count, faces);
    free(corners);
    if (sheet->point_colors.count) mesh->colors = mem_copy(sheet->point_colors.items, count, sizeof *mesh->colors);
    return mesh;
}

static void sheet_free(Sheet *sheet) {
    array_free(&sheet->knots);
    array_free(&sheet->knot_colors);
    array_free(&sheet->distances);
    array_free(&sheet->segments);
    array_free(&sheet->points);
    array_free(&sheet->point_colors);
    array_free(&sheet->face_sizes);
}

Drawing turtle_draw(const Moves *moves, Vec3 tropism) {
    Turtle turtle = {.pose = {.heading = {0, 1, 0}, .left = {-1, 0, 0}, .up = {0, 0, 1}}, .drawing.is_finite = true};
    for (size_t i = 0; i < moves->count; i++) follow(&turtle, &moves->items[i], tropism);
    for (size_t i = 0; i < COUNT_OF(turtle.sheets); i++) {
        if (turtle.drawing.is_finite) {
            turtle.drawing.branches[i] = branches_of(&turtle.sheets[i]);
            turtle.drawing.polygons[i] = polygons_of(&turtle.sheets[i]);
        }
        sheet_free(&turtle.sheets[i]);
    }
    array_free(&turtle.saved);
    array_free(&turtle.corners);
    array_free(&turtle.polygons);
    return turtle.drawing;
}

void drawing_free(Drawing *drawing) {
    for (size_t i = 0; i < COUNT_OF(drawing->branches); i++) {
        curves_destroy(drawing->branches[i]);
        mesh_destroy(drawing->polygons[i]);
    }
    array_free(&drawing->ornaments);
    *drawing = (Drawing){0};
}
