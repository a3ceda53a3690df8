#include "runtime/geometry/deformation.h"

#include "lang/base/memory.h"
#include "runtime/geometry/field.h"

enum { PROBES = 24, PROBE_POINTS = 6 }; // where a shader is tested for mirroring, and the points around each

// A mesh on its way through the steps.
typedef struct {
    Pool *pool;
    const Seams *seams;
    const Mesh *input, *base;
    const Affine *placement;
    Float3 *points, *normals;
    Float3 *steps;    // from seams_outwards, if a shader needs them
    float *heights;   // while it is displaced
    Inputs wanted;    // by the shader at work
    bool is_mirrored; // against the base's triangles
} Work;

static void place_points(void *context, size_t first, size_t end) {
    const Work *work = context;
    const Affine placement = *work->placement;
    for (size_t i = first; i < end; i++)
        work->points[i] = to_float3(affine_point(&placement, to_vec3(work->input->points[i])));
}

static void place_normals(void *context, size_t first, size_t end) {
    const Work *work = context;
    const Affine placement = *work->placement;
    for (size_t i = first; i < end; i++)
        work->normals[i] = to_float3(affine_normal(&placement, to_vec3(work->input->normals[i])));
}

static void find_steps(Work *work) {
    if (!work->steps) work->steps = mem_alloc(work->base->point_count, sizeof *work->steps);
    seams_outwards(work->seams, work->pool, work->points, work->normals, work->is_mirrored, work->steps);
}

static void find_normals(const Work *work) {
    if (work->normals) seams_normals(work->seams, work->pool, work->points, work->is_mirrored, work->normals);
}

static Float2 uv_at(const Work *work, size_t point) {
    const Mesh *base = work->base;
    return base->uvs ? base->uvs[point] : projected_uv(seams_facing(work->seams, point), mesh_rest(base)[point]);
}

static void fill_point(const Work *work, size_t point, FieldBatch *batch, size_t lane) {
    if (work->wanted & READS(NORMAL)) field_set(batch, INPUT_NORMAL, lane, float3_normalize(work->steps[point]));
    if (work->wanted & READS(UV)) {
        Float2 uv = uv_at(work, point);
        field_set(batch, INPUT_UV, lane, (Float3){uv.x, uv.y, 0});
    }
}

static void fill_points(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const Work *work = context;
    if (!(work->wanted & (READS(NORMAL) | READS(UV)))) return;
    for (size_t i = 0; i < count; i++) fill_point(work, first + i, batch, i);
}

static bool evaluate(Work *work, const Shader *shader, int width, float *results, Deformed *fault) {
    work->wanted = tape_inputs(shader->tape);
    FieldPoints inputs = {work->base->point_count, work->points, .fill = fill_points, .context = work};
    size_t first_fault = field_run(work->pool, *shader, &inputs, width, results);
    if (first_fault < inputs.count) *fault = (Deformed){.culprit = shader, .where = work->points[first_fault]};
    return first_fault == inputs.count;
}

static void raise_points(void *context, size_t first, size_t end) {
    const Work *work = context;
    for (size_t i = first; i < end; i++)
        work->points[i] = float3_step(work->points[i], work->steps[i], work->heights[i]);
}

static bool displace(Work *work, const Shader *shader, Deformed *fault) {
    work->heights = mem_alloc(work->base->point_count, sizeof *work->heights);
    bool ok = evaluate(work, shader, 1, work->heights, fault);
    if (ok) {
        pool_run_ranges(work->pool, work->base->point_count, raise_points, work);
        seams_close(work->seams, work->points);
    }
    free(work->heights);
    return ok;
}

static size_t probed_point(const Work *work, size_t probe) {
    return (size_t)(fmod(0.618033988749895 * (double)probe, 1) * (double)work->base->point_count);
}

static void fill_probes(const void *context, size_t first, size_t count, FieldBatch *batch) {
    for (size_t i = 0; i < count; i++) fill_point(context, probed_point(context, (first + i) / PROBE_POINTS), batch, i);
}

// Whether differences along the three axes are plainly left-handed. A formula that flattens space is not.
static bool is_left_handed(const Float3 results[PROBE_POINTS]) {
    Affine slopes = {to_vec3(float3_sub(results[0], results[1])), to_vec3(float3_sub(results[2], results[3])),
                     .z = to_vec3(float3_sub(results[4], results[5]))};
    double x = vec3_length(slopes.x), y = vec3_length(slopes.y), z = vec3_length(slopes.z);
    return fmin(x, fmin(y, z)) > 1e-3 * (x + y + z) && affine_determinant(&slopes) < -0.02 * x * y * z;
}

