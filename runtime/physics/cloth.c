// Masses are areas here, and stiffnesses are per unit of density, so that `density` matters only against the air.
#include "runtime/physics/cloth.h"

#include "lang/base/hash.h"
#include "runtime/math/lanes.h"
#include "runtime/physics/cloth_contacts.h"

#define EARTH_GRAVITY 9.81
#define AIR_DENSITY 1.2
#define SKIN_DRAG 0.03  // along the cloth, as a share of the drag across it
#define EDDIES 0.2      // the wind across the cloth wavers by this share of its speed
#define STIFF_REACH 0.4 // how far cloth sticks out over an edge before it droops, at `bend` 0
#define SLACK_REACH 0.005
#define BIAS_GIVE 0.03      // the strain that a diagonal allows before it is as stiff as the rest
#define BIAS_STIFFNESS 20   // until then, in m²/s²
#define TETHER_SLACK 0.01   // tethers only catch what strands let by
#define SUBSTEP_STRAIN 0.02 // sets the substep: the strain that the solver leaves in cloth hung by its edge
#define LONGEST_SUBSTEP (1 / 960.0)
#define SHORTEST_SUBSTEP (1 / 4800.0)
#define MOST_SUBSTEPS 1000
#define DAMPING 60.0 // per second, of quivering between neighbours
#define FASTEST 1e4  // m/s; anything more is a blow-up

// A strand's or hinge's answer to an error, for one substep's length and one set of pins.
typedef struct {
    float shortest, longest; // between these it is a spring, which takes back...
    float share;             // ...this much of its strain
    float first;             // the first end's part of the move
} StrandResponse;

typedef struct {
    double elastic, rigid;
} HingeResponse;

struct Cloth {
    Sheet sheet;
    ObstacleContacts *obstacle_contacts;
    SelfContacts *self_contacts;
    Vec3 *accelerations, *normals, *targets;
    bool *is_pinned, *was_pinned;
    Tethers tethers;
    StrandResponse *strand_responses;
    HingeResponse *hinge_responses;
    double tuned_stretch, tuned_bend, tuned_seconds; // what the responses are for
    TapeScratch *scratch;
};

// So little that it cannot be seen, but a flat sheet that is pushed along itself has to buckle one way or the other.
static Vec3 first_tremor(size_t point) {
    uint64_t bits = hash_mix(1, point);
    Vec3 random = {(double)(bits & 0xffff), (double)(bits >> 16 & 0xffff), (double)(bits >> 32 & 0xffff)};
    return vec3_scale(vec3_sub(random, (Vec3){0x8000, 0x8000, 0x8000}), 1e-3 / 0x8000);
}

