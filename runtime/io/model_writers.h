// Writes a Model, whose images are all bytes, in each format. Axes and units stay as they are.
// Each gives false with errno set on failure: ERANGE if a number does not fit a float, and EFBIG if the format cannot
// hold so much.
#pragma once

#include "runtime/io/model.h"

#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "binary formats take numbers as they are in memory");

bool write_glb(const Model *model, FILE *stream);

// These hold the model flattened, as in model_flat.h.

// Binary.
bool write_stl(const Model *model, FILE *stream);
// Binary, with each material's colour multiplied into those of its vertices.
bool write_ply(const Model *model, FILE *stream);
// `mtl_name` is that of the file from write_mtl, which lies beside it; or NULL.
bool write_obj(const Model *model, const char *mtl_name, FILE *stream);
// Refers to each image by the name that mtl_image_name gives it.
bool write_mtl(const Model *model, const char *stem, FILE *stream);
// STEM_N.png or STEM_N.jpg, for free().
char *mtl_image_name(const Model *model, const char *stem, size_t image);

// For the writers:

static inline void write_uint32(uint32_t number, FILE *stream) { fwrite(&number, sizeof number, 1, stream); }
static inline bool model_image_is_jpeg(const ModelImage *image) { return image->length && image->bytes[0] == 0xFF; }
