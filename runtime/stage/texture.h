// Decoded pictures as signals of a texture coordinate. Textures are made and released on the graph's thread.
#pragma once

#include "runtime/io/picture.h"
#include "runtime/signal/scalar.h"

// Kept alive by the formulas and tapes that read it.
typedef struct {
    size_t references;
    Picture picture;
    uint64_t digest;
    float *from_srgb; // the linear light for each stored level; made when it is first needed
} Texture;

typedef enum { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR } Wrap;

typedef struct {
    bool is_srgb; // ignored for an HDR picture, and for alpha
    bool is_nearest;
    Wrap wrap_u, wrap_v;
} Sampling;

// Takes the picture, and has one reference. Textures with one digest must have the same picture.
Texture *texture_create(Picture picture, uint64_t digest);
void texture_release(Texture *texture);

// Linear RGB and straight alpha at `uv`, where (0, 0) is the bottom left corner; NaN if `uv` is not finite. Texels are
// blended in linear light and weighted by their alpha, so the colour of a clear one never shows beside a solid one.
void texture_sample(Graph *graph, Texture *texture, Sampling sampling, const Scalar uv[2], Scalar rgba[4]);
