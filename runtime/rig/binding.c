// Automatic weights, by bone heat (Baran and Popović, 2007). Each point is warmed by the nearest bone that it sees
// through the inside of the mesh, more weakly the further that is, and the heat spreads along the surface.
#include "runtime/geometry/weld.h"
#include "runtime/rig/heat.h"
#include "runtime/rig/skin.h"
#include "runtime/trace/rays.h"

#include <string.h>

#define SHARPNESS 2.0     // a weight falls by e over the distance to the bone divided by this
#define LEAST_WEIGHT 0.01 // taken from every weight, so that each ends without a step
#define TIE 1.0001        // distances within this ratio are the same
#define STUB 0.1          // the bone of a last joint with no tip, as a share of the one before it
#define GRAZING 0.1       // the sine of the angle by which a bone may be in front of the surface

enum { CANDIDATES = 4, MOST_LAYERS = 8 };

typedef struct {
    uint32_t joint;
    Vec3 from, along;
} Bone;

// The nearest point of a joint's bones.
typedef struct {
    uint32_t joint;
    float distance;
    Float3 offset; // from the point of the mesh
} Candidate;

typedef struct {
    Candidate candidates[CANDIDATES]; // the nearest first
    int count;
    unsigned owners; // a bit for each candidate that warms it
} Site;

// Connected triangles.
typedef struct {
    double facing; // positive if its normals mostly point away from the bones
    bool sees_bone;
} Island;

typedef struct {
    Mesh *mesh; // in the skeleton's space, with the triangles at a seam sharing its first points
    HeatGraph graph;
    ARRAY(Bone) bones;
    World world;
    double rounding; // of the coordinates
    // By point:
    Site *sites;
    uint32_t *island_of;
    float *rates;
    ARRAY(Island) islands;
    Warmths *heats; // by joint: first its sources, then all that it warms
} Binding;

static void list_bones(Binding *binding, const Skeleton *skeleton) {
    size_t count = skeleton->joints.count;
    Trs *pose = skeleton_rest_pose(skeleton);
    Affine *places = mem_alloc(count, sizeof *places);
    skeleton_place(skeleton, pose, places);
    Vec3 *arrivals = mem_zeroed(count, sizeof *arrivals); // the last bone of any length on the way to each joint
    bool *has_child = mem_zeroed(count, sizeof *has_child);
    for (size_t i = 0; i < count; i++) {
        int parent = skeleton->joints.items[i].parent;
        if (parent == NO_JOINT) continue;
        has_child[parent] = true;
        Vec3 along = vec3_sub(places[i].origin, places[parent].origin);
        bool has_length = vec3_length(along) > binding->rounding;
        arrivals[i] = has_length ? along : arrivals[parent];
        if (has_length) array_push(&binding->bones, (Bone){(uint32_t)parent, places[parent].origin, along});
    }
    for (size_t i = 0; i < count; i++) {
        if (has_child[i]) continue;
        Vec3 tip = affine_vector(&places[i], skeleton->joints.items[i].tip);
        Vec3 along = vec3_length(tip) > 0 ? tip : vec3_scale(arrivals[i], STUB);
        array_push(&binding->bones, (Bone){(uint32_t)i, places[i].origin, along});
    }
    free(has_child);
    free(arrivals);
    free(places);
    free(pose);
}

// Keeps the nearest, one for each joint.
static void offer(Site *site, Candidate candidate) {
    int at = 0;
    while (at < site->count && site->candidates[at].joint != candidate.joint) at++;
    if (at == CANDIDATES) at--;
    if (at == site->count)
        site->count++;
    else if (site->candidates[at].distance <= candidate.distance)
        return;
    for (; at > 0 && site->candidates[at - 1].distance > candidate.distance; at--)
        site->candidates[at] = site->candidates[at - 1];
    site->candidates[at] = candidate;
}

static void find_candidates(void *context, size_t first, size_t end) {
    const Binding *binding = context;
    for (size_t i = first; i < end; i++) {
        Site *site = &binding->sites[i];
        for (size_t j = 0; j < binding->bones.count; j++) {
            const Bone *bone = &binding->bones.items[j];
            Vec3 offset = vec3_sub(bone->from, to_vec3(binding->mesh->points[i]));
            double past = -vec3_dot(offset, bone->along), square = vec3_dot(bone->along, bone->along);
            offset = vec3_step(offset, bone->along, past <= 0 ? 0 : past >= square ? 1 : past / square);
            float distance = (float)vec3_length(offset);
            if (distance < (site->count == CANDIDATES ? site->candidates[CANDIDATES - 1].distance : INFINITY))
                offer(site, (Candidate){bone->joint, distance, to_float3(offset)});
        }
    }
}

