// A surface's material, as constants and shaders.
#pragma once

#include "lang/base/source.h"
#include "runtime/signal/tape.h"

typedef enum {
    CHANNEL_COLOR,
    CHANNEL_ROUGHNESS = CHANNEL_COLOR + 3,
    CHANNEL_METALLIC,
    CHANNEL_SPECULAR,
    CHANNEL_EMISSION,
    CHANNEL_COUNT = CHANNEL_EMISSION + 3,
} Channel;

// Shaders may give anything: the renderer clamps it to the channel's range, and takes NaN as 0.
typedef struct {
    float constant[CHANNEL_COUNT];
    uint32_t varying; // bit c: channel c comes from a shader, not from `constant`
    Shader surface;   // its outputs are the varying channels before CHANNEL_EMISSION, in order; no tape if none
    Shader emission;  // three outputs; no tape if emission is constant
    Span span;        // of a formula, for a warning
} Material;
