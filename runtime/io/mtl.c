#include "runtime/io/mtl.h"

#include "lang/base/hash.h"
#include "runtime/io/companion.h"
#include "runtime/system/ledger.h"
#include "runtime/system/path.h"

#include <errno.h>

enum { MOST_MTL_BYTES = 1 << 26 };

typedef struct {
    ModelReading *reading;
    const char *path; // from the model's folder
    Scanner scanner;
    ModelMaterial *material; // the one being read, or NULL
    struct {
        bool roughness, dissolve, refraction;
    } given;
} Mtl;

uint64_t mtl_key(Word name) { return hash_bytes(0, name.chars, name.length); }

static bool read_color(Mtl *mtl, Float3 *color) {
    Scanner *scanner = &mtl->scanner;
    if (scan_if_word(scanner, "spectral") || scan_if_word(scanner, "xyz")) {
        model_warning(mtl->reading, "the colours in \"%s\" that are not RGB are left out", mtl->path);
        return true;
    }
    float rgb[3];
    if (!scan_floats(scanner, rgb, 1)) return false;
    rgb[1] = rgb[2] = rgb[0];
    if (!scan_line_is_over(scanner) && !scan_floats(scanner, &rgb[1], 2)) return false;
    *color = (Float3){fmaxf(rgb[0], 0), fmaxf(rgb[1], 0), fmaxf(rgb[2], 0)};
    return true;
}

// Up to three numbers, of which the first two are kept.
static bool read_pair(Scanner *scanner, float *u, float *v) {
    if (!scan_floats(scanner, u, 1)) return false;
    double number;
    if (scan_if_number(scanner, &number) && fabs(number) < 1e30) *v = (float)number;
    scan_if_number(scanner, &number);
    return true;
}

static bool read_map_option(Scanner *scanner, ModelMap *map, float *strength) {
    float ignored;
    Word option = scan_word(scanner);
    if (word_is(option, "-s")) return read_pair(scanner, &map->uv_rows[0][0], &map->uv_rows[1][1]);
    if (word_is(option, "-o")) return read_pair(scanner, &map->uv_rows[0][2], &map->uv_rows[1][2]);
    if (word_is(option, "-t") || word_is(option, "-mm")) return read_pair(scanner, &ignored, &ignored);
    if (word_is(option, "-bm")) return scan_floats(scanner, strength, 1);
    Word value = scan_word(scanner);
    if (word_is(option, "-clamp") && word_is(value, "on")) map->wrap_u = map->wrap_v = MODEL_CLAMP;
    return true;
}

static bool is_at_option(const Scanner *scanner) {
    static const char *const options[] = {"-s",      "-o",       "-t",      "-mm",        "-bm",
                                          "-clamp",  "-cc",      "-type",   "-boost",     "-blendu",
                                          "-blendv", "-imfchan", "-texres", "-colorspace"};
    Scanner ahead = *scanner;
    Word word = scan_word(&ahead);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (word_is(word, options[i])) return true;
    return false;
}

static bool read_map_options(Scanner *scanner, ModelMap *map, float *strength) {
    while (is_at_option(scanner))
        if (!read_map_option(scanner, map, strength)) return false;
    return true;
}

// The rest of the line if that is a file, and otherwise what comes before a comment or more options. For free().
static char *read_map_name(Mtl *mtl) {
    Scanner *scanner = &mtl->scanner;
    Word rest = scan_rest(scanner);
    char *name = word_string(rest), *path = companion_find(mtl->reading->path, mtl->path, name);
    bool is_whole = path;
    free(path);
    if (is_whole) return name;
    free(name);
    scanner->at = rest.chars;
    for (rest.length = 0; !scan_line_is_over(scanner) && !is_at_option(scanner);) {
        scan_word(scanner);
        rest.length = (size_t)(scanner->at - rest.chars);
    }
    return word_string(rest);
}

static bool read_map(Mtl *mtl, ModelMap *map) {
    float strength = 1;
    *map = model_map(0);
    if (!read_map_options(&mtl->scanner, map, &strength)) return false;
    char *name = read_map_name(mtl);
    ModelMap found = *name ? model_file_map(mtl->reading, mtl->path, name) : (ModelMap){0};
    free(name);
    if (!read_map_options(&mtl->scanner, map, &strength)) return false;
    map->is_used = found.is_used;
    map->image = found.image;
    if (map == &mtl->material->bump_map) mtl->material->bump_height = strength * USUAL_BUMP_HEIGHT;
    return true;
}

static ModelMap *map_called(ModelMaterial *material, Word keyword) {
    if (word_is(keyword, "map_Kd")) return &material->color_map;
    if (word_is(keyword, "map_Ke")) return &material->emission_map;
    if (word_is(keyword, "map_d")) return &material->opacity_map;
    if (word_is(keyword, "map_Pr")) return &material->roughness_map;
    if (word_is(keyword, "map_Pm")) return &material->metallic_map;
    if (word_is(keyword, "map_bump") || word_is(keyword, "bump")) return &material->bump_map;
    return NULL;
}