static void find_islands(Binding *binding) {
    const HeatGraph *graph = &binding->graph;
    memset(binding->island_of, 0xff, graph->count * sizeof *binding->island_of);
    uint32_t *stack = mem_alloc(graph->count, sizeof *stack);
    for (uint32_t seed = 0; seed < graph->count; seed++) {
        if (binding->island_of[seed] != UINT32_MAX) continue;
        Island island = {0};
        size_t depth = 0;
        stack[depth++] = seed;
        binding->island_of[seed] = (uint32_t)binding->islands.count;
        while (depth > 0) {
            uint32_t point = stack[--depth];
            Float3 inwards = float3_normalize(binding->sites[point].candidates[0].offset);
            island.facing -= graph->areas[point] * float3_dot(inwards, binding->mesh->normals[point]);
            for (uint32_t j = graph->starts[point]; j < graph->starts[point + 1]; j++) {
                uint32_t next = graph->links[j].point;
                if (binding->island_of[next] != UINT32_MAX) continue;
                binding->island_of[next] = binding->island_of[seed];
                stack[depth++] = next;
            }
        }
        array_push(&binding->islands, island);
    }
    free(stack);
}

// Only a point's own island hides a bone from it, so clothes see through the body.
static bool sees(const Binding *binding, size_t point, const Candidate *bone) {
    uint32_t island = binding->island_of[point];
    float gap = (float)binding->rounding + 1e-3f * bone->distance;
    if (bone->distance < 4 * gap) return true;
    Float3 inwards = float3_scale(binding->mesh->normals[point], binding->islands.items[island].facing < 0 ? 1 : -1);
    if (float3_dot(inwards, bone->offset) < -GRAZING * bone->distance) return false;
    Float3 from = float3_step(binding->mesh->points[point], inwards, gap),
           way = float3_step(bone->offset, inwards, -gap);
    float reach = 0.98f * float3_length(way); // short of it, for a bone that lies in the surface
    way = float3_normalize(way);
    // In a regular mesh the ray would run exactly through edges, where it can slip between two triangles.
    from = float3_step(from, (Float3){0.31f, 0.17f, 0.23f}, gap);
    Rays ray = {{&from.x, &from.y, &from.z}, {&way.x, &way.y, &way.z}, &reach, NULL};
    for (int layer = 0; layer < MOST_LAYERS && reach > 0; layer++) {
        Hit hit;
        world_intersect(&binding->world, &ray, 1, false, &hit);
        if (hit.look == NO_HIT) break;
        if (binding->island_of[binding->mesh->triangles[hit.triangle].corners[0]] == island) return false;
        from = float3_step(from, way, hit.distance + gap);
        reach -= hit.distance + gap;
    }
    return true;
}

static void find_owners(void *context, size_t first, size_t end) {
    const Binding *binding = context;
    for (size_t i = first; i < end; i++) {
        Site *site = &binding->sites[i];
        double furthest = INFINITY;
        for (int j = 0; binding->graph.areas[i] > 0 && j < site->count && site->candidates[j].distance <= furthest;
             j++) {
            if (!sees(binding, i, &site->candidates[j])) continue;
            site->owners |= 1u << j;
            furthest = fmin(furthest, TIE * site->candidates[j].distance);
        }
    }
}

// If Embree fails the world is empty, and hides nothing.
static void look_for_bones(Binding *binding, Pool *pool) {
    Tracer *tracer = tracer_create(pool_size(pool));
    Prototype *prototype = prototype_create(&(Part){{SHAPE_MESH, .mesh = binding->mesh}, AFFINE_IDENTITY}, 1);
    Instance instance = {.prototype = prototype, .transform = AFFINE_IDENTITY};
    Layer *layer = layer_create(tracer, &instance, 1);
    binding->world = (World){{layer}, layer ? 1 : 0};
    pool_run_ranges(pool, binding->graph.count, find_owners, binding);
    if (layer) layer_destroy(layer);
    prototype_destroy(prototype);
    tracer_destroy(tracer);
}

// An island that sees no bone, such as a button, takes the nearest.
static void list_sources(Binding *binding) {
    for (size_t i = 0; i < binding->graph.count; i++)
        if (binding->sites[i].owners) binding->islands.items[binding->island_of[i]].sees_bone = true;
    for (uint32_t i = 0; i < binding->graph.count; i++) {
        const Site *site = &binding->sites[i];
        if (!(binding->graph.areas[i] > 0)) continue;
        unsigned owners = binding->islands.items[binding->island_of[i]].sees_bone ? site->owners : 1;
        for (int j = 0; j < site->count; j++) {
            if (!(owners >> j & 1)) continue;
            binding->rates[i] = (float)(SHARPNESS / fmax(site->candidates[j].distance, binding->rounding));
            array_push(&binding->heats[site->candidates[j].joint],
                       (Warmth){i, 1.0f / (float)__builtin_popcount(owners)});
        }
    }
}

