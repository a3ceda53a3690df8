// A scene at one time, as plain data: all that the renderer knows. Colours are linear, angles radians, and every
// number outside a shader is finite and in its range.
#pragma once

#include "lang/base/source.h"
#include "runtime/signal/tape.h"
#include "runtime/trace/world.h"

typedef enum { TONEMAP_NEUTRAL, TONEMAP_FILMIC, TONEMAP_NONE } Tonemap;
typedef enum { FILTER_GAUSSIAN, FILTER_BOX } Filter;

typedef struct {
    int width, height;
    double duration, fps; // a duration of 0 is a still
    int samples;
    int bounces;    // 0 shows only emitters and sky; 1 adds direct light
    float exposure; // stops
    Tonemap tonemap;
    Filter filter;
    float clamp;     // the most that a sample of indirect light may add; 0 is off
    float tolerance; // a pixel stops early when its relative error is below this; 0 is off
    uint32_t seed;
} Film;

typedef struct {
    Affine transform; // rigid; looks down -Z
    double fov;       // vertical
    double ortho;     // the view's height, or 0 for perspective
    double aperture;  // radius
    double focus;     // distance
} Camera;

typedef struct {
    Float3 direction; // unit, the way light travels
    Float3 irradiance;
    float angle; // diameter; may be 0
} Sun;

typedef struct {
    Float3 position, direction;
    Float3 intensity; // per steradian
    float radius;     // may be 0
    float cone;       // the full angle about `direction`; 2 pi shines everywhere
    float softness;   // the share of the cone over which it fades, 0..1
} Lamp;

typedef struct {
    Float3 color;  // the radiance, where there is no tape
    Shader shader; // three outputs, of @dir
    size_t param_count;
    Span span; // of the formula, for a warning
} Sky;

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

// How one part of one instance is shaded.
typedef struct {
    uint32_t material;
    Float3 size; // @pos is the point in the shape's space times this, so that shapes of every size share one mesh
} Look;

typedef struct {
    Film film;
    double time;
    Camera camera;
    World world;
    const Look *looks; // by Hit.look
    const Material *materials;
    const Sun *suns;
    const Lamp *lamps;
    Sky sky;
    size_t look_count, material_count, sun_count, lamp_count;
} Snapshot;
