#include "runtime/io/ply_header.h"

static const PlyType types[] = {
    {"char", "int8", 1, true, false},      {"uchar", "uint8", 1, false, false},  {"short", "int16", 2, true, false},
    {"ushort", "uint16", 2, false, false}, {"int", "int32", 4, true, false},     {"uint", "uint32", 4, false, false},
    {"long", "int64", 8, true, false},     {"ulong", "uint64", 8, false, false}, {"float", "float32", 4, true, true},
    {"double", "float64", 8, true, true},
};

static const char *const role_names[PLY_UNUSED][3] = {
    [PLY_X] = {"x"},
    [PLY_Y] = {"y"},
    [PLY_Z] = {"z"},
    [PLY_NX] = {"nx", "normal_x"},
    [PLY_NY] = {"ny", "normal_y"},
    [PLY_NZ] = {"nz", "normal_z"},
    [PLY_RED] = {"red", "r", "diffuse_red"},
    [PLY_GREEN] = {"green", "g", "diffuse_green"},
    [PLY_BLUE] = {"blue", "b", "diffuse_blue"},
    [PLY_U] = {"u", "s", "texture_u"},
    [PLY_V] = {"v", "t", "texture_v"},
    [PLY_TEXTURE] = {"texnumber"},
    [PLY_CORNERS] = {"vertex_indices", "vertex_index"},
    [PLY_CORNER_UVS] = {"texcoord"},
};

static PlyRole role_of(Word name, bool is_list) {
    for (PlyRole role = is_list ? PLY_CORNERS : PLY_X; role < (is_list ? PLY_UNUSED : PLY_CORNERS); role++)
        for (size_t i = 0; i < COUNT_OF(role_names[role]) && role_names[role][i]; i++)
            if (word_is(name, role_names[role][i])) return role;
    return PLY_UNUSED;
}

static bool read_type(Scanner *scanner, const PlyType **type) {
    for (*type = types; *type < types + COUNT_OF(types); ++*type)
        if (scan_if_word(scanner, (*type)->name) || scan_if_word(scanner, (*type)->sized_name)) return true;
    return scanner_expected(scanner, "a type, such as `float`");
}

static bool read_property(Scanner *scanner, PlyHeader *header) {
    if (!header->elements.count) return scanner_problem(scanner, "a property comes before any element");
    PlyProperty property = {0};
    if (scan_if_word(scanner, "list") && !read_type(scanner, &property.count_type)) return false;
    if (!read_type(scanner, &property.type)) return false;
    if (scan_line_is_over(scanner)) return scanner_expected(scanner, "the property's name");
    property.role = role_of(scan_rest(scanner), property.count_type != NULL);
    PlyElement *element = &array_last(&header->elements);
    if (property.role != PLY_UNUSED && ply_property(element, property.role)) property.role = PLY_UNUSED;
    array_push(&element->properties, property);
    return true;
}

static bool read_element(Scanner *scanner, PlyHeader *header) {
    Word name = scan_word(scanner);
    int64_t count = 0;
    if (scan_line_is_over(scanner) || *scanner->at == '-' || !scan_if_integer(scanner, &count))
        return scanner_expected(scanner, "a count");
    array_push(&header->elements, (PlyElement){.name = name, .count = (size_t)count});
    return scan_line_end(scanner);
}

static bool read_encoding(Scanner *scanner, PlyHeader *header) {
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    for (header->encoding = PLY_ASCII; header->encoding < COUNT_OF(names); header->encoding++)
        if (scan_if_word(scanner, names[header->encoding])) return true;
    return scanner_expected(scanner, "`ascii`, `binary_little_endian` or `binary_big_endian`");
}

static bool read_line(Scanner *scanner, PlyHeader *header) {
    if (scan_if_word(scanner, "format")) return read_encoding(scanner, header);
    if (scan_if_word(scanner, "element")) return read_element(scanner, header);
    if (scan_if_word(scanner, "property")) return read_property(scanner, header);
    if (scan_if_word(scanner, "comment") || scan_if_word(scanner, "obj_info")) {
        if (scan_if_word(scanner, "TextureFile")) array_push(&header->textures, scan_rest(scanner));
        return true;
    }
    // Some exporters sign their work without saying `comment`.
    if (!header->elements.count && scanner->at < scanner->end) return true;
    return scanner_expected(scanner, "`element`, `property` or `end_header`");
}

bool ply_header_read(Scanner *scanner, PlyHeader *header) {
    scan_to_word(scanner);
    if (!scan_if_word(scanner, "ply")) return scanner_expected(scanner, "`ply`");
    if (!scan_line_end(scanner)) return false;
    bool lines_end_in_cr = scanner->at[0] == '\r' && scanner->at[1] != '\n';
    while (!(scan_to_word(scanner) && scan_if_word(scanner, "end_header"))) {
        if (!read_line(scanner, header)) return false;
        scan_skip_line(scanner);
    }
    if (!scan_line_end(scanner)) return false;
    if (lines_end_in_cr && *scanner->at == '\r')
        scanner->at++; // an LF after it is data
    else
        scan_skip_line(scanner);
    return true;
}

void ply_header_free(PlyHeader *header) {
    for (size_t i = 0; i < header->elements.count; i++) array_free(&header->elements.items[i].properties);
    array_free(&header->elements);
    array_free(&header->textures);
}

const PlyProperty *ply_property(const PlyElement *element, PlyRole role) {
    for (size_t i = 0; i < element->properties.count; i++)
        if (element->properties.items[i].role == role) return &element->properties.items[i];
    return NULL;
}
