// A surface's material, as constants and shaders.
#pragma once

#include "lang/base/source.h"
#include "runtime/signal/tape.h"

#define BRIGHTEST 1e18f // radiance is clamped to this, so that its square is finite
#define LEAST_IOR 0.1
#define MOST_IOR 10

typedef enum {
    CHANNEL_COLOR,
    CHANNEL_ROUGHNESS = CHANNEL_COLOR + 3,
    CHANNEL_METALLIC,
    CHANNEL_SPECULAR,
    CHANNEL_TRANSMISSION,
    CHANNEL_TRANSLUCENCY,
    CHANNEL_IOR,
    CHANNEL_EMISSION,
    CHANNEL_OPACITY = CHANNEL_EMISSION + 3,
    CHANNEL_BUMP,
    CHANNEL_COUNT,
} Channel;

// The channels that each of a material's shaders can give, a bit for each. They are needed at different times, so none
// pays for the others.
enum {
    SURFACE_CHANNELS = (1 << CHANNEL_EMISSION) - 1,
    EMISSION_CHANNELS = 7 << CHANNEL_EMISSION,
    OPACITY_CHANNELS = 1 << CHANNEL_OPACITY,
    BUMP_CHANNELS = 1 << CHANNEL_BUMP,
};

// Shaders may give anything: the renderer clamps it to the channel's range, and takes NaN as 0.
typedef struct {
    float constant[CHANNEL_COUNT];
    uint32_t varying; // bit c: channel c comes from a shader, not from `constant`
    Shader surface;   // its outputs are the varying channels before CHANNEL_EMISSION, in order; no tape if none
    Shader emission;  // three outputs; no tape if emission is constant
    Shader opacity;   // one output; no tape if it is constant
    Shader bump;      // the same
    bool unlit;       // it shows its colour, and neither scatters nor emits
    Span span;        // of a formula, for a warning
} Material;

typedef struct {
    float least, most;
} Range;

static inline Range channel_range(Channel channel) {
    if (channel == CHANNEL_IOR) return (Range){(float)LEAST_IOR, MOST_IOR};
    if (channel == CHANNEL_BUMP) return (Range){-BRIGHTEST, BRIGHTEST};
    return (Range){0, EMISSION_CHANNELS >> channel & 1 ? BRIGHTEST : 1};
}

// Whether a channel is above 0 anywhere.
static inline bool material_may_have(const Material *material, Channel channel) {
    return material->varying >> channel & 1 || material->constant[channel] > 0;
}

static inline bool material_emits(const Material *material) {
    const float *emission = &material->constant[CHANNEL_EMISSION];
    return !material->unlit && (material->emission.tape || emission[0] > 0 || emission[1] > 0 || emission[2] > 0);
}

// Whether it may have a specular lobe.
static inline bool material_is_glossy(const Material *material) {
    return material_may_have(material, CHANNEL_METALLIC) || material_may_have(material, CHANNEL_SPECULAR) ||
           material_may_have(material, CHANNEL_TRANSMISSION) || material_may_have(material, CHANNEL_TRANSLUCENCY);
}

static inline bool material_may_be_frosted(const Material *material) {
    return material_may_have(material, CHANNEL_TRANSMISSION) && material_may_have(material, CHANNEL_ROUGHNESS);
}

// Whether its opacity may be below 1.
static inline bool material_is_cutout(const Material *material) {
    return material->opacity.tape || material->constant[CHANNEL_OPACITY] < 1;
}
