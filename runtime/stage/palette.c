#include "runtime/stage/palette.h"

#include "lang/base/hash.h"

static const struct {
    PropertyId property;
    Channel channel;
    int width;
} sources[] = {
    {Material_color, CHANNEL_COLOR, 3},       {Material_roughness, CHANNEL_ROUGHNESS, 1},
    {Material_metallic, CHANNEL_METALLIC, 1}, {Material_specular, CHANNEL_SPECULAR, 1},
    {Material_emission, CHANNEL_EMISSION, 3},
};

// What a material needs to be brought to another time.
typedef struct Finish {
    uint32_t material;
    bool reads_time, is_set;
    Formula surface, emission;
    Scalar channels[CHANNEL_COUNT]; // retained
    float params[];                 // the surface's, then the emission's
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
        graph_substitute(vm->graph, &inherited, channels, CHANNEL_COUNT, channels);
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
    const uint32_t before_emission = (1u << CHANNEL_EMISSION) - 1;
    material->varying = varying_channels(channels);
    Formula surface = formula_of(vm, channels, material->varying & before_emission);
    Formula emission = formula_of(vm, channels, material->varying & ~before_emission);
    Finish *finish = mem_zeroed(1, sizeof *finish + (surface.param_count + emission.param_count) * sizeof(float));
    finish->surface = surface;
    finish->emission = emission;
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        scalar_retain(finish->channels[i] = channels[i]);
        finish->reads_time |= (scalar_inputs(channels[i]) & READS(TIME)) != 0;
    }
    material->surface = (Shader){surface.tape, finish->params};
    material->emission = (Shader){emission.tape, finish->params + surface.param_count};
    return finish;
}

static void finish_destroy(Vm *vm, Finish *finish) {
    formula_destroy(vm->host.studio->tapes, vm->graph, &finish->surface);
    formula_destroy(vm->host.studio->tapes, vm->graph, &finish->emission);
    for (int i = 0; i < CHANNEL_COUNT; i++) scalar_release(vm->graph, finish->channels[i]);
    free(finish);
}

uint32_t palette_add(Palette *palette, const Context *context, const Paint *paint) {
    MapEntry *entry = map_insert(&palette->by_paint, paint_digest(paint));
    if (entry->number) return (uint32_t)entry->number - 1;
    uint32_t index = (uint32_t)palette->materials.count;
    entry->number = index + 1;

    Scalar channels[CHANNEL_COUNT];
    Material material = {.span = read_channels(context->pass->vm, paint, channels)};
    if (!material.span.start) material.span = paint->color_span;
    bool is_plain = true;
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        is_plain &= scalar_is_plain(channels[i]);
        material.constant[i] = scalar_is_plain(channels[i]) ? (float)channels[i].number : 0;
    }
    if (!is_plain) {
        array_push(&palette->finishes, finish_create(context->pass->vm, channels, &material));
        array_last(&palette->finishes)->material = index;
    }
    array_push(&palette->materials, material);
    return index;
}

void palette_rewind(Palette *palette, Vm *vm, size_t count) {
    while (palette->finishes.count && array_last(&palette->finishes)->material >= count)
        finish_destroy(vm, array_pop(&palette->finishes));
    palette->materials.count = count;
    map_free(&palette->by_paint);
}

void palette_update(Palette *palette, Vm *vm, double time) {
    for (size_t i = 0; i < palette->finishes.count; i++) {
        Finish *finish = palette->finishes.items[i];
        if (finish->is_set && !finish->reads_time) continue;
        finish->is_set = true;
        Material *material = &palette->materials.items[finish->material];
        for (int c = 0; c < CHANNEL_COUNT; c++)
            if (!(material->varying >> c & 1))
                material->constant[c] = (float)scalar_at(vm->graph, finish->channels[c], time);
        if (finish->surface.tape) formula_params(&finish->surface, vm->graph, time, finish->params);
        if (finish->emission.tape)
            formula_params(&finish->emission, vm->graph, time, finish->params + finish->surface.param_count);
    }
}

void palette_free(Palette *palette, Vm *vm) {
    palette_rewind(palette, vm, 0);
    array_free(&palette->materials);
    array_free(&palette->finishes);
}
