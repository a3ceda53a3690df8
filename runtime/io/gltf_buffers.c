#include "runtime/io/gltf_buffers.h"

#include "lang/base/hash.h"
#include "runtime/io/companion.h"
#include "runtime/system/ledger.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { GLB_HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8 };

static bool split_glb(Gltf *gltf, GltfBytes file, GltfBytes *json) {
    GltfObject root = gltf_root(gltf);
    if (file.length < GLB_HEADER_BYTES) return gltf_problem(root, "it is cut short");
    uint32_t version = gltf_word(file.bytes + 4);
    size_t length = gltf_word(file.bytes + 8);
    if (version != 2) return gltf_problem(root, "it is glTF version %u, and only version 2 is read", version);
    if (length > file.length) return gltf_problem(root, "it is cut short, at %zu of %zu bytes", file.length, length);
    *json = (GltfBytes){0};
    for (size_t at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= length;) {
        const uint8_t *type = file.bytes + at + 4;
        GltfBytes chunk = {file.bytes + at + CHUNK_HEADER_BYTES, gltf_word(file.bytes + at)};
        at += CHUNK_HEADER_BYTES + chunk.length;
        if (at > length) return gltf_problem(root, "a chunk runs past the end of the file");
        if (!json->bytes && memcmp(type, "JSON", 4) == 0) *json = chunk;
        if (!gltf->binary.bytes && memcmp(type, "BIN\0", 4) == 0) gltf->binary = chunk;
    }
    return json->bytes || gltf_problem(root, "it has no JSON chunk");
}

static bool starts_with(GltfBytes data, const char *opening) {
    return data.length >= strlen(opening) && memcmp(data.bytes, opening, strlen(opening)) == 0;
}

bool gltf_open(Gltf *gltf) {
    GltfBytes json = {(const uint8_t *)gltf->reading->bytes, gltf->reading->length};
    if (starts_with(json, "glTF") && !split_glb(gltf, json, &json)) return false;
    if (starts_with(json, "\xef\xbb\xbf")) json = (GltfBytes){json.bytes + 3, json.length - 3};
    if (starts_with(json, "\xff\xfe") || starts_with(json, "\xfe\xff"))
        return gltf_problem(gltf_root(gltf), "it is saved as UTF-16, but glTF must be UTF-8");
    // The padding should be spaces, but some exporters write zeros.
    while (json.length && !json.bytes[json.length - 1]) json.length--;
    json_error_t error;
    gltf->root = json_loadb((const char *)json.bytes, json.length, JSON_DECODE_INT_AS_REAL, &error);
    if (gltf->root) return true;
    if (json_error_code(&error) == json_error_premature_end_of_input)
        return gltf_problem(gltf_root(gltf), "its JSON is cut short");
    return gltf_problem(gltf_root(gltf), "its JSON is damaged at line %d, column %d", error.line, error.column);
}

void gltf_close(Gltf *gltf) {
    json_decref(gltf->root);
    while (gltf->blocks.count) free(array_pop(&gltf->blocks));
    array_free(&gltf->blocks);
    array_free(&gltf->views);
    free(gltf->accessors);
}

// Undoes %20 and its like. A percent sign that starts no escape stands for itself.
static char *unescape(const char *text, size_t *length) {
    char *plain = mem_alloc(strlen(text) + 1, 1), *next = plain;
    while (*text) {
        bool is_escape = text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        if (is_escape)
            *next++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        else
            *next++ = *text;
        text += is_escape ? 3 : 1;
    }
    *next = '\0';
    *length = (size_t)(next - plain);
    return plain;
}

char *gltf_uri_path(const char *uri) {
    size_t length;
    return unescape(strncasecmp(uri, "file://", 7) == 0 ? uri + 7 : uri, &length);
}

bool gltf_is_data_uri(const char *uri) { return strncasecmp(uri, "data:", 5) == 0; }

// -1 if it is not one. The last two have a second spelling, made for URLs.
static int base64_digit(uint8_t c) {
    if (c >= 'A' && c <= 'Z') return c - 'A';
    if (c >= 'a' && c <= 'z') return c - 'a' + 26;
    if (c >= '0' && c <= '9') return c - '0' + 52;
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

static bool decode_base64_in_place(uint8_t *bytes, size_t *length) {
    size_t count = 0;
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < *length; i++) {
        int digit = base64_digit(bytes[i]);
        if (digit < 0 && (bytes[i] == '=' || isspace(bytes[i]))) continue;
        if (digit < 0) return false;
        bits = bits << 6 | (uint32_t)digit;
        bit_count += 6;
        if (bit_count < 8) continue;
        bit_count -= 8;
        bytes[count++] = (uint8_t)(bits >> bit_count);
    }
    *length = count;
    return true;
}

