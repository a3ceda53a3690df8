// The height's slope is measured by running its shader at each point, and a small step away in two directions.
#include "runtime/render/bump.h"

#include "runtime/trace/tangents.h"

// The least cosine between a tilted normal and the facet's.
#define STEEPEST 0.05

// The inputs that vary along a surface.
typedef struct {
    Float3 world, pos, deformed, normal, color;
    Float2 uv;
    float edge;
} Site;

typedef struct {
    Site sites[3];   // the point, then a step away in each direction
    Float3 tilts[2]; // what the normal loses for each metre that the height gains over a step
} Stencil;

static Site site_at(const Points *points, size_t i) {
    return (Site){get3(&points->world, i), get3(&points->pos, i), get3(&points->deformed, i), get3(&points->normal, i),
                  get3(&points->color, i), get2(&points->uv, i),  points->edge.at[i]};
}

static void set_site(Points *points, size_t i, const Site *site) {
    set3(&points->world, i, site->world);
    set3(&points->pos, i, site->pos);
    set3(&points->deformed, i, site->deformed);
    set3(&points->normal, i, site->normal);
    set3(&points->color, i, site->color);
    set2(&points->uv, i, site->uv);
    points->edge.at[i] = site->edge;
}

// A step of `a` along the first tangent and `b` along the second.
static Tangent combine(const Tangent along[2], double a, double b) {
#define COMBINED(field) vec3_step(vec3_scale(along[0].field, a), along[1].field, b)
    return (Tangent){COMBINED(world), COMBINED(pos),   COMBINED(deformed), COMBINED(normal),
                     COMBINED(uv),    COMBINED(color), COMBINED(edge)};
#undef COMBINED
}

static Float3 moved(Float3 from, Vec3 along, double distance) {
    return to_float3(vec3_step(to_vec3(from), along, distance));
}

static Site step_from(const Site *from, const Tangent *along, double distance) {
    Float3 uv = moved((Float3){from->uv.x, from->uv.y, 0}, along->uv, distance);
    return (Site){moved(from->world, along->world, distance),       moved(from->pos, along->pos, distance),
                  moved(from->deformed, along->deformed, distance), moved(from->normal, along->normal, distance),
                  moved(from->color, along->color, distance),       {uv.x, uv.y},
                  moved(grey(from->edge), along->edge, distance).x};
}

// How many of the shape's metres an input of this size amounts to, given its derivatives.
static double in_metres(double size, Vec3 first, Vec3 second) {
    double rate = sqrt(fmax(vec3_dot(first, first), vec3_dot(second, second)));
    return rate > 0 ? size / rate : 0;
}

// A step must dwarf the rounding of the inputs, which grows with their size, and be dwarfed by the texture's features,
// which need not. So it spans a thousand roundings up to a metre, and fewer beyond. Near the origin, where the inputs
// have no size, the ray's length stands for the scale of things.
static double step_length(const Site *site, const Tangent along[2], Inputs reads, float ray_length) {
    double world = fmax(reads & READS(WORLD) ? float3_length(site->world) : 0, ray_length / 16);
    double size = fmax(float3_length(site->pos), in_metres(world, along[0].world, along[1].world));
    if (reads & READS(UV))
        size = fmax(size, in_metres(fabsf(site->uv.x) + fabsf(site->uv.y), along[0].uv, along[1].uv));
    return size * 0x1p-14 / fmin(fmax(sqrt(size), 1), 16);
}

// `size` is the Look's. A degenerate surface is not tilted.
static void fill_stencil(Stencil *stencil, Tangents tangents, Vec3 size, Inputs reads, float ray_length) {
    for (int side = 0; side < 2; side++) {
        tangents.along[side].pos = vec3_mul(tangents.along[side].pos, size);
        tangents.along[side].deformed = vec3_mul(tangents.along[side].deformed, size);
    }
    // The steps are square to each other in the shape's own space, and a metre long there.
    Vec3 first = tangents.along[0].pos, second = tangents.along[1].pos;
    double length = vec3_length(first), area = vec3_length(vec3_cross(first, second));
    const Tangent along[2] = {combine(tangents.along, 1 / length, 0),
                              combine(tangents.along, -vec3_dot(first, second) / (length * area), length / area)};
    Vec3 normal = vec3_cross(along[0].world, along[1].world);
    double stretch = vec3_length(normal), distance = step_length(&stencil->sites[0], along, reads, ray_length);
    if (!(area > 0 && stretch > 0 && distance > 0)) return;

    // How far a metre of height takes the surface in the world. A shape with no depth is taken to scale evenly.
    double own_volume = fabs(size.x * size.y * size.z);
    double lift = own_volume > 0 ? tangents.volume / (own_volume * stretch) : sqrt(stretch);
    const Vec3 gradients[2] = {vec3_cross(along[1].world, normal), vec3_cross(normal, along[0].world)};
    for (int side = 0; side < 2; side++) {
        stencil->sites[side + 1] = step_from(&stencil->sites[0], &along[side], distance);
        stencil->tilts[side] = to_float3(vec3_scale(gradients[side], lift / (stretch * stretch * distance)));
    }
}

static Float3 tilted(const Stencil *stencil, const float heights[3], Vec3 facet) {
    Vec3 normal = to_vec3(stencil->sites[0].normal);
    Vec3 tilt = vec3_step(vec3_scale(to_vec3(stencil->tilts[0]), (double)heights[1] - heights[0]),
                          to_vec3(stencil->tilts[1]), (double)heights[2] - heights[0]);
    if (!vec3_is_finite(tilt)) return stencil->sites[0].normal;
    normal = vec3_normalize(vec3_sub(normal, vec3_step(tilt, normal, -vec3_dot(tilt, normal))));
    double shortfall = STEEPEST - vec3_dot(normal, facet);
    return to_float3(shortfall > 0 ? vec3_normalize(vec3_step(normal, facet, shortfall)) : normal);
}

void bump_normals(Points *points, Shaders *shaders, const Snapshot *snapshot, const Hit *hits, const uint32_t *order) {
    if (!points->any_bump) return;
    Stencil stencils[BATCH];
    uint32_t lanes[BATCH];
    size_t count = 0;
    for (uint32_t i = 0; i < points->count; i++) {
        const Tape *tape = points->materials[i]->bump.tape;
        if (!tape) continue;
        const Hit *hit = &hits[order[i]];
        Inputs reads = tape_inputs(tape);
        Site site = site_at(points, i);
        stencils[count] = (Stencil){.sites = {site, site, site}};
        fill_stencil(&stencils[count], world_tangents(&snapshot->world, hit, reads),
                     to_vec3(snapshot->looks[hit->look].size), reads, hit->distance);
        lanes[count++] = i;
    }
    // The point itself comes last, which leaves the inputs as they were.
    float heights[BATCH][3];
    for (int site = 2; site >= 0; site--) {
        for (size_t i = 0; i < count; i++) set_site(points, lanes[i], &stencils[i].sites[site]);
        points_shade_height(points, shaders);
        for (size_t i = 0; i < count; i++) heights[i][site] = points->channels[CHANNEL_BUMP].at[lanes[i]];
    }
    for (size_t i = 0; i < count; i++)
        set3(&points->normal, lanes[i], tilted(&stencils[i], heights[i], to_vec3(get3(&points->facet, lanes[i]))));
}
