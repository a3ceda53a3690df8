// A scene at one time, as plain data: all that the renderer knows. Colours are linear, angles radians, and every
// number outside a shader is finite and in its range.
#pragma once

#include "runtime/render/badge.h"
#include "runtime/render/film.h"
#include "runtime/render/material.h"
#include "runtime/render/volume.h"
#include "runtime/trace/world.h"

typedef struct Camera {
    Affine transform; // rigid; looks down -Z
    double fov;       // vertical
    double ortho;     // the view's height, or 0 for perspective
    double aperture;  // radius
    double focus;     // distance
    // NULL, or what it is at segments + 1 equal steps from the shutter's opening to its closing.
    const struct Camera *path;
    int segments;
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

// A flat picture, laid over the traced one.
typedef struct {
    Shader shader; // red, green, blue and opacity, of @uv and @pixel
    Span span;     // of the formula, for a warning
} Canvas;

// How one part of one instance is shaded.
typedef struct {
    uint32_t material;
    Float3 size; // @pos is the point in the shape's space times this, so that shapes of every size share one mesh
    const Stamp *stamp; // NULL for a zeroed one
} Look;

// Triangles and balls that are sampled as lights. A part that would go past this is found only by the rays that hit it.
enum { MAX_EMITTERS = 1 << 19 };

// One shape of an overlay.
typedef struct {
    Layer *layer; // of it alone
    Bounds bounds;
} OverlayFigure;

// Shapes laid over the picture and its canvases, seen straight down -Z. The picture spans -1 to 1 in Y.
typedef struct {
    const OverlayFigure *figures; // of two at one depth, the later is on top
    size_t figure_count;
    const Look *looks;
    const Material *materials;
    float opacity; // of the whole
} Overlay;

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
    Medium medium;
    size_t look_count, material_count, sun_count, lamp_count;
    const Canvas *canvases; // the lowest first
    size_t canvas_count;
    const Overlay *overlays; // the same
    size_t overlay_count;
    bool is_flat; // nothing beneath the canvases is to be seen
} Snapshot;
