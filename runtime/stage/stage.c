#include "runtime/stage/stage.h"

#include "runtime/scene/membership.h"
#include "runtime/stage/arrangement.h"
#include "runtime/stage/film.h"
#include "runtime/stage/fixtures.h"
#include "runtime/stage/framing.h"
#include "runtime/stage/overlays.h"
#include "runtime/stage/per_frame.h"
#include "runtime/stage/shutter.h"
#include "runtime/stage/studio.h"
#include "runtime/stage/volumes.h"

struct Stage {
    Vm *vm;
    Node *scene;
    Value studio_light; // nil if the scene has light of its own
    Snapshot snapshot;

    // The still shapes' looks and materials come first in these, and those of the frame's moving shapes after them.
    Looks looks;
    Palette palette;
    size_t still_looks, still_materials;
    Arrangement still, moving;
    Arrangement blurred; // what is taken from `moving` because it moves while this frame's shutter is open
    bool has_still;
    Eye still_eye; // that a Lod among the still shapes chose by; not open if none did
    Map uses;

    Volumes volumes;
    Fixtures fixtures;
    Overlays overlays;
    Camera framing;
    bool has_framing;
};

// The first frame speaks for what `per_frame` holds, so that the studio's light never comes and goes.
static bool choose_light(Stage *stage) {
    if (stage->scene->traits & TRAIT_LIGHT) return true;
    Pass pass;
    Context root = pass_begin(&pass, stage->vm, 0, stage->snapshot.film.fps);
    bool has_light = per_frame_expand(&root, stage->scene);
    return pass_end(&pass, stage->scene->span) &&
           (has_light || vm_prelude_value(stage->vm, "_studio", &stage->studio_light));
}

Stage *stage_create(Vm *vm, Node *scene) {
    Stage *stage = mem_zeroed(1, sizeof *stage);
    stage->vm = vm;
    stage->scene = value_retain(value_of(&scene->object)).node;
    count_uses(scene, &stage->uses);
    if (check_no_loose_member(vm, scene) && film_read(vm, scene, &stage->snapshot.film) && choose_light(stage))
        return stage;
    stage_destroy(stage);
    return NULL;
}

void stage_destroy(Stage *stage) {
    if (!stage) return;
    arrangement_free(&stage->blurred);
    arrangement_free(&stage->moving);
    arrangement_free(&stage->still);
    palette_free(&stage->palette, stage->vm);
    fixtures_free(&stage->fixtures, stage->vm);
    overlays_free(&stage->overlays, stage->vm);
    volumes_free(&stage->volumes);
    array_free(&stage->looks);
    map_free(&stage->uses);
    value_release(stage->vm, stage->studio_light);
    value_release(stage->vm, value_of(&stage->scene->object));
    free(stage);
}

Film *stage_film(Stage *stage) { return &stage->snapshot.film; }

int stage_frame_count(const Stage *stage) { return film_frame_count(&stage->snapshot.film); }

double stage_embree_seconds(const Stage *stage) { return tracer_seconds(stage->vm->host.studio->tracer); }

static void rearrange(Stage *stage, Arrangement *arrangement, const Context *root, WalkFilter filter) {
    arrangement_free(arrangement);
    palette_rewind(&stage->palette, stage->vm, stage->still_materials);
    stage->looks.count = stage->still_looks;
    if (filter == WALK_STILL) { // a guess, which saves copying the arrays as they grow
        array_reserve(&arrangement->instances, stage->scene->child_count);
        array_reserve(&stage->looks, stage->scene->child_count);
        array_reserve(&stage->palette.materials, stage->scene->child_count);
    }
    arrange(arrangement, root, stage->scene, filter, (Wardrobe){&stage->palette, &stage->looks, &stage->uses});
}

static bool choose_camera(Stage *stage) {
    if (!stage->fixtures.has_camera && !stage->has_framing) {
        const Arrangement *still = stage->has_still ? &stage->still : NULL;
        stage->has_framing = frame_scene(stage->vm, stage->scene, still, &stage->snapshot.film, &stage->framing);
        if (!stage->has_framing) return false;
    }
    stage->snapshot.camera = stage->fixtures.has_camera ? stage->fixtures.camera : stage->framing;
    return true;
}

