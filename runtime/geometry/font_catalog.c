#include "runtime/geometry/font_catalog.h"

#include "lang/base/array.h"
#include "lang/base/suggest.h"

#include <ctype.h>
#include <fontconfig/fontconfig.h>
#include <string.h>

enum { OTHER_FAMILY_COST = 1000, MOST_LISTED = 8 };

struct FontCatalog {
    FcConfig *config;
    ARRAY(FcPattern *) fonts; // by path
};

// NULL past the last. A font may have several families and styles.
static const char *name_of(const FcPattern *font, const char *field, int index) {
    FcChar8 *name;
    return FcPatternGetString(font, field, index, &name) == FcResultMatch ? (const char *)name : NULL;
}

static int number_of(const FcPattern *font, const char *field) {
    int number;
    return FcPatternGetInteger(font, field, 0, &number) == FcResultMatch ? number : 0;
}

static bool flag_of(const FcPattern *font, const char *field) {
    FcBool flag;
    return FcPatternGetBool(font, field, 0, &flag) == FcResultMatch && flag;
}

static int by_path(const void *a, const void *b) {
    const FcPattern *first = *(FcPattern *const *)a, *second = *(FcPattern *const *)b;
    int order = strcmp(name_of(first, FC_FILE, 0), name_of(second, FC_FILE, 0));
    return order ? order : number_of(first, FC_INDEX) - number_of(second, FC_INDEX);
}

// A variable font is also listed once for each of its named styles.
static bool is_usable(const FcPattern *font) {
    return name_of(font, FC_FILE, 0) && name_of(font, FC_FAMILY, 0) && flag_of(font, FC_OUTLINE) &&
           !flag_of(font, FC_COLOR) && !flag_of(font, FC_VARIABLE);
}

FontCatalog *font_catalog_create(void) {
    FontCatalog *catalog = mem_zeroed(1, sizeof *catalog);
    catalog->config = FcInitLoadConfigAndFonts();
    const FcFontSet *all = catalog->config ? FcConfigGetFonts(catalog->config, FcSetSystem) : NULL;
    for (int i = 0; all && i < all->nfont; i++)
        if (is_usable(all->fonts[i])) array_push(&catalog->fonts, all->fonts[i]);
    if (catalog->fonts.count) qsort(catalog->fonts.items, catalog->fonts.count, sizeof(FcPattern *), by_path);
    return catalog;
}

void font_catalog_destroy(FontCatalog *catalog) {
    if (!catalog) return;
    if (catalog->config) FcConfigDestroy(catalog->config);
    array_free(&catalog->fonts);
    free(catalog);
}

// A name as it is compared, for free(): without case or punctuation, and with one word for each common style.
static char *plain_name(const char *name) {
    static const char *const synonyms[][2] = {{"style=", ""}, {"oblique", "italic"}, {"book", "regular"}};
    Text plain = {0};
    while (*name) {
        size_t i = 0;
        while (i < COUNT_OF(synonyms) && strncasecmp(name, synonyms[i][0], strlen(synonyms[i][0])) != 0) i++;
        if (i < COUNT_OF(synonyms)) {
            text_add(&plain, synonyms[i][1]);
            name += strlen(synonyms[i][0]);
        } else if (!strchr(" -:", *name++)) {
            text_format(&plain, "%c", tolower((unsigned char)name[-1]));
        }
    }
    text_add(&plain, "");
    return text_take(&plain);
}

static bool has_name(const FcPattern *font, const char *field, const char *name) {
    char *wanted = plain_name(name);
    bool found = false;
    for (int i = 0; !found && name_of(font, field, i); i++) {
        char *own = plain_name(name_of(font, field, i));
        found = strcmp(own, wanted) == 0;
        free(own);
    }
    free(wanted);
    return found;
}

// The best of the fonts offered so far.
typedef struct {
    FontFile file;
    int cost;
} Choice;

static void offer(Choice *choice, const FcPattern *font, int cost) {
    if (!choice->file.path || cost < choice->cost)
        *choice = (Choice){{name_of(font, FC_FILE, 0), number_of(font, FC_INDEX)}, cost};
}

static int style_cost(const FcPattern *font, bool is_bold, bool is_italic) {
    return abs(number_of(font, FC_WEIGHT) - (is_bold ? FC_WEIGHT_BOLD : FC_WEIGHT_REGULAR)) +
           abs(number_of(font, FC_SLANT) - (is_italic ? FC_SLANT_ITALIC : FC_SLANT_ROMAN)) +
           abs(number_of(font, FC_WIDTH) - FC_WIDTH_NORMAL);
}

typedef ARRAY(const char *) Names;

static void add_name(Names *names, const char *name) {
    for (size_t i = 0; name && i < names->count; i++)
        if (strcmp(names->items[i], name) == 0) return;
    if (name) array_push(names, name);
}

static void describe_choices(const FontCatalog *catalog, const char *family, Text *hint) {
    Names styles = {0}, near = {0}, others = {0};
    Suggestion suggestion = {.word = family};
    for (size_t i = 0; i < catalog->fonts.count; i++) {
        const FcPattern *font = catalog->fonts.items[i];
        const char *own = name_of(font, FC_FAMILY, 0);
        if (has_name(font, FC_FAMILY, family)) add_name(&styles, name_of(font, FC_STYLE, 0));
        add_name(strcasestr(own, family) || strcasestr(family, own) ? &near : &others, own);
        suggest_offer(&suggestion, own);
    }
    add_name(&near, suggestion.best);
    const Names *names = styles.count ? &styles : near.count ? &near : &others;
    if (strcmp(family, DEFAULT_FAMILY) == 0 && !styles.count)
        text_add(hint, "it is the default font, in the package fonts-dejavu-core; ");
    text_add(hint, styles.count   ? "the styles of that family include"
                   : near.count   ? "the nearest families are"
                   : others.count ? "the installed families include"
                                  : "no fonts are installed");
    for (size_t i = 0; i < names->count && i < MOST_LISTED; i++)
        text_format(hint, "%s \"%s\"", i ? "," : "", names->items[i]);
    array_free(&styles);
    array_free(&near);
    array_free(&others);
}

FontFile font_catalog_find(const FontCatalog *catalog, const char *name, Text *hint) {
    char *family = mem_string(name), *style = strchr(family, ':');
    if (style) *style++ = '\0';
    Choice choice = {0};
    for (size_t i = 0; i < catalog->fonts.count; i++) {
        const FcPattern *font = catalog->fonts.items[i];
        if (has_name(font, FC_FAMILY, family) && (!style || has_name(font, FC_STYLE, style)))
            offer(&choice, font, style_cost(font, false, false));
    }
    if (!choice.file.path) describe_choices(catalog, family, hint);
    free(family);
    return choice.file;
}

FontFile font_catalog_cover(const FontCatalog *catalog, uint32_t code, bool is_bold, bool is_italic) {
    Choice choice = {0};
    for (size_t i = 0; i < catalog->fonts.count; i++) {
        const FcPattern *font = catalog->fonts.items[i];
        FcCharSet *characters;
        if (FcPatternGetCharSet(font, FC_CHARSET, 0, &characters) != FcResultMatch) continue;
        if (!FcCharSetHasChar(characters, code)) continue;
        int family_cost = has_name(font, FC_FAMILY, DEFAULT_FAMILY) ? 0 : OTHER_FAMILY_COST;
        offer(&choice, font, family_cost + style_cost(font, is_bold, is_italic));
    }
    return choice.file;
}
