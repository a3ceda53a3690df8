// Cloth, by extended position-based dynamics in small substeps. Metres, kilograms and seconds, in the simulation's
// space. The same mesh and steps give the same bits, at any thread count.
#pragma once

#include "runtime/physics/history.h"
#include "runtime/physics/surroundings.h"

// May change from step to step.
typedef struct {
    double stretch;   // 0 to 1: a hanging metre grows by about half as many metres
    double bend;      // 0 is like card, and 1 like silk
    double density;   // kg/m², > 0; sets how much the air moves it
    double drag;      // the coefficient of a flat plate; 0 is a vacuum
    double thickness; // kept between its points and obstacles, and between its layers; > 0
    double friction;  // a contact takes the geometric mean with the obstacle's
    bool self_collide;
} ClothSettings;

typedef enum { CLOTH_STEPPED, CLOTH_BAD_WIND, CLOTH_BLEW_UP } ClothOutcome;

typedef struct Cloth Cloth;

// At rest in the mesh's shape, whose points must be finite. Points repeated along seams become one. Keeps nothing of
// the mesh. NULL if no triangle has an area.
Cloth *cloth_create(const Mesh *mesh);
void cloth_destroy(Cloth *cloth);
// Both arrays are by the mesh's points: one that is pinned goes to its target by the step's end. Both may be NULL.
ClothOutcome cloth_step(Cloth *cloth, const ClothSettings *settings, const Surroundings *surroundings,
                        const bool *is_pinned, const Float3 *targets);
// Writes one for each of the mesh's points.
void cloth_points(const Cloth *cloth, Float3 *points);
// All that changes, for a cloth made from the same mesh. False if the length is wrong.
void cloth_save(const Cloth *cloth, Bytes *out);
bool cloth_restore(Cloth *cloth, const unsigned char *bytes, size_t length);
