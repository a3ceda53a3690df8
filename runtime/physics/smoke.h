// Smoke in a box with open sides: incompressible air on a staggered grid, which carries a density. Only the tiles of
// cells that hold smoke, and those around them, are worked on; elsewhere the air moves with the wind.
#pragma once

#include "runtime/physics/history.h"
#include "runtime/physics/surroundings.h"

// Cubic cells, centred on the origin of the box's space. The centres of the outermost lie on the box's faces.
typedef struct {
    int cells[3]; // at least 3 each
    double cell;  // the side of one, in metres
} SmokeBox;

// `resolution` cells, at least 3, along the longest side. The other sides are rounded to whole cells.
SmokeBox smoke_box(Vec3 size, int resolution);
Vec3 smoke_box_size(const SmokeBox *box);
size_t smoke_box_count(const SmokeBox *box);
// How many steps of a simulation with `rate` of them a second make one step of smoke.
size_t smoke_stride(double rate);

// For one step.
typedef struct {
    Affine place;        // from the box's space to the simulation's; not flat
    Shader source;       // density added a second, of @pos in the box's space; less than 0 counts as 0
    bool source_changes; // with time; otherwise it is evaluated once
    double buoyancy;     // m/s² against the Earth's gravity, at density 1
    double vorticity;    // how fast eddies are strengthened, per second
    double fade;         // the rate of exponential decay, per second
} SmokeSettings;

typedef enum { SMOKE_FINE, SMOKE_BAD_SOURCE, SMOKE_BAD_WIND, SMOKE_TOO_FAST } SmokeFault;

typedef struct Smoke Smoke;

// It starts empty and at rest.
Smoke *smoke_create(SmokeBox box);
void smoke_destroy(Smoke *smoke);
// Every step must be as long as the others. After a fault, the state is of no use.
SmokeFault smoke_step(Smoke *smoke, const SmokeSettings *settings, const Surroundings *surroundings);

// All of the state. It is restored into new smoke of the same box.
void smoke_save(const Smoke *smoke, Bytes *out);
void smoke_restore(Smoke *smoke, const unsigned char *bytes);

// Appends the density of the tiles that have any, at a byte a cell.
void smoke_record(const Smoke *smoke, Bytes *out);
// Adds `weight` times a record to a number for each cell: X fastest, then Y.
void smoke_record_add(const SmokeBox *box, const Bytes *record, float weight, float *densities);

// Of the last step.
typedef struct {
    size_t active_tiles, tiles;
    int iterations;    // of the pressure solver
    double divergence; // the largest share of a cell's air that was made or lost
    double mass;       // density times cubic metres
} SmokeSurvey;

SmokeSurvey smoke_survey(const Smoke *smoke);
