// The sky's radiance, and a table for sampling its bright parts.
//
// Scattered rays find a smooth sky well, and they are traced anyway. So the table holds only what rises above the sky's
// mean, and a sky without contrast gets no shadow rays at all.
#pragma once

#include "runtime/render/light_samples.h"
#include "runtime/system/pool.h"

// A zeroed one is empty. Its cells cover the octahedral map of the sphere, and the few that hold most of the light
// are divided again, to fit a sun that is smaller than a cell.
typedef struct {
    bool sampled;       // whether the sky is worth shadow rays
    uint64_t digest;    // of the tape and parameters that it was made from
    float *cells;       // for each row, the running share of the row before each cell, and then 1
    float *rows;        // the same for the rows
    uint8_t *divisions; // for each cell, 0, or its number from 1 among those that are divided
    float *parts;       // for each divided cell, the running shares of its parts
} SkyTable;

// Brings the table up to date, if it is not. `shaders` has an item for each thread of the pool.
void sky_table_prepare(SkyTable *table, const Sky *sky, Pool *pool, Shaders *shaders);
void sky_table_free(SkyTable *table);

void sky_radiance(const Sky *sky, Shaders *shaders, const Float3s *directions, size_t count, Float3s *out);
// For both of these, the table is `sampled`.
void sky_sample(const SkyTable *table, const Sky *sky, Shaders *shaders, const Float2s *u, size_t count,
                LightSamples *out);
float sky_density(const SkyTable *table, Float3 direction);
