// Where a walk down the tree has got to: the transform, clock and paint in force, and the properties' values there.
#pragma once

#include "lang/base/hash.h"
#include "runtime/render/badge.h"
#include "runtime/scene/property.h"
#include "runtime/stage/studio.h"

// One walk of the tree at one time. After its first error it records no more, and readers give harmless values, so
// code may read several properties and look at `failed` once.
typedef struct {
    Vm *vm;
    Studio *studio;
    double time;
    double fps; // for naming the frame in errors; 0 outside a film
    bool failed;
    // A sample is a walk at another time within a frame's shutter. It has no colours, and reports no errors: where it
    // slips, it takes what the frame itself has.
    bool is_sample, has_slipped;
    bool is_simulating;  // it reads the scene for a step of a simulation, and its errors tell the time
    bool has_used_eye;   // a Lod has chosen by it
    double baked_texels; // of the impostors that it has made
    size_t mark;         // of the graph's temporaries, which live as long as the pass
} Pass;

// What a shape inherits. The scalars read the scene's time, whatever clock they were written under.
typedef struct {
    const Node *material;  // NULL for the default
    Scalar material_clock; // the time that the material sees
    Scalar color[3];
    Span color_span;
    Stamp stamp;
} Paint;

// Where the frame's camera is, for Lod.
typedef struct {
    bool is_open;    // false where there is no camera, as in a query
    Affine to_world; // from the space where the walk began to the world's, less the camera's position
    // NULL, or else the walk is a survey: each Lod adds itself here and shows all its children.
    struct LodSites *sites;
} Eye;

// The Physics around a walk, for lab.h.
typedef struct {
    const Node *physics; // NULL if there is none
    uint64_t path;       // from it to here
    double time, frame_time;
    Affine out; // from its space to the one where the walk began
} Enclosure;

static inline uint64_t lab_path_to(uint64_t path, const Node *child) { return hash_pointer(path, child); }

typedef struct {
    Pass *pass;
    Affine transform;  // into the space where the walk began
    double time;       // as the nodes here see it
    double frame_time; // the same at the frame's own time, which decides what is there; only a sample's `time` differs
    Scalar clock;      // `time` as a formula of the scene's time
    Paint paint;
    String *name; // of the innermost named node on the way here, or NULL
    // Something above will bend the shapes here, so each must be a mesh, and primitives evenly tessellated.
    bool is_pliant;
    double detail; // their longest edge then, in the space where the walk began; 0 lets each choose a smooth one
    // In a sample, what has moved since there was a `detail` or pliancy is undone by `steadying`, applied last.
    bool has_drifted;
    Affine steadying;
    bool moves; // a node on the way here moves, changes or comes and goes
    Eye eye;
    Enclosure enclosure;
} Context;

// Starts a pass, and gives the context at its root.
Context pass_begin(Pass *pass, Vm *vm, double time, double fps);
// Starts a sample, `offset` seconds from the frame whose root is given.
Context pass_begin_sample(Pass *pass, const Context *frame, double offset);
// If the sample has slipped, lets it go on and returns true: the caller then repeats its work in context_of_frame.
bool pass_recover(Pass *pass);
// True if there was no error. `span` stands for the tree, if a limit was passed.
bool pass_end(Pass *pass, Span span);
// Adds " at frame 3 (0.125 s)" to a message, or nothing outside a film.
void pass_name_frame(const Pass *pass, Text *message);
// Records an error that says which frame it is, unless the pass has failed already. Always returns false.
bool pass_error(Pass *pass, Span span, const char *format, ...) PRINTF_LIKE(3);
bool pass_check_limit(Pass *pass, Limit limit, double amount, Span span);

// Whether the node's own properties move it from frame to frame.
static inline bool context_node_moves(const Context *context, const Node *node) {
    return (node->traits & TRAIT_OWN_MOTION) && !scalar_is_plain(context->clock);
}

static inline Context context_of_frame(const Context *context) {
    Context frame = *context;
    frame.time = context->frame_time;
    return frame;
}

// A transform into the walk's space as it is at the frame's time. Tessellation goes by it, to hold through a shutter.
static inline Affine context_steadied(const Context *context, const Affine *transform) {
    return context->has_drifted ? affine_mul(&context->steadying, transform) : *transform;
}

// A `detail` in the context's own space, as a value for Context.detail.
static inline double context_detail_from(const Context *context, double detail) {
    Affine steady = context_steadied(context, &context->transform);
    double stretch = affine_stretch(&steady);
    return stretch > 0 ? detail * stretch : detail;
}

// Turns the parent's context into the node's own. False if the node is hidden, or on an error.
bool context_enter(Context *context, const Node *node);
// The same, whether it is hidden or not.
bool context_enter_hidden(Context *context, const Node *node);
// The same context, with its own space as the one where the walk begins.
Context context_own_space(const Context *context);
// Puts the context's clock in place of time.
void context_retime(const Context *context, Scalar *scalars, size_t count);

// A value of the property `id`, or an item of it, as `width` plain Scalars at the context's time, held in its range.
void read_value(const Context *context, const Node *node, PropertyId id, Value value, int width, Scalar *out);
double read_number(const Context *context, const Node *node, PropertyId id);
// A vec2 has z = 0, and a number stands for every component.
Vec3 read_vec3(const Context *context, const Node *node, PropertyId id);
Vec3 read_item(const Context *context, const Node *node, PropertyId id, Value item);
