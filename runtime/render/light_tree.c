#include "runtime/render/light_tree.h"

#include "lang/base/memory.h"
#include "runtime/render/sampler.h"

// A link is the number of a fork, or this bit and the number of a light.
#define LEAF 0x80000000u

// Deeper than this, leaves are split by count, which bounds the recursion.
enum { MAX_SPATIAL_DEPTH = 40 };

struct LightFork {
    LightBounds sides[2];
    uint32_t links[2];
    uint32_t split; // the rank of the first leaf on the second side
    bool has_phantom[2];
};

typedef struct {
    Float3s centre;
    Floats radius;
    Float3s axis;
    Floats cos_spread, cos_falloff, intensity;
} LightBoundsColumns;

static float angle_of(float cosine) { return acosf(lesser(greater(cosine, -1), 1)); }

// Widens the cone of `wide` to hold that of `narrow`.
static void include_cone(LightBounds *wide, const LightBounds *narrow) {
    if (wide->cos_spread <= -1) return;
    float cosine = float3_dot(wide->axis, narrow->axis), apart = angle_of(cosine), own = angle_of(wide->cos_spread);
    float spread = (own + apart + angle_of(narrow->cos_spread)) / 2;
    if (spread <= own) return;
    Float3 across = float3_step(narrow->axis, wide->axis, -cosine);
    bool opposite = cosine < 0 && length_squared(across) < 1e-6f;
    wide->cos_spread = spread >= PI_F || opposite ? -1 : cosf(spread);
    wide->axis = float3_normalize(
        float3_step(float3_scale(wide->axis, cosf(spread - own)), float3_normalize(across), sinf(spread - own)));
}

static LightLeaf merge(const LightLeaf *a, const LightLeaf *b) {
    if (b->bounds.cos_spread < a->bounds.cos_spread) return merge(b, a);
    LightLeaf both = *a;
    bounds_merge(&both.box, &b->box);
    include_cone(&both.bounds, &b->bounds);
    both.bounds.cos_falloff = lesser(a->bounds.cos_falloff, b->bounds.cos_falloff);
    both.bounds.intensity += b->bounds.intensity;
    both.phantom |= b->phantom;
    return both;
}

static Vec3 centre_of(const Bounds *box) { return vec3_lerp(box->min, box->max, 0.5); }

// Moves to the front the leaves whose centres are in the first half of their longest extent, and counts them.
static size_t partition(LightLeaf *leaves, size_t count) {
    Bounds centres = BOUNDS_EMPTY;
    for (size_t i = 0; i < count; i++) bounds_include(&centres, centre_of(&leaves[i].box));
    Vec3 size = vec3_sub(centres.max, centres.min);
    Vec3 axis = size.x >= size.y && size.x >= size.z ? (Vec3){1, 0, 0}
                : size.y >= size.z                   ? (Vec3){0, 1, 0}
                                                     : (Vec3){0, 0, 1};
    double middle = vec3_dot(centre_of(&centres), axis);
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        if (vec3_dot(centre_of(&leaves[i].box), axis) >= middle) continue;
        LightLeaf moved = leaves[i];
        leaves[i] = leaves[before];
        leaves[before++] = moved;
    }
    return before;
}

// Builds over the leaves of ranks first..end, with forks numbered from `index`. Returns them merged, with their link.
static LightLeaf build(LightTree *tree, LightLeaf *leaves, size_t first, size_t end, size_t index, int depth) {
    if (end - first == 1) {
        LightLeaf leaf = leaves[first];
        tree->ranks[leaf.light] = (uint32_t)first;
        leaf.light |= LEAF;
        return leaf;
    }
    size_t split = first + (depth < MAX_SPATIAL_DEPTH ? partition(leaves + first, end - first) : 0);
    if (split == first || split == end) split = (first + end) / 2;
    LightLeaf sides[2];
    sides[0] = build(tree, leaves, first, split, index + 1, depth + 1);
    sides[1] = build(tree, leaves, split, end, index + split - first, depth + 1);

    LightFork *fork = &tree->forks[index];
    fork->split = (uint32_t)split;
    for (int side = 0; side < 2; side++) {
        const Bounds *box = &sides[side].box;
        fork->sides[side] = sides[side].bounds;
        fork->sides[side].centre = to_float3(centre_of(box));
        fork->sides[side].radius = (float)vec3_length(vec3_sub(box->max, box->min)) / 2;
        fork->links[side] = sides[side].light;
        fork->has_phantom[side] = sides[side].phantom;
    }
    LightLeaf both = merge(&sides[0], &sides[1]);
    both.light = (uint32_t)index;
    return both;
}

LightTree light_tree_build(LightLeaf *leaves, size_t count) {
    LightTree tree = {mem_alloc(count, sizeof *tree.forks), mem_alloc(count, sizeof *tree.ranks), 0};
    tree.root = build(&tree, leaves, 0, count, 0, 0).light;
    return tree;
}

void light_tree_free(LightTree *tree) {
    free(tree->forks);
    free(tree->ranks);
    *tree = (LightTree){0};
}

LANE_FUNCTION float sine_of(float cosine) { return safe_root(1 - square(cosine)); }

