#include "runtime/stage/text_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/lettering.h"
#include "runtime/system/ledger.h"
#include "runtime/vm/files.h"

#include <sys/stat.h>

enum { MOST_TEXT_BYTES = 1000000 }; // about what the usual limit on triangles has room for

static const char DAMAGED[] = "it is damaged, or is not a font with outlines";

static bool names_a_file(const char *name) {
    static const char *const endings[] = {".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2", ".pfa", ".pfb", ".t1"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0) return true;
    return strpbrk(name, "/\\") != NULL;
}

static Font *open_file(Vm *vm, FontFile file, Span span) {
    Fonts *fonts = vm->host.studio->fonts;
    Font *font = fonts_opened(fonts, file);
    if (font) return font;
    size_t length;
    char *bytes = vm_file_read(vm, file.path, span, &length);
    if (!bytes) return NULL;
    font = fonts_add(fonts, file, bytes, length);
    if (!font) vm_file_error(vm, file.path, span, DAMAGED);
    return font;
}

static Font *open_family(Vm *vm, const char *name, Span span) {
    Text hint = {0};
    FontFile file = fonts_find(vm->host.studio->fonts, name, &hint);
    if (!file.path) {
        vm_error_at(vm, span, "there is no font \"%.80s\"", name);
        diag_hint(vm->host.diags, "%s", text_chars(&hint));
    }
    text_free(&hint);
    return file.path ? open_file(vm, file, span) : NULL;
}

// NULL with an error recorded.
static Mesh *build_mesh(Vm *vm, const Node *node, Font *font, bool has_depth) {
    double most_triangles = vm->host.limits->most[LIMIT_TRIANGLES];
    Typesetting setting = {vm->host.studio->fonts, font, (Align)node_choice(node, Text_align),
                           (VerticalAlign)node_choice(node, Text_valign), (size_t)fmin(most_triangles, UINT32_MAX)};
    Lettering lettering = lettering_set(&setting, node_value(node, Text_text).string->chars);
    bool is_whole = !lettering.damaged && lettering.outline.points.count <= setting.most_points;
    Mesh *mesh = is_whole ? outline_mesh(&lettering.outline, has_depth ? 1 : 0, most_triangles) : NULL;
    outline_free(&lettering.outline);
    if (lettering.damaged)
        vm_file_error(vm, font_path(lettering.damaged), node_span(node, Text_font), DAMAGED);
    else if (!mesh)
        limit_error(vm->host.limits, LIMIT_TRIANGLES, most_triangles + 1, vm->host.diags, node->span);
    else if (lettering.missing)
        diag_warning(vm->host.diags, node_span(node, Text_text),
                     "no installed font has the character U+%04X, which is drawn as a box", lettering.missing);
    return mesh;
}

// `font_name` is a family, or a path if `is_file`.
static Solid *find_or_build(const Context *context, const Node *node, const char *font_name, bool is_file,
                            bool has_depth) {
    const char *text = node_value(node, Text_text).string->chars;
    uint64_t digest = hash_mix(hash_mix(KIND_Text, has_depth), (uint64_t)node_choice(node, Text_align));
    digest = hash_mix(digest, (uint64_t)node_choice(node, Text_valign));
    digest = hash_bytes(hash_bytes(digest, text, strlen(text)), font_name, strlen(font_name));
    Solid *solid = solid_find(context, digest);
    if (solid || context->pass->failed) return solid;

    Vm *vm = context->pass->vm;
    Span span = node_span(node, Text_font);
    Font *font = is_file ? open_file(vm, (FontFile){font_name, 0}, span) : open_family(vm, font_name, span);
    Mesh *mesh = font ? build_mesh(vm, node, font, has_depth) : NULL;
    if (mesh) return solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, NULL);
    context->pass->failed = true;
    return NULL;
}

static const char *font_name_of(const Node *node) {
    Value font = node_value(node, Text_font);
    return font.type == TYPE_STRING ? font.string->chars : DEFAULT_FAMILY;
}

uint64_t text_font_digest(Vm *vm, const Node *node) {
    const char *name = font_name_of(node);
    char *path = names_a_file(name) ? vm_file_path(vm, node_value(node, Text_font).string) : NULL;
    Text hint = {0};
    FontFile file = path ? (FontFile){path, 0} : fonts_find(vm->host.studio->fonts, name, &hint);
    struct stat status;
    bool is_ordinary = file.path && stat(file.path, &status) == 0 && S_ISREG(status.st_mode);
    size_t length;
    char *bytes = is_ordinary
                      ? ledger_read(vm->host.ledger, file.path, (size_t)vm->host.limits->most[LIMIT_MEMORY], &length)
                      : NULL;
    uint64_t digest = bytes ? hash_bytes(0, bytes, length) : 0;
    free(bytes);
    free(path);
    text_free(&hint);
    return digest;
}

Solid *text_node_solid(const Context *context, const Node *node, Vec3 *size) {
    if (strnlen(node_value(node, Text_text).string->chars, MOST_TEXT_BYTES + 1) > MOST_TEXT_BYTES) {
        pass_error(context->pass, node_span(node, Text_text), "`text` is too long: the limit is %d bytes",
                   MOST_TEXT_BYTES);
        return NULL;
    }
    Context frame = context_of_frame(context);
    bool has_depth = read_number(&frame, node, Text_depth) > 0;
    *size = read_vec3(context, node, Text_size);
    if (has_depth) size->z = read_number(context, node, Text_depth);

    const char *name = font_name_of(node);
    char *path = names_a_file(name) ? vm_file_path(context->pass->vm, node_value(node, Text_font).string) : NULL;
    Solid *solid = find_or_build(context, node, path ? path : name, path != NULL, has_depth);
    free(path);
    return solid && solid_triangles(solid) ? solid : NULL;
}
