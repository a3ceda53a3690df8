// The outline fonts that are installed. A choice depends only on which they are, not on the machine's preferences, and
// one family never stands in for another.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>
#include <stdint.h>

#define DEFAULT_FAMILY "DejaVu Sans"

typedef struct FontCatalog FontCatalog;

// Valid as long as the catalog.
typedef struct {
    const char *path; // NULL for no font
    int index;        // in the file
} FontFile;

FontCatalog *font_catalog_create(void);
void font_catalog_destroy(FontCatalog *catalog);

// `name` is a family, or a family and a style as in "DejaVu Serif:bold italic"; case and spaces do not matter. If there
// is no such font, `hint` gets a sentence on what there is.
FontFile font_catalog_find(const FontCatalog *catalog, const char *name, Text *hint);
// A font that has the character, in the nearest style.
FontFile font_catalog_cover(const FontCatalog *catalog, uint32_t code, bool is_bold, bool is_italic);
