// How much light GGX reflects in one scattering, which a material needs to know to restore the rest.
#pragma once

#include "runtime/math/vec.h"

// With Fresnel reflectance f0 head on and f90 at grazing, the albedo is f0 * head_on + f90 * grazing.
typedef struct {
    float head_on, grazing;
} Albedo;

enum { ALBEDO_STEPS = 32 };

typedef struct {
    Albedo cells[ALBEDO_STEPS][ALBEDO_STEPS]; // by roughness, then by the square root of the view's cosine
} AlbedoTable;

// Takes about a millisecond.
void albedo_table_fill(AlbedoTable *table);
// Both arguments are in 0..1.
Albedo albedo_lookup(const AlbedoTable *table, float roughness, float cosine);
