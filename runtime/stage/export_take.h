// What an export records as it walks a scene frame by frame, before that becomes a Model.
//
// Each place in the tree is a Slot, known from frame to frame by a key. A slot's shape in any frame is a weighted sum
// of Forms with the same triangles, which covers morphs, cloth and `deform` alike. A shape whose triangles change gets
// another slot, and the two take turns to be shown.
#pragma once

#include "runtime/stage/export.h"
#include "runtime/stage/palette.h"
#include "runtime/stage/rigging.h"

enum { PLANE_METRES = 100, SKIN_WIDTH = 4 };

// What a model cannot carry.
typedef enum {
    LOSS_PLANE,
    LOSS_VOLUME,
    LOSS_LIGHT,
    LOSS_FLAT_ART,
    LOSS_ZOOM,
    LOSS_APERTURE,
    LOSS_BAKED_SHAPE,
    LOSS_HELD_SHAPE,
    LOSS_DUAL_SKIN,
    LOSS_INFLUENCES,
    LOSS_CHANGING_PAINT,
    LOSS_VIEW,
    LOSS_RELIEF,
    LOSS_AVERAGED,
    LOSS_COARSE_PAINT,
    LOSS_COUNT,
} Loss;

typedef struct {
    Mesh *mesh;        // has `rest`
    uint64_t topology; // a digest of its triangles
    bool can_refine;
} Form;

// A form's mesh as a file has it, with a material's colours baked in.
typedef struct {
    Mesh *mesh;
    int material;
    bool is_refined; // its points are no longer the form's
} Dressed;

// Holds from its frame until the next one's.
typedef struct {
    int frame;
    bool is_shown;
    Affine transform; // into the parent's space
} SlotKey;

typedef struct {
    int form;
    char *name; // or NULL
} SlotTarget;

typedef struct {
    int frame, target;
    double weight;
} SlotWeight;

typedef struct {
    int parent; // an earlier slot, or MODEL_NONE
    char *name; // or NULL
    ARRAY(SlotKey) keys;
    int last_frame;  // in which it was seen
    bool is_settled; // the shapes under it never change, and have been recorded
    bool is_fixed;   // one of those shapes: it is there whenever its parent is

    int form, dressed; // MODEL_NONE if it has no shape
    uint64_t colors;   // a digest of those of its paint that are plain numbers
    ARRAY(SlotTarget) targets;
    uint64_t targets_digest;
    ARRAY(SlotWeight) weights; // by rising frame; the rest are 0
    ARRAY(ModelBone) bones;    // each one's `node` is a slot
    Influence *influences;     // SKIN_WIDTH for each point, of `bones`; or NULL
} Slot;

typedef struct {
    ExportRange range;
    Model *model; // takes materials and images as they are made
    int frame;
    bool holds_shapes; // each slot keeps the shape that it first had
    bool losses[LOSS_COUNT];
    ARRAY(Slot) slots;
    ARRAY(Form) forms;
    ARRAY(Dressed) dressed;
    Map slot_by_key, form_by_digest, dressed_by_digest, material_by_digest;
    Map dressed_by_paint; // valid for one pass, as paint_digest is
    Holds solids;         // that forms were made from, so that their digests stay unique
    Palette palette;      // has the last paint, and no other
    uint64_t last_paint;
    double triangles, texels, refined_triangles; // made so far
    int camera_slot;                             // or MODEL_NONE
    Camera camera;                               // as it was first seen
} Take;

// The form of a solid, moved by `placement`. MODEL_NONE if it has no triangles, or on an error.
int take_form(Take *take, Pass *pass, const Placed *placed, const Affine *placement);
// A copy that has `rest`, and the same side out.
Mesh *mesh_placed_copy(const Mesh *mesh, const Affine *placement);

// A form as the placed shape's paint has it at the pass's time. MODEL_NONE on an error.
int take_dressed(Take *take, const Context *context, const Placed *placed, int form, const Affine *to_world,
                 bool may_refine);

// Adds the nodes, parts, skin, morphs, clip and camera to the take's model.
void take_assemble(const Take *take);
