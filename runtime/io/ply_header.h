// The header of a PLY file, which lists its elements and the properties of each.
#pragma once

#include "lang/base/array.h"
#include "runtime/io/scanner.h"

typedef enum { PLY_ASCII, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } PlyEncoding;

typedef struct {
    const char *name, *sized_name;
    size_t size; // in bytes
    bool is_signed, is_float;
} PlyType;

// What a property is for. Those before PLY_CORNERS are single numbers.
typedef enum {
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_NX,
    PLY_NY,
    PLY_NZ,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_U,
    PLY_V,
    PLY_TEXTURE,
    PLY_CORNERS,
    PLY_CORNER_UVS,
    PLY_UNUSED
} PlyRole;

typedef struct {
    PlyRole role;
    const PlyType *type;
    const PlyType *count_type; // NULL unless it is a list
} PlyProperty;

typedef struct {
    Word name;
    size_t count;
    ARRAY(PlyProperty) properties;
} PlyElement;

typedef struct {
    PlyEncoding encoding;
    ARRAY(Word) textures; // the names of images
    ARRAY(PlyElement) elements;
} PlyHeader;

// Fills a zeroed header, and leaves the scanner at the first byte of data. Free the header after failure too.
bool ply_header_read(Scanner *scanner, PlyHeader *header);
void ply_header_free(PlyHeader *header);
// The element's property with that role, or NULL.
const PlyProperty *ply_property(const PlyElement *element, PlyRole role);
