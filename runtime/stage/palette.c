#include "runtime/stage/palette.h"

#include "lang/base/hash.h"
#include "lang/base/pages.h"

// A material's scalars are its channels, and then its flag.
enum { SLOT_UNLIT = CHANNEL_COUNT, SLOT_COUNT };

// A tint is quicker to make again than to find in a map that has outgrown the processor's cache.
enum { MOST_KNOWN_TINTS = 4096 };
// Where every shape has a colour of its own, only one in this many is sought, to notice when colours repeat again.
enum { SEEKING_STRIDE = 61 };

static const uint32_t shader_channels[] = {SURFACE_CHANNELS, EMISSION_CHANNELS, OPACITY_CHANNELS, BUMP_CHANNELS};
enum { SHADER_COUNT = COUNT_OF(shader_channels) };

static const struct {
    PropertyId property;
    int channel;
    int width;
} sources[] = {
    {Material_color, CHANNEL_COLOR, 3},
    {Material_roughness, CHANNEL_ROUGHNESS, 1},
    {Material_metallic, CHANNEL_METALLIC, 1},
    {Material_specular, CHANNEL_SPECULAR, 1},
    {Material_transmission, CHANNEL_TRANSMISSION, 1},
    {Material_translucency, CHANNEL_TRANSLUCENCY, 1},
    {Material_ior, CHANNEL_IOR, 1},
    {Material_emission, CHANNEL_EMISSION, 3},
    {Material_opacity, CHANNEL_OPACITY, 1},
    {Material_bump, CHANNEL_BUMP, 1},
    {Material_unlit, SLOT_UNLIT, 1},
};

// What a material needs to be brought to another time.
typedef struct Finish {
    uint32_t material;
    bool reads_time, is_set;
    Formula formulas[SHADER_COUNT];
    Scalar channels[SLOT_COUNT]; // retained
    float params[];              // of each formula in turn
} Finish;

uint64_t paint_digest(const Paint *paint) {
    uint64_t digest = hash_mix(hash_pointer(0, paint->material), paint->material_clock.bits);
    for (int i = 0; i < 3; i++) digest = hash_mix(digest, paint->color[i].bits);
    return digest;
}

// Gives the span of a property that varies, if there is one.
static Span read_channels(Vm *vm, const Paint *paint, Scalar *channels) {
    Span span = {0};
    Inputs inputs = 0;
    bool has_color = false;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        PropertyId id = sources[i].property;
        const Property *property = paint->material ? node_property(paint->material, id) : NULL;
        value_spread(vm, property ? property->value : property_specs[id].initial, sources[i].width,
                     channels + sources[i].channel);
        has_color |= property && id == Material_color;
        if (!property || property->value.type != TYPE_SIGNAL) continue;
        inputs |= value_inputs(property->value);
        if (!span.start) span = property->span;
    }
    for (int i = 0; !has_color && i < 3; i++) channels[CHANNEL_COLOR + i] = scalar(0);
    if (inputs & (READS(TIME) | READS(COLOR))) {
        Substitution inherited = {.inputs = READS(TIME) | READS(COLOR),
                                  .values[INPUT_TIME] = {paint->material_clock},
                                  .values[INPUT_COLOR] = {paint->color[0], paint->color[1], paint->color[2]}};
        graph_substitute(vm->graph, &inherited, channels, SLOT_COUNT, channels);
    }
    for (int i = 0; !has_color && i < 3; i++) channels[CHANNEL_COLOR + i] = paint->color[i];
    return span;
}

// A channel that reads only time is a constant of each frame, and needs no shader.
static uint32_t varying_channels(const Scalar *channels) {
    uint32_t varying = 0;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Inputs inputs = 0;
        for (int j = 0; j < sources[i].width; j++) inputs |= scalar_inputs(channels[sources[i].channel + j]);
        if (inputs & ~READS(TIME)) varying |= ((1u << sources[i].width) - 1) << sources[i].channel;
    }
    return varying;
}

static Formula formula_of(Vm *vm, const Scalar *channels, uint32_t chosen) {
    Scalar outputs[CHANNEL_COUNT];
    size_t count = 0;
    for (int i = 0; i < CHANNEL_COUNT; i++)
        if (chosen >> i & 1) outputs[count++] = channels[i];
    return count ? formula_create(vm->host.studio->tapes, vm->graph, outputs, count) : (Formula){0};
}

static Finish *finish_create(Vm *vm, const Scalar *channels, Material *material) {
    material->varying = varying_channels(channels);
    Formula formulas[SHADER_COUNT];
    size_t param_count = 0;
    for (int i = 0; i < SHADER_COUNT; i++) {
        formulas[i] = formula_of(vm, channels, material->varying & shader_channels[i]);
        param_count += formulas[i].param_count;
    }
    Finish *finish = mem_zeroed(1, sizeof *finish + param_count * sizeof(float));
    Shader *shaders[SHADER_COUNT] = {&material->surface, &material->emission, &material->opacity, &material->bump};
    for (size_t i = 0, first = 0; i < SHADER_COUNT; first += formulas[i++].param_count) {
        finish->formulas[i] = formulas[i];
        *shaders[i] = (Shader){formulas[i].tape, finish->params + first};
    }
    for (int i = 0; i < SLOT_COUNT; i++) {
        scalar_retain(finish->channels[i] = channels[i]);
        finish->reads_time |= (scalar_inputs(channels[i]) & READS(TIME)) != 0;
    }
    return finish;
}