uint8_t *gltf_decode_data_uri(GltfObject object, const char *uri, size_t *length) {
    const char *comma = strchr(uri, ',');
    uint8_t *bytes = comma ? (uint8_t *)unescape(comma + 1, length) : NULL;
    bool is_base64 = comma && comma - uri >= 7 && strncasecmp(comma - 7, ";base64", 7) == 0;
    if (bytes && (!is_base64 || decode_base64_in_place(bytes, length))) return bytes;
    free(bytes);
    gltf_problem(object, "its data URI is damaged");
    return NULL;
}

static uint8_t *read_buffer_file(GltfObject buffer, const char *path, size_t *length) {
    ModelReading *reading = buffer.gltf->reading;
    struct stat file;
    char *bytes = NULL;
    if (stat(path, &file) == 0) {
        // A device may never end, and a pipe never start.
        if (!S_ISREG(file.st_mode)) gltf_problem(buffer, "`%s` is not an ordinary file", path);
        if (gltf_spend(buffer.gltf, (double)file.st_size))
            bytes = ledger_read(reading->ledger, path, (size_t)file.st_size, length);
    }
    if (!bytes) gltf_problem(buffer, "`%s`: %s", path, strerror(errno));
    if (!bytes) ledger_note(reading->ledger, path, NULL, 0);
    if (bytes) reading->buffers_digest = hash_bytes(reading->buffers_digest, bytes, *length);
    return (uint8_t *)bytes;
}

static GltfBytes load_buffer(GltfObject buffer) {
    Gltf *gltf = buffer.gltf;
    const char *uri = gltf_string(buffer, "uri");
    size_t needed = gltf_require(buffer, "byteLength") ? gltf_size(buffer, "byteLength") : 0;
    GltfBytes data = gltf->binary;
    char *path = NULL;
    if (uri && !gltf_is_data_uri(uri)) {
        char *written = gltf_uri_path(uri);
        path = companion_path(gltf->reading->path, written);
        free(written);
    }
    if (uri) {
        uint8_t *block =
            path ? read_buffer_file(buffer, path, &data.length) : gltf_decode_data_uri(buffer, uri, &data.length);
        array_push(&gltf->blocks, block);
        data.bytes = block;
    } else if (buffer.index > 0 || !data.bytes) {
        gltf_require(buffer, "uri");
    }
    if (data.length < needed && path)
        gltf_problem(buffer, "`%s` is cut short, at %zu of %zu bytes", path, data.length, needed);
    if (data.length < needed) gltf_problem(buffer, "its data is cut short, at %zu of %zu bytes", data.length, needed);
    free(path);
    return (GltfBytes){data.bytes, needed};
}

static void load_view(GltfObject view, const GltfBytes *buffers) {
    gltf_require(view, "buffer");
    gltf_require(view, "byteLength");
    int buffer = gltf_index(view, "buffer", "buffers");
    size_t offset = gltf_size(view, "byteOffset"), length = gltf_size(view, "byteLength");
    if (view.gltf->failed) return;
    if (offset > buffers[buffer].length || length > buffers[buffer].length - offset)
        gltf_problem(view, "it runs past the end of its buffer");
    else
        array_push(&view.gltf->views,
                   (GltfView){{buffers[buffer].bytes + offset, length}, gltf_size(view, "byteStride")});
}

bool gltf_load_views(Gltf *gltf) {
    int buffer_count = gltf_count(gltf, "buffers"), view_count = gltf_count(gltf, "bufferViews");
    GltfBytes *buffers = mem_zeroed((size_t)buffer_count, sizeof *buffers);
    for (int i = 0; i < buffer_count && !gltf->failed; i++) buffers[i] = load_buffer(gltf_item(gltf, "buffers", i));
    for (int i = 0; i < view_count && !gltf->failed; i++) load_view(gltf_item(gltf, "bufferViews", i), buffers);
    free(buffers);
    return !gltf->failed;
}
