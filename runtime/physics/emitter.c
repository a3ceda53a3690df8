#include "runtime/physics/emitter.h"

#include "lang/base/array.h"
#include "lang/base/hash.h"

// A point, a segment or a triangle.
typedef struct {
    Float3 corners[3], normals[3];
    double total; // the measure of this one and all before it
} Element;

struct Emitter {
    int corners; // in each element
    ARRAY(Element) elements;
};

static double total_of(const Emitter *emitter) {
    return emitter->elements.count ? array_last(&emitter->elements).total : 0;
}

static void add(Emitter *emitter, Element element, double measure) {
    element.total = total_of(emitter) + measure;
    array_push(&emitter->elements, element);
}

static void add_triangles(Emitter *emitter, const Mesh *mesh, const Affine *place) {
    for (const Triangle *triangle = mesh->triangles; triangle < mesh->triangles + mesh->triangle_count; triangle++) {
        Vec3 own[3];
        for (int c = 0; c < 3; c++) own[c] = to_vec3(mesh->points[triangle->corners[c]]);
        Vec3 u = vec3_sub(own[1], own[0]), v = vec3_sub(own[2], own[0]);
        Element element;
        for (int c = 0; c < 3; c++) {
            Vec3 normal = mesh->normals ? to_vec3(mesh->normals[triangle->corners[c]]) : vec3_cross(u, v);
            element.corners[c] = to_float3(affine_point(place, own[c]));
            element.normals[c] = to_float3(affine_normal(place, normal));
        }
        add(emitter, element, vec3_length(vec3_cross(affine_vector(place, u), affine_vector(place, v))));
    }
}

static Float3 placed_knot(const Affine *place, Knot knot) { return to_float3(affine_point(place, knot_centre(knot))); }

static void add_part(Emitter *emitter, const EmitterPart *part) {
    const Curves *curves = part->shape.curves;
    if (emitter->corners == 3 && part->shape.mesh) add_triangles(emitter, part->shape.mesh, &part->place);
    for (size_t i = 0; emitter->corners == 2 && curves && i < curves->segment_count; i++) {
        const Knot *ends = &curves->knots[curves->segments[i]];
        Float3 from = placed_knot(&part->place, ends[0]), to = placed_knot(&part->place, ends[1]);
        add(emitter, (Element){.corners = {from, to}}, float3_length(float3_sub(to, from)));
    }
    for (size_t i = 0; emitter->corners == 1 && curves && i < curves->knot_count; i++)
        add(emitter, (Element){.corners = {placed_knot(&part->place, curves->knots[i])}}, 1);
}

Emitter *emitter_create(const EmitterPart *parts, size_t count) {
    Emitter *emitter = mem_zeroed(1, sizeof *emitter);
    for (emitter->corners = 3; emitter->corners > 0; emitter->corners--) {
        emitter->elements.count = 0;
        for (size_t i = 0; i < count; i++) add_part(emitter, &parts[i]);
        if (total_of(emitter) > 0) return emitter;
    }
    emitter_destroy(emitter);
    return NULL;
}

void emitter_destroy(Emitter *emitter) {
    if (!emitter) return;
    array_free(&emitter->elements);
    free(emitter);
}

static double unit_of(uint64_t key, uint64_t stream) { return (double)(hash_mix(key, stream) >> 11) * 0x1p-53; }

static size_t choose(const Emitter *emitter, double unit) {
    double measure = unit * total_of(emitter);
    size_t low = 0, high = emitter->elements.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (emitter->elements.items[middle].total > measure)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Marsaglia's way, which needs no sine.
static Vec3 any_direction(uint64_t key) {
    for (uint64_t stream = 3;; stream += 2) {
        double a = 2 * unit_of(key, stream) - 1, b = 2 * unit_of(key, stream + 1) - 1, square = a * a + b * b;
        if (square < 1) return (Vec3){2 * a * sqrt(1 - square), 1 - 2 * square, 2 * b * sqrt(1 - square)};
    }
}

static Vec3 weighted(const Float3 *corners, double u, double v) {
    return vec3_step(vec3_lerp(to_vec3(corners[0]), to_vec3(corners[1]), u),
                     vec3_sub(to_vec3(corners[2]), to_vec3(corners[0])), v);
}

static Birthplace place_on(const Emitter *emitter, size_t which, uint64_t key) {
    const Element *element = &emitter->elements.items[which];
    if (emitter->corners == 1) return (Birthplace){to_vec3(element->corners[0]), any_direction(key)};
    double u = unit_of(key, 1), v = unit_of(key, 2);
    if (emitter->corners == 2) {
        Vec3 along = vec3_normalize(to_vec3(float3_sub(element->corners[1], element->corners[0])));
        return (Birthplace){weighted(element->corners, u, 0), vec3_normalize(vec3_cross(along, any_direction(key)))};
    }
    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    return (Birthplace){weighted(element->corners, u, v), vec3_normalize(weighted(element->normals, u, v))};
}

Birthplace emitter_place(const Emitter *first, const Emitter *last, double share, uint64_t seed, uint64_t index) {
    uint64_t key = hash_mix(seed, index);
    size_t which = first->corners == 1 ? index % first->elements.count : choose(first, unit_of(key, 0));
    Birthplace place = place_on(first, which, key);
    if (last == first || last->corners != first->corners || last->elements.count != first->elements.count) return place;
    Birthplace later = place_on(last, which, key);
    return (Birthplace){vec3_lerp(place.position, later.position, share),
                        vec3_normalize(vec3_lerp(place.normal, later.normal, share))};
}