// Whether the shader mirrors nearly all of the mesh. One that folds it over mirrors only a part.
static bool mirrors(const Work *work, const Shader *shader) {
    static const Float3 axes[PROBE_POINTS] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    if (!work->base->point_count) return false;
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < PROBES; i++) bounds_include(&box, to_vec3(work->points[probed_point(work, i)]));
    float reach = (float)(1e-2 * vec3_length(vec3_sub(box.max, box.min)) + 1e-5 * vec3_length(box.max));
    Float3 positions[PROBES * PROBE_POINTS], results[PROBES * PROBE_POINTS];
    for (size_t i = 0; i < COUNT_OF(positions); i++)
        positions[i] = float3_step(work->points[probed_point(work, i / PROBE_POINTS)], axes[i % PROBE_POINTS], reach);
    FieldPoints inputs = {COUNT_OF(positions), positions, .fill = fill_probes, .context = work};
    field_run3(work->pool, *shader, &inputs, results);
    size_t votes = 0;
    for (size_t i = 0; i < PROBES; i++) votes += is_left_handed(&results[i * PROBE_POINTS]);
    return 4 * votes > (size_t)3 * PROBES;
}

static Float3 *allocate_points(size_t count) {
    Float3 *points = mem_alloc(count + 1, sizeof *points);
    points[count] = (Float3){0, 0, 0};
    return points;
}

static bool deform(Work *work, const Shader *shader, Deformed *fault) {
    Float3 *moved = allocate_points(work->base->point_count);
    bool ok = evaluate(work, shader, 3, (float *)moved, fault);
    if (ok) {
        work->is_mirrored ^= mirrors(work, shader);
        seams_close(work->seams, moved);
    }
    free(work->points);
    work->points = moved;
    return ok;
}

static bool take_steps(Work *work, const Deformation *deformation, Deformed *fault) {
    size_t count = work->base->point_count;
    bool deform_reads_normal = deformation->deform && (tape_inputs(deformation->deform->tape) & READS(NORMAL));
    pool_run_ranges(work->pool, count, place_points, work);
    if (deformation->displace || deform_reads_normal) {
        if (work->normals) pool_run_ranges(work->pool, count, place_normals, work);
        find_steps(work);
    }
    if (deformation->displace && !displace(work, deformation->displace, fault)) return false;
    if (deformation->displace && deform_reads_normal) {
        find_normals(work);
        find_steps(work);
    }
    if (deformation->deform && !deform(work, deformation->deform, fault)) return false;
    find_normals(work);
    return true;
}

void mesh_reverse_borrowed(Mesh *mesh) {
    mesh->triangles = mem_copy(mesh->triangles, mesh->triangle_count, sizeof *mesh->triangles);
    if (mesh->inner_edges) mesh->inner_edges = mem_copy(mesh->inner_edges, mesh->triangle_count, 1);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->lender->triangles[i].corners;
        mesh->triangles[i] = (Triangle){{corners[0], corners[2], corners[1]}};
        if (!mesh->inner_edges) continue;
        unsigned bits = mesh->inner_edges[i]; // the first edge and the last change places
        mesh->inner_edges[i] = (uint8_t)((bits & ~5u) | (bits & 1) << 2 | (bits >> 2 & 1));
    }
}

static Mesh *finish(const Work *work) {
    Mesh *mesh = mem_copy(work->base, 1, sizeof *mesh);
    mesh->lender = work->base;
    mesh->points = work->points;
    mesh->normals = work->normals;
    mesh->rest = (Float3 *)mesh_rest(work->base);
    mesh->to_own = mesh_way_back(work->input, work->placement);
    if (work->is_mirrored) mesh_reverse_borrowed(mesh);
    return mesh;
}

Deformed mesh_deform(Pool *pool, const Mesh *mesh, const Seams *seams, const Deformation *deformation) {
    Work work = {pool,
                 seams,
                 mesh,
                 mesh->lender ? mesh->lender : mesh,
                 &deformation->placement,
                 .points = allocate_points(mesh->point_count)};
    if (mesh->normals) work.normals = mem_alloc(mesh->point_count, sizeof *work.normals);
    work.is_mirrored = (mesh->triangles != work.base->triangles) != (affine_determinant(work.placement) < 0);
    Deformed result = {0};
    if (take_steps(&work, deformation, &result)) {
        result.mesh = finish(&work);
    } else {
        free(work.points);
        free(work.normals);
    }
    free(work.steps);
    return result;
}
