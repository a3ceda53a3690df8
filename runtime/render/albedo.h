// How much light GGX passes on in one scattering, which a material needs to know to restore the rest.
#pragma once

#include "runtime/render/glass.h"

// With Fresnel reflectance f0 head on and f90 at grazing, the albedo is f0 * head_on + f90 * grazing.
typedef struct {
    float head_on, grazing;
} Albedo;

enum { ALBEDO_STEPS = 32, GLASS_STEPS = 16, GLASS_ETAS = 32 };

typedef struct {
    Albedo cells[ALBEDO_STEPS][ALBEDO_STEPS];             // by roughness, then by the square root of the view's cosine
    Shadowed glass[GLASS_ETAS][GLASS_STEPS][GLASS_STEPS]; // by eta, then likewise
    bool has_glass;
} AlbedoTable;

// Fills all but `glass`, in about a millisecond.
void albedo_table_fill(AlbedoTable *table);
// Fills `glass` too, unless it has been, which takes some ten times as long.
void albedo_table_add_glass(AlbedoTable *table);
// Both arguments are in 0..1.
Albedo albedo_lookup(const AlbedoTable *table, float roughness, float cosine);
// The same, and eta is between LEAST_IOR and MOST_IOR.
Shadowed albedo_lookup_glass(const AlbedoTable *table, float roughness, float cosine, float eta);