static bool is_factor(Word keyword) {
    static const char *const keywords[] = {"Ns", "Pr", "Pm", "d", "Tr", "Ni", "illum"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (word_is(keyword, keywords[i])) return true;
    return false;
}

// Pr overrules Ns, and d overrules Tr, whichever comes first. MeshLab writes `Tr 1` for what is opaque.
static bool read_factor(Mtl *mtl, Word keyword) {
    ModelMaterial *material = mtl->material;
    float value;
    scan_if_word(&mtl->scanner, "-halo");
    if (!scan_floats(&mtl->scanner, &value, 1)) return false;
    if (word_is(keyword, "Ns") && !mtl->given.roughness) material->roughness = phong_roughness(value);
    if (word_is(keyword, "Pr")) material->roughness = unit_clamp(value);
    if (word_is(keyword, "Pm")) material->metallic = unit_clamp(value);
    if (word_is(keyword, "d")) material->opacity = unit_clamp(value);
    if (word_is(keyword, "Tr") && !mtl->given.dissolve && value < 1) material->opacity = 1 - unit_clamp(value);
    if (word_is(keyword, "Ni") && value >= 1) material->ior = fminf(value, 10);
    if (word_is(keyword, "illum")) mtl->given.refraction = value == 6 || value == 7;
    mtl->given.roughness |= word_is(keyword, "Pr");
    mtl->given.dissolve |= word_is(keyword, "d");
    return true;
}

static bool read_statement(Mtl *mtl, Word keyword) {
    ModelMaterial *material = mtl->material;
    ModelMap *map = map_called(material, keyword);
    if (map) return read_map(mtl, map);
    if (is_factor(keyword)) return read_factor(mtl, keyword);
    if (word_is(keyword, "Kd")) return read_color(mtl, &material->color);
    if (word_is(keyword, "Ke")) return read_color(mtl, &material->emission);
    if (word_is(keyword, "Ks")) {
        Float3 sheen = {1, 1, 1};
        if (!read_color(mtl, &sheen)) return false;
        material->specular = phong_specular(sheen);
    }
    return true;
}

// A map multiplies its factor, but exporters leave the factor out or at zero where the map replaces it.
static void finish_material(Mtl *mtl) {
    ModelMaterial *material = mtl->material;
    if (!material) return;
    const Float3 white = {1, 1, 1};
    if (material->color_map.is_used && brightest(material->color) == 0) material->color = white;
    if (material->emission_map.is_used && brightest(material->emission) == 0) material->emission = white;
    if (material->roughness_map.is_used && !mtl->given.roughness) material->roughness = 1;
    if (material->metallic_map.is_used && material->metallic == 0) material->metallic = 1;
    if (mtl->given.refraction && material->opacity < 1) {
        material->transmission = 1 - material->opacity;
        material->opacity = 1;
    }
}

static void start_material(Mtl *mtl, Map *indexes) {
    finish_material(mtl);
    Model *model = &mtl->reading->model;
    map_insert(indexes, mtl_key(scan_rest(&mtl->scanner)))->number = model->materials.count;
    array_push(&model->materials, model_material());
    mtl->material = &array_last(&model->materials);
    memset(&mtl->given, 0, sizeof mtl->given);
}

static bool read_statements(Mtl *mtl, Map *indexes) {
    Scanner *scanner = &mtl->scanner;
    if (!scanner_check_text(scanner)) return false;
    for (; scan_to_word(scanner); scan_skip_line(scanner)) {
        Word keyword = scan_word(scanner);
        if (word_is(keyword, "newmtl"))
            start_material(mtl, indexes);
        else if (mtl->material && !read_statement(mtl, keyword))
            return false;
    }
    finish_material(mtl);
    return true;
}

static bool read_file(ModelReading *reading, const char *path, Map *indexes) {
    size_t length = 0;
    char *full_path = path_beside(reading->path, path),
         *bytes = ledger_read(reading->ledger, full_path, MOST_MTL_BYTES, &length);
    if (!bytes) model_problem(reading, "its materials, \"%s\", cannot be read: %s", path, strerror(errno));
    free(full_path);
    if (!bytes) return false;
    Text problem = {0};
    Mtl mtl = {.reading = reading, .path = path, .scanner = scanner_open(bytes, length, &problem)};
    mtl.scanner.has_comments = mtl.scanner.has_continuations = true;
    bool ok = read_statements(&mtl, indexes) || model_problem(reading, "in \"%s\", %s", path, problem.chars);
    scanner_close(&mtl.scanner);
    text_free(&problem);
    free(bytes);
    return ok;
}

// The part of `names` up to the first ".mtl" that a blank follows.
static Word first_name(Word names) {
    for (size_t end = 4; end < names.length; end++)
        if (strchr(" \t", names.chars[end]) && word_is((Word){names.chars + end - 4, 4}, ".mtl"))
            return (Word){names.chars, end};
    return names;
}

bool read_mtl(ModelReading *reading, Word names, Map *indexes, bool *is_complete) {
    bool ok = true;
    while (ok && names.length) {
        Word name = first_name(names);
        char *written = word_string(name), *path = companion_find(reading->path, "", written);
        if (path) {
            ok = read_file(reading, path, indexes);
        } else {
            model_note_missing(reading, "", written);
            model_warning(reading, "its materials, \"%.200s\", are missing", written);
            *is_complete = false;
        }
        free(written);
        free(path);
        size_t used = name.length < names.length ? name.length + strspn(name.chars + name.length, " \t") : name.length;
        names = (Word){names.chars + used, names.length - used};
    }
    return ok;
}