// Gives the root an eye, and has the still shapes arranged again if they were chosen for another.
static void place_eye(Stage *stage, Context *root) {
    if (!(stage->scene->traits & TRAIT_LOD) || root->pass->failed) return;
    if (!choose_camera(stage)) {
        root->pass->failed = true;
        return;
    }
    root->eye = (Eye){.is_open = true, .to_world = AFFINE_IDENTITY};
    root->eye.to_world.origin = vec3_scale(stage->snapshot.camera.transform.origin, -1);
    double travel = vec3_length(vec3_sub(root->eye.to_world.origin, stage->still_eye.to_world.origin));
    if (!stage->still_eye.is_open || travel == 0) return;
    stage->has_still = false;
    stage->still_looks = stage->still_materials = 0;
}

// Everything but the layers.
static void prepare(Stage *stage, Context *root) {
    per_frame_expand(root, stage->scene);
    const Node *trees[] = {stage->scene, stage->studio_light.node};
    fixtures_gather(&stage->fixtures, root, trees, stage->studio_light.type == TYPE_NODE ? 2 : 1);
    place_eye(stage, root);
    if (!stage->has_still) {
        rearrange(stage, &stage->still, root, WALK_STILL);
        if (root->pass->failed) return;
        stage->has_still = true;
        stage->still_eye = root->pass->has_used_eye ? root->eye : (Eye){0};
        stage->still_looks = stage->looks.count;
        stage->still_materials = stage->palette.materials.count;
    }
    arrangement_free(&stage->blurred);
    rearrange(stage, &stage->moving, root, WALK_MOVING);
    volumes_gather(&stage->volumes, root, stage->scene);
    overlays_gather(&stage->overlays, root, stage->scene);
    assets_trim(&root->pass->studio->assets, stage->vm);
}

bool stage_check(Stage *stage, double time) {
    Pass pass;
    Context root = pass_begin(&pass, stage->vm, time, stage->snapshot.film.fps);
    prepare(stage, &root);
    return pass_end(&pass, stage->scene->span);
}

static void build_layers(Stage *stage, Pass *pass) {
    const Film *film = &stage->snapshot.film;
    double paths = (double)film->width * film->height * film->samples;
    tracer_expect_paths(pass->studio->tracer, paths * film_frame_count(film));
    arrangement_build(&stage->still, NULL, pass, stage->scene->span);
    tracer_expect_paths(pass->studio->tracer, paths);
    arrangement_build(&stage->moving, NULL, pass, stage->scene->span);
    tracer_expect_paths(pass->studio->tracer, 0);
}

const Snapshot *stage_snapshot(Stage *stage, double time) {
    Snapshot *snapshot = &stage->snapshot;
    Pass pass;
    Context root = pass_begin(&pass, stage->vm, time, snapshot->film.fps);
    prepare(stage, &root);
    double open = snapshot->film.shutter / snapshot->film.fps;
    shutter_blur(&stage->moving, &stage->blurred, &root, stage->scene, &stage->uses, open);
    volumes_follow(&stage->volumes, &root, stage->scene, open);
    fixtures_follow_camera(&stage->fixtures, &root, open);
    build_layers(stage, &pass);
    overlays_show(&stage->overlays, &pass, stage->scene->span, snapshot);
    snapshot->medium = volumes_finish(&stage->volumes, &pass);
    if (!pass_end(&pass, stage->scene->span) || !choose_camera(stage)) return NULL;
    palette_update(&stage->palette, stage->vm, time);

    World *world = &snapshot->world;
    world->layer_count = 0;
    if (stage->still.layer) world->layers[world->layer_count++] = stage->still.layer;
    if (stage->moving.layer) world->layers[world->layer_count++] = stage->moving.layer;
    if (stage->blurred.layer) world->layers[world->layer_count++] = stage->blurred.layer;
    snapshot->time = time;
    snapshot->looks = stage->looks.items;
    snapshot->look_count = stage->looks.count;
    snapshot->materials = stage->palette.materials.items;
    snapshot->material_count = stage->palette.materials.count;
    snapshot->suns = stage->fixtures.suns.items;
    snapshot->sun_count = stage->fixtures.suns.count;
    snapshot->lamps = stage->fixtures.lamps.items;
    snapshot->lamp_count = stage->fixtures.lamps.count;
    snapshot->sky = stage->fixtures.sky;
    canvases_show(&stage->fixtures.canvases, stage->vm, stage->scene, snapshot);
    return snapshot;
}
