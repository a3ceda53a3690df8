#include "runtime/scene/kinds.h"

#include <float.h>
#include <string.h>

_Static_assert(COMMON_COUNT <= 64, "Node.present has a bit for each common property");

#define PLACED .is_placed = true
#define SHAPE PLACED, .traits = TRAIT_GEOMETRY
#define SIMULATED(more) PLACED, .traits = TRAIT_MEMBER | TRAIT_OWN_MOTION | (more)
#define LIGHT PLACED, .traits = TRAIT_FIXTURE | TRAIT_LIGHT

const Kind kinds[KIND_COUNT] = {
#define KIND(title, text, ...) {.name = #title, .help = text, .id = KIND_##title, .first = title##_FIRST, __VA_ARGS__},
#define PROPERTY(...)
#include "runtime/scene/kinds.def"
#undef KIND
#undef PROPERTY
};

#define BOOL(b) .types = IS(BOOL), .initial = {.type = TYPE_BOOL, .boolean = (b)}
#define NUMBER(n) .types = IS(NUMBER), .initial = {.type = TYPE_NUMBER, .number = (n)}
#define VEC3(x, y, z) .types = IS(VEC3), .initial = {.type = TYPE_VEC3, .vector = {x, y, z}}
#define SIZE(n) .types = IS(VEC3) | IS(NUMBER), .initial = {.type = TYPE_VEC3, .vector = {n, n, n}}
#define SIZE2(x, y) .types = IS(VEC2) | IS(NUMBER), .initial = {.type = TYPE_VEC2, .vector = {x, y}}
#define COLOR(grey) SIZE(grey)
#define CHOICE(...) .types = IS(STRING), .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NODE(kind) .types = IS(NODE), .node_kind = KIND_##kind
#define LIST_OF(items) .types = IS(LIST), .item_types = (items)
#define GOALS .types = IS(LIST) | IS(NODE), .item_types = IS(NODE), .node_kind = KIND_Reach
#define BETWEEN(low, high) .least = (low), .most = (high)
#define AT_LEAST(low) BETWEEN(low, DBL_MAX)
#define WHOLE .is_whole = true
#define REQUIRED .is_required = true
#define ANIMATED .inputs = READS(TIME)
#define SHADING .only_shades = true
#define ON_POINTS .inputs = READS(TIME) | READS(POS) | READS(NORMAL) | READS(UV)
#define BY_COPY .inputs = READS(TIME) | READS(INDEX) | READS(POS) | READS(NORMAL)
#define IN_FLIGHT .inputs = READS(TIME) | READS(INDEX) | READS(AGE) | READS(LIFE) | READS(POS) | READS(VELOCITY)
#define ON_CANVAS SHADING, .inputs = READS(TIME) | READS(UV) | READS(PIXEL)
#define IN_VOLUME SHADING, .inputs = READS(TIME) | READS(POS)
#define ON_SURFACE                                                                                                     \
    SHADING, .inputs = READS(TIME) | READS(POS) | READS(DEFORMED) | READS(WORLD) | READS(NORMAL) | READS(UV) |         \
                       READS(VIEW) | READS(FRONT) | READS(EDGE) | READS(COLOR) | READS(INDEX) | READS(AGE) |           \
                       READS(LIFE) | READS(VELOCITY)

const PropertySpec property_specs[PROPERTY_COUNT] = {
#define KIND(...)
#define PROPERTY(owner, title, text, ...) {.name = #title, .help = text, .kind = KIND_##owner, __VA_ARGS__},
#include "runtime/scene/kinds.def"
#undef KIND
#undef PROPERTY
};

const Kind *kind_find(const char *name) {
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        if (!kind->is_internal && strcmp(kind->name, name) == 0) return kind;
    return NULL;
}

// The first two letters of each property's name, close together for searching.
static const char initials[PROPERTY_COUNT][2] = {
#define KIND(...)
#define PROPERTY(owner, title, ...) {#title[0], #title[1]},
#include "runtime/scene/kinds.def"
#undef KIND
#undef PROPERTY
};

static inline PropertyId find_own(const Kind *kind, const char *name) {
    PropertyId end = kind->id + 1 < KIND_COUNT ? kinds[kind->id + 1].first : PROPERTY_COUNT;
    for (PropertyId id = kind->first; name[0] && id < end; id++)
        if (memcmp(initials[id], name, 2) == 0 && strcmp(property_specs[id].name, name) == 0) return id;
    return PROPERTY_COUNT;
}

PropertyId kind_find_property(const Kind *kind, const char *name) {
    PropertyId own = kind->is_internal ? PROPERTY_COUNT : find_own(kind, name);
    return own == PROPERTY_COUNT && kind->is_placed ? find_own(&kinds[KIND_Group], name) : own;
}

size_t kind_properties(const Kind *kind, PropertyId out[PROPERTY_COUNT]) {
    size_t count = 0;
    for (PropertyId i = 0; i < PROPERTY_COUNT; i++) {
        PropertyId id = (kind->first + i) % PROPERTY_COUNT;
        if (kind_find_property(kind, property_specs[id].name) == id) out[count++] = id;
    }
    return count;
}