static void spread_joint(void *context, size_t joint, int thread) {
    (void)thread;
    const Binding *binding = context;
    Warmths warmed = heat_spread(&binding->graph, binding->mesh->points, binding->rates, &binding->heats[joint]);
    array_free(&binding->heats[joint]);
    for (size_t i = 0; i < warmed.count; i++) {
        Warmth warmth = {warmed.items[i].point, warmed.items[i].temperature - (float)LEAST_WEIGHT};
        if (warmth.temperature > 0) array_push(&binding->heats[joint], warmth);
    }
    array_free(&warmed);
}

// The heats by point instead of by joint, not yet normalised.
static Weights *gather_heats(const Binding *binding, size_t joint_count) {
    size_t count = binding->graph.count;
    uint32_t *starts = mem_zeroed(count + 1, sizeof *starts);
    for (size_t joint = 0; joint < joint_count; joint++)
        for (size_t i = 0; i < binding->heats[joint].count; i++) starts[binding->heats[joint].items[i].point]++;
    for (size_t i = 1; i <= count; i++) starts[i] += starts[i - 1];
    Influence *influences = mem_alloc(starts[count] + 1, sizeof *influences);
    for (size_t joint = joint_count; joint-- > 0;) {
        for (size_t i = 0; i < binding->heats[joint].count; i++) {
            Warmth warmth = binding->heats[joint].items[i];
            influences[--starts[warmth.point]] = (Influence){(uint32_t)joint, warmth.temperature};
        }
    }
    return mem_copy(&(Weights){count, starts, influences}, 1, sizeof(Weights));
}

// The points of a seam share their weights. One that no heat reaches goes with its nearest bone.
static Weights *share_out(const Binding *binding, const Weights *heats, const uint32_t *firsts) {
    uint32_t *starts = mem_zeroed(heats->point_count + 1, sizeof *starts);
    ARRAY(Influence) all = {0};
    array_reserve(&all, heats->point_count + 1);
    for (size_t i = 0; i < heats->point_count; i++) {
        const Influence *first = heats->influences + heats->starts[firsts[i]];
        const Influence *end = heats->influences + heats->starts[firsts[i] + 1];
        const Site *site = &binding->sites[firsts[i]];
        float sum = 0;
        for (const Influence *each = first; each < end; each++) sum += each->weight;
        for (const Influence *each = first; each < end; each++)
            array_push(&all, (Influence){each->joint, each->weight / sum});
        if (first == end && site->count > 0) array_push(&all, (Influence){site->candidates[0].joint, 1});
        starts[i + 1] = (uint32_t)all.count;
    }
    return mem_copy(&(Weights){heats->point_count, starts, all.items}, 1, sizeof(Weights));
}

static Mesh *welded_copy(const Mesh *mesh, const Affine *to_rig, const uint32_t *firsts) {
    Mesh *copy = mesh_create(mesh->point_count, mesh->triangle_count);
    for (size_t i = 0; i < mesh->point_count; i++)
        copy->points[i] = to_float3(affine_point(to_rig, to_vec3(mesh->points[i])));
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) copy->triangles[i].corners[j] = firsts[mesh->triangles[i].corners[j]];
    mesh_smooth(copy);
    return copy;
}

Weights *weights_automatic(const Mesh *mesh, const Affine *to_rig, const Skeleton *skeleton, Pool *pool) {
    size_t count = mesh->point_count, joint_count = skeleton->joints.count;
    if (count == 0) return weights_create(NULL, 0, 0);
    uint32_t *firsts = mesh_weld(mesh);
    Binding binding = {.mesh = welded_copy(mesh, to_rig, firsts),
                       .sites = mem_zeroed(count, sizeof(Site)),
                       .island_of = mem_alloc(count, sizeof(uint32_t)),
                       .rates = mem_zeroed(count, sizeof(float)),
                       .heats = mem_zeroed(joint_count, sizeof(Warmths))};
    Bounds box = shape_bounds((Shape){SHAPE_MESH, .mesh = binding.mesh}, &AFFINE_IDENTITY);
    binding.rounding = 1e-6 * fmax(vec3_length(box.min), vec3_length(box.max));
    binding.graph = heat_graph_create(binding.mesh);
    list_bones(&binding, skeleton);
    pool_run_ranges(pool, count, find_candidates, &binding);
    find_islands(&binding);
    look_for_bones(&binding, pool);
    list_sources(&binding);
    pool_run(pool, joint_count, spread_joint, &binding);
    Weights *heats = gather_heats(&binding, joint_count), *weights = share_out(&binding, heats, firsts);

    weights_destroy(heats);
    for (size_t i = 0; i < joint_count; i++) array_free(&binding.heats[i]);
    free(binding.heats);
    array_free(&binding.islands);
    array_free(&binding.bones);
    free(binding.rates);
    free(binding.island_of);
    free(binding.sites);
    heat_graph_free(&binding.graph);
    mesh_destroy(binding.mesh);
    free(firsts);
    return weights;
}