static void finish_destroy(Vm *vm, Finish *finish) {
    for (int i = 0; i < SHADER_COUNT; i++) formula_destroy(vm->host.studio->tapes, vm->graph, &finish->formulas[i]);
    for (int i = 0; i < SLOT_COUNT; i++) scalar_release(vm->graph, finish->channels[i]);
    free(finish);
}

static inline void set_constant(Material *material, int slot, double value) {
    if (slot == SLOT_UNLIT) {
        material->unlit = value != 0;
        return;
    }
    Range range = channel_range((Channel)slot);
    material->constant[slot] = value > range.most ? range.most : value > range.least ? (float)value : range.least;
}

static void set_color(Material *material, const Scalar *color) {
    for (int i = 0; i < 3; i++) set_constant(material, CHANNEL_COLOR + i, color[i].number);
}

// Whether the paint's material is constant, and takes the paint's colour as it is.
static bool is_tint(const Paint *paint) {
    for (uint32_t i = 0; paint->material && i < paint->material->property_count; i++) {
        const Property *property = &paint->material->properties[i];
        if (property->id == Material_color || property->value.type == TYPE_SIGNAL) return false;
    }
    return scalar_is_plain(paint->color[0]) && scalar_is_plain(paint->color[1]) && scalar_is_plain(paint->color[2]);
}

static void add_material(Palette *palette, Vm *vm, const Paint *paint) {
    Scalar channels[SLOT_COUNT];
    Material material = {.span = read_channels(vm, paint, channels)};
    if (!material.span.start) material.span = paint->color_span;
    bool is_plain = true;
    for (int i = 0; i < SLOT_COUNT; i++) {
        is_plain &= scalar_is_plain(channels[i]);
        set_constant(&material, i, scalar_is_plain(channels[i]) ? channels[i].number : 0);
    }
    if (!is_plain) {
        array_push(&palette->finishes, finish_create(vm, channels, &material));
        array_last(&palette->finishes)->material = (uint32_t)palette->materials.count;
    }
    array_push(&palette->materials, material);
}

// Tints of one material differ only in colour, so each starts from the one before.
static void add_tint(Palette *palette, Vm *vm, const Paint *paint) {
    array_expect_more(&palette->materials);
    if (palette->last_tint && palette->last_tinted == paint->material) {
        array_push(&palette->materials, palette->materials.items[palette->last_tint - 1]);
        set_color(&array_last(&palette->materials), paint->color);
        array_last(&palette->materials).span = paint->color_span;
    } else {
        add_material(palette, vm, paint);
    }
    palette->last_tint = palette->materials.count;
    palette->last_tinted = paint->material;
}

uint32_t palette_add(Palette *palette, const Context *context, const Paint *paint) {
    uint32_t index = (uint32_t)palette->materials.count;
    if (palette->new_tints > MOST_KNOWN_TINTS && palette->new_tints % SEEKING_STRIDE && is_tint(paint)) {
        palette->new_tints++;
        add_tint(palette, context->pass->vm, paint);
        return index;
    }
    uint64_t digest = paint_digest(paint);
    const MapEntry *entry = map_find(&palette->by_paint, digest);
    if (entry) {
        palette->new_tints = 0;
        return (uint32_t)entry->number;
    }
    bool tints = is_tint(paint);
    palette->new_tints = tints ? palette->new_tints + 1 : 0;
    if (tints)
        add_tint(palette, context->pass->vm, paint);
    else
        add_material(palette, context->pass->vm, paint);
    if (!tints || palette->by_paint.count < MOST_KNOWN_TINTS) map_insert(&palette->by_paint, digest)->number = index;
    return index;
}

void palette_rewind(Palette *palette, Vm *vm, size_t count) {
    while (palette->finishes.count && array_last(&palette->finishes)->material >= count)
        finish_destroy(vm, array_pop(&palette->finishes));
    palette->materials.count = count;
    palette->last_tint = palette->new_tints = 0;
    map_free(&palette->by_paint);
}

void palette_update(Palette *palette, Vm *vm, double time) {
    for (size_t i = 0; i < palette->finishes.count; i++) {
        Finish *finish = palette->finishes.items[i];
        if (finish->is_set && !finish->reads_time) continue;
        finish->is_set = true;
        Material *material = &palette->materials.items[finish->material];
        for (int c = 0; c < SLOT_COUNT; c++)
            if (!(material->varying >> c & 1))
                set_constant(material, c, scalar_at(vm->graph, finish->channels[c], time));
        for (size_t f = 0, first = 0; f < SHADER_COUNT; first += finish->formulas[f++].param_count)
            if (finish->formulas[f].tape) formula_params(&finish->formulas[f], vm->graph, time, finish->params + first);
    }
}

void palette_free(Palette *palette, Vm *vm) {
    palette_rewind(palette, vm, 0);
    array_free(&palette->materials);
    array_free(&palette->finishes);
}