// The cosine of an angle made smaller by another, but not below 0.
LANE_FUNCTION float cosine_less(float cosine, float cos_margin, float sin_margin) {
    float difference = cosine * cos_margin + sine_of(cosine) * sin_margin;
    return cosine >= cos_margin ? 1 : difference;
}

// An estimate of the irradiance, which is 0 only if that is.
LANE_FUNCTION float importance(LightBounds bounds, Float3 position, Float3 normal) {
    Float3 offset = float3_sub(bounds.centre, position);
    float distance_squared = greater(length_squared(offset), 1e-20f), nearness = 1 / sqrtf(distance_squared);
    float sin_size = bounds.radius * nearness, cos_size = sin_size < 1 ? sine_of(sin_size) : -1;

    float facing = -float3_dot(bounds.axis, offset) * nearness;
    facing = cosine_less(cosine_less(facing, bounds.cos_spread, sine_of(bounds.cos_spread)), cos_size, sin_size);
    float receiving = cosine_less(float3_dot(normal, offset) * nearness, cos_size, sin_size);
    receiving = choose(length_squared(normal) > 0, receiving, 1);
    return bounds.intensity * (facing > bounds.cos_falloff ? facing : 0) * greater(receiving, 0) /
           greater(distance_squared, square(bounds.radius) / 2);
}

LANE_FUNCTION LightBounds bounds_at(const LightBoundsColumns *from, size_t i) {
    return (LightBounds){get3(&from->centre, i), from->radius.at[i],      get3(&from->axis, i),
                         from->cos_spread.at[i], from->cos_falloff.at[i], from->intensity.at[i]};
}

// Takes each lane that is at a fork down one side of it.
VECTORISED static void choose_sides(const LightBoundsColumns sides[2], const Receivers *receivers, const Words *links,
                                    Floats *u, Floats *chances, Words *chosen) {
    FOR_LANES(i, receivers->count) {
        Float3 position = get3(&receivers->position, i), normal = get3(&receivers->normal, i);
        float first = importance(bounds_at(&sides[0], i), position, normal);
        float second = importance(bounds_at(&sides[1], i), position, normal);
        // A lane that has arrived takes the first side for certain, which changes nothing.
        first = links->at[i] & LEAF ? 1 : first;
        second = links->at[i] & LEAF ? 0 : second;
        float share = ratio(first, first + second);
        chosen->at[i] = u->at[i] < share ? 0 : 1;
        chances->at[i] *= ratio(u->at[i] < share ? first : second, first + second);
        u->at[i] = sample_reuse(u->at[i], share);
    }
}

void light_tree_choose(const LightTree *tree, const Receivers *receivers, Floats *u, Words *lights, Floats *chances) {
    size_t count = receivers->count;
    const void *forks[BATCH];
    for (size_t i = 0; i < padded(count); i++) lights->at[i] = tree->root, chances->at[i] = 1, forks[i] = tree->forks;
    for (uint32_t arrived = tree->root & LEAF; !arrived;) {
        LightBoundsColumns sides[2];
        Words chosen;
        gather_rows(sides, forks, sizeof tree->forks->sides, count);
        choose_sides(sides, receivers, lights, u, chances, &chosen);
        arrived = LEAF;
        for (size_t i = 0; i < count; i++) {
            if (lights->at[i] & LEAF) continue;
            uint32_t link = lights->at[i] = tree->forks[lights->at[i]].links[chosen.at[i]];
            forks[i] = &tree->forks[link & LEAF ? 0 : link];
            arrived &= link;
        }
    }
    for (size_t i = 0; i < padded(count); i++) lights->at[i] &= ~LEAF;
}

float light_tree_chance(const LightTree *tree, uint32_t light, Float3 position, Float3 normal) {
    float chance = 1;
    for (uint32_t link = tree->root; !(link & LEAF);) {
        const LightFork *fork = &tree->forks[link];
        float weights[2] = {importance(fork->sides[0], position, normal), importance(fork->sides[1], position, normal)};
        bool side = tree->ranks[light] >= fork->split;
        chance *= ratio(weights[side], weights[0] + weights[1]);
        link = fork->links[side];
    }
    return chance;
}

typedef struct {
    const LightFork *forks;
    Float3 origin, direction;
    float reach;
    LightVisitor *visit;
    void *context;
} Search;

static void search_from(const Search *search, uint32_t link) {
    if (link & LEAF) {
        search->visit(search->context, link & ~LEAF);
        return;
    }
    const LightFork *fork = &search->forks[link];
    for (int side = 0; side < 2; side++) {
        if (!fork->has_phantom[side]) continue;
        Float3 offset = float3_sub(fork->sides[side].centre, search->origin);
        float along = lesser(greater(float3_dot(offset, search->direction), 0), search->reach);
        if (length_squared(float3_step(offset, search->direction, -along)) <= square(fork->sides[side].radius))
            search_from(search, fork->links[side]);
    }
}

void light_tree_visit(const LightTree *tree, Float3 origin, Float3 direction, float reach, LightVisitor *visit,
                      void *context) {
    search_from(&(Search){tree->forks, origin, direction, reach, visit, context}, tree->root);
}
