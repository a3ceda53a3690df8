#include "runtime/stage/framing.h"

#include "runtime/stage/extent.h"
#include "runtime/stage/film.h"

static const double FILL = 0.8;                          // the share of the picture that the scene takes
static const double FLAT = 0.02;                         // a scene thinner than this, beside its other sides, is flat
static const double NODE_BUDGET = 2e5;                   // bounds the visits spent on following motion
enum { MOST_MOMENTS = 48, MOST_PER_FRAME_MOMENTS = 12 }; // the cost of a `per_frame` is not known ahead

// A direction to look from, and how far the scene reaches past each side of the view.
typedef struct {
    Affine axes;
    Affine sides[2]; // for each axis of the picture: x and y give the reach past its two edges, z the nearness
    Bounds reach[2];
    double slope[2];
} View;

static Affine from_rows(Vec3 a, Vec3 b, Vec3 c) {
    return (Affine){{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {0, 0, 0}};
}

static View view_from(Vec3 back, Vec3 up, const Film *film, double fov) {
    Vec3 z = vec3_normalize(back), x = vec3_normalize(vec3_cross(up, z)), y = vec3_cross(z, x);
    double slope = FILL * tan(fov / 2);
    View view = {.axes = {x, y, z, {0, 0, 0}}, .slope = {slope * film->width / film->height, slope}};
    for (int i = 0; i < 2; i++) {
        Vec3 lean = vec3_scale(z, view.slope[i]), across = i ? y : x;
        view.sides[i] = from_rows(vec3_add(lean, across), vec3_sub(lean, across), z);
        view.reach[i] = BOUNDS_EMPTY;
    }
    return view;
}

static void view_include_box(View *view, const Bounds *box) {
    for (int corner = 0; corner < 8; corner++) {
        Vec3 point = {corner & 1 ? box->max.x : box->min.x, corner & 2 ? box->max.y : box->min.y,
                      corner & 4 ? box->max.z : box->min.z};
        for (int i = 0; i < 2; i++) bounds_include(&view->reach[i], affine_point(&view->sides[i], point));
    }
}

// Where each pair of opposite sides of the view touches the scene, the further of the two.
static Vec3 view_eye(const View *view) {
    double across[2], depth = view->reach[0].max.z + 0.1 * (view->reach[0].max.z - view->reach[0].min.z);
    for (int i = 0; i < 2; i++) {
        Vec3 reach = view->reach[i].max;
        across[i] = (reach.x - reach.y) / 2;
        depth = fmax(depth, (reach.x + reach.y) / (2 * view->slope[i]));
    }
    return affine_vector(&view->axes, (Vec3){across[0], across[1], depth});
}

static bool survey(Vm *vm, const Node *scene, const Arrangement *still, const Film *film, View *view, Bounds *box) {
    const Affine views[] = {AFFINE_IDENTITY, view->sides[0], view->sides[1]};
    Bounds boxes[] = {BOUNDS_EMPTY, BOUNDS_EMPTY, BOUNDS_EMPTY};
    int frames = film_frame_count(film);
    int moments = scene->traits & TRAIT_MOTION ? (int)fmin(fmax(NODE_BUDGET / scene->weight, 3), MOST_MOMENTS) : 1;
    if ((scene->traits & TRAIT_PER_FRAME) && moments > MOST_PER_FRAME_MOMENTS) moments = MOST_PER_FRAME_MOMENTS;
    if (moments > frames) moments = frames;
    // An arrangement leaves Volumes out, and has only what a Lod chose.
    bool knows_still = still && !(scene->traits & (TRAIT_VOLUME | TRAIT_LOD)) &&
                       extent_measure_arranged(still, views, boxes, COUNT_OF(views));
    for (int i = 0; i < moments; i++) {
        Pass pass;
        double frame = i ? round((double)(frames - 1) * i / (moments - 1)) : 0;
        Context root = pass_begin(&pass, vm, frame / film->fps, film->fps);
        extent_measure(&root, scene, i || knows_still ? WALK_MOVING : WALK_ALL, views, boxes, COUNT_OF(views));
        if (!pass_end(&pass, scene->span)) return false;
    }
    *box = boxes[0];
    memcpy(view->reach, boxes + 1, sizeof view->reach);
    return true;
}

bool frame_scene(Vm *vm, const Node *scene, const Arrangement *still, const Film *film, Camera *camera) {
    const Vec3 up = {0, 1, 0};
    double fov = radians(property_specs[Camera_fov].initial.number);
    View view = view_from((Vec3){0.45, 0.36, 1}, up, film, fov);
    Bounds box;
    if (!survey(vm, scene, still, film, &view, &box)) return false;

    Vec3 size = vec3_sub(box.max, box.min);
    if (bounds_is_empty(&box) || vec3_length(size) == 0) {
        view_include_box(&view, &(Bounds){{-1, -1, -1}, {1, 1, 1}});
    } else if (fmin(size.x, fmin(size.y, size.z)) <= FLAT * vec3_length(size)) {
        bool faces_z = size.z <= fmin(size.x, size.y), faces_y = !faces_z && size.y <= size.x;
        Vec3 back = {!faces_z && !faces_y, faces_y, faces_z};
        view = view_from(back, faces_y ? (Vec3){0, 0, -1} : up, film, fov);
        view_include_box(&view, &box);
    }
    *camera = (Camera){.transform = view.axes, .fov = fov, .focus = 1};
    camera->transform.origin = view_eye(&view);
    return true;
}