Cloth *cloth_create(const Mesh *mesh) {
    Fabric fabric = fabric_create(mesh);
    if (!fabric.triangles.count) {
        fabric_destroy(&fabric);
        return NULL;
    }
    size_t count = fabric.point_count;
    Cloth *cloth = mem_zeroed(1, sizeof *cloth);
    cloth->sheet = (Sheet){fabric,
                           .points = mem_copy(fabric.rest, count, sizeof(Vec3)),
                           .velocities = mem_zeroed(count, sizeof(Vec3)),
                           .starts = mem_zeroed(count, sizeof(Vec3)),
                           .previous = mem_zeroed(count, sizeof(Vec3)),
                           .mobility = mem_zeroed(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) cloth->sheet.velocities[i] = first_tremor(i);
    cloth->obstacle_contacts = obstacle_contacts_create(&cloth->sheet);
    cloth->self_contacts = self_contacts_create(&cloth->sheet);
    cloth->accelerations = mem_zeroed(count, sizeof(Vec3));
    cloth->normals = mem_zeroed(count, sizeof(Vec3));
    cloth->targets = mem_zeroed(count, sizeof(Vec3));
    cloth->is_pinned = mem_zeroed(count, sizeof(bool));
    cloth->was_pinned = mem_zeroed(count, sizeof(bool));
    cloth->strand_responses = mem_zeroed(fabric.strands.count, sizeof(StrandResponse));
    cloth->hinge_responses = mem_zeroed(fabric.hinges.count, sizeof(HingeResponse));
    cloth->scratch = tape_scratch_create();
    return cloth;
}

void cloth_destroy(Cloth *cloth) {
    if (!cloth) return;
    Sheet *sheet = &cloth->sheet;
    obstacle_contacts_destroy(cloth->obstacle_contacts);
    self_contacts_destroy(cloth->self_contacts);
    tape_scratch_destroy(cloth->scratch);
    fabric_destroy(&sheet->fabric);
    void *arrays[] = {sheet->points,       sheet->velocities,    sheet->starts,           sheet->previous,
                      sheet->mobility,     cloth->accelerations, cloth->normals,          cloth->targets,
                      cloth->is_pinned,    cloth->was_pinned,    cloth->strand_responses, cloth->hinge_responses,
                      cloth->tethers.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    free(cloth);
}

static int substeps_for(const Fabric *fabric, double seconds) {
    double substep = fabric->spacing * sqrt(SUBSTEP_STRAIN / (EARTH_GRAVITY * fabric->extent));
    substep = fmin(fmax(substep, SHORTEST_SUBSTEP), LONGEST_SUBSTEP);
    return (int)fmin(fmax(ceil(seconds / substep - 1e-6), 1), MOST_SUBSTEPS);
}

// True if the pins are not those of the last step.
static bool take_pins(Cloth *cloth, const bool *is_pinned, const Float3 *targets) {
    const Fabric *fabric = &cloth->sheet.fabric;
    memcpy(cloth->was_pinned, cloth->is_pinned, fabric->point_count * sizeof(bool));
    memset(cloth->is_pinned, 0, fabric->point_count * sizeof(bool));
    for (size_t i = 0; is_pinned && i < fabric->mesh_point_count; i++) {
        if (!is_pinned[i]) continue;
        cloth->is_pinned[fabric->welded[i]] = true;
        cloth->targets[fabric->welded[i]] = to_vec3(targets[i]);
    }
    bool has_changed = memcmp(cloth->was_pinned, cloth->is_pinned, fabric->point_count * sizeof(bool)) != 0;
    if (has_changed) fabric_tether(fabric, cloth->is_pinned, &cloth->tethers);
    return has_changed;
}

static void tune(Cloth *cloth, const ClothSettings *settings, double seconds) {
    const Fabric *fabric = &cloth->sheet.fabric;
    double *mobility = cloth->sheet.mobility;
    for (size_t i = 0; i < fabric->point_count; i++)
        mobility[i] = cloth->is_pinned[i] || fabric->areas[i] == 0 ? 0 : 1 / fabric->areas[i];
    for (size_t i = 0; i < fabric->strands.count; i++) {
        const Strand *strand = &fabric->strands.items[i];
        double first = mobility[strand->ends[0]], both = first + mobility[strand->ends[1]];
        double compliance = settings->stretch / EARTH_GRAVITY + (strand->is_bias ? 1.0 / BIAS_STIFFNESS : 0);
        double give = 2 * settings->stretch + (strand->is_bias ? BIAS_GIVE : 0);
        cloth->strand_responses[i] =
            both == 0
                ? (StrandResponse){0, FLT_MAX, 0, 0}
                : (StrandResponse){(float)(strand->length / (1 + give)), (float)(strand->length * (1 + give)),
                                   (float)(both / (both + compliance / (seconds * seconds))), (float)(first / both)};
    }
    double reach = STIFF_REACH * pow(SLACK_REACH / STIFF_REACH, settings->bend);
    double rigidity = EARTH_GRAVITY * reach * reach * reach * seconds * seconds;
    for (size_t i = 0; i < fabric->hinges.count; i++) {
        const Hinge *hinge = &fabric->hinges.items[i];
        double all = 0;
        for (int k = 0; k < 4; k++) all += mobility[hinge->points[k]] * hinge->weights[k] * hinge->weights[k];
        cloth->hinge_responses[i] = (HingeResponse){1 / (all + 1 / (rigidity * hinge->shape)), all > 0 ? 1 / all : 0};
    }
    cloth->tuned_stretch = settings->stretch;
    cloth->tuned_bend = settings->bend;
    cloth->tuned_seconds = seconds;
}

static void find_normals(Cloth *cloth) {
    const Sheet *sheet = &cloth->sheet;
    memset(cloth->normals, 0, sheet->fabric.point_count * sizeof(Vec3));
    for (size_t i = 0; i < sheet->fabric.triangles.count; i++) {
        const uint32_t *at = sheet->fabric.triangles.items[i].corners;
        Vec3 origin = sheet->points[at[0]];
        Vec3 normal = vec3_cross(vec3_sub(sheet->points[at[1]], origin), vec3_sub(sheet->points[at[2]], origin));
        for (int k = 0; k < 3; k++) cloth->normals[at[k]] = vec3_add(cloth->normals[at[k]], normal);
    }
}

// The eddies that a cloth sheds, which make it flutter in a steady wind: ripples from -1 to 1 that run downwind.
static double eddy_at(Vec3 at, Vec3 wind, double speed, double time, double extent) {
    double along = vec3_dot(at, wind) / (speed * extent), across = (at.x + at.y + at.z) / extent;
    double beat = time * 2 * PI;
    return 0.6 * lane_sin((float)(13 * along + 3 * across - 1.9 * beat)) +
           0.4 * lane_sin((float)(22 * along - 5 * across - 3.1 * beat));
}

// Drag is taken implicitly, so that it never more than matches the cloth's speed to the air's.
static Vec3 air_acceleration(const Cloth *cloth, size_t point, Vec3 wind, double drag, const Surroundings *around) {
    const Sheet *sheet = &cloth->sheet;
    Vec3 normal = vec3_normalize(cloth->normals[point]);
    double speed = vec3_length(wind);
    if (speed > 0) {
        double eddy = eddy_at(sheet->points[point], wind, speed, around->time, sheet->fabric.extent);
        wind = vec3_step(wind, normal, EDDIES * eddy * vec3_length(vec3_cross(wind, normal)));
    }
    Vec3 flow = vec3_sub(wind, sheet->velocities[point]), across = vec3_scale(normal, vec3_dot(flow, normal));
    double rate = drag * vec3_length(flow), skin = SKIN_DRAG * rate;
    return vec3_step(vec3_scale(across, rate / (1 + rate * around->seconds)), vec3_sub(flow, across),
                     skin / (1 + skin * around->seconds));
}

static bool find_accelerations(Cloth *cloth, const ClothSettings *settings, const Surroundings *around) {
    const Sheet *sheet = &cloth->sheet;
    size_t total = sheet->fabric.point_count;
    double drag = AIR_DENSITY / 2 * settings->drag / settings->density;
    for (size_t i = 0; i < total; i++) cloth->accelerations[i] = around->gravity;
    if (drag == 0) return true;
    find_normals(cloth);
    float places[3][TAPE_BATCH] = {{0}}, winds[3][TAPE_BATCH];
    for (size_t first = 0; first < total; first += TAPE_BATCH) {
        size_t count = total - first < TAPE_BATCH ? total - first : TAPE_BATCH;
        if (around->wind_shader.tape) {
            for (size_t i = 0; i < count; i++) {
                Float3 at = to_float3(sheet->points[first + i]);
                places[0][i] = at.x, places[1][i] = at.y, places[2][i] = at.z;
            }
            TapeBatch batch = {count, .inputs[INPUT_POS] = {places[0], places[1], places[2]},
                               .params = around->wind_shader.params};
            tape_run(around->wind_shader.tape, cloth->scratch, &batch, (float *[]){winds[0], winds[1], winds[2]});
        }
        for (size_t i = 0; i < count; i++) {
            Vec3 wind = around->wind_shader.tape ? (Vec3){winds[0][i], winds[1][i], winds[2][i]} : around->wind;
            if (!vec3_is_finite(wind)) return false;
            cloth->accelerations[first + i] =
                vec3_add(around->gravity, air_acceleration(cloth, first + i, wind, drag, around));
        }
    }
    return true;
}

static void coast(Cloth *cloth, double seconds, double share) {
    const Sheet *sheet = &cloth->sheet;
    for (size_t i = 0; i < sheet->fabric.point_count; i++) {
        sheet->previous[i] = sheet->points[i];
        if (sheet->mobility[i] > 0)
            sheet->points[i] =
                vec3_step(sheet->points[i], vec3_step(sheet->velocities[i], cloth->accelerations[i], seconds), seconds);
        else if (cloth->is_pinned[i])
            sheet->points[i] = vec3_lerp(sheet->starts[i], cloth->targets[i], share);
    }
}

static void pull_tethers(const Cloth *cloth, double slack) {
    Vec3 *points = cloth->sheet.points;
    for (size_t i = 0; i < cloth->tethers.count; i++) {
        const Tether *tether = &cloth->tethers.items[i];
        Vec3 span = vec3_sub(points[tether->point], points[tether->pin]);
        double squared = vec3_dot(span, span), longest = tether->length * slack;
        if (squared > longest * longest)
            points[tether->point] = vec3_step(points[tether->pin], span, longest / sqrt(squared));
    }
}

static void pull_strands(const Cloth *cloth) {
    const Sheet *sheet = &cloth->sheet;
    for (size_t i = 0; i < sheet->fabric.strands.count; i++) {
        const Strand *strand = &sheet->fabric.strands.items[i];
        const StrandResponse *response = &cloth->strand_responses[i];
        Vec3 *a = &sheet->points[strand->ends[0]], *b = &sheet->points[strand->ends[1]], span = vec3_sub(*b, *a);
        float length = sqrtf((float)vec3_dot(span, span)) + FLT_MIN;
        float allowed = length > response->shortest ? length : response->shortest;
        allowed = allowed < response->longest ? allowed : response->longest;
        float error = (length - allowed + response->share * (allowed - strand->length)) / length;
        float first = error * response->first;
        *a = vec3_step(*a, span, first);
        *b = vec3_step(*b, span, first - error);
    }
}

static inline Vec3 hinge_sum(const Hinge *hinge, const Vec3 *values) {
    Vec3 sum = vec3_scale(values[hinge->points[0]], hinge->weights[0]);
    UNROLLED_FOR(int k = 1; k < 4; k++) sum = vec3_step(sum, values[hinge->points[k]], hinge->weights[k]);
    return sum;
}

static inline void hinge_push(const Hinge *hinge, const double *mobility, Vec3 push, Vec3 *values) {
    UNROLLED_FOR(int k = 0; k < 4; k++) {
        uint32_t point = hinge->points[k];
        values[point] = vec3_step(values[point], push, hinge->weights[k] * mobility[point]);
    }
}

static void straighten_hinges(const Cloth *cloth) {
    const Sheet *sheet = &cloth->sheet;
    for (size_t i = 0; i < sheet->fabric.hinges.count; i++) {
        const Hinge *hinge = &sheet->fabric.hinges.items[i];
        Vec3 sum = hinge_sum(hinge, sheet->points);
        double share = cloth->hinge_responses[i].elastic;
        if (hinge->rest > 0) share *= 1 - hinge->rest / (vec3_length(sum) + FLT_MIN);
        hinge_push(hinge, sheet->mobility, vec3_scale(sum, -share), sheet->points);
    }
}

// Slows changes of curvature, which leaves the motion of the whole as it is.
static void damp_hinges(const Cloth *cloth, double share) {
    const Sheet *sheet = &cloth->sheet;
    for (size_t i = 0; i < sheet->fabric.hinges.count; i++) {
        const Hinge *hinge = &sheet->fabric.hinges.items[i];
        Vec3 rate = hinge_sum(hinge, sheet->velocities);
        if (hinge->rest > 0) { // the sum turns with the cloth, and only its growth is bending
            Vec3 way = vec3_normalize(hinge_sum(hinge, sheet->points));
            rate = vec3_scale(way, vec3_dot(rate, way));
        }
        hinge_push(hinge, sheet->mobility, vec3_scale(rate, -share * cloth->hinge_responses[i].rigid),
                   sheet->velocities);
    }
}

static bool is_sound(const Sheet *sheet) {
    for (size_t i = 0; i < sheet->fabric.point_count; i++)
        if (!(vec3_dot(sheet->velocities[i], sheet->velocities[i]) < FASTEST * FASTEST)) return false;
    return true;
}

ClothOutcome cloth_step(Cloth *cloth, const ClothSettings *settings, const Surroundings *surroundings,
                        const bool *is_pinned, const Float3 *targets) {
    const Sheet *sheet = &cloth->sheet;
    size_t count = sheet->fabric.point_count;
    int substeps = substeps_for(&sheet->fabric, surroundings->seconds);
    double seconds = surroundings->seconds / substeps, rate = 1 / seconds;
    if (take_pins(cloth, is_pinned, targets) || settings->stretch != cloth->tuned_stretch ||
        settings->bend != cloth->tuned_bend || seconds != cloth->tuned_seconds)
        tune(cloth, settings, seconds);
    memcpy(sheet->starts, sheet->points, count * sizeof(Vec3));
    if (!find_accelerations(cloth, settings, surroundings)) return CLOTH_BAD_WIND;
    obstacle_contacts_find(cloth->obstacle_contacts, settings, surroundings);
    if (settings->self_collide) self_contacts_find(cloth->self_contacts, settings, surroundings);
    for (int done = 1; done <= substeps; done++) {
        coast(cloth, seconds, (double)done / substeps);
        pull_tethers(cloth, 1 + TETHER_SLACK + 2 * settings->stretch);
        straighten_hinges(cloth);
        pull_strands(cloth);
        if (settings->self_collide) self_contacts_resolve(cloth->self_contacts);
        obstacle_contacts_resolve(cloth->obstacle_contacts, seconds, (substeps - done) * seconds);
        for (size_t i = 0; i < count; i++)
            sheet->velocities[i] = vec3_scale(vec3_sub(sheet->points[i], sheet->previous[i]), rate);
    }
    if (!is_sound(sheet)) return CLOTH_BLEW_UP;
    damp_hinges(cloth, 1 - exp(-DAMPING * surroundings->seconds));
    obstacle_contacts_finish(cloth->obstacle_contacts);
    return CLOTH_STEPPED;
}

void cloth_points(const Cloth *cloth, Float3 *points) {
    const Sheet *sheet = &cloth->sheet;
    for (size_t i = 0; i < sheet->fabric.mesh_point_count; i++)
        points[i] = to_float3(sheet->points[sheet->fabric.welded[i]]);
}

void cloth_save(const Cloth *cloth, Bytes *out) {
    size_t size = cloth->sheet.fabric.point_count * sizeof(Vec3);
    bytes_append(out, cloth->sheet.points, size);
    bytes_append(out, cloth->sheet.velocities, size);
}

bool cloth_restore(Cloth *cloth, const unsigned char *bytes, size_t length) {
    size_t size = cloth->sheet.fabric.point_count * sizeof(Vec3);
    if (length != 2 * size) return false;
    memcpy(cloth->sheet.points, bytes, size);
    memcpy(cloth->sheet.velocities, bytes + size, size);
    return true;
}
